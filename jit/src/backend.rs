//! What the driver asks of a back end.
//!
//! Every method takes `&self`: running code calls the runtime, which may compile, run or free other code.

use crate::codegen::{Assembled, Plan};
use crate::ir::{OpId, TargetId, Trace};

/// A compiled trace. The driver picks the number, and reuses it only after [`Backend::free`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CodeId(pub u32);

/// A guard of a compiled trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GuardId {
    pub code: CodeId,
    pub op: OpId,
}

impl GuardId {
    /// The word that an `expose` of this guard leaves at its address.
    pub(crate) fn to_word(self) -> u64 {
        u64::from(self.code.0) << 32 | u64::from(self.op.0)
    }

    /// The guard that an `expose` shows.
    ///
    /// # Safety
    /// `exposed` is the value of an `expose` whose call is in progress.
    pub unsafe fn exposed_at(exposed: u64) -> GuardId {
        // SAFETY: the address lies in the frame of the trace that is making the call.
        let word = unsafe { *(exposed as *const u64) };
        GuardId { code: CodeId((word >> 32) as u32), op: OpId(word as u32) }
    }
}

/// How a trace is reached.
#[derive(Clone, Copy, Debug)]
pub enum Attach {
    /// As the code of [`Trace::entry`]. While it or a bridge of it runs, `keep_alive` is on the native stack.
    Entry { keep_alive: u64 },
    /// From a failing guard, whose [`crate::ir::Exit::live`] values are its inputs.
    Bridge(GuardId),
}

impl Attach {
    pub fn guard(self) -> Option<GuardId> {
        match self {
            Attach::Entry { .. } => None,
            Attach::Bridge(guard) => Some(guard),
        }
    }
}

/// Why a run ended before a `finish`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// A guard with no bridge failed. The words are its live values.
    Guard(GuardId),
    /// A target with no code was reached. The words begin with its inputs.
    Target(TargetId),
}

#[derive(Debug)]
pub enum CompileError {
    /// The system refused executable memory.
    Memory(std::io::Error),
    /// The trace exceeds the named limit of the back end.
    Limit(&'static str),
}

pub trait Backend {
    /// Makes a target with no code, which takes `inputs` words.
    fn new_target(&self, inputs: usize) -> TargetId;

    /// Takes a target's code away from later jumps and calls. Code that is running goes on, and its jumps
    /// to its own entry may still reach it.
    fn clear_target(&self, target: TargetId);

    /// Releases a target that no code which can still run names.
    fn free_target(&self, target: TargetId);

    /// Compiles and attaches a verified trace, and gives the number of bytes of machine code.
    fn compile(&self, code: CodeId, trace: &Trace, attach: Attach) -> Result<usize, CompileError>;

    /// The first of three steps that do what [`Backend::compile`] does, if the back end makes machine code. Another thread
    /// may take the second, [`Plan::assemble`]. The trace may still be optimised.
    fn plan(&self, _code: CodeId, _trace: &Trace, _attach: Attach) -> Option<Plan> {
        None
    }

    /// The third step. The trace's parent and its targets must not have been freed since the first.
    fn install(&self, _assembled: Assembled) -> Result<usize, CompileError> {
        unreachable!("this back end makes no plans")
    }

    /// Releases code that neither runs nor can be reached. A trace and its bridges go together: free each of
    /// them, in any order.
    fn free(&self, code: CodeId);

    /// Runs a target on the words in [`crate::Context::arguments`]. On a `finish` it gives word 0, with the rest in [`crate::Context::results`].
    /// Otherwise the caller must [`Backend::take_stop`] before anything allocates.
    ///
    /// # Safety
    /// The inputs are what the traces expect, and their constants and callees are alive.
    unsafe fn run(&self, target: TargetId) -> Option<u64>;

    /// Tells why the latest run stopped, and replaces the contents of `words`.
    fn take_stop(&self, words: &mut Vec<u64>) -> Stop;

    /// Replaces the contents of `words` with the live values of an exposed guard, as [`Backend::take_stop`] would.
    /// Those that are results of the call have any value. Gives the lowest address of the trace's frame.
    ///
    /// # Safety
    /// As for [`GuardId::exposed_at`].
    unsafe fn inspect(&self, exposed: u64, words: &mut Vec<u64>) -> usize;

    /// For a trace that has just been compiled: the offset at which each piece of its machine code ends, and the
    /// [`origin`](crate::ir::Op::origin) of the operation that the piece is for. Slow paths follow the last.
    fn origins(&self, _code: CodeId, _trace: &Trace, _attach: Attach) -> Vec<(usize, u32)> {
        Vec::new()
    }

    /// The address and the bytes of a trace's machine code as it is now, if the back end makes any.
    fn machine_code(&self, _code: CodeId) -> Option<(usize, Vec<u8>)> {
        None
    }
}
