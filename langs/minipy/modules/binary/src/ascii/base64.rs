//! Base 64.

use minipy_core::protocol::comparisons::truth;
use minipy_core::runtime::errors::{PyResult, check_room};
use minipy_core::text::bytes::bytes_of;
use tracewright::{Str, Value};

use super::{ERROR, Encoded};
use crate::arguments::Data;

const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

const SEXTETS: [Option<u8>; 256] = {
    let (mut sextets, mut at) = ([None; 256], 0);
    while at < ALPHABET.len() {
        sextets[ALPHABET[at] as usize] = Some(at as u8);
        at += 1;
    }
    sextets
};

pub(super) fn encode(Data(data): Data, newline: Option<Value>) -> PyResult {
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

pub(super) fn decode(Encoded(text): Encoded, is_strict: bool) -> PyResult {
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
        return Err(ERROR.error(complaint));
    }
    match count.wrapping_neg() % 4 {
        3 => Err(ERROR.error(&format!(
            "Invalid base64-encoded string: number of data characters ({count}) cannot be 1 more than a multiple of 4"
        ))),
        missing if pads < missing => Err(ERROR.error("Incorrect padding")),
        _ => Ok(bytes_of(Str::try_new(&out)?)),
    }
}
