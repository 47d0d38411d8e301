//! Tests for your VM: that a guest program behaves alike whatever the JIT does, and what is left of a hot loop.
//!
//! The functions here take a closure that runs a guest program, and call it on a fresh thread with a fresh heap.
//! Those in [`process`] start your VM's executable instead.
//!
//! ```no_run
//! use tracewright::testing::{assert_in_every_mode, loop_named, traces_of};
//! # fn evaluate(source: &str) -> i64 { 0 }
//!
//! let program = || evaluate("fn main() { ... }");
//! assert_in_every_mode(499_500, program);
//!
//! let traces = traces_of("", program);
//! let hot = loop_named(&traces, "main");
//! hot.assert_no_call_or_allocation();
//! hot.assert_guards_at_most(4);
//! ```

pub mod process;
mod traces;

pub use traces::{Trace, loop_named};

use std::fmt::Debug;

use tracewright_jit::opt::Passes;

use crate::{Options, Stats, launch};
use traces::LogFile;

/// The name and the `--jit` options of each mode in which a guest program must behave alike.
///
/// A debug build checks hints, which keeps in the traces much that would be optimised away. Half of the modes turn that
/// off, and so run the code that a release build would.
pub const MODES: &[(&str, &str)] = &[
    ("default", ""),
    ("off", "off"),
    ("eager", "threshold=3,bridge-threshold=2,check-hints=off"),
    ("eval", "threshold=20,backend=eval"),
    ("guards", "threshold=20,stress-guards=1,check-hints=off"),
    ("gc", "stress-gc=1,check-hints=off"),
];

/// Runs a VM with these `--jit` options, and gives its result and counters.
///
/// # Panics
/// If the options are invalid.
#[track_caller]
pub fn run_with<R: Send>(jit: &str, vm: impl FnOnce() -> R + Send) -> (R, Stats) {
    let mut options = Options::default();
    if let Err(error) = options.parse(jit) {
        panic!("{error}");
    }
    launch(options, || (vm(), crate::stats()))
}

/// Asserts that a VM gives `expected` in each of [`MODES`], and in some that combine them.
#[track_caller]
pub fn assert_in_every_mode<R: Send + PartialEq + Debug>(expected: R, vm: impl Fn() -> R + Sync) {
    let combined = [
        "threshold=2,bridge-threshold=1,stress-guards=7,stress-gc=7,check-hints=off",
        "threshold=5,bridge-threshold=3,stress-guards=8,backend=eval",
        "threshold=3,bridge-threshold=2,background,stress-gc=9",
        &format!("threshold=4,bridge-threshold=2,disable={}", Passes::NAMES.join("+")),
    ];
    for jit in MODES.iter().map(|mode| mode.1).chain(combined) {
        assert_eq!(run_with(jit, &vm).0, expected, "with --jit {jit}");
    }
}

/// Runs a VM with these `--jit` options, and gives the traces that it compiled, oldest first.
#[track_caller]
pub fn traces_of<R: Send>(jit: &str, vm: impl FnOnce() -> R + Send) -> Vec<Trace> {
    let log = LogFile::new();
    run_with(&format!("{jit},{}", log.option()), vm);
    log.traces()
}
