//! Write an interpreter, get a JIT.

extern crate self as tracewright;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
#[doc(hidden)]
pub use twin as __twin;
mod check;
mod collections;
mod context;
mod driver;
mod frame;
pub mod heap;
mod hints;
mod launch;
pub mod object;
mod options;
mod quasi;
mod record;
mod report;
pub mod support;
pub mod testing;
mod traced_fn;
#[doc(hidden)]
pub mod twin;

pub use collections::{Entry, SortError, Table, Vacant, Vector, WeakList, sort, sort_by_keys};
pub use driver::{Stats, run, stats};
pub use frame::{
    Args, Caller, Flow, Frame, Location, SignalAction, Site, Slots, call_depth, callers, catch_interrupts,
    depth_limit, set_depth_limit, set_signal_action, stack_is_low, take_interrupt, take_signal,
    track_callers,
};
pub use heap::at_root::*;
pub use hints::{at_line, is_constant, promote, specialise};
pub use launch::launch;
pub use options::{Options, OptionsError};
pub use quasi::Quasi;
pub use traced_fn::TracedFn;
pub use tracewright_macros::{Object, Traced, elidable, new, opaque, traced, traced_fn};
pub use twin::Traced;

pub(crate) use driver::options;
use tracewright_macros::twins;
