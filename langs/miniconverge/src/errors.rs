//! Failure and exceptions, which both travel as the `Err` of an [`Attempt`].
//!
//! The exception classes are written in Converge. So that raising one runs no guest code, a built-in only
//! says which exception it wants, and the first frame that unwinds makes it.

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
    Raise(Gc<Unwinding>),
}

/// An exception on its way out, as a list of the frames that it has reached, the latest first.
#[derive(Object)]
pub struct Unwinding {
    /// An exception, a `Wanted`, or the message of a fatal error, which nothing can catch.
    pub exception: Value,
    code: Option<Gc<Code>>,
    pc: u32,
    earlier: Option<Gc<Unwinding>>,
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
    Stop::Raise(new!(Unwinding { exception, code: None, pc: 0, earlier: None }))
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
pub fn unwind(earlier: Gc<Unwinding>, code: Gc<Code>, pc: u32) -> Gc<Unwinding> {
    let exception = match earlier.exception.downcast::<Wanted>() {
        Some(wanted) => make(wanted),
        None => earlier.exception,
    };
    new!(Unwinding { exception, code: Some(code), pc, earlier: Some(earlier) })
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
            Err(Stop::Raise(inner)) if !inner.exception.is::<Wanted>() => return inner.exception,
            Err(_) => message = None,
        }
    }
    // Made without guest code, for which there may be no stack left.
    let exception = Instance::new(class.downcast::<Class>().unwrap_or(vm().exception).fields);
    exception.attributes.set(name("msg"), message.unwrap_or_else(|| string("Cannot make an exception.")));
    Value::object(exception)
}

/// What an uncaught exception comes to: the status that `Sys::exit` asked for, or a traceback.
pub fn conclude(unwinding: Gc<Unwinding>) -> Result<i32, String> {
    let exception = unwinding.exception.downcast().map_or(unwinding.exception, make);
    let exit = exception_class("System_Exit").downcast::<Class>();
    if exit.is_some_and(|exit| class_of(exception).inherits(exit.fields))
        && let Some(code) = find_slot(exception, name("code")).as_int()
    {
        return Ok(code as i32);
    }
    let frames = std::iter::successors(Some(unwinding), |frame| frame.earlier);
    let places = || {
        let places = frames.clone().filter_map(|frame| Some((frame.code?, frame.pc as usize)));
        places.filter(|&(code, pc)| !matches!(code.instructions.get(pc).op, Op::Reraise { .. }))
    };
    const SHOWN: usize = 20;
    let (count, mut report) = (places().count(), String::new());
    for (number, (code, pc)) in (1..).zip(places()) {
        if number == 1 {
            report += "Traceback (most recent call at bottom):\n";
        }
        if number <= SHOWN || number + SHOWN > count {
            let within = if code.name.is_empty() { String::new() } else { format!("in {}", code.name) };
            report += &format!("  {}\n", code.module.show(code.positions.get(pc), &within));
        } else if number == SHOWN + 1 {
            report += &format!("  ... {} more calls ...\n", count - 2 * SHOWN);
        }
    }
    let last_line =
        text(exception).map_or("An exception whose to_str() gives no String".into(), |text| text.to_string());
    Err(report + &last_line)
}
