//! Translates the code that the library's compiler makes into the matcher's operations, and refuses malformed code.
//!
//! The methods that translate a part of a pattern say whether that part always takes at least one character.

use hashbrown::HashMap;
use minipy_core::error;
use minipy_core::runtime::errors::{PyResult, check_room};
use minipy_core::runtime::recursion::guard_recursion;
use minipy_core::text::utf8;

use crate::engine::class::{Definition, Fold};
use crate::engine::code;
use crate::engine::operation::{Anchor, Appetite, Count, Draft, MAX_ARMS, Op, Pc, Repeat, UNLIMITED};

/// With no more words or groups than this, the numbers of all operations and registers fit in 32 bits.
const MAX_SIZE: usize = (1 << 30) - 1;
/// About the most memory that translating a word takes.
const BYTES_PER_WORD: usize = 32;

pub(crate) fn translate(words: &[u32], groups: usize, is_utf8: bool) -> PyResult<Draft> {
    let body = valid(words.strip_suffix(&[code::SUCCESS]).filter(|_| groups.max(words.len()) <= MAX_SIZE))?;
    check_room(words.len() * BYTES_PER_WORD)?;
    let draft = Draft { registers: 2 * groups as u32, is_utf8, ..Draft::default() };
    let mut translator = Translator { draft, groups: groups as u32, known_classes: HashMap::default() };
    if let [code::INFO, length, _, min_length, ..] = *body
        && length >= 4
    {
        translator.draft.min_length = min_length as usize;
    }
    translator.sequence(body)?;
    translator.emit(Op::Succeed);
    shorten_jumps(&mut translator.draft.ops);
    Ok(translator.draft)
}

fn valid<T>(part: Option<T>) -> PyResult<T> {
    part.ok_or_else(|| error!(RuntimeError, "invalid SRE code"))
}

fn shorten_jumps(ops: &mut [Op]) {
    for pc in (0..ops.len()).rev() {
        if let Op::Jump(target) = ops[pc]
            && let further @ (Op::Jump(_) | Op::Succeed) = ops[target as usize]
        {
            ops[pc] = further;
        }
    }
}

/// Takes an instruction whose second word counts all but its first, and gives the words after that count.
fn take_block<'a>(words: &mut &'a [u32]) -> Option<&'a [u32]> {
    let length = *words.get(1)? as usize + 1;
    words.split_off(..length)?.get(2..)
}

fn take_operand(words: &mut &[u32]) -> Option<u32> {
    Some(words.split_off(..2)?[1])
}

fn fold_of(kind: u32) -> Fold {
    match kind {
        code::GROUPREF_IGNORE..code::GROUPREF_LOC_IGNORE => Fold::Ascii,
        code::GROUPREF_LOC_IGNORE..code::GROUPREF_UNI_IGNORE => Fold::Locale,
        code::GROUPREF_UNI_IGNORE.. => Fold::Unicode,
        _ => Fold::None,
    }
}

/// Takes an instruction that matches one character.
fn take_class(words: &mut &[u32]) -> Option<Definition> {
    let kind = *words.first()?;
    let define = |items: &[u32]| Definition::new(items, fold_of(kind));
    match kind {
        code::FAILURE => words.split_off_first().and(define(&[])),
        code::ANY => words.split_off_first().and(define(&[code::NEGATE, code::LITERAL, 0x0A])),
        code::ANY_ALL => words.split_off_first().and(define(&[code::NEGATE])),
        code::LITERAL | code::LITERAL_IGNORE | code::LITERAL_LOC_IGNORE | code::LITERAL_UNI_IGNORE => {
            define(&[code::LITERAL, take_operand(words)?])
        }
        code::NOT_LITERAL
        | code::NOT_LITERAL_IGNORE
        | code::NOT_LITERAL_LOC_IGNORE
        | code::NOT_LITERAL_UNI_IGNORE => define(&[code::NEGATE, code::LITERAL, take_operand(words)?]),
        code::IN | code::IN_IGNORE | code::IN_LOC_IGNORE | code::IN_UNI_IGNORE => {
            define(take_block(words)?.strip_suffix(&[code::FAILURE])?)
        }
        _ => None,
    }
}

/// The class, if the words are one instruction that matches one character.
fn only_class(mut words: &[u32]) -> Option<Definition> {
    take_class(&mut words).filter(|_| words.is_empty())
}

/// Takes the counts that start the block of a repetition.
fn take_count(block: &mut &[u32], appetite: Appetite) -> Option<Count> {
    let &[min, max] = block.split_off(..2)? else { return None };
    let count =
        Count { min: min as usize, max: if max == u32::MAX { UNLIMITED } else { max as usize }, appetite };
    (min <= max).then_some(count)
}

/// The numbers are those of `re._constants.ATCODES`.
fn anchor_of(number: u32) -> Option<Anchor> {
    Some(match number {
        0 | 2 => Anchor::Start,
        1 => Anchor::LineStart,
        8 | 9 => Anchor::LocaleBoundary { is_wanted: number == 8 },
        3 | 4 | 10 | 11 => Anchor::Boundary { is_unicode: number >= 10, is_wanted: matches!(number, 3 | 10) },
        5 => Anchor::LastLineEnd,
        6 => Anchor::LineEnd,
        7 => Anchor::End,
        _ => return None,
    })
}

/// Adds an entry to a side table, and gives its index.
fn add<T>(table: &mut Vec<T>, entry: T) -> u32 {
    table.push(entry);
    table.len() as u32 - 1
}

struct Translator {
    draft: Draft,
    groups: u32,
    known_classes: HashMap<Definition, u32>,
}

impl Translator {
    fn here(&self) -> Pc {
        self.draft.ops.len() as Pc
    }

    fn emit(&mut self, op: Op) -> Pc {
        add(&mut self.draft.ops, op)
    }

    /// Reserves a place for an operation whose target is not known yet.
    fn hole(&mut self) -> Pc {
        self.emit(Op::Fail)
    }

    fn fill(&mut self, hole: Pc, op: Op) {
        self.draft.ops[hole as usize] = op;
    }

    fn register_pair(&mut self) -> u32 {
        self.draft.registers += 2;
        self.draft.registers - 2
    }

    fn fork_table(&mut self) -> u32 {
        self.draft.fork_tables += 1;
        self.draft.fork_tables - 1
    }

    fn class(&mut self, definition: Definition) -> u32 {
        let classes = &mut self.draft.classes;
        *self
            .known_classes
            .entry(definition)
            .or_insert_with_key(|definition| add(classes, definition.clone()))
    }

    fn take_group(&self, words: &mut &[u32]) -> PyResult<u32> {
        valid(take_operand(words).filter(|&group| group < self.groups))
    }

    fn sequence(&mut self, mut words: &[u32]) -> PyResult<bool> {
        let mut consumes = false;
        while !words.is_empty() {
            consumes |= self.instruction(&mut words)?;
        }
        Ok(consumes)
    }

    /// Takes the first instruction off `words`.
    fn instruction(&mut self, words: &mut &[u32]) -> PyResult<bool> {
        let op = match words[0] {
            code::INFO => return valid(take_block(words)).and(Ok(false)),
            code::LITERAL => return self.literal(words).and(Ok(true)),
            code::AT => Op::At(valid(take_operand(words).and_then(anchor_of))?),
            code::MARK => Op::Mark(valid(take_operand(words).filter(|mark| mark / 2 < self.groups))?),
            kind @ (code::GROUPREF
            | code::GROUPREF_IGNORE
            | code::GROUPREF_LOC_IGNORE
            | code::GROUPREF_UNI_IGNORE) => {
                Op::Reference { group: self.take_group(words)?, fold: fold_of(kind) }
            }
            code::REPEAT_ONE => return self.run(words, Appetite::Greedy),
            code::MIN_REPEAT_ONE => return self.run(words, Appetite::Lazy),
            code::POSSESSIVE_REPEAT_ONE => return self.run(words, Appetite::Possessive),
            code::BRANCH => return guard_recursion(|| self.branch(words)),
            code::GROUPREF_EXISTS => return guard_recursion(|| self.conditional(words)),
            code::REPEAT | code::POSSESSIVE_REPEAT => return guard_recursion(|| self.repetition(words)),
            code::ASSERT | code::ASSERT_NOT => {
                return guard_recursion(|| self.assertion(words)).and(Ok(false));
            }
            code::ATOMIC_GROUP => {
                let body = valid(take_block(words).and_then(|block| block.strip_suffix(&[code::SUCCESS])))?;
                return guard_recursion(|| self.atomically(|this| this.sequence(body)));
            }
            _ => Op::Class(self.class(valid(take_class(words))?)),
        };
        self.emit(op);
        Ok(matches!(op, Op::Class(_)))
    }

    /// Takes all the literal characters that stand together.
    fn literal(&mut self, words: &mut &[u32]) -> PyResult<()> {
        let (start, mut is_possible) = (self.draft.literals.len(), true);
        while words.first() == Some(&code::LITERAL) {
            match valid(take_operand(words))? {
                character @ ..0x11_0000 if self.draft.is_utf8 => {
                    utf8::push(&mut self.draft.literals, character)
                }
                byte @ ..0x100 => self.draft.literals.push(byte as u8),
                _ => is_possible = false,
            }
        }
        self.emit(match self.draft.literals[start..] {
            _ if !is_possible => Op::Fail,
            [byte] => Op::Byte(byte),
            _ => Op::Literal { start: start as u32, end: self.draft.literals.len() as u32 },
        });
        Ok(())
    }

    fn run(&mut self, words: &mut &[u32], appetite: Appetite) -> PyResult<bool> {
        let mut block = valid(take_block(words))?;
        let count = valid(take_count(&mut block, appetite))?;
        let class = self.class(valid(block.strip_suffix(&[code::SUCCESS]).and_then(only_class))?);
        let run = add(&mut self.draft.runs, (class, count));
        self.emit(Op::Run(run));
        Ok(count.min > 0)
    }

    /// Each arm starts with its length and ends in a jump. A length of zero ends the arms.
    fn branch(&mut self, words: &mut &[u32]) -> PyResult<bool> {
        let (head, mut arms, mut exits, mut consumes) = (self.hole(), Vec::new(), Vec::new(), true);
        words.split_off_first();
        while let length @ 1.. = *valid(words.first())? as usize {
            let Some([_, arm @ .., code::JUMP, _]) = words.split_off(..length) else { return valid(None) };
            arms.push(self.here());
            consumes &= self.sequence(arm)?;
            exits.push(self.hole());
        }
        words.split_off_first();
        while arms.len() > MAX_ARMS {
            let later = add(&mut self.draft.branches, arms.split_off(arms.len() - MAX_ARMS));
            arms.push(self.emit(Op::Branch(later)));
        }
        let branch = add(&mut self.draft.branches, arms);
        self.fill(head, Op::Branch(branch));
        exits.into_iter().for_each(|exit| self.fill(exit, Op::Jump(self.here())));
        Ok(consumes)
    }

    /// The first arm ends in a jump if there is a second. Only parsing it tells a jump from an operand.
    fn conditional(&mut self, words: &mut &[u32]) -> PyResult<bool> {
        let (test, group) = (self.hole(), self.take_group(words)?);
        let length = (*valid(words.first())? as usize).saturating_sub(1);
        let mut first_arm = valid(words.split_off(..length).and_then(|arm| arm.get(1..)))?;
        while !matches!(first_arm, [] | [code::JUMP, _]) {
            self.instruction(&mut first_arm)?;
        }
        let exit = self.hole();
        self.fill(test, Op::IfCaptured { group, otherwise: self.here() });
        if let [_, length] = *first_arm {
            self.sequence(valid(
                (length as usize).checked_sub(1).and_then(|length| words.split_off(..length)),
            )?)?;
        }
        self.fill(exit, Op::Jump(self.here()));
        Ok(false)
    }

    fn atomically(&mut self, body: impl FnOnce(&mut Self) -> PyResult<bool>) -> PyResult<bool> {
        let register = self.register_pair();
        self.emit(Op::Save(register));
        let consumes = body(self)?;
        self.emit(Op::Cut(register));
        Ok(consumes)
    }

    fn repetition(&mut self, words: &mut &[u32]) -> PyResult<bool> {
        let (kind, mut body) = (words[0], valid(take_block(words))?);
        let appetite = match (kind, words.split_off_first()) {
            (code::REPEAT, Some(&code::MAX_UNTIL)) => Appetite::Greedy,
            (code::REPEAT, Some(&code::MIN_UNTIL)) => Appetite::Lazy,
            (code::POSSESSIVE_REPEAT, Some(&code::SUCCESS)) => Appetite::Possessive,
            _ => return valid(None),
        };
        let count = valid(take_count(&mut body, appetite))?;
        if appetite == Appetite::Possessive {
            // As on CPython, a round is not tried in another way even to let a required one match.
            self.atomically(|this| this.repeat(count, |this| this.atomically(|this| this.sequence(body))))
        } else {
            self.repeat(count, |this| this.sequence(body))
        }
    }

    /// `?` needs no registers. Nor do `*` and `+`, unless a round may take nothing, which must make it the last.
    fn repeat(&mut self, count: Count, body: impl FnOnce(&mut Self) -> PyResult<bool>) -> PyResult<bool> {
        let (entry, round) = (self.hole(), self.hole());
        let (start, consumes) = (self.here(), body(self)?);
        let is_loop = consumes && count.max == UNLIMITED;
        if count.min <= 1 && (is_loop || count.max == 1) {
            let exit = self.here() + u32::from(is_loop);
            let (first, second) =
                if count.appetite == Appetite::Lazy { (exit, start) } else { (start, exit) };
            let fork = Op::Fork { first, second, table: self.fork_table() };
            self.fill(entry, if count.min == 0 { fork } else { Op::Jump(start) });
            if is_loop {
                self.emit(fork);
            }
        } else {
            let (register, table) = (self.register_pair(), self.fork_table());
            let repeat = add(&mut self.draft.repeats, Repeat { count, register, round, table });
            let test = self.emit(Op::Repeat(repeat));
            self.fill(entry, Op::Enter { register, test });
            self.fill(round, Op::Round { register });
        }
        Ok(consumes && count.min > 0)
    }

    fn assertion(&mut self, words: &mut &[u32]) -> PyResult<()> {
        let is_wanted = words[0] == code::ASSERT;
        let Some(&[back, ref body @ .., code::SUCCESS]) = take_block(words) else { return valid(None) };
        let is_behind = back > 0;
        if let Some(definition) = only_class(body).filter(|_| back <= 1) {
            let class = self.class(definition);
            self.emit(Op::Peek { class, is_behind, is_wanted });
            return Ok(());
        }
        let (look, register) = (self.hole(), self.register_pair());
        self.draft.ops.extend(is_behind.then_some(Op::Back(back)));
        self.sequence(body)?;
        self.draft.ops.extend([Op::Cut(register), if is_wanted { Op::Rewind(register) } else { Op::Fail }]);
        let table = self.fork_table();
        self.fill(look, Op::Look { register, after: self.here(), table, is_behind, is_wanted });
        Ok(())
    }
}
