//! Calling any object.
//!
//! A call is a window of arguments, and a tuple that names the last of them if they are keywords. Callees
//! go through `specialise`: a place that sees few inlines them, and one that sees many makes a real call.

use tracewright::{Args, Frozen, Gc, Slots, Value, intern, opaque, promote, specialise, traced};

use crate::interpreter::binding::call_function;
use crate::interpreter::starting::is_tracing;
use crate::objects::attribute::{find_attribute, get_attribute};
use crate::objects::builtin::Builtin;
use crate::objects::descriptor::bind_descriptor;
use crate::objects::exception_types::Exc;
use crate::objects::function::{BoundMethod, Function};
use crate::objects::instantiation::call_class;
use crate::objects::layout::{Class, Derived, class_of, versioned_of};
use crate::runtime::declare::{MemberKind, Opened, Role};
use crate::runtime::errors::{PyResult, type_error_about, unless_raised};
use crate::runtime::recursion::guard_recursion;
use crate::runtime::signature::{Keywords, Placed};
use crate::runtime::special::{Special, special_of};
use crate::runtime::values::{Tuple, present};

/// Longer argument lists are copied to the heap, not to the slot stack.
const MAX_WINDOW: usize = 256;

#[traced]
#[inline(always)]
pub fn invoke(callee: Value, args: Args, names: Option<Tuple>) -> PyResult {
    match callee.downcast::<Function>() {
        Some(function) => call_function(function, args, names),
        None => invoke_other(callee, args, names),
    }
}

#[traced]
pub(crate) fn invoke_other(callee: Value, args: Args, names: Option<Tuple>) -> PyResult {
    if let Some(builtin) = callee.downcast::<Builtin>() {
        call_builtin(builtin, args, names)
    } else if let Some(class) = callee.downcast::<Class>() {
        call_class(class, args, names)
    } else if let Some(method) = callee.downcast::<BoundMethod>() {
        invoke_after(method.function, method.receiver, args, names)
    } else {
        match lookup_special(callee, Special::Call) {
            Some(method) => invoke_method(method, callee, args, names),
            None => Err(type_error_about("'{}' object is not callable", callee)),
        }
    }
}

#[traced]
#[inline]
pub(crate) fn call_builtin(builtin: Gc<Builtin>, args: Args, names: Option<Tuple>) -> PyResult {
    match specialise(builtin) {
        Some(builtin) => call_known_builtin(builtin, args, names),
        None => call_unknown_builtin(builtin, args, names),
    }
}

#[opaque]
#[inline]
fn call_unknown_builtin(builtin: Gc<Builtin>, args: Args, names: Option<Tuple>) -> PyResult {
    call_known_builtin(builtin, args, names)
}

#[traced]
#[inline]
fn call_known_builtin(builtin: Gc<Builtin>, args: Args, names: Option<Tuple>) -> PyResult {
    match call_hot_form(builtin, args, names) {
        Some(result) => result,
        None => match call_open_form(builtin, args, names) {
            Some(opened) => follow(opened?),
            None => match builtin.body {
                Some(body) => call_function(body, args, names),
                None => builtin.call_general(args, names),
            },
        },
    }
}

/// Calls the `open` form of a built-in, if it has one that may be called directly.
#[traced]
#[inline(always)]
pub(crate) fn call_open_form(
    builtin: Gc<Builtin>,
    args: Args,
    names: Option<Tuple>,
) -> Option<PyResult<Opened>> {
    let open = builtin.open?;
    let is_direct = builtin.role != Role::Collects || is_tracing();
    if is_direct && positional_count(args, names) != 0 && builtin.admits(args.get(0)) {
        Some(open.call((args, names)))
    } else {
        None
    }
}

/// Makes the call that an `open` form has left to its caller, if any.
#[traced]
#[inline(never)]
pub fn follow(opened: Opened) -> PyResult {
    match opened {
        Opened::Done(value) => Ok(value),
        Opened::Forward { callee, window, names } => {
            let outcome = invoke(callee, window.args(0, window.count()), names);
            window.release();
            outcome
        }
    }
}

/// Calls the traced form of a built-in, if it has one that takes these arguments.
#[traced]
#[inline(always)]
pub(crate) fn call_hot_form(builtin: Gc<Builtin>, args: Args, names: Option<Tuple>) -> Option<PyResult> {
    if names.is_some() || builtin.wide.is_some() {
        return if builtin.traces_keywords { call_placed(builtin, args, names) } else { None };
    }
    let first = argument(args, 0);
    unless_declined(
        builtin,
        builtin.hot_form(args.len(), first)?.call((first, argument(args, 1), argument(args, 2))),
    )
}

#[traced]
#[inline(never)]
fn call_placed(builtin: Gc<Builtin>, args: Args, names: Option<Tuple>) -> Option<PyResult> {
    let placed = Placed { args, places: builtin.places(args.len(), names)? };
    match builtin.wide {
        _ if !builtin.admits(placed.get(0)) => None,
        Some(wide) => Some(wide.call((placed,))),
        None => Some(builtin.hot?.call((placed.get(0), placed.get(1), placed.get(2)))),
    }
}

/// How many of a call's arguments are not keywords.
#[traced]
#[inline(always)]
pub fn positional_count(args: Args, names: Option<Tuple>) -> usize {
    match names {
        Some(names) => args.len() - promote(names.len()),
        None => args.len(),
    }
}

#[traced]
#[inline(always)]
fn unless_declined(builtin: Gc<Builtin>, result: PyResult) -> Option<PyResult> {
    match result {
        Ok(value) if builtin.role == Role::Collects && value.is_empty() => None,
        _ => Some(result),
    }
}

#[traced]
#[inline(always)]
fn argument(args: Args, position: usize) -> Value {
    if position < args.len() { args.get(position) } else { Value::EMPTY }
}

/// Calls `callee` with `first` before the other arguments.
#[traced]
pub fn invoke_after(callee: Value, first: Value, args: Args, names: Option<Tuple>) -> PyResult {
    if !fits_window(callee, args) {
        return invoke_after_in_heap(callee, first, args, names);
    }
    let window = window_with(first, args);
    let result = invoke(callee, window.args(0, window.count()), names);
    window.release();
    result
}

/// Whether a call's arguments can be copied to new slots with no check of the stack.
///
/// A function or a built-in makes that check itself, as does the `__call__` of a built-in type. Another callee, such as
/// an object whose `__call__` is that same object, could recurse for ever without one.
#[traced]
#[inline(always)]
pub(crate) fn fits_window(callee: Value, args: Args) -> bool {
    args.len() < MAX_WINDOW
        && (callee.is::<Function>()
            || callee.is::<Builtin>()
            || callee.is::<Derived>() && class_of(callee).is_builtin)
}

/// New slots that hold `first` and then the arguments.
#[traced(unroll)]
#[inline(always)]
pub(crate) fn window_with(first: Value, args: Args) -> Slots {
    let window = Slots::reserve(args.len() as u16 + 1);
    window.set(0, first);
    for position in 1..window.count() {
        window.set(position, args.get(position as usize - 1));
    }
    window
}

#[opaque]
fn invoke_after_in_heap(callee: Value, first: Value, args: Args, names: Option<Tuple>) -> PyResult {
    let all = Frozen::try_from_fn(args.len() + 1, |at| if at == 0 { first } else { args.get(at - 1) })?;
    guard_recursion(|| Args::with(all.as_slice(), |all| invoke(callee, all, names)))
}

/// Whether binding `method` does nothing but put the receiver before the arguments.
#[traced]
#[inline(always)]
pub(crate) fn takes_receiver(method: Value) -> bool {
    if method.is::<Function>() {
        return true;
    }
    match method.downcast::<Builtin>() {
        Some(builtin) => builtin.kind == MemberKind::Method,
        None => false,
    }
}

/// Calls what was found in the type of `receiver`.
#[traced]
#[inline]
pub(crate) fn invoke_method(method: Value, receiver: Value, args: Args, names: Option<Tuple>) -> PyResult {
    if takes_receiver(method) {
        invoke_after(method, receiver, args, names)
    } else {
        invoke_descriptor(method, receiver, args, names)
    }
}

#[opaque]
fn invoke_descriptor(method: Value, receiver: Value, args: Args, names: Option<Tuple>) -> PyResult {
    guard_recursion(|| invoke(bind_descriptor(method, receiver, class_of(receiver))?, args, names))
}

/// [`invoke_method`] with `count` arguments, the receiver included. The unused ones are empty.
#[traced]
pub(super) fn call_slot(method: Value, count: u16, receiver: Value, a: Value, b: Value) -> PyResult {
    if let Some(builtin) = method.downcast::<Builtin>()
        && builtin.kind == MemberKind::Method
        && let Some(hot) = builtin.hot_form(count as usize, receiver)
        && let Some(result) = unless_declined(builtin, hot.call((receiver, a, b)))
    {
        return result;
    }
    let window = three_slots(receiver, a, b);
    let result = if takes_receiver(method) {
        invoke(method, window.args(0, count), None)
    } else {
        invoke_descriptor(method, receiver, window.args(1, count - 1), None)
    };
    window.release();
    result
}

/// `call_slot` with as many of `a` and `b` as are not empty.
#[traced]
#[inline]
pub fn call_unbound(method: Value, receiver: Value, a: Value, b: Value) -> PyResult {
    let count = if a.is_empty() {
        1
    } else if b.is_empty() {
        2
    } else {
        3
    };
    call_slot(method, count, receiver, a, b)
}

#[traced]
#[inline(always)]
fn three_slots(a: Value, b: Value, c: Value) -> Slots {
    let window = Slots::reserve(3);
    window.set(0, a);
    window.set(1, b);
    window.set(2, c);
    window
}

#[traced]
#[inline]
fn call_few(callee: Value, count: u16, a: Value, b: Value, c: Value) -> PyResult {
    let window = three_slots(a, b, c);
    let result = invoke(callee, window.args(0, count), None);
    window.release();
    result
}

#[traced]
#[inline]
pub fn call0(callee: Value) -> PyResult {
    call_few(callee, 0, Value::EMPTY, Value::EMPTY, Value::EMPTY)
}

#[traced]
#[inline]
pub fn call1(callee: Value, a: Value) -> PyResult {
    call_few(callee, 1, a, Value::EMPTY, Value::EMPTY)
}

#[traced]
#[inline]
pub fn call2(callee: Value, a: Value, b: Value) -> PyResult {
    call_few(callee, 2, a, b, Value::EMPTY)
}

#[traced]
#[inline]
pub fn call3(callee: Value, a: Value, b: Value, c: Value) -> PyResult {
    call_few(callee, 3, a, b, c)
}

/// The special method as the value's type has it, unbound.
#[traced]
#[inline(always)]
pub fn lookup_special(value: Value, special: Special) -> Option<Value> {
    present(special_of(versioned_of(value), special))
}

/// Gives `None` if the value's type has no such method.
#[traced]
#[inline]
pub fn call_special0(value: Value, special: Special) -> PyResult<Option<Value>> {
    let Some(method) = lookup_special(value, special) else { return Ok(None) };
    Ok(Some(call_slot(method, 1, value, Value::EMPTY, Value::EMPTY)?))
}

#[traced]
#[inline]
pub fn call_special1(value: Value, special: Special, a: Value) -> PyResult<Option<Value>> {
    let Some(method) = lookup_special(value, special) else { return Ok(None) };
    Ok(Some(call_slot(method, 2, value, a, Value::EMPTY)?))
}

#[inline]
pub fn call(callee: Value, args: &[Value]) -> PyResult {
    Args::with(args, |args| invoke(callee, args, None))
}

pub fn call_with(callee: Value, args: Args, keywords: Keywords) -> PyResult {
    with_joined(args, keywords, |args, names| invoke(callee, args, names))
}

/// Calls `then` with the positional arguments and the keywords' values in one window.
pub fn with_joined(
    args: Args,
    keywords: Keywords,
    then: impl FnOnce(Args, Option<Tuple>) -> PyResult,
) -> PyResult {
    if keywords.is_empty() {
        return then(args, None);
    }
    let all = Frozen::try_from_fn(args.len() + keywords.len(), |at| match at.checked_sub(args.len()) {
        Some(keyword) => keywords.value(keyword),
        None => args.get(at),
    })?;
    Args::with(all.as_slice(), |all| then(all, keywords.names))
}

pub fn call_method(receiver: Value, name: &str, args: &[Value]) -> PyResult {
    call(attribute(receiver, name)?, args)
}

pub fn attribute(object: Value, name: &str) -> PyResult {
    get_attribute(object, intern(name))
}

pub fn optional_attribute(object: Value, name: &str) -> PyResult<Option<Value>> {
    Ok(unless_raised(Exc::AttributeError, find_attribute(object, intern(name)))?.and_then(present))
}
