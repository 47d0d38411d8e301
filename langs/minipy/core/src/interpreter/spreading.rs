//! Calls with `*` and `**`. A place that sees few shapes of call spreads them in its trace, and inlines the callee.

use tracewright::{Args, Array, Frozen, Gc, Slots, Str, Value, opaque, run, specialise, traced};

use crate::containers::dict::Dict;
use crate::containers::list::List;
use crate::containers::tuple::to_tuple;
use crate::error;
use crate::interpreter::starting::{Started, is_tracing, start_in_window};
use crate::interpreter::step::Activation;
use crate::objects::exception::Exception;
use crate::objects::generator::Generator;
use crate::objects::instantiation::initialised;
use crate::objects::layout::plain;
use crate::protocol::calls::{call, call0, invoke, optional_attribute};
use crate::protocol::conversions::to_str;
use crate::protocol::items::get_item;
use crate::protocol::iteration::{for_each, is_iterable};
use crate::runtime::errors::{PyResult, type_error};
use crate::runtime::state::vm;
use crate::runtime::values::{Tuple, empty_tuple, present, text_of, type_name};

/// The most positional arguments, and the most keywords, that are spread without the heap.
const MAX_SPREAD: usize = 12;

/// `callee(*arguments, **keywords)`, where `keywords` may be empty.
#[traced]
#[inline(never)]
pub(super) fn start_spreading(callee: Value, arguments: Value, keywords: Value) -> PyResult<Started> {
    if arguments.is::<Generator>() && keywords.is_empty() {
        return start_spreading(callee, Value::object(to_tuple(arguments)?), keywords);
    }
    let count = match (arguments.downcast::<Frozen<Value>>(), arguments.downcast::<List>()) {
        (Some(tuple), _) => tuple.len(),
        (_, Some(list)) => list.len(),
        _ => usize::MAX,
    };
    let dict = keywords.downcast::<Dict>();
    if count > MAX_SPREAD || dict.is_none() && !keywords.is_empty() {
        return Ok(Started::Done(call_spreading_in_heap(callee, arguments, keywords)?));
    }
    let names = match dict {
        Some(dict) if dict.len() != 0 => match shared_names(dict) {
            Some(names) => names,
            None => return Ok(Started::Done(call_spreading_in_heap(callee, arguments, keywords)?)),
        },
        _ => empty_tuple(),
    };
    let (count, names) = match (specialise(count as u16), specialise(names)) {
        (Some(count), Some(names)) => (count, names),
        _ if is_tracing() => return call_unknown_shape(callee, arguments, count as u16, dict, names),
        _ => (count as u16, names),
    };
    start_in_window(callee, spread(arguments, count, dict, names), unless_empty(names))
}

#[traced]
#[inline(always)]
fn unless_empty(names: Tuple) -> Option<Tuple> {
    if names.is_empty() { None } else { Some(names) }
}

#[traced]
fn call_unknown_shape(
    callee: Value,
    arguments: Value,
    count: u16,
    dict: Option<Gc<Dict>>,
    names: Tuple,
) -> PyResult<Started> {
    Ok(match finish_unknown_shape(callee, arguments, count, dict, names)? {
        Ok(value) => Started::Done(value),
        Err(generator) => Started::Suspended(generator),
    })
}

#[opaque]
fn finish_unknown_shape(
    callee: Value,
    arguments: Value,
    count: u16,
    dict: Option<Gc<Dict>>,
    names: Tuple,
) -> PyResult<Result<Value, Gc<Generator>>> {
    let window = spread(arguments, count, dict, names);
    match start_in_window(callee, window, unless_empty(names))? {
        Started::Done(value) | Started::Drained(value) => Ok(Ok(value)),
        Started::Suspended(generator) => Ok(Err(generator)),
        Started::Frame { code, slots, instance } => {
            let result = run(code.entry, Activation::new(code, 0, slots));
            window.release();
            Ok(Ok(if instance.is_empty() { result? } else { initialised(instance, result?)? }))
        }
    }
}

/// Puts the arguments in new slots. `arguments` is a tuple or list of `count` items, and `names` are the keys of `dict`.
#[traced(unroll)]
fn spread(arguments: Value, count: u16, dict: Option<Gc<Dict>>, names: Tuple) -> Slots {
    let total = count + names.len() as u16;
    let window = Slots::reserve(total);
    for position in 0..count {
        let item = match arguments.downcast::<Frozen<Value>>() {
            Some(tuple) => tuple.get(position as usize),
            None => arguments.downcast::<List>().unwrap().get(position as usize).unwrap(),
        };
        window.set(position, item);
    }
    let mut entry = 0;
    for position in count..total {
        let (after, _, value) = dict.unwrap().entry_from(entry).unwrap();
        window.set(position, value);
        entry = after;
    }
    window
}

/// The keys as interned strings, in a tuple that recent calls with the same keys share, so that a trace can
/// guard on it. `None` if they are many, or are not all plain strings.
#[opaque(writes())]
pub fn shared_names(keywords: Gc<Dict>) -> Option<Tuple> {
    let (mut names, mut code) = ([Value::EMPTY; MAX_SPREAD], 0_u64);
    let names = names.get_mut(..keywords.len())?;
    for (name, (key, _)) in names.iter_mut().zip(keywords.iter()) {
        *name = Value::object(key.downcast::<Str>()?.interned());
        code = code.wrapping_mul(31).wrapping_add(name.identity() >> 3);
    }
    let recent = vm().keyword_names;
    let place = code as usize % recent.len();
    if recent.get(place).is_none_or(|known| known.as_slice() != names) {
        recent.set(place, Some(Frozen::from_slice(names)));
    }
    recent.get(place)
}

#[opaque]
pub fn call_spreading_in_heap(callee: Value, arguments: Value, mapping: Value) -> PyResult {
    let keywords = Dict::new();
    present(mapping).map(|mapping| merge_some_keywords(callee, keywords, mapping)).transpose()?;
    if !arguments.is::<Frozen<Value>>() && !is_iterable(arguments) {
        let (title, found) = (title_of(callee)?, type_name(arguments));
        return Err(error!(TypeError, "{title} argument after * must be an iterable, not {found}"));
    }
    let arguments = to_tuple(arguments)?;
    if keywords.len() == 0 {
        return call(callee, arguments.as_slice());
    }
    let (names, values) = (Array::new(keywords.len()), Array::new(keywords.len()));
    for (at, (key, value)) in keywords.iter().enumerate() {
        let name = plain(key).downcast::<Str>().ok_or_else(|| type_error("keywords must be strings"))?;
        names.set(at, Value::object(name.interned()));
        values.set(at, value);
    }
    let all =
        Frozen::try_from_fn(arguments.len() + values.len(), |at| match at.checked_sub(arguments.len()) {
            Some(keyword) => values.get(keyword),
            None => arguments.get(at),
        })?;
    let names = Frozen::from_fn(names.len(), |at| names.get(at));
    Args::with(all.as_slice(), |all| invoke(callee, all, Some(names)))
}

/// How messages name a callee, such as `__main__.f()`.
fn title_of(callee: Value) -> PyResult<String> {
    let text = |name| {
        Ok::<_, Gc<Exception>>(optional_attribute(callee, name)?.and_then(Value::downcast).map(text_of))
    };
    Ok(match (text("__module__")?, text("__qualname__")?) {
        (_, None) => text_of(to_str(callee)?),
        (Some(module), Some(name)) if module != "builtins" => format!("{module}.{name}()"),
        (_, Some(name)) => format!("{name}()"),
    })
}

/// Adds `**mapping` to the keywords of a coming call.
#[traced]
#[inline(never)]
pub(super) fn merge_keywords(callee: Value, keywords: Value, mapping: Value) -> PyResult<()> {
    match mapping.downcast::<Dict>() {
        Some(dict) if dict.len() == 0 => Ok(()),
        _ => merge_some_keywords(callee, keywords.downcast::<Dict>().unwrap(), mapping),
    }
}

#[opaque]
fn merge_some_keywords(callee: Value, keywords: Gc<Dict>, mapping: Value) -> PyResult<()> {
    let add = |key: Value, value: Value| {
        if keywords.get(key)?.is_some() {
            let (title, key) = (title_of(callee)?, text_of(to_str(key)?));
            return Err(error!(TypeError, "{title} got multiple values for keyword argument '{key}'"));
        }
        keywords.set(key, value)
    };
    if let Some(dict) = mapping.downcast::<Dict>() {
        let mut position = 0;
        while let Some((after, key, value)) = dict.entry_from(position) {
            add(key, value)?;
            position = after;
        }
        return Ok(());
    }
    let Some(keys) = optional_attribute(mapping, "keys")? else {
        let (title, found) = (title_of(callee)?, type_name(mapping));
        return Err(error!(TypeError, "{title} argument after ** must be a mapping, not {found}"));
    };
    for_each(call0(keys)?, |key| add(key, get_item(mapping, key)?))
}
