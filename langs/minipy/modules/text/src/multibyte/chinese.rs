//! GB 18030 and HZ. The other Chinese codecs are plain tables.

use std::sync::LazyLock;

use crate::multibyte::charsets::{GB_2312, GB_18030};
use crate::multibyte::scheme::{
    EUC_BITS, INVALID, Input, Scheme, State, Step, Stop, leading, leading_code, read_as, read_low, read_pair,
    write_as,
};

/// GB 18030-2000. Its codes of four bytes count, in order, the characters that have none of two.
pub(super) struct Gb18030;

/// Those characters, as far as U+FFFF.
static COUNTED: LazyLock<Vec<u16>> = LazyLock::new(|| {
    let is_counted =
        |&code: &u16| char::from_u32(code.into()).is_some() && GB_18030.code(code.into()).is_none();
    (0x80..=u16::MAX).filter(is_counted).collect()
});

/// The number of the code of U+10000.
const FIRST_ASTRAL: u32 = 189_000;
/// The least value of each of the four bytes, and how many values it has.
const PLACES: [(u8, u32); 4] = [(0x81, 126), (b'0', 10), (0x81, 126), (b'0', 10)];

impl Scheme for Gb18030 {
    fn read(&self, _: &mut State, bytes: &[u8], out: &mut Vec<u8>) -> Step {
        if !leading::<2>(bytes)?[1].is_ascii_digit() {
            return read_pair(&GB_18030, bytes, out);
        }
        let mut number = 0;
        for (byte, (least, count)) in leading::<4>(bytes)?.into_iter().zip(PLACES) {
            let digit = byte.checked_sub(least).map(u32::from).filter(|&digit| digit < count);
            number = number * count + digit.ok_or(INVALID)?;
        }
        match number.checked_sub(FIRST_ASTRAL) {
            Some(beyond @ ..0x10_0000) => read_as(0x1_0000 + beyond, 4, out),
            _ => read_as((*COUNTED.get(number as usize).ok_or(INVALID)?).into(), 4, out),
        }
    }

    fn write(&self, _: &mut State, input: Input, out: &mut Vec<u8>) -> Step {
        let mut number = match u16::try_from(input.character) {
            Ok(_) if let Some(code) = GB_18030.code(input.character) => {
                return write_as(&code.to_be_bytes(), out);
            }
            Ok(character) => COUNTED.binary_search(&character).map_err(|_| INVALID)? as u32,
            Err(_) => FIRST_ASTRAL + input.character - 0x1_0000,
        };
        let mut bytes = [0; 4];
        for (byte, (least, count)) in bytes.iter_mut().zip(PLACES).rev() {
            (*byte, number) = (least + (number % count) as u8, number / count);
        }
        write_as(&bytes, out)
    }
}

/// RFC 1843: GB 2312 in seven bits, between `~{` and `~}`. The state's first byte says whether it is there.
pub(super) struct Hz;

impl Scheme for Hz {
    fn read(&self, state: &mut State, bytes: &[u8], out: &mut Vec<u8>) -> Step {
        match (bytes, state[0] != 0) {
            ([b'~'], _) => return Err(Stop::Incomplete),
            ([b'~', b'~', ..], false) => out.push(b'~'),
            ([b'~', b'\n', ..], false) => {}
            ([b'~', b'{', ..], false) => state[0] = 1,
            ([b'~', b'}', ..], true) => state[0] = 0,
            ([b'~' | 0x80.., ..], _) => return Err(INVALID),
            (_, false) => return read_as(bytes[0].into(), 1, out),
            (_, true) if read_low(&GB_2312, leading_code(bytes)?, out) => {}
            (_, true) => return Err(INVALID),
        }
        Ok(2)
    }

    fn write(&self, state: &mut State, input: Input, out: &mut Vec<u8>) -> Step {
        if let Ok(byte @ ..0x80) = u8::try_from(input.character) {
            self.reset(state, out);
            return write_as(&[byte; 2][usize::from(byte != b'~')..], out);
        }
        let code = GB_2312.code(input.character).ok_or(INVALID)?;
        if std::mem::replace(&mut state[0], 1) == 0 {
            out.extend(b"~{");
        }
        write_as(&(code ^ EUC_BITS).to_be_bytes(), out)
    }

    fn extends_ascii(&self) -> bool {
        false
    }

    fn reset(&self, state: &mut State, out: &mut Vec<u8>) {
        if std::mem::take(&mut state[0]) != 0 {
            out.extend(b"~}");
        }
    }
}
