//! Classes of characters, as the library's compiler encodes them.

use std::cell::{Cell, OnceCell};

use minipy_core::text::unicode;
use minipy_sys::locale::Letters;

use crate::engine::byte_set::{ByteSet, Skipper};
use crate::engine::code;

/// The only characters beyond ASCII whose lower case is within it: a dotted capital I, and the sign for kelvins.
const FOLDED_INTO_ASCII: [u32; 2] = [0x130, 0x212A];
/// The words of a bitmap of 256 characters.
const BITMAP: usize = 8;
/// A `BIGCHARSET` has its own word, a count of bitmaps, and a byte for each 256 characters that picks their bitmap.
const BIG_HEADER: usize = 66;
const CATEGORIES: u32 = 18;
const FIRST_UNICODE_CATEGORY: u32 = 10;

/// How a character is folded before it is tested.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Fold {
    None,
    Ascii,
    /// Either of the cases that the locale has for a byte may match.
    Locale,
    Unicode,
}

impl Fold {
    #[inline]
    pub fn apply(self, character: u32) -> u32 {
        match (self, u8::try_from(character)) {
            (Fold::None, _) => character,
            (Fold::Locale, Ok(byte)) if let Some(letters) = Letters::current() => {
                letters.lower[usize::from(byte)].into()
            }
            (_, Ok(byte @ ..0x80)) => byte.to_ascii_lowercase().into(),
            (Fold::Unicode, _) => mapped(character, |it| unicode_case_mapping::to_lowercase(it)[0]),
            _ => character,
        }
    }
}

pub(crate) fn upper(character: u32) -> u32 {
    mapped(character, |it| unicode_case_mapping::to_uppercase(it)[0])
}

/// The tables give zero for a character that maps to itself.
fn mapped(character: u32, mapping: impl Fn(char) -> u32) -> u32 {
    char::from_u32(character).map(mapping).filter(|&other| other != 0).unwrap_or(character)
}

#[inline(always)]
pub(super) fn is_ascii_word(byte: u8) -> bool {
    static WORD: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0_u8);
        while byte < 0x80 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    WORD[usize::from(byte)]
}

pub(super) fn is_word(character: u32, is_unicode: bool) -> bool {
    match u8::try_from(character) {
        Ok(byte @ ..0x80) => is_ascii_word(byte),
        _ => is_unicode && (unicode::is_letter(character) || unicode::is_numeric(character)),
    }
}

pub(super) fn is_word_in_locale(byte: u8) -> bool {
    is_ascii_word(byte)
        || Letters::current().is_some_and(|letters| letters.is_alphanumeric[usize::from(byte)])
}

fn upper_in_locale(byte: u8) -> u32 {
    Letters::current().map_or(byte.to_ascii_uppercase(), |letters| letters.upper[usize::from(byte)]).into()
}

/// Categories come in pairs, of which the second is the negation.
fn in_category(category: u32, character: u32) -> bool {
    let is_member = match category / 2 {
        0 => (0x30..=0x39).contains(&character),
        1 => matches!(character, 0x09..=0x0D | 0x20),
        2 => is_word(character, false),
        3 => character == 0x0A,
        4 => u8::try_from(character).is_ok_and(is_word_in_locale),
        5 => unicode::is_decimal(character),
        6 => unicode::is_space(character),
        7 => is_word(character, true),
        _ => unicode::is_line_break(character),
    };
    is_member == category.is_multiple_of(2)
}

/// How many of the characters beyond ASCII a class has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Wide {
    None,
    Some,
    All,
}

/// One of the things that a class lists.
#[derive(Clone, Copy)]
enum Item<'a> {
    Range(u32, u32),
    /// It also has the characters whose upper case is in the range.
    CaselessRange(u32, u32),
    Category(u32),
    Bitmap(&'a [u32]),
    Bitmaps(&'a [u32]),
}

impl<'a> Item<'a> {
    /// Takes the first item off `words`. `None` if there is none, or it is malformed.
    fn take(words: &mut &'a [u32]) -> Option<Item<'a>> {
        let (item, length) = match **words {
            [code::LITERAL, only, ..] => (Item::Range(only, only), 2),
            [code::CATEGORY, category @ ..CATEGORIES, ..] => (Item::Category(category), 2),
            [code::RANGE, low, high, ..] => (Item::Range(low, high), 3),
            [code::RANGE_UNI_IGNORE, low, high, ..] => (Item::CaselessRange(low, high), 3),
            [code::CHARSET, ..] => (Item::Bitmap(words.get(1..=BITMAP)?), 1 + BITMAP),
            [code::BIGCHARSET, count, ..] => {
                let length = BIG_HEADER + BITMAP * count as usize;
                (Item::Bitmaps(words.get(..length)?), length)
            }
            _ => return None,
        };
        *words = &words[length..];
        Some(item)
    }

    fn has(self, character: u32) -> bool {
        let (page, word) = (character as usize / 256, character as usize % 256 / 32);
        let has_bit = |word: Option<&u32>| word.is_some_and(|word| word >> (character % 32) & 1 == 1);
        match self {
            Item::Range(low, high) => (low..=high).contains(&character),
            Item::CaselessRange(low, high) => {
                [character, upper(character)].iter().any(|it| (low..=high).contains(it))
            }
            Item::Category(category) => in_category(category, character),
            Item::Bitmap(bitmap) => page == 0 && has_bit(bitmap.get(word)),
            Item::Bitmaps(words) => {
                page < 256 && {
                    let bitmap = usize::from(words[2 + page / 4].to_ne_bytes()[page % 4]);
                    has_bit(words.get(BIG_HEADER + BITMAP * bitmap + word))
                }
            }
        }
    }

    fn wide(self) -> Wide {
        match self {
            Item::Range(_, ..0x80) | Item::Bitmap([.., 0, 0, 0, 0]) => Wide::None,
            Item::Category(category @ ..FIRST_UNICODE_CATEGORY) => {
                if category.is_multiple_of(2) {
                    Wide::None
                } else {
                    Wide::All
                }
            }
            _ => Wide::Some,
        }
    }
}

/// What the code says of a class.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Definition {
    items: Box<[u32]>,
    is_negated: bool,
    fold: Fold,
}

impl Definition {
    /// `None` if the words are malformed.
    pub fn new(words: &[u32], fold: Fold) -> Option<Definition> {
        let items = words.strip_prefix(&[code::NEGATE]).unwrap_or(words);
        let mut rest = items;
        while !rest.is_empty() {
            Item::take(&mut rest)?;
        }
        Some(Definition { items: items.into(), is_negated: items.len() < words.len(), fold })
    }

    fn items(&self) -> impl Iterator<Item = Item<'_>> {
        let mut words = &*self.items;
        std::iter::from_fn(move || Item::take(&mut words))
    }

    fn has(&self, character: u32) -> bool {
        let lists = |character| self.items().any(|item| item.has(character));
        let other_case = self.fold == Fold::Locale
            && u8::try_from(character).is_ok_and(|byte| lists(upper_in_locale(byte)));
        (lists(self.fold.apply(character)) || other_case) != self.is_negated
    }

    fn wide(&self) -> Wide {
        let listed = self.items().map(Item::wide).max().unwrap_or(Wide::None);
        let has_all = (listed == Wide::All) != self.is_negated;
        if listed == Wide::Some || FOLDED_INTO_ASCII.iter().any(|&it| self.has(it) != has_all) {
            Wide::Some
        } else if has_all {
            Wide::All
        } else {
            Wide::None
        }
    }
}

/// A class that is ready for matching.
pub(super) struct Class {
    /// The bytes that belong to a member wherever they stand.
    pub certain: ByteSet,
    pub skipper: Skipper,
    /// It is `None` for a subject of bytes, where the set has every answer.
    pub wide: Wide,
    definition: Definition,
    /// Recent answers beyond ASCII, by the character's low bits. Each is the character, and then a bit.
    answers: OnceCell<Box<[Cell<u32>; 256]>>,
}

impl Class {
    pub fn new(definition: Definition, is_utf8: bool) -> Class {
        let wide = if is_utf8 { definition.wide() } else { Wide::None };
        let narrow =
            ByteSet::of((0..if is_utf8 { 0x80 } else { 0x100 }).filter(|&byte| definition.has(byte as u32)));
        let certain = if wide == Wide::All { narrow | ByteSet::BEYOND_ASCII } else { narrow };
        Class { certain, skipper: Skipper::new(certain), wide, definition, answers: OnceCell::new() }
    }

    /// The bytes that might belong to a member.
    pub fn possible(&self) -> ByteSet {
        if self.wide == Wide::None { self.certain } else { self.certain | ByteSet::BEYOND_ASCII }
    }

    /// Whether it has a character beyond ASCII, in a subject of UTF-8.
    #[inline]
    pub fn has_wide(&self, character: u32) -> bool {
        if self.wide != Wide::Some {
            return self.wide == Wide::All;
        }
        let answers = self.answers.get_or_init(|| Box::new([const { Cell::new(0) }; 256]));
        let answer = &answers[character as usize % 256];
        if answer.get() >> 1 != character {
            answer.set(character << 1 | u32::from(self.definition.has(character)));
        }
        answer.get() & 1 == 1
    }
}
