//! Repetitions of one class, where most of a match's time goes. A run leaves one choice on the stack, however long
//! it is, and ends only where the next byte lets the pattern go on.
//!
//! `pc` is always the operation after the run.

use minipy_core::runtime::errors::PyResult;

use crate::engine::byte_set::{END, Few};
use crate::engine::class::{Class, Wide};
use crate::engine::haystack::Haystack;
use crate::engine::matcher::{Entry, Matcher};
use crate::engine::operation::{Appetite, Count, Pc, UNLIMITED};

/// Looking back over fewer bytes than this is quicker without `memrchr`.
const SHORT_SPAN: usize = 24;

impl<H: Haystack> Matcher<'_, H> {
    /// Where the run first ends.
    #[inline(always)]
    pub fn start_run(&mut self, index: u32, pc: Pc, at: usize) -> PyResult<Option<usize>> {
        let program = self.program;
        let run = &program.runs[index as usize];
        let (class, Count { min, max, appetite }) = (program.class(run.class), run.count);
        if appetite == Appetite::Lazy {
            let Some(low) = self.take_exactly(class, at, min) else { return Ok(None) };
            return self.take_lazily(index, pc, low, max - min, false);
        }
        // `low` may be inside a character, since the run cannot end there.
        let (low, end) = if self.is_narrow || class.wide == Wide::None {
            let limit = self.text.len().min(at.saturating_add(max));
            (at + min, class.skipper.pass(self.text, at, limit))
        } else if min <= 1 && max == UNLIMITED {
            (at + min, self.take_all(class, at))
        } else {
            let Some(low) = self.take_exactly(class, at, min) else { return Ok(None) };
            (
                low,
                if max == UNLIMITED {
                    self.take_all(class, low)
                } else {
                    self.take_up_to(class, low, max - min).0
                },
            )
        };
        self.charge(end - at);
        if run.is_leading {
            self.hopeless_until = end;
        }
        if end <= low || !run.gives_back[usize::from(self.is_narrow)] {
            Ok((end >= low).then_some(end))
        } else if run.exits[self.next_byte(end)] {
            self.push(Entry::GiveBack { run: index, pc, at: end, low }).and(Ok(Some(end)))
        } else {
            self.give_back(index, pc, low, end)
        }
    }

    /// Passes all the characters of a class, in UTF-8.
    #[inline(always)]
    fn take_all(&self, class: &Class, mut at: usize) -> usize {
        loop {
            at = class.skipper.pass(self.text, at, self.text.len());
            if !(0x80..END).contains(&self.next_byte(at)) {
                return at;
            }
            let Some(after) = self.take_wide(class, at) else { return at };
            at = after;
        }
    }

    /// Passes up to `most` characters of a class, and gives the offset and how many there were.
    #[inline(never)]
    fn take_up_to(&mut self, class: &Class, mut at: usize, most: usize) -> (usize, usize) {
        let mut count = 0;
        while count < most
            && let Some(after) = self.take_one(class, at)
        {
            (at, count) = (after, count + 1);
        }
        self.charge(count);
        (at, count)
    }

    #[inline(always)]
    fn take_exactly(&mut self, class: &Class, at: usize, count: usize) -> Option<usize> {
        let (end, taken) = if count == 0 { (at, 0) } else { self.take_up_to(class, at, count) };
        (taken == count).then_some(end)
    }

    /// The last place before `end`, and not before `low`, at which a greedy run is worth ending.
    #[inline(always)]
    pub fn give_back(&mut self, index: u32, pc: Pc, low: usize, end: usize) -> PyResult<Option<usize>> {
        let run = &self.program.runs[index as usize];
        let exit = match run.exit_bytes {
            Few::One(byte) if end - low > SHORT_SPAN => self.text.last_of(low..end, byte),
            _ => self.text.last_where(low..end, |byte| run.exits[usize::from(byte)]),
        };
        if let Some(at) = exit.filter(|&at| at > low) {
            self.push(Entry::GiveBack { run: index, pc, at, low })?;
        }
        Ok(exit)
    }

    /// The next place at which a lazy run is worth ending. It may take `left` more characters.
    #[inline(never)]
    pub fn take_lazily(
        &mut self,
        index: u32,
        pc: Pc,
        start: usize,
        mut left: usize,
        mut must_take: bool,
    ) -> PyResult<Option<usize>> {
        let program = self.program;
        let run = &program.runs[index as usize];
        let (class, mut at) = (program.class(run.class), start);
        loop {
            if !must_take {
                at = run.hurry.as_ref().map_or(at, |hurry| hurry.pass(self.text, at, self.text.len()));
                if run.exits[self.next_byte(at)] {
                    self.charge(at - start);
                    return self.push(Entry::TakeMore { run: index, pc, at, left }).and(Ok(Some(at)));
                }
            }
            let Some(after) = self.take_one(class, at).filter(|_| left > 0) else { break };
            (at, left, must_take) = (after, left - 1, false);
        }
        self.charge(at - start);
        if run.is_leading {
            self.hopeless_until = at;
        }
        Ok(None)
    }
}
