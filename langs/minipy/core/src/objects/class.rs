//! A class's bases, fields and full name.

use tracewright::{Gc, Str, Value};

use crate::objects::layout::{Class, plain};
use crate::runtime::special::{Special, special_name};
use crate::runtime::values::{Tuple, present, text_of};

/// The classes in a tuple of bases or a resolution order.
pub fn classes_in(classes: Tuple) -> impl DoubleEndedIterator<Item = Gc<Class>> + Clone {
    classes.iter().filter_map(|class| class.downcast())
}

/// The names and values that a class defines itself, in order.
#[inline]
pub fn fields_of(class: Gc<Class>) -> impl Iterator<Item = (Value, Value)> {
    let fields = class.versioned.fields();
    std::iter::successors(fields.entry(0), move |last| fields.entry(last.next))
        .map(|entry| (entry.key, entry.value))
}

#[inline]
pub fn own_field(class: Gc<Class>, name: Gc<Str>) -> Option<Value> {
    present(class.versioned.fields().get(name))
}

/// What messages call a type. As in CPython, a native one has its module too.
pub(crate) fn name_in_messages(class: Gc<Class>) -> Gc<Str> {
    let module = class.is_builtin.then(|| own_field(class, special_name(Special::Module))).flatten();
    match module.and_then(Value::downcast::<Str>) {
        Some(module) if module.as_bytes() != b"builtins" => Str::new(full_name(class).as_bytes()),
        _ => class.name.get(),
    }
}

/// The qualified name, after the module's unless that is `builtins`.
pub fn full_name(class: Gc<Class>) -> String {
    let module =
        own_field(class, special_name(Special::Module)).and_then(|name| plain(name).downcast::<Str>());
    match module.map(text_of).filter(|module| module != "builtins") {
        Some(module) => format!("{module}.{}", text_of(class.qualified_name.get())),
        None => text_of(class.qualified_name.get()),
    }
}
