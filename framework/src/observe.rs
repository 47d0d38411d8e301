//! How tools watch the JIT without its knowing them.
//!
//! The log, the report, the map for `perf` and the hint checker are each an [`Observer`]. `launch` installs those that
//! the options ask for. The recorder and the driver tell every one of them what happens, and with none installed that
//! costs a test of an empty list.

use std::any::Any;
use std::rc::Weak;

use tracewright_jit::backend::{CodeId, GuardId};
use tracewright_jit::ir::{Alias, Returned, Trace};

use crate::frame::Location;
use crate::hints::{Function, Hinted, Part, Words};
use crate::vm::{Ends, vm};

/// Where a recording stands.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    /// The number of inlined calls around it.
    pub level: usize,
    /// The file and line in the VM's own code.
    pub rust_line: &'static str,
}

/// A read of mutable memory that a trace makes.
#[derive(Clone, Copy)]
pub(crate) struct Load {
    /// The object that it read in this run.
    pub object: usize,
    pub offset: usize,
    pub size: usize,
    /// Whether it reads any of the items that start at the offset.
    pub is_items: bool,
}

/// What a trace calls in place of an elidable or opaque function. It is passed `key`, the function's arguments, and,
/// if the call was folded, the results that the trace assumes. It returns as the function does.
pub(crate) struct StandIn {
    pub key: u64,
    /// For when those fit the registers.
    pub with_words: extern "C" fn(u64, u64, u64, u64, u64, u64) -> Returned,
    pub with_address: extern "C" fn(*const u64) -> Returned,
}

/// A trace that is being compiled.
pub(crate) struct Compilation<'a> {
    /// The numbers of dead traces are used again.
    pub id: CodeId,
    /// The guard that it is the bridge of.
    pub guard: Option<GuardId>,
    pub start: &'a dyn Fn() -> Location,
    pub recorded: &'a Trace,
}

/// The code of a trace that has been compiled.
pub(crate) struct Product<'a> {
    /// Gives its address and its bytes, unless the trace runs in the evaluator.
    pub machine_code: &'a dyn Fn() -> Option<(usize, Vec<u8>)>,
    /// As [`tracewright_jit::Backend::origins`].
    pub origins: &'a dyn Fn() -> Vec<(usize, u32)>,
    /// It has a strong count for as long as the trace's tree lives.
    pub tree: Weak<dyn Any>,
}

/// Recordings nest, as a function that one calls may run guest code. All that comes between `recording_started` and
/// `recording_ended` is about the innermost of the running stack.
#[expect(unused_variables, reason = "the names say what an observer is given")]
pub(crate) trait Observer {
    /// The innermost frame is about to step outside machine code, while the profiler listens. Frames with the same
    /// `position` have the same location, until the next collection.
    fn standing(&self, position: u64, location: &dyn Fn() -> Location, source: &dyn Fn() -> Option<String>) {}

    fn recording_started(&self) {}
    fn recording_ended(&self) {}

    /// The frame at this level is about to step. `source` gives the text of the location's file.
    fn stepping(&self, level: usize, location: &dyn Fn() -> Location, source: &dyn Fn() -> Option<String>) {}
    /// That frame has moved to another line of its function.
    fn at_line(&self, level: usize, line: u32) {}

    /// An operation is being recorded. One observer may give it a number, which the optimiser carries along.
    fn operation(&self, place: Place) -> u32 {
        0
    }

    /// The trace uses the field or the items at `address`.
    fn field_used(&self, alias: Alias, address: usize) {}
    fn part_used(&self, part: Part) {}
    fn loaded(&self, load: Load) {}
    /// The trace calls a function by way of the shim at `address`.
    fn callee_used(&self, hinted: &Hinted, address: usize) {}
    /// The trace takes the `Quasi` at `address` for a constant.
    fn folded(&self, place: Place, address: usize) {}

    /// The recording is about to call a function that has made a promise. The observer may make the call for it.
    ///
    /// # Safety
    /// The words are those of the function's arguments.
    unsafe fn call(&self, function: Function, arguments: &Words<u64>) -> Option<Words<u64>> {
        None
    }

    /// That call is being recorded. The observer may have the trace make it, even if it is folded, through a stand-in.
    fn stand_in(&self, function: Function, is_folded: bool) -> Option<StandIn> {
        None
    }

    /// The recording has been optimised. The observer may add operations that leave the guest's state alone.
    fn optimised(&self, compilation: &Compilation, optimised: &mut Trace) {}
    fn compiled(&self, compilation: &Compilation, product: &Product) {}
    /// The recording has come to nothing. If a `Quasi` that it folded had changed, `changed` is its address.
    fn aborted(&self, start: &dyn Fn() -> Location, reason: &'static str, changed: Option<usize>) {}

    /// A guard with no bridge has failed.
    fn guard_failed(&self, guard: GuardId) {}
    /// The `Quasi` at `address` has been given another value than a compiled trace read.
    fn changed(&self, address: usize) {}

    /// The closure that the VM was launched with has returned.
    fn finish(&self) {}
}

#[derive(Default)]
struct Observers(Vec<Box<dyn Observer>>);

impl Ends for Observers {}

/// # Panics
/// If the JIT has been used.
pub(crate) fn install(observers: Vec<Box<dyn Observer>>) {
    vm().observers.set(Observers(observers));
}

#[inline]
pub(crate) fn observers() -> &'static [Box<dyn Observer>] {
    &vm().observers.get_or_init(Observers::default).0
}

/// Tells every observer of something.
#[inline]
pub(crate) fn tell(event: impl FnMut(&dyn Observer)) {
    observers().iter().map(Box::as_ref).for_each(event);
}
