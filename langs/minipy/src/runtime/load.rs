//! Compiling source text, and running the result as a module or for `exec`.

use minipy_compiler::{Mode, SyntaxErrorKind};

use crate::containers::Dict;
use crate::interpreter::Code;
use crate::prelude::*;

pub(crate) fn compile_source(
    source: &[u8],
    file: &str,
    mode: Mode,
    globals: Gc<Namespace>,
) -> PyResult<Gc<Code>> {
    match minipy_compiler::compile(source, mode) {
        Ok(compiled) => Ok(Code::new(compiled, Str::new(file.as_bytes()), globals)),
        Err(error) => Err(syntax_error(&error, file)),
    }
}

fn syntax_error(error: &minipy_compiler::SyntaxError, file: &str) -> Gc<Exception> {
    let kind = match error.kind {
        SyntaxErrorKind::Syntax => Exc::SyntaxError,
        SyntaxErrorKind::Indentation => Exc::IndentationError,
        SyntaxErrorKind::Tab => Exc::TabError,
    };
    let number = |number: u32| Value::int(number.into());
    let details = new_tuple(&[
        new_str(file),
        number(error.line),
        number(error.column),
        new_str(&format!("{}\n", error.text)),
        number(error.end_line),
        number(error.end_column),
    ]);
    new_exception(exception_class(kind), Frozen::from_slice(&[new_str(&error.message), details]))
}

/// Runs code that is not a function's. `locals` is the mapping for code that has a namespace.
pub(crate) fn run_code(code: Gc<Code>, locals: Value) -> PyResult {
    let function = new_function(code, Value::EMPTY, Value::EMPTY, Value::EMPTY);
    if code.compiled().has_namespace { call1(function, locals) } else { call0(function) }
}

/// The namespace that keeps its names in `dict`.
pub(crate) fn globals_from(dict: Gc<Dict>) -> PyResult<Gc<Namespace>> {
    if let Some(namespace) = dict.namespace().filter(|namespace| namespace.fallback().is_some()) {
        return Ok(namespace);
    }
    let key = Value::object(intern("__builtins__"));
    let builtins = match dict.get(key)?.map(plain) {
        Some(module) if module.is::<Module>() => module.downcast::<Module>().map(|module| module.namespace),
        Some(other) => other
            .downcast::<Dict>()
            .map(|own| own.namespace().unwrap_or_else(|| Namespace::over(own.table(), None))),
        None => {
            dict.set(key, Value::object(namespace_dict(vm().builtins)))?;
            Some(vm().builtins)
        }
    };
    let namespace = Namespace::over(dict.table(), builtins);
    namespace.set_view(Value::object(dict));
    Ok(namespace)
}
