//! `import`: built-in modules, and `.py` files and packages on `sys.path`.

use std::path::{Path, PathBuf};

use minipy_compiler::Mode;

use crate::containers::to_tuple;
use crate::interpreter::Code;
use crate::modules;
use crate::prelude::*;

/// Makes a module of the namespace, and enters it in `sys.modules`.
pub(crate) fn register_module(name: &str, namespace: Gc<Namespace>) -> PyResult {
    let module = Value::object(new_module(namespace));
    namespace.set(special_name(Special::Name), new_str(name));
    for absent in ["__doc__", "__package__", "__loader__", "__spec__"] {
        namespace.set(intern(absent), NONE);
    }
    vm().modules.set(new_str(name), module)?;
    Ok(module)
}

/// A new module for Python source, entered in `sys.modules`.
pub(crate) fn source_module(name: &str, file: Option<&str>) -> PyResult<Gc<Namespace>> {
    let namespace = Namespace::new(Some(vm().builtins));
    register_module(name, namespace)?;
    namespace.set(intern("__builtins__"), loaded("builtins")?.unwrap_or(NONE));
    if let Some(file) = file {
        namespace.set(intern("__file__"), new_str(file));
    }
    Ok(namespace)
}

fn loaded(name: &str) -> PyResult<Option<Value>> {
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
    let importer = crate::interpreter::find_builtin(globals, intern("__import__"))?;
    let importer = importer.ok_or_else(|| error!(ImportError, "__import__ not found"))?;
    call(importer, &[Value::object(name), Value::object(namespace_dict(globals)), NONE, wanted, level])
}

/// `__import__`.
pub(crate) fn import_function(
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
        Ok(level) => resolve_relative(&name, globals.unwrap_or(NONE), level)?,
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

fn resolve_relative(name: &str, globals: Value, level: usize) -> PyResult<String> {
    let package = match plain(globals).downcast::<crate::containers::Dict>() {
        Some(globals) => globals.get(new_str("__package__"))?.and_then(Value::downcast).map(text_of),
        None => None,
    };
    let Some(package) = package.filter(|package| !package.is_empty()) else {
        return Err(error!(ImportError, "attempted relative import with no known parent package"));
    };
    let Some(base) = package.rsplitn(level, '.').nth(level - 1) else {
        return Err(error!(ImportError, "attempted relative import beyond top-level package"));
    };
    Ok(if name.is_empty() { base.to_owned() } else { format!("{base}.{name}") })
}

/// Loads those of the names in `from package import ...` that are submodules.
fn import_submodules(package: Value, package_name: &str, wanted: Value, expands_star: bool) -> PyResult<()> {
    if optional_attribute(package, "__path__")?.is_none() {
        return Ok(());
    }
    for_each(wanted, |name| {
        let name = text_of(from_argument(name)?);
        if name == "*" {
            let all = optional_attribute(package, "__all__")?.filter(|_| expands_star);
            return all.map_or(Ok(()), |all| import_submodules(package, package_name, all, false));
        }
        if optional_attribute(package, &name)?.is_none() {
            find_and_load(&format!("{package_name}.{name}"))?;
        }
        Ok(())
    })
}

pub(crate) fn import_module(name: &str) -> PyResult {
    match find_and_load(name)? {
        Some(module) if module == NONE => {
            Err(not_found(name, format!("import of {name} halted; None in sys.modules")))
        }
        Some(module) => Ok(module),
        None => Err(not_found(name, format!("No module named '{name}'"))),
    }
}

fn not_found(name: &str, message: String) -> Gc<Exception> {
    let error = error_with(Exc::ModuleNotFoundError, new_str(&message));
    set_rare_field(Value::object(error), "name", new_str(name));
    error
}

fn find_and_load(name: &str) -> PyResult<Option<Value>> {
    if let Some(module) = loaded(name)? {
        return Ok(Some(module));
    }
    if let Some(definition) = modules::MODULES.iter().find(|definition| definition.name == name) {
        let namespace = Namespace::new(None);
        fill_namespace(namespace, definition.members)?;
        return register_module(name, namespace).map(Some);
    }
    let Some((parent_name, last)) = name.rsplit_once('.') else {
        return search(
            name,
            name,
            present(vm().sys.get(intern("path"))).unwrap_or(Value::object(empty_tuple())),
        );
    };
    let parent = guard_recursion(|| import_module(parent_name))?;
    if let Some(module) = loaded(name)? {
        return Ok(Some(module));
    }
    let Some(path) = optional_attribute(parent, "__path__")? else {
        return Err(not_found(name, format!("No module named '{name}'; '{parent_name}' is not a package")));
    };
    let module = search(name, last, path)?;
    if let Some(module) = module {
        set_attribute(parent, intern(last), module)?;
    }
    Ok(module)
}

/// Looks for the last part of `name` in the folders of `path`, and then, at the top level, in the library.
fn search(name: &str, last: &str, path: Value) -> PyResult<Option<Value>> {
    if last.is_empty() || last.contains('/') {
        return Ok(None);
    }
    let mut portions = Vec::new();
    let library = (name == last).then(|| embedded::FOLDER.to_owned());
    for folder in to_tuple(path)?.iter().filter_map(Value::downcast).map(text_of).chain(library) {
        let package = Path::new(if folder.is_empty() { "." } else { &folder }).join(last);
        let package = std::path::absolute(&package).unwrap_or(package);
        let (initialiser, module) = (package.join("__init__.py"), package.with_added_extension("py"));
        if embedded::is_file(&initialiser) {
            return load(name, Some(&initialiser), Some(&[package]));
        } else if embedded::is_file(&module) {
            return load(name, Some(&module), None);
        } else if embedded::is_dir(&package) {
            portions.push(package);
        }
    }
    if portions.is_empty() { Ok(None) } else { load(name, None, Some(&portions)) }
}

/// `folders` is given for a package, and `file` for all but a namespace package.
fn load(name: &str, file: Option<&Path>, folders: Option<&[PathBuf]>) -> PyResult<Option<Value>> {
    let file = file.map(Path::to_string_lossy);
    let namespace = source_module(name, file.as_deref())?;
    let parent = name.rsplit_once('.').map_or("", |(parent, _)| parent);
    namespace.set(intern("__package__"), new_str(if folders.is_some() { name } else { parent }));
    if let Some(folders) = folders {
        namespace.set(
            intern("__path__"),
            modules::string_list(folders.iter().map(|folder| folder.to_string_lossy())),
        );
    }
    if let Some(file) = file {
        let source = embedded::read(&*file).map_err(|error| os_error(&error));
        let code = source.and_then(|source| compile_source(&source, &file, Mode::Module, namespace));
        if let Err(error) = code.and_then(|code| run_code(code, Value::EMPTY)) {
            vm().modules.remove(new_str(name))?;
            return Err(error);
        }
    }
    loaded(name)
}

#[opaque]
pub(crate) fn import_from(module: Value, name: Gc<Str>) -> PyResult {
    let name = text_of(name);
    if let Some(value) = optional_attribute(module, &name)? {
        return Ok(value);
    }
    let text = |name| {
        Ok::<_, Gc<Exception>>(optional_attribute(module, name)?.and_then(Value::downcast).map(text_of))
    };
    let module_name = text("__name__")?.unwrap_or_else(|| "<unknown module name>".to_owned());
    // In a circular import, a submodule is not yet an attribute of its package.
    if let Some(submodule) = loaded(&format!("{module_name}.{name}"))? {
        return Ok(submodule);
    }
    let location = text("__file__")?.unwrap_or_else(|| "unknown location".to_owned());
    let error = error!(ImportError, "cannot import name '{name}' from '{module_name}' ({location})");
    set_rare_field(Value::object(error), "name", new_str(&module_name));
    Err(error)
}

/// `from module import *`. `first_register` is the namespace, if the code has one.
#[opaque]
pub(crate) fn import_star(code: Gc<Code>, first_register: Value, module: Value) -> PyResult<()> {
    let target = if code.compiled().has_namespace {
        first_register
    } else {
        Value::object(namespace_dict(code.globals))
    };
    let listed = optional_attribute(module, "__all__")?;
    let names = to_tuple(listed.map_or_else(|| attribute(module, "__dict__"), Ok)?)?;
    for name in names.iter() {
        let Some(text) = plain(name).downcast::<Str>() else {
            return Err(type_error_about("Item in __all__ must be str, not {}", name));
        };
        if listed.is_some() || !text.as_bytes().starts_with(b"_") {
            set_item(target, name, get_attribute(module, text.interned())?)?;
        }
    }
    Ok(())
}
