//! Failure and exceptions, which both travel as the `Err` of an [`Attempt`].
//!
//! The exception classes are written in Converge. So that raising one runs no guest code, a built-in only
//! says which exception it wants, and the first frame that unwinds makes it.

use std::fmt;

use tracewright::parts::GuestError;
use tracewright::{Args, Frozen, Gc, Object, OutOfMemory, Traced, Value, new, opaque, traced};

use crate::builtins::text;
use crate::bytecode::{Code, Op};
use crate::calls::send;
use crate::objects::{Class, Instance, class_of, find_slot, name, string};
use crate::vm::vm;

pub type Attempt<T = Value> = Result<T, Stop>;

#[derive(Clone, Copy, Traced)]
pub enum Stop {
    Fail,
    /// Its value is an exception, a `Wanted`, or the message of a fatal error, which nothing can catch.
    Raise(Gc<GuestError>),
}

#[derive(Object)]
struct Wanted {
    class: Value,
    arguments: Gc<Frozen<Value>>,
}

/// Turns failure into `false`, and leaves an exception as it is.
pub fn succeeds<T>(attempt: Attempt<T>) -> Attempt<bool> {
    match attempt {
        Ok(_) => Ok(true),
        Err(Stop::Fail) => Ok(false),
        Err(raised) => Err(raised),
    }
}

#[traced]
pub fn throw(exception: Value) -> Stop {
    Stop::Raise(GuestError::new(exception))
}

/// Raises `Exceptions::<class>_Exception.new(arguments)`.
#[cold]
pub fn raise(class: &str, arguments: &[Value]) -> Stop {
    let class = exception_class(class);
    throw(Value::object(new!(Wanted { class, arguments: Frozen::from_slice(arguments) })))
}

pub fn raise_text(class: &str, message: impl AsRef<[u8]>) -> Stop {
    raise(class, &[string(message)])
}

pub fn unsupported(feature: &str) -> Stop {
    throw(string(format!("{feature} is not supported.")))
}

/// Ctrl-C, which a program cannot catch.
#[opaque(writes())]
pub fn interrupted() -> Stop {
    throw(string("Interrupted."))
}

impl From<OutOfMemory> for Stop {
    fn from(_: OutOfMemory) -> Stop {
        vm_error("Out of memory.")
    }
}

#[opaque(writes())]
pub fn vm_error(message: &'static str) -> Stop {
    raise_text("VM", message)
}

/// Raises an exception whose `new` takes up to two arguments. Those that it lacks are `EMPTY`.
#[opaque(writes())]
pub fn error(class: &'static str, first: Value, second: Value) -> Stop {
    let arguments = [first, second];
    raise(class, &arguments[..arguments.iter().take_while(|value| !value.is_empty()).count()])
}

#[opaque(writes())]
pub fn type_error(wanted: &'static str, got: Value) -> Stop {
    raise("Type", &[string(wanted), got])
}

#[opaque(writes())]
pub fn missing_argument(number: usize) -> Stop {
    raise_text("Parameters", format!("No value passed for parameter {number}."))
}

#[opaque(writes())]
pub fn surplus_arguments(passed: usize, most: usize) -> Stop {
    raise_text(
        "Parameters",
        format!("Too many parameters ({passed} passed, but a maximum of {most} allowed)."),
    )
}

/// Notes that an exception has reached the instruction at `pc`.
#[traced]
pub fn unwind(earlier: Gc<GuestError>, code: Gc<Code>, pc: u32) -> Gc<GuestError> {
    match earlier.value.downcast::<Wanted>() {
        Some(wanted) => earlier.with_value(make(wanted)).at(code, pc),
        None => earlier.at(code, pc),
    }
}

fn exception_class(class: &str) -> Value {
    vm().exceptions.get().map_or(Value::EMPTY, |module| module.value(name(&format!("{class}_Exception"))))
}

#[opaque]
fn make(wanted: Gc<Wanted>) -> Value {
    let (class, arguments) = (exception_class("VM"), wanted.arguments.as_slice());
    let mut message = arguments.first().copied();
    if wanted.class != class {
        match Args::with(arguments, |args| send(wanted.class, name("new"), args)) {
            Ok(exception) => return exception,
            Err(Stop::Raise(inner)) if !inner.value.is::<Wanted>() => return inner.value,
            Err(_) => message = None,
        }
    }
    // Made without guest code, for which there may be no stack left.
    let exception = Instance::new(class.downcast::<Class>().unwrap_or(vm().exception).fields);
    exception.attributes.set(name("msg"), message.unwrap_or_else(|| string("Cannot make an exception.")));
    Value::object(exception)
}

/// What an uncaught exception comes to: the status that `Sys::exit` asked for, or a traceback.
pub fn conclude(unwinding: Gc<GuestError>) -> Result<i32, String> {
    let exception = unwinding.value.downcast().map_or(unwinding.value, make);
    let exit = exception_class("System_Exit").downcast::<Class>();
    if exit.is_some_and(|exit| class_of(exception).inherits(exit.fields))
        && let Some(code) = find_slot(exception, name("code")).as_int()
    {
        return Ok(code as i32);
    }
    // Finding a line takes time, so it is left until the place is known to be among those that are printed.
    let places = unwinding.backtrace(|code: Gc<Code>, pc| {
        let is_shown = !matches!(code.instructions.get(pc as usize).op, Op::Reraise { .. });
        is_shown.then(|| {
            fmt::from_fn(move |out| {
                let within = if code.name.is_empty() { String::new() } else { format!("in {}", code.name) };
                out.write_str(&code.module.show(code.positions.get(pc as usize), &within))
            })
        })
    });
    let heading = if places.is_empty() { "" } else { "Traceback (most recent call at bottom):\n" };
    let report = places.iter().rev().fold(heading.to_owned(), |report, place| report + "  " + place + "\n");
    let last_line =
        text(exception).map_or("An exception whose to_str() gives no String".into(), |text| text.to_string());
    Err(report + &last_line)
}
