//! Calling a Python function: from arguments to a running frame.
//!
//! A call site specialises on the code, not on the function, so closures of one `def` share a trace.

use tracewright::{Args, Frozen, Gc, Slots, Value, opaque, promote, run, specialise, traced};

use crate::containers::dict::Dict;
use crate::interpreter::binding_errors::binding_error;
use crate::interpreter::code::Code;
use crate::interpreter::hidden::set_source;
use crate::interpreter::step::Activation;
use crate::objects::coroutine::suspended_call;
use crate::objects::function::Function;
use crate::objects::generator::Generator;
use crate::runtime::errors::PyResult;
use crate::runtime::values::{Tuple, empty_tuple, present};

#[traced]
#[inline(always)]
pub(crate) fn call_function(function: Gc<Function>, args: Args, names: Option<Tuple>) -> PyResult {
    match specialise(function.code()) {
        Some(code) => enter(function, code, args, names),
        None => call_unknown_function(function, args, names),
    }
}

#[opaque]
#[inline(never)]
pub(super) fn call_unknown_function(function: Gc<Function>, args: Args, names: Option<Tuple>) -> PyResult {
    enter(function, function.code(), args, names)
}

#[traced]
#[inline(always)]
fn enter(function: Gc<Function>, code: Gc<Code>, args: Args, names: Option<Tuple>) -> PyResult {
    let slots = fill_slots(function, code, args, names)?;
    if code.suspends {
        return Ok(suspended_call(code, Generator::new(code, function, slots), false));
    }
    run(code.entry, Activation::new(code, 0, slots))
}

/// Reserves the slots of a call, and puts its arguments and its closure there.
#[traced(unroll)]
#[inline(always)]
pub(super) fn fill_slots(
    function: Gc<Function>,
    code: Gc<Code>,
    args: Args,
    names: Option<Tuple>,
) -> PyResult<Slots> {
    let slots = Slots::reserve(code.slot_count);
    if code.is_simple && names.is_none() && args.len() == code.positional as usize {
        for register in 0..code.positional {
            slots.set(register, args.get(register as usize));
        }
    } else if !bind_arguments(function, code, args, names, slots) {
        slots.release();
        return Err(binding_error(function, args, names));
    }
    if code.has_closure {
        set_source(slots, Value::object(function.closure));
    }
    Ok(slots)
}

/// Fills the parameters' slots. It gives `false` if the arguments do not fit, and `binding_error` then works out the
/// message.
#[traced(unroll)]
#[inline(never)]
fn bind_arguments(
    function: Gc<Function>,
    code: Gc<Code>,
    args: Args,
    names: Option<Tuple>,
    slots: Slots,
) -> bool {
    let names = names.unwrap_or(empty_tuple());
    let given = args.len() - promote(names.len());
    let copied = given.min(code.positional as usize) as u16;
    for register in 0..copied {
        slots.set(register, args.get(register as usize));
    }

    let named = code.positional + code.keyword_only;
    if code.has_star_args {
        slots.set(named, Value::object(Frozen::of(args.take(given).skip(copied as usize))));
    } else if given > copied as usize {
        return false;
    }

    let extra = if code.has_star_keywords { Some(Dict::new()) } else { None };
    if let Some(extra) = extra {
        slots.set(named + code.has_star_args as u16, Value::object(extra));
    }
    for position in given..args.len() {
        let (name, value) = (names.get(position - given), args.get(position));
        let fits = match (code.parameter_for(name), extra) {
            (Some(register), _) => fill(slots, register, value),
            (None, Some(extra)) => extra.set(name, value).is_ok(),
            (None, None) => false,
        };
        if !fits {
            return false;
        }
    }

    for register in copied..named {
        if slots.get(register).is_empty() {
            let Some(default) = default_for(function, code, register) else { return false };
            slots.set(register, default);
        }
    }
    true
}

/// Sets a slot, unless it is set already.
#[traced]
#[inline]
fn fill(slots: Slots, register: u16, value: Value) -> bool {
    let is_free = slots.get(register).is_empty();
    slots.set(register, value);
    is_free
}

#[traced]
#[inline]
pub(super) fn default_for(function: Gc<Function>, code: Gc<Code>, register: u16) -> Option<Value> {
    if register < code.positional {
        let defaults = function.defaults.get()?;
        let from_end = (code.positional - register) as usize;
        return if from_end <= defaults.len() { Some(defaults.get(defaults.len() - from_end)) } else { None };
    }
    let defaults = function.keyword_defaults.get();
    match defaults.downcast::<Frozen<Value>>() {
        Some(defaults) => present(defaults.get((register - code.positional) as usize)),
        None => defaults.downcast::<Dict>()?.get(Value::object(code.parameter_name(register))).ok()?,
    }
}
