//! The AArch64 back end: instruction selection and encoding for AAPCS64, with nothing newer than Armv8.0.
//!
//! `x28` holds the context. `x16` and `d31` are scratch for values, and `x17` for addresses; `x30` is scratch
//! too, as each frame saves it. `x16` also carries a target's cell into a call or jump. The platform's `x18`
//! and the frame pointer are never touched. A trace returns with `x17` zero if it finished, and 1 if it stopped.

#![allow(clippy::useless_conversion, reason = "dynasm converts each register number to `u8`")]

#[macro_use]
mod assembler;
mod arithmetic;
mod branches;
mod conditions;
mod control;
mod heap;
mod operands;
mod routines;
mod select;
mod values;

pub use assembler::Assembler;

use tracewright_jit::codegen::{MachineBackend, Register, RegisterSet, Registers};

/// The back end. It assembles on any host, and runs code on AArch64.
pub type AArch64 = MachineBackend<Assembler>;

const X16: u8 = 16;
const X17: u8 = 17;
const CONTEXT: u8 = 28;
const X30: u8 = 30;
/// Register 31 is one or the other, depending on the instruction.
const SP: u8 = 31;
const ZR: u8 = 31;
const D31: u8 = 31;

const CALLER_SAVED: u32 = (1 << X16) - 1;
const CALLEE_SAVED: u32 = (1 << CONTEXT) - (1 << 19);
const FLOATS: u32 = (1 << D31) - 1;
/// Callees preserve the low half of these, which is all that a float needs.
const CALLEE_SAVED_FLOATS: u32 = 0xFF00;

const REGISTERS: Registers = Registers {
    allocatable: RegisterSet::from_masks(CALLER_SAVED | CALLEE_SAVED, FLOATS),
    caller_saved: RegisterSet::from_masks(CALLER_SAVED, FLOATS & !CALLEE_SAVED_FLOATS),
    c_arguments: Register::words([0, 1, 2, 3, 4, 5]),
    c_address: Register::word(8),
    // Those that survive C calls come first.
    trace_arguments: &Register::words([19, 20, 21, 22, 23, 24, 25, 26, 27, 9, 10, 11, 12, 13, 14, 15]),
    result: Register::word(0),
    second_result: Register::word(1),
    word_scratch: Register::word(X16),
    float_scratch: Register::float(D31),
};
