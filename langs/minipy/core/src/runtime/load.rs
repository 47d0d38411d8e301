//! Compiling source text, and running the result as a module or for `exec`.

use std::borrow::Cow;
use std::path::Path;
use std::rc::Rc;

use minipy_compiler::{Mode, Options, SyntaxError, SyntaxErrorKind};
use tracewright::object::Namespace;
use tracewright::{Frozen, Gc, Str, Value, intern};

use crate::containers::dict::Dict;
use crate::interpreter::code::Code;
use crate::objects::dictionaries::namespace_dict;
use crate::objects::exception::{Exception, exception_class, new_exception};
use crate::objects::exception_types::{Exc, os_error};
use crate::objects::function::new_function;
use crate::objects::layout::{Module, plain, set_rare_field};
use crate::protocol::calls::{call, call_method, call0, call1};
use crate::protocol::conversions::to_str;
use crate::runtime::convert::from_argument;
use crate::runtime::errors::{PyResult, check_room, unless_raised};
use crate::runtime::lazy::library;
use crate::runtime::settings::{flag_count, from_os_string, has_flag};
use crate::runtime::state::{caller_globals, vm};
use crate::runtime::values::{NONE, new_str, new_tuple, present, text_of};
use crate::runtime::{code_cache, embedded, sources};
use crate::text::bytes::new_bytes;

/// The code of a module's file. It is compiled only if the binary and the cache lack it.
pub fn compile_module(path: &Path, globals: Gc<Namespace>) -> PyResult<Gc<Code>> {
    let refusal = |error| {
        let error = os_error(&error);
        set_rare_field(Value::object(error), "filename", from_os_string(path));
        error
    };
    let source = &embedded::read(path).map_err(refusal)?[..];
    let file = path.to_string_lossy();
    let is_embedded = path.starts_with(embedded::FOLDER);
    let entry = if is_embedded { None } else { code_cache::Entry::new(path, source) };
    let known = match &entry {
        Some(entry) => entry.read(),
        None if has_flag(b'O') && !embedded::is_built_in(file.as_bytes()) => None,
        None => embedded::bytecode(path, source),
    };
    let compiled = match known {
        Some(compiled) => compiled,
        None => {
            let (compiled, has_warned) = translate(source, &file, default_options(Mode::Module))?;
            // A module that has earned a warning earns it at each import.
            entry.filter(|_| !has_warned).map(|entry| entry.write(&compiled)).transpose()?;
            compiled.into()
        }
    };
    Ok(Code::new(compiled, from_argument(from_os_string(path))?, globals))
}

/// Compiles the bytes of a file.
pub fn compile_source(
    source: &[u8],
    path: &Path,
    options: Options,
    globals: Gc<Namespace>,
) -> PyResult<Gc<Code>> {
    let (compiled, _) = translate(source, &path.to_string_lossy(), options)?;
    Ok(Code::new(compiled, sources::keep(from_argument(from_os_string(path))?, source), globals))
}

/// Also tells whether there were warnings.
fn translate(source: &[u8], file: &str, options: Options) -> PyResult<(Rc<minipy_compiler::Code>, bool)> {
    let options = match embedded::is_built_in(file.as_bytes()) {
        true => Options { drops_annotations: true, ..Options::new(options.mode) },
        false => options,
    };
    let source = decode_source(source, file)?;
    with_warnings(Str::new(file.as_bytes()), |warnings| {
        Ok((minipy_compiler::compile_with(&source, options, warnings)?, !warnings.is_empty()))
    })
}

pub fn default_options(mode: Mode) -> Options {
    Options {
        optimisation: flag_count(b'O').min(2) as u8,
        digit_limit: vm().digit_limit.get(),
        ..Options::new(mode)
    }
}

/// The source in UTF-8, if a comment says that it is in another encoding.
pub fn decode_source<'a>(source: &'a [u8], file: &str) -> PyResult<Cow<'a, [u8]>> {
    let unmarked = source.strip_prefix("\u{feff}".as_bytes());
    let Some(encoding) = minipy_compiler::declared_encoding(unmarked.unwrap_or(source)) else {
        return Ok(source.into());
    };
    let name = encoding.to_ascii_lowercase().replace('_', "-");
    // Emacs adds the kind of line ending, as in `latin-1-dos`.
    let is_named =
        |known: &str| name.strip_prefix(known).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
    let encoding = if ["latin-1", "iso-8859-1", "iso-latin-1"].into_iter().any(is_named) {
        "iso-8859-1"
    } else {
        encoding
    };
    if is_named("utf-8") || name == "utf8" && unmarked.is_none() {
        return Ok(source.into());
    }
    let refusal = |line: usize, message: String| {
        let details = new_tuple(&[new_str(file), Value::int(line as i64), Value::int(-1), NONE]);
        new_exception(exception_class(Exc::SyntaxError), Frozen::from_slice(&[new_str(&message), details]))
    };
    if unmarked.is_some() {
        return Err(refusal(1, format!("encoding problem: {encoding} with BOM")));
    }
    match call_method(new_bytes(source), "decode", &[new_str(encoding)]) {
        Ok(text) => Ok(from_argument::<Gc<Str>>(text)?.as_bytes().to_vec().into()),
        Err(error) if error.is(Exc::LookupError) || error.is(Exc::ValueError) => {
            Err(refusal(0, text_of(to_str(Value::object(error))?)))
        }
        Err(error) => Err(error),
    }
}

/// Runs a stage of the compiler, and issues its warnings. One that a filter makes an error is a SyntaxError.
pub fn with_warnings<T>(
    file: Gc<Str>,
    stage: impl FnOnce(&mut Vec<SyntaxError>) -> Result<T, SyntaxError>,
) -> PyResult<T> {
    check_room(minipy_compiler::stack_needed(false))?;
    let mut warnings = Vec::new();
    let result = stage(&mut warnings);
    for mut warning in warnings {
        let category = Value::object(exception_class(Exc::SyntaxWarning));
        let arguments =
            [new_str(&warning.message), category, Value::object(file), Value::int(warning.line.into())];
        if unless_raised(Exc::SyntaxWarning, call(library("warnings", "warn_explicit")?, &arguments))?
            .is_none()
        {
            warning.message = warning.message.replace(" Such sequences will not work in the future.", "");
            return Err(syntax_error(&warning, file));
        }
    }
    result.map_err(|error| syntax_error(&error, file))
}

fn syntax_error(error: &SyntaxError, file: Gc<Str>) -> Gc<Exception> {
    let kind = match error.kind {
        SyntaxErrorKind::Syntax => Exc::SyntaxError,
        SyntaxErrorKind::Indentation => Exc::IndentationError,
        SyntaxErrorKind::Tab => Exc::TabError,
        SyntaxErrorKind::Incomplete => Exc::_IncompleteInputError,
    };
    let number = |number: u32| Value::int(number.into());
    let details = new_tuple(&[
        Value::object(file),
        number(error.line),
        number(error.column),
        if error.text.is_empty() { NONE } else { new_str(&format!("{}\n", error.text)) },
        number(error.end_line),
        number(error.end_column),
    ]);
    new_exception(exception_class(kind), Frozen::from_slice(&[new_str(&error.message), details]))
}

/// Runs code that is not a function's. `locals` is the mapping for code that has a namespace.
pub fn run_code(code: Gc<Code>, locals: Value) -> PyResult {
    run_with_closure(code, locals, Value::EMPTY)
}

pub fn run_with_closure(code: Gc<Code>, locals: Value, closure: Value) -> PyResult {
    let function = new_function(code, Value::EMPTY, closure);
    if code.has_namespace { call1(function, locals) } else { call0(function) }
}

/// The namespace that keeps its names in `dict`.
pub fn globals_from(globals: Value) -> PyResult<Gc<Namespace>> {
    let dict: Gc<Dict> = from_argument(globals)?;
    if let Some(namespace) = dict.namespace().filter(|namespace| namespace.fallback().is_some()) {
        return Ok(namespace);
    }
    let key = Value::object(intern("__builtins__"));
    let given = dict.get(key)?;
    let is_exact = given.is_some_and(|given| given.is::<Dict>());
    let builtins = match given.map(plain) {
        Some(module) if module.is::<Module>() => module.downcast::<Module>().map(|module| module.namespace),
        Some(other) => other.downcast::<Dict>().filter(|_| is_exact).map(|own| {
            own.namespace().unwrap_or_else(|| {
                let namespace = Namespace::over(own.table(), None);
                namespace.set_view(other);
                namespace
            })
        }),
        None => Some(caller_globals().and_then(|globals| globals.fallback()).unwrap_or(vm().builtins)),
    };
    // With no fallback, a missing name is looked up in the mappings themselves, which may have hooks.
    let namespace = Namespace::over(dict.table(), builtins.filter(|_| globals.is::<Dict>()));
    namespace.set_view(globals);
    Ok(namespace)
}

/// The mapping that holds the built-ins of code with these globals.
pub fn builtins_of(globals: Gc<Namespace>) -> Value {
    let given = globals.get(intern("__builtins__"));
    match (plain(given).downcast::<Module>(), present(given)) {
        (Some(module), _) => Value::object(namespace_dict(module.namespace)),
        (None, Some(mapping)) => mapping,
        (None, None) => Value::object(namespace_dict(globals.fallback().unwrap_or(vm().builtins))),
    }
}

/// What `globals()` gives, which may be an instance of a subclass of dict.
pub fn globals_object(globals: Gc<Namespace>) -> Value {
    present(globals.view()).unwrap_or_else(|| Value::object(namespace_dict(globals)))
}
