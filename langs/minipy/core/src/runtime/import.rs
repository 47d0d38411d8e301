//! The `import` statement and `__import__`. `finder` gets the modules that they name.

use tracewright::object::Namespace;
use tracewright::{Frozen, Gc, Str, Value, intern, on_clean_stack, opaque};

use crate::containers::dict::Dict;
use crate::containers::tuple::to_tuple;
use crate::error;
use crate::interpreter::code::Code;
use crate::interpreter::variables::find_builtin;
use crate::objects::attribute::{find_attribute, get_attribute, set_attribute};
use crate::objects::builtin::Builtin;
use crate::objects::dictionaries::namespace_dict;
use crate::objects::exception::Exception;
use crate::objects::exception_types::Exc;
use crate::objects::layout::{Module, plain, set_rare_field};
use crate::objects::module::new_module;
use crate::protocol::calls::{attribute, call, call0, optional_attribute};
use crate::protocol::comparisons::truth;
use crate::protocol::items::set_item;
use crate::protocol::iteration::for_each;
use crate::runtime::convert::from_argument;
use crate::runtime::errors::{PyResult, error_with, type_error, type_error_about, value_error, warn};
use crate::runtime::finder::{find_and_load, is_loading};
use crate::runtime::import_hints::{CIRCULAR, advice_to_rename};
use crate::runtime::resources;
use crate::runtime::special::{Special, special_name};
use crate::runtime::state::vm;
use crate::runtime::values::{NONE, new_str, present, text_of, type_name};

/// Makes a module of the namespace, and enters it in `sys.modules`.
pub fn register_module(name: &str, namespace: Gc<Namespace>) -> PyResult {
    let module = Value::object(new_module(namespace));
    namespace.set(special_name(Special::Name), new_str(name));
    // A native module may have one already.
    let doc = present(namespace.get(special_name(Special::Doc)));
    namespace.set(special_name(Special::Doc), doc.unwrap_or(NONE));
    for absent in ["__package__", "__loader__", "__spec__"] {
        namespace.set(intern(absent), NONE);
    }
    vm().modules.set(new_str(name), module)?;
    Ok(module)
}

/// A new module for Python source, entered in `sys.modules`.
pub fn source_module(name: &str, file: Option<&str>) -> PyResult<Gc<Namespace>> {
    let namespace = Namespace::new(Some(vm().builtins));
    register_module(name, namespace)?;
    let builtins = match name {
        "__main__" => loaded("builtins")?.unwrap_or(NONE),
        _ => Value::object(namespace_dict(vm().builtins)),
    };
    namespace.set(intern("__builtins__"), builtins);
    if let Some(file) = file {
        namespace.set(intern("__file__"), new_str(file));
    }
    Ok(namespace)
}

pub(crate) fn loaded(name: &str) -> PyResult<Option<Value>> {
    vm().modules.get(new_str(name))
}

/// The `import` statement, which goes through `__import__` as the program may have replaced that.
#[opaque]
pub(crate) fn import_statement(
    globals: Gc<Namespace>,
    name: Gc<Str>,
    wanted: Value,
    level: Value,
) -> PyResult {
    let importer = find_builtin(globals, intern("__import__"))?;
    let importer = importer.ok_or_else(|| error!(ImportError, "__import__ not found"))?;
    let import = || {
        call(importer, &[Value::object(name), Value::object(namespace_dict(globals)), NONE, wanted, level])
    };
    // The module's file may be one that the program has written and dropped.
    if resources::has_writers() { on_clean_stack(import) } else { import() }
}

/// `__import__`.
pub fn import_function(
    name: Gc<Str>,
    globals: Option<Value>,
    _locals: Value,
    wanted: Option<Value>,
    level: Option<i64>,
) -> PyResult {
    let name = text_of(name);
    let full_name = match usize::try_from(level.unwrap_or(0)) {
        Err(_) => return Err(value_error("level must be >= 0")),
        Ok(0) if name.is_empty() => return Err(value_error("Empty module name")),
        Ok(0) => name.clone(),
        Ok(level) => resolve_relative(&name, globals, level)?,
    };
    let module = import_module(&full_name)?;
    let wanted = wanted.unwrap_or(NONE);
    if truth(wanted)? {
        import_submodules(module, &full_name, wanted, true)?;
        return Ok(module);
    }
    let below_top = name.find('.').map_or(0, |dot| name.len() - dot);
    import_module(&full_name[..full_name.len() - below_top])
}

/// The package that relative imports start from, in code with these globals.
fn package_of(globals: Gc<Dict>) -> PyResult<Option<String>> {
    let get = |name| {
        Ok::<_, Gc<Exception>>(globals.get(Value::object(intern(name)))?.filter(|&value| value != NONE))
    };
    let text = |value| from_argument(value).map(text_of).map_err(|_| type_error("package must be a string"));
    if let Some(package) = get("__package__")? {
        return text(package).map(Some);
    }
    if let Some(spec) = get("__spec__")? {
        return text(attribute(spec, "parent")?).map(Some);
    }
    let guess = "can't resolve package from __spec__ or __package__, falling back on __name__ and __path__";
    warn(Exc::ImportWarning, guess)?;
    let name = text(get("__name__")?.ok_or_else(no_name)?)?;
    if get("__path__")?.is_some() {
        return Ok(Some(name));
    }
    Ok(name.rsplit_once('.').map(|(package, _)| package.to_owned()))
}

fn no_name() -> Gc<Exception> {
    error_with(Exc::KeyError, new_str("'__name__' not in globals"))
}

fn resolve_relative(name: &str, globals: Option<Value>, level: usize) -> PyResult<String> {
    let globals = plain(globals.ok_or_else(no_name)?).downcast::<Dict>();
    let package = package_of(globals.ok_or_else(|| type_error("globals must be a dict"))?)?;
    let Some(package) = package.filter(|package| !package.is_empty()) else {
        return Err(error!(ImportError, "attempted relative import with no known parent package"));
    };
    let Some(base) = package.rsplitn(level, '.').nth(level - 1) else {
        return Err(error!(ImportError, "attempted relative import beyond top-level package"));
    };
    Ok(if name.is_empty() { base.to_owned() } else { format!("{base}.{name}") })
}

fn own_global(module: Value, name: Gc<Str>) -> Option<Value> {
    present(module.downcast::<Module>()?.namespace.get(name))
}

/// Loads those of the names in `from package import ...` that are submodules.
fn import_submodules(package: Value, package_name: &str, wanted: Value, expands_star: bool) -> PyResult<()> {
    let is_there = |name: Value| name.downcast().is_some_and(|name| own_global(package, name).is_some());
    if wanted.downcast::<Frozen<Value>>().is_some_and(|names| names.iter().all(is_there))
        || optional_attribute(package, "__path__")?.is_none()
    {
        return Ok(());
    }
    for_each(wanted, |name| {
        let Some(name) = plain(name).downcast().map(text_of) else {
            let place =
                if expands_star { "``from list''".to_owned() } else { format!("{package_name}.__all__") };
            return Err(error!(TypeError, "Item in {place} must be str, not {}", type_name(name)));
        };
        if name == "*" {
            let all = optional_attribute(package, "__all__")?.filter(|_| expands_star);
            return all.map_or(Ok(()), |all| import_submodules(package, package_name, all, false));
        }
        if optional_attribute(package, &name)?.is_none() {
            let full_name = format!("{package_name}.{name}");
            if find_and_load(&full_name)? == Some(NONE) {
                import_module(&full_name)?;
            }
        }
        Ok(())
    })
}

pub fn import_module(name: &str) -> PyResult {
    match find_and_load(name)? {
        Some(module) if module == NONE => {
            Err(not_found(name, format!("import of {name} halted; None in sys.modules")))
        }
        Some(module) => Ok(module),
        None => Err(not_found(name, format!("No module named '{name}'"))),
    }
}

pub(super) fn not_found(name: &str, message: String) -> Gc<Exception> {
    let error = error_with(Exc::ModuleNotFoundError, new_str(&message));
    set_rare_field(Value::object(error), "name", new_str(name));
    error
}

#[opaque]
pub(crate) fn import_from(module: Value, name: Gc<Str>) -> PyResult {
    if let Some(value) = present(find_attribute(module, name)?) {
        return Ok(value);
    }
    let name = text_of(name);
    let text = |name| Ok::<_, Gc<Exception>>(optional_attribute(module, name)?.and_then(Value::downcast));
    let module_name = text("__name__")?.map_or_else(|| "<unknown module name>".to_owned(), text_of);
    // In a circular import, a submodule is not yet an attribute of its package.
    if let Some(submodule) = loaded(&format!("{module_name}.{name}"))? {
        return Ok(submodule);
    }
    let file = text("__file__")?;
    let location = file.map_or_else(|| "unknown location".to_owned(), text_of);
    let source = match file.and_then(|file| advice_to_rename(&module_name, file)) {
        Some(advice) => format!("'{module_name}' {advice}"),
        None if is_loading(&module_name) => {
            format!("partially initialized module '{module_name}' {CIRCULAR} ({location})")
        }
        None => format!("'{module_name}' ({location})"),
    };
    let error = error!(ImportError, "cannot import name '{name}' from {source}");
    set_rare_field(Value::object(error), "name", new_str(&module_name));
    set_rare_field(Value::object(error), "path", file.map_or(NONE, Value::object));
    set_attribute(Value::object(error), intern("name_from"), new_str(&name))?;
    Err(error)
}

/// `from module import *`. `first_register` is the namespace, if the code has one.
#[opaque]
pub(crate) fn import_star(code: Gc<Code>, first_register: Value, module: Value) -> PyResult<()> {
    let target =
        if code.has_namespace { first_register } else { Value::object(namespace_dict(code.globals)) };
    let listed = optional_attribute(module, "__all__")?;
    let names = match listed {
        Some(names) => names,
        // A native module that loads some of its names on demand lists them all in this way.
        None => match optional_attribute(module, "__dir__")?.filter(|lister| lister.is::<Builtin>()) {
            Some(lister) => call0(lister)?,
            None => attribute(module, "__dict__")?,
        },
    };
    let names = to_tuple(names)?;
    for name in names.iter() {
        let Some(text) = plain(name).downcast::<Str>() else {
            let (owner, kind) = (attribute(module, "__name__")?, type_name(name));
            let owner = plain(owner).downcast().map(text_of);
            return Err(match (owner, listed) {
                (None, _) => type_error_about(
                    "module __name__ must be a string, not {}",
                    attribute(module, "__name__")?,
                ),
                (Some(owner), Some(_)) => {
                    error!(TypeError, "Item in {owner}.__all__ must be str, not {kind}")
                }
                (Some(owner), None) => error!(TypeError, "Key in {owner}.__dict__ must be str, not {kind}"),
            });
        };
        if listed.is_some() || !text.as_bytes().starts_with(b"_") {
            set_item(target, name, get_attribute(module, text.interned())?)?;
        }
    }
    Ok(())
}
