//! The `%` operator of `str` and `bytes`.

use minipy_core::error;
use minipy_core::numbers::convert::{to_float, to_int};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{lookup_special, optional_attribute};
use minipy_core::protocol::conversions::{exact_int, index, repr, to_str, try_index};
use minipy_core::protocol::items::get_item;
use minipy_core::runtime::errors::{PyResult, new_error, type_error, type_error_about, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::{Tuple, singleton_tuple, type_name};
use minipy_core::text::format::spec::{Spec, take, take_ascii_number};
use minipy_core::text::format::{character_bytes, number};
use minipy_core::text::quote::ascii;
use minipy_core::text::shared::{Text, find_bytes};
use minipy_core::text::utf8;
use minipy_core::text::writing::{push, written};
use tracewright::{Frozen, Gc, Str, Value, opaque};

use crate::text::bytes::to_bytes;

/// The right operand, handed out one item at a time.
struct Operands {
    items: Tuple,
    /// What the last key stood for. It takes the place of the items.
    named: Option<Value>,
    taken: usize,
    /// The operand itself, if it can be subscripted by a key.
    mapping: Option<Value>,
}

impl Operands {
    fn peek(&self) -> Option<Value> {
        if self.named.is_some() { self.named.as_slice() } else { self.items.as_slice() }
            .get(self.taken)
            .copied()
    }

    fn next(&mut self) -> PyResult {
        let item = self.peek();
        self.taken += 1;
        item.ok_or_else(|| type_error("not enough arguments for format string"))
    }

    /// A width or a precision, which is an operand if the format has a star.
    fn amount(&mut self, rest: &mut &[u8], overflow: &'static str) -> PyResult<Option<i64>> {
        if take(rest, b"*").is_none() {
            return Ok(take_ascii_number(rest, overflow)?.map(|number| number as i64));
        }
        index(exact_int(self.next()?).ok_or_else(|| type_error("* wants int"))?).map(Some)
    }
}

#[opaque]
pub(crate) fn interpolate(this: Text, operand: Value) -> PyResult {
    let tuple = plain(operand).downcast::<Frozen<Value>>();
    let is_mapping = tuple.is_none()
        && !plain(operand).is::<Str>()
        && (this.is_str || !matches!(plain(operand).family(), family::BYTES | family::BYTE_ARRAY))
        && lookup_special(operand, Special::GetItem).is_some();
    let items = tuple.unwrap_or_else(|| singleton_tuple(operand));
    if let (true, b"%s", &[only]) = (this.is_str, this.bytes(), items.as_slice())
        && only.is::<Str>()
    {
        return Ok(only);
    }
    let operands = Operands { items, named: None, taken: 0, mapping: is_mapping.then_some(operand) };
    Ok(this.wrap(written(|out| write_all(this, out, operands))?))
}

fn write_all(this: Text, out: &mut Vec<u8>, mut operands: Operands) -> PyResult<()> {
    let mut rest = this.bytes();
    while let Some(at) = find_bytes(rest, b"%") {
        push(out, &rest[..at])?;
        rest = &rest[at + 1..];
        if take(&mut rest, b"%").is_some() {
            out.push(b'%');
            continue;
        }
        read_key(this, &mut rest, &mut operands)?;
        if let ([code, after @ ..], Some(item)) = (rest, operands.peek())
            && this.is_str
            && write_plainly(out, *code, item)?
        {
            (rest, operands.taken) = (after, operands.taken + 1);
            continue;
        }
        let spec = read_spec(&mut rest, &mut operands)?;
        let unit = this.units(rest).next().ok_or_else(|| value_error("incomplete format"))?;
        if !write(this, out, operands.next()?, Spec { code: Some(unit[0].into()), ..spec })? {
            let code = if this.is_str { utf8::decode(unit) } else { unit[0].into() };
            let least_shown = if this.is_str { 0x1F } else { 0 };
            let shown = if (least_shown..0x7F).contains(&code) { char::from(code as u8) } else { '?' };
            let index = this.unit_count() - this.count_units(rest);
            return Err(error!(
                ValueError,
                "unsupported format character '{shown}' (0x{code:x}) at index {index}"
            ));
        }
        rest = &rest[1..];
    }
    if operands.peek().is_some() && operands.mapping.is_none() {
        let kind = if this.is_str { "string" } else { "bytes" };
        return Err(error!(TypeError, "not all arguments converted during {kind} formatting"));
    }
    push(out, rest)
}

/// The commonest fields, which have nothing but a code. False for any other.
#[inline(always)]
fn write_plainly(out: &mut Vec<u8>, code: u8, item: Value) -> PyResult<bool> {
    match (code, item.as_int(), item.downcast::<Str>()) {
        (b'd' | b's', Some(number), _) => push(out, itoa::Buffer::new().format(number).as_bytes())?,
        (b's', _, Some(text)) => push(out, text.as_bytes())?,
        _ => return Ok(false),
    }
    Ok(true)
}

/// Reads the key after a `%`, if there is one.
#[inline]
fn read_key(this: Text, rest: &mut &[u8], operands: &mut Operands) -> PyResult<()> {
    if rest.starts_with(b"(") {
        let mapping = operands.mapping.ok_or_else(|| type_error("format requires a mapping"))?;
        let mut depth = 0;
        let end = rest.iter().position(|&byte| {
            depth += i64::from(byte == b'(') - i64::from(byte == b')');
            depth == 0
        });
        let end = end.ok_or_else(|| value_error("incomplete format key"))?;
        (operands.named, operands.taken) = (Some(get_item(mapping, this.part(&rest[1..end]))?), 0);
        *rest = &rest[end + 1..];
    }
    Ok(())
}

/// Reads everything between that and the code.
fn read_spec(rest: &mut &[u8], operands: &mut Operands) -> PyResult<Spec> {
    let (mut spec, mut is_left) = (Spec::default(), false);
    while let Some(flag) = take(rest, b"-+ #0") {
        match flag {
            b'-' => is_left = true,
            b'#' => spec.is_alternate = true,
            b'0' => spec.pads_with_zeros = true,
            _ => spec.sign = spec.sign.max(Some(flag)),
        }
    }
    let width = operands.amount(rest, "width too big")?.unwrap_or(0);
    spec.width = width.unsigned_abs() as usize;
    if is_left || width < 0 {
        (spec.align, spec.pads_with_zeros) = (Some(b'<'), false);
    }
    if take(rest, b".").is_some() {
        let is_operand = rest.starts_with(b"*");
        spec.precision = match i32::try_from(operands.amount(rest, "precision too big")?.unwrap_or(0)) {
            Ok(precision) => Some(precision.max(0) as usize),
            Err(_) if is_operand => {
                return Err(error!(OverflowError, "Python int too large to convert to C int"));
            }
            Err(_) => return Err(value_error("precision too big")),
        };
    }
    take(rest, b"hlL");
    Ok(spec)
}

/// False if there is no such code.
fn write(this: Text, out: &mut Vec<u8>, value: Value, spec: Spec) -> PyResult<bool> {
    let text_spec = Spec { align: spec.align.or(Some(b'>')), pads_with_zeros: false, ..spec };
    let text = match spec.code.unwrap_or_default() {
        's' if this.is_str => to_str(value)?,
        'r' if this.is_str => repr(value)?,
        'r' | 'a' => ascii(value)?,
        's' | 'b' if !this.is_str => bytes_operand(value)?,
        'c' => {
            let character = character_operand(this, value)?;
            return Spec { precision: None, ..text_spec }
                .write_text(out, &character, this.is_str)
                .map(|()| true);
        }
        code @ ('d' | 'i' | 'u' | 'o' | 'x' | 'X') => {
            return number::write_int(out, int_operand(value, code)?, spec).map(|()| true);
        }
        'e' | 'E' | 'f' | 'F' | 'g' | 'G' => {
            let number = match to_float(value) {
                Err(_) if !this.is_str => Err(type_error_about("float argument required, not {}", value)),
                number => number,
            };
            return number::write_float(out, number?, spec).map(|()| true);
        }
        _ => return Ok(false),
    };
    text_spec.write_text(out, text.as_bytes(), this.is_str).map(|()| true)
}

fn bytes_operand(value: Value) -> PyResult<Gc<Str>> {
    if lookup_special(value, Special::Bytes).is_none() && optional_attribute(value, "__buffer__")?.is_none() {
        let message = "%b requires a bytes-like object, or an object that implements __bytes__, not '{}'";
        return Err(type_error_about(message, value));
    }
    to_bytes(value)
}

fn int_operand(value: Value, code: char) -> PyResult {
    let is_decimal = matches!(code, 'd' | 'i' | 'u');
    let number = match exact_int(value) {
        None if is_decimal => to_int(value)?,
        None => try_index(value)?,
        exact => exact,
    };
    let wanted = if is_decimal { "a real number" } else { "an integer" };
    number.ok_or_else(|| error!(TypeError, "%{code} format: {wanted} is required, not {}", type_name(value)))
}

fn character_operand(this: Text, value: Value) -> PyResult<Vec<u8>> {
    let found = match this.operand(value).map(|data| Text { data, ..this }) {
        Some(text) if text.unit_count() == 1 => return Ok(text.bytes().into()),
        Some(text) => format!(
            "a {} of length {}",
            if this.is_str { "string".into() } else { format!("{} object", type_name(plain(value))) },
            text.unit_count()
        ),
        None => match try_index(value)? {
            Some(number) if this.is_str => return character_bytes(number),
            Some(number) if let Some(byte @ 0..256) = number.as_int() => return Ok(vec![byte as u8]),
            Some(_) => return Err(new_error(Exc::OverflowError, "%c arg not in range(256)")),
            None => type_name(value),
        },
    };
    let wanted = if this.is_str {
        "an int or a unicode character"
    } else {
        "an integer in range(256) or a single byte"
    };
    Err(error!(TypeError, "%c requires {wanted}, not {found}"))
}
