//! `Context`, which is a read-only mapping from variables to values.

use minipy_core::containers::dict::views::Part;
use minipy_core::containers::keys::items_equal;
use minipy_core::containers::trie::Trie;
use minipy_core::objects::context::{Context, ContextVariable, current_context, switch_context};
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::calls::{invoke, positional_count};
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, error_with, type_error};
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::values::{FALSE, NONE, NOT_IMPLEMENTED, TRUE, Tuple, present, repr_text};
use minipy_core::{constant, constructor, error, method, next};
use tracewright::{Args, Gc, Mut, Object, Value, Vector, new, opaque, traced};

use crate::catalogue;

fn new_context(args: Args, keywords: Keywords) -> PyResult<Gc<Context>> {
    if args.is_empty() && keywords.is_empty() {
        Ok(Context::new(Trie::new()))
    } else {
        Err(type_error("Context() does not accept any arguments"))
    }
}

#[traced]
fn copy(context: Gc<Context>) -> Gc<Context> {
    Context::new(context.bindings.get())
}

#[traced]
pub(super) fn copy_current() -> Gc<Context> {
    copy(current_context())
}

#[traced]
fn run(args: Args, names: Option<Tuple>) -> PyResult {
    let context: Gc<Context> = from_argument(args.get(0))?;
    if positional_count(args, names) < 2 {
        return Err(type_error("run() missing 1 required positional argument"));
    }
    if context.is_entered.get() {
        return Err(already_entered(context));
    }
    let outer = current_context();
    context.is_entered.set(true);
    switch_context(context);
    let outcome = invoke(args.get(1), args.skip(2), names);
    switch_context(outer);
    context.is_entered.set(false);
    outcome
}

#[opaque]
#[cold]
fn already_entered(context: Gc<Context>) -> Gc<Exception> {
    match repr_text(Value::object(context)) {
        Ok(shown) => error!(RuntimeError, "cannot enter context: {shown} is already entered"),
        Err(error) => error,
    }
}

fn value_of(context: Gc<Context>, key: Value) -> PyResult<Option<Value>> {
    if !key.is::<ContextVariable>() {
        return Err(error!(TypeError, "a ContextVar key was expected, got {}", repr_text(key)?));
    }
    Ok(present(context.bindings.get().get(key)))
}

fn contexts_equal(context: Gc<Context>, other: Value) -> PyResult {
    let Some(other) = other.downcast::<Context>() else { return Ok(NOT_IMPLEMENTED) };
    let (left, right) = (context.bindings.get(), other.bindings.get());
    if left == right {
        return Ok(TRUE);
    }
    if left.len() != right.len() {
        return Ok(FALSE);
    }
    let entries = left.entries()?;
    while let (Some(value), Some(key)) = (entries.pop(), entries.pop()) {
        match present(right.get(key)) {
            Some(found) if items_equal(value, found)? => {}
            _ => return Ok(FALSE),
        }
    }
    Ok(TRUE)
}

/// What `keys`, `values` and `items` give. It shows the bindings as they were when it was made.
#[derive(Object)]
#[object(family = catalogue::CONTEXT_ITERATOR)]
struct ContextIterator {
    bindings: Gc<Trie>,
    part: Part,
    /// The keys and values that are left, once the first has been asked for.
    entries: Mut<Option<Gc<Vector<Value>>>>,
}

fn iterate_part(context: Gc<Context>, part: Part) -> PyResult<Gc<ContextIterator>> {
    class_on_demand(catalogue::CONTEXT_ITERATOR)?;
    Ok(new!(ContextIterator { bindings: context.bindings.get(), part: part, entries: None }))
}

fn advance(iterator: Gc<ContextIterator>) -> PyResult<Option<Value>> {
    let entries = iterator.entries.get().map_or_else(|| iterator.bindings.entries(), Ok)?;
    iterator.entries.set(Some(entries));
    Ok(entries.pop().zip(entries.pop()).map(|(value, key)| iterator.part.of(key, value)))
}

pub(crate) const CONTEXT_ITERATOR: TypeDef = TypeDef::new(
    "context_iterator",
    &[next!(advance), method!("__len__()", |iterator: Gc<ContextIterator>| iterator.bindings.len())],
);

type C = Gc<Context>;

pub(crate) const CONTEXT: TypeDef = TypeDef::new(
    "Context",
    &[
        constructor!("Context(*args, **kwargs)", new_context),
        method!("run(callable, /, *args, **kwargs)", open run),
        method!("copy()", traced copy(context)),
        method!("get(key, default=, /)", |context: C, key, default: Option<Value>| {
            value_of(context, key).map(|found| found.or(default).unwrap_or(NONE))
        }),
        method!("keys()", |context| iterate_part(context, Part::Keys)),
        method!("values()", |context| iterate_part(context, Part::Values)),
        method!("items()", |context| iterate_part(context, Part::Items)),
        method!("__iter__()", |context| iterate_part(context, Part::Keys)),
        method!("__len__()", |context: C| context.bindings.get().len()),
        method!("__getitem__(key, /)", |context: C, key| {
            value_of(context, key)?.ok_or_else(|| error_with(Exc::KeyError, key))
        }),
        method!("__contains__(key, /)", |context, key| value_of(context, key).map(|found| found.is_some())),
        method!("__eq__(value, /)", contexts_equal),
        constant!("__hash__", || NONE),
    ],
)
.module("_contextvars");
