//! The docstrings of built-ins, and the defaults that their signatures show.
//!
//! They are read from `lib/docstrings/MODULE.txt` when a program asks, so they cost nothing at start-up. A module's
//! leading underscore is no part of its file's name. The first line is the module's own docstring:
//!
//! ```text
//! The names that need no import.
//! sum(start=0): The total of start and the items.
//! bytes|bytearray: A sequence of bytes.
//!   hex(bytes_per_sep=1): Two hexadecimal digits for each byte.
//! ```
//!
//! An indented line is a member of the type above it. Types may share a line. The type `*` has the members that mean the
//! same in every type, and is looked for in `builtins.txt`. `\n` in a text starts a new line.

use std::path::Path;

use tracewright::{Gc, Object, Str, Value, opaque, traced};

use crate::objects::layout::Class;
use crate::runtime::embedded;
use crate::runtime::errors::PyResult;
use crate::runtime::family;
use crate::runtime::special::{Special, special_name};
use crate::runtime::values::{NONE, new_str, text_of};

#[derive(Clone, Copy)]
pub struct Entry {
    defaults: &'static str,
    text: &'static str,
}

fn file_of(module: &str) -> Option<&'static str> {
    let name = format!("docstrings/{}.txt", module.trim_start_matches('_'));
    str::from_utf8(embedded::contents(&Path::new(embedded::BUILT_IN).join(name))?).ok()
}

/// The line's entry, if it is for this name.
fn entry_in(line: &'static str, name: &str) -> Option<Entry> {
    let (names, rest) = line.split_at(line.find(['(', ':'])?);
    if !names.split('|').any(|known| known == name) {
        return None;
    }
    let (defaults, text) = rest.split_once(':')?;
    let defaults = defaults.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or_default();
    Some(Entry { defaults, text: text.trim_start() })
}

fn member_in(module: &str, class: &str, name: &str) -> Option<Entry> {
    let mut is_within = false;
    file_of(module)?.lines().skip(1).find_map(|line| match line.strip_prefix("  ") {
        Some(member) => is_within.then(|| entry_in(member, name))?,
        None => {
            is_within = entry_in(line, class).is_some();
            None
        }
    })
}

fn module_of(class: &Class) -> String {
    let name = class.versioned.fields().get(special_name(Special::Module));
    name.downcast().map_or_else(|| "builtins".into(), text_of)
}

pub fn of_module(module: &str) -> Option<&'static str> {
    file_of(module)?.lines().next()
}

pub fn of_global(module: &str, name: &str) -> Option<Entry> {
    let mut lines = file_of(module)?.lines().skip(1).filter(|line| !line.starts_with(' '));
    lines.find_map(|line| entry_in(line, name).filter(|entry| !entry.text.is_empty()))
}

pub fn of_class(class: &Class) -> Option<Entry> {
    of_global(&module_of(class), &text_of(class.name.get()))
}

pub fn of_member(class: &Class, name: &str) -> Option<Entry> {
    member_in(&module_of(class), &text_of(class.name.get()), name)
        .or_else(|| member_in("builtins", "*", name))
}

impl Entry {
    pub fn text(self) -> Option<String> {
        (!self.text.is_empty()).then(|| self.text.replace("\\n", "\n"))
    }

    pub(crate) fn default_of(self, parameter: &str) -> Option<&'static str> {
        self.defaults.split(", ").find_map(|default| default.strip_prefix(parameter)?.strip_prefix('='))
    }
}

/// The `__doc__` among the fields of a built-in class, where its instances look. It reads the text each time that it is
/// asked, since storing that would discard the traces that rely on the class.
#[derive(Object)]
#[object(family = family::LAZY_DOC)]
pub struct LazyDoc {
    pub class: Gc<Class>,
}

/// `__doc__` of a built-in class.
pub fn class_doc(class: Gc<Class>) -> PyResult {
    let (entry, own) = (of_class(&class), class.versioned.fields().get(special_name(Special::Doc)));
    match entry.and_then(Entry::text) {
        Some(text) => Ok(new_str(&text)),
        None if own.is::<Str>() => Ok(own),
        None => class.constructor.map_or(Ok(NONE), |constructor| constructor.doc(entry)),
    }
}

/// A field of a class as its `__dict__` shows it.
#[traced]
#[inline]
pub(crate) fn shown_field(field: Value) -> Value {
    if let Some(doc) = field.downcast::<LazyDoc>() { text_of_doc(doc) } else { field }
}

#[opaque(writes())]
#[cold]
fn text_of_doc(doc: Gc<LazyDoc>) -> Value {
    class_doc(doc.class).unwrap_or(NONE)
}
