//! Which registers matter at each instruction, so that traces can forget the others.

use crate::flow::{RegisterSets, assign, unite};
use crate::{Code, Reg};

/// For each instruction, the registers that may be read before they are next written.
///
/// Any instruction is taken to be able to raise, as an interrupt may come at any of them.
pub struct Liveness(RegisterSets);

impl Liveness {
    /// Takes time, and only hot code needs it: compute it on first use.
    pub fn of(code: &Code) -> Self {
        let mut sets = RegisterSets::new(code.instructions.len(), code.register_count.into());
        let (mut live, mut caught, mut always) = (sets.scratch(), sets.scratch(), sets.scratch());
        for (register, local) in (0..).zip(&code.locals) {
            let is_held = local.is_held && !code.sites.is_empty() || register == 0 && code.has_namespace;
            assign(&mut always, register, is_held || code.inspects_locals || code.expects_inspection);
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (pc, instruction) in code.instructions.iter().enumerate().rev() {
                let access = instruction.access(code);
                live.fill(0);
                if instruction.falls_through() {
                    unite(&mut live, sets.at(pc + 1));
                    access.writes().for_each(|register| assign(&mut live, register, false));
                }
                if let Some(target) = instruction.target(pc) {
                    unite(&mut live, sets.at(target));
                }
                if let Some(handler) = code.handler_at(pc as u32) {
                    caught.copy_from_slice(sets.at(handler.target as usize));
                    assign(&mut caught, handler.exception, false);
                    unite(&mut live, &caught);
                }
                access.reads().for_each(|register| assign(&mut live, register, true));
                unite(&mut live, &always);
                changed |= sets.add(pc, &live);
            }
        }
        Self(sets)
    }

    /// Whether `register` matters just before the instruction at `pc`.
    pub fn is_live(&self, pc: u32, register: Reg) -> bool {
        self.0.may_contain(pc as usize, register)
    }
}
