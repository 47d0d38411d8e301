//! The type of modules.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::to_list;
use minipy_core::objects::dictionaries::namespace_dict;
use minipy_core::objects::layout::{Class, Module, plain};
use minipy_core::objects::module::new_module;
use minipy_core::protocol::calls::{attribute, call0, call1};
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::runtime::lazy::{library, load_all_builtins};
use minipy_core::runtime::special::{Special, special_name};
use minipy_core::runtime::state::vm;
use minipy_core::runtime::values::{NONE, new_str, present};
use minipy_core::{error, getter, method, static_method};
use tracewright::object::Namespace;
use tracewright::{Gc, Str, Value, intern};

use crate::objects::decorators::dress;

fn blank_module(class: Gc<Class>) -> Value {
    dress(class, new_module(Namespace::new(Some(vm().builtins))))
}

fn init_module(module: Gc<Module>, name: Gc<Str>, doc: Option<Value>) {
    module.namespace.set(special_name(Special::Name), Value::object(name));
    module.namespace.set(special_name(Special::Doc), doc.unwrap_or(NONE));
    for name in ["__package__", "__loader__", "__spec__"] {
        module.namespace.set(intern(name), NONE);
    }
}

fn describe(module: Value) -> PyResult {
    call1(library("_frozen_importlib", "_module_repr")?, module)
}

fn list_names(module: Value) -> PyResult {
    let names = attribute(module, "__dict__")?;
    let dict = plain(names).downcast::<Dict>();
    match dict.ok_or_else(|| type_error("<module>.__dict__ is not a dictionary"))?.get(new_str("__dir__"))? {
        Some(hook) => call0(hook),
        None => Ok(Value::object(to_list(names)?)),
    }
}

pub(super) fn delete_module_annotations(module: Gc<Module>) -> PyResult<()> {
    module.namespace.remove(intern("__annotate__"));
    present(module.namespace.remove(intern("__annotations__")))
        .map(drop)
        .ok_or_else(|| error!(AttributeError, "__annotations__"))
}

fn annotate_of(module: Gc<Module>) -> Value {
    present(module.namespace.get(intern("__annotate__"))).unwrap_or(NONE)
}

fn annotations_of(module: Gc<Module>) -> PyResult {
    if let Some(known) = present(module.namespace.get(intern("__annotations__"))) {
        return Ok(known);
    }
    let annotations = match annotate_of(module) {
        annotate if annotate == NONE => Value::object(Dict::new()),
        annotate => call1(annotate, Value::int(1))?,
    };
    module.namespace.set(intern("__annotations__"), annotations);
    Ok(annotations)
}

pub(crate) const MODULE: TypeDef = TypeDef::new(
    "module",
    &[
        static_method!("__new__(cls, /, *args, **kwargs)", blank_module),
        method!("__init__(name, doc=)", init_module),
        method!("__repr__()", describe),
        method!("__dir__()", list_names),
        getter!("__annotations__", annotations_of, |module: Gc<Module>, annotations: Value| {
            module.namespace.set(intern("__annotations__"), annotations);
        }),
        getter!("__dict__", |module: Gc<Module>| {
            if module.namespace == vm().builtins {
                load_all_builtins()?;
            }
            PyResult::Ok(namespace_dict(module.namespace))
        }),
    ],
)
.subclassable();
