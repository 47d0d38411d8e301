//! EUC-JP and Shift JIS, with JIS X 0208 or JIS X 0213, and Microsoft's code page 932.

use crate::multibyte::charsets::{CP_932, JIS_X_0208, JIS_X_0212, Planes};
use crate::multibyte::scheme::{
    INVALID, Input, Scheme, State, Step, Stop, leading, leading_code, read_as, read_pair, write_as,
};
use crate::multibyte::table::Table;

/// Added to a byte of JIS X 0201's upper half, this gives a half-width katakana.
const KANA: u32 = 0xFEC0;

pub(super) fn kana_at(byte: u8) -> Option<u32> {
    (0xA1..=0xDF).contains(&byte).then_some(KANA + u32::from(byte))
}

pub(super) fn byte_of_kana(character: u32) -> Option<u8> {
    u8::try_from(character.wrapping_sub(KANA)).ok().filter(|&byte| kana_at(byte).is_some())
}

/// JIS X 0201's lower half is ASCII but for these two.
const ROMAN: [(u8, char); 2] = [(b'\\', '¥'), (b'~', '‾')];

pub(super) fn roman_at(byte: u8) -> u32 {
    ROMAN.iter().find(|row| row.0 == byte).map_or(byte.into(), |row| row.1.into())
}

pub(super) fn byte_of_roman_sign(character: u32) -> Option<u8> {
    ROMAN.iter().find(|row| u32::from(row.1) == character).map(|row| row.0)
}

/// The edition of JIS X 0213, or none for JIS X 0208 alone.
type Edition = Option<&'static Planes>;

fn first_plane(edition: Edition) -> &'static Table {
    edition.map_or(&JIS_X_0208, |planes| &planes[0])
}

pub(super) struct EucJp(pub Edition);

/// These bytes come before a katakana, and before a code of the second plane or of JIS X 0212.
const SHIFT_2: u8 = 0x8E;
const SHIFT_3: u8 = 0x8F;

impl Scheme for EucJp {
    fn read(&self, _: &mut State, bytes: &[u8], out: &mut Vec<u8>) -> Step {
        match bytes[0] {
            SHIFT_2 => read_as(kana_at(leading::<2>(bytes)?[1]).ok_or(INVALID)?, 2, out),
            SHIFT_3 => {
                let code = leading_code(&bytes[1..])?;
                let is_known =
                    self.0.is_some_and(|planes| planes[1].read(code, out)) || JIS_X_0212.read(code, out);
                if is_known { Ok(3) } else { Err(INVALID) }
            }
            _ => read_pair(first_plane(self.0), bytes, out),
        }
    }

    fn write(&self, _: &mut State, input: Input, out: &mut Vec<u8>) -> Step {
        let character = input.character;
        match input.write_pair(first_plane(self.0), out) {
            Err(Stop::Invalid(_)) => {}
            outcome => return outcome,
        }
        if let Some(byte) = byte_of_kana(character) {
            return write_as(&[SHIFT_2, byte], out);
        } else if let (None, Some(byte)) = (self.0, byte_of_roman_sign(character)) {
            return write_as(&[byte], out);
        }
        let code = self.0.and_then(|planes| planes[1].code(character)).or_else(|| JIS_X_0212.code(character));
        let [row, cell] = code.ok_or(INVALID)?.to_be_bytes();
        write_as(&[SHIFT_3, row, cell], out)
    }
}

/// The rows of the second plane, in the order in which Shift JIS holds them after the 94 of the first.
const SECOND_ROWS: [u8; 26] =
    [1, 8, 3, 4, 5, 12, 13, 14, 15, 78, 79, 80, 81, 82, 83, 84, 85, 86, 87, 88, 89, 90, 91, 92, 93, 94];

/// The Shift JIS for a code of EUC. Each first byte covers two rows.
pub(super) fn shifted(code: u16, is_second_plane: bool) -> u16 {
    let [row, cell] = code.to_be_bytes().map(|byte| byte - 0xA1);
    let later_row =
        || SECOND_ROWS.iter().position(|&each| each == row + 1).expect("the plane has no other rows");
    let row = if is_second_plane { 94 + later_row() as u8 } else { row };
    let (first, second) = (0x81 + row / 2, 0x40 + row % 2 * 94 + cell);
    u16::from_be_bytes([first + if first < 0xA0 { 0 } else { 0x40 }, second + u8::from(second >= 0x7F)])
}

/// The inverse of `shifted`.
fn unshifted(code: u16) -> Option<(u16, bool)> {
    let [first, second] = code.to_be_bytes();
    let cell = match second {
        0x40..=0x7E => second - 0x40,
        0x80..=0xFC => second - 0x41,
        _ => return None,
    };
    let row = (first - if first < 0xA0 { 0x81 } else { 0xC1 }) * 2 + cell / 94;
    let later_row = row.checked_sub(94).map(|index| SECOND_ROWS[usize::from(index)] - 1);
    Some((u16::from_be_bytes([0xA1 + later_row.unwrap_or(row), 0xA1 + cell % 94]), later_row.is_some()))
}

pub(super) struct ShiftJis(pub Edition);

/// With JIS X 0213 the single bytes are JIS X 0201's, so ASCII's backslash and tilde have these codes.
const DISPLACED: [(u16, u8); 2] = [(0x815F, b'\\'), (0x81B0, b'~')];

impl ShiftJis {
    fn displaced(&self) -> &'static [(u16, u8)] {
        if self.0.is_some() { &DISPLACED } else { &[] }
    }
}

impl Scheme for ShiftJis {
    fn read(&self, _: &mut State, bytes: &[u8], out: &mut Vec<u8>) -> Step {
        let code = match (bytes[0], self.0) {
            (byte @ ..=0x7F, _) => return read_as(roman_at(byte), 1, out),
            (0x81..=0x9F | 0xE0..=0xEA, _) | (0xEB..=0xFC, Some(_)) => leading_code(bytes)?,
            (byte, _) => return read_as(kana_at(byte).ok_or(INVALID)?, 1, out),
        };
        if let Some(&(_, sign)) = self.displaced().iter().find(|row| row.0 == code) {
            return read_as(sign.into(), 2, out);
        }
        let (code, is_second_plane) = unshifted(code).ok_or(INVALID)?;
        let table = self.0.map_or(&JIS_X_0208, |planes| &planes[usize::from(is_second_plane)]);
        if table.read(code, out) { Ok(2) } else { Err(INVALID) }
    }

    fn write(&self, _: &mut State, input: Input, out: &mut Vec<u8>) -> Step {
        let character = input.character;
        if let Some((code, _)) = self.displaced().iter().find(|row| u32::from(row.1) == character) {
            return write_as(&code.to_be_bytes(), out);
        }
        let ascii = u8::try_from(character).ok().filter(u8::is_ascii);
        if let Some(byte) =
            ascii.or_else(|| byte_of_kana(character)).or_else(|| byte_of_roman_sign(character))
        {
            return write_as(&[byte], out);
        }
        let (code, count) = match input.code_in(first_plane(self.0))? {
            Some((code, count)) => (shifted(code, false), count),
            None => (shifted(self.0.and_then(|planes| planes[1].code(character)).ok_or(INVALID)?, true), 1),
        };
        if self.displaced().iter().any(|row| row.0 == code) {
            return Err(INVALID);
        }
        out.extend(code.to_be_bytes());
        Ok(count)
    }

    fn extends_ascii(&self) -> bool {
        self.0.is_none()
    }
}

pub(super) struct Cp932;

/// The single bytes to which Windows gives a character, though they have no meaning.
const SPARE: [(u8, u32); 5] = [(0x80, 0x80), (0xA0, 0xF8F0), (0xFD, 0xF8F1), (0xFE, 0xF8F2), (0xFF, 0xF8F3)];

impl Scheme for Cp932 {
    fn read(&self, _: &mut State, bytes: &[u8], out: &mut Vec<u8>) -> Step {
        match kana_at(bytes[0]).or_else(|| SPARE.iter().find(|row| row.0 == bytes[0]).map(|row| row.1)) {
            Some(character) => read_as(character, 1, out),
            None => read_pair(&CP_932, bytes, out),
        }
    }

    fn write(&self, _: &mut State, input: Input, out: &mut Vec<u8>) -> Step {
        let spare = || SPARE.iter().find(|row| row.1 == input.character).map(|row| row.0);
        match byte_of_kana(input.character).or_else(spare) {
            Some(byte) => write_as(&[byte], out),
            None => input.write_pair(&CP_932, out),
        }
    }
}
