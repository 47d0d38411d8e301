//! What a call instruction does with its callee.
//!
//! Where the callee leads to a Python function, its frame is only prepared here, and the driver runs it without a
//! native call. `protocol/calls.rs` makes the same calls for native code, and whatever is rare falls back to it.

use tracewright::{
    Args, Gc, Slots, Traced, Value, heap, is_constant, on_clean_stack, opaque, specialise, traced,
};

use crate::interpreter::binding::{call_unknown_function, fill_slots};
use crate::interpreter::code::Code;
use crate::interpreter::ownership::drains;
use crate::objects::builtin::Builtin;
use crate::objects::coroutine::suspended_call;
use crate::objects::descriptor::is_plain_data;
use crate::objects::function::{BoundMethod, Function};
use crate::objects::generator::Generator;
use crate::objects::instantiation::{
    call_known_class, call_unknown_class, initialised, new_plain_instance, plain_initialiser,
};
use crate::objects::layout::Class;
use crate::protocol::calls::{
    call_hot_form, call_open_form, fits_window, invoke_after, invoke_other, lookup_special, takes_receiver,
    window_with,
};
use crate::runtime::declare::{Opened, Role};
use crate::runtime::errors::PyResult;
use crate::runtime::family;
use crate::runtime::special::Special;
use crate::runtime::values::Tuple;

/// How far a call has come.
#[derive(Clone, Copy, Traced)]
pub(super) enum Started {
    Done(Value),
    /// The same, from a built-in that [`drains`] its first argument.
    Drained(Value),
    /// The callee was a generator or coroutine function, whose frame this holds.
    Suspended(Gc<Generator>),
    /// A frame is ready to run. If it is that of `__init__`, `instance` is the result, and otherwise it is empty.
    Frame {
        code: Gc<Code>,
        slots: Slots,
        instance: Value,
    },
}

/// Whether a trace is being recorded: only then is anything a constant.
///
/// The interpreter can start the frame of any callee. A trace cannot where the call has seen too many to specialise
/// on, and makes a native call there.
#[traced]
#[inline(always)]
pub fn is_tracing() -> bool {
    is_constant(0_u8)
}

#[traced]
#[inline(always)]
pub(super) fn start_call(callee: Value, args: Args, names: Option<Tuple>) -> PyResult<Started> {
    match callee.downcast::<Function>() {
        Some(function) => start_function(function, args, names),
        None => start_other(callee, args, names),
    }
}

#[traced]
#[inline(always)]
fn start_function(function: Gc<Function>, args: Args, names: Option<Tuple>) -> PyResult<Started> {
    let code = match specialise(function.code()) {
        Some(code) => code,
        None if is_tracing() => return start_unknown_function(function, args, names),
        None => function.code(),
    };
    let slots = fill_slots(function, code, args, names)?;
    if code.suspends {
        return Ok(Started::Suspended(Generator::new(code, function, slots)));
    }
    Ok(Started::Frame { code, slots, instance: Value::EMPTY })
}

#[traced]
#[inline(never)]
fn start_unknown_function(function: Gc<Function>, args: Args, names: Option<Tuple>) -> PyResult<Started> {
    if function.code().suspends {
        Ok(Started::Suspended(new_unknown_generator(function, args, names)?))
    } else {
        Ok(Started::Done(call_unknown_function(function, args, names)?))
    }
}

#[opaque]
fn new_unknown_generator(
    function: Gc<Function>,
    args: Args,
    names: Option<Tuple>,
) -> PyResult<Gc<Generator>> {
    let code = function.code();
    Ok(Generator::new(code, function, fill_slots(function, code, args, names)?))
}

#[traced]
#[inline(never)]
fn start_other(callee: Value, args: Args, names: Option<Tuple>) -> PyResult<Started> {
    if let Some(builtin) = callee.downcast::<Builtin>() {
        return call_builtin_directly(builtin, args, names);
    }
    if let Some(class) = callee.downcast::<Class>() {
        return match specialise(class) {
            Some(class) => start_class(class, args, names),
            None if is_tracing() => Ok(Started::Done(call_unknown_class(class, args, names)?)),
            None => start_class(class, args, names),
        };
    }
    if let Some(method) = callee.downcast::<BoundMethod>() {
        return start_after(method.function, method.receiver, args, names);
    }
    match lookup_special(callee, Special::Call) {
        Some(method) if takes_receiver(method) => start_after(method, callee, args, names),
        _ => Ok(Started::Done(invoke_other(callee, args, names)?)),
    }
}

/// Starts `callee` with `first` before the other arguments.
#[traced]
#[inline(never)]
fn start_after(callee: Value, first: Value, args: Args, names: Option<Tuple>) -> PyResult<Started> {
    if !fits_window(callee, args) {
        return Ok(Started::Done(invoke_after(callee, first, args, names)?));
    }
    let window = window_with(first, args);
    start_in_window(callee, window, names)
}

/// Starts a call whose arguments fill the topmost slots. Those are released now, or else with the callee's.
#[traced]
#[inline(never)]
pub(super) fn start_in_window(callee: Value, window: Slots, names: Option<Tuple>) -> PyResult<Started> {
    let started = start_call(callee, window.args(0, window.count()), names);
    if !matches!(started, Ok(Started::Frame { .. })) {
        window.release();
    }
    started
}

#[traced]
#[inline]
fn start_class(class: Gc<Class>, args: Args, names: Option<Tuple>) -> PyResult<Started> {
    if let Some(constructor) = class.constructor {
        return call_builtin_directly(constructor, args, names);
    }
    let Some(init) = plain_initialiser(class) else {
        return Ok(Started::Done(call_known_class(class, args, names)?));
    };
    let instance = new_plain_instance(class)?;
    match start_after(Value::object(init), instance, args, names)? {
        Started::Frame { code, slots, .. } => Ok(Started::Frame { code, slots, instance }),
        Started::Done(result) | Started::Drained(result) => Ok(Started::Done(initialised(instance, result)?)),
        Started::Suspended(generator) => {
            Ok(Started::Done(initialised(instance, suspended_call(generator.code, generator, false))?))
        }
    }
}

/// Calls a built-in from an instruction whose operands are all in slots.
#[traced]
#[inline]
fn call_builtin_directly(builtin: Gc<Builtin>, args: Args, names: Option<Tuple>) -> PyResult<Started> {
    let result = match specialise(builtin) {
        Some(builtin) if builtin.may_forward() => return start_open(builtin, args, names),
        Some(builtin) => call_known_directly(builtin, args, names)?,
        None if !is_tracing() && builtin.may_forward() => return start_open(builtin, args, names),
        None => call_unknown_directly(builtin, args, names)?,
    };
    let keywords = match names {
        Some(names) => names.len(),
        None => 0,
    };
    Ok(if drains(builtin.role, args.len() - keywords) {
        Started::Drained(result)
    } else {
        Started::Done(result)
    })
}

#[traced]
#[inline(never)]
fn start_open(builtin: Gc<Builtin>, args: Args, names: Option<Tuple>) -> PyResult<Started> {
    if let Some(body) = builtin.body {
        return start_call(Value::object(body), args, names);
    }
    let Some(opened) = call_open_form(builtin, args, names) else {
        return Ok(Started::Done(call_general_directly(builtin, args, names)?));
    };
    Ok(match opened? {
        Opened::Done(value) => Started::Done(value),
        Opened::Forward { callee, window, names } => match start_in_window(callee, window, names)? {
            // What was drained need not be the first argument of the instruction.
            Started::Drained(value) => Started::Done(value),
            started => started,
        },
    })
}

#[opaque]
#[inline]
fn call_unknown_directly(builtin: Gc<Builtin>, args: Args, names: Option<Tuple>) -> PyResult {
    call_known_directly(builtin, args, names)
}

#[traced]
#[inline]
fn call_known_directly(builtin: Gc<Builtin>, args: Args, names: Option<Tuple>) -> PyResult {
    match call_hot_form(builtin, args, names) {
        Some(result) => result,
        None => call_general_directly(builtin, args, names),
    }
}

/// A built-in that may ask for a collection gets a clean stack, so that nothing stale keeps garbage alive.
#[opaque]
#[inline]
fn call_general_directly(builtin: Gc<Builtin>, args: Args, names: Option<Tuple>) -> PyResult {
    if builtin.role == Role::Collects || heap::Resource::any_is_new() && may_reach_resource(builtin, args) {
        on_clean_stack(|| builtin.call_general(args, names))
    } else {
        builtin.call_general(args, names)
    }
}

/// Whether a call may lead to a system call. One on plain data, such as `line.split()` in a loop over a file, cannot.
#[inline]
fn may_reach_resource(builtin: Gc<Builtin>, args: Args) -> bool {
    let is_inert = |value: Value| {
        is_plain_data(value)
            || matches!(value.family(), family::BYTES | family::BYTE_ARRAY | family::SET)
            || family::blocks::REGEX.contains(&value.family())
    };
    builtin.role == Role::Prints || !args.iter().all(is_inert)
}
