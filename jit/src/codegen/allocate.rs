//! Register allocation: one forward pass that evicts the value whose next use is furthest away.
//!
//! A trace has no joins but its loop head, so a value is stored at most once, when it is first evicted, and
//! its slot stays valid until it dies. Constants are never stored. Exits take values wherever they are.

use super::instruction::{Instruction, Kind, Need, Placed, Program};
use super::liveness::{Liveness, NEVER};
use super::moves;
use super::registers::{Home, Location, Register, RegisterSet, Registers, Slot};
use crate::ir::OpId;

#[derive(Clone, Debug)]
pub(super) enum Step {
    Copy {
        to: Location,
        from: Location,
    },
    /// One for each instruction, in order.
    Run(Placed),
}

#[derive(Default)]
pub(super) struct Allocation {
    pub steps: Vec<Step>,
    /// For each guard, its operation and where the homes of its live values start.
    pub guards: Vec<(OpId, u32)>,
    pub homes: Vec<Home>,
    pub slots: u32,
    pub head: Head,
}

/// What a loop expects where as a round starts.
#[derive(Clone, Default)]
pub(super) struct Head {
    /// For each of [`Program::rejoined`].
    pub homes: Vec<Home>,
    pub constants: Vec<(Register, u64)>,
}

/// What is where, at one point of the trace.
#[derive(Clone)]
pub(super) struct State {
    pub homes: Vec<Home>,
    pub next_use: Vec<u32>,
    pub occupants: [OpId; 64],
    pub free: RegisterSet,
    /// A bit for each slot that is taken.
    pub taken_slots: Vec<u64>,
    pub slots: u32,
    /// Where a value will have to be, and so is best put at once.
    pub hints: Vec<Option<Location>>,
    /// The registers that the end of the trace fills, which other values should leave alone.
    pub reserved: RegisterSet,
    /// The values that the loop head expects in registers, and that are still there.
    pub pinned: Vec<bool>,
    /// Values that lost their register while pinned.
    pub unpinned: Vec<OpId>,
}

pub(super) struct Allocator<'a> {
    pub program: &'a Program,
    pub registers: &'a Registers,
    pub liveness: &'a Liveness,
    pub state: State,
    pub output: Allocation,
    pub position: u32,
}

/// Allocates a program whose frame already has so many slots.
pub(super) fn allocate(program: &Program, registers: &Registers, slots: u32) -> Allocation {
    let liveness = Liveness::of(program);
    let count = program.values.len();
    let state = State {
        homes: vec![Home::NOWHERE; count],
        next_use: liveness.first_use.clone(),
        occupants: [OpId(0); 64],
        free: registers.allocatable,
        taken_slots: Vec::new(),
        slots,
        hints: vec![None; count],
        reserved: RegisterSet::EMPTY,
        pinned: vec![false; count],
        unpinned: Vec::new(),
    };
    let steps = Vec::with_capacity(program.instructions.len() * 5 / 4);
    let output = Allocation { steps, ..Allocation::default() };
    let mut allocator = Allocator { program, registers, liveness: &liveness, state, output, position: 0 };
    for (&home, input) in program.inputs.iter().zip((0..).map(OpId)) {
        allocator.settle(input, home);
        if liveness.last[input.index()].is_none() {
            allocator.release(input);
        }
    }
    allocator.spread_hints(0);
    if let Some(last) = program.instructions.last() {
        let fixed = last.operands.iter().filter_map(|operand| match operand.need {
            Need::Fixed(Location::Register(register)) => Some(register),
            _ => None,
        });
        allocator.state.reserved = fixed.collect();
    }
    match liveness.label {
        Some(label) => {
            allocator.run(0..label);
            allocator.run_loop(label);
        }
        None => allocator.run(0..liveness.end),
    }
    Allocation { slots: allocator.state.slots, ..allocator.output }
}

impl Allocator<'_> {
    pub fn run(&mut self, positions: std::ops::Range<u32>) {
        for position in positions {
            self.position = position;
            self.instruction(&self.program.instructions[position as usize]);
        }
    }

    /// Sets the hints, working backwards from the end to `start`. An operand that must be in a fixed place is
    /// hinted there. One that shares its register with the result takes the result's hint.
    pub fn spread_hints(&mut self, start: u32) {
        let hints = &mut self.state.hints;
        for position in (start..self.liveness.end).rev() {
            let instruction = &self.program.instructions[position as usize];
            let inherited = instruction.result.and_then(|result| hints[result.index()]);
            for (index, operand) in instruction.operands.iter().enumerate() {
                let hint = match operand.need {
                    Need::Fixed(location) => Some(location),
                    _ if index == 0 && instruction.shared > 0 => inherited,
                    _ => None,
                };
                if hint.is_some() && !self.liveness.outlives(operand.value, position) {
                    hints[operand.value.index()] = hint;
                }
            }
        }
    }

    fn instruction(&mut self, instruction: &Instruction) {
        // A walk of the stack during the call cannot find registers that the callee has saved, so each exposed
        // value needs a slot. The slot stays taken until the guard after the call, whose exit keeps the value live.
        for value in self.program.exposed_by(instruction) {
            self.back_up(value);
        }
        let is_jump = matches!(instruction.kind, Kind::Jump { .. } | Kind::Restart);
        let (operands, busy) = if instruction.kind.is_call() || is_jump {
            (self.fix_operands(instruction), RegisterSet::EMPTY)
        } else {
            self.fetch_operands(instruction)
        };
        let result = instruction.result.map(|result| (result, self.choose_result(instruction, result, busy)));

        let live = self.program.live_at(instruction);
        let guard = instruction.exit.map(|(op, _)| {
            self.output.guards.push((op, self.output.homes.len() as u32));
            self.output.homes.extend(live.iter().map(|value| self.state.homes[value.index()]));
            self.output.guards.len() as u32 - 1
        });
        let kind = instruction.kind;
        self.output.steps.push(Step::Run(Placed {
            kind,
            operands,
            result: result.map(|pair| pair.1),
            guard,
            origin: instruction.origin,
        }));

        self.release_dead(
            instruction.operands.iter().map(|operand| operand.value).chain(live.iter().copied()),
        );
        if let Some((value, register)) = result {
            self.occupy(value, register);
            self.release_dead([value]);
        }
    }

    /// Notes that the operands of the current instruction have been used.
    pub fn pass_uses(&mut self, instruction: &Instruction) {
        for (operand, &next) in
            instruction.operands.iter().zip(&self.liveness.next_use[self.position as usize])
        {
            self.state.next_use[operand.value.index()] = next;
        }
    }

    /// Puts the operands of a call or jump in their places, and saves what must outlive it.
    fn fix_operands(&mut self, instruction: &Instruction) -> smallvec::SmallVec<[Location; 3]> {
        let place = |need| match need {
            Need::Fixed(location) => location,
            _ => unreachable!("the operands of calls and jumps are fixed"),
        };
        let moves: Vec<_> = instruction
            .operands
            .iter()
            .map(|operand| (place(operand.need), self.source_for(place(operand.need), operand.value)))
            .collect();
        self.pass_uses(instruction);
        self.vacate(instruction.clobbers, self.position + 1);
        self.copy_all(moves);
        self.release_dead(instruction.operands.iter().map(|operand| operand.value));
        instruction.operands.iter().map(|operand| place(operand.need)).collect()
    }

    /// Loads the operands that want registers. Also gives the registers that hold operands.
    fn fetch_operands(
        &mut self,
        instruction: &Instruction,
    ) -> (smallvec::SmallVec<[Location; 3]>, RegisterSet) {
        self.vacate(instruction.clobbers, self.position);
        let operands = || instruction.operands.iter().filter(|operand| operand.need != Need::Immediate);
        let mut busy: RegisterSet =
            operands().filter_map(|operand| self.register_of(operand.value)).collect();
        self.pass_uses(instruction);
        for operand in operands() {
            let value = operand.value;
            if self.register_of(value).is_some() {
                continue;
            }
            let allowed = self.class_of(value) & !busy & !instruction.clobbers;
            let worthwhile = operand.need == Need::Flexible
                && !self.is_constant(value)
                && self.state.next_use[value.index()] < self.liveness.end
                && !(allowed & self.state.free).is_empty();
            if operand.need == Need::Register || worthwhile {
                let register = self.take_register(value, allowed);
                self.copy(Location::Register(register), self.locate(value));
                self.occupy(value, register);
                busy.insert(register);
            }
        }
        let locations = instruction.operands.iter().map(|operand| {
            match (operand.need, self.program.values[operand.value.index()].constant) {
                (Need::Immediate, Some(bits)) => Location::Constant(bits),
                _ => self.locate(operand.value),
            }
        });
        (locations.collect(), busy)
    }

    /// A register for the result: a free one, or that of an operand which dies and may be shared.
    fn choose_result(&mut self, instruction: &Instruction, result: OpId, busy: RegisterSet) -> Register {
        let mut class = self.class_of(result);
        if matches!(instruction.kind, Kind::Call { .. }) {
            class = class & !RegisterSet::only(self.registers.second_result);
        }
        let (shared, others) =
            instruction.operands.split_at(instruction.operands.len().min(instruction.shared.into()));
        let dying = shared
            .iter()
            .filter(|operand| {
                operand.need != Need::Immediate && !self.liveness.outlives(operand.value, self.position)
            })
            .filter(|operand| others.iter().all(|other| other.value != operand.value))
            .filter_map(|operand| self.register_of(operand.value))
            .filter(|&register| class.contains(register));
        let dying: smallvec::SmallVec<[Register; 3]> = dying.collect();
        let available = self.state.free & class | dying.iter().copied().collect();
        let safe = available.preferring(!self.liveness.crossed(result, self.position));
        let hint = self.hinted_register(result);
        if hint.is_some_and(|hint| class.contains(hint) && !busy.contains(hint) && self.is_idle(hint)) {
            return self.take_register(result, class & !busy);
        }
        let wishes = hint.into_iter().chain(instruction.prefers).chain(dying);
        match { wishes }.find(|&register| safe.contains(register)) {
            Some(register) => register,
            None => self.take_register(result, class & !busy),
        }
    }

    fn hinted_register(&self, value: OpId) -> Option<Register> {
        match self.state.hints[value.index()] {
            Some(Location::Register(register)) => Some(register),
            _ => None,
        }
    }

    /// Whether a register can be taken at no cost: its value has a copy elsewhere, and will not be an operand
    /// again.
    fn is_idle(&self, register: Register) -> bool {
        let value = self.state.occupants[register.index()];
        !self.state.free.contains(register) && self.distance(value) == NEVER && self.has_backup(value)
    }

    /// Empties one of the allowed registers for a value, if none is free.
    fn take_register(&mut self, value: OpId, allowed: RegisterSet) -> Register {
        let safe = !self.liveness.crossed(value, self.position);
        let hint = self.hinted_register(value).filter(|&hint| allowed.preferring(safe).contains(hint));
        let mut free = allowed & self.state.free;
        if let Some(hint) = hint.filter(|&hint| free.contains(hint) || self.is_idle(hint)) {
            free = RegisterSet::only(hint);
        } else if (free & safe).is_empty() {
            free = free | (allowed & safe).iter().filter(|&register| self.is_idle(register)).collect();
        }
        let best =
            free.preferring(safe).preferring(!self.state.reserved).preferring(self.registers.caller_saved);
        let register = best.first().unwrap_or_else(|| {
            let urge = |register: &Register| {
                let occupant = self.state.occupants[register.index()];
                (self.distance(occupant), self.has_backup(occupant))
            };
            allowed.iter().max_by_key(urge).expect("an instruction leaves a register over")
        });
        if !self.state.free.contains(register) {
            self.evict(register);
        }
        register
    }

    /// The position of the value's next use, as far as keeping it in a register would help. A use in the next round
    /// counts only for a pinned value, as any other starts that round in its slot.
    fn distance(&self, value: OpId) -> u32 {
        let next = self.state.next_use[value.index()];
        if next >= self.liveness.end && !self.state.pinned[value.index()] { NEVER } else { next }
    }

    /// Moves the values that are needed from `needed_from` on out of these registers.
    fn vacate(&mut self, registers: RegisterSet, needed_from: u32) {
        let occupied = registers & !self.state.free;
        if occupied.is_empty() {
            return;
        }
        let mut values: Vec<_> =
            occupied.iter().map(|each| (self.state.occupants[each.index()], each)).collect();
        values.retain(|(value, _)| self.liveness.last[value.index()] >= Some(needed_from));
        values.sort_unstable_by_key(|&(value, _)| self.distance(value));
        for (value, register) in values {
            let refuges = self.state.free & self.class_of(value) & !registers;
            let safe = refuges.preferring(!self.liveness.crossed(value, self.position));
            match safe.preferring(!self.state.reserved).first() {
                Some(refuge) if self.distance(value) != NEVER && !self.is_constant(value) => {
                    self.copy(Location::Register(refuge), Location::Register(register));
                    self.state.free.insert(register);
                    self.occupy(value, refuge);
                }
                _ => self.evict(register),
            }
        }
    }

    fn evict(&mut self, register: Register) {
        let value = self.state.occupants[register.index()];
        self.back_up(value);
        self.state.homes[value.index()].set_register(None);
        self.state.free.insert(register);
        if std::mem::take(&mut self.state.pinned[value.index()]) {
            self.state.unpinned.push(value);
        }
    }

    fn has_backup(&self, value: OpId) -> bool {
        self.is_constant(value) || self.state.homes[value.index()].slot().is_some()
    }

    /// Makes sure that a value can do without its register.
    pub fn back_up(&mut self, value: OpId) {
        if !self.has_backup(value) {
            let slot = match self.state.hints[value.index()] {
                Some(Location::Slot(slot)) if !self.is_taken(slot) => slot,
                _ => self.free_slot(),
            };
            self.copy(Location::Slot(slot), self.locate(value));
            self.settle(value, Home::at(Location::Slot(slot)));
        }
    }

    fn is_taken(&self, slot: Slot) -> bool {
        self.state.taken_slots.get(slot.0 as usize / 64).is_some_and(|bits| bits >> (slot.0 % 64) & 1 == 1)
    }

    pub fn free_slot(&self) -> Slot {
        let taken = &self.state.taken_slots;
        let word = taken.iter().position(|&bits| bits != u64::MAX).unwrap_or(taken.len());
        Slot(word as u32 * 64 + taken.get(word).map_or(0, |bits| bits.trailing_ones()))
    }

    /// Records further copies of a value.
    pub fn settle(&mut self, value: OpId, home: Home) {
        if let Some(register) = home.register() {
            self.occupy(value, register);
        }
        if let Some(slot) = home.slot() {
            let state = &mut self.state;
            let word = slot.0 as usize / 64;
            state.taken_slots.resize(state.taken_slots.len().max(word + 1), 0);
            state.taken_slots[word] |= 1 << (slot.0 % 64);
            state.slots = state.slots.max(slot.0 + 1);
            state.homes[value.index()].set_slot(slot);
        }
    }

    pub fn occupy(&mut self, value: OpId, register: Register) {
        self.state.homes[value.index()].set_register(Some(register));
        self.state.occupants[register.index()] = value;
        self.state.free.remove(register);
    }

    pub fn release_dead(&mut self, values: impl IntoIterator<Item = OpId>) {
        for value in values {
            if !self.liveness.outlives(value, self.position) {
                self.release(value);
            }
        }
    }

    fn release(&mut self, value: OpId) {
        let home = std::mem::replace(&mut self.state.homes[value.index()], Home::NOWHERE);
        if let Some(register) = home.register() {
            self.state.free.insert(register);
        }
        if let Some(slot) = home.slot() {
            self.state.taken_slots[slot.0 as usize / 64] &= !(1 << (slot.0 % 64));
        }
    }

    fn copy(&mut self, to: Location, from: Location) {
        self.output.steps.push(Step::Copy { to, from });
    }

    pub fn copy_all(&mut self, copies: Vec<(Location, Location)>) {
        let registers = self.registers;
        moves::resolve(registers, copies, |to, from| self.copy(to, from));
    }

    pub fn locate(&self, value: OpId) -> Location {
        let constant = self.program.values[value.index()].constant.map(Location::Constant);
        self.state.homes[value.index()].best().or(constant).expect("a live value is somewhere")
    }

    /// Where to copy a value from, which is the destination itself if the value has its slot there.
    pub fn source_for(&self, to: Location, value: OpId) -> Location {
        if self.state.homes[value.index()].slot().map(Location::Slot) == Some(to) {
            to
        } else {
            self.locate(value)
        }
    }

    pub fn register_of(&self, value: OpId) -> Option<Register> {
        self.state.homes[value.index()].register()
    }

    pub fn is_constant(&self, value: OpId) -> bool {
        self.program.values[value.index()].constant.is_some()
    }

    pub fn class_of(&self, value: OpId) -> RegisterSet {
        let is_float = self.program.values[value.index()].is_float;
        self.registers.allocatable & if is_float { RegisterSet::FLOATS } else { RegisterSet::WORDS }
    }
}
