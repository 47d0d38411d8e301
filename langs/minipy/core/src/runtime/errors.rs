//! Making exceptions. Traced code builds its errors with these small opaque functions.

use tracewright::parts::text;
use tracewright::{Gc, Str, Value, elidable, heap, intern, opaque, traced};

use crate::objects::class::name_in_messages;
use crate::objects::exception::{Exception, exception_class, new_exception};
use crate::objects::exception_types::Exc;
use crate::objects::layout::class_of;
use crate::protocol::calls::call2;
use crate::runtime::lazy::library;
use crate::runtime::values::{empty_tuple, new_str, singleton_tuple};

pub type PyResult<T = Value> = Result<T, Gc<Exception>>;

/// A built-in exception with a formatted message: `error!(TypeError, "bad {x}")`.
#[macro_export]
macro_rules! error {
    ($kind:ident, $($format:tt)+) => {
        $crate::runtime::errors::formatted_error($crate::objects::exception_types::Exc::$kind, format_args!($($format)+))
    };
}

#[cold]
pub fn formatted_error(kind: Exc, message: std::fmt::Arguments) -> Gc<Exception> {
    error_with(kind, new_str(&message.to_string()))
}

/// An exception with one argument.
#[traced]
#[inline(never)]
pub fn error_with(kind: Exc, argument: Value) -> Gc<Exception> {
    new_exception(exception_class(kind), singleton_tuple(argument))
}

/// An exception with no arguments.
#[traced]
#[inline(never)]
pub fn bare_error(kind: Exc) -> Gc<Exception> {
    new_exception(exception_class(kind), empty_tuple())
}

#[traced]
#[cold]
pub fn new_error(kind: Exc, message: &'static str) -> Gc<Exception> {
    error_with(kind, message_text(message))
}

/// It is interned, as compiled code gives the same string each time.
#[elidable]
fn message_text(message: &'static str) -> Value {
    Value::object(intern(message))
}

#[traced]
#[cold]
pub fn type_error(message: &'static str) -> Gc<Exception> {
    new_error(Exc::TypeError, message)
}

#[traced]
#[cold]
pub fn value_error(message: &'static str) -> Gc<Exception> {
    new_error(Exc::ValueError, message)
}

/// A TypeError whose message has the name of `value`'s type in place of `{}`.
#[opaque(writes())]
#[cold]
pub fn type_error_about(message: &'static str, value: Value) -> Gc<Exception> {
    error_with(Exc::TypeError, Value::object(filled_in(message, name_in_messages(class_of(value)), &[])))
}

/// A message with `name` in place of `{}`, and then the `rest`. Programs catch some errors often, so it allocates once.
pub(crate) fn filled_in(message: &str, name: Gc<Str>, rest: &[&[u8]]) -> Gc<Str> {
    let parts = match message.as_bytes().array_windows().position(|pair| pair == b"{}") {
        Some(at) => [&message.as_bytes()[..at], name.as_bytes(), &message.as_bytes()[at + 2..]],
        None => [message.as_bytes(), b"", b""],
    };
    text::join(parts.iter().chain(rest), b"").unwrap_or_else(|_| intern(message))
}

#[traced]
#[cold]
pub fn memory_error() -> Gc<Exception> {
    bare_error(Exc::MemoryError)
}

impl heap::FromOutOfMemory for Exception {
    fn out_of_memory() -> Gc<Exception> {
        memory_error()
    }
}

/// `Ok(None)` in place of an exception of the given kind.
pub fn unless_raised<T>(kind: Exc, result: PyResult<T>) -> PyResult<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.is(kind) => Ok(None),
        Err(error) => Err(error),
    }
}

/// `warnings.warn`, which may raise.
#[cold]
pub fn warn(category: Exc, message: &str) -> PyResult<()> {
    call2(library("warnings", "warn")?, new_str(message), Value::object(exception_class(category))).map(drop)
}

/// Requests for fewer bytes than this are assumed to succeed, as checking them would cost more than the work itself.
const TRIFLE: usize = 1 << 22;

/// Checks that the system has this much memory to give, before work whose own allocations cannot fail.
#[traced]
#[inline(always)]
pub fn check_room(bytes: usize) -> PyResult<()> {
    if bytes < TRIFLE || has_room(bytes) { Ok(()) } else { Err(memory_error()) }
}

#[opaque(writes())]
#[cold]
fn has_room(bytes: usize) -> bool {
    let probe = || {
        std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes.saturating_add(TRIFLE)).is_ok()
    };
    probe() || {
        heap::collect();
        probe()
    }
}
