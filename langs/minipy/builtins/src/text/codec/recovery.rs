//! What a codec does at a fault: it asks the error handler what to put there, and where to go on from.

use std::ops::Range;

use minipy_core::error;
use minipy_core::objects::exception::{Exception, exception_class, to_exception};
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::calls::{call, call1};
use minipy_core::protocol::conversions::index;
use minipy_core::runtime::convert::Parameter;
use minipy_core::runtime::errors::{PyResult, check_room, memory_error, type_error, unless_raised};
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::values::new_str;
use minipy_core::text::shared::Text;
use minipy_core::text::utf8;
use tracewright::{Gc, Str, Value};

use crate::text::codec::handlers::{escape_bytes, lookup_error, object_of};
use crate::text::codec::registry::tuple_of;

pub fn handler_name(errors: &Option<Gc<Str>>) -> &[u8] {
    errors.as_deref().map_or(b"strict", Str::as_bytes)
}

/// An error of encoding if the object is a string, and otherwise of decoding.
pub fn codec_error(codec: &str, object: Text, range: Range<usize>, reason: &str) -> Gc<Exception> {
    let kind = if object.is_str { Exc::UnicodeEncodeError } else { Exc::UnicodeDecodeError };
    let [start, end] = [range.start, range.end].map(|position| Value::int(position as i64));
    let arguments = [new_str(codec), object.value(), start, end, new_str(reason)];
    call(Value::object(exception_class(kind)), &arguments)
        .and_then(to_exception)
        .unwrap_or_else(|error| error)
}

/// The handler's replacement, and the position that it gives, which may be any number.
fn consult(errors: Option<Gc<Str>>, error: Gc<Exception>) -> PyResult<Option<(Text, i64)>> {
    let Some(name) = errors.filter(|name| name.as_bytes() != b"strict") else { return Err(error) };
    let answer = call1(lookup_error(name)?, Value::object(error))?;
    check_interrupt()?;
    let Some(answer) = tuple_of(answer, 2) else { return Ok(None) };
    let Ok(replacement) = Text::from_value(answer.get(0)) else { return Ok(None) };
    let position = unless_raised(Exc::OverflowError, index(answer.get(1)))?;
    Ok(Some((
        replacement,
        position.ok_or_else(|| error!(IndexError, "position from error handler out of bounds"))?,
    )))
}

/// A negative position counts from the end.
fn position_within(position: i64, length: usize) -> PyResult<usize> {
    let position = if position < 0 { position + length as i64 } else { position };
    let inside = usize::try_from(position).ok().filter(|&position| position <= length);
    inside.ok_or_else(|| error!(IndexError, "position {position} from error handler out of bounds"))
}

/// The replacement, which is a string or bytes, and the position in the text to go on from.
pub fn recover_encoding(
    errors: Option<Gc<Str>>,
    error: Gc<Exception>,
    text: Gc<Str>,
) -> PyResult<(Text, usize)> {
    match consult(errors, error)? {
        Some((replacement, position)) => Ok((replacement, position_within(position, text.char_count())?)),
        None => Err(type_error("encoding error handler must return (str/bytes, int) tuple")),
    }
}

/// Makes room for bytes whose number a program chose.
pub fn reserve(out: &mut Vec<u8>, more: usize) -> PyResult<()> {
    let fits = out.len().saturating_add(more) <= u32::MAX as usize && out.try_reserve(more).is_ok();
    if fits { Ok(()) } else { Err(memory_error()) }
}

/// A decoder's progress.
pub struct Decoding {
    codec: &'static str,
    errors: Option<Gc<Str>>,
    /// An error handler may replace it.
    pub data: Gc<Str>,
    pub position: usize,
    pub out: Vec<u8>,
}

impl Decoding {
    pub fn new(codec: &'static str, data: Gc<Str>, errors: Option<Gc<Str>>) -> PyResult<Decoding> {
        check_room(4 * data.len())?;
        Ok(Decoding { codec, errors, data, position: 0, out: Vec::with_capacity(data.len()) })
    }

    #[inline]
    pub fn rest(&self) -> &[u8] {
        &self.data.as_bytes()[self.position..]
    }

    /// Deals with a fault in the next `length` bytes, and moves on.
    pub fn recover(&mut self, length: usize, reason: &str) -> PyResult<()> {
        let range = self.position..self.position + length;
        let culprits = &self.data.as_bytes()[range.clone()];
        self.position = match handler_name(&self.errors) {
            b"ignore" => range.end,
            b"replace" => {
                utf8::push(&mut self.out, char::REPLACEMENT_CHARACTER.into());
                range.end
            }
            b"surrogateescape" if !culprits[0].is_ascii() => {
                range.start + escape_bytes(culprits, &mut self.out)
            }
            _ => {
                let error = codec_error(self.codec, Text { data: self.data, is_str: false }, range, reason);
                let answer = consult(self.errors, error)?.filter(|(replacement, _)| replacement.is_str);
                let (replacement, position) = answer
                    .ok_or_else(|| type_error("decoding error handler must return (str, int) tuple"))?;
                self.data = object_of(error)?.data;
                reserve(&mut self.out, replacement.data.len())?;
                self.out.extend_from_slice(replacement.bytes());
                position_within(position, self.data.len())?
            }
        };
        Ok(())
    }

    pub fn text(&self) -> PyResult<Gc<Str>> {
        Ok(Str::try_new(&self.out)?)
    }
}
