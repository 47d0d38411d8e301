//! An element as a sequence of its children.

use minipy_core::containers::list::{List, to_list};
use minipy_core::containers::sequence::{subscript, wrap_index};
use minipy_core::containers::slice::Slice;
use minipy_core::error;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::call_method;
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about, value_error};
use tracewright::{Gc, Value, opaque, traced};

use super::element::{E, Element};

impl Element {
    /// The list of children, which most elements never need.
    #[inline]
    pub fn child_list(&self) -> Gc<List> {
        self.children.get().unwrap_or_else(|| {
            let children = List::new();
            self.children.set(Some(children));
            children
        })
    }

    /// Appends what is known to be an element.
    #[inline]
    pub fn adopt(&self, child: Value) -> PyResult<()> {
        self.child_list().try_push(child)
    }

    /// The child as the program sees it, and its storage.
    #[inline]
    pub fn child_at(&self, position: usize) -> Option<(Value, E)> {
        let child = self.children.get()?.get(position)?;
        Some((child, plain(child).downcast()?))
    }
}

pub(super) fn checked(value: Value) -> PyResult<E> {
    plain(value).downcast().ok_or_else(|| type_error_about("expected an Element, not \"{}\"", value))
}

/// A new list of the items, if all are elements.
pub(super) fn checked_list(items: Value) -> PyResult<Gc<List>> {
    let list = to_list(items)?;
    list.iter().try_for_each(|item| checked(item).map(drop)).map(|()| list)
}

#[traced]
pub(super) fn count(this: E) -> usize {
    match this.children.get() {
        Some(children) => children.len(),
        None => 0,
    }
}

#[traced]
pub(super) fn item(this: E, key: Value) -> PyResult {
    if let Some(index) = key.as_int()
        && let Some(children) = this.children.get()
        && let Some(child) = children.get(index as usize)
    {
        return Ok(child);
    }
    other_item(this, key)
}

/// Absent if it is out of range.
fn position_of(this: E, key: Value) -> PyResult<Option<usize>> {
    let index = subscript(key)?.ok_or_else(|| type_error("element indices must be integers"))?;
    Ok(wrap_index(index, count(this)).filter(|&position| position < count(this)))
}

#[opaque]
fn other_item(this: E, key: Value) -> PyResult {
    if let Some(slice) = key.downcast::<Slice>() {
        return this.child_list().get_slice(slice).map(Value::object);
    }
    let child = position_of(this, key)?.and_then(|position| this.child_at(position));
    child.map(|(child, _)| child).ok_or_else(|| error!(IndexError, "child index out of range"))
}

fn position_to_change(this: E, key: Value) -> PyResult<usize> {
    position_of(this, key)?.ok_or_else(|| error!(IndexError, "child assignment index out of range"))
}

pub(super) fn assign(this: E, key: Value, value: Value) -> PyResult<()> {
    if let Some(slice) = key.downcast::<Slice>() {
        let items = checked_list(value)?;
        return this.child_list().set_slice(slice, Value::object(items));
    }
    let position = position_to_change(this, key)?;
    checked(value).map(|_| _ = this.child_list().set(position, value))
}

pub(super) fn delete(this: E, key: Value) -> PyResult<()> {
    if let Some(slice) = key.downcast::<Slice>() {
        let bounds = slice.unpack()?;
        this.child_list().delete(bounds.within(count(this)));
    } else {
        let position = position_to_change(this, key)?;
        this.child_list().remove(position);
    }
    Ok(())
}

pub(super) fn extend(this: E, elements: Value) -> PyResult<()> {
    let items = checked_list(elements)?;
    this.child_list().extend(Value::object(items))
}

pub(super) fn insert(this: E, index: i64, child: Value) -> PyResult {
    checked(child)?;
    call_method(Value::object(this.child_list()), "insert", &[Value::int(index), child])
}

pub(super) fn remove(this: E, child: Value) -> PyResult<()> {
    checked(child)?;
    let children = this.child_list();
    let position =
        children.find(child)?.ok_or_else(|| value_error("Element.remove(x): element not found"))?;
    // The comparisons may have shortened the list.
    if position < children.len() {
        children.remove(position);
    }
    Ok(())
}
