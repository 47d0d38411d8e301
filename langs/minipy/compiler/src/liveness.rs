//! Which registers matter at each instruction, so that traces and suspended generators can forget the others.

use tracewright::support::{self, Effects};

use crate::flow::{MAX_TRACKED, RegisterSets, assign};
use crate::{Code, Instr, Reg};

/// For each instruction, the registers that may be read before they are next written, and the variables that may be
/// bound. A variable keeps its value alive, and shows it to whoever looks at the frame.
pub struct Liveness {
    read_later: support::Liveness,
    bound: RegisterSets,
}

impl Liveness {
    /// Takes time, and only hot code and generators need it: compute it on first use.
    pub fn of(code: &Code) -> Self {
        let steps = (0..code.instructions.len() + code.handlers.len()).map(|step| effects_of(code, step));
        Self { read_later: support::Liveness::new(steps), bound: bound_variables(code) }
    }

    /// Whether `register` matters just before the instruction at `pc`.
    pub fn is_live(&self, pc: u32, register: Reg) -> bool {
        usize::from(register) >= MAX_TRACKED
            || self.bound.contains(pc as usize, register)
            || self.read_later.is_live(pc, register)
    }
}

/// The steps are the instructions, and then one for each handler, which puts the exception in its register.
///
/// Any instruction is taken to be able to raise, as an interrupt may come at any of them. One that raises or jumps
/// writes nothing, so both are escapes.
fn effects_of(code: &Code, step: usize) -> Effects {
    let count = code.instructions.len();
    let Some(&instruction) = code.instructions.get(step) else {
        let handler = code.handlers[step - count];
        return Effects {
            writes: vec![handler.exception],
            successors: vec![handler.target],
            ..Effects::default()
        };
    };
    let access = instruction.access(code);
    let handler = code.handler_index(step as u32).map(|index| count + index);
    Effects {
        reads: access.reads().collect(),
        writes: access.writes().collect(),
        successors: if instruction.falls_through() { vec![step as u32 + 1] } else { Vec::new() },
        escapes: instruction.target(step).into_iter().chain(handler).map(|to| to as u32).collect(),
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
