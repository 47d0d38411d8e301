//! A debugger's jump to another line.
//!
//! It is safe if each temporary that the target may read holds what it would have held there. That is so when the same
//! instruction has filled it on the way to both places: the start of a loop, a `with` or a handler that is around both.

use crate::{Code, Instr, Liveness, Reg};

/// Where to go, and what to put right on the way.
pub struct Leap {
    pub pc: u32,
    /// The register of the exception that was being handled outside the handlers that are left.
    pub restored: Option<Reg>,
    /// The variables that the target may read without a check.
    pub needed: Vec<Reg>,
}

/// What has filled a register.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Instruction(usize),
    Exception,
}

impl Code {
    /// The temporaries that may be read from `pc` on, each with what last wrote it in the order of the text.
    fn temporaries_at(&self, pc: usize, liveness: &Liveness) -> Vec<(Reg, Option<Origin>)> {
        let origin = |register: Reg| {
            (0..=pc).rev().find_map(|at| {
                let is_caught =
                    self.handlers.iter().any(|it| it.target as usize == at && it.exception == register);
                let instruction = self.instructions[at];
                // Clean-up for an early way out is in the middle of the block that it ends.
                let writes = at < pc
                    && !matches!(instruction, Instr::Clear { .. })
                    && instruction.access(self).writes().any(|written| written == register);
                if writes { Some(Origin::Instruction(at)) } else { is_caught.then_some(Origin::Exception) }
            })
        };
        let temporaries = self.locals.len() as Reg..self.register_count;
        temporaries.filter(|&it| liveness.is_live(pc as u32, it)).map(|it| (it, origin(it))).collect()
    }

    /// The leap from the instruction at `from` to the first line with code from `line` on, or why there is none.
    pub fn leap(&self, from: u32, line: u32) -> Result<Leap, String> {
        if line < self.first_line {
            return Err(format!("line {line} comes before the current code block"));
        }
        let line_at = |pc: usize| Some(self.positions[pc]).filter(|it| !it.is_implied).map(|it| it.line);
        let all = 0..self.instructions.len();
        let Some(line) = all.clone().filter_map(line_at).filter(|&found| found >= line).min() else {
            return Err(format!("line {line} comes after the current code block"));
        };
        let liveness = Liveness::of(self);
        let here = self.temporaries_at(from as usize, &liveness);
        let made_by = |origin: Option<Origin>| match origin {
            Some(Origin::Instruction(pc)) => Some(self.instructions[pc]),
            _ => None,
        };
        // A `finally` block has several copies. The one that leaves the fewest blocks is the one that is meant.
        let (mut refusal, mut best) = ("incompatible stacks", None::<(usize, usize, Option<Reg>)>);
        for pc in all.filter(|&pc| line_at(pc) == Some(line) && (pc == 0 || line_at(pc - 1) != Some(line))) {
            let there = self.temporaries_at(pc, &liveness);
            match there.iter().find(|&it| !here.contains(it)).map(|it| (it.1, made_by(it.1))) {
                Some((_, Some(Instr::ForPrepare { .. } | Instr::Async { .. }))) => {
                    refusal = "can't jump into the body of a for loop";
                }
                Some((Some(Origin::Exception), _) | (_, Some(Instr::EnterHandler { .. }))) => {
                    refusal = "can't jump into an 'except' block as there's no exception";
                }
                Some(_) => {}
                None if best.is_some_and(|best| best.0 >= there.len()) => {}
                None => {
                    let mut left = here.iter().filter(|&it| !there.contains(it));
                    let restored = left.find(|it| matches!(made_by(it.1), Some(Instr::EnterHandler { .. })));
                    best = Some((there.len(), pc, restored.map(|it| it.0)));
                }
            }
        }
        let (_, pc, restored) = best.ok_or(refusal)?;
        Ok(Leap { pc: pc as u32, restored, needed: self.surely_bound(pc) })
    }
}
