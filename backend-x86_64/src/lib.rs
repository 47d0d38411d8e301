//! The x86-64 back end: instruction selection and encoding for the System V ABI, with nothing newer than SSE2.
//!
//! `r15` holds the context. `rax` and `xmm15` are scratch; `rax` also carries a target's cell into a call or
//! jump, and word 0 back. A trace returns with the carry flag set if it stopped, and clear if it finished.

#![allow(clippy::useless_conversion, reason = "dynasm converts each register number to `u8`")]

#[macro_use]
mod assembler;
mod arithmetic;
mod conditions;
mod control;
mod heap;
mod routines;
mod select;
mod values;

pub use assembler::Assembler;

use tracewright_jit::codegen::{MachineBackend, Register, RegisterSet, Registers};

/// The back end. It assembles on any host, and runs code on x86-64.
pub type X86_64 = MachineBackend<Assembler>;

const RAX: u8 = 0;
const RCX: u8 = 1;
const RDX: u8 = 2;
const RBX: u8 = 3;
const RSP: u8 = 4;
const RBP: u8 = 5;
const RSI: u8 = 6;
const RDI: u8 = 7;
const CONTEXT: u8 = 15;
const XMM15: u8 = 15;

const FLOATS: u32 = (1 << XMM15) - 1;
const CALLER_SAVED: u32 = 1 << RCX | 1 << RDX | 1 << RSI | 1 << RDI | 0b1111 << 8;
const CALLEE_SAVED: u32 = 1 << RBX | 1 << RBP | 0b111 << 12;

const REGISTERS: Registers = Registers {
    allocatable: RegisterSet::from_masks(CALLER_SAVED | CALLEE_SAVED, FLOATS),
    caller_saved: RegisterSet::from_masks(CALLER_SAVED, FLOATS),
    c_arguments: Register::words([RDI, RSI, RDX, RCX, 8, 9]),
    c_address: Register::word(11),
    // Those that survive C calls come first, and those that shifts and divisions need are left out.
    trace_arguments: &Register::words([RBX, RBP, 12, 13, 14, RSI, RDI, 8, 9, 10]),
    result: Register::word(RAX),
    second_result: Register::word(RDX),
    word_scratch: Register::word(RAX),
    float_scratch: Register::float(XMM15),
};
