//! A pattern's operations with the tables that the matcher reads.

use std::cell::OnceCell;

use minipy_core::runtime::errors::{PyResult, check_room};
use tracewright::heap;

use crate::engine::byte_set::{ByNext, ByteSet, END, Few, Skipper};
use crate::engine::class::Class;
use crate::engine::flow::viable_bytes;
use crate::engine::loops::{Hurry, plan_hurry};
use crate::engine::operation::{Anchor, Appetite, Count, Draft, Op, Pc, Repeat, UNLIMITED};
use crate::engine::required::Required;
use crate::engine::window::Window;

/// The bits of an entry in a fork's table, which say which of its ways are worth trying.
pub(super) const FIRST: u8 = 1;
pub(super) const SECOND: u8 = 2;

pub(super) struct Fork {
    pub ways: ByNext<u8>,
    pub hurry: Option<Box<Hurry>>,
}

pub(super) struct Branch {
    pub arms: Vec<Pc>,
    /// A bit for each arm that is worth trying.
    pub viable: ByNext<u32>,
}

pub(super) struct Run {
    pub class: u32,
    pub count: Count,
    /// Where the run is worth ending.
    pub exits: ByNext<bool>,
    pub exit_bytes: Few,
    /// Whether a greedy run is ever worth ending early: in UTF-8, and where each character is one byte.
    pub gives_back: [bool; 2],
    /// For a lazy run, passes what it takes without a choice.
    pub hurry: Option<Box<Skipper>>,
    /// The run starts the pattern. A match that starts further in would have fewer ways to go on, and no others.
    pub is_leading: bool,
}

pub(crate) struct Program {
    pub(super) ops: Vec<Op>,
    pub(super) literals: Vec<u8>,
    pub(super) classes: Vec<Class>,
    pub(super) runs: Vec<Run>,
    pub(super) branches: Vec<Branch>,
    pub(super) repeats: Vec<Repeat>,
    pub(super) forks: Vec<Fork>,
    pub(super) registers: usize,
    pub(super) min_length: usize,
    /// The anchor with which every match starts.
    pub(super) anchor: Option<Anchor>,
    /// Passes the bytes at which no match starts.
    pub(super) gap: Skipper,
    pub(super) required: OnceCell<Option<Box<Required>>>,
    /// For UTF-8, and for text in which each character is one byte.
    pub(super) windows: [OnceCell<Option<Box<Window>>>; 2],
}

impl Program {
    pub fn new(mut draft: Draft) -> PyResult<Program> {
        let size = size_of::<Program>()
            + draft.ops.len() * (size_of::<Op>() + size_of::<ByteSet>())
            + draft.classes.len() * size_of::<Class>()
            + draft.runs.len() * size_of::<Run>()
            + draft.branches.len() * size_of::<Branch>()
            + draft.fork_tables as usize * size_of::<Fork>();
        check_room(size)?;
        heap::note_external(size);
        let classes: Vec<Class> = draft.classes.drain(..).map(|it| Class::new(it, draft.is_utf8)).collect();
        let viable = viable_bytes(&draft, &classes);
        let mut forks: Vec<Fork> =
            (0..draft.fork_tables).map(|_| Fork { ways: [0; END + 1], hurry: None }).collect();
        let mut runs = Vec::with_capacity(draft.runs.len());
        let leader = leading_op(&draft.ops);
        for (pc, &op) in draft.ops.iter().enumerate() {
            let (table, first, second) = match op {
                Op::Fork { first, second, table } => (table, first as usize, second as usize),
                Op::Look { after, table, .. } => (table, pc + 1, after as usize),
                Op::Repeat(repeat) => {
                    let Repeat { table, round, .. } = draft.repeats[repeat as usize];
                    (table, round as usize, pc + 1)
                }
                Op::Run(_) => {
                    runs.push(plan_run(&draft, &classes, runs.len(), pc, viable[pc + 1], leader == Some(pc)));
                    continue;
                }
                _ => continue,
            };
            forks[table as usize].ways = std::array::from_fn(|next| {
                (u8::from(viable[first].has(next)) * FIRST) | (u8::from(viable[second].has(next)) * SECOND)
            });
        }
        let branches: Vec<Branch> =
            draft.branches.into_iter().map(|arms| plan_branch(arms, &viable)).collect();
        let anchor = match draft.ops.iter().find(|op| !matches!(op, Op::Mark(_))) {
            Some(&Op::At(anchor)) => Some(anchor),
            _ => None,
        };
        let mut program = Program {
            ops: draft.ops,
            literals: draft.literals,
            classes,
            runs,
            branches,
            repeats: draft.repeats,
            forks,
            registers: draft.registers as usize,
            min_length: draft.min_length,
            anchor,
            gap: Skipper::new(ByteSet::BYTES - viable[0]),
            required: OnceCell::new(),
            windows: Default::default(),
        };
        for pc in 0..program.ops.len() as Pc {
            if let Op::Fork { first, second, table } = program.ops[pc as usize]
                && first.min(second) <= pc
            {
                program.forks[table as usize].hurry = plan_hurry(&program, pc, draft.is_utf8);
            }
        }
        Ok(program)
    }

    #[inline(always)]
    pub(super) fn class(&self, index: u32) -> &Class {
        &self.classes[index as usize]
    }
}

/// The first operation that takes any text, unless what follows can depend on where it started.
fn leading_op(ops: &[Op]) -> Option<usize> {
    if ops.iter().any(|op| matches!(op, Op::Reference { .. })) {
        return None;
    }
    ops.iter().position(|op| !matches!(op, Op::Mark(_) | Op::At(_) | Op::Peek { .. }))
}

/// Whether nothing from `pc` on can fail in a way that less text before it would mend.
fn is_final(ops: &[Op], pc: usize) -> bool {
    matches!(ops[pc..].iter().find(|op| !matches!(op, Op::Mark(_))), Some(Op::Succeed | Op::Cut(_)))
}

fn plan_run(draft: &Draft, classes: &[Class], run: usize, pc: usize, exits: ByteSet, is_first: bool) -> Run {
    let (index, count) = draft.runs[run];
    let class = &classes[index as usize];
    let has_choice =
        count.appetite == Appetite::Greedy && count.min < count.max && !is_final(&draft.ops, pc + 1);
    let overlap = if has_choice { class.possible() & exits } else { ByteSet::EMPTY };
    let narrow_overlap = if draft.is_utf8 { overlap - ByteSet::BEYOND_ASCII } else { overlap };
    let is_unlimited = count.max == UNLIMITED;
    Run {
        class: index,
        count,
        exits: exits.table(),
        exit_bytes: exits.few_bytes(),
        gives_back: [overlap, narrow_overlap].map(|overlap| overlap != ByteSet::EMPTY),
        hurry: (count.appetite == Appetite::Lazy && is_unlimited)
            .then(|| Box::new(Skipper::new(class.certain - exits))),
        is_leading: is_first && is_unlimited,
    }
}

fn plan_branch(arms: Vec<Pc>, sets: &[ByteSet]) -> Branch {
    let mut viable = [0; END + 1];
    for (nth, &arm) in arms.iter().enumerate() {
        sets[arm as usize].members().for_each(|next| viable[next] |= 1 << nth);
    }
    Branch { arms, viable }
}
