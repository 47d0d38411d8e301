//! Starting a VM, with the tools that its options ask for.

use std::io::Write;
use std::net::TcpListener;

use tracewright_os::{limits, signals, thread};

use crate::check::Checker;
use crate::observe::{self, Observer};
use crate::options::Options;
use crate::report::{Log, PerfMap, Report};
use crate::tools::{Coverage, Debugger};
use crate::vm::{mutator, vm};
use crate::{concurrency, driver};

/// Address space for the VM's native stack. Pages are used only once they are reached.
const STACK_BYTES: usize = 256 << 20;
/// Under a limit on address space, the stack takes one part in this many.
const STACK_SHARE: usize = 8;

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
    launch_then(options, vm, |result| result)
}

/// `last` is called on the VM's thread, which may by then be the only one of a child process.
fn launch_then<R, T: Send>(options: Options, vm: impl FnOnce() -> R + Send, last: fn(R) -> T) -> T {
    // A signal must reach the VM's thread, to wake it from a system call. Those that the parent blocked stay blocked.
    let mask = signals::block();
    let run = || {
        mask.apply();
        // The thread's own variables lie above this, in the same mapping, and are many times the size of its frames.
        let base = 0_usize;
        mutator().stack.native_base.set(std::ptr::from_ref(std::hint::black_box(&base)) as usize);
        last(launch_below(options, vm))
    };
    thread::share_arena_if_limited();
    std::thread::scope(|scope| {
        let stack_size = limits::share_of_address_space(STACK_BYTES, STACK_SHARE);
        let thread = std::thread::Builder::new().name("vm".to_owned()).stack_size(stack_size);
        let result = thread.spawn_scoped(scope, run).expect("the VM's thread can start").join();
        mask.apply();
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// As [`launch`], but then ends the process with the status that `run` gives. That saves the time of freeing the heap, so
/// no `Native` field of a live object is dropped: flush any that buffers output first.
pub fn launch_and_exit(options: Options, run: impl FnOnce() -> i32 + Send) -> ! {
    let run = || {
        vm().is_left_to_exit.set(true);
        run()
    };
    let last = |status| if vm().is_forked.get() { std::process::exit(status) } else { status };
    std::process::exit(launch_then(options, run, last))
}

#[inline(never)]
fn launch_below<R>(options: Options, vm: impl FnOnce() -> R) -> R {
    launch_here(options, || {
        let result = vm();
        if !crate::vm::vm().is_left_to_exit.get() {
            concurrency::end_fibers().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
        result
    })
}

/// As [`launch`], but on the calling thread, for a host whose data cannot be sent to another. The guest's
/// recursion is bounded by this thread's stack, and the heap lasts until the thread ends.
///
/// # Panics
/// If this thread has been launched on before, or has used the JIT with the default options.
pub fn launch_here<R>(options: Options, vm: impl FnOnce() -> R) -> R {
    start(options);
    let result = vm();
    finish();
    result
}

fn start(options: Options) {
    let is_first = vm().options.set(options.clone()).is_ok();
    assert!(is_first, "this thread already has a VM; call `launch_here` once, before anything uses the heap");
    driver::start();
    // The log comes before the report, which adds to the traces. The checker is last, as it may end the process.
    let observers: [Option<Box<dyn Observer>>; _] = [
        options.log.clone().map(|file| Box::new(Log(file)) as _),
        options.perf_map.clone().map(|file| Box::new(PerfMap(file)) as _),
        Report::start(&options).map(|report| Box::new(report) as _),
        options.coverage.clone().map(|file| Box::new(Coverage::start(file)) as _),
        options.debug.as_deref().map(|listener| Box::new(start_debugger(listener)) as _),
        options.stats.then(|| Box::new(PrintsStats) as _),
        options.hint_checks().map(|checks| Box::new(Checker::start(checks)) as _),
    ];
    observe::install(observers.into_iter().flatten().collect());
}

fn start_debugger(listener: &TcpListener) -> Debugger {
    Debugger::start(listener).unwrap_or_else(|error| {
        eprintln!("cannot connect to a debugger: {error}");
        std::process::exit(2)
    })
}

fn finish() {
    if !vm().is_forked.get() {
        observe::tell(|observer| observer.finish());
    }
}

struct PrintsStats;

impl Observer for PrintsStats {
    fn finish(&self) {
        // A closed stderr is no reason to fail.
        let _ = writeln!(std::io::stderr(), "{}", driver::stats());
    }
}
