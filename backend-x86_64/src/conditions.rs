//! Comparisons, as guards and as truth values.

use crate::assembler::{Assembler, CARRY, NOT_ZERO, Place, When, immediate};
use dynasmrt::{DynasmApi, DynasmLabelApi};
use tracewright_jit::codegen::{Condition, Location, Test, context};
use tracewright_jit::ir::Opcode;

/// What the flags are after a test that holds.
enum Holds {
    When(Condition),
    /// The floats are equal and neither is a NaN; or else, the opposite.
    FloatsEqual(bool),
}

impl Assembler {
    pub(crate) fn guard(&mut self, test: Test, a: Location, b: Location, guard: u32) {
        match self.set_flags(test, a, b) {
            Holds::When(condition) => self.exit(When::Is(condition.negated()), guard),
            Holds::FloatsEqual(true) => {
                self.exit(NOT_ZERO, guard);
                self.exit(When::Unordered, guard);
            }
            Holds::FloatsEqual(false) => {
                let back = self.slow_path(When::Is(Condition::Equal), move |this, back| {
                    this.branch(When::Unordered, back);
                    this.exit(When::Always, guard);
                });
                self.bind(back);
            }
        }
    }

    pub(crate) fn truth_value(&mut self, test: Test, to: u8, a: Location, b: Location) {
        use Condition::*;
        asm!(self.ops; xor eax, eax);
        match self.set_flags(test, a, b) {
            Holds::When(Equal) => asm!(self.ops; sete al),
            Holds::When(NotEqual) => asm!(self.ops; setne al),
            Holds::When(Less) => asm!(self.ops; setl al),
            Holds::When(GreaterOrEqual) => asm!(self.ops; setge al),
            Holds::When(Greater) => asm!(self.ops; setg al),
            Holds::When(LessOrEqual) => asm!(self.ops; setle al),
            Holds::When(Below) => asm!(self.ops; setb al),
            Holds::When(AboveOrEqual) => asm!(self.ops; setae al),
            Holds::When(Above) => asm!(self.ops; seta al),
            Holds::When(BelowOrEqual) => asm!(self.ops; setbe al),
            Holds::FloatsEqual(true) => asm!(self.ops; sete al; setnp Rb(to); and al, Rb(to)),
            Holds::FloatsEqual(false) => asm!(self.ops; setne al; setp Rb(to); or al, Rb(to)),
        }
        asm!(self.ops; mov Rd(to), eax);
    }

    fn set_flags(&mut self, test: Test, a: Location, b: Location) -> Holds {
        match test {
            Test::Compare(condition) => {
                let a = self.place(a);
                self.compare(a, b);
                Holds::When(condition)
            }
            Test::Bits { zero } => {
                match b.constant().and_then(immediate) {
                    Some(mask) => with_place!(self.ops, Rq self.place(a), [test] [, DWORD mask]),
                    None => with_place!(self.ops, Rq self.place(b), [test] [, Rq(a.register())]),
                }
                Holds::When(if zero { Condition::Equal } else { Condition::NotEqual })
            }
            Test::Memory { condition, offset, repr } => {
                let (base, offset) = self.address(a, offset);
                let bits = b.constant().unwrap_or(0);
                match repr.size() {
                    1 => with_memory!(self.ops, BYTE [Rq(base)] + offset, [cmp] [, BYTE bits as i8]),
                    2 => with_memory!(self.ops, WORD [Rq(base)] + offset, [cmp] [, WORD bits as i16]),
                    4 => with_memory!(self.ops, DWORD [Rq(base)] + offset, [cmp] [, DWORD bits as i32]),
                    _ => self.compare(Place::Memory(base, offset), b),
                }
                Holds::When(condition)
            }
            Test::Float { opcode: opcode @ (Opcode::FEq | Opcode::FNe), outcome } => {
                with_place!(self.ops, Rx self.place(b), [ucomisd Rx(a.register()),] []);
                Holds::FloatsEqual(outcome == (opcode == Opcode::FEq))
            }
            // A NaN sets the carry flag, so asking whether `b` is above `a` gives it the right answer.
            Test::Float { opcode, outcome } => {
                with_place!(self.ops, Rx self.place(a), [ucomisd Rx(b.register()),] []);
                let condition =
                    if opcode == Opcode::FLt { Condition::Above } else { Condition::AboveOrEqual };
                Holds::When(if outcome { condition } else { condition.negated() })
            }
        }
    }

    /// Either `a` is a register, or `b` is a register or an immediate.
    fn compare(&mut self, a: Place, b: Location) {
        match (a, b.constant().and_then(immediate)) {
            (Place::Register(a), Some(0)) => asm!(self.ops; test Rq(a), Rq(a)),
            (_, Some(long)) => with_place!(self.ops, Rq a, [cmp] [, DWORD long]),
            (Place::Register(a), None) => with_place!(self.ops, Rq self.place(b), [cmp Rq(a),] []),
            _ => with_place!(self.ops, Rq a, [cmp] [, Rq(b.register())]),
        }
    }

    pub(crate) fn compare_stack_limit(&mut self) {
        asm!(self.ops; cmp rsp, [BYTE r15 + context::STACK_LIMIT as i8]);
    }

    pub(crate) fn poll(&mut self, guard: u32) {
        self.compare_stack_limit();
        self.exit(CARRY, guard);
    }

    pub(crate) fn countdown(&mut self, guard: u32) {
        asm!(self.ops; dec QWORD [BYTE r15 + context::COUNTDOWN as i8]);
        self.exit(When::Negative, guard);
    }
}
