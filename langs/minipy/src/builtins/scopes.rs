//! The built-in functions that look at their caller's variables, or that run source text.

use minipy_compiler::Mode;

use crate::containers::{Dict, List};
use crate::interpreter::Code;
use crate::prelude::*;

fn caller() -> PyResult<Gc<Scope>> {
    vm().caller.get().ok_or_else(|| error!(SystemError, "this built-in must be called directly, by its name"))
}

fn globals() -> PyResult<Gc<Dict>> {
    Ok(namespace_dict(caller()?.globals))
}

fn locals() -> PyResult {
    present(caller()?.locals).map_or_else(|| globals().map(Value::object), Ok)
}

fn vars(object: Option<Value>) -> PyResult {
    let Some(object) = object else { return locals() };
    optional_attribute(object, "__dict__")?
        .ok_or_else(|| type_error("vars() argument must have __dict__ attribute"))
}

fn dir(object: Option<Value>) -> PyResult {
    if let Some(object) = object {
        return super::reflection::names_of(object);
    }
    let names = List::new();
    names.extend(locals()?)?;
    call_method(Value::object(names), "sort", &[])?;
    Ok(Value::object(names))
}

fn source_bytes(source: Value) -> Option<Vec<u8>> {
    match plain(source).downcast::<Str>() {
        Some(text) => Some(text.as_bytes().to_vec()),
        None => plain(source).downcast::<crate::text::Bytes>().map(|bytes| bytes.data.as_bytes().to_vec()),
    }
}

fn compile_text(source: &[u8], file: &str, mode: Mode, globals: Gc<Namespace>) -> PyResult<Gc<Code>> {
    compile_source(if mode == Mode::Eval { source.trim_ascii_start() } else { source }, file, mode, globals)
}

fn compile(source: Value, file: Gc<Str>, mode: Gc<Str>, flags: Option<i64>) -> PyResult<Gc<Code>> {
    let mode = match mode.as_bytes() {
        b"exec" => Mode::Exec,
        b"eval" => Mode::Eval,
        b"single" => return Err(error!(NotImplementedError, "compile() mode 'single' is not supported")),
        _ => return Err(value_error("compile() mode must be 'exec', 'eval' or 'single'")),
    };
    // The other flags stand for `__future__` features, none of which changes how code runs here.
    const ONLY_AST: i64 = 0x400;
    if flags.is_some_and(|flags| flags & ONLY_AST != 0) {
        // `traceback` and others do without a parser if they get an ImportError.
        return Err(error!(ImportError, "minipy does not support parsing to syntax trees"));
    }
    let source = source_bytes(source)
        .ok_or_else(|| type_error("compile() arg 1 must be a string, bytes or AST object"))?;
    compile_text(&source, &text_of(file), mode, vm().builtins)
}

fn evaluate(
    name: &str,
    mode: Mode,
    source: Value,
    given_globals: Option<Value>,
    given_locals: Option<Value>,
) -> PyResult {
    let given_globals = given_globals.filter(|&globals| globals != NONE);
    let locals = given_locals.filter(|&locals| locals != NONE).or(given_globals).map_or_else(locals, Ok)?;
    let globals = match given_globals.map(|globals| (globals, plain(globals).downcast::<Dict>())) {
        Some((_, Some(dict))) => globals_from(dict)?,
        Some((other, None)) => {
            return Err(error!(TypeError, "{name}() globals must be a dict, not {}", type_name(other)));
        }
        None => caller()?.globals,
    };
    if lookup_special(locals, Special::GetItem).is_none() {
        return Err(type_error_about("locals must be a mapping or None, not {}", locals));
    }
    let code = match (source.downcast::<Code>(), source_bytes(source)) {
        (Some(code), _) if code.compiled().free_names.is_empty() => code.with_globals(globals),
        (Some(_), _) => {
            return Err(error!(TypeError, "code object passed to {name}() may not contain free variables"));
        }
        (None, Some(text)) => compile_text(&text, "<string>", mode, globals)?,
        (None, None) => {
            return Err(error!(TypeError, "{name}() arg 1 must be a string, bytes or code object"));
        }
    };
    run_code(code, locals)
}

fn eval(source: Value, globals: Option<Value>, locals: Option<Value>) -> PyResult {
    evaluate("eval", Mode::Eval, source, globals, locals)
}

fn exec(source: Value, globals: Option<Value>, locals: Option<Value>) -> PyResult<()> {
    evaluate("exec", Mode::Exec, source, globals, locals).map(drop)
}

#[traced]
fn identity_of(object: Value) -> i64 {
    object.identity() as i64
}

pub(crate) const FUNCTIONS: &[Member] = &[
    function!("globals()", globals).role(Role::NeedsScope),
    function!("locals()", locals).role(Role::NeedsScope),
    function!("vars(object=, /)", vars).role(Role::NeedsScope),
    function!("dir(object=, /)", dir).role(Role::NeedsScope),
    function!("eval(source, /, globals=, locals=)", eval).role(Role::NeedsScope),
    function!("exec(source, /, globals=, locals=)", exec).role(Role::NeedsScope),
    function!(
        "compile(source, filename, mode, flags=, dont_inherit=, optimize=, *, _feature_version=)",
        compile
    ),
    function!("__import__(name, globals=, locals=, fromlist=, level=)", import_function),
    function!("id(obj, /)", traced identity_of(object)),
    constant!("__debug__", || true),
];
