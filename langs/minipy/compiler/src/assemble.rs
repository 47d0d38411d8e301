//! Lays out instructions that refer to labels, and builds the tables that refer to positions.

use ruff_text_size::TextRange;

use crate::source::Source;
use crate::{Code, Handler, Instr, Position, Reg};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Label(usize);

/// Where exceptions go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Catch {
    pub label: Label,
    pub exception: Reg,
}

pub(crate) struct Pending {
    pub instruction: Instr,
    pub target: Option<Label>,
    pub range: TextRange,
    pub is_implied: bool,
    pub catch: Option<Catch>,
}

/// A conditional jump over more instructions than this takes three: itself and two plain jumps. So any
/// other fits in 16 bits, even if all that it skips has tripled.
const NEAR: usize = u16::MAX as usize / 3;

#[derive(Default)]
pub(crate) struct Assembler {
    pub pending: Vec<Pending>,
    labels: Vec<usize>,
}

impl Assembler {
    pub fn label(&mut self) -> Label {
        self.labels.push(usize::MAX);
        Label(self.labels.len() - 1)
    }

    pub fn place(&mut self, label: Label) {
        self.labels[label.0] = self.pending.len();
    }

    /// Fills in `code`, whose sites hold indices of pending instructions until now.
    pub fn finish(self, code: &mut Code, source: &Source) {
        let is_far = |index: usize| {
            let Pending { mut instruction, target, .. } = self.pending[index];
            instruction.skip_mut().is_some()
                && target.is_some_and(|label| self.labels[label.0] - index > NEAR)
        };
        let mut starts = vec![0];
        for index in 0..self.pending.len() {
            starts.push(starts[index] + if is_far(index) { 3 } else { 1 });
        }
        let resolve = |label: Label| starts[self.labels[label.0]];
        for (index, pending) in self.pending.iter().enumerate() {
            let (start, end) = (starts[index], starts[index + 1]);
            code.instructions.push(pending.instruction);
            if let Some(label) = pending.target {
                if is_far(index) {
                    code.instructions
                        .extend([end, resolve(label)].map(|to| Instr::Jump { target: to as u32 }));
                }
                code.instructions[start]
                    .set_target(start, if is_far(index) { start + 2 } else { resolve(label) });
            }
            code.positions
                .resize(end, Position { is_implied: pending.is_implied, ..source.position(pending.range) });
            let Some(Catch { label, exception }) = pending.catch else { continue };
            let (start, end, target) = (start as u32, end as u32, resolve(label) as u32);
            match code.handlers.last_mut() {
                Some(last) if last.end == start && self.pending[index - 1].catch == pending.catch => {
                    last.end = end
                }
                _ => code.handlers.push(Handler { start, end, target, exception }),
            }
        }
        for site in &mut code.sites {
            site.pc = starts[site.pc as usize] as u32;
            site.resume
                .iter_mut()
                .for_each(|resume| resume.yield_pc = starts[resume.yield_pc as usize] as u32);
        }
    }
}
