//! What each instruction asks of the register allocator, and which code assembles it.

use crate::assembler::Assembler;
use crate::branches::{Reach, with_distance};
use crate::operands::{Addend, is_mask};
use crate::{REGISTERS, SP, routines};
use dynasmrt::DynasmApi;
use tracewright_jit::codegen::*;
use tracewright_jit::ir::{Opcode, Repr};

impl Machine for Assembler {
    const REGISTERS: Registers = REGISTERS;
    const IS_HOST: bool = cfg!(all(target_arch = "aarch64", unix));
    const COMPARES_MEMORY: bool = false;

    fn constrain(kind: Kind, constants: &[Option<u64>], context: usize) -> Constraints {
        use Need::{Immediate, Register as InRegister};
        use Opcode::*;
        let immediate = |index: usize, fits: &dyn Fn(u64) -> bool| {
            if constants.get(index).copied().flatten().is_some_and(fits) { Immediate } else { InRegister }
        };
        let addend = || immediate(1, &|word| Addend::of(word).is_some());
        let base = |index| immediate(index, &|address| address == context as u64);
        let new = Constraints::new;
        match kind {
            Kind::Op(Add | Sub | AddChecked) | Kind::Test(Test::Compare(_)) => {
                new(&[InRegister, addend()], 2)
            }
            Kind::Op(SubChecked) => new(&[InRegister, addend()], 1),
            Kind::Op(And | Or | Xor) | Kind::Test(Test::Bits { .. }) => {
                new(&[InRegister, immediate(1, &is_mask)], 2)
            }
            Kind::Op(Shl | Shr | Sar) => new(&[InRegister, immediate(1, &|_| true)], 2),
            Kind::Op(Mul) => {
                new(&[InRegister, immediate(1, &|factor| factor.wrapping_sub(1).is_power_of_two())], 2)
            }
            Kind::Op(FloatToBits | BitsToFloat) => new(&[Need::Flexible], 0),
            Kind::Test(Test::Float { .. }) => new(&[InRegister, immediate(1, &|bits| bits == 0)], 0),
            Kind::Load { .. } => new(&[base(0)], 2),
            Kind::Store { .. } => new(&[immediate(0, &|bits| bits == 0), base(1)], 0),
            Kind::BoxForStore { .. } => new(&[], 1),
            _ => new(&[], 2),
        }
    }

    fn routines(environment: &Environment) -> (Vec<u8>, Routines) {
        routines::assemble(environment)
    }

    fn new(unit: Unit, attempt: usize) -> Assembler {
        let reach = match attempt {
            0 => Reach::TestBit,
            1 => Reach::Conditional,
            _ => Reach::Arena,
        };
        Assembler::start(unit, reach)
    }

    fn copy(&mut self, to: Location, from: Location) {
        match to {
            Location::Register(to) if to.is_float() => self.load_float(to.number(), from),
            Location::Register(to) => self.load_word(to.number(), from),
            Location::Slot(slot) => self.store_from(from, SP, self.unit.offset(slot), Repr::I64),
            Location::Constant(_) => unreachable!("nothing is copied to a constant"),
        }
    }

    fn emit(&mut self, instruction: &Placed) {
        let Placed { kind, ref operands, guard, .. } = *instruction;
        let result = instruction.result.map(Register::number);
        let to = || result.expect("the instruction has a result");
        let exit = || guard.expect("the instruction has an exit");
        let first = || operands[0].register();
        match kind {
            Kind::Op(Opcode::Poll) => self.poll(exit()),
            Kind::Op(Opcode::Countdown) => self.countdown(exit()),
            Kind::Op(Opcode::BoxInt) => self.box_int(to(), first(), None),
            Kind::Op(Opcode::BoxFloat) => self.box_float(to(), first(), None),
            Kind::Op(Opcode::UnboxInt) => self.unbox_int(to(), first(), guard),
            Kind::Op(Opcode::UnboxFloat) => self.unbox_float(to(), first(), guard),
            Kind::Op(Opcode::FloatToBits) => self.load_word(to(), operands[0]),
            Kind::Op(Opcode::BitsToFloat) => self.load_float(to(), operands[0]),
            Kind::Op(opcode) => match (operands.get(1), guard) {
                (None, _) => self.unary(opcode, to(), first()),
                (Some(&b), Some(guard)) => self.checked(opcode, to(), first(), b, guard),
                (Some(&Location::Constant(b)), None) => self.with_immediate(opcode, to(), first(), b),
                (Some(b), None) => self.binary(opcode, to(), first(), b.register()),
            },
            Kind::Tag => {
                self.binary(Opcode::Add, to(), first(), first());
                self.with_immediate(Opcode::Or, to(), to(), 1);
            }
            Kind::Test(test) => match guard {
                Some(guard) => self.guard(test, first(), operands[1], guard),
                None => self.truth_value(test, to(), first(), operands[1]),
            },
            Kind::GuardKind { kind, nonzero } => self.guard_kind(first(), kind, nonzero, exit()),
            Kind::Load { offset, repr } => self.load(to(), operands, offset, repr),
            Kind::Store { offset, repr } => self.store(operands[0], &operands[1..], offset, repr),
            Kind::Barrier { offset } => self.barrier(None, Holder::new(operands, offset)),
            Kind::BarrierIfBoxed { offset } => {
                self.barrier(Some(first()), Holder::new(&operands[1..], offset))
            }
            Kind::BoxForStore { is_float, offset } => {
                let holder = Some(Holder::new(&operands[1..], offset));
                if is_float {
                    self.box_float(to(), first(), holder)
                } else {
                    self.box_int(to(), first(), holder)
                }
            }
            Kind::New { header, bytes, run } => self.allocate(to(), header, bytes, run),
            Kind::NewArray(shape) => self.allocate_array(to(), first(), shape),
            _ => self.control(kind, operands, result),
        }
    }

    fn offset(&self) -> usize {
        self.ops.offset().0
    }

    fn finish(self) -> Option<Assembly> {
        self.end()
    }

    fn retarget(branch: u32, address: usize, target: usize) -> Option<u32> {
        with_distance(branch, target.wrapping_sub(address) as isize)
    }

    /// Arm's sequence for code that its writer will run: clean the data cache to the point of unification,
    /// `dsb ish`, invalidate the instruction cache, `dsb ish`, and then `isb`. The rules on changing an
    /// instruction while another processor may be executing it do not arise, as one thread at a time owns
    /// the arena. The framework has the next one make an `isb` of its own.
    fn synchronise(code: &[u8]) {
        dynasmrt::cache_control::synchronize_icache(code);
        dynasmrt::cache_control::prepare_for_execution(code);
    }
}
