//! Loads, stores, the write barrier and allocation.

use crate::RAX;
use crate::assembler::{Assembler, NOT_ZERO, When, ZERO, immediate};
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use tracewright_jit::codegen::{Condition, Holder, Location, Register, context};
use tracewright_jit::ir::{Repr, Shape};
use tracewright_jit::runtime::object;

/// Assembles an instruction around a field, or around an item if there is an index.
macro_rules! with_item {
    ($ops:expr, $item:expr, $size:ident * $scale:tt, [$($before:tt)*] [$($after:tt)*]) => {
        match $item {
            (base, None, offset) => with_memory!($ops, $size [Rq(base)] + offset, [$($before)*] [$($after)*]),
            (base, Some(index), offset) => {
                with_memory!($ops, $size [Rq(base) + Rq(index) * $scale] + offset, [$($before)*] [$($after)*])
            }
        }
    };
}

impl Assembler {
    /// The base, index and displacement of `[base]` or `[base, index]`.
    fn item(&self, place: &[Location], offset: i32) -> (u8, Option<u8>, i32) {
        let (base, offset) = self.address(place[0], offset);
        (base, place.get(1).map(|index| index.register()), offset)
    }

    pub(crate) fn load(&mut self, to: u8, place: &[Location], offset: i32, repr: Repr) {
        let item = self.item(place, offset);
        match repr {
            Repr::I8 => with_item!(self.ops, item, BYTE * 1, [movsx Rq(to),] []),
            Repr::U8 => with_item!(self.ops, item, BYTE * 1, [movzx Rd(to),] []),
            Repr::I16 => with_item!(self.ops, item, WORD * 2, [movsx Rq(to),] []),
            Repr::U16 => with_item!(self.ops, item, WORD * 2, [movzx Rd(to),] []),
            Repr::I32 => with_item!(self.ops, item, DWORD * 4, [movsxd Rq(to),] []),
            Repr::U32 => with_item!(self.ops, item, DWORD * 4, [mov Rd(to),] []),
            Repr::I64 | Repr::Ref => with_item!(self.ops, item, QWORD * 8, [mov Rq(to),] []),
            Repr::F64 => with_item!(self.ops, item, QWORD * 8, [movsd Rx(to),] []),
        }
    }

    pub(crate) fn store(&mut self, value: Location, place: &[Location], offset: i32, repr: Repr) {
        let item = self.item(place, offset);
        let bits = value
            .constant()
            .and_then(|bits| if repr.size() < 8 { Some(bits as i32) } else { immediate(bits) });
        match (value, bits, repr.size()) {
            (Location::Register(from), ..) if from.is_float() => {
                with_item!(self.ops, item, QWORD * 8, [movsd] [, Rx(from.number())]);
            }
            (_, Some(bits), 1) => with_item!(self.ops, item, BYTE * 1, [mov] [, BYTE bits as i8]),
            (_, Some(bits), 2) => with_item!(self.ops, item, WORD * 2, [mov] [, WORD bits as i16]),
            (_, Some(bits), 4) => with_item!(self.ops, item, DWORD * 4, [mov] [, DWORD bits]),
            (_, Some(bits), _) => with_item!(self.ops, item, QWORD * 8, [mov] [, DWORD bits]),
            (_, None, size) => {
                let from = self.in_register(value);
                match size {
                    1 => with_item!(self.ops, item, BYTE * 1, [mov] [, Rb(from)]),
                    2 => with_item!(self.ops, item, WORD * 2, [mov] [, Rw(from)]),
                    4 => with_item!(self.ops, item, DWORD * 4, [mov] [, Rd(from)]),
                    _ => with_item!(self.ops, item, QWORD * 8, [mov] [, Rq(from)]),
                }
            }
        }
    }

    /// The write barrier. Only one test is inline, and the rest is a slow path. For a stored `number` the test is
    /// whether it is a pointer to a box. Otherwise it is whether the object's flags call for a barrier.
    pub(crate) fn barrier(&mut self, number: Option<u8>, holder: Holder) {
        match number {
            Some(number) => asm!(self.ops; test Rb(number), 3),
            None => self.test_flags(holder.object, object::UNLOGGED | object::CARDS),
        }
        let when = if number.is_some() { ZERO } else { NOT_ZERO };
        let back = self.slow_path(when, move |this, back| this.return_past_barrier(Some(holder), back));
        self.bind(back);
    }

    /// Ends a slow path by going `back`. If `holder` describes a store, the whole write barrier for it runs first.
    pub(crate) fn return_past_barrier(&mut self, holder: Option<Holder>, back: DynamicLabel) {
        if let Some(Holder { object: holder, index, offset }) = holder {
            let marked = self.label();
            self.test_flags(holder, object::CARDS);
            asm!(self.ops; jz BYTE =>marked);
            self.mark_card(holder, index, offset);
            self.bind(marked);
            self.test_flags(holder, object::UNLOGGED);
            self.branch(ZERO, back);
            self.load_word(RAX, holder);
            self.call_out(self.unit.routines.remember);
        }
        self.branch(When::Always, back);
    }

    fn test_flags(&mut self, holder: Location, flags: u8) {
        let (base, offset) = self.address(holder, object::FLAGS);
        with_memory!(self.ops, BYTE [Rq(base)] + offset, [test] [, BYTE flags as i8]);
    }

    fn mark_card(&mut self, holder: Location, index: Option<u8>, offset: i32) {
        let card = match index {
            Some(index) => {
                asm!(self.ops; lea rax, [Rq(index) * 8 + offset]; shr rax, object::CARD_SHIFT as i8; neg rax);
                let (base, first) = self.address(holder, -1);
                (base, Some(RAX), first)
            }
            None => self.item(&[holder], -1 - (offset >> object::CARD_SHIFT)),
        };
        with_item!(self.ops, card, BYTE * 1, [mov] [, 1]);
    }

    pub(crate) fn allocate(&mut self, to: u8, header: u64, bytes: u64, run: Option<(i32, i32)>) {
        let call = move |this: &mut Assembler| {
            this.call_allocate(header, Location::Constant(bytes));
            asm!(this.ops; mov Rq(to), rax);
        };
        let Some((cursor, size)) = run else { return call(self) };
        with_memory!(self.ops, QWORD [r15] + cursor, [mov Rq(to),] []);
        self.load_address(RAX, to, size);
        with_memory!(self.ops, QWORD [r15] + cursor + context::LIMIT, [cmp rax,] []);
        let back = self.slow_path(When::Is(Condition::Above), move |this, back| {
            call(this);
            this.branch(When::Always, back);
        });
        with_memory!(self.ops, QWORD [r15] + cursor, [mov] [, rax]);
        self.store_word(to, 0, Location::Constant(header));
        self.bind(back);
    }

    pub(crate) fn allocate_array(&mut self, to: u8, length: u8, shape: Shape) {
        asm!(self.ops
            ; imul rax, Rq(length), DWORD shape.item_size as i32
            ; add rax, DWORD shape.size as i32 + 7
            ; and rax, -8
        );
        self.call_allocate(shape.header, Location::Register(Register::word(RAX)));
        asm!(self.ops; mov [BYTE rax + object::PAYLOAD as i8], Rq(length); mov Rq(to), rax);
    }

    /// Leaves a new object in `rax`. Neither operand may be in a slot, as the stack pointer moves.
    pub(crate) fn call_allocate(&mut self, header: u64, bytes: Location) {
        for word in [bytes, Location::Constant(header)] {
            match word.constant().and_then(immediate) {
                Some(short @ -128..128) => asm!(self.ops; push BYTE short as i8),
                Some(long) => asm!(self.ops; push DWORD long),
                None => {
                    let word = self.in_register(word);
                    asm!(self.ops; push Rq(word));
                }
            }
        }
        self.call_out(self.unit.routines.allocate);
    }
}
