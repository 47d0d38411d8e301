//! Chooses which values are in registers at the head of a loop, and puts them back there at the back edge.
//!
//! A value that is given such a register is *pinned*. The first attempt pins as many as fit. If the body then has
//! to evict one, the loop would reload it in every round for nothing. So that value is *demoted*: the body is
//! allocated again with the value in a slot from the start.

use super::allocate::{Allocator, Head, Step};
use super::instruction::{Kind, Placed};
use super::liveness::NEVER;
use super::registers::{Home, Location, Register, RegisterSet};
use crate::ir::{OpId, Opcode};
use std::cmp::Reverse;

const ATTEMPTS: usize = 3;

/// If a loop starts with a `poll`, lets its back edge do the polling.
pub(super) fn rotate(steps: &mut Vec<Step>) {
    let is = |step: &Step, kind| matches!(step, Step::Run(placed) if placed.kind == kind);
    let head =
        steps.windows(2).position(|pair| is(&pair[0], Kind::Label) && is(&pair[1], Kind::Op(Opcode::Poll)));
    if let (Some(head), Some(Step::Run(last @ Placed { kind: Kind::Repeat, .. }))) = (head, steps.last_mut())
    {
        last.kind = Kind::PollAndRepeat;
        steps.swap(head, head + 1);
        steps.insert(head, Step::Run(Placed::bare(Kind::Recheck)));
    }
}

/// A value that is live at the head of the loop.
struct Candidate {
    value: OpId,
    /// The value that it comes from: itself, unless it is a parameter.
    first: OpId,
    /// The registers that are overwritten while it lives, as by a call.
    crossed: RegisterSet,
    demoted: bool,
}

impl Candidate {
    fn is_param(&self) -> bool {
        self.value != self.first
    }
}

impl Allocator<'_> {
    /// Allocates from the label to the end.
    pub fn run_loop(&mut self, label: u32) {
        let mut candidates = self.candidates(label);
        let state = self.state.clone();
        let lengths = (self.output.steps.len(), self.output.guards.len(), self.output.homes.len());
        for attempt in 1..=ATTEMPTS {
            self.position = label;
            let (params, invariants) = self.enter_loop(&candidates, attempt > 1);
            self.run(label + 1..self.liveness.end - 1);
            if attempt == ATTEMPTS || self.state.unpinned.is_empty() {
                return self.close_loop(&params, &invariants);
            }
            for candidate in candidates.iter_mut().filter(|each| self.state.unpinned.contains(&each.value)) {
                candidate.demoted = true;
            }
            self.state.clone_from(&state);
            self.output.steps.truncate(lengths.0);
            self.output.guards.truncate(lengths.1);
            self.output.homes.truncate(lengths.2);
        }
    }

    /// Parameters and invariants, with those that gain most from a register first.
    fn candidates(&self, label: u32) -> Vec<Candidate> {
        let (program, liveness) = (self.program, self.liveness);
        let firsts = &program.instructions[label as usize].operands;
        let mut ranked = Vec::new();
        for (&value, first) in program.params.iter().zip(firsts) {
            let first_use = liveness.first_use[value.index()];
            ranked.push((
                (if first_use == NEVER { 3 } else { 0 }, Reverse(NEVER - first_use)),
                value,
                first.value,
            ));
        }
        for &(value, uses) in &liveness.invariants {
            let rank = if uses == 0 { 4 } else { 1 + u8::from(self.is_constant(value)) };
            ranked.push(((rank, Reverse(uses)), value, value));
        }
        ranked.sort_unstable();
        let candidate = |((rank, _), value, first)| {
            let crossed = liveness.crossed(value, label);
            // Ranks 3 and 4 are values that only exits need. If such a value lives across a call (which overwrites
            // more than two registers), it is not worth one of the few callee-saved registers.
            Candidate { value, first, crossed, demoted: rank >= 3 && crossed.iter().nth(2).is_some() }
        };
        ranked.into_iter().map(candidate).collect()
    }

    /// The register of each candidate at the head, if it gets one.
    fn choose_registers(&self, candidates: &[Candidate]) -> Vec<Option<Register>> {
        let held: RegisterSet = candidates.iter().filter_map(|each| self.register_of(each.first)).collect();
        let body = &self.program.instructions[self.position as usize..];
        let has_calls = body.iter().any(|each| matches!(each.kind, Kind::Call { .. }));
        let mut free = self.registers.allocatable;
        let choose = |candidate: &Candidate| {
            let class = free & self.class_of(candidate.value);
            let is_used = self.state.next_use[candidate.value.index()] != NEVER;
            let current = self.register_of(candidate.first).map_or(RegisterSet::EMPTY, RegisterSet::only);
            let allowed = match candidate {
                Candidate { demoted: true, .. } => RegisterSet::EMPTY,
                _ if candidate.is_param() => class.preferring(!candidate.crossed),
                _ if is_used => class & !candidate.crossed,
                _ => class & !candidate.crossed & current,
            };
            let spare = if candidate.crossed.is_empty() { self.registers.caller_saved } else { allowed };
            let allowed = if has_calls { allowed.preferring(spare) } else { allowed };
            let register = allowed.preferring(current).preferring(!held).first()?;
            free.remove(register);
            Some(register)
        };
        candidates.iter().map(choose).collect()
    }

    /// Sets up the head. Gives the locations of the parameters, and the invariants that have registers.
    fn enter_loop(
        &mut self,
        candidates: &[Candidate],
        is_tight: bool,
    ) -> (Vec<Location>, Vec<(OpId, Register)>) {
        let program = self.program;
        let label = &program.instructions[self.position as usize];
        self.pass_uses(label);
        let chosen = self.choose_registers(candidates);
        let exposes =
            program.instructions[self.position as usize..].iter().any(|each| each.exposes.is_some());
        for (candidate, register) in candidates.iter().zip(&chosen) {
            // An invariant that the body may evict or expose gets its slot now, before the loop, or it would be
            // stored in each round.
            if !candidate.is_param() && (register.is_none() || is_tight || exposes) {
                self.back_up(candidate.value);
            }
        }

        let sources: Vec<_> = candidates.iter().map(|candidate| self.locate(candidate.first)).collect();
        self.release_dead(label.operands.iter().map(|operand| operand.value));
        for register in (self.registers.allocatable & !self.state.free).iter() {
            self.state.homes[self.state.occupants[register.index()].index()].set_register(None);
        }
        self.state.free = self.registers.allocatable;
        let (mut copies, mut invariants) = (Vec::new(), Vec::new());
        for ((candidate, register), source) in candidates.iter().zip(chosen).zip(sources) {
            let location = match register {
                Some(register) => Location::Register(register),
                None if candidate.is_param() => Location::Slot(self.free_slot()),
                None => continue,
            };
            copies.push((location, source));
            self.settle(candidate.value, Home::at(location));
            let is_used = self.liveness.first_use[candidate.value.index()] != NEVER;
            self.state.pinned[candidate.value.index()] =
                register.is_some() && !(candidate.is_param() && is_used);
            if let Some(register) = register
                && !candidate.is_param()
            {
                invariants.push((candidate.value, register));
            }
        }
        self.copy_all(copies);

        let params: Vec<_> = program.params.iter().map(|&param| self.locate(param)).collect();
        self.output.steps.push(Step::Run(Placed {
            operands: params[..].into(),
            origin: label.origin,
            ..Placed::bare(Kind::Label)
        }));
        let constant =
            |&(value, register): &(OpId, Register)| Some((register, program.values[value.index()].constant?));
        self.output.head = Head {
            homes: program.rejoined.iter().map(|value| self.state.homes[value.index()]).collect(),
            constants: invariants.iter().filter_map(constant).collect(),
        };
        debug_assert!(
            program.rejoined.is_empty()
                || candidates
                    .iter()
                    .all(|each| self.is_constant(each.value) || program.rejoined.contains(&each.value)),
            "the loop needs a value that its exits do not carry"
        );
        self.state.reserved = self.registers.allocatable & !self.state.free;
        self.release_dead(program.params.iter().copied());
        let repeat = &program.instructions[self.liveness.end as usize - 1];
        if repeat.kind == Kind::Repeat {
            for (operand, &location) in repeat.operands.iter().zip(&params) {
                self.state.hints[operand.value.index()] = Some(location);
            }
        }
        for &(value, register) in &invariants {
            self.state.hints[value.index()] = Some(Location::Register(register));
        }
        self.spread_hints(self.position + 1);
        (params, invariants)
    }

    fn close_loop(&mut self, params: &[Location], invariants: &[(OpId, Register)]) {
        let last = self.liveness.end - 1;
        let repeat = &self.program.instructions[last as usize];
        if repeat.kind != Kind::Repeat {
            return self.run(last..last + 1);
        }
        let carried = params.iter().copied().zip(repeat.operands.iter().map(|operand| operand.value));
        let restored = invariants.iter().map(|&(value, register)| (Location::Register(register), value));
        let copies = carried.chain(restored).map(|(to, value)| (to, self.source_for(to, value)));
        self.copy_all(copies.collect());
        self.output.steps.push(Step::Run(Placed { operands: params.into(), ..Placed::bare(Kind::Repeat) }));
    }
}
