//! Finding and loading modules.
//!
//! Built-in modules, `.py` files and regular packages are handled here, so that most programs never load
//! `importlib`. It takes over, through `lib/_importing.py`, for archives, namespace packages and `.pyc` files that have no
//! source, and for all but the built-in modules once a program has installed a hook.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use tracewright::object::Namespace;
use tracewright::{Gc, Value, intern};

use crate::containers::list::List;
use crate::containers::tuple::to_tuple;
use crate::error;
use crate::objects::attribute::set_attribute;
use crate::objects::builtin::publish_functions;
use crate::objects::exception_types::Exc;
use crate::objects::layout::{plain, set_rare_field};
use crate::objects::traceback::Traceback;
use crate::protocol::calls::{call, call0, call2, optional_attribute};
use crate::protocol::comparisons::truth;
use crate::runtime::bootstrap::fill_namespace;
use crate::runtime::catalogue::listed;
use crate::runtime::errors::{PyResult, error_with, unless_raised, warn};
use crate::runtime::import::{import_module, loaded, not_found, register_module, source_module};
use crate::runtime::lazy::library;
use crate::runtime::load::{compile_module, globals_object, run_code};
use crate::runtime::recursion::guard_recursion;
use crate::runtime::settings::{from_os_string, to_os_string};
use crate::runtime::state::vm;
use crate::runtime::values::{NONE, new_str, present, text_of};
use crate::runtime::{code_cache, docstrings, embedded};
use crate::threads::claims::{claim, is_claimed};
use crate::threads::is_alone;
use crate::tracing::audit::audit_import;

/// Gives modules their `__spec__` and `__loader__`.
const SPECS: &str = "_specs";

pub(super) fn is_loading(name: &str) -> bool {
    is_claimed(Value::object(intern(name)))
}

/// Runs `load` while no other thread is loading the module. Threads that import each other's modules go on with what
/// there is of them, as one thread does in a circular import.
pub fn importing<T>(name: &str, load: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    let _claimed = claim(Value::object(intern(name)))?;
    load()
}

/// The module, unless it is absent or may still be loading.
fn finished(name: &str) -> PyResult<Option<Value>> {
    Ok(loaded(name)?.filter(|_| is_alone() || !is_loading(name)))
}

pub fn built_in_names() -> Vec<&'static str> {
    let files = embedded::list(Path::new(embedded::BUILT_IN)).unwrap_or_default();
    let mut names: Vec<_> = files.into_iter().filter_map(|file| file.strip_suffix(".py")).collect();
    names.extend(listed(|catalogue| catalogue.modules).map(|module| module.name).chain(["builtins", "sys"]));
    names.sort_unstable();
    names
}

/// Makes a built-in module afresh, or gives None.
pub fn import_built_in(name: &str) -> PyResult {
    if let Some(namespace) = [("builtins", vm().builtins), ("sys", vm().sys)].iter().find(|row| row.0 == name)
    {
        return register_module(name, namespace.1);
    }
    if let Some(definition) = listed(|catalogue| catalogue.modules).find(|definition| definition.name == name)
    {
        let namespace = Namespace::new(None);
        fill_namespace(namespace, definition.members)?;
        if let Some(doc) = docstrings::of_module(name) {
            namespace.set(intern("__doc__"), new_str(doc));
        }
        let module = register_module(name, namespace)?;
        namespace.set(intern("__package__"), new_str(""));
        return describe(module, name, NONE, NONE).and(Ok(module));
    }
    let own = Path::new(embedded::BUILT_IN).join(format!("{name}.py"));
    if name.contains('/') || !embedded::is_file(&own) {
        return Ok(NONE);
    }
    let globals = source_module(name, None)?;
    globals.set(intern("__package__"), new_str(""));
    let module = run_module(name, &own, globals, NONE, NONE)?;
    publish_functions(globals);
    Ok(module)
}

/// The module, which is None if that is what `sys.modules` has for the name.
pub(super) fn find_and_load(name: &str) -> PyResult<Option<Value>> {
    if let Some(module) = finished(name)? {
        return Ok(Some(module));
    }
    audit_import(name)?;
    let parent = match name.rsplit_once('.') {
        Some((parent, _)) if loaded(name)?.is_none() => Some(guard_recursion(|| import_module(parent))?),
        _ => None,
    };
    importing(name, || loaded(name)?.map_or_else(|| load_within(parent, name), |module| Ok(Some(module))))
}

/// `parent` is the package, if it has been imported.
fn load_within(parent: Option<Value>, name: &str) -> PyResult<Option<Value>> {
    let Some((parent_name, last)) = name.rsplit_once('.') else {
        return match import_built_in(name)? {
            module if module == NONE => search(name, name, attribute_of_sys("path")?),
            module => Ok(Some(module)),
        };
    };
    let parent = parent.map_or_else(|| import_module(parent_name), Ok)?;
    let Some(path) = optional_attribute(parent, "__path__")? else {
        return Err(not_found(name, format!("No module named '{name}'; '{parent_name}' is not a package")));
    };
    let module = search(name, last, path)?;
    if let Some(module) = module {
        // The module may have put another in its package's place.
        let parent = loaded(parent_name)?.unwrap_or(parent);
        if unless_raised(Exc::AttributeError, set_attribute(parent, intern(last), module))?.is_none() {
            warn(
                Exc::ImportWarning,
                &format!("Cannot set an attribute on '{parent_name}' for child module '{last}'"),
            )?;
        }
    }
    Ok(module)
}

fn attribute_of_sys(name: &str) -> PyResult {
    present(vm().sys.get(intern(name))).ok_or_else(|| error!(RuntimeError, "lost sys.{name}"))
}

fn has_hooks() -> PyResult<bool> {
    if ["meta_path", "path_hooks"].iter().all(|name| vm().sys.get(intern(name)).is_empty()) {
        return Ok(false);
    }
    truth(call0(library("_importing", "has_hooks")?)?)
}

/// Looks for the last part of `name` in the folders of `path`.
fn search(name: &str, last: &str, path: Value) -> PyResult<Option<Value>> {
    let hand_over = || match through_importlib(name, if name == last { NONE } else { path })? {
        None => refuse_extension(name, path).and(Ok(None)),
        module => Ok(module),
    };
    if has_hooks()? {
        return hand_over();
    }
    if last.is_empty() || last.contains('/') {
        return Ok(None);
    }
    let mut has_portion = false;
    for folder in &folders_in(path)? {
        let package = folder.join(last);
        if embedded::is_dir(&package) {
            let initialiser = package.join("__init__.py");
            if embedded::is_file(&initialiser) {
                return load_file(name, &initialiser, true).map(Some);
            } else if embedded::is_file(&initialiser.with_extension("pyc")) {
                return hand_over();
            }
            has_portion = true;
        }
        let module = package.with_added_extension("py");
        if embedded::is_file(&module) {
            return load_file(name, &module, false).map(Some);
        }
        let is_in_archive = || !embedded::is_dir(folder) && folder.ancestors().any(Path::is_file);
        if embedded::is_file(&module.with_extension("pyc")) || is_in_archive() {
            return hand_over();
        }
    }
    if has_portion { hand_over() } else { refuse_extension(name, path).and(Ok(None)) }
}

fn folders_in(path: Value) -> PyResult<Vec<PathBuf>> {
    let entries = to_tuple(path)?.iter().filter_map(|entry| plain(entry).downcast()).map(to_os_string);
    Ok(entries.filter_map(|entry| std::path::absolute(Path::new(".").join(entry)).ok()).collect())
}

/// For a module that was not found in `path`, raises an error if it is there as a C extension.
pub fn refuse_extension(name: &str, path: Value) -> PyResult<()> {
    let prefix = format!("{}.", name.rsplit_once('.').map_or(name, |(_, last)| last));
    for entry in folders_in(path)?.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten() {
        let file = entry.file_name();
        if file.as_bytes().starts_with(prefix.as_bytes()) && file.as_bytes().ends_with(b".so") {
            let error =
                error!(ImportError, "minipy cannot load C extensions, such as {}", entry.path().display());
            set_rare_field(Value::object(error), "name", new_str(name));
            return Err(error);
        }
    }
    Ok(())
}

fn through_importlib(name: &str, path: Value) -> PyResult<Option<Value>> {
    match call2(library("_importing", "find_and_load")?, new_str(name), path) {
        Ok(module) => Ok(Some(module).filter(|&module| module != NONE)),
        Err(error) => {
            // A traceback leaves out the machinery between an import and the module that it runs.
            let is_machinery = |entry: &Gc<Traceback>| {
                let file = text_of(entry.frame.code.file);
                file.starts_with(embedded::FOLDER) && file.contains("/_bootstrap")
            };
            let mut entries = std::iter::successors(error.traceback.get(), |entry| entry.next.get());
            error.traceback.set(entries.find(|entry| !is_machinery(entry)));
            Err(error)
        }
    }
}

pub fn load_file(name: &str, file: &Path, is_package: bool) -> PyResult {
    let globals = source_module(name, None)?;
    let parent = name.rsplit_once('.').map_or("", |(parent, _)| parent);
    globals.set(intern("__package__"), new_str(if is_package { name } else { parent }));
    let mut folders = NONE;
    if let Some(folder) = file.parent().filter(|_| is_package) {
        let list = List::new();
        list.push(from_os_string(folder));
        folders = Value::object(list);
        globals.set(intern("__path__"), folders);
    }
    let origin = from_os_string(file);
    globals.set(intern("__file__"), origin);
    globals.set(intern("__cached__"), code_cache::path_for(file).map_or(NONE, from_os_string));
    run_module(name, file, globals, origin, folders)
}

fn describe(module: Value, name: &str, origin: Value, folders: Value) -> PyResult<()> {
    if name != SPECS {
        call(library(SPECS, "describe")?, &[module, new_str(name), origin, folders])?;
    }
    Ok(())
}

/// Gives what `sys.modules` has for the name afterwards, as a module may replace itself.
fn run_module(name: &str, file: &Path, globals: Gc<Namespace>, origin: Value, folders: Value) -> PyResult {
    let run = || {
        describe(loaded(name)?.unwrap_or(NONE), name, origin, folders)?;
        let code = compile_module(file, globals)?;
        // A tool may have filled the cache with what `compile` makes.
        run_code(code, if code.has_namespace { globals_object(globals) } else { Value::EMPTY })
    };
    if let Err(error) = run() {
        vm().modules.remove(new_str(name))?;
        return Err(error);
    }
    loaded(name)?.ok_or_else(|| error_with(Exc::KeyError, new_str(name)))
}
