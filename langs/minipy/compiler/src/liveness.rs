//! Which registers matter at each instruction, so that traces can forget the others.

use crate::flow::{RegisterSets, assign, unite};
use crate::{Code, Instr, Reg};

/// For each instruction, the registers that may be read before they are next written, and the variables that may be
/// bound. A variable keeps its value alive, and shows it to whoever looks at the frame.
///
/// Any instruction is taken to be able to raise, as an interrupt may come at any of them.
pub struct Liveness(RegisterSets);

impl Liveness {
    /// Takes time, and only hot code needs it: compute it on first use.
    pub fn of(code: &Code) -> Self {
        let mut sets = RegisterSets::new(code.instructions.len(), code.register_count.into());
        let (mut live, mut caught) = (sets.scratch(), sets.scratch());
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
                changed |= sets.add(pc, &live);
            }
        }
        let bound = bound_variables(code);
        (0..code.instructions.len()).for_each(|pc| _ = sets.add(pc, bound.at(pc)));
        Self(sets)
    }

    /// Whether `register` matters just before the instruction at `pc`.
    pub fn is_live(&self, pc: u32, register: Reg) -> bool {
        self.0.may_contain(pc as usize, register)
    }
}

/// For each instruction, the named registers that may hold a value.
fn bound_variables(code: &Code) -> RegisterSets {
    let mut sets = RegisterSets::new(code.instructions.len(), code.locals.len());
    let mut bound = sets.scratch();
    (0..code.parameters.count()).for_each(|parameter| assign(&mut bound, parameter, true));
    sets.add(0, &bound);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (pc, &instruction) in code.instructions.iter().enumerate() {
            bound.copy_from_slice(sets.at(pc));
            let mut flow = |to: usize, bound: &[u64]| changed |= sets.add(to, bound) && to <= pc;
            let handler = code.handler_at(pc as u32).map(|handler| handler.target as usize);
            handler.into_iter().chain(instruction.target(pc)).for_each(|to| flow(to, &bound));
            for register in
                instruction.access(code).writes().filter(|&it| usize::from(it) < code.locals.len())
            {
                assign(&mut bound, register, !matches!(instruction, Instr::Clear { .. }));
            }
            if instruction.falls_through() {
                flow(pc + 1, &bound);
            }
        }
    }
    sets
}
