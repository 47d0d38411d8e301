//! Seeded fuzzers. The tests run each briefly, and the `fuzz` binary runs them at length.
//!
//! A case depends only on its seed, so a failure is reproduced by running that seed alone.

mod options;
pub mod programs;
mod text;
mod traces;
pub mod twins;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// One subcommand of the `fuzz` binary.
pub struct Fuzzer {
    pub name: &'static str,
    pub about: &'static str,
    /// The number of cases that the tests run. The binary runs thirty times as many unless it is told.
    pub brief: u64,
    /// Runs one case for each seed. Gives a summary, or the first failure after shrinking it.
    pub run: fn(Range<u64>) -> Result<String, String>,
}

/// Every fuzzer.
pub const FUZZERS: &[Fuzzer] = &[
    Fuzzer {
        name: "traces",
        about: "random traces, unoptimised against optimised on each back end",
        brief: 3000,
        run: traces::run,
    },
    Fuzzer {
        name: "text",
        about: "the IR's printer, parser and verifier, on whole and damaged text",
        brief: 3000,
        run: text::run,
    },
    Fuzzer {
        name: "options",
        about: "the parser of --jit options, on any text",
        brief: 3000,
        run: options::run,
    },
    Fuzzer {
        name: "macros",
        about: "random functions in the traced subset, native against recorded and replayed",
        brief: 12,
        run: twins::run,
    },
];

/// Removes runs of items, then single ones, for as long as what remains still fails.
fn shrink<T: Clone>(mut items: Vec<T>, mut fails: impl FnMut(&[T]) -> bool) -> Vec<T> {
    let mut width = items.len().div_ceil(2);
    while width > 0 {
        let (before, mut start) = (items.len(), 0);
        while start < items.len() {
            let shorter = [&items[..start], &items[items.len().min(start + width)..]].concat();
            if fails(&shorter) {
                items = shorter;
            } else {
                start += width;
            }
        }
        if items.len() == before {
            width /= 2;
        }
    }
    items
}

/// Turns a panic into a failure like any other, so that it can be shrunk.
fn catching<T>(case: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(case)).unwrap_or_else(|payload| {
        let message =
            payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(format!("panic: {}", message.unwrap_or("no message")))
    })
}
