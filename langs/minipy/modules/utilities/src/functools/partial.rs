//! `functools.partial` and its `Placeholder`.
//!
//! A place that sees few shapes of call lays the arguments out in its trace, and inlines the function. The dict of
//! keywords is read at each call, as a program may change it.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::tuple::to_tuple;
use minipy_core::interpreter::spreading::{call_spreading_in_heap, shared_names};
use minipy_core::interpreter::starting::is_tracing;
use minipy_core::objects::class::full_name;
use minipy_core::objects::dictionaries::{instance_dict, replace_instance_dict};
use minipy_core::objects::layout::{Class, class_of, derive_from, instance_part, plain};
use minipy_core::protocol::calls::{follow, lookup_special, positional_count, with_joined};
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{Opened, TypeDef};
use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::runtime::lazy::GENERIC;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::state::{builtin_class, module_state};
use minipy_core::runtime::values::{NONE, Tuple, empty_tuple, new_tuple};
use minipy_core::{constructor, error, getter, method, static_method};
use tracewright::{
    Args, Frozen, Gc, Object, Quasi, Slots, Value, Vector, elidable, new, opaque, specialise, traced,
};

use crate::callables::{bind_unless_none, describe_call, is_callable};
use crate::catalogue;

/// Longer argument lists are put together in the heap.
const MAX_WINDOW: usize = 32;

#[derive(Object)]
#[object(family = catalogue::PLACEHOLDER)]
pub(super) struct Placeholder {}

pub(super) fn placeholder() -> Gc<Placeholder> {
    module_state(|| new!(Placeholder {}))
}

pub(crate) const PLACEHOLDER: TypeDef = TypeDef::new(
    "_PlaceholderType",
    &[
        constructor!("PlaceholderType()", placeholder),
        method!("__repr__()", |_: Value| "Placeholder"),
        method!("__reduce__()", |_: Value| "Placeholder"),
    ],
)
.module("functools");

/// A guest sees it only wrapped in a `Derived`, which has the `__dict__`. Only `__setstate__` changes it.
#[derive(Object)]
#[object(family = catalogue::PARTIAL)]
struct Partial {
    function: Quasi<Value>,
    arguments: Quasi<Tuple>,
    /// How many of the arguments are placeholders.
    holes: Quasi<usize>,
    keywords: Quasi<Gc<Dict>>,
}

#[traced(unroll)]
fn count_holes(arguments: Args) -> PyResult<usize> {
    let mut holes = 0;
    for (position, argument) in arguments.iter().enumerate() {
        if argument.is::<Placeholder>() {
            if position + 1 == arguments.len() {
                return Err(type_error("trailing Placeholders are not allowed"));
            }
            holes += 1;
        }
    }
    Ok(holes)
}

#[traced]
fn construct(args: Args, names: Option<Tuple>) -> PyResult<Opened> {
    Ok(Opened::Done(construct_as(builtin_class(catalogue::PARTIAL), args, names)?))
}

/// The function is the first of `args`.
#[traced(unroll)]
fn construct_as(class: Gc<Class>, args: Args, names: Option<Tuple>) -> PyResult {
    let given = positional_count(args, names);
    if given == 0 {
        return Err(type_error("type 'partial' takes at least one argument"));
    }
    let (function, arguments, keywords) = (args.get(0), args.take(given).skip(1), Dict::new());
    if !is_callable(function) {
        return Err(type_error("the first argument must be callable"));
    }
    let holes = count_holes(arguments)?;
    for position in given..args.len() {
        if args.get(position).is::<Placeholder>() {
            return Err(type_error("Placeholder cannot be passed as a keyword argument"));
        }
        keywords.set(names.unwrap().get(position - given), args.get(position))?;
    }
    let partial = new!(Partial {
        function: function,
        arguments: Frozen::of(arguments),
        holes: holes,
        keywords: keywords
    });
    let partial = if plain(function).is::<Partial>() { flattened(partial)? } else { partial };
    Ok(derive_from(class, Value::object(partial)))
}

/// One partial in place of a partial of a partial, unless the inner one has more to it than its arguments.
#[opaque]
fn flattened(outer: Gc<Partial>) -> PyResult<Gc<Partial>> {
    let function = outer.function.get();
    let inner: Gc<Partial> = from_argument(function)?;
    if has_attributes(function)
        || lookup_special(function, Special::Call) != lookup_special(Value::object(inner), Special::Call)
    {
        return Ok(outer);
    }
    let arguments = filled(inner.arguments.get(), outer.arguments.get().as_slice())?;
    let keywords = inner.keywords.get().copy()?;
    keywords.update(Value::object(outer.keywords.get()))?;
    let holes = Args::with(arguments.as_slice(), count_holes)?;
    Ok(new!(Partial {
        function: inner.function.get(),
        arguments: arguments,
        holes: holes,
        keywords: keywords
    }))
}

fn has_attributes(partial: Value) -> bool {
    instance_part(partial).is_some_and(|instance| !instance.attributes.is_empty())
}

/// `stored`, with the first of `given` in place of its placeholders and the rest at its end.
fn filled(stored: Tuple, given: &[Value]) -> PyResult<Tuple> {
    let (all, mut given) = (Vector::new(), given.iter().copied());
    all.try_reserve(stored.len() + given.len())?;
    for argument in stored.iter() {
        all.push(if argument.is::<Placeholder>() { given.next().unwrap_or(argument) } else { argument });
    }
    given.for_each(|argument| all.push(argument));
    Ok(Frozen::try_copy_of(all.buffer(), 0..all.len())?)
}

#[traced]
fn call(args: Args, names: Option<Tuple>) -> PyResult<Opened> {
    let partial: Gc<Partial> = from_argument(args.get(0))?;
    let (args, keywords) = (args.skip(1), partial.keywords.get());
    let own_names = if keywords.len() == 0 { Some(empty_tuple()) } else { shared_names(keywords) };
    let Some(own_names) = own_names else { return Ok(Opened::Done(call_in_heap(partial, args, names)?)) };
    match (specialise(partial.arguments.get().len()), specialise(partial.holes.get()), specialise(own_names))
    {
        (Some(count), Some(holes), Some(own_names)) => {
            call_shaped(partial, count, holes, own_names, args, names)
        }
        _ if is_tracing() => Ok(Opened::Done(call_unshaped(partial, own_names, args, names)?)),
        _ => call_shaped(partial, partial.arguments.get().len(), partial.holes.get(), own_names, args, names),
    }
}

#[opaque]
fn call_unshaped(partial: Gc<Partial>, own_names: Tuple, args: Args, names: Option<Tuple>) -> PyResult {
    follow(call_shaped(partial, partial.arguments.get().len(), partial.holes.get(), own_names, args, names)?)
}

/// The partial has `count` arguments, and `own_names` are the keys of its keywords.
#[traced(unroll)]
#[inline]
fn call_shaped(
    partial: Gc<Partial>,
    count: usize,
    holes: usize,
    own_names: Tuple,
    args: Args,
    names: Option<Tuple>,
) -> PyResult<Opened> {
    let given = positional_count(args, names);
    let total = count - holes + args.len() + own_names.len();
    if given < holes || total > MAX_WINDOW {
        return Ok(Opened::Done(call_in_heap(partial, args, names)?));
    }
    let all_names = match names {
        _ if own_names.is_empty() => names,
        None => Some(own_names),
        Some(names) => match joined_names(own_names, names) {
            None => return Ok(Opened::Done(call_in_heap(partial, args, Some(names))?)),
            joined => joined,
        },
    };
    let (window, stored, mut taken) = (Slots::reserve(total as u16), partial.arguments.get(), 0);
    for position in 0..count {
        let mut argument = stored.get(position);
        if taken < holes && argument.is::<Placeholder>() {
            argument = args.get(taken);
            taken += 1;
        }
        window.set(position as u16, argument);
    }
    for position in holes..args.len() {
        let own_before = if position < given { 0 } else { own_names.len() };
        window.set((count - holes + position + own_before) as u16, args.get(position));
    }
    let mut entry = 0;
    for nth in 0..own_names.len() {
        let (after, _, value) = partial.keywords.get().entry_from(entry).unwrap();
        window.set((count - holes + given + nth) as u16, value);
        entry = after;
    }
    Ok(Opened::Forward { callee: partial.function.get(), window, names: all_names })
}

/// `None` if a name is in both.
#[elidable]
fn joined_names(first: Tuple, second: Tuple) -> Option<Tuple> {
    let overlaps = second.iter().any(|name| first.as_slice().contains(&name));
    (!overlaps).then(|| first.iter().chain(second.iter()).collect())
}

#[opaque]
fn call_in_heap(partial: Gc<Partial>, args: Args, names: Option<Tuple>) -> PyResult {
    let (args, given) = Keywords::split(args, names);
    let (holes, count) = (partial.holes.get(), args.len());
    if count < holes {
        return Err(error!(
            TypeError,
            "missing positional arguments in 'partial' call; expected at least {holes}, got {count}"
        ));
    }
    let (arguments, keywords) =
        (filled(partial.arguments.get(), args.as_slice())?, partial.keywords.get().copy()?);
    given.iter().try_for_each(|(name, value)| keywords.set(Value::object(name), value))?;
    call_spreading_in_heap(partial.function.get(), Value::object(arguments), Value::object(keywords))
}

fn describe(this: Value) -> PyResult<String> {
    let partial: Gc<Partial> = from_argument(this)?;
    let arguments = std::iter::once(partial.function.get()).chain(partial.arguments.get().iter());
    let listed = describe_call(this, arguments, partial.keywords.get().iter())?;
    Ok(listed.map_or("...".into(), |listed| format!("{}({listed})", full_name(class_of(this)))))
}

fn reduce(this: Value) -> PyResult {
    let partial: Gc<Partial> = from_argument(this)?;
    let (function, attributes) =
        (partial.function.get(), if has_attributes(this) { instance_dict(this)? } else { NONE });
    let state =
        [function, Value::object(partial.arguments.get()), Value::object(partial.keywords.get()), attributes];
    Ok(new_tuple(&[Value::object(class_of(this)), new_tuple(&[function]), new_tuple(&state)]))
}

fn set_state(this: Value, state: Value) -> PyResult<()> {
    let (partial, invalid) = (from_argument::<Gc<Partial>>(this)?, || type_error("invalid partial state"));
    let state: Tuple = plain(state).downcast().ok_or_else(invalid)?;
    let &[function, arguments, keywords, attributes] = state.as_slice() else { return Err(invalid()) };
    let is_dict_or_none = |value: Value| value == NONE || plain(value).is::<Dict>();
    if !is_callable(function)
        || !plain(arguments).is::<Frozen<Value>>()
        || !is_dict_or_none(keywords)
        || !is_dict_or_none(attributes)
    {
        return Err(invalid());
    }
    let arguments = to_tuple(arguments)?;
    let holes = Args::with(arguments.as_slice(), count_holes)?;
    let exact_keywords = keywords.downcast().unwrap_or_else(Dict::new);
    if keywords != NONE && !keywords.is::<Dict>() {
        exact_keywords.update(keywords)?;
    }
    partial.function.set(function);
    partial.arguments.set(arguments);
    partial.holes.set(holes);
    partial.keywords.set(exact_keywords);
    replace_instance_dict(this, if attributes == NONE { Value::object(Dict::new()) } else { attributes })
}

#[traced]
fn function_of(partial: Gc<Partial>) -> Value {
    partial.function.get()
}

pub(crate) const PARTIAL: TypeDef = TypeDef::new(
    "partial",
    &[
        GENERIC,
        constructor!("partial(func, /, *args, **keywords)", open construct),
        static_method!("__new__(cls, /, *args, **keywords)", |class, args, keywords| {
            with_joined(args, keywords, |args, names| construct_as(class, args, names))
        }),
        method!("__call__(*args, **kwargs)", open call),
        method!("__get__(instance, owner=, /)", traced bind_unless_none(this, instance, owner)),
        method!("__repr__()", describe),
        method!("__reduce__()", reduce),
        method!("__setstate__(state, /)", set_state),
        getter!("__dict__", instance_dict, replace_instance_dict),
        getter!("func", traced function_of(partial)),
        getter!("args", |partial: Gc<Partial>| partial.arguments.get()),
        getter!("keywords", |partial: Gc<Partial>| partial.keywords.get()),
    ],
)
.with_dict()
.subclassable()
.module("functools");
