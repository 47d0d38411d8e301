//! Starting a VM.

use crate::driver;
use crate::frame::stack::mask_interrupts;
use crate::options::Options;
use crate::report::Report;

/// Address space for the VM's native stack. Pages are used only once they are reached.
const STACK_BYTES: usize = 256 << 20;

/// Runs a VM on a thread of its own, which has a large stack, a fresh heap and these options. When `vm`
/// returns, it writes the report and the statistics, if they were asked for.
///
/// The heap ends with the thread, so the result is plain Rust data.
///
/// ```
/// use tracewright::{Options, intern, launch};
///
/// let greeting = launch(Options::default(), || intern("hello").to_string());
/// assert_eq!(greeting, "hello");
/// ```
pub fn launch<R: Send>(options: Options, vm: impl FnOnce() -> R + Send) -> R {
    let run = || {
        mask_interrupts(libc::SIG_UNBLOCK);
        // The thread's own variables lie above this, in the same mapping, and are many times the size of its frames.
        let base = 0_usize;
        crate::heap::scan_stack_below(std::ptr::from_ref(std::hint::black_box(&base)) as usize);
        launch_below(options, vm)
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name("vm".to_owned()).stack_size(STACK_BYTES);
        // A signal must reach the VM's thread, to wake it from a system call.
        mask_interrupts(libc::SIG_BLOCK);
        let result = thread.spawn_scoped(scope, run).expect("the VM's thread can start").join();
        mask_interrupts(libc::SIG_UNBLOCK);
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

#[inline(never)]
fn launch_below<R>(options: Options, vm: impl FnOnce() -> R) -> R {
    launch_here(options, vm)
}

/// As [`launch`], but on the calling thread, for a host whose data cannot be sent to another. The guest's
/// recursion is bounded by this thread's stack, and the heap lasts until the thread ends.
///
/// # Panics
/// If this thread has been launched on before, or has used the JIT with the default options.
pub fn launch_here<R>(options: Options, vm: impl FnOnce() -> R) -> R {
    driver::start(options.clone());
    let report = Report::start(&options);
    let result = vm();
    if let Some(report) = report {
        report.finish();
    }
    if options.stats {
        use std::io::Write;
        // A closed stderr is no reason to fail.
        let _ = writeln!(std::io::stderr(), "{}", driver::stats());
    }
    crate::check::exit_if_wrong();
    result
}
