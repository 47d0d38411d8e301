//! `Element`: its storage, its attributes and its table of methods.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::objects::attribute::{Origin, change_plainly, missing_attribute};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{Class, derive_from, plain, versioned_of};
use minipy_core::protocol::identity::id_of;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error_about, warn};
use minipy_core::runtime::recursion::repr_once;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::values::{NONE, Tuple, empty_tuple, pair, present, repr_text};
use minipy_core::{constructor, error, getter, method, static_method};
use tracewright::{Gc, Mut, Object, Str, Value, intern, new, opaque, traced};

use super::{HOME, children, copying, search, walk};
use crate::catalogue;

#[derive(Object)]
#[object(family = catalogue::ELEMENT)]
pub(super) struct Element {
    pub tag: Mut<Value>,
    pub text: Mut<Value>,
    pub tail: Mut<Value>,
    /// A dict, or empty while no program has asked for one.
    attrib: Mut<Value>,
    /// Until then, a few names and values in turn. The names are interned strings, which are searched in order.
    pairs: Mut<Tuple>,
    /// Elements, or instances of subclasses.
    pub children: Mut<Option<Gc<List>>>,
    /// What else a pickle of the Python class held, for which this type has no `__dict__`.
    pub strays: Mut<Option<Gc<Dict>>>,
}

pub(super) type E = Gc<Element>;

/// The most attributes that are kept as pairs.
pub(super) const MOST_PAIRS: usize = 8;

impl Element {
    /// `attrib` is a dict, or empty if `pairs` has the attributes.
    #[inline]
    pub fn new(tag: Value, attrib: Value, pairs: Tuple) -> E {
        new!(Element {
            tag: tag,
            text: NONE,
            tail: NONE,
            attrib: attrib,
            pairs: pairs,
            children: None,
            strays: None
        })
    }

    pub fn attrib(&self) -> PyResult {
        if self.attrib.get().is_empty() {
            let dict = Dict::new();
            self.pairs
                .get()
                .as_slice()
                .as_chunks()
                .0
                .iter()
                .try_for_each(|&[name, value]| dict.set(name, value))?;
            self.set_attrib(Value::object(dict));
        }
        Ok(self.attrib.get())
    }

    /// With an empty value it has no attributes.
    pub fn set_attrib(&self, attrib: Value) {
        self.attrib.set(attrib);
        self.pairs.set(empty_tuple());
    }

    /// The dict, if it has been made, and the pairs.
    pub fn stored_attributes(&self) -> (Value, Tuple) {
        (self.attrib.get(), self.pairs.get())
    }

    /// A list of what `item` makes of each name and value.
    fn list_attributes(&self, item: fn(Value, Value) -> Value) -> PyResult<Gc<List>> {
        let list = List::new();
        match plain(self.attrib.get()).downcast::<Dict>() {
            Some(dict) => dict.iter().try_for_each(|(name, value)| list.try_push(item(name, value)))?,
            None => self
                .pairs
                .get()
                .as_slice()
                .as_chunks()
                .0
                .iter()
                .for_each(|&[name, value]| list.push(item(name, value))),
        }
        Ok(list)
    }
}

pub(super) fn checked_attrib(attrib: Value) -> PyResult<Gc<Dict>> {
    plain(attrib).downcast().ok_or_else(|| type_error_about("attrib must be dict, not {}", attrib))
}

/// The attributes that a call gives, as a new dict or else empty. `attrib` may also be one of the keywords.
fn gather(attrib: Option<Value>, extra: Keywords) -> PyResult {
    let named = extra.iter().position(|(name, _)| attrib.is_none() && name.as_bytes() == b"attrib");
    let given = attrib.or(named.map(|at| extra.value(at))).map(checked_attrib).transpose()?;
    let dict = match given.filter(|given| given.len() > 0) {
        Some(given) => given.copy()?,
        None if extra.is_empty() => return Ok(Value::EMPTY),
        None => Dict::new(),
    };
    for (_, (name, value)) in extra.iter().enumerate().filter(|&(at, _)| Some(at) != named) {
        dict.set(Value::object(name), value)?;
    }
    Ok(Value::object(dict))
}

fn construct(tag: Value, attrib: Option<Value>, extra: Keywords) -> PyResult<E> {
    Ok(Element::new(tag, gather(attrib, extra)?, empty_tuple()))
}

pub(super) fn new_child(parent: Value, tag: Value, attrib: Option<Value>, extra: Keywords) -> PyResult<E> {
    let (parent, child) = (children::checked(parent)?, construct(tag, attrib, extra)?);
    parent.adopt(Value::object(child)).map(|()| child)
}

/// A new object of one of this module's types, as an instance of the class.
pub(super) fn as_instance<T: Object>(class: Gc<Class>, object: Gc<T>) -> Value {
    if class.is_builtin { Value::object(object) } else { derive_from(class, Value::object(object)) }
}

fn blank(class: Gc<Class>) -> Value {
    as_instance(class, Element::new(NONE, Value::EMPTY, empty_tuple()))
}

fn initialise(this: E, tag: Value, attrib: Option<Value>, extra: Keywords) -> PyResult<()> {
    if let Some(attrib) = present(gather(attrib, extra)?) {
        this.set_attrib(attrib);
    }
    this.tag.set(tag);
    this.text.set(NONE);
    this.tail.set(NONE);
    Ok(())
}

fn clear(this: E) {
    this.set_attrib(Value::EMPTY);
    this.children.set(None);
    this.text.set(NONE);
    this.tail.set(NONE);
}

/// The value of the attribute of this name, or empty.
#[opaque(writes())]
fn find_pair(pairs: Tuple, name: Gc<Str>) -> Value {
    let is_wanted = |key: Value| {
        key.downcast::<Str>().is_some_and(|key| key == name || key.as_bytes() == name.as_bytes())
    };
    pairs
        .as_slice()
        .as_chunks()
        .0
        .iter()
        .find(|&&[key, _]| is_wanted(key))
        .map_or(Value::EMPTY, |&[_, value]| value)
}

#[opaque]
fn attribute_dict(this: E) -> PyResult<Gc<Dict>> {
    from_argument(this.attrib()?)
}

#[traced]
fn get(this: E, key: Value, default: Option<Value>) -> PyResult {
    let found = match key.downcast::<Str>() {
        Some(name) if this.attrib.get().is_empty() => present(find_pair(this.pairs.get(), name)),
        _ => match this.attrib.get().downcast::<Dict>() {
            Some(dict) => dict.get(key)?,
            None => attribute_dict(this)?.get(key)?,
        },
    };
    Ok(found.or(default).unwrap_or(NONE))
}

#[opaque]
fn made_attrib(this: E) -> PyResult {
    this.attrib()
}

#[traced]
fn attrib(this: E) -> PyResult {
    match present(this.attrib.get()) {
        Some(attrib) => Ok(attrib),
        None => made_attrib(this),
    }
}

#[traced]
fn tag(this: E) -> Value {
    this.tag.get()
}

#[traced]
fn text(this: E) -> Value {
    this.text.get()
}

#[traced]
fn tail(this: E) -> Value {
    this.tail.get()
}

fn describe(this: Value) -> PyResult<String> {
    let tag = repr_once(this, || repr_text(from_argument::<E>(this)?.tag.get()))?
        .ok_or_else(|| error!(RuntimeError, "reentrant call inside {HOME}.Element.__repr__"))?;
    Ok(format!("<Element {tag} at {:#x}>", id_of(this).as_int().unwrap_or(0)))
}

fn has_children(this: E) -> PyResult<bool> {
    let message = "Testing an element's truth value will always return True in future versions.  Use specific \
                   'len(elem)' or 'elem is not None' test instead.";
    warn(Exc::DeprecationWarning, message).map(|()| children::count(this) > 0)
}

fn stray(this: Value, name: Gc<Str>) -> PyResult {
    let strays = from_argument::<E>(this)?.strays.get();
    strays
        .map_or(Ok(None), |strays| strays.get(Value::object(name)))?
        .ok_or_else(|| missing_attribute(this, name))
}

fn delete_attribute(this: Value, name: Gc<Str>) -> PyResult<()> {
    if matches!(name.as_bytes(), b"tag" | b"text" | b"tail" | b"attrib") {
        return Err(error!(AttributeError, "can't delete element attribute"));
    }
    change_plainly(this, versioned_of(this), intern(name.as_bytes()), Value::EMPTY, Origin::Computed)
}

pub(crate) const ELEMENT: TypeDef = TypeDef::new(
    "Element",
    &[
        constructor!("Element(tag, attrib=, /, **extra)", construct),
        static_method!("__new__(cls, /, *args, **kwargs)", blank),
        method!("__init__(tag, attrib=, /, **extra)", initialise),
        method!("__repr__()", describe),
        method!("__bool__()", has_children),
        method!("__getattr__(name, /)", stray),
        method!("__delattr__(name, /)", delete_attribute),
        getter!("tag", traced tag(this), |this: E, tag: Value| this.tag.set(tag)),
        getter!("text", traced text(this), |this: E, text: Value| this.text.set(text)),
        getter!("tail", traced tail(this), |this: E, tail: Value| this.tail.set(tail)),
        getter!("attrib", traced attrib(this), |this: E, attrib| checked_attrib(attrib).map(|_| this.set_attrib(attrib))),
        method!("clear()", clear),
        method!("get(key, default=)", traced get(this, key, default)),
        method!("set(key, value, /)", |this: E, key, value| attribute_dict(this)?.set(key, value)),
        method!("keys()", |this: E| this.list_attributes(|name, _| name)),
        method!("items()", |this: E| this.list_attributes(pair)),
        method!("makeelement(tag, attrib, /)", |_: E, tag, attrib| construct(tag, Some(attrib), Keywords::NONE)),
        method!("__len__()", traced children::count(this)),
        method!("__getitem__(key, /)", traced children::item(this, key)),
        method!("__setitem__(key, value, /)", children::assign),
        method!("__delitem__(key, /)", children::delete),
        method!("append(subelement, /)", |this: E, child| children::checked(child).and_then(|_| this.adopt(child))),
        method!("extend(elements, /)", children::extend),
        method!("insert(index, subelement, /)", children::insert),
        method!("remove(subelement, /)", children::remove),
        method!("find(path, namespaces=)", search::find),
        method!("findtext(path, default=, namespaces=)", search::find_text),
        method!("findall(path, namespaces=)", search::find_all),
        method!("iterfind(path, namespaces=)", search::find_lazily),
        method!("iter(tag=)", walk::elements),
        method!("itertext()", walk::texts),
        method!("__copy__()", copying::copy),
        method!("__deepcopy__(memo, /)", copying::deep_copy),
        method!("__getstate__()", copying::state),
        method!("__setstate__(state, /)", copying::restore),
    ],
)
.subclassable()
.blank(blank)
.module(HOME);
