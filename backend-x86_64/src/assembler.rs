//! The state of one assembly, the forms of operands, and copies.

use crate::{CONTEXT, RAX, RSP};
use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler};
use tracewright_jit::codegen::{Assembly, Condition, Location, Unit};

macro_rules! asm {
    ($ops:expr; $($code:tt)*) => {{
        dynasm::dynasm!($ops; .arch x64; $($code)*);
    }};
}

/// Assembles an instruction around a memory operand, with a short displacement if that fits.
macro_rules! with_memory {
    ($ops:expr, $size:ident [$($address:tt)*] + $offset:expr, [$($before:tt)*] [$($after:tt)*]) => {
        match (i8::try_from($offset), $offset) {
            (Ok(short), _) => asm!($ops; $($before)* $size [BYTE $($address)* + short] $($after)*),
            (_, long) => asm!($ops; $($before)* $size [DWORD $($address)* + long] $($after)*),
        }
    };
}

/// Assembles an instruction around a [`Place`], which is a register of this class or a quadword of memory.
macro_rules! with_place {
    ($ops:expr, $class:ident $place:expr, [$($before:tt)*] [$($after:tt)*]) => {
        match $place {
            Place::Register(number) => asm!($ops; $($before)* $class(number) $($after)*),
            Place::Memory(base, offset) => with_memory!($ops, QWORD [Rq(base)] + offset, [$($before)*] [$($after)*]),
            Place::Pool(label) => asm!($ops; $($before)* QWORD [=>label] $($after)*),
        }
    };
}

pub(crate) type Ops = VecAssembler<X64Relocation>;

/// What the ModRM byte of an instruction can name.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    Register(u8),
    Memory(u8, i32),
    Pool(DynamicLabel),
}

/// A state of the flags.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum When {
    Always,
    Overflow,
    Unordered,
    Negative,
    Is(Condition),
}

pub(crate) const ZERO: When = When::Is(Condition::Equal);
pub(crate) const NOT_ZERO: When = When::Is(Condition::NotEqual);
pub(crate) const CARRY: When = When::Is(Condition::Below);
pub(crate) const NO_CARRY: When = When::Is(Condition::AboveOrEqual);

type SlowPath = Box<dyn FnOnce(&mut Assembler)>;

/// Assembles one trace for x86-64.
pub struct Assembler {
    pub(crate) ops: Ops,
    pub(crate) unit: Unit,
    pub(crate) assembly: Assembly,
    pub(crate) entry: DynamicLabel,
    pub(crate) start: DynamicLabel,
    pub(crate) recheck: DynamicLabel,
    pub(crate) head: DynamicLabel,
    stubs: Vec<DynamicLabel>,
    slow_paths: Vec<SlowPath>,
    /// Constants that are read from after the code.
    pool: Vec<(u64, DynamicLabel)>,
}

/// The constant as a sign-extended immediate.
pub(crate) fn immediate(bits: u64) -> Option<i32> {
    i32::try_from(bits as i64).ok()
}

/// The displacement from the context's register to a constant address, if it is near enough.
pub(crate) fn from_context(context: usize, address: u64, offset: i32) -> Option<i32> {
    immediate(address.wrapping_add_signed(offset.into()).wrapping_sub(context as u64))
}

impl Assembler {
    pub(crate) fn start(unit: Unit) -> Assembler {
        let mut ops =
            Ops::new_with_capacity(0, 256 + unit.guards * 64, 0, 0, unit.guards * 3, 0, unit.guards * 4);
        let [entry, start, recheck, head] = [(); 4].map(|()| ops.new_dynamic_label());
        let stubs = (0..unit.guards).map(|_| ops.new_dynamic_label()).collect();
        let (slow_paths, pool) = (Vec::new(), Vec::new());
        Assembler {
            ops,
            unit,
            assembly: Assembly::default(),
            entry,
            start,
            recheck,
            head,
            stubs,
            slow_paths,
            pool,
        }
    }

    pub(crate) fn end(mut self) -> Option<Assembly> {
        for path in std::mem::take(&mut self.slow_paths) {
            path(&mut self);
        }
        if !self.stubs.is_empty() {
            let leave = self.label();
            let code = self.unit.code as i32;
            asm!(self.ops; =>leave; push DWORD code);
            self.jump_out(self.unit.routines.leave);
            for (&stub, guard) in self.stubs.iter().zip(0..) {
                asm!(self.ops; =>stub; mov eax, DWORD guard; jmp =>leave);
            }
        }
        // Masks are read as 16 bytes, which must be aligned.
        for &(bits, label) in &self.pool {
            self.ops.align(if is_mask(bits) { 16 } else { 8 }, 0xCC);
            asm!(self.ops; =>label; .u64 bits);
        }
        if !self.pool.is_empty() {
            self.ops.push_u64(0);
        }
        self.assembly.bytes = self.ops.finalize().ok()?;
        Some(self.assembly)
    }

    pub(crate) fn label(&mut self) -> DynamicLabel {
        self.ops.new_dynamic_label()
    }

    pub(crate) fn bind(&mut self, label: DynamicLabel) {
        self.ops.dynamic_label(label);
    }

    pub(crate) fn pooled(&mut self, bits: u64) -> DynamicLabel {
        // Looking only at the latest few keeps a long trace from taking quadratic time.
        match self.pool.iter().rev().take(32).find(|entry| entry.0 == bits) {
            Some(entry) => entry.1,
            None => self.pool.push_mut((bits, self.ops.new_dynamic_label())).1,
        }
    }

    pub(crate) fn place(&mut self, location: Location) -> Place {
        match location {
            Location::Register(register) => Place::Register(register.number()),
            Location::Slot(slot) => Place::Memory(RSP, self.unit.offset(slot)),
            Location::Constant(bits) => Place::Pool(self.pooled(bits)),
        }
    }

    /// The base register and displacement of a field of an object, which may be a constant near the context.
    pub(crate) fn address(&self, object: Location, offset: i32) -> (u8, i32) {
        match object {
            Location::Constant(address) => {
                let context = self.unit.runtime.context as usize;
                (
                    CONTEXT,
                    from_context(context, address, offset).expect("a far constant was given a register"),
                )
            }
            _ => (object.register(), offset),
        }
    }

    pub(crate) fn branch(&mut self, when: When, label: DynamicLabel) {
        use Condition::*;
        match when {
            When::Always => asm!(self.ops; jmp =>label),
            When::Overflow => asm!(self.ops; jo =>label),
            When::Unordered => asm!(self.ops; jp =>label),
            When::Negative => asm!(self.ops; js =>label),
            When::Is(Equal) => asm!(self.ops; je =>label),
            When::Is(NotEqual) => asm!(self.ops; jne =>label),
            When::Is(Less) => asm!(self.ops; jl =>label),
            When::Is(GreaterOrEqual) => asm!(self.ops; jge =>label),
            When::Is(Greater) => asm!(self.ops; jg =>label),
            When::Is(LessOrEqual) => asm!(self.ops; jle =>label),
            When::Is(Below) => asm!(self.ops; jb =>label),
            When::Is(AboveOrEqual) => asm!(self.ops; jae =>label),
            When::Is(Above) => asm!(self.ops; ja =>label),
            When::Is(BelowOrEqual) => asm!(self.ops; jbe =>label),
        }
    }

    /// The offset of the displacement of the branch just assembled.
    fn last_branch(&self) -> u32 {
        self.ops.offset().0 as u32 - 4
    }

    /// Leaves through a guard's stub, or later straight to its bridge.
    pub(crate) fn exit(&mut self, when: When, guard: u32) {
        self.branch(when, self.stubs[guard as usize]);
        self.assembly.exits.push((guard, self.last_branch()));
    }

    pub(crate) fn jump_out(&mut self, address: usize) {
        asm!(self.ops; jmp DWORD 0);
        self.assembly.links.push((self.last_branch(), address));
    }

    pub(crate) fn call_out(&mut self, address: usize) {
        asm!(self.ops; call DWORD 0);
        self.assembly.links.push((self.last_branch(), address));
    }

    /// Branches to code that is assembled after the trace. That gets the label to come back to, which the
    /// caller binds.
    #[must_use]
    pub(crate) fn slow_path(
        &mut self,
        when: When,
        path: impl FnOnce(&mut Assembler, DynamicLabel) + 'static,
    ) -> DynamicLabel {
        let (slow, back) = (self.label(), self.label());
        self.branch(when, slow);
        self.slow_paths.push(Box::new(move |this| {
            this.bind(slow);
            path(this, back);
        }));
        back
    }

    /// A slow path that always comes back, to the next instruction.
    pub(crate) fn detour(&mut self, when: When, path: impl FnOnce(&mut Assembler) + 'static) {
        let back = self.slow_path(when, |this, back| {
            path(this);
            this.branch(When::Always, back);
        });
        self.bind(back);
    }

    /// Copies into a register for words. It may change the flags.
    pub(crate) fn load_word(&mut self, to: u8, from: Location) {
        match from {
            Location::Register(from) if from.is_float() => asm!(self.ops; movq Rq(to), Rx(from.number())),
            Location::Register(from) if from.number() == to => {}
            Location::Constant(0) => asm!(self.ops; xor Rd(to), Rd(to)),
            Location::Constant(bits) => {
                let near = from_context(self.unit.runtime.context as usize, bits, 0);
                match (u32::try_from(bits), immediate(bits), near) {
                    (Ok(bits), ..) => asm!(self.ops; mov Rd(to), DWORD bits as i32),
                    (_, Some(bits), _) => asm!(self.ops; mov Rq(to), DWORD bits),
                    (_, _, Some(offset)) => asm!(self.ops; lea Rq(to), [DWORD r15 + offset]),
                    _ => asm!(self.ops; mov Rq(to), QWORD bits as i64),
                }
            }
            _ => with_place!(self.ops, Rq self.place(from), [mov Rq(to),] []),
        }
    }

    pub(crate) fn load_address(&mut self, to: u8, base: u8, offset: i32) {
        match i8::try_from(offset) {
            Ok(short) => asm!(self.ops; lea Rq(to), [BYTE Rq(base) + short]),
            Err(_) => asm!(self.ops; lea Rq(to), [DWORD Rq(base) + offset]),
        }
    }

    pub(crate) fn load_float(&mut self, to: u8, from: Location) {
        match from {
            Location::Register(from) if !from.is_float() => asm!(self.ops; movq Rx(to), Rq(from.number())),
            Location::Register(from) if from.number() == to => {}
            Location::Register(from) => asm!(self.ops; movaps Rx(to), Rx(from.number())),
            Location::Constant(0) => asm!(self.ops; xorps Rx(to), Rx(to)),
            _ => with_place!(self.ops, Rx self.place(from), [movsd Rx(to),] []),
        }
    }

    /// Stores 64 bits, through `rax` if need be.
    pub(crate) fn store_word(&mut self, base: u8, offset: i32, from: Location) {
        match (from, from.constant().and_then(immediate)) {
            (Location::Register(from), _) if from.is_float() => {
                with_memory!(self.ops, QWORD [Rq(base)] + offset, [movsd] [, Rx(from.number())]);
            }
            (_, Some(bits)) => with_memory!(self.ops, QWORD [Rq(base)] + offset, [mov] [, DWORD bits]),
            _ => {
                let from = self.in_register(from);
                with_memory!(self.ops, QWORD [Rq(base)] + offset, [mov] [, Rq(from)]);
            }
        }
    }

    /// The register that holds a word: `rax`, if it was in none.
    pub(crate) fn in_register(&mut self, word: Location) -> u8 {
        match word {
            Location::Register(register) => register.number(),
            _ => {
                self.load_word(RAX, word);
                RAX
            }
        }
    }

    /// Pads with as few no-ops as possible.
    pub(crate) fn align(&mut self, alignment: usize) {
        const NOPS: [&[u8]; 8] = [
            &[0x90],
            &[0x66, 0x90],
            &[0x0F, 0x1F, 0],
            &[0x0F, 0x1F, 0x40, 0],
            &[0x0F, 0x1F, 0x44, 0, 0],
            &[0x66, 0x0F, 0x1F, 0x44, 0, 0],
            &[0x0F, 0x1F, 0x80, 0, 0, 0, 0],
            &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
        ];
        while let missing @ 1.. = self.ops.offset().0.wrapping_neg() % alignment {
            self.ops.extend(NOPS[missing.min(NOPS.len()) - 1]);
        }
    }
}

pub(crate) const SIGN: u64 = 1 << 63;

fn is_mask(bits: u64) -> bool {
    bits == SIGN || bits == !SIGN
}
