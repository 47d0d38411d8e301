//! A dispatch loop of our own, which the JIT knows nothing of.

use std::cell::Cell;

use tracewright::*;

use super::interpreter::Activation;
use super::values::{Outcome, error};

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

pub fn start(mut frame: Activation) -> Outcome {
    if DEPTH.replace(DEPTH.get() + 1) >= depth_limit() {
        return Err(error("the calls are nested too deeply"));
    }
    let outcome = loop {
        heap::safepoint();
        if let Flow::Done(outcome) = frame.advance() {
            break outcome;
        }
    };
    frame.slots.release();
    DEPTH.set(DEPTH.get() - 1);
    outcome
}
