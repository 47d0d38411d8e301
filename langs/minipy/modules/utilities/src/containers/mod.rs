//! The module `_collections`, with what `namedtuple` and `Counter` take from it.

pub(crate) mod default_dict;
pub(crate) mod deque;
pub(crate) mod deque_iterators;
pub(crate) mod ordered_dict;
pub(crate) mod ordered_views;

use minipy_compiler::BinaryOp;
use minipy_core::containers::consumers::{Job, consume};
use minipy_core::containers::dict::Dict;
use minipy_core::containers::reduction::rebuilt_by_class;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{plain, versioned_of};
use minipy_core::protocol::calls::{attribute, call2};
use minipy_core::protocol::items::set_item;
use minipy_core::protocol::iteration::{for_each, iterate};
use minipy_core::protocol::operators::binary;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::{ModuleDef, TypeDef};
use minipy_core::runtime::errors::{PyResult, new_error};
use minipy_core::runtime::family;
use minipy_core::runtime::recursion::guard_recursion;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, repr_text, type_name};
use minipy_core::{constant, constructor, error, function, getter, method};
use tracewright::{Frozen, Gc, Mut, Object, Str, Value, intern, new, opaque, traced};

use crate::catalogue;

/// Whether the value's class has the same method as `dict`.
#[traced]
fn has_dicts_method(value: Value, name: Gc<Str>) -> bool {
    versioned_of(value).lookup(name) == builtin_class(family::DICT).versioned.lookup(name)
}

#[traced]
fn count_elements(mapping: Value, iterable: Value) -> PyResult<()> {
    let iterator = iterate(iterable)?;
    if plain(mapping).is::<Dict>()
        && has_dicts_method(mapping, intern("get"))
        && has_dicts_method(mapping, intern("__setitem__"))
    {
        consume(Job::Tally, iterator, plain(mapping), Value::EMPTY)?;
        return Ok(());
    }
    count_by_methods(mapping, iterator)
}

#[opaque]
fn count_by_methods(mapping: Value, iterator: Value) -> PyResult<()> {
    let get = attribute(mapping, "get")?;
    for_each(iterator, |key| {
        set_item(mapping, key, binary(BinaryOp::Add, call2(get, key, Value::int(0))?, Value::int(1))?)
    })
}

/// A field of a named tuple.
#[derive(Object)]
#[object(family = catalogue::TUPLE_GETTER)]
struct TupleGetter {
    index: i64,
    doc: Mut<Value>,
}

#[traced]
fn get_field(getter: Gc<TupleGetter>, instance: Value, _owner: Value) -> PyResult {
    match plain(instance).downcast::<Frozen<Value>>() {
        Some(tuple) if (getter.index as usize) < tuple.len() => Ok(tuple.get(getter.index as usize)),
        Some(_) => Err(new_error(Exc::IndexError, "tuple index out of range")),
        None if instance == NONE => Ok(Value::object(getter)),
        None => Err(not_a_tuple(getter.index, instance)),
    }
}

#[opaque(writes())]
#[cold]
fn not_a_tuple(index: i64, instance: Value) -> Gc<Exception> {
    let found = type_name(instance);
    error!(TypeError, "descriptor for index '{index}' for tuple subclasses doesn't apply to '{found}' object")
}

type G = Gc<TupleGetter>;

pub(crate) const TUPLE_GETTER: TypeDef = TypeDef::new(
    "_tuplegetter",
    &[
        constructor!("_tuplegetter(index, doc, /)", |index: i64, doc: Value| new!(TupleGetter {
            index: index,
            doc: doc
        })),
        method!("__get__(instance, owner=, /)", traced get_field(getter, instance, owner)),
        method!("__set__(instance, value, /)", |_: G| -> PyResult {
            Err(error!(AttributeError, "can't set attribute"))
        }),
        method!("__delete__(instance, /)", |_: G| -> PyResult {
            Err(error!(AttributeError, "can't delete attribute"))
        }),
        method!("__reduce__()", |this: G| {
            rebuilt_by_class(Value::object(this), &[Value::int(this.index), this.doc.get()], None)
        }),
        method!("__repr__()", |this: G| {
            guard_recursion(|| repr_text(this.doc.get()))
                .map(|doc| format!("_tuplegetter({}, {doc})", this.index))
        }),
        getter!("__doc__", |this: G| this.doc.get(), |this: G, doc: Value| this.doc.set(doc)),
    ],
)
.module("collections");

pub(crate) const COLLECTIONS: ModuleDef = ModuleDef {
    name: "_collections",
    members: &[
        constant!("deque", || builtin_class(family::DEQUE)),
        constant!("_deque_iterator", || builtin_class(catalogue::DEQUE_ITERATOR)),
        constant!("_deque_reverse_iterator", || builtin_class(catalogue::DEQUE_REVERSE_ITERATOR)),
        constant!("defaultdict", || class_on_demand(catalogue::DEFAULT_DICT)),
        constant!("OrderedDict", || ordered_views::make_classes()
            .and(class_on_demand(catalogue::ORDERED_DICT))),
        constant!("_tuplegetter", || class_on_demand(catalogue::TUPLE_GETTER)),
        function!("_count_elements(mapping, iterable, /)", traced count_elements(mapping, iterable)),
    ],
};
