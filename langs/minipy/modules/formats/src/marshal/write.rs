//! Writes a value in one version of the format.

use hashbrown::HashMap;
use minipy_core::buffers::access::bytes_of_buffer;
use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::containers::set::set_in;
use minipy_core::containers::slice::Slice;
use minipy_core::interpreter::code::Code;
use minipy_core::numbers::big::{bit_length_of, integer};
use minipy_core::numbers::complex::Complex;
use minipy_core::numbers::decimal::float_repr;
use minipy_core::objects::exception::{Exception, exception_class};
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::comparisons::less;
use minipy_core::runtime::errors::{PyResult, memory_error, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::recursion::{check_interrupt, guard_recursion};
use minipy_core::runtime::values::{ELLIPSIS, FALSE, NONE, TRUE};
use minipy_core::text::bytes::bytes_of;
use tracewright::{Frozen, Gc, Str, Value, Vector};

use crate::marshal::{DIGIT_BITS, MAX_DEPTH, VERSION, tag};

struct Writer {
    out: Vec<u8>,
    version: i64,
    allows_code: bool,
    /// The number of each value that has one, by address. `kept` has the values.
    numbers: HashMap<u64, usize>,
    kept: Gc<Vector<Value>>,
}

pub(super) fn dumps(value: Value, version: Option<i64>, allows_code: Option<bool>) -> PyResult {
    let (version, allows_code) = (version.unwrap_or(VERSION), allows_code.unwrap_or(true));
    let mut writer =
        Writer { out: Vec::new(), version, allows_code, numbers: HashMap::new(), kept: Vector::new() };
    writer.value(value, 0)?;
    Ok(bytes_of(Str::try_new(&writer.out)?))
}

fn unmarshallable() -> Gc<Exception> {
    value_error("unmarshallable object")
}

impl Writer {
    #[inline]
    fn raw(&mut self, bytes: &[u8]) -> PyResult<()> {
        self.out.try_reserve(bytes.len()).map_err(|_| memory_error())?;
        self.out.extend_from_slice(bytes);
        Ok(())
    }

    /// A tag, and a number of four bytes.
    #[inline]
    fn header(&mut self, tag: u8, number: impl TryInto<i32>) -> PyResult<()> {
        let [a, b, c, d] = number.try_into().map_err(|_| unmarshallable())?.to_le_bytes();
        self.raw(&[tag, a, b, c, d])
    }

    fn floats(&mut self, [text_tag, tag]: [u8; 2], numbers: &[f64]) -> PyResult<()> {
        self.raw(&[if self.version < 2 { text_tag } else { tag }])?;
        numbers.iter().try_for_each(|&number| {
            if self.version >= 2 {
                return self.raw(&number.to_le_bytes());
            }
            let text = float_repr(number);
            self.raw(&[text.as_bytes().len() as u8]).and_then(|()| self.raw(text.as_bytes()))
        })
    }

    fn long(&mut self, value: Value) -> PyResult<()> {
        let (long, count) = (integer(value).limbs(), (bit_length_of(value) as usize).div_ceil(DIGIT_BITS));
        self.header(tag::LONG, if less(value, Value::int(0))? { -(count as i64) } else { count as i64 })?;
        let limb = |nth: usize| u128::from(long.get(nth).copied().unwrap_or(0));
        (0..count).map(|nth| nth * DIGIT_BITS).try_for_each(|bit| {
            let digit =
                ((limb(bit / 64) | limb(bit / 64 + 1) << 64) >> (bit % 64)) as u16 & ((1 << DIGIT_BITS) - 1);
            self.raw(&digit.to_le_bytes())
        })
    }

    fn value(&mut self, value: Value, depth: usize) -> PyResult<()> {
        if depth >= MAX_DEPTH {
            return Err(value_error("object too deeply nested to marshal"));
        }
        match (value, value.as_int(), value.as_float()) {
            (NONE, ..) => self.raw(&[tag::NONE]),
            (TRUE, ..) => self.raw(&[tag::TRUE]),
            (FALSE, ..) => self.raw(&[tag::FALSE]),
            (ELLIPSIS, ..) => self.raw(&[tag::ELLIPSIS]),
            (_, Some(number), _) if i32::try_from(number).is_ok() => self.header(tag::INT, number),
            (_, Some(_), _) => self.long(value),
            (.., Some(number)) => self.floats([tag::TEXT_FLOAT, tag::FLOAT], &[number]),
            _ if value == Value::object(exception_class(Exc::StopIteration)) => {
                self.raw(&[tag::STOP_ITERATION])
            }
            _ if self.version < 3 => guard_recursion(|| self.object(value, depth + 1)),
            _ => self.numbered(value, depth + 1),
        }
    }

    fn numbered(&mut self, value: Value, depth: usize) -> PyResult<()> {
        if let Some(&number) = self.numbers.get(&value.identity()) {
            return self.header(tag::REFERENCE, number);
        }
        self.numbers.try_reserve(1).map_err(|_| memory_error())?;
        self.numbers.insert(value.identity(), self.kept.len());
        self.kept.try_push(value)?;
        let start = self.out.len();
        guard_recursion(|| self.object(value, depth))?;
        self.out[start] |= tag::NUMBERED;
        Ok(())
    }

    /// Writes the `count` items that were promised, even if a `__buffer__` among them changes their container.
    fn items(&mut self, mut items: impl Iterator<Item = Value>, count: usize, depth: usize) -> PyResult<()> {
        (0..count).try_for_each(|_| self.value(items.next().ok_or_else(unmarshallable)?, depth))?;
        check_interrupt()
    }

    fn object(&mut self, value: Value, depth: usize) -> PyResult<()> {
        if let Some(text) = value.downcast::<Str>() {
            match text.len() {
                length if self.version < 4 || length != text.char_count() => self.header(tag::STR, length)?,
                length @ ..256 => self.raw(&[tag::SHORT_ASCII, length as u8])?,
                length => self.header(tag::ASCII, length)?,
            }
            self.raw(text.as_bytes())
        } else if let Some(tuple) = value.downcast::<Frozen<Value>>() {
            match tuple.len() {
                length @ ..256 if self.version >= 4 => self.raw(&[tag::SHORT_TUPLE, length as u8])?,
                length => self.header(tag::TUPLE, length)?,
            }
            self.items(tuple.iter(), tuple.len(), depth)
        } else if let Some(list) = value.downcast::<List>() {
            self.header(tag::LIST, list.len())?;
            self.items(list.iter(), list.len(), depth)
        } else if let Some(dict) = value.downcast::<Dict>() {
            self.raw(&[tag::DICT])?;
            self.items(dict.iter().flat_map(|(key, value)| [key, value]), 2 * dict.len(), depth)?;
            self.raw(&[tag::END])
        } else if let Some(set) = set_in(value).filter(|_| value.family() != family::DERIVED) {
            self.header(if value.family() == family::SET { tag::SET } else { tag::FROZEN_SET }, set.len())?;
            self.items(set.hashed_keys().map(|(key, _)| key), set.len(), depth)
        } else if let Some(slice) = value.downcast::<Slice>().filter(|_| self.version >= 5) {
            self.raw(&[tag::SLICE])?;
            self.items(slice.parts().iter(), 3, depth)
        } else if let Some(number) = value.downcast::<Complex>() {
            self.floats([tag::TEXT_COMPLEX, tag::COMPLEX], &[number.real, number.imaginary])
        } else if value.family() == family::BIG_INT {
            self.long(value)
        } else if let Some(code) = value.downcast::<Code>() {
            if !self.allows_code {
                return Err(value_error("marshalling code objects is disallowed"));
            }
            let image = code.compiled().to_sealed_image(&[]);
            self.header(tag::CODE, image.len())?;
            self.raw(&image)?;
            self.value(Value::object(code.file), depth)
        } else {
            let data = bytes_of_buffer(value)?.ok_or_else(unmarshallable)?;
            self.header(tag::BYTES, data.len())?;
            self.raw(data.as_bytes())
        }
    }
}
