//! The choice of a back end for the CPU that the VM is built for.

use tracewright_jit::backend::CompileError;
use tracewright_jit::{Backend, Runtime};

/// The host's back end. On a CPU that has none, traces run in the evaluator.
pub(super) fn backend(runtime: Runtime) -> Option<Result<Box<dyn Backend>, CompileError>> {
    cfg_select! {
        target_arch = "x86_64" => Some(tracewright_x86_64::X86_64::new(runtime).map(|it| Box::new(it) as _)),
        target_arch = "aarch64" => Some(tracewright_aarch64::AArch64::new(runtime).map(|it| Box::new(it) as _)),
        _ => {
            let _ = runtime;
            None
        }
    }
}
