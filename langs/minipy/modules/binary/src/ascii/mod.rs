//! The module `binascii`.

mod base64;
mod quoted_printable;
mod uuencode;

use crc::{CRC_16_XMODEM, Crc};
use minipy_builtins::text::bytes::to_hex;
use minipy_core::buffers::access::BytesLike;
use minipy_core::objects::error_class::ErrorClass;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::runtime::convert::NativeParameter;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, type_error_about, value_error};
use minipy_core::runtime::signature::Bound;
use minipy_core::text::bytes::bytes_of;
use minipy_core::{constant, function};
use tracewright::{Str, Value};

use crate::arguments::{Data, low_bits};
use crate::compression::zlib::crc32;

const ERROR: ErrorClass = ErrorClass { module: "binascii", name: "Error", base: Exc::ValueError };
const INCOMPLETE: ErrorClass = ErrorClass { module: "binascii", name: "Incomplete", base: Exc::Exception };

/// The parameter for what is to be decoded, which may also be an ASCII string.
struct Encoded(BytesLike);

impl NativeParameter for Encoded {
    fn take(bound: &mut Bound) -> PyResult<Encoded> {
        let value = bound.take_named();
        match plain(value).downcast::<Str>() {
            Some(text) if text.as_bytes().is_ascii() => Ok(Encoded(BytesLike(text))),
            Some(_) => Err(value_error("string argument should contain only ASCII characters")),
            None => BytesLike::of_contiguous(value).map(Encoded).map_err(|error| {
                if error.is(Exc::MemoryError) {
                    error
                } else {
                    type_error_about("argument should be bytes, buffer or ASCII string, not '{}'", value)
                }
            }),
        }
    }
}

/// The byte that two hexadecimal digits spell.
#[inline]
fn hex_pair(digits: [u8; 2]) -> Option<u8> {
    const VALUES: [u8; 256] = {
        let (mut values, mut byte) = ([u8::MAX; 256], 0);
        while byte < 128 {
            if let Some(value) = (byte as u8 as char).to_digit(16) {
                values[byte] = value as u8;
            }
            byte += 1;
        }
        values
    };
    let [high, low] = digits.map(|digit| VALUES[usize::from(digit)]);
    (high | low < 16).then_some(high << 4 | low)
}

fn hexlify(Data(data): Data, separator: Option<Value>, group: Option<i64>) -> PyResult {
    to_hex(&data, separator, group).map(bytes_of)
}

fn unhexlify(Encoded(text): Encoded) -> PyResult {
    let (pairs, []) = text.as_chunks() else { return Err(ERROR.error("Odd-length string")) };
    let mut is_valid = true;
    let data = Str::try_build(pairs.len(), |data| {
        for (byte, &digits) in data.iter_mut().zip(pairs) {
            let value = hex_pair(digits);
            is_valid &= value.is_some();
            *byte = value.unwrap_or(0);
        }
    })?;
    if is_valid { Ok(bytes_of(data)) } else { Err(ERROR.error("Non-hexadecimal digit found")) }
}

fn crc_hqx(Data(data): Data, start: Value) -> PyResult<i64> {
    static CCITT: Crc<u16> = Crc::<u16>::new(&CRC_16_XMODEM);
    let mut digest = CCITT.digest_with_initial(low_bits(start)? as u16);
    digest.update(&data);
    Ok(digest.finalize().into())
}

pub(crate) const MODULE: ModuleDef = ModuleDef {
    name: "binascii",
    members: &[
        function!("a2b_base64(data, /, *, strict_mode=)", base64::decode),
        function!("b2a_base64(data, /, *, newline=)", base64::encode),
        function!("a2b_hex(hexstr, /)", unhexlify),
        function!("unhexlify(hexstr, /)", unhexlify),
        function!("b2a_hex(data, sep=, bytes_per_sep=)", hexlify),
        function!("hexlify(data, sep=, bytes_per_sep=)", hexlify),
        function!("a2b_qp(data, header=)", quoted_printable::decode),
        function!("b2a_qp(data, quotetabs=, istext=, header=)", quoted_printable::encode),
        function!("a2b_uu(data, /)", uuencode::decode),
        function!("b2a_uu(data, /, *, backtick=)", uuencode::encode),
        function!("crc32(data, crc=, /)", crc32),
        function!("crc_hqx(data, crc, /)", crc_hqx),
        constant!("Error", || ERROR.class()),
        constant!("Incomplete", || INCOMPLETE.class()),
    ],
};
