//! All of machine-code generation that does not depend on the processor.
//! docs/contributors/backends.md is the tour.
//!
//! A trace is lowered to fused instructions, given registers, and handed step by step to a [`Machine`], which
//! only selects and encodes. [`MachineBackend`] owns the code, its targets and its guards.
//!
//! Every machine keeps these conventions:
//! - One register always holds the [`crate::Context`]. The scratch registers hold nothing between steps.
//! - A call of a trace clobbers every register. Its first words travel in [`Registers::trace_arguments`] and
//!   word `k` of the rest in [`crate::Context::arguments`]`[k]`. The callee tells whether it finished or
//!   stopped.
//! - A jump to another trace keeps the frame, cut to the words that fit no register, which are its first slots. A
//!   word that is only handed on, such as a variable that is merely kept, so stays where it is.
//! - A frame is 16 bytes for the return address and the word kept alive, then slots growing downwards, then
//!   packs at the stack pointer. So a bridge that grows the frame finds its parent's slots under the same
//!   numbers.
//! - Slow paths preserve every register, and do so on the native stack, where the collector looks.

mod allocate;
mod arena;
mod backend;
mod barrier;
mod check;
mod instruction;
mod liveness;
mod loops;
mod lower;
mod moves;
mod plan;
mod registers;
mod tables;

pub use backend::MachineBackend;
pub use instruction::{Condition, Constraints, Holder, Kind, Need, Placed, Test};
pub use plan::{Assembled, Plan};
pub use registers::{Location, Register, RegisterSet, Registers, Slot};

use crate::runtime::{Context, Run, Runtime};
use std::mem::offset_of;

/// Code starts at a multiple of this, so an offset in it can be aligned as far.
pub const CODE_ALIGNMENT: usize = 32;

/// Offsets into the [`Context`].
pub mod context {
    use super::*;

    pub const STACK_LIMIT: i32 = offset_of!(Context, stack_limit) as i32;
    pub const DEPTH: i32 = offset_of!(Context, depth) as i32;
    pub const DEPTH_LIMIT: i32 = offset_of!(Context, depth_limit) as i32;
    pub const RECORDS: i32 = offset_of!(Context, records) as i32;
    pub const COUNTDOWN: i32 = offset_of!(Context, countdown) as i32;
    /// From a run's cursor to its limit.
    pub const LIMIT: i32 = offset_of!(Run, limit) as i32;

    /// The cursor of a size class.
    pub const fn cursor(class: usize) -> i32 {
        (offset_of!(Context, runs) + class * size_of::<Run>()) as i32
    }

    pub const fn result(index: usize) -> i32 {
        (offset_of!(Context, results) + index * 8) as i32
    }

    pub const fn argument(index: usize) -> i32 {
        (offset_of!(Context, arguments) + index * 8) as i32
    }
}

/// Offsets into a target's cell, which starts with the address that a call goes to.
pub mod cell {
    use super::tables::TargetCell;
    use std::mem::offset_of;

    /// The address that a jump goes to.
    pub const ARRIVAL: i32 = offset_of!(TargetCell, arrival) as i32;
    /// The size of the slots that a jump brings.
    pub const JUMP_BYTES: i32 = offset_of!(TargetCell, jump_bytes) as i32;
}

/// A processor's instruction selection and encoding. A value of the type assembles one trace.
pub trait Machine: Sized {
    const REGISTERS: Registers;
    /// Whether this process can run the code. It can be assembled anywhere.
    const IS_HOST: bool;
    /// Whether [`Test::Memory`] may be used.
    const COMPARES_MEMORY: bool;

    /// Where an instruction wants its operands, of which those that are constant are given. It is not asked
    /// about calls and jumps, whose operands are put in place before they are emitted.
    fn constrain(kind: Kind, constants: &[Option<u64>], context: usize) -> Constraints;

    /// Assembles the code that all traces share, and gives the offset of each routine.
    fn routines(environment: &Environment) -> (Vec<u8>, Routines);

    /// Starts on a trace. `attempt` counts from 0 the times that [`Machine::finish`] gave nothing.
    fn new(unit: Unit, attempt: usize) -> Self;

    /// Copies 64 bits. If neither side is a register, it may use the scratch register for words.
    fn copy(&mut self, to: Location, from: Location);

    fn emit(&mut self, instruction: &Placed);

    /// The number of bytes so far.
    fn offset(&self) -> usize;

    /// Appends slow paths, exit stubs and constants. Gives nothing if a branch did not reach.
    fn finish(self) -> Option<Assembly>;

    /// Aims the four bytes of a branch that lie at `address` at `target`, if that is within reach.
    fn retarget(branch: u32, address: usize, target: usize) -> Option<u32>;

    /// Makes freshly written code visible to instruction fetch.
    fn synchronise(code: &[u8]);
}

/// What the shared routines need. The addresses stay valid as long as the routines.
pub struct Environment {
    pub runtime: Runtime,
    /// An `extern "C" fn(tables, code: u32, guard: u32, registers: *const [u64; 64]) -> usize` that notes a
    /// failed guard and gives the trace's [`Unit::frame_bytes`]. The registers are saved by
    /// [`Register::index`], and the trace's stack pointer is [`Environment::SAVED_BYTES`] above them.
    pub leave: usize,
    /// The first argument of `leave`.
    pub tables: usize,
    /// Where to store the address of a cell that has no code.
    pub reached_cell: usize,
    /// A table with two `u16` for each size in words up to [`Environment::SMALL_BYTES`]: the offset of its
    /// cursor in the context, or 0 if it has none, and the size of its class.
    pub size_classes: usize,
}

impl Environment {
    pub const SAVED_BYTES: usize = 64 * 8 + 16;
    pub const SMALL_BYTES: usize = 2048;
}

/// The entry points of the shared code.
#[derive(Clone, Copy, Debug, Default)]
pub struct Routines {
    /// An `extern "C" fn(cell) -> (word, stopped)` that calls a trace on [`Context::arguments`].
    pub enter: usize,
    /// What a target's cell holds while it has no code. Saves the arguments to the context, and stops.
    pub no_code: usize,
    /// The same for a jump. It also saves the slots, and drops the frame.
    pub no_arrival: usize,
    /// Where a failed guard goes. Calls [`Environment::leave`], drops the frame, and stops.
    pub leave: usize,
    /// Allocates any size, by [`Runtime::allocate`] if its run is empty.
    pub allocate: usize,
    /// Calls [`Runtime::remember`].
    pub remember: usize,
}

/// What a machine is told about the trace that it assembles.
#[derive(Clone, Copy)]
pub struct Unit {
    pub runtime: Runtime,
    pub routines: Routines,
    /// The number that exits pass to [`Environment::leave`].
    pub code: u32,
    pub guards: usize,
    /// The size of the slots and packs: a multiple of 16.
    pub frame_bytes: i32,
    /// The trace at the root of the tree, if this is a bridge.
    pub root: Option<Root>,
}

impl Unit {
    /// The offset of a slot from the stack pointer.
    pub fn offset(&self, slot: Slot) -> i32 {
        self.frame_bytes - 8 * (slot.0 as i32 + 1)
    }
}

/// Where a bridge finds the entry trace that it descends from.
#[derive(Clone, Copy, Debug)]
pub struct Root {
    pub entry: usize,
    /// The address of [`Kind::Start`], or of the head of its loop for a bridge that rejoins it.
    pub start: usize,
    pub frame_bytes: i32,
}

/// Position-independent code. Branches are named by the offset of the bytes that [`Machine::retarget`] takes.
#[derive(Default)]
pub struct Assembly {
    pub bytes: Vec<u8>,
    /// Branches to addresses elsewhere in the arena. They reach all of it.
    pub links: Vec<(u32, usize)>,
    /// Guards, and branches taken only when they fail. Every failure passes one that reaches all of the arena.
    pub exits: Vec<(u32, u32)>,
    /// The offset of [`Kind::Start`].
    pub start: usize,
    /// The offset of [`Kind::Arrive`].
    pub arrival: usize,
    /// The offset at which a round of its loop starts. A machine leaves it zero.
    pub head: usize,
    /// As [`crate::Backend::origins`]. A machine leaves it empty.
    pub origins: Vec<(usize, u32)>,
}
