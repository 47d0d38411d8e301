//! The module `_json`: the library's accelerators for encoding and decoding.

pub(crate) mod decode;
pub(crate) mod encode;

use minipy_core::objects::layout::plain;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, type_error_about};
use minipy_core::{constant, function};
use tracewright::{Gc, Str, Value};

use crate::catalogue;

fn first_text(value: Value) -> PyResult<Gc<Str>> {
    plain(value).downcast().ok_or_else(|| type_error_about("first argument must be a string, not {}", value))
}

/// How many of the first bytes are not a quote or a backslash, nor a control character if `stops_at_control`, nor
/// beyond printable ASCII if `stops_at_high`. It tests eight at a time.
#[inline(always)]
fn plain_length(bytes: &[u8], stops_at_control: bool, stops_at_high: bool) -> usize {
    const ONES: u64 = u64::MAX / 0xFF;
    // A borrow or a carry can set a wrong bit only above a right one.
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    let (words, rest) = bytes.as_chunks::<8>();
    for (nth, &word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(word);
        let control = if stops_at_control { below(word, 0x20) } else { 0 };
        let high = if stops_at_high { word | word.wrapping_add(ONES) } else { 0 };
        let stops = (equal(word, b'"') | equal(word, b'\\') | control | high) & (ONES << 7);
        if stops != 0 {
            return 8 * nth + stops.trailing_zeros() as usize / 8;
        }
    }
    let stops = |byte: u8| {
        byte == b'"' || byte == b'\\' || stops_at_control && byte < 0x20 || stops_at_high && byte >= 0x7F
    };
    8 * words.len() + rest.iter().take_while(|&&byte| !stops(byte)).count()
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
