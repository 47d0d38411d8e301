//! The choice of a back end for the CPU that the VM is built for.

use tracewright_jit::backend::CompileError;
use tracewright_jit::{Backend, Runtime};

/// The host's back end. On a CPU that has none, traces run in the evaluator.
pub(super) fn backend(_runtime: Runtime) -> Option<Result<Box<dyn Backend>, CompileError>> {
    None
}
