//! Tries a pattern at one place. It keeps its choices on a stack of its own, so no subject is too long for it.
//!
//! The state of a match is in numbered registers. Their old values go on the same stack, so that going back to a
//! choice restores them.

use minipy_core::runtime::errors::{PyResult, memory_error};
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::text::utf8;

use crate::engine::byte_set::END;
use crate::engine::class::{Class, Fold, Wide, is_ascii_word, is_word, is_word_in_locale};
use crate::engine::haystack::Haystack;
use crate::engine::operation::{Anchor, Appetite, Op, Pc, Repeat, range};
use crate::engine::program::{FIRST, Program, SECOND};

/// What a register holds until it is set.
const UNSET: usize = usize::MAX;
/// It looks for signals after this many choices, or bytes of long scans.
const WORK_BETWEEN_POLLS: usize = 1 << 16;
const MAX_STACK: usize = (2 << 30) / size_of::<Entry>();
/// A stack that grew beyond this is not kept for the next match.
const KEPT_STACK: usize = 1 << 12;

#[derive(Clone, Copy)]
pub(super) enum Entry {
    Undo {
        register: u32,
        value: usize,
        last_group: usize,
    },
    Resume {
        pc: Pc,
        at: usize,
    },
    /// The arms of a branch that are still to be tried, as bits.
    Arms {
        branch: u32,
        at: usize,
        arms: u32,
    },
    /// A greedy run that ended at `at` may give characters back, down to `low`. It goes on at `pc`.
    GiveBack {
        run: u32,
        pc: Pc,
        at: usize,
        low: usize,
    },
    /// A lazy run that ended at `at` may take `left` more characters. It goes on at `pc`.
    TakeMore {
        run: u32,
        pc: Pc,
        at: usize,
        left: usize,
    },
}

/// The memory that matching needs, which is kept from one match to the next. It holds the groups of the latest.
#[derive(Default)]
pub(crate) struct Workspace {
    registers: Vec<usize>,
    stack: Vec<Entry>,
    /// The number of the last group to close, from one, or else zero.
    pub last_group: usize,
    work: usize,
}

impl Workspace {
    /// The offsets at which each of so many groups starts and ends, for [`Workspace::span_in`].
    #[inline]
    pub fn marks(&self, groups: usize) -> &[usize] {
        &self.registers[..2 * groups]
    }

    /// What a group captured. They are numbered from zero here.
    #[inline]
    pub fn span_in(marks: &[usize], group: usize) -> Option<(usize, usize)> {
        let (start, end) = (marks[2 * group], marks[2 * group + 1]);
        (end != UNSET && start <= end).then_some((start, end))
    }

    #[inline(always)]
    pub(super) fn reset(&mut self, registers: usize) -> PyResult<()> {
        self.stack.clear();
        self.last_group = 0;
        if registers > 0 {
            self.registers.clear();
            self.registers.try_reserve(registers).map_err(|_| memory_error())?;
            self.registers.resize(registers, UNSET);
        }
        Ok(())
    }

    #[inline]
    pub fn trim(&mut self) {
        if self.stack.capacity() > KEPT_STACK {
            self.stack = Vec::new();
        }
    }

    #[cold]
    fn grow_stack(&mut self) -> PyResult<()> {
        let more = self.stack.len().max(64).min(MAX_STACK - self.stack.len());
        if more == 0 || self.stack.try_reserve_exact(more).is_err() { Err(memory_error()) } else { Ok(()) }
    }

    #[cold]
    fn poll(&mut self) -> PyResult<()> {
        self.work = 0;
        check_interrupt()
    }
}

pub(super) struct Matcher<'a, H> {
    pub program: &'a Program,
    pub text: H,
    /// Every character is one byte.
    pub is_narrow: bool,
    /// A match must not end before this offset.
    pub least_end: usize,
    /// If an attempt fails, so would any that starts before this offset.
    pub hopeless_until: usize,
    pub space: &'a mut Workspace,
}

impl<H: Haystack> Matcher<'_, H> {
    /// The byte at an offset, or [`END`].
    #[inline(always)]
    pub fn next_byte(&self, at: usize) -> usize {
        self.text.byte(at).map_or(END, usize::from)
    }

    /// The character at an offset, and the offset after it.
    #[inline]
    fn character(&self, at: usize) -> Option<(u32, usize)> {
        let lead = self.text.byte(at)?;
        if self.is_narrow || lead.is_ascii() {
            return Some((lead.into(), at + 1));
        }
        let width = utf8::width(lead);
        let append = |character: u32, at| Some(character << 6 | u32::from(self.text.byte(at)? & 0x3F));
        Some(((at + 1..at + width).try_fold(u32::from(lead) & 0x7F >> width, append)?, at + width))
    }

    /// Where the character before an offset starts.
    #[inline]
    fn before(&self, at: usize) -> Option<usize> {
        if self.is_narrow { at.checked_sub(1) } else { self.text.last_where(0..at, utf8::is_boundary) }
    }

    /// The offset after the next character, if that is in the class.
    #[inline(always)]
    pub fn take_one(&self, class: &Class, at: usize) -> Option<usize> {
        let byte = self.text.byte(at)?;
        if byte.is_ascii() || class.wide == Wide::None {
            class.skipper.passes(byte).then_some(at + 1)
        } else {
            self.take_wide(class, at)
        }
    }

    #[inline(never)]
    pub fn take_wide(&self, class: &Class, at: usize) -> Option<usize> {
        let (character, after) = self.character(at)?;
        class.has_wide(character).then_some(after)
    }

    #[inline(always)]
    fn has_literal(&self, start: u32, end: u32, at: usize) -> bool {
        let wanted = &self.program.literals[range(start, end)];
        wanted.iter().zip(at..).all(|(&byte, at)| self.text.byte(at) == Some(byte))
    }

    #[inline(always)]
    pub fn push(&mut self, entry: Entry) -> PyResult<()> {
        if self.space.stack.len() == self.space.stack.capacity() {
            self.space.grow_stack()?;
        }
        self.space.stack.push(entry);
        Ok(())
    }

    #[inline(always)]
    fn set(&mut self, register: u32, value: usize) -> PyResult<()> {
        let value = std::mem::replace(&mut self.space.registers[register as usize], value);
        self.push(Entry::Undo { register, value, last_group: self.space.last_group })
    }

    /// Counts work towards the next look for signals.
    #[inline(always)]
    pub fn charge(&mut self, work: usize) {
        self.space.work += work;
    }

    /// Every loop that could take more than linear time comes here.
    #[inline(always)]
    pub fn tick(&mut self) -> PyResult<()> {
        self.charge(1);
        if self.space.work < WORK_BETWEEN_POLLS { Ok(()) } else { self.space.poll() }
    }

    #[inline(always)]
    fn is_at(&self, anchor: Anchor, at: usize) -> bool {
        const NEWLINE: usize = b'\n' as usize;
        match anchor {
            Anchor::Start => at == 0,
            Anchor::LineStart => at == 0 || self.next_byte(at - 1) == NEWLINE,
            Anchor::End => at == self.text.len(),
            Anchor::LastLineEnd => at + usize::from(self.next_byte(at) == NEWLINE) == self.text.len(),
            Anchor::LineEnd => matches!(self.next_byte(at), NEWLINE | END),
            Anchor::Boundary { is_unicode, is_wanted } => {
                // `END` becomes zero, which is in no word.
                let (before, after) = (self.next_byte(at.wrapping_sub(1)) as u8, self.next_byte(at) as u8);
                let is_boundary = if is_unicode && !(before | after).is_ascii() {
                    self.is_wide_boundary(at)
                } else {
                    is_ascii_word(before) != is_ascii_word(after)
                };
                is_boundary == is_wanted
            }
            Anchor::LocaleBoundary { is_wanted } => {
                let is_word_at = |at| is_word_in_locale(self.next_byte(at) as u8);
                (is_word_at(at.wrapping_sub(1)) != is_word_at(at)) == is_wanted
            }
        }
    }

    #[inline(never)]
    fn is_wide_boundary(&self, at: usize) -> bool {
        let is_word_at =
            |at: usize| self.character(at).is_some_and(|(character, _)| is_word(character, true));
        self.before(at).is_some_and(is_word_at) != is_word_at(at)
    }

    #[inline(never)]
    fn take_reference(&mut self, group: u32, fold: Fold, mut at: usize) -> Option<usize> {
        let (mut from, end) = Workspace::span_in(&self.space.registers, group as usize)?;
        while from < end {
            let (wanted, found);
            ((wanted, from), (found, at)) = (self.character(from)?, self.character(at)?);
            self.charge(1);
            if wanted != found && fold.apply(wanted) != fold.apply(found) {
                return None;
            }
        }
        Some(at)
    }

    fn go_back(&mut self, count: usize, at: usize) -> Option<usize> {
        if self.is_narrow || count > at {
            return at.checked_sub(count);
        }
        self.charge(count);
        (0..count).try_fold(at, |at, _| self.before(at))
    }

    /// Where to go on, of two targets that a fork's table has judged. The other is kept for later.
    #[inline(always)]
    fn choose(&mut self, viable: u8, first: Pc, second: Pc, at: usize) -> PyResult<Option<Pc>> {
        if viable == FIRST | SECOND {
            self.push(Entry::Resume { pc: second, at })?;
        }
        Ok(if viable & FIRST != 0 { Some(first) } else { (viable != 0).then_some(second) })
    }

    /// Where to go on, of the arms whose bits are set. The others are kept for later.
    #[inline(always)]
    fn choose_arm(&mut self, branch: u32, mut arms: u32, at: usize) -> PyResult<Option<Pc>> {
        let program = self.program;
        while arms != 0 {
            let target = program.branches[branch as usize].arms[arms.trailing_zeros() as usize];
            arms &= arms - 1;
            if arms != 0 {
                // In a list of words, most arms can be ruled out without a round trip to the stack.
                if let Op::Literal { start, end } = program.ops[target as usize]
                    && !self.has_literal(start, end, at)
                {
                    continue;
                }
                self.push(Entry::Arms { branch, at, arms })?;
            }
            return Ok(Some(target));
        }
        Ok(None)
    }

    #[inline(always)]
    fn choose_round(&mut self, repeat: &Repeat, exit: Pc, at: usize) -> PyResult<Option<Pc>> {
        let &Repeat { count, register, round, table } = repeat;
        self.tick()?;
        let rounds = self.space.registers[register as usize];
        if rounds < count.min {
            self.set(register, rounds + 1)?;
            return Ok(Some(round + 1));
        }
        // A round that took nothing is the last.
        let is_spent = rounds >= count.max || self.space.registers[register as usize + 1] == at;
        let viable = self.program.forks[table as usize].ways[self.next_byte(at)];
        match (is_spent, count.appetite) {
            (true, _) => Ok(Some(exit)),
            (false, Appetite::Lazy) if viable == FIRST | SECOND => self.choose(viable, exit, round, at),
            (false, _) => self.choose(viable, round, exit, at),
        }
    }

    fn cut(&mut self, register: u32) {
        let (stack, height) = (&mut self.space.stack, self.space.registers[register as usize]);
        let mut kept = height;
        for nth in height..stack.len() {
            stack[kept] = stack[nth];
            kept += usize::from(matches!(stack[nth], Entry::Undo { .. }));
        }
        stack.truncate(kept);
    }

    /// Where a match that starts at `at` ends. If there is none, the stack is empty again and no group is set.
    #[inline(always)]
    pub fn attempt(&mut self, mut at: usize) -> PyResult<Option<usize>> {
        let (program, mut pc): (_, Pc) = (self.program, 0);
        let ops = program.ops.as_slice();
        // Each goes on with the next operation, unless what it is given is `None`.
        macro_rules! go_on {
            ($variable:ident = $found:expr) => {
                if let Some(found) = $found {
                    $variable = found;
                    continue;
                }
            };
            (if $condition:expr) => {
                if $condition {
                    continue;
                }
            };
        }
        loop {
            let op = &ops[pc as usize];
            pc += 1;
            match *op {
                Op::Fail => {}
                Op::Succeed if at >= self.least_end => return Ok(Some(at)),
                Op::Succeed => {}
                Op::Byte(byte) => go_on!(at = (self.next_byte(at) == byte.into()).then_some(at + 1)),
                Op::Literal { start, end } => {
                    go_on!(at = self.has_literal(start, end, at).then_some(at + range(start, end).len()))
                }
                Op::Class(class) => go_on!(at = self.take_one(program.class(class), at)),
                Op::Peek { class, is_behind, is_wanted } => {
                    let place = if is_behind { self.before(at) } else { Some(at) };
                    go_on!(if place.and_then(|at| self.take_one(program.class(class), at)).is_some() == is_wanted)
                }
                Op::At(anchor) => go_on!(if self.is_at(anchor, at)),
                Op::Jump(target) => go_on!(pc = Some(target)),
                Op::Fork { first, second, table } => {
                    let (fork, start) = (&program.forks[table as usize], at);
                    if let Some(hurry) = &fork.hurry {
                        at = hurry
                            .rounds
                            .pass(self.text, at, self.text.len())
                            .saturating_sub(hurry.kept)
                            .max(at);
                    }
                    self.charge(at - start + 1);
                    go_on!(pc = self.choose(fork.ways[self.next_byte(at)], first, second, at)?)
                }
                Op::Branch(branch) => {
                    let arms = program.branches[branch as usize].viable[self.next_byte(at)];
                    go_on!(pc = self.choose_arm(branch, arms, at)?)
                }
                Op::Mark(register) => {
                    self.set(register, at)?;
                    if register % 2 == 1 {
                        self.space.last_group = register as usize / 2 + 1;
                    }
                    continue;
                }
                Op::Run(run) => go_on!(at = self.start_run(run, pc, at)?),
                Op::Enter { register, test } => {
                    self.set(register, 0)?;
                    self.set(register + 1, UNSET)?;
                    go_on!(pc = Some(test))
                }
                Op::Round { register } => {
                    self.set(register, self.space.registers[register as usize] + 1)?;
                    self.set(register + 1, at)?;
                    continue;
                }
                Op::Repeat(repeat) => {
                    go_on!(pc = self.choose_round(&program.repeats[repeat as usize], pc, at)?)
                }
                // No choice leads back in after the `Cut`, so these registers need no undoing.
                Op::Save(register) => {
                    self.space.registers[register as usize] = self.space.stack.len();
                    continue;
                }
                Op::Look { after, table, is_wanted, .. }
                    if program.forks[table as usize].ways[self.next_byte(at)] & FIRST == 0 =>
                {
                    go_on!(pc = (!is_wanted).then_some(after))
                }
                Op::Look { register, after, is_wanted, .. } => {
                    self.tick()?;
                    self.space.registers[register as usize] = self.space.stack.len();
                    self.space.registers[register as usize + 1] = at;
                    if !is_wanted {
                        self.push(Entry::Resume { pc: after, at })?;
                    }
                    continue;
                }
                Op::Cut(register) => {
                    self.cut(register);
                    continue;
                }
                Op::Rewind(register) => go_on!(at = Some(self.space.registers[register as usize + 1])),
                Op::Back(count) => go_on!(at = self.go_back(count as usize, at)),
                Op::Reference { group, fold } => go_on!(at = self.take_reference(group, fold, at)),
                Op::IfCaptured { group, otherwise } => {
                    go_on!(if Workspace::span_in(&self.space.registers, group as usize).is_some());
                    go_on!(pc = Some(otherwise))
                }
            }
            match self.backtrack()? {
                Some(choice) => (pc, at) = choice,
                None => return Ok(None),
            }
        }
    }

    /// The next choice to try: an operation and an offset.
    #[inline(always)]
    fn backtrack(&mut self) -> PyResult<Option<(Pc, usize)>> {
        self.tick()?;
        while let Some(entry) = self.space.stack.pop() {
            let choice = match entry {
                Entry::Undo { register, value, last_group } => {
                    self.space.registers[register as usize] = value;
                    self.space.last_group = last_group;
                    None
                }
                Entry::Resume { pc, at } => Some((pc, at)),
                Entry::Arms { branch, at, arms } => self.choose_arm(branch, arms, at)?.map(|pc| (pc, at)),
                Entry::GiveBack { run, pc, at, low } => self.give_back(run, pc, low, at)?.map(|at| (pc, at)),
                Entry::TakeMore { run, pc, at, left } => {
                    self.take_lazily(run, pc, at, left, true)?.map(|at| (pc, at))
                }
            };
            if choice.is_some() {
                return Ok(choice);
            }
        }
        Ok(None)
    }
}
