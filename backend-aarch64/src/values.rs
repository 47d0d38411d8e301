//! Tagged values: kind guards, boxing and unboxing. Tagged numbers are inline, and boxes out of line.

use crate::assembler::Assembler;
use crate::branches::{Flags, When};
use crate::operands::Addend;
use crate::{X16, X17, ZR};
use dynasmrt::{DynasmApi, DynasmLabelApi};
use tracewright_jit::codegen::Holder;
use tracewright_jit::ir::Repr;
use tracewright_jit::runtime::{object, value};

/// The ways in which a word is no tagged float.
fn not_a_float(word: u8) -> [When; 2] {
    [When::Set(word, 0), When::Clear(word, 1)]
}

impl Assembler {
    pub(crate) fn guard_kind(&mut self, tested: u8, kind: u32, nonzero: bool, guard: u32) {
        let as_object = move |this: &mut Assembler| this.guard_object(tested, kind, nonzero, guard);
        match kind {
            value::EMPTY => self.exit(When::NotZero(tested), guard),
            value::INT => self.detour(&[When::Clear(tested, 0)], as_object),
            value::FLOAT => self.detour(&not_a_float(tested), as_object),
            value::SPECIAL => {
                asm!(self.ops; eor x16, X(tested), 4; tst x16, 7);
                self.exit(When::Is(Flags::NE), guard);
            }
            _ => as_object(self),
        }
    }

    fn guard_object(&mut self, tested: u8, kind: u32, nonzero: bool, guard: u32) {
        asm!(self.ops; tst X(tested), 7);
        self.exit(When::Is(Flags::NE), guard);
        if !nonzero {
            self.exit(When::Zero(tested), guard);
        }
        self.read(X16, tested, 0, Repr::U32);
        match Addend::of(kind.into()) {
            Some(addend) => self.add_setting_flags(ZR, X16, addend, true),
            None => {
                self.load_constant(X17, kind.into());
                asm!(self.ops; cmp x16, x17);
            }
        }
        self.exit(When::Is(Flags::NE), guard);
    }

    /// Reads the number in a box, having checked that it is one if there is a guard.
    fn open_box(&mut self, to: u8, from: u8, kind: u32, guard: Option<u32>) {
        if let Some(guard) = guard {
            self.guard_object(from, kind, false, guard);
        }
        self.read(to, from, object::PAYLOAD, if kind == value::INT { Repr::I64 } else { Repr::F64 });
    }

    pub(crate) fn unbox_int(&mut self, to: u8, from: u8, guard: Option<u32>) {
        let back = self.slow_path(&[When::Clear(from, 0)], move |this, back| {
            this.open_box(to, from, value::INT, guard);
            this.branch(When::Always, back);
        });
        asm!(self.ops; asr X(to), X(from), 1; =>back);
    }

    pub(crate) fn unbox_float(&mut self, to: u8, from: u8, guard: Option<u32>) {
        // Without a guard the value is known to be a float, tagged or boxed, so the second test is enough to tell
        // which.
        let cases = not_a_float(from);
        let back = self.slow_path(&cases[usize::from(guard.is_none())..], move |this, back| {
            this.open_box(to, from, value::FLOAT, guard);
            this.branch(When::Always, back);
        });
        self.load_constant(X17, value::FLOAT_BIAS);
        asm!(self.ops; ror x16, X(from), value::FLOAT_ROTATION; sub x16, x16, x17; fmov D(to), x16; =>back);
    }

    fn make_box(&mut self, to: u8, from: u8, kind: u32) {
        self.load_constant(X17, object::BOX_SIZE as u64);
        self.call_allocate(kind.into());
        self.write(from, X16, object::PAYLOAD, if kind == value::INT { Repr::I64 } else { Repr::F64 });
        self.move_word(to, X16);
    }

    pub(crate) fn box_int(&mut self, to: u8, from: u8, holder: Option<Holder>) {
        asm!(self.ops; adds x16, X(from), X(from));
        let back = self.slow_path(&[When::Is(Flags::VS)], move |this, back| {
            this.make_box(to, from, value::INT);
            this.return_past_barrier(holder, back);
        });
        asm!(self.ops; orr XSP(to), x16, 1; =>back);
    }

    pub(crate) fn box_float(&mut self, to: u8, from: u8, holder: Option<Holder>) {
        self.load_constant(X17, value::FLOAT_BIAS);
        asm!(self.ops; fmov x16, D(from); add x16, x16, x17; ror X(to), x16, 64 - value::FLOAT_ROTATION);
        let back = self.slow_path(&not_a_float(to), move |this, back| {
            this.make_box(to, from, value::FLOAT);
            this.return_past_barrier(holder, back);
        });
        self.bind(back);
    }
}
