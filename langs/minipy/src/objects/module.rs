//! The type of modules.

use crate::prelude::*;

pub(crate) fn new_module(namespace: Gc<Namespace>) -> Gc<Module> {
    new!(Module { namespace: namespace, class: builtin_class(family::MODULE).versioned })
}

#[traced]
pub(crate) fn module_name(module: Gc<Module>) -> Option<Gc<Str>> {
    plain(module.namespace.get(special_name(Special::Name))).downcast::<Str>()
}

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

fn describe(module: Gc<Module>) -> PyResult<String> {
    let name = module_name(module).map_or("?".to_owned(), text_of);
    Ok(match present(module.namespace.get(intern("__file__"))) {
        Some(file) => format!("<module '{name}' from {}>", repr_text(file)?),
        None if !matches!(name.as_str(), "sys" | "builtins")
            && present(module.namespace.get(intern("__spec__"))) == Some(NONE) =>
        {
            format!("<module '{name}'>")
        }
        None => format!("<module '{name}' (built-in)>"),
    })
}

fn list_names(module: Value) -> PyResult {
    let names = attribute(module, "__dict__")?;
    let dict = plain(names).downcast::<crate::containers::Dict>();
    match dict.ok_or_else(|| type_error("<module>.__dict__ is not a dictionary"))?.get(new_str("__dir__"))? {
        Some(hook) => call0(hook),
        None => Ok(Value::object(crate::containers::to_list(names)?)),
    }
}

pub(crate) fn delete_module_annotations(module: Gc<Module>) -> PyResult<()> {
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
        annotate if annotate == NONE => Value::object(crate::containers::Dict::new()),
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
