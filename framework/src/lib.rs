//! Write an interpreter, get a JIT.
//!
//! You describe a guest call as a [`Frame`] whose [`step`](Frame::step) does one instruction, and mark that code
//! [`#[traced]`](traced). [`run`] steps the frame natively, records what it does in hot loops, and turns the
//! recordings into machine code. The repository's `docs/authors/tutorial.md` builds a language in this way.
//!
//! | For | Use |
//! |---|---|
//! | The dispatch loop | [`Frame`], [`Flow`], [`run`], [`Site`], [`Slots`], [`Args`], [`Location`] |
//! | Hints on functions | [`#[traced]`](traced), [`#[elidable]`](elidable), [`#[opaque]`](opaque), [`traced_fn!`], [`TracedFn`] |
//! | Hints on values | [`promote`], [`specialise`], [`is_constant`], [`at_line`] |
//! | Values and objects | [`Value`], [`family`], [`Gc`], [`new!`], [`derive@Object`], [`derive@Traced`], [`Word`] |
//! | Fields | [`Mut`], [`Quasi`], [`Native`], [`Loan`] |
//! | Arrays and strings | [`Array`], [`Buffer`], [`Frozen`], [`Str`], [`intern`] |
//! | Containers | [`Vector`], [`Table`], [`sort`], [`sort_by_keys`], [`Weak`], [`WeakList`] |
//! | Instances, classes and globals | [`object`] |
//! | Members, variables that closures share, errors, strings, big integers | [`parts`] |
//! | The collector | [`Root`], [`OutOfMemory`], [`heap`] |
//! | Starting | [`Options`], [`launch`], [`launch_here`], [`set_vm_state`], [`vm_state`], [`stats`] |
//! | The guest's stack | [`set_depth_limit`], [`depth_limit`], [`stack_is_low`], [`track_callers`], [`callers`], [`call_depth`], [`tidy_frames_with`], [`on_clean_stack`] |
//! | Threads and fibers | [`thread`], [`Fiber`], [`Stack`], [`on_switch`] |
//! | Calls to C | `foreign`, with the feature of that name |
//! | Signals | [`catch_interrupts`], [`simulate_signal`], [`set_signal_action`], [`take_interrupt`], [`take_signal`], [`set_signal_wakeup`], [`take_wakeup_error`] |
//! | Debuggers, tracers and coverage | [`tools`] |
//! | Output, division, liveness | [`support`] |
//! | Tests of your VM | [`testing`] |
//!
//! What is documented here follows semantic versioning. Hidden items are for generated code, and do not.
//!
//! # A whole VM
//!
//! ```no_run
#![doc = include_str!("../examples/first_vm.rs")]
//! ```

#![warn(missing_docs)]

extern crate self as tracewright;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
#[doc(hidden)]
pub mod __twin {
    pub use crate::twin::*;
}
mod check;
mod collections;
mod concurrency;
mod driver;
#[cfg(feature = "foreign")]
pub mod foreign;
mod frame;
pub mod heap;
mod hints;
mod launch;
pub mod object;
mod observe;
mod options;
pub mod parts;
mod record;
mod report;
pub mod support;
pub mod testing;
pub mod tools;
#[doc(hidden)]
mod twin;
mod vm;

pub use collections::{Entry, SortError, Table, Vacant, Vector, WeakList, sort, sort_by_keys};
pub use concurrency::{Fiber, FiberError, FiberStatus, Resumed, thread};
pub use driver::{
    Caller, Flow, Frame, Stats, call_depth, callers, run, set_depth_limit, stats, tidy_frames_with,
    track_callers,
};
pub use frame::{
    Args, Location, SignalAction, Site, Slots, catch_interrupts, depth_limit, on_clean_stack,
    set_signal_action, set_signal_wakeup, simulate_signal, stack_is_low, take_interrupt, take_signal,
    take_wakeup_error,
};
pub use heap::at_root::*;
pub use hints::{Quasi, at_line, is_constant, promote, specialise};
pub use launch::{launch, launch_and_exit, launch_here};
pub use options::{Options, OptionsError};
pub use report::quotes_sources;
pub use tracewright_macros::{Object, Traced, elidable, new, opaque, traced, traced_fn};
pub use twin::{Traced, TracedFn, ValueList, Word, varies_widely};
// A function's twin is a type of the same name, so that one import brings both.
#[doc(hidden)]
pub use twin::{at_line, is_constant, promote, specialise, stack_is_low};

// A twin looks here for its function.
use hints::{any_is_attached, follows_steps};
use tracewright_macros::twins;
