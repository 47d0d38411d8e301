//! The singletons, and shorthands for making common values.

use tracewright::{Frozen, Gc, Object, Slots, Str, Value, elidable, traced};

use crate::containers::list::List;
use crate::objects::layout::class_of;
use crate::protocol::conversions::repr;
use crate::runtime::errors::PyResult;
use crate::runtime::state::vm;

pub const NONE: Value = Value::special(0);
pub const FALSE: Value = Value::special(1);
pub const TRUE: Value = Value::special(2);
pub const NOT_IMPLEMENTED: Value = Value::special(3);
pub const ELLIPSIS: Value = Value::special(4);

/// A value of exactly the type `tuple`.
pub type Tuple = Gc<Frozen<Value>>;

#[traced]
#[inline(always)]
pub fn boolean(truth: bool) -> Value {
    if truth { TRUE } else { FALSE }
}

#[traced]
#[inline(always)]
pub fn as_bool(value: Value) -> Option<bool> {
    if value == TRUE {
        Some(true)
    } else if value == FALSE {
        Some(false)
    } else {
        None
    }
}

/// The value, unless it is empty.
#[traced]
#[inline(always)]
pub fn present(value: Value) -> Option<Value> {
    if value.is_empty() { None } else { Some(value) }
}

#[traced]
#[inline]
pub fn pair(first: Value, second: Value) -> Value {
    let window = Slots::reserve(2);
    window.set(0, first);
    window.set(1, second);
    let tuple = Frozen::of(window.args(0, 2));
    window.release();
    Value::object(tuple)
}

#[traced]
#[inline]
pub fn singleton_tuple(item: Value) -> Tuple {
    let window = Slots::reserve(1);
    window.set(0, item);
    let tuple = Frozen::of(window.args(0, 1));
    window.release();
    tuple
}

#[elidable]
#[inline]
pub fn empty_tuple() -> Tuple {
    vm().empty_tuple
}

pub fn new_str(text: &str) -> Value {
    Value::object(Str::new(text.as_bytes()))
}

#[inline]
pub fn new_tuple(items: &[Value]) -> Value {
    Value::object(Frozen::from_slice(items))
}

/// The object, or None.
#[traced]
#[inline]
pub fn or_none<T: Object>(object: Option<Gc<T>>) -> Value {
    match object {
        Some(object) => Value::object(object),
        None => NONE,
    }
}

/// The text of a string, for messages.
pub fn text_of(string: Gc<Str>) -> String {
    // The strict check takes ASCII a word at a time, and the lossy one a byte at a time.
    let bytes = string.as_bytes();
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into_owned(), str::to_owned)
}

/// The name of an operand's type, for a message.
pub(crate) fn operand_type(value: Value) -> String {
    text_of(crate::objects::class::name_in_messages(class_of(value)))
}

pub fn type_name(value: Value) -> String {
    text_of(class_of(value).name.get())
}

/// `repr(value)`, for messages.
pub fn repr_text(value: Value) -> PyResult<String> {
    repr(value).map(text_of)
}

pub fn string_list(strings: impl IntoIterator<Item = impl AsRef<str>>) -> Value {
    let list = List::new();
    strings.into_iter().for_each(|string| list.push(new_str(string.as_ref())));
    Value::object(list)
}
