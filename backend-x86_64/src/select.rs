//! What each instruction asks of the register allocator, and which code assembles it.

use crate::assembler::{Assembler, from_context, immediate};
use crate::{RCX, RDX, REGISTERS, RSP, routines};
use dynasmrt::DynasmApi;
use tracewright_jit::codegen::*;
use tracewright_jit::ir::Opcode;
use tracewright_jit::runtime::object;

impl Machine for Assembler {
    const REGISTERS: Registers = REGISTERS;
    const IS_HOST: bool = cfg!(all(target_arch = "x86_64", unix));
    const COMPARES_MEMORY: bool = true;

    fn constrain(kind: Kind, constants: &[Option<u64>], context: usize) -> Constraints {
        use Need::{Flexible, Immediate, Register as InRegister};
        use Opcode::*;
        let constant = |index: usize| constants.get(index).copied().flatten();
        let either = |fits: bool, otherwise| if fits { Immediate } else { otherwise };
        let small = |index, otherwise| either(constant(index).and_then(immediate).is_some(), otherwise);
        let base = |index, offsets: &[i32]| {
            let reaches =
                |address| offsets.iter().all(|&offset| from_context(context, address, offset).is_some());
            either(constant(index).is_some_and(reaches), InRegister)
        };
        let holder =
            |index, offset: i32| base(index, &[object::FLAGS, -1, -1 - (offset >> object::CARD_SHIFT)]);
        // The first operand of a two-address instruction is copied to the result.
        let copied = either(constant(0).is_some(), Flexible);
        let clobbering = |number, constraints| Constraints {
            clobbers: RegisterSet::only(Register::word(number)),
            ..constraints
        };
        let new = Constraints::new;
        match kind {
            Kind::Op(Add | And | Or | Xor | Mul | AddChecked) => new(&[copied, small(1, Flexible)], 2),
            // A product cannot be undone, so it must not replace an operand.
            Kind::Op(MulChecked) => new(&[copied, small(1, Flexible)], 0),
            Kind::Op(Sub | SubChecked) => new(&[copied, small(1, Flexible)], 1),
            Kind::Op(Shl | Shr | Sar) if constant(1).is_some() => new(&[copied, Immediate], 1),
            Kind::Op(Shl | Shr | Sar) => clobbering(RCX, new(&[copied, Flexible], 2)),
            Kind::Op(opcode @ (MulHigh | UMulHigh | Div | Rem | UDiv | URem | FloorDiv | FloorMod)) => {
                let prefers = (!matches!(opcode, Div | UDiv | FloorDiv)).then_some(Register::word(RDX));
                Constraints { prefers, ..clobbering(RDX, new(&[copied, Flexible], 2)) }
            }
            Kind::Op(Min | Max) => new(&[copied, Flexible], 2),
            Kind::Op(FAdd | FMul) => new(&[Flexible, Flexible], 2),
            Kind::Op(FSub | FDiv) => new(&[Flexible, Flexible], 1),
            Kind::Op(FloatToInt | BoxFloat) => new(&[InRegister], 0),
            Kind::Op(_) => new(&[Flexible], 1),
            Kind::Test(Test::Compare(_) | Test::Bits { .. }) => match small(1, Flexible) {
                Immediate => new(&[Flexible, Immediate], 2),
                _ => new(&[InRegister, Flexible], 2),
            },
            Kind::Test(Test::Float { opcode: FLt | FLe, .. }) => new(&[Flexible, InRegister], 0),
            Kind::Test(Test::Float { .. }) => new(&[InRegister, Flexible], 0),
            Kind::Test(Test::Memory { offset, repr, .. }) => {
                new(&[base(0, &[offset]), either(repr.size() < 8, small(1, InRegister))], 2)
            }
            Kind::Load { offset, .. } => new(&[base(0, &[offset])], 2),
            Kind::Store { offset, repr } => {
                let value = either(constant(0).is_some() && repr.size() < 8, small(0, Flexible));
                new(&[value, base(1, &[offset])], 0)
            }
            Kind::Barrier { offset } => new(&[holder(0, offset)], 0),
            Kind::BarrierIfBoxed { offset } => new(&[InRegister, holder(1, offset)], 0),
            Kind::BoxForStore { is_float, offset } => {
                new(&[if is_float { InRegister } else { Flexible }, holder(1, offset)], 1)
            }
            _ => new(&[], 1),
        }
    }

    fn routines(environment: &Environment) -> (Vec<u8>, Routines) {
        routines::assemble(environment)
    }

    fn new(unit: Unit, _attempt: usize) -> Assembler {
        Assembler::start(unit)
    }

    fn copy(&mut self, to: Location, from: Location) {
        match to {
            Location::Register(to) if to.is_float() => self.load_float(to.number(), from),
            Location::Register(to) => self.load_word(to.number(), from),
            Location::Slot(slot) => self.store_word(RSP, self.unit.offset(slot), from),
            Location::Constant(_) => unreachable!("nothing is copied to a constant"),
        }
    }

    fn emit(&mut self, instruction: &Placed) {
        let Placed { kind, ref operands, guard, .. } = *instruction;
        let result = instruction.result.map(Register::number);
        let to = || result.expect("the instruction has a result");
        let exit = || guard.expect("the instruction has an exit");
        match kind {
            Kind::Op(Opcode::Poll) => self.poll(exit()),
            Kind::Op(Opcode::Countdown) => self.countdown(exit()),
            Kind::Op(Opcode::BoxInt) => self.box_int(to(), operands[0], None),
            Kind::Op(Opcode::BoxFloat) => self.box_float(to(), operands[0].register(), None),
            Kind::Op(Opcode::UnboxInt) => self.unbox_int(to(), operands[0], guard),
            Kind::Op(Opcode::UnboxFloat) => self.unbox_float(to(), operands[0], guard),
            Kind::Op(opcode) => match operands[..] {
                [a] => self.unary(opcode, to(), a),
                _ => self.binary(opcode, to(), operands[0], operands[1], guard),
            },
            Kind::Tag => {
                let number = operands[0].register();
                asm!(self.ops; lea Rq(to()), [BYTE Rq(number) + Rq(number) + 1]);
            }
            Kind::Test(test) => match guard {
                Some(guard) => self.guard(test, operands[0], operands[1], guard),
                None => self.truth_value(test, to(), operands[0], operands[1]),
            },
            Kind::GuardKind { kind, nonzero } => {
                self.guard_kind(operands[0].register(), kind, nonzero, exit())
            }
            Kind::Load { offset, repr } => self.load(to(), operands, offset, repr),
            Kind::Store { offset, repr } => self.store(operands[0], &operands[1..], offset, repr),
            Kind::Barrier { offset } => self.barrier(None, Holder::new(operands, offset)),
            Kind::BarrierIfBoxed { offset } => {
                self.barrier(Some(operands[0].register()), Holder::new(&operands[1..], offset))
            }
            Kind::BoxForStore { is_float, offset } => {
                let holder = Some(Holder::new(&operands[1..], offset));
                if is_float {
                    self.box_float(to(), operands[0].register(), holder)
                } else {
                    self.box_int(to(), operands[0], holder)
                }
            }
            Kind::New { header, bytes, run } => self.allocate(to(), header, bytes, run),
            Kind::NewArray(shape) => self.allocate_array(to(), operands[0].register(), shape),
            _ => self.control(kind, operands, result),
        }
    }

    fn offset(&self) -> usize {
        self.ops.offset().0
    }

    fn finish(self) -> Option<Assembly> {
        self.end()
    }

    fn retarget(_displacement: u32, address: usize, target: usize) -> Option<u32> {
        immediate(target.wrapping_sub(address + 4) as u64).map(|displacement| displacement as u32)
    }

    fn synchronise(code: &[u8]) {
        dynasmrt::cache_control::synchronize_icache(code);
        dynasmrt::cache_control::prepare_for_execution(code);
    }
}
