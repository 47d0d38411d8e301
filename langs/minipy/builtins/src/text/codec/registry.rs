//! The registry of codecs, and calling those that it finds.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::error;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{call_method, call1, call2, optional_attribute};
use minipy_core::protocol::comparisons::truth;
use minipy_core::runtime::errors::{PyResult, type_error, value_error};
use minipy_core::runtime::import::import_module;
use minipy_core::runtime::state::module_state;
use minipy_core::runtime::values::{NONE, Tuple, new_str, repr_text, type_name};
use minipy_core::text::bytes::Bytes;
use tracewright::{Gc, Mut, Object, Str, Value, new};

use crate::functions::reflection::is_callable;
use crate::objects::class::checked_text;

#[derive(Object)]
struct Registry {
    searches: Gc<List>,
    /// By normalised name.
    found: Gc<Dict>,
    /// `encodings` has been imported, or is being so.
    is_started: Mut<bool>,
}

fn registry() -> Gc<Registry> {
    module_state(|| new!(Registry { searches: List::new(), found: Dict::new(), is_started: false }))
}

/// The library's own search comes first, but is imported only once a program needs the registry.
fn started() -> PyResult<Gc<Registry>> {
    let registry = registry();
    if !registry.is_started.get() {
        registry.is_started.set(true);
        import_module("encodings").inspect_err(|_| registry.is_started.set(false))?;
    }
    Ok(registry)
}

/// The positions of a codec's two functions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Encode,
    Decode,
}

impl Direction {
    /// The verb, less its last letter.
    fn stem(self) -> &'static str {
        if self == Direction::Encode { "encod" } else { "decod" }
    }
}

/// The name of a codec or of an error handler is one that C could hold.
pub(super) fn check_name(name: Gc<Str>) -> PyResult<()> {
    if name.as_bytes().contains(&0) {
        Err(value_error("embedded null character"))
    } else {
        checked_text(name)
    }
}

pub fn register(search: Value) -> PyResult<()> {
    if !is_callable(search) {
        return Err(type_error("argument must be callable"));
    }
    started()?.searches.try_push(search)
}

pub fn unregister(search: Value) {
    let registry = registry();
    let searches = registry.searches.to_tuple();
    if let Some(position) = searches.iter().position(|each| each == search) {
        registry.searches.clear();
        (0..searches.len())
            .filter(|&at| at != position)
            .for_each(|at| registry.searches.push(searches.get(at)));
        registry.found.clear();
    }
}

/// In lower case, with one underscore between its words.
fn normalised(name: &[u8]) -> Vec<u8> {
    let words =
        name.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'.').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(&b'_').to_ascii_lowercase()
}

/// A tuple of four, which may be of a subclass.
pub fn lookup(encoding: Gc<Str>) -> PyResult {
    check_name(encoding)?;
    let (registry, name) = (started()?, Value::object(Str::try_new(&normalised(encoding.as_bytes()))?));
    if let Some(codec) = registry.found.get(name)? {
        return Ok(codec);
    }
    for search in registry.searches.to_tuple().iter() {
        match call1(search, name)? {
            NONE => {}
            codec if tuple_of(codec, 4).is_some() => return registry.found.set(name, codec).and(Ok(codec)),
            _ => return Err(type_error("codec search functions must return 4-tuples")),
        }
    }
    Err(error!(LookupError, "unknown encoding: {encoding}"))
}

pub(super) fn tuple_of(value: Value, length: usize) -> Option<Tuple> {
    plain(value).downcast().filter(|tuple: &Tuple| tuple.len() == length)
}

fn apply(
    codec: Value,
    direction: Direction,
    object: Value,
    name: Gc<Str>,
    errors: Option<Gc<Str>>,
) -> PyResult {
    let function = tuple_of(codec, 4).expect("`lookup` has checked").get(direction as usize);
    let outcome = match errors {
        Some(errors) => check_name(errors).and_then(|()| call2(function, object, Value::object(errors))),
        None => call1(function, object),
    };
    match outcome {
        Ok(result) if let Some(result) = tuple_of(result, 2) => Ok(result.get(0)),
        Ok(_) => Err(error!(TypeError, "{}er must return a tuple (object, integer)", direction.stem())),
        Err(error) => {
            let note =
                format!("{}ing with {} codec failed", direction.stem(), repr_text(Value::object(name))?);
            call_method(Value::object(error), "add_note", &[new_str(&note)])?;
            Err(error)
        }
    }
}

/// Uses a codec between any two types.
pub fn convert(direction: Direction, object: Value, name: Gc<Str>, errors: Option<Gc<Str>>) -> PyResult {
    apply(lookup(name)?, direction, object, name, errors)
}

/// Uses a codec between `str` and `bytes`.
pub(super) fn convert_text(
    direction: Direction,
    object: Value,
    name: Gc<Str>,
    errors: Option<Gc<Str>>,
) -> PyResult {
    let (codec, stem) = (lookup(name)?, direction.stem());
    if !optional_attribute(codec, "_is_text_encoding")?.map_or(Ok(true), truth)? {
        return Err(error!(
            LookupError,
            "'{name}' is not a text encoding; use codecs.{stem}e() to handle arbitrary codecs"
        ));
    }
    let result = apply(codec, direction, object, name, errors)?;
    let wanted = match direction {
        Direction::Encode if !plain(result).is::<Bytes>() => "bytes",
        Direction::Decode if !plain(result).is::<Str>() => "str",
        _ => return Ok(result),
    };
    Err(error!(
        TypeError,
        "'{name}' {stem}er returned '{}' instead of '{wanted}'; use codecs.{stem}e() to {stem}e to arbitrary types",
        type_name(result)
    ))
}
