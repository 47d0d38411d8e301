//! What Python sees of a function or method that is written in Rust.

use minipy_core::objects::builtin::{Builtin, by_attribute};
use minipy_core::objects::function::BoundMethod;
use minipy_core::protocol::calls::{attribute, call_with};
use minipy_core::protocol::conversions::to_str;
use minipy_core::runtime::declare::{Member, TypeDef};
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::family;
use minipy_core::runtime::values::{NONE, or_none, text_of, type_name};
use minipy_core::{getter, method};
use tracewright::{Gc, Value};

use crate::objects::function::{bind_unless_none, hash_method, methods_equal};

fn describe_function(builtin: Gc<Builtin>) -> String {
    match builtin.owner {
        Some(owner) => {
            format!("<built-in method {} of type object at {:#x}>", text_of(builtin.name), Gc::address(owner))
        }
        None => format!("<built-in function {}>", text_of(builtin.name)),
    }
}

fn describe_descriptor(builtin: Gc<Builtin>) -> String {
    let owner = builtin.owner.map(|owner| text_of(owner.name.get())).unwrap_or_default();
    format!("<method '{}' of '{owner}' objects>", text_of(builtin.name))
}

fn describe_bound(method: Gc<BoundMethod>) -> PyResult<String> {
    let name = text_of(to_str(attribute(method.function, "__name__")?)?);
    let (class, address) = (type_name(method.receiver), method.receiver.identity());
    Ok(format!("<built-in method {name} of {class} object at {address:#x}>"))
}

pub(super) const CALL_ITSELF: Member = method!("__call__(*args, **kwargs)", call_with);

const DOC: Member = getter!("__doc__", |builtin: Gc<Builtin>| builtin.doc(builtin.docstring()));
const TEXT_SIGNATURE: Member =
    getter!("__text_signature__", |builtin: Gc<Builtin>| builtin.text_signature(builtin.docstring()));

pub(crate) const BUILTIN: TypeDef = TypeDef::new(
    "builtin_function_or_method",
    &[
        CALL_ITSELF,
        method!("__repr__()", describe_function),
        method!("__reduce__()", |builtin: Gc<Builtin>| builtin.reduce()),
        DOC,
        TEXT_SIGNATURE,
        getter!("__self__", |builtin: Gc<Builtin>| builtin.holder()),
        getter!("__name__", |builtin: Gc<Builtin>| builtin.name),
        getter!("__qualname__", |builtin: Gc<Builtin>| builtin.qualified_name()),
        getter!("__module__", |builtin: Gc<Builtin>| builtin.module_name()),
    ],
);

pub(crate) const METHOD_DESCRIPTOR: TypeDef = TypeDef::new(
    "method_descriptor",
    &[
        CALL_ITSELF,
        method!("__get__(instance, owner=, /)", traced bind_unless_none(method, instance, owner)),
        method!("__repr__()", describe_descriptor),
        method!("__reduce__()", |builtin: Gc<Builtin>| builtin.reduce()),
        DOC,
        TEXT_SIGNATURE,
        getter!("__name__", |builtin: Gc<Builtin>| builtin.name),
        getter!("__qualname__", |builtin: Gc<Builtin>| builtin.qualified_name()),
        getter!("__objclass__", |builtin: Gc<Builtin>| or_none(builtin.owner)),
    ],
);

pub(crate) const BUILTIN_METHOD: TypeDef = TypeDef::new(
    "builtin_function_or_method",
    &[
        method!("__repr__()", describe_bound),
        getter!("__module__", |_: Value| NONE),
        getter!("__doc__", |method: Gc<BoundMethod>| attribute(method.function, "__doc__")),
        getter!("__text_signature__", |method: Gc<BoundMethod>| attribute(
            method.function,
            "__text_signature__"
        )),
        getter!("__objclass__", |method: Gc<BoundMethod>| attribute(method.function, "__objclass__")),
        method!("__reduce__()", |method: Gc<BoundMethod>| {
            attribute(method.function, "__name__").map(|name| by_attribute(method.receiver, name))
        }),
        method!("__eq__(other, /)", methods_equal),
        method!("__hash__()", hash_method),
        getter!("__self__", |method: Gc<BoundMethod>| method.receiver),
        getter!("__name__", |method: Gc<BoundMethod>| attribute(method.function, "__name__")),
        getter!("__qualname__", |method: Gc<BoundMethod>| attribute(method.function, "__qualname__")),
    ],
)
.base(family::BUILTIN);
