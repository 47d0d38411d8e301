//! Branches and their reach. A trace is first assembled with the shortest, and again if one falls short.

use crate::assembler::Assembler;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use tracewright_jit::codegen::Condition;

/// How far the conditional branches of a trace must reach.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    /// 32 KB, as `tbz` does.
    TestBit,
    /// 1 MB, as `b.cond`, `cbz` and literal loads do.
    Conditional,
    /// 128 MB, by skipping over a `b`.
    Arena,
}

/// A condition code, with its number in an instruction. Flipping the lowest bit gives the opposite.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Flags(u8);

impl Flags {
    pub const EQ: Flags = Flags(0);
    pub const NE: Flags = Flags(1);
    pub const HS: Flags = Flags(2);
    pub const LO: Flags = Flags(3);
    pub const MI: Flags = Flags(4);
    pub const PL: Flags = Flags(5);
    pub const VS: Flags = Flags(6);
    pub const VC: Flags = Flags(7);
    pub const HI: Flags = Flags(8);
    pub const LS: Flags = Flags(9);
    pub const GE: Flags = Flags(10);
    pub const LT: Flags = Flags(11);
    pub const GT: Flags = Flags(12);
    pub const LE: Flags = Flags(13);

    pub fn negated(self) -> Flags {
        Flags(self.0 ^ 1)
    }
}

impl From<Condition> for Flags {
    fn from(condition: Condition) -> Flags {
        match condition {
            Condition::Equal => Flags::EQ,
            Condition::NotEqual => Flags::NE,
            Condition::Less => Flags::LT,
            Condition::GreaterOrEqual => Flags::GE,
            Condition::Greater => Flags::GT,
            Condition::LessOrEqual => Flags::LE,
            Condition::Below => Flags::LO,
            Condition::AboveOrEqual => Flags::HS,
            Condition::Above => Flags::HI,
            Condition::BelowOrEqual => Flags::LS,
        }
    }
}

/// Assembles an instruction around the name of a condition code.
macro_rules! with_flags {
    ($ops:expr, $flags:expr, $before:tt $after:tt) => {
        with_flags!(@each $ops, $flags, $before $after
            EQ eq NE ne HS hs LO lo MI mi PL pl VS vs VC vc HI hi LS ls GE ge LT lt GT gt LE le)
    };
    (@each $ops:expr, $flags:expr, $before:tt $after:tt $($constant:ident $name:ident)*) => {
        match $flags {
            $(Flags::$constant => with_flags!(@one $ops, $before $name $after),)*
            _ => unreachable!("there are fourteen conditions"),
        }
    };
    (@one $ops:expr, [$($before:tt)*] $name:ident [$($after:tt)*]) => {
        asm!($ops; $($before)* $name $($after)*)
    };
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum When {
    Always,
    Is(Flags),
    Zero(u8),
    NotZero(u8),
    /// A register, and the number of a bit. The flags may be changed.
    Clear(u8, u32),
    Set(u8, u32),
}

impl Assembler {
    /// The last instruction of the sequence is the one that goes to the label.
    pub(crate) fn branch(&mut self, when: When, label: DynamicLabel) {
        match (when, self.reach) {
            (When::Always, _) => asm!(self.ops; b =>label),
            (When::Clear(register, bit), Reach::TestBit) => asm!(self.ops; tbz X(register), bit, =>label),
            (When::Set(register, bit), Reach::TestBit) => asm!(self.ops; tbnz X(register), bit, =>label),
            (When::Clear(register, bit) | When::Set(register, bit), _) => {
                asm!(self.ops; tst X(register), 1u64 << bit);
                self.branch(
                    When::Is(if matches!(when, When::Set(..)) { Flags::NE } else { Flags::EQ }),
                    label,
                );
            }
            (When::Is(flags), Reach::Arena) => with_flags!(self.ops, flags.negated(), [b.] [8; b =>label]),
            (When::Zero(register), Reach::Arena) => asm!(self.ops; cbnz X(register), 8; b =>label),
            (When::NotZero(register), Reach::Arena) => asm!(self.ops; cbz X(register), 8; b =>label),
            (When::Is(flags), _) => with_flags!(self.ops, flags, [b.] [=>label]),
            (When::Zero(register), _) => asm!(self.ops; cbz X(register), =>label),
            (When::NotZero(register), _) => asm!(self.ops; cbnz X(register), =>label),
        }
    }

    /// Leaves through a guard's stub, or later straight to its bridge if that is near.
    pub(crate) fn exit(&mut self, when: When, guard: u32) {
        self.branch(when, self.stubs[guard as usize]);
        self.assembly.exits.push((guard, self.last_instruction()));
    }

    pub(crate) fn set_if(&mut self, to: u8, flags: Flags) {
        with_flags!(self.ops, flags, [cset X(to),] []);
    }

    pub(crate) fn jump_out(&mut self, address: usize) {
        asm!(self.ops; b 0);
        self.assembly.links.push((self.last_instruction(), address));
    }

    pub(crate) fn call_out(&mut self, address: usize) {
        asm!(self.ops; bl 0);
        self.assembly.links.push((self.last_instruction(), address));
    }
}

/// Gives a branch of any sort a new distance in bytes, if its field can hold that.
pub(crate) fn with_distance(branch: u32, distance: isize) -> Option<u32> {
    let (shift, width) = match branch {
        _ if branch & 0x7C00_0000 == 0x1400_0000 => (0, 26), // b, bl
        _ if branch & 0x7E00_0000 == 0x3600_0000 => (5, 14), // tbz, tbnz
        _ => (5, 19),                                        // b.cond, cbz, cbnz
    };
    let (instructions, mask) = (distance / 4, (1 << width) - 1);
    let limit = 1 << (width - 1);
    (-limit..limit)
        .contains(&instructions)
        .then_some(branch & !(mask << shift) | (instructions as u32 & mask) << shift)
}
