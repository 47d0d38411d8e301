//! The native half of `binascii`. Its errors are ValueErrors, which `lib/binascii.py` makes more specific.

use minipy_compiler::BinaryOp;
use minipy_core::buffers::access::BytesLike;
use minipy_core::numbers::convert::index_value;
use minipy_core::protocol::comparisons::truth;
use minipy_core::protocol::conversions::index;
use minipy_core::protocol::operators::binary;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, check_room, value_error};
use minipy_core::text::bytes::bytes_of;
use minipy_core::{error, function};
use tracewright::{Str, Value};

const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

const SEXTETS: [Option<u8>; 256] = {
    let (mut sextets, mut at) = ([None; 256], 0);
    while at < ALPHABET.len() {
        sextets[ALPHABET[at] as usize] = Some(at as u8);
        at += 1;
    }
    sextets
};

fn encode(data: BytesLike, newline: Option<Value>) -> PyResult {
    let newline = newline.map_or(Ok(true), truth)?;
    let text = Str::try_build(data.len().div_ceil(3) * 4 + usize::from(newline), |text| {
        let (quartets, end) = text.as_chunks_mut::<4>();
        let spell = |[a, b, c]: [u8; 3]| {
            let bits = u32::from_be_bytes([0, a, b, c]) as usize;
            [
                ALPHABET[bits >> 18 & 63],
                ALPHABET[bits >> 12 & 63],
                ALPHABET[bits >> 6 & 63],
                ALPHABET[bits & 63],
            ]
        };
        let (triples, rest) = data.as_chunks::<3>();
        quartets.iter_mut().zip(triples).for_each(|(quartet, &triple)| *quartet = spell(triple));
        if let Some(last) = quartets.get_mut(triples.len()) {
            *last = spell(std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0)));
            last[rest.len() + 1..].fill(b'=');
        }
        end.fill(b'\n');
    })?;
    Ok(bytes_of(text))
}

fn decode(text: BytesLike, is_strict: bool) -> PyResult {
    check_room(text.len())?;
    let (mut out, mut count, mut bits, mut pads) = (vec![0; text.len() / 4 * 3], 0_usize, 0_u32, 0);
    for (triple, quartet) in out.as_chunks_mut::<3>().0.iter_mut().zip(text.as_chunks::<4>().0) {
        let sextet = |at: usize| SEXTETS[usize::from(quartet[at])];
        let (Some(a), Some(b), Some(c), Some(d)) = (sextet(0), sextet(1), sextet(2), sextet(3)) else {
            break;
        };
        *triple = [a << 2 | b >> 4, b << 4 | c >> 2, c << 6 | d];
        count += 4;
    }
    out.truncate(count / 4 * 3);
    for &byte in &text[count..] {
        let missing = count.wrapping_neg() % 4;
        let complaint = match SEXTETS[usize::from(byte)] {
            Some(sextet) if !is_strict || pads == 0 => {
                (count, bits, pads) = (count + 1, bits << 6 | u32::from(sextet), 0);
                if missing != 0 {
                    out.push((bits >> (2 * missing - 2)) as u8);
                }
                continue;
            }
            Some(_) if pads == missing => "Excess data after padding",
            Some(_) => "Discontinuous padding not allowed",
            None if is_strict && byte != b'=' => "Only base64 data is allowed",
            None if is_strict && count == 0 => "Leading padding not allowed",
            None if is_strict && missing == 3 => break,
            None if is_strict && pads == missing => "Excess padding not allowed",
            None => {
                pads += usize::from(byte == b'=');
                continue;
            }
        };
        return Err(value_error(complaint));
    }
    match count.wrapping_neg() % 4 {
        3 => Err(error!(
            ValueError,
            "Invalid base64-encoded string: number of data characters ({count}) cannot be 1 more than a multiple of 4"
        )),
        missing if pads < missing => Err(value_error("Incorrect padding")),
        _ => Ok(bytes_of(Str::try_new(&out)?)),
    }
}

fn checksum(data: BytesLike, start: Option<Value>) -> PyResult<i64> {
    let start = index_value(start.unwrap_or(Value::int(0)))?;
    let mut hasher =
        crc32fast::Hasher::new_with_initial(
            index(binary(BinaryOp::And, start, Value::int(0xFFFF_FFFF))?)? as u32
        );
    hasher.update(&data);
    Ok(hasher.finalize().into())
}

pub(crate) const BASE64: ModuleDef = ModuleDef {
    name: "_base64",
    members: &[
        function!("b2a_base64(data, /, *, newline=)", encode),
        function!("decode(data, strict_mode, /)", decode),
        function!("crc32(data, crc=, /)", checksum),
    ],
};
