//! Calls that a trace cannot see into.

use tracewright::*;

use super::driver::start;
use super::interpreter::Activation;
use super::values::{Closure, Error, Outcome};

#[opaque]
pub fn call(closure: Gc<Closure>, arguments: Args) -> Outcome {
    let code = closure.code;
    if arguments.len() != code.parameters as usize {
        return Err(Error::message(&format!("`{}` takes another number of arguments", code.name)));
    }
    let slots = Slots::reserve(code.registers);
    for index in 0..code.parameters {
        slots.set(index, arguments.get(index as usize));
    }
    start(Activation { code, pc: 0, captured: closure.captured, slots })
}
