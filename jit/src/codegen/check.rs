//! Checks a register allocation by following which value each location holds. It shares no reasoning with the
//! allocator, and runs on every compilation of a debug build, so the back ends' fuzzer drives it.

use super::allocate::{Allocation, Step};
use super::instruction::{Instruction, Kind, Need, Placed, Program};
use super::registers::{Home, Location, RegisterSet, Registers};
use crate::ir::OpId;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Content {
    Value(OpId),
    Constant(u64),
}

type Checked = Result<(), &'static str>;

fn require(condition: bool, message: &'static str) -> Checked {
    if condition { Ok(()) } else { Err(message) }
}

struct Checker<'a> {
    program: &'a Program,
    registers: &'a Registers,
    allocation: &'a Allocation,
    /// The 64 registers, and then the slots.
    contents: Vec<Option<Content>>,
}

/// Gives the number of the first faulty step, and its fault.
pub(super) fn check(
    program: &Program,
    registers: &Registers,
    allocation: &Allocation,
) -> Result<(), (usize, &'static str)> {
    let contents = vec![None; 64 + allocation.slots as usize];
    let mut checker = Checker { program, registers, allocation, contents };
    for (&home, input) in program.inputs.iter().zip((0..).map(OpId)) {
        for location in copies(home) {
            checker.write(location, Some(Content::Value(input))).map_err(|fault| (0, fault))?;
        }
    }
    // For a loop: the step and the instruction just after the label, and the contents of the locations on which all
    // rounds so far agree there.
    let mut head = None;
    let (mut step, mut position) = (0, 0);
    while let Some(next) = allocation.steps.get(step) {
        let placed = match next {
            &Step::Copy { to, from } => checker.copy(to, from).map(|()| None),
            Step::Run(placed) => checker.run(&program.instructions[position], placed).map(|()| Some(placed)),
        };
        let placed = placed.map_err(|fault| (step, fault))?;
        (step, position) = (step + 1, position + usize::from(placed.is_some()));
        match (placed, &mut head) {
            (Some(Placed { kind: Kind::Label, operands, .. }), _) => {
                head = Some((step, position, operands, checker.contents.clone()));
            }
            (
                Some(Placed { kind: Kind::Repeat, operands, .. }),
                Some((first_step, first_position, params, known)),
            ) => {
                require(operands == *params, "the parameters have moved").map_err(|fault| (step, fault))?;
                let agreed =
                    known.iter().zip(&checker.contents).map(|(&old, &new)| old.filter(|_| old == new));
                let agreed: Vec<_> = agreed.collect();
                if agreed != *known {
                    (step, position) = (*first_step, *first_position);
                    checker.contents.clone_from(&agreed);
                    *known = agreed;
                }
            }
            _ => {}
        }
    }
    require(position == program.instructions.len(), "instructions are missing").map_err(|fault| (step, fault))
}

fn copies(home: Home) -> impl Iterator<Item = Location> {
    home.register().map(Location::Register).into_iter().chain(home.slot().map(Location::Slot))
}

impl Checker<'_> {
    fn read(&self, location: Location) -> Option<Content> {
        match location {
            Location::Register(register) => self.contents[register.index()],
            Location::Slot(slot) => *self.contents.get(64 + slot.0 as usize)?,
            Location::Constant(bits) => Some(Content::Constant(bits)),
        }
    }

    fn write(&mut self, location: Location, content: Option<Content>) -> Checked {
        let index = match location {
            Location::Register(register) => register.index(),
            Location::Slot(slot) => 64 + slot.0 as usize,
            Location::Constant(_) => return Err("a constant is overwritten"),
        };
        *self.contents.get_mut(index).ok_or("a slot is outside the frame")? = content;
        Ok(())
    }

    fn clobber(&mut self, registers: RegisterSet) {
        for register in registers.iter() {
            self.contents[register.index()] = None;
        }
    }

    fn copy(&mut self, to: Location, from: Location) -> Checked {
        if !matches!((to, from), (Location::Register(_), _) | (_, Location::Register(_))) {
            self.clobber(RegisterSet::only(self.registers.word_scratch));
        }
        self.write(to, self.read(from))
    }

    /// Whether an instruction would find this value there.
    fn holds(&self, location: Location, value: OpId) -> bool {
        let constant = self.program.values[value.index()].constant;
        self.read(location) == Some(constant.map_or(Content::Value(value), Content::Constant))
            && self.suits(location, value)
    }

    fn suits(&self, location: Location, value: OpId) -> bool {
        let Location::Register(register) = location else { return true };
        self.registers.allocatable.contains(register)
            && register.is_float() == self.program.values[value.index()].is_float
    }

    fn run(&mut self, instruction: &Instruction, placed: &Placed) -> Checked {
        require(instruction.kind == placed.kind, "the instruction has changed")?;
        require(instruction.operands.len() == placed.operands.len(), "operands are missing")?;
        let result = placed.result.map(Location::Register);
        // The locations that the instruction promises to leave as they were if it exits.
        let mut restored = Vec::new();
        for (index, (operand, &location)) in instruction.operands.iter().zip(&placed.operands).enumerate() {
            require(self.holds(location, operand.value), "an operand is not where it is said to be")?;
            let in_place = match operand.need {
                Need::Register => matches!(location, Location::Register(_)),
                Need::Immediate => location.constant().is_some(),
                Need::Fixed(place) => location == place,
                Need::Flexible | Need::Anywhere => true,
            };
            require(in_place, "an operand is not where it is needed")?;
            if let (Location::Register(register), false) = (location, matches!(operand.need, Need::Fixed(_)))
            {
                require(!instruction.clobbers.contains(register), "an operand is clobbered")?;
                let may_share = instruction.operands[..index + 1]
                    .iter()
                    .take(instruction.shared.into())
                    .any(|each| each.value == operand.value);
                require(result != Some(location) || may_share, "the result overwrites an operand")?;
                restored.push(location);
            }
        }

        self.clobber(instruction.clobbers | !self.registers.allocatable);
        require(placed.guard.is_some() == instruction.exit.is_some(), "an exit is missing")?;
        if let Some(guard) = placed.guard {
            let (op, start) = self.allocation.guards[guard as usize];
            require(Some(op) == instruction.exit.map(|exit| exit.0), "the exit is another guard's")?;
            for (&value, &home) in
                self.program.live_at(instruction).iter().zip(&self.allocation.homes[start as usize..])
            {
                let intact = |at| self.holds(at, value) && (Some(at) != result || restored.contains(&at));
                require(home != Home::NOWHERE && copies(home).all(intact), "an exit has lost a value")?;
            }
        }

        if let (Some(value), Some(location)) = (instruction.result, result) {
            require(self.suits(location, value), "the result is in the wrong sort of register")?;
            self.write(location, Some(Content::Value(value)))?;
        }
        if matches!(placed.kind, Kind::Label | Kind::Repeat) {
            // The parameters get new values here, so forget every location that holds an old one. The body's other
            // values need no such care, since the head never counts on them.
            for content in &mut self.contents {
                content.take_if(|held| matches!(held, Content::Value(value) if self.program.params.binary_search(value).is_ok()));
            }
            for (&param, &location) in self.program.params.iter().zip(&placed.operands) {
                self.write(location, Some(Content::Value(param)))?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::allocate::allocate;
    use super::super::lower::{Linkage, Rules, lower};
    use super::super::{Constraints, Register};
    use super::*;
    use crate::mock::Mock;

    /// Three registers for words, of which one survives calls.
    const TINY: Registers = Registers {
        allocatable: RegisterSet::from_masks(0b1110, 0b110),
        caller_saved: RegisterSet::from_masks(0b0110, 0b110),
        c_arguments: [Register::word(1); 6],
        c_address: Register::word(2),
        trace_arguments: &[Register::word(1), Register::word(2)],
        result: Register::word(0),
        second_result: Register::word(1),
        word_scratch: Register::word(0),
        float_scratch: Register::float(0),
    };

    fn allocated(text: &str) -> (Program, Allocation) {
        let rules =
            Rules { registers: TINY, compares_memory: false, constrain: |_, _, _| Constraints::new(&[], 1) };
        let code = crate::backend::CodeId(0);
        let linkage =
            Linkage { code, inputs: None, own_target: None, root_inputs: None, head: None, cell: &|_| 0 };
        let program = lower(&crate::text::parse(text).unwrap(), &rules, &Mock::new().runtime(), &linkage);
        let allocation = allocate(&program, &TINY, 0);
        (program, allocation)
    }

    const CROWDED_LOOP: &str = "
        callee f anything
        a = input
        b = input
        c = input
        label a, b
        x = param
        y = param
        s = add_checked x, c -> [x, y]
        t = call f(s)
        u = sub t, y
        guard u -> [s, x]
        repeat u, x";

    #[test]
    fn leaving_out_any_copy_is_noticed() {
        let (program, mut allocation) = allocated(CROWDED_LOOP);
        assert_eq!(check(&program, &TINY, &allocation), Ok(()));
        let copies: Vec<_> = (0..allocation.steps.len())
            .filter(|&at| matches!(allocation.steps[at], Step::Copy { .. }))
            .collect();
        assert!(copies.len() > 4);
        for at in copies {
            let step = allocation.steps.remove(at);
            assert!(check(&program, &TINY, &allocation).is_err(), "{step:?} at {at}");
            allocation.steps.insert(at, step);
        }
    }

    #[test]
    fn a_wrong_home_at_an_exit_is_noticed() {
        let (program, mut allocation) = allocated(CROWDED_LOOP);
        allocation.homes.swap(0, 1);
        assert_eq!(check(&program, &TINY, &allocation).unwrap_err().1, "an exit has lost a value");
    }

    #[test]
    fn a_loop_that_fits_has_no_copies() {
        let (_, allocation) = allocated(
            "a = input\nb = input\nlabel a\nx = param\ny = add_checked x, b -> [x]\nz = xor y, b\nrepeat z",
        );
        assert!(allocation.steps.iter().all(|step| matches!(step, Step::Run(_))), "{:?}", allocation.steps);
    }
}
