//! Work on ints that may be long enough to keep a program waiting.
//!
//! Signal handlers run between its pieces. So none may be done where a trace assumes that no guest code runs.

use std::cell::Cell;

use tracewright::parts::integer::IntegerError;
use tracewright::parts::integer::lengthy::{self, Poll};
use tracewright::{Value, opaque};

use crate::numbers::arithmetic::{Fault, raise};
use crate::numbers::big::{Magnitude, from_natural, integer};
use crate::runtime::errors::PyResult;
use crate::runtime::recursion::check_interrupt;

/// Gives `work` a poll that runs signal handlers, and ends it if one raises.
#[inline]
pub fn with_signals<T>(work: impl FnOnce(Poll) -> Result<T, IntegerError>) -> PyResult<T> {
    let raised = Cell::new(None);
    let poll = || check_interrupt().map_err(|exception| raised.set(Some(exception))).is_err();
    work(&poll).map_err(|error| match error {
        IntegerError::DivisionByZero => raise(Fault::DivisionByZero),
        IntegerError::Negative => raise(Fault::NegativeShift),
        IntegerError::TooLarge => raise(Fault::OutOfMemory),
        IntegerError::Interrupted => raised.get().expect("only the poll interrupts"),
    })
}

pub fn multiply(a: &Magnitude, b: &Magnitude) -> PyResult<Magnitude> {
    with_signals(|poll| lengthy::multiply(a, b, poll))
}

/// The quotient and the remainder.
pub fn divide(a: &Magnitude, b: &Magnitude) -> PyResult<(Magnitude, Magnitude)> {
    with_signals(|poll| lengthy::divide(a, b, poll))
}

pub fn modular_power(base: &Magnitude, exponent: &Magnitude, modulus: &Magnitude) -> PyResult<Magnitude> {
    with_signals(|poll| lengthy::modular_power(base, exponent, modulus, poll))
}

/// The greatest common divisor of two exact ints.
#[opaque]
pub fn lengthy_gcd(a: Value, b: Value) -> PyResult {
    with_signals(|poll| lengthy::gcd(&integer(a).magnitude(), &integer(b).magnitude(), poll))
        .map(from_natural)
}
