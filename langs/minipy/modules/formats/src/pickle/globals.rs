//! Classes and functions by name: finding the name of one, and the one of a name.

use minipy_core::error;
use minipy_core::objects::attribute::get_attribute;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{attribute, optional_attribute};
use minipy_core::protocol::conversions::to_str;
use minipy_core::protocol::identity::is_same;
use minipy_core::protocol::items::get_item;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::{PyResult, type_error_about, unless_raised, value_error};
use minipy_core::runtime::import::import_module;
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::state::vm;
use minipy_core::runtime::values::{NONE, pair, repr_text, text_of};
use minipy_core::threads::claims::is_claimed;
use tracewright::{Gc, Str, Value, intern};

use crate::pickle::{as_pair, pickling_error};

/// A module's name, and the dotted path to an object within it.
#[derive(Clone, Copy)]
pub(super) struct Global {
    pub module: Gc<Str>,
    pub name: Gc<Str>,
}

fn steps(path: &Str) -> impl Iterator<Item = &[u8]> {
    path.as_bytes().split(|&byte| byte == b'.')
}

fn follow(holder: Value, path: Gc<Str>) -> PyResult {
    steps(&path).try_fold(holder, |holder, step| get_attribute(holder, intern(step)))
}

fn import(name: Gc<Str>) -> PyResult {
    if name.is_empty() {
        return Err(value_error("Empty module name"));
    }
    vm().modules
        .get(Value::object(name))?
        // Another thread may still be loading it.
        .filter(|&module| module != NONE && !is_claimed(Value::object(name.interned())))
        .map_or_else(|| import_module(&text_of(name)), Ok)
}

/// `error`, raised while handling `context`.
fn after(context: Gc<Exception>, error: Gc<Exception>) -> Gc<Exception> {
    error.context.set(Some(context));
    error
}

/// The entry of one of the library's tables, if it has one.
pub(super) fn table_entry(module: &'static str, table: &'static str, key: Value) -> PyResult<Option<Value>> {
    unless_raised(Exc::KeyError, get_item(library(module, table)?, key))
}

/// The first module in which the path leads to the object, for one that does not say where it is from.
fn search_modules(object: Value, path: Gc<Str>) -> PyResult<Gc<Str>> {
    for (name, module) in vm().modules.copy()?.iter() {
        if let Some(name) = name.downcast::<Str>()
            && module != NONE
            && !matches!(name.as_bytes(), b"__main__" | b"__mp_main__")
            && unless_raised(Exc::AttributeError, follow(module, path))?
                .is_some_and(|found| is_same(found, object))
        {
            return Ok(name);
        }
    }
    Ok(intern("__main__"))
}

impl Global {
    /// Where the object is, which is checked. `name` is what its `__reduce__` gave, if anything.
    pub fn of(object: Value, name: Option<Value>) -> PyResult<Global> {
        let name =
            match name.map_or_else(|| optional_attribute(object, "__qualname__"), |name| Ok(Some(name)))? {
                Some(name) => name,
                None => attribute(object, "__name__")?,
            };
        let name: Gc<Str> = from_argument(name)?;
        if steps(&name).any(|step| step == b"<locals>") {
            return Err(pickling_error(format!("Can't pickle local object {}", repr_text(object)?)));
        }
        let module = match optional_attribute(object, "__module__")?.filter(|&module| module != NONE) {
            Some(module) => plain(module)
                .downcast()
                .ok_or_else(|| type_error_about("module name must be a string, not {}", module))?,
            None => search_modules(object, name)?,
        };
        let refusal = |reason: String| match repr_text(object) {
            Ok(text) => pickling_error(format!("Can't pickle {text}: {reason}")),
            Err(error) => error,
        };
        let home = match import(module) {
            Err(error) if error.is(Exc::ImportError) || error.is(Exc::ValueError) => {
                let reason = text_of(to_str(Value::object(error))?);
                return Err(after(error, refusal(reason)));
            }
            home => home?,
        };
        match follow(home, name) {
            Ok(found) if is_same(found, object) => Ok(Global { module, name }),
            Ok(_) => Err(refusal(format!("it's not the same object as {module}.{name}"))),
            Err(error) if error.is(Exc::AttributeError) => {
                Err(after(error, refusal(format!("it's not found as {module}.{name}"))))
            }
            Err(error) => Err(error),
        }
    }

    pub fn key(self) -> Value {
        pair(Value::object(self.module), Value::object(self.name))
    }

    /// The outermost object on the path, and the names of the attributes from there.
    pub fn split(self) -> (Global, impl Iterator<Item = Gc<Str>>) {
        let mut rest = Some(0);
        let mut names = std::iter::from_fn(move || {
            let start = rest?;
            let step = self.name.as_bytes()[start..].split(|&byte| byte == b'.').next()?;
            rest = Some(start + step.len() + 1).filter(|&next| next <= self.name.len());
            Some(Str::new(step))
        });
        (Global { name: names.next().unwrap_or(self.name), ..self }, names)
    }

    /// Its name in Python 2.
    pub fn in_python_2(self) -> PyResult<Global> {
        self.renamed("REVERSE_NAME_MAPPING", "REVERSE_IMPORT_MAPPING")
    }

    /// What a name of Python 2 has become.
    pub fn in_python_3(self) -> PyResult<Global> {
        self.renamed("NAME_MAPPING", "IMPORT_MAPPING")
    }

    fn renamed(self, names: &'static str, modules: &'static str) -> PyResult<Global> {
        if let Some(entry) = table_entry("_compat_pickle", names, self.key())? {
            let (module, name) = as_pair(entry)
                .ok_or_else(|| error!(RuntimeError, "_compat_pickle.{names} values should be 2-tuples"))?;
            return Ok(Global { module: from_argument(module)?, name: from_argument(name)? });
        }
        let module = table_entry("_compat_pickle", modules, Value::object(self.module))?;
        Ok(Global { module: module.map_or(Ok(self.module), from_argument)?, ..self })
    }

    /// The object. Only from protocol 4 on may the name be dotted.
    pub fn find(self, protocol: u8) -> PyResult {
        let module = import(self.module)?;
        if protocol < 4 || !self.name.as_bytes().contains(&b'.') {
            return get_attribute(module, self.name.interned());
        }
        match follow(module, self.name) {
            Err(error) if error.is(Exc::AttributeError) => {
                let (path, module) =
                    (repr_text(Value::object(self.name))?, repr_text(Value::object(self.module))?);
                Err(after(error, error!(AttributeError, "Can't resolve path {path} on module {module}")))
            }
            found => found,
        }
    }
}
