//! The codecs of ISO 2022, whose seven-bit bytes mean what the last escape sequence says.
//!
//! An escape sequence *designates* a set of characters to one of the slots G0, G1 and G2. Bytes are read in G0, or in
//! G1 between the controls SO and SI. `ESC N` reads one byte in G2. The state has the mark of the set in each slot, and
//! then flags.

use encoding_rs::ISO_8859_7;

use crate::multibyte::charsets::{
    Charset, GB_2312, JIS_X_0208, JIS_X_0212, JIS_X_0213_2000, JIS_X_0213_2004, KS_X_1001,
};
use crate::multibyte::japanese::{byte_of_kana, byte_of_roman_sign, kana_at, roman_at};
use crate::multibyte::scheme::{
    EUC_BITS, INVALID, Input, Scheme, State, Step, Stop, leading, leading_code, read_as, read_low,
};

const ESCAPE: u8 = 0x1B;
const SHIFT_OUT: u8 = 0x0E;
const SHIFT_IN: u8 = 0x0F;

/// A set's *mark* is the last byte of its escape sequence, with this bit if its codes have two bytes.
const WIDE: u8 = 0x80;
const ASCII: u8 = b'B';
const JAPANESE: u8 = WIDE | b'B';
const LATIN: u8 = b'A';
const GREEK: u8 = b'F';

/// Where the state has its flags.
const FLAGS: usize = 4;
const IS_SHIFTED: u8 = 1;
/// An escape sequence that is not of ISO 2022, such as a terminal's, is being copied.
const IS_COPYING: u8 = 2;

/// How far a reader looks for the end of an escape sequence.
const LONGEST_ESCAPE: usize = 16;

#[derive(Clone, Copy)]
enum Set {
    Wide(u8, &'static Charset),
    /// Only the set's codes for two characters. It comes before one that has the first of them alone.
    Combinations(u8, &'static Charset),
    Roman,
    Kana,
    /// The upper half of a part of ISO 8859, which is read in G2 and never written.
    UpperHalf(u8),
}

impl Set {
    fn mark(self) -> u8 {
        match self {
            Set::Wide(last, _) | Set::Combinations(last, _) => WIDE | last,
            Set::Roman => b'J',
            Set::Kana => b'I',
            Set::UpperHalf(last) => last,
        }
    }

    fn read(self, bytes: &[u8], out: &mut Vec<u8>) -> Step {
        match self {
            Set::Wide(_, table) | Set::Combinations(_, table) => {
                if read_low(table, leading_code(bytes)?, out) { Ok(2) } else { Err(Stop::Invalid(2)) }
            }
            Set::Roman => read_as(roman_at(bytes[0]), 1, out),
            Set::Kana => read_as(kana_at(bytes[0] | 0x80).ok_or(INVALID)?, 1, out),
            Set::UpperHalf(_) => Err(INVALID),
        }
    }

    /// The code, and how many characters it stands for.
    fn code(self, input: Input) -> Result<Option<(u16, usize)>, Stop> {
        let found = match self {
            Set::Wide(_, table) => input.code_in(table)?,
            Set::Combinations(_, table) => input.combined_in(table)?.map(|code| (code, 2)),
            Set::Roman => byte_of_roman_sign(input.character).map(|byte| (byte.into(), 1)),
            Set::Kana => byte_of_kana(input.character).map(|byte| (byte.into(), 1)),
            Set::UpperHalf(_) => None,
        };
        Ok(found.map(|(code, count)| (code & !EUC_BITS, count)))
    }
}

pub(super) struct Iso2022 {
    /// A character is written in the first that has it.
    sets: &'static [Set],
    /// It writes in G1, and obeys SO and SI.
    shifts: bool,
}

static KANJI: Set = Set::Wide(b'B', &JIS_X_0208);
static KANJI_1978: Set = Set::Wide(b'@', &JIS_X_0208);
static MORE_KANJI: Set = Set::Wide(b'D', &JIS_X_0212);
static KOREAN: Set = Set::Wide(b'C', &KS_X_1001);

pub(super) static KR: Iso2022 = Iso2022 { sets: &[KOREAN], shifts: true };
pub(super) static JP: Iso2022 = Iso2022 { sets: &[KANJI, Set::Roman, KANJI_1978], shifts: false };
pub(super) static JP_1: Iso2022 =
    Iso2022 { sets: &[KANJI, MORE_KANJI, Set::Roman, KANJI_1978], shifts: false };
pub(super) static JP_EXT: Iso2022 =
    Iso2022 { sets: &[KANJI, MORE_KANJI, Set::Roman, Set::Kana, KANJI_1978], shifts: false };
pub(super) static JP_2: Iso2022 = Iso2022 {
    sets: &[
        KANJI,
        MORE_KANJI,
        KOREAN,
        Set::Wide(b'A', &GB_2312),
        Set::Roman,
        KANJI_1978,
        Set::UpperHalf(LATIN),
        Set::UpperHalf(GREEK),
    ],
    shifts: false,
};
pub(super) static JP_3: Iso2022 = Iso2022 {
    sets: &[
        Set::Combinations(b'O', &JIS_X_0213_2000[0]),
        KANJI,
        Set::Wide(b'O', &JIS_X_0213_2000[0]),
        Set::Wide(b'P', &JIS_X_0213_2000[1]),
    ],
    shifts: false,
};
pub(super) static JP_2004: Iso2022 = Iso2022 {
    sets: &[
        Set::Combinations(b'Q', &JIS_X_0213_2004[0]),
        KANJI,
        Set::Wide(b'Q', &JIS_X_0213_2004[0]),
        Set::Wide(b'P', &JIS_X_0213_2004[1]),
    ],
    shifts: false,
};

fn ends_escape(byte: u8) -> bool {
    matches!(byte, b'@'..=b'Z')
}

/// The upper half of ISO 8859-7 as it was in 1987, before the euro, the drachma and the ypogegrammeni.
fn greek_at(byte: u8) -> Option<u32> {
    let bytes = [byte];
    let text = ISO_8859_7.decode_without_bom_handling_and_without_replacement(&bytes)?;
    text.chars().next().filter(|_| !matches!(byte, 0xA4 | 0xA5 | 0xAA)).map(u32::from)
}

fn designate(state: &mut State, slot: usize, mark: u8, out: &mut Vec<u8>) {
    if std::mem::replace(&mut state[slot], mark) != mark {
        out.push(ESCAPE);
        out.extend((mark & WIDE != 0).then_some(b'$'));
        out.extend((mark != JAPANESE).then_some(b"()"[slot]));
        out.push(mark & !WIDE);
    }
}

fn shift(state: &mut State, is_shifted: bool, out: &mut Vec<u8>) {
    if (state[FLAGS] & IS_SHIFTED != 0) != is_shifted {
        state[FLAGS] ^= IS_SHIFTED;
        out.push(if is_shifted { SHIFT_OUT } else { SHIFT_IN });
    }
}

impl Iso2022 {
    fn set(&self, mark: u8) -> Option<Set> {
        self.sets.iter().copied().find(|set| set.mark() == mark)
    }

    fn has_g2(&self) -> bool {
        self.set(LATIN).is_some()
    }

    /// The escape sequence that `bytes` start with. In Japanese, `ESC & @` announces a revision, and another follows.
    fn escape<'a>(&self, bytes: &'a [u8]) -> Result<&'a [u8], Stop> {
        let mut at = 1;
        while at < LONGEST_ESCAPE {
            if ends_escape(*bytes.get(at).ok_or(Stop::Incomplete)?) {
                return Ok(&bytes[..=at]);
            }
            at += if !self.shifts && bytes[at..].starts_with(b"&@") { 3 } else { 1 };
        }
        Err(INVALID)
    }

    fn read_designation(&self, state: &mut State, bytes: &[u8]) -> Step {
        let escape = self.escape(bytes)?;
        let (slot, mark) = match escape[1..] {
            [b'$', last] | [b'$', b'(', last] => (0, WIDE | last),
            [b'$', b')', last] => (1, WIDE | last),
            [b'(', last] => (0, last),
            [b')', last] => (1, last),
            [b'.', last] if self.has_g2() => (2, last),
            [_, _, ESCAPE, b'$', b'B'] if !self.shifts => (0, JAPANESE),
            _ => return Err(Stop::Invalid(escape.len())),
        };
        if mark != ASCII && self.set(mark).is_none() {
            return Err(Stop::Invalid(escape.len()));
        }
        state[slot] = mark;
        Ok(escape.len())
    }

    fn read_escape(&self, state: &mut State, bytes: &[u8], out: &mut Vec<u8>) -> Step {
        match leading::<2>(bytes)?[1] {
            b'(' | b')' | b'$' | b'.' | b'&' => self.read_designation(state, bytes),
            b'N' if self.has_g2() => {
                let character = match (state[2], leading::<3>(bytes)?[2]) {
                    (ASCII, byte @ ..0x80) => Some(byte.into()),
                    (LATIN, byte @ ..0x80) => Some((byte | 0x80).into()),
                    (GREEK, byte) => greek_at(byte ^ 0x80),
                    _ => None,
                };
                read_as(character.ok_or(Stop::Invalid(3))?, 3, out)
            }
            _ => {
                state[FLAGS] |= IS_COPYING;
                read_as(ESCAPE.into(), 1, out)
            }
        }
    }
}

impl Scheme for Iso2022 {
    fn read(&self, state: &mut State, bytes: &[u8], out: &mut Vec<u8>) -> Step {
        let (byte, mark) = (bytes[0], state[usize::from(state[FLAGS] & IS_SHIFTED)]);
        match byte {
            _ if state[FLAGS] & IS_COPYING != 0 => {
                state[FLAGS] &= if ends_escape(byte) { !IS_COPYING } else { !0 }
            }
            ESCAPE => return self.read_escape(state, bytes, out),
            SHIFT_IN | SHIFT_OUT if self.shifts => {
                state[FLAGS] = state[FLAGS] & !IS_SHIFTED | u8::from(byte == SHIFT_OUT);
                return Ok(1);
            }
            b'\n' => state[FLAGS] &= !IS_SHIFTED,
            0x80.. => return Err(INVALID),
            b' '.. if mark != ASCII => return self.set(mark).ok_or(INVALID)?.read(bytes, out),
            _ => {}
        }
        read_as(byte.into(), 1, out)
    }

    fn write(&self, state: &mut State, input: Input, out: &mut Vec<u8>) -> Step {
        if let Ok(byte @ ..0x80) = u8::try_from(input.character) {
            self.reset(state, out);
            out.push(byte);
            return Ok(1);
        }
        for set in self.sets {
            let Some((code, count)) = set.code(input)? else { continue };
            designate(state, usize::from(self.shifts), set.mark(), out);
            shift(state, self.shifts, out);
            out.extend(&code.to_be_bytes()[usize::from(set.mark() & WIDE == 0)..]);
            return Ok(count);
        }
        Err(INVALID)
    }

    fn extends_ascii(&self) -> bool {
        false
    }

    fn first_state(&self, is_decoding: bool) -> State {
        [ASCII, ASCII, if is_decoding { ASCII } else { 0 }, 0, 0, 0, 0, 0]
    }

    fn reset(&self, state: &mut State, out: &mut Vec<u8>) {
        shift(state, false, out);
        designate(state, 0, ASCII, out);
    }
}
