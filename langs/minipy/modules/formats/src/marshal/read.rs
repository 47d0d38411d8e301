//! Reads a value in any version of the format. A file is left just after its end.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::containers::set::Set;
use minipy_core::containers::slice::Slice;
use minipy_core::error;
use minipy_core::interpreter::code::Code;
use minipy_core::numbers::big::from_limbs;
use minipy_core::numbers::complex::new_complex;
use minipy_core::objects::exception::{Exception, exception_class};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{attribute, call1};
use minipy_core::protocol::items::set_item;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::{PyResult, check_room, type_error_about, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::recursion::{check_interrupt, guard_recursion};
use minipy_core::runtime::state::{builtin_class, vm};
use minipy_core::runtime::values::{ELLIPSIS, FALSE, NONE, TRUE, empty_tuple, new_tuple, present};
use minipy_core::text::bytes::Bytes;
use tracewright::{Frozen, Gc, Str, Value, Vector};

use crate::marshal::{DIGIT_BITS, MAX_DEPTH, tag};
use crate::pickle::input::{File, Input};
use crate::pickle::text::{data_from, decoded, float_from, text_from};
use crate::pickle::unpickler::load_plain;

/// Earlier versions of minipy wrote pickles of protocol 5, which name only these built-ins. No tag is their first byte.
const PICKLE_START: u8 = 0x80;
const PICKLED_BUILTINS: &[&str] = &["Ellipsis", "complex", "frozenset", "set", "slice"];

struct Reader {
    input: Input,
    allows_code: bool,
    /// The values by number. An immutable one is empty until its parts have been read.
    numbered: Gc<Vector<Value>>,
    /// For each place in a list or a dict that names a tuple around it: the container, the key and the number.
    unfilled: Gc<Vector<Value>>,
}

/// A value, or the number of one that is not complete yet.
enum Item {
    Ready(Value),
    Awaited(usize),
    End,
}

pub(super) fn load(file: Value, allows_code: Option<bool>) -> PyResult {
    let read = attribute(file, "read")?;
    let first = call1(read, Value::int(1))?;
    let first = plain(first)
        .downcast::<Bytes>()
        .ok_or_else(|| type_error_about("file.read() returned not bytes but {}", first))?;
    read_value(first.data, Some(read), allows_code)
}

pub(super) fn loads(data: Gc<Str>, allows_code: Option<bool>) -> PyResult {
    read_value(data, None, allows_code)
}

fn read_value(data: Gc<Str>, read: Option<Value>, allows_code: Option<bool>) -> PyResult {
    if data.as_bytes().first() == Some(&PICKLE_START) {
        let is_kept = |error: Gc<Exception>| {
            error.is(Exc::MemoryError) || error.is(Exc::OSError) || !error.is(Exc::Exception)
        };
        return load_plain(data, read, PICKLED_BUILTINS)
            .map_err(|error| if is_kept(error) { error } else { bad("unknown type code") });
    }
    let input = Input::new(data, read.map(|read| File { read, read_line: NONE, peek: None }));
    let mut reader = Reader {
        input,
        allows_code: allows_code.unwrap_or(true),
        numbered: Vector::new(),
        unfilled: Vector::new(),
    };
    let value = reader.value(0, "object")?;
    for place in reader.unfilled.iter() {
        let place: Gc<Frozen<Value>> = from_argument(place)?;
        let awaited = place.get(2).as_int().and_then(|number| reader.numbered.get(number as usize));
        set_item(place.get(0), place.get(1), awaited.expect("every numbered value is complete"))?;
    }
    Ok(value)
}

fn bad(reason: &str) -> Gc<Exception> {
    error!(ValueError, "bad marshal data ({reason})")
}

impl Reader {
    #[inline]
    fn take(&mut self, count: usize) -> PyResult<&[u8]> {
        if self.input.has(count)? {
            self.input.take(count)
        } else {
            Err(error!(EOFError, "marshal data too short"))
        }
    }

    #[inline]
    fn array<const SIZE: usize>(&mut self) -> PyResult<[u8; SIZE]> {
        Ok(self.take(SIZE)?.try_into().expect("it has that many"))
    }

    /// A length of one byte, or of four.
    fn size(&mut self, is_short: bool, kind: &str) -> PyResult<usize> {
        if is_short {
            return Ok(self.array::<1>()?[0].into());
        }
        i32::from_le_bytes(self.array()?).try_into().map_err(|_| bad(&format!("{kind} size out of range")))
    }

    fn counted(&mut self, is_short: bool, kind: &str) -> PyResult<&[u8]> {
        let count = self.size(is_short, kind)?;
        self.take(count)
    }

    fn float(&mut self, is_text: bool) -> PyResult<f64> {
        if is_text { float_from(self.counted(true, "float")?) } else { self.array().map(f64::from_le_bytes) }
    }

    fn long(&mut self) -> PyResult {
        let count = i32::from_le_bytes(self.array()?);
        let (digits, _) = self.take(2 * count.unsigned_abs() as usize)?.as_chunks::<2>();
        check_room(4 * digits.len())?;
        let mut limbs = vec![0_u64; digits.len() * DIGIT_BITS / 64 + 2];
        for (nth, &digit) in digits.iter().enumerate() {
            let (digit, bit) = (u16::from_le_bytes(digit), nth * DIGIT_BITS);
            if digit >> DIGIT_BITS != 0 {
                return Err(bad("digit out of range in long"));
            }
            let shifted = u128::from(digit) << (bit % 64);
            limbs[bit / 64] |= shifted as u64;
            limbs[bit / 64 + 1] |= (shifted >> 64) as u64;
        }
        if digits.last() == Some(&[0, 0]) {
            return Err(bad("unnormalized long data"));
        }
        let used = limbs.iter().rposition(|&limb| limb != 0).map_or(0, |last| last + 1);
        Ok(from_limbs(count < 0, &limbs[..used]))
    }

    fn text(&mut self, code: u8) -> PyResult {
        let bytes = self.counted(matches!(code, tag::SHORT_ASCII | tag::SHORT_ASCII_INTERNED), "string")?;
        let is_utf8 = matches!(code, tag::STR | tag::INTERNED) || bytes.is_ascii();
        let text: Gc<Str> =
            from_argument(if is_utf8 { text_from(bytes) } else { decoded(bytes, "latin-1", "strict") }?)?;
        let is_interned = matches!(code, tag::INTERNED | tag::ASCII_INTERNED | tag::SHORT_ASCII_INTERNED);
        Ok(Value::object(if is_interned { text.interned() } else { text }))
    }

    /// A value that must be complete, as a part of a `kind`.
    fn value(&mut self, depth: usize, kind: &str) -> PyResult {
        match self.item(depth)? {
            Item::Ready(value) => Ok(value),
            Item::Awaited(_) => Err(bad("invalid reference")),
            Item::End => Err(error!(TypeError, "NULL object in marshal data for {kind}")),
        }
    }

    /// What to store under a key of a list or a dict, which is None for now if the value is not complete.
    fn member(&mut self, container: Value, key: Value, depth: usize) -> PyResult<Option<Value>> {
        match self.item(depth)? {
            Item::Ready(value) => Ok(Some(value)),
            Item::Awaited(number) => {
                self.unfilled.try_push(new_tuple(&[container, key, Value::int(number as i64)]))?;
                Ok(Some(NONE))
            }
            Item::End => Ok(None),
        }
    }

    fn item(&mut self, depth: usize) -> PyResult<Item> {
        if !self.input.has(1)? {
            return Err(error!(EOFError, "EOF read where object expected"));
        } else if depth >= MAX_DEPTH {
            return Err(value_error("recursion limit exceeded"));
        }
        let [byte] = self.array()?;
        Ok(Item::Ready(match byte & !tag::NUMBERED {
            tag::END => return Ok(Item::End),
            tag::NONE => NONE,
            tag::TRUE => TRUE,
            tag::FALSE => FALSE,
            tag::ELLIPSIS => ELLIPSIS,
            tag::STOP_ITERATION => Value::object(exception_class(Exc::StopIteration)),
            tag::REFERENCE => {
                let number = u32::from_le_bytes(self.array()?) as usize;
                let value = self.numbered.get(number).ok_or_else(|| bad("invalid reference"))?;
                return Ok(present(value).map_or(Item::Awaited(number), Item::Ready));
            }
            code => {
                let number = (byte & tag::NUMBERED != 0).then_some(self.numbered.len());
                number.map(|_| self.numbered.try_push(Value::EMPTY)).transpose()?;
                let value = guard_recursion(|| self.object(code, number, depth + 1))?;
                self.enter(number, value)
            }
        }))
    }

    fn enter(&self, number: Option<usize>, value: Value) -> Value {
        if let Some(number) = number {
            self.numbered.set(number, value);
        }
        value
    }

    fn object(&mut self, code: u8, number: Option<usize>, depth: usize) -> PyResult {
        Ok(match code {
            tag::INT => Value::int(i32::from_le_bytes(self.array()?).into()),
            tag::INT64 => Value::int(i64::from_le_bytes(self.array()?)),
            tag::LONG => self.long()?,
            tag::FLOAT | tag::TEXT_FLOAT => Value::distinct_float(self.float(code == tag::TEXT_FLOAT)?),
            tag::COMPLEX | tag::TEXT_COMPLEX => {
                new_complex(self.float(code == tag::TEXT_COMPLEX)?, self.float(code == tag::TEXT_COMPLEX)?)
            }
            tag::BYTES => data_from(self.counted(false, "bytes object")?)?,
            tag::STR
            | tag::INTERNED
            | tag::ASCII
            | tag::ASCII_INTERNED
            | tag::SHORT_ASCII
            | tag::SHORT_ASCII_INTERNED => self.text(code)?,
            tag::TUPLE | tag::SHORT_TUPLE => {
                let items = Vector::new();
                for _ in 0..self.size(code == tag::SHORT_TUPLE, "tuple")? {
                    items.try_push(self.value(depth, "tuple")?)?;
                }
                Value::object(if items.is_empty() {
                    empty_tuple()
                } else {
                    Frozen::try_copy_of(items.buffer(), 0..items.len())?
                })
            }
            tag::LIST => {
                let list = List::new();
                let object = self.enter(number, Value::object(list));
                for position in 0..self.size(false, "list")? {
                    let item = self.member(object, Value::int(position as i64), depth)?;
                    list.try_push(
                        item.ok_or_else(|| error!(TypeError, "NULL object in marshal data for list"))?,
                    )?;
                }
                check_interrupt().and(Ok(object))?
            }
            tag::DICT => {
                let dict = Dict::new();
                let object = self.enter(number, Value::object(dict));
                loop {
                    let key = match self.item(depth)? {
                        Item::Ready(key) => key,
                        Item::Awaited(_) => return Err(bad("invalid reference")),
                        Item::End => break,
                    };
                    let Some(value) = self.member(object, key, depth)? else { break };
                    dict.set(key, value)?;
                }
                check_interrupt().and(Ok(object))?
            }
            tag::SET | tag::FROZEN_SET => {
                let set = Set::new();
                for _ in 0..self.size(false, "set")? {
                    set.add(self.value(depth, "set")?)?;
                }
                match code {
                    tag::SET => Value::object(set),
                    _ => call1(Value::object(builtin_class(family::FROZEN_SET)), Value::object(set))?,
                }
            }
            tag::SLICE => {
                let mut bound = || self.value(depth, "slice");
                Value::object(Slice::new(bound()?, bound()?, bound()?))
            }
            tag::CODE if self.allows_code => {
                let image = self.counted(false, "code")?.to_vec();
                let compiled = minipy_compiler::Code::from_sealed_image(image, &[]);
                let compiled = compiled.ok_or_else(|| bad("the code is damaged, or from another Python"))?;
                Value::object(Code::new(compiled, from_argument(self.value(depth, "code")?)?, vm().builtins))
            }
            tag::CODE => return Err(value_error("unmarshalling code objects is disallowed")),
            _ => return Err(bad("unknown type code")),
        })
    }
}
