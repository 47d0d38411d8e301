//! EUC-KR and Johab, which both spell a syllable by its three letters.

use std::sync::LazyLock;

use crate::multibyte::charsets::{Charset, KS_X_1001};
use crate::multibyte::scheme::{
    INVALID, Input, Scheme, State, Step, leading, leading_code, read_as, read_pair,
};
use crate::multibyte::table::Draft;

/// The letters that may stand in each place of a syllable, in Unicode's order. The last may be left out.
const LETTERS: [&str; 3] = [
    "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ",
    "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ",
    "\u{3164}ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ",
];
const FIRST_SYLLABLE: u32 = 0xAC00;
const VOWELS: usize = 21;
const FINALS: usize = 28;

fn letter(place: usize, index: usize) -> Option<u32> {
    LETTERS[place].chars().nth(index).map(u32::from)
}

fn syllable([initial, vowel, last]: [usize; 3]) -> u32 {
    FIRST_SYLLABLE + ((initial * VOWELS + vowel) * FINALS + last) as u32
}

/// KS X 1001. A syllable that it lacks is the filler, and then three letters.
pub(super) struct EucKr;

const FILLER: u16 = 0xA4D4;

impl Scheme for EucKr {
    fn read(&self, _: &mut State, bytes: &[u8], out: &mut Vec<u8>) -> Step {
        if leading_code(bytes)? != FILLER {
            return read_pair(&KS_X_1001, bytes, out);
        }
        let (spelling, mut indices) = (leading::<8>(bytes)?, [0; 3]);
        for (place, index) in indices.iter_mut().enumerate() {
            let [letter, _] = KS_X_1001.meaning(leading_code(&spelling[2 + 2 * place..])?).ok_or(INVALID)?;
            *index = LETTERS[place].chars().position(|each| u32::from(each) == letter).ok_or(INVALID)?;
        }
        read_as(syllable(indices), 8, out)
    }

    fn write(&self, _: &mut State, input: Input, out: &mut Vec<u8>) -> Step {
        input.write_pair(&KS_X_1001, out).or_else(|_| {
            let number = input.character.checked_sub(FIRST_SYLLABLE).ok_or(INVALID)? as usize;
            let indices = [number / FINALS / VOWELS, number / FINALS % VOWELS, number % FINALS];
            let mut spelling = FILLER.to_be_bytes().to_vec();
            for (place, index) in indices.into_iter().enumerate() {
                spelling.extend(
                    letter(place, index).and_then(|it| KS_X_1001.code(it)).ok_or(INVALID)?.to_be_bytes(),
                );
            }
            out.extend(spelling);
            Ok(1)
        })
    }
}

/// What a code of Johab's Hangul stands for. It has five bits for each place, which may say that there is no letter.
fn johab_hangul(code: u16) -> Option<u32> {
    let initial = match usize::from(code >> 10 & 31) {
        1 => None,
        value @ 2..=20 => Some(value - 2),
        _ => return None,
    };
    // The vowels leave out the first two values of each eight.
    let vowel = match usize::from(code >> 5 & 31) {
        2 => None,
        value @ 3..=29 if value % 8 >= 2 => Some(value - 3 - value / 8 * 2),
        _ => return None,
    };
    let last = match usize::from(code & 31) {
        value @ 1..=17 => value - 1,
        value @ 19..=29 => value - 2,
        _ => return None,
    };
    match (initial, vowel, last) {
        (Some(initial), Some(vowel), _) => Some(syllable([initial, vowel, last])),
        (None, None, 0) => Some('\u{3000}'.into()),
        (Some(initial), None, 0) => letter(0, initial),
        (None, Some(vowel), 0) => letter(1, vowel),
        (None, None, _) => letter(2, last),
        _ => None,
    }
}

/// The code in KS X 1001 of a sign or an ideograph. Each first byte covers two rows.
fn johab_other(code: u16) -> Option<u16> {
    let [first, second] = code.to_be_bytes();
    let row = match first {
        0xD9..=0xDE => 0xA1 + (first - 0xD9) * 2,
        0xE0..=0xF9 => 0xCA + (first - 0xE0) * 2,
        _ => return None,
    };
    let cell = match second {
        0x31..=0x7E => second - 0x31,
        0x91..=0xFE => second - 0x43,
        _ => return None,
    };
    // The modern letters are among the Hangul already.
    Some(u16::from_be_bytes([row + cell / 94, 0xA1 + cell % 94]))
        .filter(|code| !(0xA4A1..FILLER).contains(code))
}

pub(super) static JOHAB: Charset = LazyLock::new(|| {
    let mut draft = Draft::empty();
    for code in 0x8000..=u16::MAX {
        let other = || KS_X_1001.meaning(johab_other(code)?);
        draft
            .set(code, johab_hangul(code).map(|character| [character, 0]).or_else(other).unwrap_or_default());
    }
    // A consonant alone is written as an initial, and the space as a sign.
    let initials = (2..=20).map(|value| 0x8041 | value << 10);
    draft.finish().preferring(initials).preferring([0xD931])
});
