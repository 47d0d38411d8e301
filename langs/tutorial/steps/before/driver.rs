//! A dispatch loop of our own, which the JIT knows nothing of.

use tracewright::*;

use super::interpreter::Activation;
use super::values::{Error, Outcome};

pub fn start(mut frame: Activation) -> Outcome {
    if stack_is_low() {
        return Err(Error::message("the calls are nested too deeply"));
    }
    let outcome = loop {
        heap::safepoint();
        if let Flow::Done(outcome) = frame.advance() {
            break outcome;
        }
    };
    frame.slots.release();
    outcome
}
