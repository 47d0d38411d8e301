//! Constants, immediates and addresses, of which only small ones fit an instruction.

use crate::assembler::{Assembler, Ops};
use crate::{SP, X16, X17, X30, ZR};
use dynasmrt::aarch64::{encode_floating_point_immediate, encode_logical_immediate_64bit};
use dynasmrt::{DynasmApi, DynasmLabelApi};
use tracewright_jit::codegen::Location;
use tracewright_jit::ir::Repr;

/// What `add` or `sub` can take: twelve bits, perhaps shifted left by twelve.
#[derive(Clone, Copy)]
pub(crate) struct Addend {
    pub negative: bool,
    pub bits: u32,
    pub shift: u32,
}

impl Addend {
    pub fn of(word: u64) -> Option<Addend> {
        let size = (word as i64).unsigned_abs();
        let shift = if size < 1 << 12 { 0 } else { 12 };
        let bits = size >> shift;
        (bits < 1 << 12 && bits << shift == size).then_some(Addend {
            negative: (word as i64) < 0,
            bits: bits as u32,
            shift,
        })
    }
}

pub(crate) fn is_mask(word: u64) -> bool {
    word != 0 && word != u64::MAX && encode_logical_immediate_64bit(word).is_some()
}

/// The quarters of a word, with their shifts, that differ from the background.
fn quarters(word: u64, background: u16) -> impl Iterator<Item = (u32, u32)> {
    [0, 16, 32, 48]
        .into_iter()
        .map(move |shift| (u32::from((word >> shift) as u16), shift))
        .filter(move |&(bits, _)| bits != background.into())
}

fn background(word: u64) -> u16 {
    if quarters(word, u16::MAX).count() < quarters(word, 0).count() { u16::MAX } else { 0 }
}

/// Builds a constant in one to four instructions.
pub(crate) fn build_constant(ops: &mut Ops, to: u8, word: u64) {
    let background = background(word);
    if quarters(word, background).count() > 1 && is_mask(word) {
        return asm!(ops; orr XSP(to), xzr, word);
    }
    let mut quarters = quarters(word, background);
    let (bits, shift) = quarters.next().unwrap_or((background.into(), 0));
    match background {
        0 => asm!(ops; movz X(to), bits, lsl shift),
        _ => asm!(ops; movn X(to), !bits & 0xFFFF, lsl shift),
    }
    for (bits, shift) in quarters {
        asm!(ops; movk X(to), bits, lsl shift);
    }
}

/// Assembles a load or store at an offset that [`Assembler::reachable`] gave.
macro_rules! access {
    ($ops:expr, $scaled:ident $unscaled:ident $class:ident($register:expr), $address:expr) => {
        match $address {
            Address::Scaled(base, offset) => asm!($ops; $scaled $class($register), [XSP(base), offset]),
            Address::Unscaled(base, offset) => asm!($ops; $unscaled $class($register), [XSP(base), offset]),
        }
    };
}

#[derive(Clone, Copy)]
enum Address {
    Scaled(u8, u32),
    Unscaled(u8, i32),
}

impl Assembler {
    pub(crate) fn load_constant(&mut self, to: u8, word: u64) {
        let is_long = quarters(word, background(word)).count() > 2 && !is_mask(word);
        match is_long.then(|| self.literal(word)).flatten() {
            Some(label) => asm!(self.ops; ldr X(to), =>label),
            None => build_constant(&mut self.ops, to, word),
        }
    }

    pub(crate) fn load_word(&mut self, to: u8, from: Location) {
        match from {
            Location::Register(from) if from.is_float() => asm!(self.ops; fmov X(to), D(from.number())),
            Location::Register(from) => self.move_word(to, from.number()),
            Location::Slot(slot) => self.read(to, SP, self.unit.offset(slot), Repr::I64),
            Location::Constant(word) => self.load_constant(to, word),
        }
    }

    pub(crate) fn move_word(&mut self, to: u8, from: u8) {
        if to != from {
            asm!(self.ops; mov X(to), X(from));
        }
    }

    pub(crate) fn load_float(&mut self, to: u8, from: Location) {
        match from {
            Location::Register(from) if !from.is_float() => asm!(self.ops; fmov D(to), X(from.number())),
            Location::Register(from) => asm!(self.ops; fmov D(to), D(from.number())),
            Location::Slot(slot) => self.read(to, SP, self.unit.offset(slot), Repr::F64),
            Location::Constant(0) => asm!(self.ops; fmov D(to), xzr),
            Location::Constant(bits) => {
                let short = f64::from_bits(bits) as f32;
                if f64::from(short).to_bits() == bits && encode_floating_point_immediate(short).is_some() {
                    asm!(self.ops; fmov D(to), short);
                } else if let Some(label) = self.literal(bits) {
                    asm!(self.ops; ldr D(to), =>label);
                } else {
                    build_constant(&mut self.ops, X17, bits);
                    asm!(self.ops; fmov D(to), x17);
                }
            }
        }
    }

    /// Stores a value from any location, through `x16` if need be.
    pub(crate) fn store_from(&mut self, from: Location, base: u8, offset: i32, repr: Repr) {
        let as_word = if repr == Repr::F64 { Repr::I64 } else { repr };
        match from {
            Location::Register(from) if from.is_float() => self.write(from.number(), base, offset, Repr::F64),
            Location::Register(from) => self.write(from.number(), base, offset, as_word),
            Location::Constant(0) => self.write(ZR, base, offset, as_word),
            _ => {
                self.load_word(X16, from);
                self.write(X16, base, offset, as_word);
            }
        }
    }

    /// `to = from + amount`, where either may be the stack pointer. Beyond 16 MB it uses `x30`.
    pub(crate) fn add_constant(&mut self, to: u8, from: u8, amount: i64) {
        match Addend::of(amount as u64) {
            _ if amount == 0 && to == from => {}
            Some(Addend { negative: false, bits, shift }) => {
                asm!(self.ops; add XSP(to), XSP(from), bits, lsl shift)
            }
            Some(Addend { negative: true, bits, shift }) => {
                asm!(self.ops; sub XSP(to), XSP(from), bits, lsl shift)
            }
            None if amount.unsigned_abs() < 1 << 24 => {
                self.add_constant(to, from, amount - amount % 4096);
                self.add_constant(to, to, amount % 4096);
            }
            None => {
                build_constant(&mut self.ops, X30, amount as u64);
                asm!(self.ops; add XSP(to), XSP(from), x30);
            }
        }
    }

    /// An address that fits an access of this size, made in `x17` if the offset does not.
    fn reachable(&mut self, base: u8, offset: i32, size: u32) -> Address {
        match u32::try_from(offset) {
            Ok(offset) if offset.is_multiple_of(size) && offset / size < 4096 => {
                Address::Scaled(base, offset)
            }
            _ if (-256..256).contains(&offset) => Address::Unscaled(base, offset),
            _ => {
                let rest = offset.rem_euclid(4096) & -(size as i32);
                self.add_constant(X17, base, i64::from(offset) - i64::from(rest));
                Address::Scaled(X17, rest as u32)
            }
        }
    }

    pub(crate) fn read(&mut self, to: u8, base: u8, offset: i32, repr: Repr) {
        let address = self.reachable(base, offset, repr.size());
        match repr {
            Repr::I8 => access!(self.ops, ldrsb ldursb X(to), address),
            Repr::U8 => access!(self.ops, ldrb ldurb W(to), address),
            Repr::I16 => access!(self.ops, ldrsh ldursh X(to), address),
            Repr::U16 => access!(self.ops, ldrh ldurh W(to), address),
            Repr::I32 => access!(self.ops, ldrsw ldursw X(to), address),
            Repr::U32 => access!(self.ops, ldr ldur W(to), address),
            Repr::I64 | Repr::Ref => access!(self.ops, ldr ldur X(to), address),
            Repr::F64 => access!(self.ops, ldr ldur D(to), address),
        }
    }

    pub(crate) fn write(&mut self, from: u8, base: u8, offset: i32, repr: Repr) {
        let address = self.reachable(base, offset, repr.size());
        match repr {
            Repr::I8 | Repr::U8 => access!(self.ops, strb sturb W(from), address),
            Repr::I16 | Repr::U16 => access!(self.ops, strh sturh W(from), address),
            Repr::I32 | Repr::U32 => access!(self.ops, str stur W(from), address),
            Repr::I64 | Repr::Ref => access!(self.ops, str stur X(from), address),
            Repr::F64 => access!(self.ops, str stur D(from), address),
        }
    }

    /// Adds or subtracts an immediate and sets the flags. With the zero register for `to`, it compares.
    pub(crate) fn add_setting_flags(&mut self, to: u8, from: u8, addend: Addend, subtract: bool) {
        let Addend { negative, bits, shift } = addend;
        if negative == subtract {
            asm!(self.ops; adds X(to), XSP(from), bits, lsl shift);
        } else {
            asm!(self.ops; subs X(to), XSP(from), bits, lsl shift);
        }
    }
}
