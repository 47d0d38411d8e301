//! A literal that every match contains. A search finds that first, and then looks back for where a match could start:
//! for `\w+@\w+`, it finds an `@` and goes back over the letters before it.

use memchr::memmem::Finder;

use crate::engine::byte_set::{ByteSet, Skipper};
use crate::engine::class::Wide;
use crate::engine::haystack::{Haystack, MAX_NEEDLE};
use crate::engine::operation::{Op, Pc, UNLIMITED, range};
use crate::engine::program::Program;

/// The [`rarity`] from which a literal is worth more than any other way to skip text.
const RARE: usize = 3;

pub(super) struct Required {
    finder: Finder<'static>,
    /// The bytes that a match may have before the literal, and how many at most.
    lead: Skipper,
    max_lead: usize,
    pub is_rare: bool,
}

/// A guess at how seldom a literal occurs in text.
fn rarity(literal: &[u8]) -> usize {
    literal
        .iter()
        .map(|byte| {
            if *byte == b' ' {
                1
            } else if byte.is_ascii_alphanumeric() {
                2
            } else {
                3
            }
        })
        .sum()
}

impl Required {
    /// The rarest literal that no jump passes over.
    pub fn of(program: &Program) -> Option<Box<Required>> {
        let (mut lead, mut max_lead, mut furthest_target) = (ByteSet::EMPTY, 0_usize, 0);
        let mut best: Option<(&[u8], ByteSet, usize)> = None;
        for (pc, op) in (0..).zip(&program.ops) {
            let literal = match op {
                Op::Byte(byte) => std::slice::from_ref(byte),
                &Op::Literal { start, end } => &program.literals[range(start, end)],
                _ => &[],
            };
            if pc >= furthest_target && rarity(literal) > best.map_or(0, |best| rarity(best.0)) {
                best = Some((&literal[..literal.len().min(MAX_NEEDLE)], lead, max_lead));
            }
            let (bytes, length) = taken_by(program, *op, pc);
            lead = lead | bytes | ByteSet::of(literal.iter().map(|&byte| byte.into()));
            max_lead = max_lead.saturating_add(length).saturating_add(literal.len());
            furthest_target = furthest_target.max(furthest_target_of(program, *op));
        }
        let (literal, lead, max_lead) = best?;
        let finder = Finder::new(literal).into_owned();
        Some(Box::new(Required {
            finder,
            lead: Skipper::new(lead),
            max_lead,
            is_rare: rarity(literal) >= RARE,
        }))
    }

    #[inline]
    pub fn find(&self, text: impl Haystack, at: usize) -> Option<usize> {
        text.search(at..text.len(), self.finder.needle().len(), |bytes| self.finder.find(bytes))
    }

    /// The first offset from `at` on at which a match might start, if the literal first occurs at `found`.
    #[inline]
    pub fn earliest_start(&self, text: impl Haystack, at: usize, found: usize) -> usize {
        let at = at.max(found.saturating_sub(self.max_lead));
        text.last_where(at..found, |byte| !self.lead.passes(byte)).map_or(at, |outside| outside + 1)
    }
}

/// The bytes that an operation other than a literal may take, and how many it may add to a match.
fn taken_by(program: &Program, op: Op, pc: Pc) -> (ByteSet, usize) {
    let of_class = |class: u32, count: usize| {
        let class = program.class(class);
        (class.possible(), count.saturating_mul(if class.wide == Wide::None { 1 } else { 4 }))
    };
    match op {
        Op::Class(class) => of_class(class, 1),
        Op::Run(run) => of_class(program.runs[run as usize].class, program.runs[run as usize].count.max),
        Op::Reference { .. } => (ByteSet::BYTES, UNLIMITED),
        Op::Repeat(_) => (ByteSet::EMPTY, UNLIMITED),
        Op::Fork { first, second, .. } if first.min(second) <= pc => (ByteSet::EMPTY, UNLIMITED),
        _ => (ByteSet::EMPTY, 0),
    }
}

fn furthest_target_of(program: &Program, op: Op) -> Pc {
    match op {
        Op::Succeed => Pc::MAX,
        Op::Jump(target)
        | Op::Enter { test: target, .. }
        | Op::Look { after: target, .. }
        | Op::IfCaptured { otherwise: target, .. } => target,
        Op::Fork { first, second, .. } => first.max(second),
        Op::Branch(branch) => program.branches[branch as usize].arms.iter().copied().max().unwrap_or(0),
        _ => 0,
    }
}
