//! Loads, stores, the write barrier and allocation.

use crate::assembler::Assembler;
use crate::branches::{Flags, When};
use crate::{CONTEXT, X16, X17, X30};
use dynasmrt::{DynamicLabel, DynasmApi};
use tracewright_jit::codegen::{Holder, Location, context};
use tracewright_jit::ir::{Repr, Shape};
use tracewright_jit::runtime::object;

impl Assembler {
    /// The register to add the offset to, for `[base]` or `[base, index]`. The only constant that `constrain` allows
    /// as a base is the context's address, which has a register.
    fn base(&mut self, place: &[Location], repr: Repr) -> u8 {
        let base = if place[0].constant().is_some() { CONTEXT } else { place[0].register() };
        let Some(index) = place.get(1) else { return base };
        asm!(self.ops; add x17, X(base), X(index.register()), lsl repr.size().trailing_zeros());
        X17
    }

    pub(crate) fn load(&mut self, to: u8, place: &[Location], offset: i32, repr: Repr) {
        let base = self.base(place, repr);
        self.read(to, base, offset, repr);
    }

    pub(crate) fn store(&mut self, value: Location, place: &[Location], offset: i32, repr: Repr) {
        let base = self.base(place, repr);
        self.store_from(value, base, offset, repr);
    }

    /// The write barrier. Only one test is inline, and the rest is a slow path. For a stored `number` the test is
    /// whether it is a pointer to a box. Otherwise it is whether the object's flags call for a barrier.
    pub(crate) fn barrier(&mut self, number: Option<u8>, holder: Holder) {
        match number {
            Some(number) => asm!(self.ops; tst X(number), 3),
            None => {
                self.read(X16, holder.object.register(), object::FLAGS, Repr::U8);
                asm!(self.ops; tst x16, u64::from(object::UNLOGGED | object::CARDS));
            }
        }
        let when = When::Is(if number.is_some() { Flags::EQ } else { Flags::NE });
        let back = self.slow_path(&[when], move |this, back| this.return_past_barrier(Some(holder), back));
        self.bind(back);
    }

    /// Ends a slow path by going `back`. If `holder` describes a store, the whole write barrier for it runs first.
    pub(crate) fn return_past_barrier(&mut self, holder: Option<Holder>, back: DynamicLabel) {
        if let Some(Holder { object: holder, index, offset }) = holder {
            let (holder, marked) = (holder.register(), self.label());
            self.read(X16, holder, object::FLAGS, Repr::U8);
            self.branch(When::Clear(X16, object::CARDS.trailing_zeros()), marked);
            self.mark_card(holder, index, offset);
            self.bind(marked);
            self.branch(When::Clear(X16, object::UNLOGGED.trailing_zeros()), back);
            self.move_word(X16, holder);
            self.call_out(self.unit.routines.remember);
        }
        self.branch(When::Always, back);
    }

    /// Leaves `x16` alone.
    fn mark_card(&mut self, holder: u8, index: Option<u8>, offset: i32) {
        match index {
            Some(index) => {
                asm!(self.ops; lsl x17, X(index), 3);
                self.add_constant(X17, X17, offset.into());
                asm!(self.ops; sub x17, X(holder), x17, lsr object::CARD_SHIFT);
            }
            None => self.add_constant(X17, holder, -i64::from(offset >> object::CARD_SHIFT)),
        }
        self.load_constant(X30, 1);
        self.write(X30, X17, -1, Repr::U8);
    }

    pub(crate) fn allocate(&mut self, to: u8, header: u64, bytes: u64, run: Option<(i32, i32)>) {
        let call = move |this: &mut Assembler| {
            this.load_constant(X17, bytes);
            this.call_allocate(header);
            this.move_word(to, X16);
        };
        let Some((cursor, size)) = run else { return call(self) };
        if cursor < 512 && context::LIMIT == 8 {
            asm!(self.ops; ldp X(to), x17, [x28, cursor]);
        } else {
            self.read(to, CONTEXT, cursor, Repr::I64);
            self.read(X17, CONTEXT, cursor + context::LIMIT, Repr::I64);
        }
        self.add_constant(X16, to, size.into());
        asm!(self.ops; cmp x16, x17);
        let back = self.slow_path(&[When::Is(Flags::HI)], move |this, back| {
            call(this);
            this.branch(When::Always, back);
        });
        self.write(X16, CONTEXT, cursor, Repr::I64);
        self.store_from(Location::Constant(header), to, 0, Repr::I64);
        self.bind(back);
    }

    pub(crate) fn allocate_array(&mut self, to: u8, length: u8, shape: Shape) {
        self.load_constant(X16, shape.item_size.into());
        self.load_constant(X17, u64::from(shape.size) + 7);
        asm!(self.ops; madd x17, X(length), x16, x17; and x17, x17, !7u64);
        self.call_allocate(shape.header);
        self.write(length, X16, object::PAYLOAD, Repr::I64);
        self.move_word(to, X16);
    }

    /// Leaves a new object in `x16`, of the size in `x17`.
    pub(crate) fn call_allocate(&mut self, header: u64) {
        self.load_constant(X16, header);
        self.call_out(self.unit.routines.allocate);
    }
}
