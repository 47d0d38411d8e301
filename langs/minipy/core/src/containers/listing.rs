//! The `repr` of containers. What is exactly of a common built-in type is written into the same text, however deep it lies.

use tracewright::{Frozen, Gc, Str, Value};

use crate::containers::dict::Dict;
use crate::containers::list::List;
use crate::containers::sequence::Items;
use crate::numbers::decimal::float_repr;
use crate::protocol::conversions::repr;
use crate::runtime::errors::PyResult;
use crate::runtime::recursion::{check_interrupt, repr_once};
use crate::runtime::values::{FALSE, NONE, TRUE};
use crate::text::quote::write_quoted;
use crate::text::shared::Text;
use crate::text::writing::{push, written};

/// The items of one container, with commas between them.
pub struct Listing<'a> {
    text: &'a mut Vec<u8>,
    is_first: bool,
}

/// Writes the text between `open` and `close`, or `again` if the container is already being printed.
fn enclose(
    text: &mut Vec<u8>,
    container: Value,
    [open, close, again]: [&str; 3],
    fill: impl FnOnce(&mut Listing) -> PyResult<()>,
) -> PyResult<()> {
    let filled = repr_once(container, || {
        push(text, open.as_bytes())?;
        fill(&mut Listing { text, is_first: true })
    })?;
    push(text, if filled.is_some() { close } else { again }.as_bytes())
}

/// Appends `repr(value)`.
fn write_repr(text: &mut Vec<u8>, value: Value) -> PyResult<()> {
    match value {
        NONE => push(text, b"None"),
        TRUE => push(text, b"True"),
        FALSE => push(text, b"False"),
        _ if let Some(number) = value.as_int() => push(text, itoa::Buffer::new().format(number).as_bytes()),
        _ if let Some(data) = value.downcast::<Str>() => write_quoted(text, Text { data, is_str: true }),
        _ if let Some(number) = value.as_float() => push(text, float_repr(number).as_bytes()),
        _ if let Some(list) = value.downcast::<List>() => {
            enclose(text, value, ["[", "]", "[...]"], |listing| listing.items(list))
        }
        _ if let Some(tuple) = value.downcast::<Frozen<Value>>() => {
            let close = if tuple.len() == 1 { ",)" } else { ")" };
            enclose(text, value, ["(", close, "(...)"], |listing| listing.items(tuple))
        }
        _ if let Some(dict) = value.downcast::<Dict>() => {
            enclose(text, value, ["{", "}", "{...}"], |listing| {
                dict.iter().try_for_each(|(key, value)| listing.entry(key, value))
            })
        }
        _ => push(text, repr(value)?.as_bytes()),
    }
}

impl Listing<'_> {
    /// The text between `open` and `close`, or `again` if the container is already being printed.
    pub fn of(
        container: Value,
        marks: [&str; 3],
        fill: impl FnOnce(&mut Listing) -> PyResult<()>,
    ) -> PyResult<Gc<Str>> {
        written(|text| enclose(text, container, marks, fill))
    }

    /// The text of what is exactly a list, a tuple or a dict.
    pub fn of_plain(container: Value) -> PyResult<Gc<Str>> {
        written(|text| write_repr(text, container))
    }

    pub fn item(&mut self, item: Value) -> PyResult<()> {
        if !std::mem::take(&mut self.is_first) {
            push(self.text, b", ")?;
        }
        check_interrupt()?;
        write_repr(self.text, item)
    }

    pub fn items(&mut self, items: impl Items) -> PyResult<()> {
        (0..).map_while(|position| items.item(position)).try_for_each(|item| self.item(item))
    }

    fn entry(&mut self, key: Value, value: Value) -> PyResult<()> {
        self.item(key)?;
        push(self.text, b": ")?;
        write_repr(self.text, value)
    }
}
