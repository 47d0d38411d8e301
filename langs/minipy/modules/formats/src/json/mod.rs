//! The module `_json`: the library's accelerators for encoding and decoding.

pub(crate) mod decode;
pub(crate) mod encode;

use minipy_core::objects::layout::plain;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, type_error_about};
use minipy_core::text::writing::padded;
use minipy_core::{constant, function};
use tracewright::{Gc, Str, Value};

use crate::catalogue;

fn first_text(value: Value) -> PyResult<Gc<Str>> {
    plain(value).downcast().ok_or_else(|| type_error_about("first argument must be a string, not {}", value))
}

/// The top bit of the first of eight bytes that is a quote or a backslash, or a control character if `stops_at_control`, or
/// beyond printable ASCII if `stops_at_high`. Higher bits mean nothing.
#[inline(always)]
fn stops_in(word: u64, stops_at_control: bool, stops_at_high: bool) -> u64 {
    const ONES: u64 = u64::MAX / 0xFF;
    // A borrow or a carry can set a wrong bit only above a right one.
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    let control = if stops_at_control { below(word, 0x20) } else { 0 };
    let high = if stops_at_high { word | word.wrapping_add(ONES) } else { 0 };
    (equal(b'"') | equal(b'\\') | control | high) & (ONES << 7)
}

/// How many of the first bytes are no stop for [`stops_in`].
#[inline(always)]
fn plain_length(bytes: &[u8], stops_at_control: bool, stops_at_high: bool) -> usize {
    let plain = |word: u64| stops_in(word, stops_at_control, stops_at_high).trailing_zeros() as usize / 8;
    let (words, rest) = bytes.as_chunks::<8>();
    for (nth, &word) in words.iter().enumerate() {
        if let count @ ..8 = plain(u64::from_le_bytes(word)) {
            return 8 * nth + count;
        }
    }
    8 * words.len() + plain(padded(rest).unwrap_or(0) as u64).min(rest.len())
}

pub(crate) const JSON: ModuleDef = ModuleDef {
    name: "_json",
    members: &[
        function!("encode_basestring(s, /)", |text| encode::quoted(first_text(text)?, false)),
        function!("encode_basestring_ascii(s, /)", |text| encode::quoted(first_text(text)?, true)),
        function!("scanstring(s, end, strict=, /)", decode::scan_string),
        constant!("make_encoder", || class_on_demand(catalogue::JSON_ENCODER)),
        constant!("make_scanner", || class_on_demand(catalogue::JSON_SCANNER)),
    ],
};
