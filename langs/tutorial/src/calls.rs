//! Calls that a trace inlines.

use tracewright::*;

use super::driver::start;
use super::interpreter::Activation;
use super::values::{Closure, Error, Outcome};

#[traced(unroll)]
pub fn call(closure: Gc<Closure>, arguments: Args) -> Outcome {
    let code = promote(closure.code);
    if arguments.len() != code.parameters as usize {
        return Err(Error::message(&format!("`{}` takes another number of arguments", code.name)));
    }
    let slots = Slots::reserve(code.registers);
    for (index, argument) in arguments.iter().enumerate() {
        slots.set(index as u16, argument);
    }
    start(Activation { code, pc: 0, captured: closure.captured, slots })
}
