//! Sets of characters, as the library's regex compiler encodes them.

use minipy_core::text::unicode;

use crate::regex::opcode as op;

/// How a character is folded before it is tested.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fold {
    None,
    Ascii,
    /// In the C locale: either ASCII case may match.
    Locale,
    Unicode,
}

impl Fold {
    pub fn apply(self, code: u32) -> u32 {
        match self {
            Fold::None => code,
            Fold::Ascii | Fold::Locale => {
                u8::try_from(code).map_or(code, |byte| byte.to_ascii_lowercase().into())
            }
            Fold::Unicode => mapped(code, |character| unicode_case_mapping::to_lowercase(character)[0]),
        }
    }
}

pub(super) fn upper(code: u32) -> u32 {
    mapped(code, |character| unicode_case_mapping::to_uppercase(character)[0])
}

/// The tables give zero for a character that maps to itself.
fn mapped(code: u32, mapping: impl Fn(char) -> u32) -> u32 {
    char::from_u32(code).map(mapping).filter(|&other| other != 0).unwrap_or(code)
}

pub(super) fn is_word(code: u32, is_unicode: bool) -> bool {
    match u8::try_from(code) {
        Ok(byte) if byte.is_ascii() => byte.is_ascii_alphanumeric() || byte == b'_',
        _ => is_unicode && (unicode::is_letter(code) || unicode::is_numeric(code)),
    }
}

/// Categories come in pairs, of which the second is the negation.
fn in_category(category: u32, code: u32) -> bool {
    let is_member = match category / 2 {
        0 => (0x30..=0x39).contains(&code),
        1 => matches!(code, 0x09..=0x0D | 0x20),
        2 | 4 => is_word(code, false),
        3 => code == 0x0A,
        5 => unicode::is_decimal(code),
        6 => unicode::is_space(code),
        7 => is_word(code, true),
        _ => unicode::is_line_break(code),
    };
    is_member == category.is_multiple_of(2)
}

pub(super) struct CharacterClass {
    /// The answers for the first 256 characters.
    pub table: [bool; 256],
    words: Vec<u32>,
    fold: Fold,
}

impl CharacterClass {
    pub fn new(words: &[u32], fold: Fold) -> Box<CharacterClass> {
        let mut class = Box::new(CharacterClass { table: [false; 256], words: words.to_vec(), fold });
        class.table = std::array::from_fn(|code| class.work_out(code as u32));
        class
    }

    #[inline(always)]
    pub fn has(&self, code: u32) -> bool {
        self.table.get(code as usize).copied().unwrap_or_else(|| self.work_out(code))
    }

    fn work_out(&self, code: u32) -> bool {
        let is_negated = self.words.first() == Some(&op::NEGATE);
        let lists = |code| lists(&self.words[usize::from(is_negated)..], code) == Some(true);
        let other_case = self.fold == Fold::Locale && code < 0x80 && lists(upper(code));
        (lists(self.fold.apply(code)) || other_case) != is_negated
    }
}

fn lists(mut words: &[u32], code: u32) -> Option<bool> {
    let has_bit = |bitmap: &[u32]| Some(bitmap.get(code as usize % 256 / 32)? >> (code % 32) & 1 == 1);
    loop {
        let (is_member, length) = match *words {
            [op::LITERAL, only, ..] => (code == only, 2),
            [op::CATEGORY, category, ..] => (in_category(category, code), 2),
            [op::RANGE, low, high, ..] => ((low..=high).contains(&code), 3),
            [op::RANGE_UNI_IGNORE, low, high, ..] => {
                ([code, upper(code)].iter().any(|c| (low..=high).contains(c)), 3)
            }
            [op::CHARSET, ..] => (code < 256 && has_bit(&words[1..])?, 9),
            // A byte for each run of 256 characters says which of the bitmaps is its own.
            [op::BIGCHARSET, bitmaps, ..] => {
                let run = code as usize / 256;
                let is_member = run < 256 && {
                    let bitmap = usize::from(words.get(2 + run / 4)?.to_ne_bytes()[run % 4]);
                    has_bit(words.get(66 + 8 * bitmap..)?)?
                };
                (is_member, 66 + 8 * bitmaps as usize)
            }
            _ => return Some(false),
        };
        if is_member {
            return Some(true);
        }
        words = words.get(length..)?;
    }
}
