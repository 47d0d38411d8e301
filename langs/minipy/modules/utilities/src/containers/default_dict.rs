//! `defaultdict`. An instance wraps a dict, and keeps its factory among its hidden attributes.

use minipy_core::containers::dict::Dict;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{class_of, derive_from, plain, rare_field, set_rare_field};
use minipy_core::protocol::calls::{attribute, call_method, call_with, call0, call2};
use minipy_core::protocol::iteration::iterate;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, error_with, type_error};
use minipy_core::runtime::family;
use minipy_core::runtime::recursion::repr_once;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, NOT_IMPLEMENTED, new_tuple, present, repr_text, type_name};
use minipy_core::{constructor, getter, method};
use tracewright::{Args, Gc, Value, traced};

use crate::callables::is_callable;
use crate::catalogue;

const FACTORY: &str = "default_factory";

#[traced]
fn factory_of(this: Value) -> Value {
    rare_field(this, FACTORY).unwrap_or(NONE)
}

#[traced]
fn adopt_factory(this: Value, factory: Value) -> PyResult<()> {
    let factory = present(factory).unwrap_or(NONE);
    if factory != NONE && !is_callable(factory) {
        return Err(type_error("first argument must be callable or None"));
    }
    set_rare_field(this, FACTORY, factory);
    Ok(())
}

#[traced]
fn new_empty(factory: Value) -> PyResult {
    let this = derive_from(builtin_class(catalogue::DEFAULT_DICT), Value::object(Dict::new()));
    adopt_factory(this, factory)?;
    Ok(this)
}

fn initialise(this: Value, factory: Value, args: Args, keywords: Keywords) -> PyResult<()> {
    adopt_factory(this, factory)?;
    call_with(attribute(plain(this), "__init__")?, args, keywords).map(drop)
}

fn construct(factory: Value, args: Args, keywords: Keywords) -> PyResult {
    let this = new_empty(NONE)?;
    initialise(this, factory, args, keywords).and(Ok(this))
}

/// If the factory has itself given the key a value, that one stays.
#[traced]
fn supply(this: Value, key: Value) -> PyResult {
    let (dict, factory) = (from_argument::<Gc<Dict>>(this)?, factory_of(this));
    if factory == NONE {
        return Err(error_with(Exc::KeyError, key));
    }
    dict.set_default(key, call0(factory)?)
}

/// A new instance with the class and factory of `this`.
fn like(this: Value, items: Value) -> PyResult {
    call2(Value::object(class_of(this)), factory_of(this), items)
}

fn union(this: Value, left: Value, right: Value) -> PyResult {
    if !plain(left).is::<Dict>() || !plain(right).is::<Dict>() {
        return Ok(NOT_IMPLEMENTED);
    }
    let result = like(this, left)?;
    from_argument::<Gc<Dict>>(result)?.update(right).and(Ok(result))
}

fn reduce(this: Value) -> PyResult {
    let factory = factory_of(this);
    let arguments = new_tuple(&[factory][..usize::from(factory != NONE)]);
    let items = iterate(call_method(this, "items", &[])?)?;
    Ok(new_tuple(&[Value::object(class_of(this)), arguments, NONE, NONE, items]))
}

fn describe(this: Value) -> PyResult<String> {
    let (items, factory) = (repr_text(plain(this))?, factory_of(this));
    let factory = repr_once(factory, || repr_text(factory))?;
    Ok(format!("{}({}, {items})", type_name(this), factory.as_deref().unwrap_or("...")))
}

pub(crate) const DEFAULT_DICT: TypeDef = TypeDef::new(
    "defaultdict",
    &[
        constructor!("defaultdict(default_factory=, /, *args, **kwargs)", construct, traced new_empty(factory)),
        method!("__init__(default_factory=, /, *args, **kwargs)", initialise, traced adopt_factory(this, factory)),
        method!("__missing__(key, /)", traced supply(this, key)),
        method!("__or__(value, /)", |this, other| union(this, this, other)),
        method!("__ror__(value, /)", |this, other| union(this, other, this)),
        method!("__copy__()", |this| like(this, this)),
        method!("__reduce__()", reduce),
        method!("__repr__()", describe),
        method!("copy()", |this| like(this, this)),
        getter!("default_factory", traced factory_of(this), |this, factory| set_rare_field(this, FACTORY, factory)),
    ],
)
.base(family::DICT)
.wrapping(family::DICT)
.subclassable()
.module("collections");
