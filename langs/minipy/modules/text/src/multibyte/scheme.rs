//! What a multibyte codec is, and the steps that the codecs share.

use minipy_core::text::utf8;

use crate::multibyte::charsets::Charset;
use crate::multibyte::table::Table;

/// What a codec remembers between characters. Programs see these bytes, as the number that `getstate` gives.
pub(super) type State = [u8; 8];

/// Why a step was not taken.
pub(super) enum Stop {
    /// So many bytes or characters cannot be converted.
    Invalid(usize),
    /// It depends on input that has not come.
    Incomplete,
}

/// How many bytes or characters a step took.
pub(super) type Step = Result<usize, Stop>;

pub(super) const INVALID: Stop = Stop::Invalid(1);

/// The character to write, and what follows it.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub character: u32,
    /// In UTF-8.
    pub after: &'a [u8],
    pub is_final: bool,
}

pub(super) trait Scheme: Sync {
    /// Appends the UTF-8 of the first sequence in `bytes`, which are not empty.
    fn read(&self, state: &mut State, bytes: &[u8], out: &mut Vec<u8>) -> Step;

    fn write(&self, state: &mut State, input: Input, out: &mut Vec<u8>) -> Step;

    /// Whether every ASCII character is its own byte, wherever it comes. Then the two steps never get one.
    fn extends_ascii(&self) -> bool {
        true
    }

    fn first_state(&self, _is_decoding: bool) -> State {
        State::default()
    }

    /// Goes back to ASCII, and appends what tells a reader to.
    fn reset(&self, _state: &mut State, _out: &mut Vec<u8>) {}
}

pub(super) fn leading<const COUNT: usize>(bytes: &[u8]) -> Result<[u8; COUNT], Stop> {
    bytes.first_chunk().copied().ok_or(Stop::Incomplete)
}

#[inline]
pub(super) fn leading_code(bytes: &[u8]) -> Result<u16, Stop> {
    leading(bytes).map(u16::from_be_bytes)
}

/// Appends a character that took `length` bytes.
pub(super) fn read_as(character: u32, length: usize, out: &mut Vec<u8>) -> Step {
    utf8::push(out, character);
    Ok(length)
}

#[inline]
pub(super) fn read_pair(table: &Table, bytes: &[u8], out: &mut Vec<u8>) -> Step {
    if table.read(leading_code(bytes)?, out) { Ok(2) } else { Err(INVALID) }
}

/// Appends the bytes for one character.
#[inline]
pub(super) fn write_as(bytes: &[u8], out: &mut Vec<u8>) -> Step {
    out.extend_from_slice(bytes);
    Ok(1)
}

impl Input<'_> {
    /// The code that this character and the next have together.
    #[inline]
    pub fn combined_in(self, table: &Table) -> Result<Option<u16>, Stop> {
        if !table.may_combine(self.character) {
            return Ok(None);
        }
        match utf8::code_points(self.after).next() {
            Some(mark) => Ok(table.combined_code(self.character, mark)),
            None if self.is_final => Ok(None),
            None => Err(Stop::Incomplete),
        }
    }

    /// The code to write, and how many characters it stands for.
    #[inline]
    pub fn code_in(self, table: &Table) -> Result<Option<(u16, usize)>, Stop> {
        Ok(self.combined_in(table)?.map(|code| (code, 2)).or_else(|| Some((table.code(self.character)?, 1))))
    }

    #[inline]
    pub fn write_pair(self, table: &Table, out: &mut Vec<u8>) -> Step {
        let (code, count) = self.code_in(table)?.ok_or(INVALID)?;
        out.extend(code.to_be_bytes());
        Ok(count)
    }
}

/// ASCII, and one table of codes whose first byte is not.
pub(super) struct DoubleByte(pub &'static Charset);

impl Scheme for DoubleByte {
    fn read(&self, _: &mut State, bytes: &[u8], out: &mut Vec<u8>) -> Step {
        read_pair(self.0, bytes, out)
    }

    fn write(&self, _: &mut State, input: Input, out: &mut Vec<u8>) -> Step {
        input.write_pair(self.0, out)
    }
}

/// The bits that turn a code of seven-bit bytes into one of EUC.
pub(super) const EUC_BITS: u16 = 0x8080;

/// Appends what a code of two seven-bit bytes stands for, if anything.
pub(super) fn read_low(table: &Table, code: u16, out: &mut Vec<u8>) -> bool {
    table.read(code ^ EUC_BITS, out)
}
