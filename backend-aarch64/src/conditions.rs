//! Comparisons, as guards and as truth values.

use crate::assembler::Assembler;
use crate::branches::{Flags, When};
use crate::operands::Addend;
use crate::{CONTEXT, X16, ZR};
use dynasmrt::DynasmApi;
use tracewright_jit::codegen::{Condition, Location, Test, context};
use tracewright_jit::ir::{Opcode, Repr};

impl Assembler {
    pub(crate) fn guard(&mut self, test: Test, a: u8, b: Location, guard: u32) {
        let fails = match (test, b) {
            (Test::Compare(Condition::Equal), Location::Constant(0)) => When::NotZero(a),
            (Test::Compare(Condition::NotEqual), Location::Constant(0)) => When::Zero(a),
            _ => When::Is(self.set_flags(test, a, b).negated()),
        };
        self.exit(fails, guard);
    }

    pub(crate) fn truth_value(&mut self, test: Test, to: u8, a: u8, b: Location) {
        let holds = self.set_flags(test, a, b);
        self.set_if(to, holds);
    }

    /// Gives the flags of a test that holds.
    fn set_flags(&mut self, test: Test, a: u8, b: Location) -> Flags {
        match test {
            Test::Compare(condition) => {
                match b.constant().and_then(Addend::of) {
                    Some(addend) => self.add_setting_flags(ZR, a, addend, true),
                    None => asm!(self.ops; cmp X(a), X(b.register())),
                }
                condition.into()
            }
            Test::Bits { zero } => {
                match b.constant() {
                    Some(mask) => asm!(self.ops; tst X(a), mask),
                    None => asm!(self.ops; tst X(a), X(b.register())),
                }
                if zero { Flags::EQ } else { Flags::NE }
            }
            Test::Float { opcode, outcome } => {
                match b.constant() {
                    Some(_) => asm!(self.ops; fcmp D(a), 0.0),
                    None => asm!(self.ops; fcmp D(a), D(b.register())),
                }
                // `lt` and `le` would hold for a NaN too.
                let holds = match opcode {
                    Opcode::FEq => Flags::EQ,
                    Opcode::FNe => Flags::NE,
                    Opcode::FLt => Flags::MI,
                    _ => Flags::LS,
                };
                if outcome { holds } else { holds.negated() }
            }
            Test::Memory { .. } => unreachable!("this machine does not compare memory"),
        }
    }

    pub(crate) fn compare_stack_limit(&mut self) {
        self.read(X16, CONTEXT, context::STACK_LIMIT, Repr::I64);
        asm!(self.ops; cmp sp, x16);
    }

    pub(crate) fn poll(&mut self, guard: u32) {
        self.compare_stack_limit();
        self.exit(When::Is(Flags::LO), guard);
    }

    pub(crate) fn countdown(&mut self, guard: u32) {
        self.read(X16, CONTEXT, context::COUNTDOWN, Repr::I64);
        asm!(self.ops; subs x16, x16, 1);
        self.write(X16, CONTEXT, context::COUNTDOWN, Repr::I64);
        self.exit(When::Is(Flags::MI), guard);
    }
}
