//! Registers, sets of them, and the places that a value can be in.

use std::ops::{BitAnd, BitOr, Not};

/// One of up to 32 registers for words, or of 32 for floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register(u8);

impl Register {
    pub const fn word(number: u8) -> Register {
        Register(number)
    }

    pub const fn words<const N: usize>(numbers: [u8; N]) -> [Register; N] {
        let mut registers = [Register(0); N];
        let mut index = 0;
        while index < N {
            registers[index] = Register::word(numbers[index]);
            index += 1;
        }
        registers
    }

    pub const fn float(number: u8) -> Register {
        Register(32 + number)
    }

    pub const fn is_float(self) -> bool {
        self.0 >= 32
    }

    /// Its number in an instruction.
    pub const fn number(self) -> u8 {
        self.0 % 32
    }

    /// Its position among all 64: words, then floats.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet(u64);

impl RegisterSet {
    pub const EMPTY: RegisterSet = RegisterSet(0);
    pub const WORDS: RegisterSet = RegisterSet::from_masks(u32::MAX, 0);
    pub const FLOATS: RegisterSet = RegisterSet::from_masks(0, u32::MAX);

    /// Bit `n` of a mask stands for register number `n`.
    pub const fn from_masks(words: u32, floats: u32) -> RegisterSet {
        RegisterSet(words as u64 | (floats as u64) << 32)
    }

    pub const fn only(register: Register) -> RegisterSet {
        RegisterSet(1 << register.0)
    }

    pub fn contains(self, register: Register) -> bool {
        self.0 >> register.0 & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn insert(&mut self, register: Register) {
        self.0 |= 1 << register.0;
    }

    pub fn remove(&mut self, register: Register) {
        self.0 &= !(1 << register.0);
    }

    pub fn first(self) -> Option<Register> {
        (self.0 != 0).then(|| Register(self.0.trailing_zeros() as u8))
    }

    /// The members that are also `wanted`, unless there are none.
    pub fn preferring(self, wanted: RegisterSet) -> RegisterSet {
        if (self & wanted).is_empty() { self } else { self & wanted }
    }

    pub fn iter(mut self) -> impl Iterator<Item = Register> {
        std::iter::from_fn(move || {
            let register = self.first()?;
            self.remove(register);
            Some(register)
        })
    }
}

impl FromIterator<Register> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = Register>>(registers: I) -> RegisterSet {
        registers.into_iter().fold(RegisterSet::EMPTY, |set, register| set | RegisterSet::only(register))
    }
}

impl BitAnd for RegisterSet {
    type Output = RegisterSet;

    fn bitand(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 & other.0)
    }
}

impl BitOr for RegisterSet {
    type Output = RegisterSet;

    fn bitor(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 | other.0)
    }
}

impl Not for RegisterSet {
    type Output = RegisterSet;

    fn not(self) -> RegisterSet {
        RegisterSet(!self.0)
    }
}

/// The roles of a machine's registers.
#[derive(Clone, Copy, Debug)]
pub struct Registers {
    pub allocatable: RegisterSet,
    /// The allocatable registers that a C function may overwrite.
    pub caller_saved: RegisterSet,
    pub c_arguments: [Register; crate::ir::Callee::MAX_ARGS],
    /// Where `call_c` has the address. Floats go in their first registers, and a float comes back in the first.
    pub c_address: Register,
    pub trace_arguments: &'static [Register],
    /// Where calls of both sorts leave word 0. It need not be allocatable.
    pub result: Register,
    /// Where a C function leaves word 1.
    pub second_result: Register,
    pub word_scratch: Register,
    pub float_scratch: Register,
}

impl Registers {
    /// Where a jump puts its word at this index.
    pub(super) fn place_of_input(&self, index: usize) -> Location {
        match self.trace_arguments.get(index) {
            Some(&register) => Location::Register(register),
            None => Location::Slot(Slot((index - self.trace_arguments.len()) as u32)),
        }
    }

    /// The size of the slots that a jump with so many words brings.
    pub(super) fn jump_bytes(&self, words: usize) -> i32 {
        (8 * words.saturating_sub(self.trace_arguments.len())).next_multiple_of(16) as i32
    }
}

/// A word of the frame, counted from its top.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Register(Register),
    Slot(Slot),
    Constant(u64),
}

impl Location {
    /// The number of the register of an operand that was constrained to one.
    #[track_caller]
    pub fn register(self) -> u8 {
        match self {
            Location::Register(register) => register.number(),
            _ => panic!("{self:?} was constrained to a register"),
        }
    }

    pub fn constant(self) -> Option<u64> {
        match self {
            Location::Constant(bits) => Some(bits),
            _ => None,
        }
    }
}

/// The copies of a value: it may be in a register and a slot at once. Guards keep many of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Home {
    register: u8,
    slot: u16,
}

impl Home {
    pub const NOWHERE: Home = Home { register: u8::MAX, slot: u16::MAX };

    pub fn at(location: Location) -> Home {
        let mut home = Home::NOWHERE;
        match location {
            Location::Register(register) => home.set_register(Some(register)),
            Location::Slot(slot) => home.set_slot(slot),
            Location::Constant(_) => {}
        }
        home
    }

    pub fn register(self) -> Option<Register> {
        (self.register != u8::MAX).then_some(Register(self.register))
    }

    pub fn slot(self) -> Option<Slot> {
        (self.slot != u16::MAX).then_some(Slot(self.slot.into()))
    }

    pub fn set_register(&mut self, register: Option<Register>) {
        self.register = register.map_or(u8::MAX, |register| register.0);
    }

    /// Slot numbers saturate at 16 bits. That does no harm, since a frame with so many slots is refused as too
    /// large.
    pub fn set_slot(&mut self, slot: Slot) {
        self.slot = slot.0.min(u32::from(u16::MAX) - 1) as u16;
    }

    /// The cheapest copy to read.
    pub fn best(self) -> Option<Location> {
        self.register().map(Location::Register).or(self.slot().map(Location::Slot))
    }
}
