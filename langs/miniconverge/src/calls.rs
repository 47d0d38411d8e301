//! Calls. A function's receiver, if it has one, is its first argument.

use tracewright::*;

use crate::bytecode::Code;
use crate::choice::{Choice, Generator};
use crate::errors::{Attempt, Stop, error, missing_argument, succeeds, surplus_arguments, vm_error};
use crate::interpreter::Activation;
use crate::objects::*;
use crate::operators::plain_list;
use crate::vm::vm;

/// How a call begins: with its only value, or with a generator that has yet to run.
#[derive(Clone, Copy, Traced)]
pub enum Outcome {
    Value(Value),
    Choice(Choice),
}

/// Splits what is about to be called into a function and a receiver, which may be `EMPTY`.
#[traced]
#[inline(always)]
pub fn split(callee: Value) -> (Value, Value) {
    match callee.downcast::<Partial>() {
        Some(partial) => (partial.function, partial.receiver),
        None => (callee, Value::EMPTY),
    }
}

/// The same for what was found in a slot of `object`. No `Partial` is made just to be called.
#[traced]
#[inline(always)]
pub fn split_method(slot: Value, object: Value) -> (Value, Value) {
    if is_bound(slot) { (slot, object) } else { split(slot) }
}

#[traced]
#[inline(always)]
fn is_bound(value: Value) -> bool {
    if let Some(closure) = value.downcast::<Closure>() {
        closure.code.is_bound
    } else if let Some(builtin) = value.downcast::<Builtin>() {
        builtin.is_bound
    } else {
        false
    }
}

/// The value of `object.name`, given what was found there.
#[traced]
#[inline(always)]
pub fn bind(slot: Value, object: Value) -> Value {
    if is_bound(slot) { partial(slot, object) } else { slot }
}

#[traced]
pub fn partial(function: Value, receiver: Value) -> Value {
    Value::object(new!(Partial { own: Instance::new(vm().partial.fields), function, receiver }))
}

/// Calls a function in a plain bound, where only its first value matters.
#[traced]
pub fn call(callee: Value, args: Args) -> Attempt {
    if let Some(closure) = callee.downcast::<Closure>() {
        return match specialise(closure.code) {
            Some(code) => enter(code, closure.captures, args),
            None => enter_any(closure.code, closure.captures, args),
        };
    }
    let Some(builtin) = callee.downcast::<Builtin>() else {
        return Err(error("Apply", callee, Value::EMPTY));
    };
    match builtin.body.call((args,))? {
        Outcome::Value(value) => Ok(value),
        Outcome::Choice(choice) => Ok(choice.advance()?.0),
    }
}

/// The callee's frame, for a [`call`] that can be made by `Flow::call`. Gives nothing if it must be made through
/// Rust.
#[traced]
#[inline(always)]
pub fn frame_for(callee: Value, args: Args) -> Attempt<Option<Activation>> {
    let Some(closure) = callee.downcast::<Closure>() else { return Ok(None) };
    let code = match specialise(closure.code) {
        Some(code) => code,
        // `specialise` gives `None` natively, and in a trace once this call has seen too many functions.
        // `is_constant` is true only in a trace, where the call should then not be inlined.
        None if is_constant(args.len()) => return Ok(None),
        None => closure.code,
    };
    Ok(Some(Activation { code, pc: 0, slots: pass_arguments(code, closure.captures, args)? }))
}

/// Calls a function in a `for` header.
#[traced]
#[inline]
pub fn start(callee: Value, args: Args) -> Attempt<Outcome> {
    if let Some(builtin) = callee.downcast::<Builtin>() {
        return builtin.body.call((args,));
    }
    if let Some(closure) = callee.downcast::<Closure>()
        && closure.code.is_generator
    {
        let code = promote(closure.code);
        return Ok(Outcome::Choice(Generator::start(code, pass_arguments(code, closure.captures, args)?)));
    }
    Ok(Outcome::Value(call(callee, args)?))
}

#[traced]
#[inline(always)]
fn enter(code: Gc<Code>, captures: Gc<Frozen<Value>>, args: Args) -> Attempt {
    let slots = pass_arguments(code, captures, args)?;
    run(code.entry.site, Activation { code, pc: 0, slots })
}

/// `enter` as an opaque call, for a call site that has seen too many functions to inline each.
#[opaque]
#[inline(always)]
fn enter_any(code: Gc<Code>, captures: Gc<Frozen<Value>>, args: Args) -> Attempt {
    enter(code, captures, args)
}

/// Reserves and fills the slots of a new frame.
#[traced(unroll)]
#[inline(always)]
fn pass_arguments(code: Gc<Code>, captures: Gc<Frozen<Value>>, args: Args) -> Attempt<Slots> {
    let parameters = code.parameters as usize;
    if args.len() < code.required as usize {
        return Err(missing_argument(code.required as usize));
    }
    if args.len() > parameters && !code.has_rest {
        return Err(surplus_arguments(args.len(), parameters));
    }
    let (slots, named) = (Slots::reserve(code.slots), args.len().min(parameters));
    for index in 0..named {
        slots.set(index as u16, args.get(index));
    }
    if code.has_rest {
        slots.set(code.parameters, list_of(args.skip(named)));
    }
    for index in 0..code.captures {
        slots.set(code.parameters + code.has_rest as u16 + index, captures.get(index as usize));
    }
    Ok(slots)
}

/// Calls a function and a receiver, as `split` gives them.
#[traced(unroll)]
pub fn call_split(callee: (Value, Value), args: Args) -> Attempt {
    let (function, receiver) = callee;
    if receiver == Value::EMPTY {
        return call(function, args);
    }
    let count = args.len() as u16 + 1;
    let window = Slots::reserve(count);
    window.set(0, receiver);
    for index in 1..count {
        window.set(index, args.get(index as usize - 1));
    }
    let result = call(function, window.args(0, count));
    window.release();
    result
}

/// `object.name`, ready to be called.
#[traced]
pub fn method(object: Value, name: Gc<Str>) -> Attempt<(Value, Value)> {
    Ok(split_method(found(find_slot(object, name), object, name)?, object))
}

/// `object.name(args)`
#[traced]
pub fn send(object: Value, name: Gc<Str>, args: Args) -> Attempt {
    let callee = method(object, name)?;
    if callee.1 == object { call_split(callee, args) } else { call_from_rust(callee, args) }
}

/// Built-ins can be made to call each other for ever, with no frame between them to notice.
#[opaque]
fn call_from_rust(callee: (Value, Value), args: Args) -> Attempt {
    if stack_is_low() { Activation::overflow() } else { call_split(callee, args) }
}

/// `object.name()`, for a value that the runtime cannot do without.
pub fn ask(object: Value, text: &str) -> Attempt {
    must_succeed(call_from_rust(method(object, name(text))?, Args::NONE))
}

/// Calls with one argument or, unless `second` is `EMPTY`, two.
#[traced]
pub fn call_with(callee: (Value, Value), first: Value, second: Value) -> Attempt {
    let window = Slots::reserve(2);
    window.set(0, first);
    window.set(1, second);
    let result =
        call_split(callee, if second == Value::EMPTY { window.args(0, 1) } else { window.args(0, 2) });
    window.release();
    result
}

/// Turns failure into an exception.
#[traced]
#[inline]
pub fn must_succeed(result: Attempt) -> Attempt {
    match result {
        Err(Stop::Fail) => Err(vm_error("A call that had to give a value failed.")),
        other => other,
    }
}

/// Starts a call whose arguments are the elements of a list.
#[opaque]
pub fn spread(callee: (Value, Value), list: Gc<List>) -> Attempt<Outcome> {
    let (function, receiver) = callee;
    if list.len() >= 60_000 {
        return Err(vm_error("A call cannot have 60000 arguments or more."));
    }
    if stack_is_low() {
        return Err(vm_error("Recursion is too deep."));
    }
    let first = usize::from(!receiver.is_empty());
    let args = Frozen::from_fn(first + list.len(), |index| match index.checked_sub(first) {
        Some(index) => list.items.get().get(index).expect("in range"),
        None => receiver,
    });
    Args::with(args.as_slice(), |args| start(function, args))
}

/// Every value of `iterable.iter()`, in a list that must not be changed.
#[traced]
pub fn elements(iterable: Value) -> Attempt<Gc<List>> {
    if let Some(list) = plain_list(iterable) { Ok(list) } else { generate_all(iterable) }
}

#[opaque]
fn generate_all(iterable: Value) -> Attempt<Gc<List>> {
    let list = List::of(&[]);
    let walk = || -> Attempt<()> {
        let mut choice = match spread(method(iterable, name("iter"))?, List::of(&[]))? {
            Outcome::Value(value) => return list.push(value),
            Outcome::Choice(choice) => choice,
        };
        loop {
            let (value, next) = choice.advance()?;
            list.push(value)?;
            choice.next = next;
        }
    };
    succeeds(walk()).map(|_| list)
}
