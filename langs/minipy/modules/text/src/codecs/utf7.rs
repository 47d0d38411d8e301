//! UTF-7 (RFC 2152): ASCII, with *shifts* of UTF-16 in base 64, each after a plus sign.

use minipy_builtins::text::codec::recovery::Decoding;
use minipy_core::buffers::access::BytesLike;
use minipy_core::runtime::errors::{PyResult, check_room};
use minipy_core::text::utf8;
use tracewright::{Gc, Str};

use crate::codecs::{Errors, decoder_result, encoder_result};

const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

fn digit_value(byte: u8) -> Option<u32> {
    memchr::memchr(byte, DIGITS).map(|value| value as u32)
}

/// Bits on their way between units and digits.
#[derive(Default)]
struct Bits {
    value: u32,
    count: u32,
}

impl Bits {
    fn push(&mut self, value: u32, count: u32) {
        *self = Bits { value: self.value << count | value, count: self.count + count };
    }

    fn take(&mut self, count: u32) -> Option<u32> {
        self.count = self.count.checked_sub(count)?;
        let taken = self.value >> self.count;
        self.value -= taken << self.count;
        Some(taken)
    }
}

fn is_direct(byte: u8) -> bool {
    matches!(byte, b'\t' | b'\n' | b'\r' | b' '..=b'}') && byte != b'+' && byte != b'\\'
}

fn write_shift(text: &[u8], out: &mut Vec<u8>) {
    let mut bits = Bits::default();
    let mut write = |value: u32, count: u32| {
        bits.push(value, count);
        out.extend(std::iter::from_fn(|| bits.take(6)).map(|digit| DIGITS[digit as usize]));
        bits.count
    };
    let mut left_over = 0;
    for code in utf8::code_points(text) {
        match char::from_u32(code) {
            Some(character) => character
                .encode_utf16(&mut [0; 2])
                .iter()
                .for_each(|&unit| left_over = write(unit.into(), 16)),
            None => left_over = write(code, 16),
        }
    }
    write(0, (6 - left_over) % 6);
}

pub(super) fn encode(text: Gc<Str>, _: Errors) -> PyResult {
    check_room(5 * text.len())?;
    let (mut out, mut rest) = (Vec::with_capacity(text.len()), text.as_bytes());
    while let Some(&first) = rest.first() {
        let mut length = 1;
        if is_direct(first) {
            out.push(first);
        } else if first == b'+' {
            out.extend(b"+-");
        } else {
            length = rest.iter().take_while(|&&byte| !is_direct(byte)).count();
            out.push(b'+');
            write_shift(&rest[..length], &mut out);
            if rest.get(length).is_none_or(|&next| next == b'-' || digit_value(next).is_some()) {
                out.push(b'-');
            }
        }
        rest = &rest[length..];
    }
    encoder_result(&out, text.char_count())
}

/// Decodes the digits of a shift, which `closer` follows unless the data ends. Says what is wrong with them.
fn read_shift(digits: &[u8], closer: Option<u8>, out: &mut Vec<u8>) -> Option<&'static str> {
    let (mut bits, mut high) = (Bits::default(), None::<u32>);
    for value in digits.iter().filter_map(|&digit| digit_value(digit)) {
        bits.push(value, 6);
        let Some(unit) = bits.take(16) else { continue };
        match (high.take(), unit) {
            (Some(high), 0xDC00..0xE000) => utf8::push(out, 0x1_0000 + ((high & 0x3FF) << 10 | unit & 0x3FF)),
            (lone, _) => {
                lone.into_iter().for_each(|lone| utf8::push(out, lone));
                if (0xD800..0xDC00).contains(&unit) { high = Some(unit) } else { utf8::push(out, unit) }
            }
        }
    }
    match closer {
        None if high.is_some() || bits.count >= 6 || bits.value != 0 => Some("unterminated shift sequence"),
        _ if bits.count >= 6 => Some("partial character in shift sequence"),
        _ if bits.value != 0 => Some("non-zero padding bits in shift sequence"),
        _ => {
            high.filter(|_| closer.is_some_and(|byte| byte.is_ascii()))
                .into_iter()
                .for_each(|lone| utf8::push(out, lone));
            None
        }
    }
}

pub(super) fn decode(data: BytesLike, errors: Errors, is_final: bool) -> PyResult {
    let mut job = Decoding::new("utf7", data.0, errors.0)?;
    while let [first, after @ ..] = &job.data.as_bytes()[job.position..] {
        if !first.is_ascii() {
            job.recover(1, "unexpected special character")?;
            continue;
        } else if *first != b'+' {
            job.out.push(*first);
            job.position += 1;
            continue;
        }
        let count = after.iter().take_while(|&&byte| digit_value(byte).is_some()).count();
        match (count, after.get(count).copied()) {
            (_, None) if !is_final => break,
            (0, Some(b'-')) => {
                job.out.push(b'+');
                job.position += 2;
            }
            (0, Some(_)) => job.recover(2, "ill-formed sequence")?,
            (_, closer) => match read_shift(&after[..count], closer, &mut job.out) {
                Some(reason) => job.recover(1 + count + usize::from(closer.is_some()), reason)?,
                None => job.position += 1 + count + usize::from(closer == Some(b'-')),
            },
        }
    }
    Ok(decoder_result(job.text()?, job.position))
}
