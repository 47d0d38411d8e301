//! The matcher's operations. What does not fit in one is in a side table, which it names by an index.

use std::ops::Range;

use crate::engine::class::{Definition, Fold};

/// The index of an operation.
pub(super) type Pc = u32;

/// The greatest count of a repetition that has no limit.
pub(super) const UNLIMITED: usize = usize::MAX;

/// The most targets of one [`Op::Branch`]. The last target of a full one may be another.
pub(super) const MAX_ARMS: usize = u32::BITS as usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Appetite {
    Greedy,
    Lazy,
    Possessive,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Anchor {
    Start,
    LineStart,
    End,
    /// The end, or a newline that ends the text.
    LastLineEnd,
    LineEnd,
    Boundary {
        is_unicode: bool,
        is_wanted: bool,
    },
    LocaleBoundary {
        is_wanted: bool,
    },
}

#[derive(Clone, Copy)]
pub(super) enum Op {
    Fail,
    Succeed,
    Byte(u8),
    /// A range of the literal bytes.
    Literal {
        start: u32,
        end: u32,
    },
    Class(u32),
    /// A lookahead or lookbehind of one character.
    Peek {
        class: u32,
        is_behind: bool,
        is_wanted: bool,
    },
    At(Anchor),
    Jump(Pc),
    /// Tries one target and then the other.
    Fork {
        first: Pc,
        second: Pc,
        table: u32,
    },
    /// Tries several targets in order.
    Branch(u32),
    /// Puts the position in a register: that of a group's start, or the next one for its end.
    Mark(u32),
    /// A repetition of one class.
    Run(u32),
    /// Starts a counted repetition: clears its count, and the position of its latest round in the next register.
    Enter {
        register: u32,
        test: Pc,
    },
    /// Counts an optional round, and notes where it starts. The body comes next.
    Round {
        register: u32,
    },
    /// Follows the body of a counted repetition, and chooses between another round and what comes next.
    Repeat(u32),
    /// Puts the height of the stack in a register.
    Save(u32),
    /// Starts a lookahead or lookbehind: a `Save` that also puts the position in the next register.
    Look {
        register: u32,
        after: Pc,
        table: u32,
        is_behind: bool,
        is_wanted: bool,
    },
    /// Forgets the choices since that `Save` or `Look`.
    Cut(u32),
    /// Goes back to the position of that `Look`.
    Rewind(u32),
    /// Goes back by so many characters.
    Back(u32),
    Reference {
        group: u32,
        fold: Fold,
    },
    IfCaptured {
        group: u32,
        otherwise: Pc,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Count {
    pub min: usize,
    pub max: usize,
    pub appetite: Appetite,
}

#[derive(Clone, Copy)]
pub(super) struct Repeat {
    pub count: Count,
    pub register: u32,
    /// Its [`Op::Round`].
    pub round: Pc,
    pub table: u32,
}

/// A pattern's operations, without the tables that take time to make.
///
/// Registers start with two for each group. Every jump is forward, but for those that close a loop.
#[derive(Default)]
pub(crate) struct Draft {
    pub(super) ops: Vec<Op>,
    pub(super) literals: Vec<u8>,
    pub(super) classes: Vec<Definition>,
    /// The class of each, and its count.
    pub(super) runs: Vec<(u32, Count)>,
    pub(super) branches: Vec<Vec<Pc>>,
    pub(super) repeats: Vec<Repeat>,
    pub(super) fork_tables: u32,
    pub(super) registers: u32,
    /// No match has fewer characters.
    pub(super) min_length: usize,
    pub(super) is_utf8: bool,
}

#[inline(always)]
pub(super) fn range(start: u32, end: u32) -> Range<usize> {
    start as usize..end as usize
}
