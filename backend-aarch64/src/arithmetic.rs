//! Integer and float arithmetic, and conversions.

use crate::X16;
use crate::assembler::Assembler;
use crate::branches::{Flags, When};
use crate::operands::Addend;
use dynasmrt::DynasmApi;
use tracewright_jit::codegen::Location;
use tracewright_jit::ir::Opcode::{self, *};

impl Assembler {
    pub(crate) fn unary(&mut self, opcode: Opcode, to: u8, a: u8) {
        match opcode {
            FNeg => asm!(self.ops; fneg D(to), D(a)),
            FAbs => asm!(self.ops; fabs D(to), D(a)),
            FSqrt => asm!(self.ops; fsqrt D(to), D(a)),
            IntToFloat => asm!(self.ops; scvtf D(to), X(a)),
            // It saturates and takes NaN to 0, just as the IR does.
            FloatToInt => asm!(self.ops; fcvtzs X(to), D(a)),
            _ => unreachable!("{opcode:?} is no unary operation"),
        }
    }

    pub(crate) fn binary(&mut self, opcode: Opcode, to: u8, a: u8, b: u8) {
        match opcode {
            Add => asm!(self.ops; add X(to), X(a), X(b)),
            Sub => asm!(self.ops; sub X(to), X(a), X(b)),
            Mul => asm!(self.ops; mul X(to), X(a), X(b)),
            MulHigh => asm!(self.ops; smulh X(to), X(a), X(b)),
            UMulHigh => asm!(self.ops; umulh X(to), X(a), X(b)),
            Div => asm!(self.ops; sdiv X(to), X(a), X(b)),
            UDiv => asm!(self.ops; udiv X(to), X(a), X(b)),
            Rem => asm!(self.ops; sdiv x16, X(a), X(b); msub X(to), x16, X(b), X(a)),
            URem => asm!(self.ops; udiv x16, X(a), X(b); msub X(to), x16, X(b), X(a)),
            // The divisor is positive, so truncation rounded up just if the remainder is negative.
            FloorDiv => {
                asm!(self.ops; sdiv x16, X(a), X(b); msub x17, x16, X(b), X(a); add X(to), x16, x17, asr 63)
            }
            FloorMod => asm!(self.ops
                ; sdiv x16, X(a), X(b)
                ; msub x17, x16, X(b), X(a)
                ; and x16, X(b), x17, asr 63
                ; add X(to), x17, x16
            ),
            Min => asm!(self.ops; cmp X(a), X(b); csel X(to), X(a), X(b), lt),
            Max => asm!(self.ops; cmp X(a), X(b); csel X(to), X(a), X(b), gt),
            And => asm!(self.ops; and X(to), X(a), X(b)),
            Or => asm!(self.ops; orr X(to), X(a), X(b)),
            Xor => asm!(self.ops; eor X(to), X(a), X(b)),
            Shl => asm!(self.ops; lsl X(to), X(a), X(b)),
            Shr => asm!(self.ops; lsr X(to), X(a), X(b)),
            Sar => asm!(self.ops; asr X(to), X(a), X(b)),
            FAdd => asm!(self.ops; fadd D(to), D(a), D(b)),
            FSub => asm!(self.ops; fsub D(to), D(a), D(b)),
            FMul => asm!(self.ops; fmul D(to), D(a), D(b)),
            FDiv => asm!(self.ops; fdiv D(to), D(a), D(b)),
            _ => unreachable!("{opcode:?} is no binary operation, or lacks its exit"),
        }
    }

    pub(crate) fn with_immediate(&mut self, opcode: Opcode, to: u8, a: u8, b: u64) {
        let count = (b % 64) as u32;
        match opcode {
            Add => self.add_constant(to, a, b as i64),
            Sub => self.add_constant(to, a, -(b as i64)),
            Mul => asm!(self.ops; add X(to), X(a), X(a), lsl b.wrapping_sub(1).trailing_zeros()),
            And => asm!(self.ops; and XSP(to), X(a), b),
            Or => asm!(self.ops; orr XSP(to), X(a), b),
            Xor => asm!(self.ops; eor XSP(to), X(a), b),
            Shl => asm!(self.ops; lsl X(to), X(a), count),
            Shr => asm!(self.ops; lsr X(to), X(a), count),
            Sar => asm!(self.ops; asr X(to), X(a), count),
            _ => unreachable!("{opcode:?} takes no immediate"),
        }
    }

    pub(crate) fn checked(&mut self, opcode: Opcode, to: u8, a: u8, b: Location, guard: u32) {
        let subtract = opcode == SubChecked;
        let other = b.constant().is_none().then(|| b.register());
        let (a, other) = if other == Some(to) && !subtract { (to, Some(a)) } else { (a, other) };
        // An exit needs the operands intact. An overflowed sum can be undone by subtracting, but a product or
        // `a + a` cannot. So these go to a scratch register until they have been checked.
        let result = if to == a && (opcode == MulChecked || other == Some(a)) { X16 } else { to };
        let add = move |this: &mut Assembler, subtract| match (other, b.constant().and_then(Addend::of)) {
            (Some(b), _) if subtract => asm!(this.ops; subs X(result), X(a), X(b)),
            (Some(b), _) => asm!(this.ops; adds X(result), X(a), X(b)),
            (None, addend) => {
                this.add_setting_flags(result, a, addend.expect("the immediate fits"), subtract)
            }
        };
        match other {
            Some(b) if opcode == MulChecked => {
                asm!(self.ops; smulh x17, X(a), X(b); mul X(result), X(a), X(b); cmp x17, X(result), asr 63);
                self.exit(When::Is(Flags::NE), guard);
            }
            _ if result == a => {
                add(self, subtract);
                let _ = self.slow_path(&[When::Is(Flags::VS)], move |this, _| {
                    add(this, !subtract);
                    this.exit(When::Always, guard);
                });
            }
            _ => {
                add(self, subtract);
                self.exit(When::Is(Flags::VS), guard);
            }
        }
        self.move_word(to, result);
    }
}
