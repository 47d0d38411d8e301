//! Copying and pickling elements.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::error;
use minipy_core::objects::attribute::{attribute_name, set_attribute};
use minipy_core::objects::dictionaries::instance_dict;
use minipy_core::objects::layout::{class_of, plain};
use minipy_core::protocol::calls::call2;
use minipy_core::protocol::identity::id_of;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::recursion::guard_recursion;
use minipy_core::runtime::values::{NONE, empty_tuple, repr_text};
use tracewright::{Frozen, Gc, Str, Value, intern};

use super::children::{checked, checked_list};
use super::element::{E, Element, checked_attrib};

fn copy_of_children(this: E) -> PyResult<Gc<List>> {
    let list = List::new();
    this.children.get().map(|children| list.extend(Value::object(children))).transpose()?;
    Ok(list)
}

/// The copy shares the dict of attributes, if there are any.
pub(super) fn copy(this: E) -> PyResult<E> {
    let (attrib, pairs) = this.stored_attributes();
    let copy =
        Element::new(this.tag.get(), if pairs.is_empty() { attrib } else { this.attrib()? }, empty_tuple());
    copy.text.set(this.text.get());
    copy.tail.set(this.tail.get());
    copy.children.set(Some(copy_of_children(this)?));
    Ok(copy)
}

/// `copy.deepcopy`, without the call for what elements usually hold.
fn deep_copy_of(value: Value, memo: Value) -> PyResult {
    let is_atom = |value: Value| value == NONE || value.is::<Str>();
    if value.is_empty() || is_atom(value) {
        return Ok(value);
    }
    let (element, dict) = (value.downcast::<Element>(), value.downcast::<Dict>());
    let dict = dict.filter(|dict| dict.iter().all(|(key, value)| is_atom(key) && is_atom(value)));
    if element.is_none() && dict.is_none() {
        return call2(library("copy", "deepcopy")?, value, memo);
    }
    let copies: Gc<Dict> = from_argument(memo)?;
    match (copies.get(id_of(value))?, dict) {
        (Some(copy), _) => Ok(copy),
        (None, Some(dict)) => copies.set_default(id_of(value), Value::object(dict.copy()?)),
        (None, None) => deep_copy(value, memo),
    }
}

pub(super) fn deep_copy(original: Value, memo: Value) -> PyResult {
    let (this, copies): (E, Gc<Dict>) = (from_argument(original)?, from_argument(memo)?);
    guard_recursion(|| {
        let (attrib, pairs) = this.stored_attributes();
        let attrib = deep_copy_of(attrib, memo)?;
        if !attrib.is_empty() {
            checked_attrib(attrib)?;
        }
        let copy = Element::new(deep_copy_of(this.tag.get(), memo)?, attrib, pairs);
        copy.text.set(deep_copy_of(this.text.get(), memo)?);
        copy.tail.set(deep_copy_of(this.tail.get(), memo)?);
        for (child, _) in (0..).map_while(|position| this.child_at(position)) {
            let child = deep_copy_of(child, memo)?;
            checked(child)?;
            copy.adopt(child)?;
        }
        copies.set(id_of(original), Value::object(copy))?;
        Ok(Value::object(copy))
    })
}

/// It has the form of the `__dict__` of the Python class, so that either class can load the other's pickles.
pub(super) fn state(this: E) -> PyResult<Gc<Dict>> {
    let (state, children) = (Dict::new(), Value::object(copy_of_children(this)?));
    for (name, value) in [
        ("tag", this.tag.get()),
        ("_children", children),
        ("attrib", this.attrib()?),
        ("text", this.text.get()),
        ("tail", this.tail.get()),
    ] {
        state.set(Value::object(intern(name)), value)?;
    }
    Ok(state)
}

/// The Python class also pickles whatever other attributes an element has, and a subclass's slots in a second dict.
pub(super) fn restore(object: Value, state: Value) -> PyResult<()> {
    let this: E = from_argument(object)?;
    let (fields, slots) = match state.downcast::<Frozen<Value>>().filter(|parts| parts.len() == 2) {
        Some(parts) => (parts.get(0), parts.get(1).downcast::<Dict>()),
        None => (state, None),
    };
    let Some(fields) = fields.downcast::<Dict>() else {
        return Err(error!(TypeError, "Don't know how to unpickle \"{}\" as an Element", repr_text(state)?));
    };
    let others = fields.copy()?;
    let take = |name| others.remove(Value::object(intern(name)));
    let tag = take("tag")?.ok_or_else(|| type_error("tag may not be NULL"))?;
    if let Some(children) = take("_children")? {
        if !plain(children).is::<List>() {
            return Err(type_error("'_children' is not a list"));
        }
        this.children.set(Some(checked_list(children)?));
    }
    if let Some(attrib) = take("attrib")? {
        checked_attrib(attrib)?;
        this.set_attrib(attrib);
    }
    this.tag.set(tag);
    this.text.set(take("text")?.unwrap_or(NONE));
    this.tail.set(take("tail")?.unwrap_or(NONE));
    if others.len() > 0 && class_of(object).has_dict {
        from_argument::<Gc<Dict>>(instance_dict(object)?)?.update(Value::object(others))?;
    } else if others.len() > 0 {
        this.strays.set(Some(others));
    }
    let mut slots = slots.into_iter().flat_map(|slots| slots.iter());
    slots.try_for_each(|(name, value)| set_attribute(object, attribute_name(name)?, value))
}
