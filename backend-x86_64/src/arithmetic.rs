//! Integer and float arithmetic, and conversions.

use crate::assembler::{Assembler, Place, SIGN, When, immediate};
use crate::{RAX, RCX, RDX};
use dynasmrt::{DynasmApi, DynasmLabelApi};
use tracewright_jit::codegen::{Location, Register};
use tracewright_jit::ir::Opcode::{self, *};

fn word(number: u8) -> Location {
    Location::Register(Register::word(number))
}

impl Assembler {
    pub(crate) fn unary(&mut self, opcode: Opcode, to: u8, a: Location) {
        match opcode {
            FloatToBits => self.load_word(to, a),
            BitsToFloat => self.load_float(to, a),
            // `cvtsi2sd` and `sqrtsd` keep the upper half of their destination, and so wait for whatever last wrote
            // it. Overwriting the whole register first removes that dependency.
            IntToFloat => {
                asm!(self.ops; xorps Rx(to), Rx(to));
                with_place!(self.ops, Rq self.place(a), [cvtsi2sd Rx(to),] []);
            }
            FSqrt => {
                self.load_float(to, a);
                asm!(self.ops; sqrtsd Rx(to), Rx(to));
            }
            FNeg | FAbs => {
                self.load_float(to, a);
                let mask = self.pooled(if opcode == FNeg { SIGN } else { !SIGN });
                match opcode {
                    FNeg => asm!(self.ops; xorps Rx(to), [=>mask]),
                    _ => asm!(self.ops; andps Rx(to), [=>mask]),
                }
            }
            FloatToInt => self.float_to_int(to, a.register()),
            _ => unreachable!("{opcode:?} is no unary operation"),
        }
    }

    /// Converts with saturation. `cvttsd2si` gives `i64::MIN` for a NaN or a float out of range. That is the only
    /// word for which `cmp to, 1` overflows, which leads to the slow path that corrects it.
    fn float_to_int(&mut self, to: u8, from: u8) {
        asm!(self.ops; cvttsd2si Rq(to), Rx(from); cmp Rq(to), 1);
        self.detour(When::Overflow, move |this| {
            asm!(this.ops
                ; xor eax, eax
                ; xorps xmm15, xmm15
                ; ucomisd Rx(from), xmm15
                ; cmovp Rq(to), rax
                ; seta al
                ; sub Rq(to), rax
            );
        });
    }

    pub(crate) fn binary(&mut self, opcode: Opcode, to: u8, a: Location, b: Location, guard: Option<u32>) {
        // These instructions overwrite their first operand. The allocator gives the result the second operand's
        // register only if the operation commutes, and the operands are then swapped.
        let commutes = matches!(opcode, Add | And | Or | Xor | Mul | Min | Max | AddChecked | FAdd | FMul);
        let shares = matches!(b, Location::Register(register) if register.number() == to);
        let (a, b) = if commutes && shares { (b, a) } else { (a, b) };
        match (opcode, guard) {
            (Add | Sub, _) if self.add_by_address(opcode, to, a, b) => {}
            (And, _) if b == Location::Constant(u32::MAX.into()) && matches!(a, Location::Register(_)) => {
                asm!(self.ops; mov Rd(to), Rd(a.register()));
            }
            (Add | Sub | And | Or | Xor, _) => {
                self.load_word(to, a);
                self.combine(opcode, to, b);
            }
            (AddChecked | SubChecked, Some(guard)) => self.add_checked(opcode, to, a, b, guard),
            (Mul, _) => match (a, b) {
                (Location::Register(a), Location::Constant(factor @ (3 | 5 | 9))) => {
                    let a = a.number();
                    match factor {
                        3 => asm!(self.ops; lea Rq(to), [BYTE Rq(a) + Rq(a) * 2 + 0]),
                        5 => asm!(self.ops; lea Rq(to), [BYTE Rq(a) + Rq(a) * 4 + 0]),
                        _ => asm!(self.ops; lea Rq(to), [BYTE Rq(a) + Rq(a) * 8 + 0]),
                    }
                }
                _ => self.multiply(to, a, b),
            },
            (MulChecked, Some(guard)) => {
                self.multiply(to, a, b);
                self.exit(When::Overflow, guard);
            }
            (Min | Max, _) => {
                self.load_word(to, a);
                let b = self.place(b);
                with_place!(self.ops, Rq b, [cmp Rq(to),] []);
                match opcode {
                    Min => with_place!(self.ops, Rq b, [cmovg Rq(to),] []),
                    _ => with_place!(self.ops, Rq b, [cmovl Rq(to),] []),
                }
            }
            (Shl | Shr | Sar, _) => self.shift(opcode, to, a, b),
            (FAdd | FSub | FMul | FDiv, _) => {
                self.load_float(to, a);
                let b = self.place(b);
                match opcode {
                    FAdd => with_place!(self.ops, Rx b, [addsd Rx(to),] []),
                    FSub => with_place!(self.ops, Rx b, [subsd Rx(to),] []),
                    FMul => with_place!(self.ops, Rx b, [mulsd Rx(to),] []),
                    _ => with_place!(self.ops, Rx b, [divsd Rx(to),] []),
                }
            }
            _ => self.double_width(opcode, to, a, b),
        }
    }

    /// Adds into a third register with `lea`, if that saves a copy.
    fn add_by_address(&mut self, opcode: Opcode, to: u8, a: Location, b: Location) -> bool {
        let addend =
            b.constant().and_then(|bits| immediate(if opcode == Sub { bits.wrapping_neg() } else { bits }));
        match (a, b, addend) {
            _ if a == word(to) => return false,
            (Location::Register(a), _, Some(addend)) => self.load_address(to, a.number(), addend),
            (Location::Register(a), Location::Register(b), _) if opcode == Add => {
                asm!(self.ops; lea Rq(to), [BYTE Rq(a.number()) + Rq(b.number()) + 0]);
            }
            _ => return false,
        }
        true
    }

    /// `to = to OP b`
    fn combine(&mut self, opcode: Opcode, to: u8, b: Location) {
        macro_rules! forms {
            ($name:ident) => {
                match b.constant().and_then(immediate) {
                    Some(short @ -128..128) => asm!(self.ops; $name Rq(to), BYTE short as i8),
                    Some(long) => asm!(self.ops; $name Rq(to), DWORD long),
                    None => with_place!(self.ops, Rq self.place(b), [$name Rq(to),] []),
                }
            };
        }
        match opcode {
            Add => forms!(add),
            Sub => forms!(sub),
            And => forms!(and),
            Or => forms!(or),
            _ => forms!(xor),
        }
    }

    fn add_checked(&mut self, opcode: Opcode, to: u8, a: Location, b: Location, guard: u32) {
        let (forwards, backwards) = if opcode == AddChecked { (Add, Sub) } else { (Sub, Add) };
        self.load_word(to, a);
        self.combine(forwards, to, b);
        if a != word(to) {
            return self.exit(When::Overflow, guard);
        }
        let _ = self.slow_path(When::Overflow, move |this, _| {
            if a == b {
                asm!(this.ops; rcr Rq(to), 1);
            } else {
                this.combine(backwards, to, b);
            }
            this.exit(When::Always, guard);
        });
    }

    fn multiply(&mut self, to: u8, a: Location, b: Location) {
        match b.constant().and_then(immediate) {
            Some(factor) => with_place!(self.ops, Rq self.place(a), [imul Rq(to),] [, DWORD factor]),
            None => {
                self.load_word(to, a);
                with_place!(self.ops, Rq self.place(b), [imul Rq(to),] []);
            }
        }
    }

    fn shift(&mut self, opcode: Opcode, to: u8, a: Location, count: Location) {
        if let Some(count) = count.constant() {
            let count = (count % 64) as i8;
            self.load_word(to, a);
            return match opcode {
                Shl => asm!(self.ops; shl Rq(to), BYTE count),
                Shr => asm!(self.ops; shr Rq(to), BYTE count),
                _ => asm!(self.ops; sar Rq(to), BYTE count),
            };
        }
        let shifted = if to == RCX { RAX } else { to };
        self.load_word(RCX, count);
        self.load_word(shifted, a);
        match opcode {
            Shl => asm!(self.ops; shl Rq(shifted), cl),
            Shr => asm!(self.ops; shr Rq(shifted), cl),
            _ => asm!(self.ops; sar Rq(shifted), cl),
        }
        self.load_word(to, word(shifted));
    }

    /// The multiplications and divisions that work in `rdx:rax`.
    fn double_width(&mut self, opcode: Opcode, to: u8, a: Location, b: Location) {
        self.load_word(RAX, a);
        let b = self.place(b);
        match opcode {
            MulHigh => with_place!(self.ops, Rq b, [imul] []),
            UMulHigh => with_place!(self.ops, Rq b, [mul] []),
            UDiv | URem => with_place!(self.ops, Rq b, [xor edx, edx; div] []),
            Div | Rem | FloorDiv | FloorMod => with_place!(self.ops, Rq b, [cqo; idiv] []),
            _ => unreachable!("{opcode:?} is no binary operation, or lacks its exit"),
        }
        // The divisor is positive, so truncation rounded up just if the remainder is negative.
        match opcode {
            FloorDiv => asm!(self.ops; sar rdx, 63; add rax, rdx),
            FloorMod => {
                with_place!(self.ops, Rq b, [mov rax, rdx; add rax,] [; test rdx, rdx; cmovs rdx, rax])
            }
            _ => {}
        }
        self.load_word(to, word(if matches!(opcode, Div | UDiv | FloorDiv) { RAX } else { RDX }));
    }
}
