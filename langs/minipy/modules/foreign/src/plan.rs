//! Calling a C function.
//!
//! A [`Plan`] says how to convert the arguments and the result. The layouts of the converted arguments lead through a tree
//! of [`Shape`]s to a signature. Where the plan is a constant all of that folds, and the trace is left with the call.

use std::cell::Cell;

use minipy_core::objects::exception::Exception;
use minipy_core::objects::layout::prefer_constant;
use minipy_core::protocol::calls::{call_method, call0, call1, call2, invoke, positional_count};
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{Opened, TypeDef};
use minipy_core::runtime::errors::{PyResult, type_error, value_error};
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::values::{NONE, Tuple};
use minipy_core::{constructor, error, method};
use minipy_sys::PERMIT;
use tracewright::foreign::{Manner, Scalar, Signature, SignatureError};
use tracewright::{
    Args, Frozen, Gc, Mut, Native, Object, Slots, Value, heap, new, opaque, specialise, traced,
};

use crate::argument::Argument;
use crate::catalogue;
use crate::data::Data;
use crate::layout::Layout;

const MAX_ARGUMENTS: usize = 1024;

/// How one argument is converted.
#[derive(Object)]
struct Parameter {
    /// Its `from_param`.
    convert: Value,
    /// If an int or a float needs no conversion, what it is passed as.
    direct: Option<Gc<Layout>>,
}

#[derive(Object)]
#[object(family = catalogue::PLAN)]
struct Plan {
    declared: Gc<Frozen<Gc<Parameter>>>,
    /// For the other arguments, and for what a `from_param` gives that is no [`Argument`].
    undeclared: Gc<Parameter>,
    result: Option<Gc<Layout>>,
    /// For a result that is no scalar, makes the instance that it is stored in.
    allocate: Value,
    /// Makes what the guest gets from the result, unless it is None.
    finish: Value,
    manner: Native<Manner>,
    no_arguments: Gc<Shape>,
}

/// The layouts of a call's first arguments. Traced code reads none of it.
#[derive(Object)]
struct Shape {
    layouts: Gc<Frozen<Gc<Layout>>>,
    /// The list of the shapes that have one more argument.
    first_longer: Mut<Option<Gc<Shape>>>,
    sibling: Option<Gc<Shape>>,
    signature: Mut<Option<Gc<Signature>>>,
    fault: Native<Cell<Option<SignatureError>>>,
}

#[traced]
impl Shape {
    #[native]
    fn new(layouts: Gc<Frozen<Gc<Layout>>>, sibling: Option<Gc<Shape>>) -> Gc<Shape> {
        new!(Shape { layouts, first_longer: None, sibling, signature: None, fault: Cell::new(None) })
    }

    #[elidable]
    fn followed_by(&self, layout: Gc<Layout>) -> Gc<Shape> {
        let count = self.layouts.len();
        let mut longer = std::iter::successors(self.first_longer.get(), |shape| shape.sibling);
        longer.find(|shape| shape.layouts.get(count) == layout).unwrap_or_else(|| {
            let layouts =
                Frozen::from_fn(count + 1, |at| if at < count { self.layouts.get(at) } else { layout });
            let shape = Shape::new(layouts, self.first_longer.get());
            self.first_longer.set(Some(shape));
            shape
        })
    }

    /// `plan` is the one that this shape belongs to.
    #[elidable]
    fn signature_in(&self, plan: Gc<Plan>) -> Option<Gc<Signature>> {
        if self.signature.get().is_none() {
            let (arguments, fixed): (Vec<_>, _) =
                (self.layouts.iter().map(|layout| layout.described()).collect(), plan.declared.len());
            let fixed_arguments = (fixed > 0 && arguments.len() > fixed).then_some(fixed);
            let manner = Manner { fixed_arguments, ..*plan.manner.lend() };
            match Signature::new(&arguments, plan.result.map(|layout| layout.described()), manner) {
                Ok(signature) => self.signature.set(Some(signature)),
                Err(fault) => self.fault.lend().set(Some(fault)),
            }
        }
        self.signature.get()
    }

    #[opaque(writes())]
    #[cold]
    fn refusal(&self) -> Gc<Exception> {
        error!(RuntimeError, "{}", self.fault.lend().get().expect("the shape has no signature"))
    }
}

/// The `__call__` of a function pointer.
#[traced]
pub(crate) fn call_function(args: Args, names: Option<Tuple>) -> PyResult<Opened> {
    let function: Gc<Data> = from_argument(args.get(0))?;
    if function.caller.get() == NONE {
        prepare(args.get(0))?;
    }
    let caller = function.caller.get();
    Ok(Opened::Done(match caller.downcast::<Plan>() {
        Some(plan) => call_by(plan, function, args.take(positional_count(args, names)).skip(1))?,
        None => invoke(caller, args, names)?,
    }))
}

#[opaque]
fn prepare(function: Value) -> PyResult {
    call_method(function, "_b_prepare_", &[])
}

/// `plan(function, *args)`
#[traced]
fn call_plan(args: Args, names: Option<Tuple>) -> PyResult<Opened> {
    if names.is_some() || args.len() < 2 {
        return Err(type_error("a plan takes a function pointer and its positional arguments"));
    }
    Ok(Opened::Done(call_by(from_argument(args.get(0))?, from_argument(args.get(1))?, args.skip(2))?))
}

#[traced]
fn call_by(plan: Gc<Plan>, function: Gc<Data>, args: Args) -> PyResult {
    if args.len() > MAX_ARGUMENTS {
        return Err(raised_by("too_many_arguments", args.len(), Value::int(MAX_ARGUMENTS as i64)));
    }
    match specialise(plan) {
        Some(plan) => call_by_known(plan, function, args),
        None => call_by_unknown(plan, function, args),
    }
}

#[opaque]
fn call_by_unknown(plan: Gc<Plan>, function: Gc<Data>, args: Args) -> PyResult {
    call_by_known(plan, function, args)
}

#[traced]
fn call_by_known(plan: Gc<Plan>, function: Gc<Data>, args: Args) -> PyResult {
    if args.len() < plan.declared.len() {
        return Err(too_few_arguments(plan.declared.len(), args.len()));
    }
    let window = Slots::reserve(2 * args.len() as u16 + 1);
    let outcome = call_in_window(plan, function, args, window);
    window.release();
    outcome
}

/// The window has room for the arguments' values, then the place of the result, then the arguments' owners.
#[traced(unroll)]
fn call_in_window(plan: Gc<Plan>, function: Gc<Data>, args: Args, window: Slots) -> PyResult {
    let (count, mut shape) = (args.len() as u16, plan.no_arguments);
    for position in 0..args.len() {
        let (layout, value, owner) = match convert(plan, position, args.get(position)) {
            Ok(converted) => converted,
            Err(error) => return Err(raised_by("bad_argument", position + 1, Value::object(error))),
        };
        shape = shape.followed_by(layout);
        window.set(position as u16, value);
        window.set(count + 1 + position as u16, owner);
    }
    let Some(signature) = shape.signature_in(plan) else { return Err(shape.refusal()) };
    let (mut result, mut passed) = (NONE, count);
    if plan.result.is_some_and(|layout| !layout.is_scalar) {
        result = call0(plan.allocate)?;
        window.set(count, Value::int(from_argument::<Gc<Data>>(result)?.address.get() as i64));
        passed += 1;
    }
    let address = PERMIT.load(Scalar::U64, function.address.get()).as_int().unwrap() as u64;
    if address == 0 {
        return Err(value_error("cannot call a NULL function pointer"));
    }
    let scalar = PERMIT.call(signature, address, window.args(0, passed));
    match plan.result {
        Some(layout) if layout.is_scalar => result = layout.for_guest(scalar),
        Some(_) => hold(result),
        None => {}
    }
    // The result may point into an argument, so it is read before they are let go.
    let outcome = if plan.finish == NONE { Ok(result) } else { call1(plan.finish, result) };
    for position in count + 1..window.count() {
        if window.get(position) != NONE {
            hold(window.get(position));
        }
    }
    if function.may_keep_callback() {
        hold(Value::object(function));
    }
    outcome
}

/// An argument's layout, value and owner.
#[traced]
fn convert(plan: Gc<Plan>, position: usize, given: Value) -> PyResult<(Gc<Layout>, Value, Value)> {
    let parameter =
        if position < plan.declared.len() { plan.declared.get(position) } else { plan.undeclared };
    if let Some(layout) = parameter.direct
        && (given.as_int().is_some() || layout.scalar.is_float() && given.as_float().is_some())
    {
        return Ok((layout, layout.for_c(given)?, NONE));
    }
    let converted = call1(parameter.convert, given)?;
    let argument: Gc<Argument> = match converted.downcast::<Argument>() {
        Some(argument) => argument,
        None => from_argument(call1(plan.undeclared.convert, converted)?)?,
    };
    Ok((prefer_constant(argument.layout), argument.value, argument.owner))
}

/// A trace keeps only the values that it still needs, and an address needs nothing. So this follows the call.
#[opaque(writes())]
fn hold(owner: Value) {
    heap::keep_alive(owner);
}

/// What a function of `_c_functions` raises.
#[opaque]
#[cold]
fn raised_by(function: &'static str, number: usize, detail: Value) -> Gc<Exception> {
    let outcome =
        library("_c_functions", function).and_then(|raise| call2(raise, Value::int(number as i64), detail));
    outcome.err().unwrap_or_else(|| type_error("the arguments do not suit the function"))
}

#[opaque(writes())]
#[cold]
fn too_few_arguments(least: usize, given: usize) -> Gc<Exception> {
    let plural = if least == 1 { "" } else { "s" };
    error!(TypeError, "this function takes at least {least} argument{plural} ({given} given)")
}

pub(crate) fn optional_layout(layout: Value) -> PyResult<Option<Gc<Layout>>> {
    (layout != NONE).then(|| from_argument(layout)).transpose()
}

fn parameter(described: Value) -> PyResult<Gc<Parameter>> {
    let &[convert, direct] = from_argument::<Tuple>(described)?.as_slice() else {
        return Err(type_error("a parameter is a converter and a layout"));
    };
    let direct = optional_layout(direct)?;
    Ok(new!(Parameter { convert, direct }))
}

fn construct(
    declared: Tuple,
    undeclared: Value,
    result: Value,
    allocate: Value,
    finish: Value,
    keeps_errno: bool,
    keeps_lock: bool,
) -> PyResult<Gc<Plan>> {
    let declared = Frozen::from_slice(&declared.iter().map(parameter).collect::<PyResult<Vec<_>>>()?);
    let (undeclared, result) = (parameter(undeclared)?, optional_layout(result)?);
    let manner = Manner { fixed_arguments: None, keeps_errno, keeps_lock };
    let no_arguments = Shape::new(Frozen::from_slice(&[]), None);
    Ok(new!(Plan { declared, undeclared, result, allocate, finish, manner, no_arguments }))
}

pub(crate) const PLAN: TypeDef = TypeDef::new(
    "Plan",
    &[
        constructor!(
            "Plan(declared, undeclared, result, allocate, finish, keeps_errno, keeps_lock, /)",
            construct
        ),
        method!("__call__(*args, **kwargs)", open call_plan),
    ],
)
.module("_foreign");
