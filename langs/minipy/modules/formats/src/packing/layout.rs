//! The formats of `struct`, parsed and cached.

use minipy_core::buffers::scalar::Scalar;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::call_method;
use minipy_core::runtime::errors::{PyResult, check_room, type_error_about};
use minipy_core::runtime::values::new_str;
use minipy_core::text::bytes::Bytes;
use tracewright::{Frozen, Gc, Object, Str, Traced, Value, elidable, new};

use crate::packing::{refuse, state};

/// How many formats are cached, each in the place that its hash picks.
pub(super) const CACHE_SIZE: usize = 256;
/// Traces unroll the reading of up to this many numbers.
const MAX_UNROLLED: usize = 16;
/// Only a format of up to this length is parsed while a trace is recorded.
const MAX_KNOWN_LENGTH: usize = 64;
const TOO_LONG: &str = "total struct size too long";

#[derive(Clone, Copy, PartialEq, Eq, Traced)]
pub(super) enum Kind {
    Scalar,
    /// Two floats.
    Complex,
    /// A string, which starts with its length if the code is `p`.
    Text,
}

/// Like fields that stand together.
#[derive(Clone, Copy, Traced)]
pub(super) struct Run {
    pub code: u8,
    pub kind: Kind,
    pub scalar: Scalar,
    pub offset: usize,
    /// The bytes of each field, and how many fields there are.
    pub size: usize,
    pub count: usize,
}

#[derive(Object)]
pub(super) struct Layout {
    pub text: Gc<Str>,
    pub runs: Gc<Frozen<Run>>,
    /// The bytes of a whole record, and how many fields it has.
    pub size: usize,
    pub count: usize,
    pub is_big_endian: bool,
    /// It has few fields, and all are scalars.
    pub is_brief: bool,
}

impl Layout {
    #[inline]
    pub fn of(format: Value) -> PyResult<Gc<Layout>> {
        let text = match (plain(format).downcast::<Str>(), plain(format).downcast::<Bytes>()) {
            (Some(text), _) => text,
            (_, Some(bytes)) => bytes.data,
            _ => {
                return Err(type_error_about(
                    "Struct() argument 1 must be a str or bytes object, not {}",
                    format,
                ));
            }
        };
        check_room(text.len() * 2 * size_of::<Run>())?;
        look_up(text).or_else(|complaint| {
            if plain(format).is::<Str>() {
                // It raises the error for a character beyond ASCII.
                call_method(plain(format), "encode", &[new_str("ascii")])?;
            }
            Err(refuse!("{complaint}"))
        })
    }
}

/// The layout of a format that is a constant of a trace, unless it is long or wrong.
#[elidable]
pub(super) fn known_layout(text: Gc<Str>) -> Option<Gc<Layout>> {
    if text.len() > MAX_KNOWN_LENGTH { None } else { look_up(text).ok() }
}

#[inline]
fn look_up(text: Gc<Str>) -> Result<Gc<Layout>, &'static str> {
    let (cache, place) = (state().layouts, text.hash() as usize % CACHE_SIZE);
    if let Some(layout) = cache.get(place).filter(|layout| layout.text.equals(text)) {
        return Ok(layout);
    }
    let layout = parse(text)?;
    cache.set(place, Some(layout));
    Ok(layout)
}

fn parse(text: Gc<Str>) -> Result<Gc<Layout>, &'static str> {
    let (order, codes) = match text.as_bytes() {
        codes if codes.contains(&0) => return Err("embedded null character"),
        [order @ (b'@' | b'=' | b'<' | b'>' | b'!'), codes @ ..] => (*order, codes),
        codes => (b'@', codes),
    };
    let (mut runs, mut end, mut repeat) = (Vec::new(), 0_usize, None::<usize>);
    let fitting = |size: Option<usize>| size.filter(|&size| size <= isize::MAX as usize).ok_or(TOO_LONG);
    for &code in codes {
        if code.is_ascii_digit() {
            let tens = repeat.unwrap_or(0).checked_mul(10);
            repeat = Some(fitting(tens.and_then(|tens| tens.checked_add((code - b'0').into())))?);
            continue;
        } else if repeat.is_none() && matches!(code, b' ' | b'\t'..=b'\r') {
            continue;
        }
        let repeat = repeat.take().unwrap_or(1);
        let (kind, scalar, size, count) = match (code, Scalar::of(code, order == b'@')) {
            (_, Some(scalar)) => (Kind::Scalar, scalar, scalar.size(), repeat),
            (b's' | b'p' | b'x', _) => (Kind::Text, Scalar::Byte, repeat, 1),
            (b'F', _) => (Kind::Complex, Scalar::F32, 8, repeat),
            (b'D', _) => (Kind::Complex, Scalar::F64, 16, repeat),
            _ => return Err("bad char in struct format"),
        };
        let offset = if order == b'@' { end.next_multiple_of(scalar.size()) } else { end };
        end = fitting(size.checked_mul(count).and_then(|length| length.checked_add(offset)))?;
        if code != b'x' && count > 0 {
            runs.push(Run { code, kind, scalar, offset, size, count });
        }
    }
    if repeat.is_some() {
        return Err("repeat count given without format specifier");
    }
    let count = fitting(Some(runs.iter().map(|run| run.count).sum()))?;
    Ok(new!(Layout {
        text: text,
        runs: Frozen::from_slice(&runs),
        size: end,
        count: count,
        is_big_endian: matches!(order, b'>' | b'!'),
        is_brief: (1..=MAX_UNROLLED).contains(&count) && runs.iter().all(|run| run.kind == Kind::Scalar),
    }))
}
