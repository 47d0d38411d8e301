//! When each value is next wanted, and when it dies. Positions are indices of instructions.
//!
//! A *use* is an operand. An exit keeps a value alive but is no use, since any location serves it. A value
//! from before the loop that the loop needs never dies, and after its last use it is next wanted in the next
//! round, at a position past the end.

use super::instruction::{Kind, Need, Program};
use super::registers::RegisterSet;
use crate::ir::OpId;
use smallvec::{SmallVec, smallvec};

/// The next use of a value that has none.
pub(super) const NEVER: u32 = u32::MAX;

pub(super) struct Liveness {
    pub label: Option<u32>,
    pub end: u32,
    /// For each value, the last position that needs it, or `end` if the next round does.
    pub last: Vec<Option<u32>>,
    pub first_use: Vec<u32>,
    /// For each operand of each instruction, the value's use after that instruction.
    pub next_use: Vec<SmallVec<[u32; 4]>>,
    /// The values from before the loop that it needs, with the number of their uses in it.
    pub invariants: Vec<(OpId, u32)>,
    /// Each set of registers that instructions overwrite, and when. A time is twice the instruction's position,
    /// less 1 if the registers are lost before the operands are read.
    clobbers: Vec<(RegisterSet, Vec<u32>)>,
}

impl Liveness {
    pub fn of(program: &Program) -> Liveness {
        let count = program.values.len();
        let end = program.instructions.len() as u32;
        let label = program.instructions.iter().position(|each| each.kind == Kind::Label).map(|at| at as u32);
        let mut last = vec![None; count];
        let mut clobbers: Vec<(RegisterSet, Vec<u32>)> = Vec::new();
        let mut upcoming = vec![NEVER; count];
        let mut uses_in_loop = vec![0; count];
        let mut of_loop = vec![false; count];
        for param in &program.params {
            of_loop[param.index()] = true;
        }

        for (instruction, position) in program.instructions.iter().zip(0..) {
            let round = label.filter(|&label| label < position).map(|label| end - label);
            for operand in instruction.operands.iter().filter(|operand| operand.need != Need::Immediate) {
                let value = operand.value.index();
                last[value] = Some(position);
                let wants_register = matches!(operand.need, Need::Register | Need::Flexible);
                if let Some(round) = round
                    && !of_loop[value]
                    && (wants_register || program.values[value].constant.is_none())
                {
                    upcoming[value] = upcoming[value].min(position + round);
                    uses_in_loop[value] += 1;
                }
            }
            for value in program.live_at(instruction).iter() {
                last[value.index()] = Some(position);
            }
            if let Some(result) = instruction.result {
                of_loop[result.index()] = round.is_some();
            }
            if !instruction.clobbers.is_empty() {
                // A call reads its operands before it overwrites anything, so they may be in these registers. Any
                // other instruction counts as overwriting them half a step earlier, which keeps its operands out of
                // them.
                let at = 2 * position - u32::from(!instruction.kind.is_call() && position > 0);
                match clobbers.iter_mut().find(|(set, _)| *set == instruction.clobbers) {
                    Some((_, positions)) => positions.push(at),
                    None => clobbers.push((instruction.clobbers, vec![at])),
                }
            }
        }

        let mut invariants = Vec::new();
        for value in 0..count {
            let worth_keeping = program.values[value].constant.is_none() || uses_in_loop[value] > 0;
            if label.is_some() && last[value] > label && !of_loop[value] && worth_keeping {
                last[value] = Some(end);
                invariants.push((OpId(value as u32), uses_in_loop[value]));
            }
        }

        let mut next_use = vec![smallvec![]; end as usize];
        for (position, instruction) in program.instructions.iter().enumerate().rev() {
            next_use[position] =
                instruction.operands.iter().map(|each| upcoming[each.value.index()]).collect();
            for operand in instruction.operands.iter().filter(|operand| operand.need != Need::Immediate) {
                upcoming[operand.value.index()] = position as u32;
            }
        }
        Liveness { label, end, last, first_use: upcoming, next_use, invariants, clobbers }
    }

    pub fn outlives(&self, value: OpId, position: u32) -> bool {
        self.last[value.index()] > Some(position)
    }

    /// The registers that are overwritten after `position` while the value still lives.
    pub fn crossed(&self, value: OpId, position: u32) -> RegisterSet {
        let last = self.last[value.index()].unwrap_or(0);
        let within = |positions: &[u32]| {
            positions
                .get(positions.partition_point(|&at| at <= 2 * position))
                .is_some_and(|&at| at < 2 * last)
        };
        self.clobbers.iter().filter(|(_, at)| within(at)).fold(RegisterSet::EMPTY, |all, &(set, _)| all | set)
    }
}
