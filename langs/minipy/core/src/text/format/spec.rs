//! A format specification: reading one, and padding a field as it says.

use smallvec::SmallVec;
use tracewright::{Gc, Str, Value};

use crate::error;
use crate::runtime::errors::{PyResult, check_room, value_error};
use crate::runtime::values::type_name;
use crate::text::format::punctuation::Punctuation;
use crate::text::writing::{push, push_repeated};
use crate::text::{unicode, utf8};

#[derive(Clone, Copy, Default)]
pub struct Spec {
    pub fill: Option<u32>,
    pub align: Option<u8>,
    pub sign: Option<u8>,
    pub drops_negative_zero: bool,
    pub is_alternate: bool,
    /// The width started with a zero.
    pub pads_with_zeros: bool,
    pub width: usize,
    pub grouping: Option<u8>,
    pub precision: Option<usize>,
    pub fraction_grouping: Option<u8>,
    pub code: Option<char>,
}

/// Takes the first byte if it is one of `choices`.
#[inline(always)]
pub fn take(rest: &mut &[u8], choices: &[u8]) -> Option<u8> {
    let byte =
        *rest.first().filter(|&byte| choices.iter().fold(false, |found, choice| found | (choice == byte)))?;
    *rest = &rest[1..];
    Some(byte)
}

#[inline(always)]
fn take_digits(
    rest: &mut &[u8],
    overflow: &'static str,
    take_digit: impl Fn(&mut &[u8]) -> Option<u8>,
) -> PyResult<Option<usize>> {
    let mut number = None;
    while let Some(digit) = take_digit(rest) {
        let longer = number.unwrap_or(0_i64).checked_mul(10).and_then(|tens| tens.checked_add(digit.into()));
        number = Some(longer.ok_or_else(|| value_error(overflow))?);
    }
    Ok(number.map(|number| number as usize))
}

#[inline(always)]
fn take_ascii_digit(rest: &mut &[u8]) -> Option<u8> {
    let digit = rest.first().filter(|byte| byte.is_ascii_digit())? - b'0';
    *rest = &rest[1..];
    Some(digit)
}

#[inline]
pub fn take_ascii_number(rest: &mut &[u8], overflow: &'static str) -> PyResult<Option<usize>> {
    take_digits(rest, overflow, take_ascii_digit)
}

/// Takes the decimal digits of any script.
#[inline]
pub fn take_number(rest: &mut &[u8]) -> PyResult<Option<usize>> {
    take_digits(rest, "Too many decimal digits in format string", |rest| {
        if rest.first()?.is_ascii() {
            return take_ascii_digit(rest);
        }
        let (first, after) = rest.split_at(utf8::prefix_length(rest, 1));
        let digit = unicode::decimal_value(utf8::decode(first))?;
        *rest = after;
        Some(digit)
    })
}

fn take_grouping(rest: &mut &[u8]) -> PyResult<Option<u8>> {
    if rest.starts_with(b",_") || rest.starts_with(b"_,") {
        return Err(value_error("Cannot specify both ',' and '_'."));
    }
    Ok(take(rest, b",_"))
}

pub fn show_code(code: u32) -> String {
    if (0x21..0x80).contains(&code) { char::from(code as u8).into() } else { format!("\\x{code:x}") }
}

impl Spec {
    /// `value` is for messages.
    pub fn parse(text: Gc<Str>, value: Value) -> PyResult<Spec> {
        const ALIGNMENTS: &[u8] = b"<>^=";
        let (mut spec, rest) = (Spec::default(), &mut text.as_bytes());
        let (first, after) = rest.split_at(rest.first().map_or(0, |&lead| utf8::width(lead)));
        if take(&mut &*after, ALIGNMENTS).is_some() {
            (spec.fill, *rest) = (Some(utf8::decode(first)), after);
        }
        spec.align = take(rest, ALIGNMENTS);
        spec.sign = take(rest, b"+- ");
        spec.drops_negative_zero = take(rest, b"z").is_some();
        spec.is_alternate = take(rest, b"#").is_some();
        spec.pads_with_zeros = spec.fill.is_none() && take(rest, b"0").is_some();
        spec.width = take_number(rest)?.unwrap_or(0);
        spec.grouping = take_grouping(rest)?;
        if take(rest, b".").is_some() {
            spec.precision = take_number(rest)?;
            spec.fraction_grouping = take_grouping(rest)?;
            if spec.precision.is_none() && spec.fraction_grouping.is_none() {
                return Err(value_error("Format specifier missing precision"));
            }
        }
        if let [] | [..0x80] = **rest {
            return Ok(Spec { code: rest.first().map(|&code| code.into()), ..spec });
        } else if utf8::count(rest) > 1 {
            return Err(error!(
                ValueError,
                "Invalid format specifier '{text}' for object of type '{}'",
                type_name(value)
            ));
        }
        spec.code = utf8::code_points(rest).next().map(|code| char::from_u32(code).unwrap_or_default());
        Ok(spec)
    }

    pub(crate) fn check_grouping(&self, default_code: char) -> PyResult<()> {
        let code = self.code.unwrap_or(default_code);
        let separator = match (self.grouping, code) {
            (Some(b'_'), 'b' | 'o' | 'x' | 'X') | (_, 'd' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%') => None,
            (None, 'n') => self.fraction_grouping,
            (grouping, _) => grouping,
        };
        separator.map_or(Ok(()), |separator| {
            Err(error!(
                ValueError,
                "Cannot specify '{}' with '{}'.",
                char::from(separator),
                show_code(code.into())
            ))
        })
    }

    fn fill(&self) -> u32 {
        self.fill.unwrap_or(if self.pads_with_zeros { b'0' } else { b' ' }.into())
    }

    /// Writes `head` and `body`, which have `length` units between them.
    pub fn pad(
        &self,
        out: &mut Vec<u8>,
        align: u8,
        head: &[u8],
        body: &[&[u8]],
        length: usize,
    ) -> PyResult<()> {
        let (padding, mut wide) = (self.width.saturating_sub(length), Vec::new());
        if padding == 0 {
            push(out, head)?;
            return body.iter().try_for_each(|part| push(out, part));
        }
        let fill: &[u8] = if self.fill() < 0x80 {
            &[self.fill() as u8]
        } else {
            utf8::push(&mut wide, self.fill());
            &wide
        };
        let (before, inside) = match align {
            b'>' => (padding, 0),
            b'^' => (padding / 2, 0),
            b'=' => (0, padding),
            _ => (0, 0),
        };
        check_room(padding.saturating_mul(2 * fill.len()))?;
        push_repeated(out, fill, before)?;
        push(out, head)?;
        push_repeated(out, fill, inside)?;
        body.iter().try_for_each(|part| push(out, part))?;
        push_repeated(out, fill, padding - before - inside)
    }

    /// The precision is the most units to write.
    pub fn write_text(&self, out: &mut Vec<u8>, mut text: &[u8], is_str: bool) -> PyResult<()> {
        if let Some(most) = self.precision {
            text = &text[..if is_str { utf8::prefix_length(text, most) } else { most.min(text.len()) }];
        }
        let length = if is_str && self.width > 0 { utf8::count(text) } else { text.len() };
        self.pad(out, self.align.unwrap_or(b'<'), b"", &[text], length)
    }

    /// `head` is the sign and the prefix, `digits` are grouped, and `tail` is whatever follows them.
    pub(crate) fn write_number(
        &self,
        out: &mut Vec<u8>,
        head: &str,
        digits: &str,
        tail: &[u8],
    ) -> PyResult<()> {
        let align = self.align.unwrap_or(if self.pads_with_zeros { b'=' } else { b'>' });
        if self.code == Some('n') && !digits.is_empty() {
            return self.write_in_locale(out, align, head, digits, tail);
        }
        let others = head.len() + utf8::count(tail);
        let Some(separator) = self.grouping.filter(|_| !digits.is_empty()) else {
            return self.pad(out, align, head.as_bytes(), &[digits.as_bytes(), tail], others + digits.len());
        };
        let size = if matches!(self.code, Some('b' | 'o' | 'x' | 'X')) { 4 } else { 3 };
        let room = self.room_for_zeros(align, others);
        let count = digits.len().max(room - room.saturating_sub(1) / (size + 1));
        let length = count.saturating_add((count - 1) / size);
        check_room(length.saturating_mul(3))?;
        let (mut grouped, mut digits) =
            (SmallVec::<[u8; 32]>::from_elem(separator, length), digits.bytes().rev());
        for group in grouped.rchunks_mut(size + 1) {
            group.iter_mut().rev().take(size).for_each(|digit| *digit = digits.next().unwrap_or(b'0'));
        }
        self.pad(out, align, head.as_bytes(), &[&grouped, tail], others + grouped.len())
    }

    /// The width that the digits fill with leading zeros, which are grouped too.
    fn room_for_zeros(&self, align: u8, others: usize) -> usize {
        if align == b'=' && self.fill() == b'0'.into() { self.width.saturating_sub(others) } else { 0 }
    }

    #[cold]
    fn write_in_locale(
        &self,
        out: &mut Vec<u8>,
        align: u8,
        head: &str,
        digits: &str,
        tail: &[u8],
    ) -> PyResult<()> {
        let punctuation = Punctuation::of_locale();
        let (point, tail) =
            tail.strip_prefix(b".").map_or((&[][..], tail), |rest| (&punctuation.point, rest));
        let others = head.len() + utf8::count(point) + utf8::count(tail);
        let grouped = punctuation.grouped(digits.as_bytes(), self.room_for_zeros(align, others))?;
        self.pad(out, align, head.as_bytes(), &[&grouped, point, tail], others + utf8::count(&grouped))
    }

    pub fn sign_of(&self, is_negative: bool) -> &'static str {
        match self.sign {
            _ if is_negative => "-",
            Some(b'+') => "+",
            Some(b' ') => " ",
            _ => "",
        }
    }
}
