//! A set of characters with codes of two bytes, to look up either way.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use encoding_rs::Encoding;
use minipy_core::text::utf8;

/// What a code stands for: a character, and one that combines with it or else zero.
pub(super) type Meaning = [u32; 2];

/// A table in the making.
#[derive(Clone)]
pub(super) struct Draft(Vec<Meaning>);

const SIZE: usize = 1 << 16;

impl Draft {
    pub fn empty() -> Draft {
        Draft(vec![[0; 2]; SIZE])
    }

    /// What a web browser reads each pair of bytes as, after `prefix`.
    pub fn of_web(encoding: &'static Encoding, prefix: &[u8]) -> Draft {
        let (mut draft, mut bytes) = (Draft::empty(), [prefix, &[0; 2]].concat());
        for code in (0x8140..=0xFEFE_u16).filter(|code| code & 0xFF >= 0x40) {
            bytes[prefix.len()..].copy_from_slice(&code.to_be_bytes());
            let mut text = [0; 8];
            let (result, _, count) = encoding
                .new_decoder_without_bom_handling()
                .decode_to_utf16_without_replacement(&bytes, &mut text, true);
            let mut characters = char::decode_utf16(text[..count].iter().copied()).flatten().map(u32::from);
            let meaning = [(); 2].map(|()| characters.next().unwrap_or(0));
            // Anything but a combining mark in second place is a character of one byte.
            if result == encoding_rs::DecoderResult::InputEmpty && matches!(meaning[1], 0 | 0x300..0x370) {
                draft.0[usize::from(code)] = meaning;
            }
        }
        draft
    }

    pub fn get(&self, code: u16) -> Meaning {
        self.0[usize::from(code)]
    }

    pub fn set(&mut self, code: u16, meaning: Meaning) {
        self.0[usize::from(code)] = meaning;
    }

    /// Gives each code its character.
    pub fn with(mut self, changes: impl IntoIterator<Item = (u16, char)>) -> Draft {
        changes.into_iter().for_each(|(code, character)| self.set(code, [character.into(), 0]));
        self
    }

    pub fn without(self, ranges: &[RangeInclusive<u16>]) -> Draft {
        self.keeping(|code, _| !ranges.iter().any(|range| range.contains(&code)))
    }

    pub fn keeping(mut self, is_kept: impl Fn(u16, u32) -> bool) -> Draft {
        let dropped = (0..=u16::MAX)
            .zip(&mut self.0)
            .filter(|(code, meaning)| meaning[0] != 0 && !is_kept(*code, meaning[0]));
        dropped.for_each(|(_, meaning)| *meaning = [0; 2]);
        self
    }

    /// A character that has two codes is written with the first.
    pub fn finish(self) -> Table {
        let mut table =
            Table { basic: vec![0; SIZE], others: HashMap::new(), bases: Vec::new(), meanings: self };
        for code in (0..=u16::MAX).rev() {
            match table.meanings.get(code) {
                [0, _] => {}
                meaning => table.write_as(meaning, code),
            }
        }
        table
    }
}

pub(super) struct Table {
    meanings: Draft,
    /// The codes of the characters below U+10000. Zero is none.
    basic: Vec<u16>,
    others: HashMap<Meaning, u16>,
    /// The characters that start a combination with a code of its own.
    bases: Vec<u32>,
}

impl Table {
    fn write_as(&mut self, meaning: Meaning, code: u16) {
        match meaning {
            [character @ ..0x1_0000, 0] => self.basic[character as usize] = code,
            _ => _ = self.others.insert(meaning, code),
        }
        if meaning[1] != 0 {
            self.bases.push(meaning[0]);
        }
    }

    /// Writes the characters at these codes with them, whatever others they have.
    pub fn preferring(mut self, codes: impl IntoIterator<Item = u16>) -> Table {
        codes.into_iter().for_each(|code| self.write_as(self.meanings.get(code), code));
        self
    }

    /// Also writes these characters, though the codes are read as others.
    pub fn also_writing(mut self, extras: impl IntoIterator<Item = (u16, char)>) -> Table {
        extras.into_iter().for_each(|(code, character)| self.write_as([character.into(), 0], code));
        self
    }

    #[inline]
    pub fn meaning(&self, code: u16) -> Option<Meaning> {
        Some(self.meanings.get(code)).filter(|meaning| meaning[0] != 0)
    }

    /// Appends what the code stands for, if anything.
    #[inline]
    pub fn read(&self, code: u16, out: &mut Vec<u8>) -> bool {
        let Some([character, mark]) = self.meaning(code) else { return false };
        utf8::push(out, character);
        if mark != 0 {
            utf8::push(out, mark);
        }
        true
    }

    #[inline]
    pub fn code(&self, character: u32) -> Option<u16> {
        match self.basic.get(character as usize) {
            Some(&code) => (code != 0).then_some(code),
            None => self.others.get(&[character, 0]).copied(),
        }
    }

    /// Whether the next character must be known before this one can be written.
    #[inline]
    pub fn may_combine(&self, character: u32) -> bool {
        self.bases.contains(&character)
    }

    pub fn combined_code(&self, character: u32, mark: u32) -> Option<u16> {
        self.others.get(&[character, mark]).copied().filter(|_| mark != 0)
    }
}
