//! Lets a loop such as `(?:[^"\\]|\\.)*` pass its ordinary characters as a run does.
//!
//! For most bytes, a round of such a loop makes no choice and takes just that byte. Those bytes are found by following
//! the tables, once for each.

use smallvec::SmallVec;

use crate::engine::byte_set::{ByteSet, Skipper};
use crate::engine::operation::{Op, Pc};
use crate::engine::program::{FIRST, Program, SECOND};

/// The most operations to follow in one round.
const BUDGET: usize = 12;

pub(super) struct Hurry {
    /// The bytes that are each a round.
    pub rounds: Skipper,
    /// One if the rounds set groups. They all set the same, so it is enough to do the last in full.
    pub kept: usize,
}

type Marks = SmallVec<[u32; 4]>;

/// For the fork that closes a loop.
pub(super) fn plan_hurry(program: &Program, fork: Pc, is_utf8: bool) -> Option<Box<Hurry>> {
    let mut common: Option<Marks> = None;
    let is_round = |&byte: &usize| {
        plain_round(program, fork, byte)
            .is_some_and(|marks| *common.get_or_insert_with(|| marks.clone()) == marks)
    };
    let rounds = ByteSet::of((0..if is_utf8 { 0x80 } else { 0x100 }).filter(is_round));
    Some(Box::new(Hurry { rounds: Skipper::new(rounds), kept: usize::from(!common?.is_empty()) }))
}

/// The registers that a round sets, if it takes just `byte` and leaves no choice.
fn plain_round(program: &Program, fork: Pc, byte: usize) -> Option<Marks> {
    let (mut pc, mut has_taken, mut marks) = (fork, false, Marks::new());
    for _ in 0..BUDGET {
        pc = match program.ops[pc as usize] {
            _ if has_taken && pc == fork => return Some(marks),
            Op::Jump(target) => target,
            Op::Mark(register) => {
                marks.push(2 * register + u32::from(has_taken));
                pc + 1
            }
            _ if has_taken => return None,
            Op::Fork { first, second, table } => match program.forks[table as usize].ways[byte] {
                FIRST => first,
                SECOND => second,
                _ => return None,
            },
            Op::Branch(branch) => {
                let branch = &program.branches[branch as usize];
                let arms = Some(branch.viable[byte]).filter(|arms| arms.is_power_of_two())?;
                branch.arms[arms.trailing_zeros() as usize]
            }
            Op::Look { after, table, is_wanted: false, .. }
                if program.forks[table as usize].ways[byte] & FIRST == 0 =>
            {
                after
            }
            Op::Peek { class, is_behind: false, is_wanted }
                if program.class(class).certain.has(byte) == is_wanted =>
            {
                pc + 1
            }
            Op::Class(class) if program.class(class).certain.has(byte) => {
                has_taken = true;
                pc + 1
            }
            _ => return None,
        };
    }
    None
}
