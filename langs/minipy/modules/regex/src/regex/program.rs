//! Translates the code that the library's regex compiler makes into the matcher's operations.
//!
//! All of a match's state is in numbered registers, so that one log can undo it.

use std::cell::OnceCell;

use tracewright::stack_is_low;

use crate::regex::class::{CharacterClass, Fold};
use crate::regex::opcode as op;
use crate::regex::scan::Scan;

/// How many operations to look through for the bytes that can start a match.
const LOOKAHEAD_BUDGET: usize = 64;

/// For each byte, whether what follows might match text that starts with it. `None` if anything might.
pub(super) type Starts = Option<Box<[bool; 256]>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Appetite {
    Greedy,
    Lazy,
    Possessive,
}

pub(super) enum Op {
    Fail,
    Succeed,
    /// One byte of a literal character.
    Byte(u8),
    Class(Box<CharacterClass>),
    At(u32),
    Jump(usize),
    /// Goes on, and tries `other` if that fails.
    Split {
        other: usize,
        starts: Starts,
    },
    /// Records the position where a group starts or ends.
    Mark(usize),
    Run {
        class: Box<CharacterClass>,
        min: usize,
        max: usize,
        appetite: Appetite,
        starts: Starts,
    },
    /// Clears a repetition's count, and the position of its latest round, which is in the next register.
    Reset(usize),
    /// Chooses between `exit` and the `Round` that comes next. The body is after that.
    Repeat {
        register: usize,
        min: usize,
        is_lazy: bool,
        exit: usize,
    },
    Round {
        register: usize,
        max: usize,
    },
    /// Records the height of the stack and, in the next register, the position.
    Save(usize),
    /// Forgets the alternatives since that `Save`.
    Cut(usize),
    /// Goes back to the position of that `Save`.
    Rewind(usize),
    Back(usize),
    Reference {
        group: usize,
        fold: Fold,
    },
    UnlessCaptured {
        group: usize,
        target: usize,
    },
}

pub(super) struct Program {
    pub ops: Vec<Op>,
    scan: OnceCell<Box<Scan>>,
    /// Two registers for each group come first, and then the number of the last group to close.
    pub groups: usize,
    pub registers: usize,
    pub is_bytes: bool,
}

impl Program {
    /// `None` if the code is malformed.
    pub fn new(code: &[u32], groups: usize, is_bytes: bool) -> Option<Program> {
        let mut program =
            Program { ops: Vec::new(), scan: OnceCell::new(), groups, registers: 2 * groups + 1, is_bytes };
        program.translate(code.strip_suffix(&[op::SUCCESS])?)?;
        program.ops.push(Op::Succeed);
        for at in 0..program.ops.len() {
            if matches!(program.ops[at], Op::Split { .. } | Op::Run { .. }) {
                let found = program.starts_at(at + 1);
                if let Op::Split { starts, .. } | Op::Run { starts, .. } = &mut program.ops[at] {
                    *starts = found;
                }
            }
        }
        Some(program)
    }

    /// It is made on first use, as many patterns are never searched for.
    #[inline]
    pub fn scan(&self) -> &Scan {
        self.scan.get_or_init(|| Box::new(Scan::new(&self.ops, self.starts_at(0))))
    }

    fn translate(&mut self, mut code: &[u32]) -> Option<()> {
        if stack_is_low() {
            return None;
        }
        while !code.is_empty() {
            let length = self.translate_first(code)?;
            code = code.get(length..)?;
        }
        Some(())
    }

    /// Gives the number of words that it took.
    fn translate_first(&mut self, code: &[u32]) -> Option<usize> {
        let word = |at: usize| code.get(at).map(|&word| word as usize);
        // The length of an instruction whose second word counts the rest.
        let whole = || Some(word(1)? + 1);
        let group = |number: u32| Some(number as usize).filter(|&group| group < self.groups);
        let (op, length) = match *code {
            [op::INFO, ..] => return whole(),
            [op::FAILURE, ..] => (Op::Fail, 1),
            [op::LITERAL, literal, ..] if literal < if self.is_bytes { 0x100 } else { 0x80 } => {
                (Op::Byte(literal as u8), 2)
            }
            [op::AT, place, ..] => (Op::At(place), 2),
            [op::MARK, mark, ..] => (Op::Mark(group(mark / 2).map(|_| mark as usize)?), 2),
            [
                kind @ (op::GROUPREF
                | op::GROUPREF_IGNORE
                | op::GROUPREF_LOC_IGNORE
                | op::GROUPREF_UNI_IGNORE),
                number,
                ..,
            ] => (Op::Reference { group: group(number)?, fold: fold_of(kind) }, 2),
            [op::BRANCH, ..] => return self.branch(code),
            [op::GROUPREF_EXISTS, number, ..] => return self.conditional(group(number)?, code),
            [kind @ (op::REPEAT_ONE | op::MIN_REPEAT_ONE | op::POSSESSIVE_REPEAT_ONE), ..] => {
                let (class, _) = single_character(code.get(4..)?)?;
                let (min, max) = (word(2)?, limit(word(3)?));
                (Op::Run { class, min, max, appetite: appetite_of(kind), starts: None }, whole()?)
            }
            [kind @ (op::REPEAT | op::POSSESSIVE_REPEAT), ..] => {
                let guard = (kind == op::POSSESSIVE_REPEAT).then(|| self.save());
                let is_lazy = *code.get(whole()?)? == op::MIN_UNTIL;
                self.repeat(code.get(4..whole()?)?, word(2)?, limit(word(3)?), is_lazy)?;
                self.ops.extend(guard.map(Op::Cut));
                return Some(whole()? + 1);
            }
            [op::ATOMIC_GROUP, ..] => {
                let register = self.save();
                self.translate(code.get(2..whole()? - 1)?)?;
                (Op::Cut(register), whole()?)
            }
            [kind @ (op::ASSERT | op::ASSERT_NOT), ..] => {
                self.assertion(code.get(3..whole()? - 1)?, word(2)?, kind == op::ASSERT)?;
                return whole();
            }
            _ => single_character(code).map(|(class, length)| (Op::Class(class), length))?,
        };
        self.ops.push(op);
        Some(length)
    }

    /// Reserves a place for an operation whose target is not known yet.
    fn hole(&mut self) -> usize {
        self.ops.push(Op::Fail);
        self.ops.len() - 1
    }

    fn register_pair(&mut self) -> usize {
        self.registers += 2;
        self.registers - 2
    }

    fn save(&mut self) -> usize {
        let register = self.register_pair();
        self.ops.push(Op::Save(register));
        register
    }

    fn branch(&mut self, code: &[u32]) -> Option<usize> {
        let (mut at, mut exits) = (1, Vec::new());
        while let length @ 1.. = *code.get(at)? as usize {
            let split = self.hole();
            self.translate(code.get(at + 1..at + length.checked_sub(2)?)?)?;
            exits.push(self.hole());
            self.ops[split] = Op::Split { other: self.ops.len(), starts: None };
            at += length;
        }
        self.ops.push(Op::Fail);
        for exit in exits {
            self.ops[exit] = Op::Jump(self.ops.len());
        }
        Some(at + 1)
    }

    /// The first arm ends in a jump if there is a second. Only parsing it tells a jump from an operand.
    fn conditional(&mut self, group: usize, code: &[u32]) -> Option<usize> {
        let (test, mut end) = (self.hole(), *code.get(2)? as usize + 1);
        let mut rest = code.get(3..end).filter(|_| !stack_is_low())?;
        while !matches!(rest, [] | [op::JUMP, _]) {
            rest = rest.get(self.translate_first(rest)?..)?;
        }
        let exit = self.hole();
        self.ops[test] = Op::UnlessCaptured { group, target: self.ops.len() };
        if let [op::JUMP, length] = *rest {
            let start = end;
            end += (length as usize).checked_sub(1)?;
            self.translate(code.get(start..end)?)?;
        }
        self.ops[exit] = Op::Jump(self.ops.len());
        Some(end)
    }

    fn repeat(&mut self, body: &[u32], min: usize, max: usize, is_lazy: bool) -> Option<()> {
        let register = self.register_pair();
        self.ops.push(Op::Reset(register));
        let head = self.hole();
        self.ops.push(Op::Round { register, max });
        self.translate(body)?;
        self.ops.push(Op::Jump(head));
        self.ops[head] = Op::Repeat { register, min, is_lazy, exit: self.ops.len() };
        Some(())
    }

    fn assertion(&mut self, body: &[u32], back: usize, must_match: bool) -> Option<()> {
        let register = self.save();
        let split = (!must_match).then(|| self.hole());
        self.ops.push(Op::Back(back));
        self.translate(body)?;
        self.ops.extend([Op::Cut(register), if must_match { Op::Rewind(register) } else { Op::Fail }]);
        if let Some(split) = split {
            self.ops[split] = Op::Split { other: self.ops.len(), starts: None };
        }
        Some(())
    }

    fn starts_at(&self, first: usize) -> Starts {
        let (mut starts, mut pending) = (Box::new([false; 256]), vec![first]);
        for _ in 0..LOOKAHEAD_BUDGET {
            let Some(at) = pending.pop() else { return Some(starts) };
            match &self.ops[at] {
                Op::Fail => {}
                Op::Byte(byte) => starts[usize::from(*byte)] = true,
                op @ (Op::Class(class) | Op::Run { class, .. }) => {
                    for (byte, start) in starts.iter_mut().enumerate() {
                        *start |= class.table[byte] || (byte >= 0x80 && !self.is_bytes);
                    }
                    pending.extend(matches!(op, Op::Run { min: 0, .. }).then_some(at + 1));
                }
                Op::At(_) | Op::Mark(_) | Op::Reset(_) | Op::Round { .. } => pending.push(at + 1),
                Op::Jump(target) => pending.push(*target),
                Op::Split { other, .. } | Op::Repeat { exit: other, .. } => pending.extend([at + 1, *other]),
                _ => return None,
            }
        }
        None
    }
}

fn limit(max: usize) -> usize {
    if max == u32::MAX as usize { usize::MAX } else { max }
}

fn appetite_of(kind: u32) -> Appetite {
    match kind {
        op::REPEAT_ONE => Appetite::Greedy,
        op::MIN_REPEAT_ONE => Appetite::Lazy,
        _ => Appetite::Possessive,
    }
}

fn fold_of(kind: u32) -> Fold {
    match kind {
        op::GROUPREF_IGNORE..op::GROUPREF_LOC_IGNORE => Fold::Ascii,
        op::GROUPREF_LOC_IGNORE..op::GROUPREF_UNI_IGNORE => Fold::Locale,
        op::GROUPREF_UNI_IGNORE.. => Fold::Unicode,
        _ => Fold::None,
    }
}

/// The class of an instruction that matches one character, and the length of the instruction.
fn single_character(code: &[u32]) -> Option<(Box<CharacterClass>, usize)> {
    let (words, length): (&[u32], usize) = match *code {
        [op::FAILURE, ..] => (&[], 1),
        [op::ANY, ..] => (&[op::NEGATE, op::LITERAL, 0x0A], 1),
        [op::ANY_ALL, ..] => (&[op::NEGATE], 1),
        [op::CATEGORY, category, ..] => (&[op::CATEGORY, category], 2),
        [op::LITERAL | op::LITERAL_IGNORE | op::LITERAL_LOC_IGNORE | op::LITERAL_UNI_IGNORE, only, ..] => {
            (&[op::LITERAL, only], 2)
        }
        [
            op::NOT_LITERAL
            | op::NOT_LITERAL_IGNORE
            | op::NOT_LITERAL_LOC_IGNORE
            | op::NOT_LITERAL_UNI_IGNORE,
            other,
            ..,
        ] => (&[op::NEGATE, op::LITERAL, other], 2),
        [op::IN | op::IN_IGNORE | op::IN_LOC_IGNORE | op::IN_UNI_IGNORE, rest, ..] => {
            (code.get(2..=rest as usize)?, rest as usize + 1)
        }
        _ => return None,
    };
    Some((CharacterClass::new(words, fold_of(code[0])), length))
}
