//! The state that this thread shares with its compiled code.

use tracewright_jit::Context;

thread_local! {
    static CONTEXT: Context = const { Context::new() };
}

/// This thread's context. `Context` is not `Sync`, so the reference cannot leave the thread.
#[inline(always)]
pub(crate) fn context() -> &'static Context {
    // SAFETY: a constant thread-local without `Drop` stays in place for as long as its thread runs.
    CONTEXT.with(|context| unsafe { &*std::ptr::from_ref(context) })
}
