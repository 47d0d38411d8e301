//! Tagged values: kind guards, boxing and unboxing. Tagged numbers are inline, and boxes out of line.

use crate::RAX;
use crate::assembler::{Assembler, NO_CARRY, NOT_ZERO, When, ZERO};
use dynasmrt::{DynasmApi, DynasmLabelApi};
use tracewright_jit::codegen::{Holder, Location};
use tracewright_jit::runtime::{object, value};

const PAYLOAD: i8 = object::PAYLOAD as i8;
const ROTATION: i8 = value::FLOAT_ROTATION as i8;

impl Assembler {
    pub(crate) fn guard_kind(&mut self, tested: u8, kind: u32, nonzero: bool, guard: u32) {
        match kind {
            value::EMPTY => {
                asm!(self.ops; test Rq(tested), Rq(tested));
                self.exit(NOT_ZERO, guard);
            }
            value::INT => {
                asm!(self.ops; test Rb(tested), 1);
                self.detour(ZERO, move |this| this.guard_object(tested, kind, nonzero, guard));
            }
            value::FLOAT => {
                self.test_float_tag(tested);
                self.detour(NOT_ZERO, move |this| this.guard_object(tested, kind, nonzero, guard));
            }
            value::SPECIAL => {
                asm!(self.ops; lea eax, [BYTE Rq(tested) - 4]; test al, 7);
                self.exit(NOT_ZERO, guard);
            }
            _ => self.guard_object(tested, kind, nonzero, guard),
        }
    }

    /// Sets the zero flag if a word is a tagged float.
    fn test_float_tag(&mut self, tested: u8) {
        asm!(self.ops; lea eax, [BYTE Rq(tested) - 2]; test al, 3);
    }

    fn guard_object(&mut self, tested: u8, kind: u32, nonzero: bool, guard: u32) {
        asm!(self.ops; test Rb(tested), 7);
        self.exit(NOT_ZERO, guard);
        if !nonzero {
            asm!(self.ops; test Rq(tested), Rq(tested));
            self.exit(ZERO, guard);
        }
        asm!(self.ops; cmp DWORD [BYTE Rq(tested) + 0], DWORD kind as i32);
        self.exit(NOT_ZERO, guard);
    }

    pub(crate) fn unbox_int(&mut self, to: u8, from: Location, guard: Option<u32>) {
        self.load_word(to, from);
        asm!(self.ops; sar Rq(to), 1);
        self.detour(NO_CARRY, move |this| {
            // The word was a pointer, and the shift may have overwritten its only copy. Doubling gives it back.
            asm!(this.ops; add Rq(to), Rq(to));
            if let Some(guard) = guard {
                this.guard_object(to, value::INT, false, guard);
            }
            asm!(this.ops; mov Rq(to), [BYTE Rq(to) + PAYLOAD]);
        });
    }

    pub(crate) fn unbox_float(&mut self, to: u8, from: Location, guard: Option<u32>) {
        // A tagged float ends in binary 10, so subtracting 2 lets one `test` check the tag. The bias that is taken
        // off after the rotation is adjusted to undo that subtraction.
        let bias = self.pooled(value::FLOAT_BIAS.wrapping_sub(2u64.rotate_right(value::FLOAT_ROTATION)));
        let tagged = self.in_register(from);
        asm!(self.ops; lea rax, [BYTE Rq(tagged) - 2]; test al, 3);
        let back = self.slow_path(NOT_ZERO, move |this, back| {
            asm!(this.ops; add rax, 2);
            if let Some(guard) = guard {
                this.guard_object(RAX, value::FLOAT, false, guard);
            }
            asm!(this.ops; movsd Rx(to), QWORD [BYTE rax + PAYLOAD]; jmp =>back);
        });
        asm!(self.ops; ror rax, ROTATION; sub rax, [=>bias]; movq Rx(to), rax; =>back);
    }

    pub(crate) fn box_int(&mut self, to: u8, from: Location, holder: Option<Holder>) {
        self.load_word(to, from);
        asm!(self.ops; add Rq(to), Rq(to));
        let back = self.slow_path(When::Overflow, move |this, back| {
            asm!(this.ops; rcr Rq(to), 1);
            this.call_allocate(value::INT.into(), Location::Constant(object::BOX_SIZE as u64));
            asm!(this.ops; mov [BYTE rax + PAYLOAD], Rq(to); mov Rq(to), rax);
            this.return_past_barrier(holder, back);
        });
        asm!(self.ops; inc Rq(to); =>back);
    }

    pub(crate) fn box_float(&mut self, to: u8, from: u8, holder: Option<Holder>) {
        let bias = self.pooled(value::FLOAT_BIAS);
        asm!(self.ops; movq Rq(to), Rx(from); add Rq(to), [=>bias]; rol Rq(to), ROTATION);
        self.test_float_tag(to);
        let back = self.slow_path(NOT_ZERO, move |this, back| {
            this.call_allocate(value::FLOAT.into(), Location::Constant(object::BOX_SIZE as u64));
            asm!(this.ops; movsd QWORD [BYTE rax + PAYLOAD], Rx(from); mov Rq(to), rax);
            this.return_past_barrier(holder, back);
        });
        self.bind(back);
    }
}
