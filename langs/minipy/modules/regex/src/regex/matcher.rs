//! A backtracking matcher over bytes or UTF-8. It keeps its own stack, so no subject is too long for it.

use minipy_core::runtime::errors::{PyResult, memory_error};
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::text::utf8;

use crate::regex::class::{CharacterClass, Fold, is_word};
use crate::regex::program::{Appetite, Op, Program, Starts};

/// What a register holds until it is set.
pub(super) const UNSET: usize = usize::MAX;
/// It looks for Ctrl-C, and at the size of its stack, after this many choices.
const CHOICES_BETWEEN_CHECKS: u32 = 1 << 16;
/// Two gigabytes of stack.
const MAX_STACK: usize = 1 << 26;

#[derive(Clone, Copy)]
pub(super) enum Backtrack {
    Undo {
        register: usize,
        value: usize,
    },
    Resume {
        pc: usize,
        at: usize,
    },
    /// A greedy run that ends at `at` may give characters back, down to `low`.
    GiveBack {
        pc: usize,
        at: usize,
        low: usize,
    },
    /// A lazy run that ends at `at` may take `left` more characters.
    TakeMore {
        pc: usize,
        at: usize,
        left: usize,
    },
}

pub(super) struct Matcher<'a> {
    pub program: &'a Program,
    /// The subject, cut off at the end position.
    pub text: &'a [u8],
    /// Every character is one byte.
    pub is_narrow: bool,
    /// A match must not end before this offset.
    pub least_end: usize,
    pub registers: &'a mut Vec<usize>,
    pub stack: &'a mut Vec<Backtrack>,
    pub choices: u32,
}

impl Matcher<'_> {
    /// The offsets of the first match that starts at `at`, or later unless `is_anchored`.
    pub fn find(&mut self, mut at: usize, is_anchored: bool) -> PyResult<Option<(usize, usize)>> {
        self.stack.clear();
        self.registers.clear();
        self.registers.resize(self.program.registers, UNSET);
        let is_anchored = is_anchored || matches!(self.program.ops[0], Op::At(0 | 2));
        loop {
            if !is_anchored {
                let Some(gap) = self.program.scan().gap(&self.text[at..], self.is_narrow) else { break };
                at += gap;
            }
            if let Some(end) = self.match_at(at)? {
                return Ok(Some((at, end)));
            }
            let Some((_, after)) = self.character(at).filter(|_| !is_anchored) else { break };
            at = after;
        }
        Ok(None)
    }

    /// The character at an offset, and the offset after it.
    #[inline(always)]
    fn character(&self, at: usize) -> Option<(u32, usize)> {
        let lead = *self.text.get(at)?;
        if self.is_narrow || lead.is_ascii() {
            return Some((lead.into(), at + 1));
        }
        let end = at + utf8::width(lead);
        Some((utf8::decode(self.text.get(at..end)?), end))
    }

    #[inline(always)]
    fn before(&self, at: usize) -> Option<usize> {
        if self.is_narrow {
            at.checked_sub(1)
        } else {
            self.text[..at].iter().rposition(|&byte| utf8::is_boundary(byte))
        }
    }

    #[inline(always)]
    fn might_start(&self, starts: &Starts, at: usize) -> bool {
        starts.as_ref().is_none_or(|starts| self.text.get(at).is_some_and(|&byte| starts[usize::from(byte)]))
    }

    /// Passes up to `most` characters of the class, and gives the offset and how many there were.
    #[inline(always)]
    fn pass(&self, class: &CharacterClass, mut at: usize, most: usize) -> (usize, usize) {
        if self.is_narrow {
            let count =
                self.text[at..].iter().take(most).take_while(|&&byte| class.table[usize::from(byte)]).count();
            return (at + count, count);
        }
        let mut count = 0;
        while count < most
            && let Some((code, after)) = self.character(at)
            && class.has(code)
        {
            (at, count) = (after, count + 1);
        }
        (at, count)
    }

    #[inline(always)]
    fn set(&mut self, register: usize, value: usize) {
        let value = std::mem::replace(&mut self.registers[register], value);
        self.stack.push(Backtrack::Undo { register, value });
    }

    #[inline(always)]
    fn count_choice(&mut self) -> PyResult<()> {
        self.choices = self.choices.wrapping_add(1);
        if !self.choices.is_multiple_of(CHOICES_BETWEEN_CHECKS) {
            return Ok(());
        }
        // Growing ahead of need keeps the pushes, which cannot fail, from having to.
        if self.stack.len() > MAX_STACK || self.stack.try_reserve(self.stack.len() / 4).is_err() {
            return Err(memory_error());
        }
        check_interrupt()
    }

    fn is_at(&self, place: u32, at: usize) -> bool {
        let word_at = |at: usize| self.character(at).is_some_and(|(code, _)| is_word(code, place >= 10));
        let is_boundary = || self.before(at).is_some_and(word_at) != word_at(at);
        match place {
            0 | 2 => at == 0,
            1 => at == 0 || self.text[at - 1] == b'\n',
            3 | 8 | 10 => is_boundary(),
            4 | 9 | 11 => !is_boundary(),
            5 => matches!(self.text[at..], [] | [b'\n']),
            6 => matches!(self.text[at..], [] | [b'\n', ..]),
            _ => at == self.text.len(),
        }
    }

    pub fn captured(&self, group: usize) -> Option<(usize, usize)> {
        let (start, end) = (self.registers[2 * group], self.registers[2 * group + 1]);
        (end != UNSET && start <= end).then_some((start, end))
    }

    fn pass_reference(&self, group: usize, fold: Fold, mut at: usize) -> Option<usize> {
        let (mut from, end) = self.captured(group)?;
        while from < end {
            let (wanted, found);
            ((wanted, from), (found, at)) = (self.character(from)?, self.character(at)?);
            if fold.apply(wanted) != fold.apply(found) {
                return None;
            }
        }
        Some(at)
    }

    /// If it fails, the stack is empty again and the registers are as they were.
    #[inline(always)]
    fn match_at(&mut self, mut at: usize) -> PyResult<Option<usize>> {
        let (program, mut pc) = (self.program, 0);
        loop {
            let op = &program.ops[pc];
            pc += 1;
            let reached = match *op {
                Op::Fail => None,
                Op::Succeed if at >= self.least_end => return Ok(Some(at)),
                Op::Succeed => None,
                Op::Byte(byte) => (self.text.get(at) == Some(&byte)).then_some(at + 1),
                Op::Class(ref class) => {
                    self.character(at).filter(|found| class.has(found.0)).map(|found| found.1)
                }
                Op::At(place) => self.is_at(place, at).then_some(at),
                Op::Jump(target) => {
                    pc = target;
                    continue;
                }
                Op::Split { other, ref starts } => {
                    if self.might_start(starts, at) {
                        self.stack.push(Backtrack::Resume { pc: other, at });
                    } else {
                        pc = other;
                    }
                    continue;
                }
                Op::Mark(register) => {
                    self.set(register, at);
                    if register % 2 == 1 {
                        self.set(2 * program.groups, register / 2 + 1);
                    }
                    continue;
                }
                Op::Run { ref class, min, max, appetite, .. } => {
                    let (low, count) = self.pass(class, at, min);
                    let left = max.saturating_sub(min);
                    (count == min).then(|| self.extend_run(class, appetite, pc, low, left))
                }
                Op::Reset(register) => {
                    self.set(register, 0);
                    self.set(register + 1, UNSET);
                    continue;
                }
                Op::Repeat { register, min, is_lazy, exit } => {
                    self.count_choice()?;
                    if self.registers[register] < min {
                        self.set(register, self.registers[register] + 1);
                        pc += 1;
                    } else {
                        let later = if is_lazy { std::mem::replace(&mut pc, exit) } else { exit };
                        self.stack.push(Backtrack::Resume { pc: later, at });
                    }
                    continue;
                }
                // A round that took nothing is the last.
                Op::Round { register, max } => {
                    (self.registers[register] < max && self.registers[register + 1] != at).then(|| {
                        self.set(register, self.registers[register] + 1);
                        self.set(register + 1, at);
                        at
                    })
                }
                Op::Save(register) => {
                    self.set(register + 1, at);
                    self.set(register, self.stack.len() + 1);
                    continue;
                }
                Op::Cut(register) => {
                    let is_choice = |entry: &mut Backtrack| !matches!(entry, Backtrack::Undo { .. });
                    self.stack.extract_if(self.registers[register].., is_choice).for_each(drop);
                    continue;
                }
                Op::Rewind(register) => Some(self.registers[register + 1]),
                Op::Back(count) => (0..count).try_fold(at, |at, _| self.before(at)),
                Op::Reference { group, fold } => self.pass_reference(group, fold, at),
                Op::UnlessCaptured { group, target } => {
                    pc = if self.captured(group).is_some() { pc } else { target };
                    continue;
                }
            };
            if let Some(reached) = reached {
                at = reached;
            } else if let Some(choice) = self.backtrack() {
                self.count_choice()?;
                (pc, at) = choice;
            } else {
                return Ok(None);
            }
        }
    }

    /// Takes the optional part of a run whose operation is just before `pc`.
    #[inline(always)]
    fn extend_run(
        &mut self,
        class: &CharacterClass,
        appetite: Appetite,
        pc: usize,
        low: usize,
        left: usize,
    ) -> usize {
        if appetite == Appetite::Lazy {
            self.stack.push(Backtrack::TakeMore { pc, at: low, left });
            return low;
        }
        let (at, _) = self.pass(class, low, left);
        if appetite == Appetite::Greedy && at > low {
            self.stack.push(Backtrack::GiveBack { pc, at, low });
        }
        at
    }

    /// The next choice to try: an operation and an offset.
    #[inline(always)]
    fn backtrack(&mut self) -> Option<(usize, usize)> {
        let program = self.program;
        let run_before = |pc: usize| match &program.ops[pc - 1] {
            Op::Run { class, starts, .. } => (class, starts),
            _ => unreachable!("only a run leaves such a choice"),
        };
        loop {
            match self.stack.pop()? {
                Backtrack::Undo { register, value } => self.registers[register] = value,
                Backtrack::Resume { pc, at } => return Some((pc, at)),
                Backtrack::GiveBack { pc, mut at, low } => {
                    let (_, starts) = run_before(pc);
                    while at > low {
                        at = self.before(at)?;
                        if self.might_start(starts, at) {
                            self.stack.push(Backtrack::GiveBack { pc, at, low });
                            return Some((pc, at));
                        }
                    }
                }
                Backtrack::TakeMore { pc, mut at, mut left } => {
                    let (class, starts) = run_before(pc);
                    while left > 0
                        && let Some((code, after)) = self.character(at)
                        && class.has(code)
                    {
                        (at, left) = (after, left - 1);
                        if self.might_start(starts, at) {
                            self.stack.push(Backtrack::TakeMore { pc, at, left });
                            return Some((pc, at));
                        }
                    }
                }
            }
        }
    }
}
