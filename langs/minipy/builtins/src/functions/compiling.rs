//! `compile`, `eval` and `exec`.

use minipy_compiler::{Mode, Options, TreeError};
use minipy_core::containers::dict::Dict;
use minipy_core::interpreter::code::Code;
use minipy_core::objects::function::Variable;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{call1, lookup_special, optional_attribute};
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{Member, Role};
use minipy_core::runtime::errors::{PyResult, check_room, type_error, type_error_about, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::load::{
    builtins_of, decode_source, default_options, globals_from, run_code, run_with_closure, with_warnings,
};
use minipy_core::runtime::sources;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::state::vm;
use minipy_core::runtime::values::{NONE, Tuple, empty_tuple, text_of};
use minipy_core::tracing::audit::audit;
use minipy_core::{error, function};
use tracewright::{Gc, Str, Value, intern};

use crate::functions::scopes::calling_frame;
use crate::functions::trees::{Trees, is_tree};
use crate::objects::class::checked_text;
use crate::objects::code::FUTURE_ANNOTATIONS;
use crate::objects::frame::locals_in;
use crate::text::bytes::to_bytes;

/// The flags of `compile`.
const NEEDS_FINAL_NEWLINE: i64 = 0x200;
const ONLY_TREE: i64 = 0x400;
const TYPE_COMMENTS: i64 = 0x1000;
const TOP_LEVEL_AWAIT: i64 = 0x2000;
const REPORTS_INCOMPLETE: i64 = 0x4000;
const FOLDED_TREE: i64 = 0x8000;
/// Those of `__future__`.
const FUTURES: i64 = 0x1fe_0010;
const KNOWN_FLAGS: i64 = NEEDS_FINAL_NEWLINE
    | ONLY_TREE
    | TYPE_COMMENTS
    | TOP_LEVEL_AWAIT
    | REPORTS_INCOMPLETE
    | FOLDED_TREE
    | FUTURES;

fn without_nulls(source: &[u8]) -> PyResult<&[u8]> {
    if source.contains(&0) {
        Err(error!(SyntaxError, "source code string cannot contain null bytes"))
    } else {
        Ok(source)
    }
}

/// The text in UTF-8, if the value is a string or holds bytes.
fn source_text(source: Value, file: Gc<Str>) -> PyResult<Option<Vec<u8>>> {
    if let Some(text) = plain(source).downcast::<Str>() {
        checked_text(text)?;
        return Ok(Some(without_nulls(text.as_bytes())?.to_vec()));
    }
    let is_buffer =
        plain(source).family() == family::BYTES || optional_attribute(source, "__buffer__")?.is_some();
    if !is_buffer {
        return Ok(None);
    }
    let bytes = to_bytes(source)?;
    Ok(Some(decode_source(without_nulls(bytes.as_bytes())?, &text_of(file))?.into_owned()))
}

fn file_name(given: Value) -> PyResult<Gc<Str>> {
    let name = if plain(given).is::<Str>() { given } else { call1(library("os", "fsdecode")?, given)? };
    let name: Gc<Str> = from_argument(name)?;
    if name.as_bytes().contains(&0) { Err(value_error("embedded null character")) } else { Ok(name) }
}

fn mode_named(mode: Gc<Str>, flags: i64) -> PyResult<Mode> {
    match mode.as_bytes() {
        b"exec" => Ok(Mode::Exec),
        b"eval" => Ok(Mode::Eval),
        b"single" => Ok(Mode::Single),
        b"func_type" if flags & ONLY_TREE != 0 => Ok(Mode::Eval),
        b"func_type" => Err(value_error("compile() mode 'func_type' requires flag PyCF_ONLY_AST")),
        _ => Err(value_error("compile() mode must be 'exec', 'eval' or 'single'")),
    }
}

/// What `lib/_symtable.py` makes its tables from.
pub fn list_scopes(source: Value, file: Value, mode: Gc<Str>) -> PyResult {
    let (file, options) = (file_name(file)?, default_options(mode_named(mode, 0)?));
    let text = source_text(source, file)?;
    let text = text.ok_or_else(|| type_error("symtable() arg 1 must be a string or bytes object"))?;
    Trees::new()?
        .object_of(&with_warnings(file, |warnings| minipy_compiler::list_scopes(&text, options, warnings))?)
}

fn compile(
    source: Value,
    file: Value,
    mode: Gc<Str>,
    flags: Option<i64>,
    stands_alone: bool,
    optimisation: Option<i64>,
    version: Option<i64>,
) -> PyResult {
    let (mut file, flags) = (file_name(file)?, flags.unwrap_or(0));
    if flags & !KNOWN_FLAGS != 0 {
        return Err(value_error("compile(): unrecognised flags"));
    }
    let defaults = default_options(mode_named(mode, flags)?);
    audit("compile", &[source, Value::object(file)])?;
    let inherits_strings = || calling_frame().is_ok_and(|caller| caller.code.compiled().string_annotations);
    let options = Options {
        string_annotations: flags & FUTURE_ANNOTATIONS != 0 || !stands_alone && inherits_strings(),
        optimisation: match optimisation.unwrap_or(-1) {
            -1 => defaults.optimisation,
            level @ 0..=2 => level as u8,
            _ => return Err(value_error("compile(): invalid optimize value")),
        },
        top_level_await: flags & TOP_LEVEL_AWAIT != 0,
        reports_incomplete: flags & REPORTS_INCOMPLETE != 0,
        needs_final_newline: flags & NEEDS_FINAL_NEWLINE != 0,
        keeps_type_comments: flags & TYPE_COMMENTS != 0,
        minor_version: version
            .filter(|_| flags & ONLY_TREE != 0)
            .and_then(|minor| minor.try_into().ok())
            .unwrap_or(defaults.minor_version),
        ..defaults
    };
    let compiled = match source_text(source, file)? {
        Some(text) if flags & ONLY_TREE != 0 => {
            let tree = with_warnings(file, |warnings| match mode.as_bytes() {
                b"func_type" => minipy_compiler::parse_function_type(&text, warnings),
                _ => minipy_compiler::parse(&text, options, warnings),
            })?;
            return Trees::new()?.object_of(&tree);
        }
        Some(text) => {
            file = sources::keep(file, &text);
            with_warnings(file, |warnings| minipy_compiler::compile_with(&text, options, warnings))?
        }
        None if !is_tree(source)? => {
            return Err(type_error("compile() arg 1 must be a string, bytes or AST object"));
        }
        None if flags & ONLY_TREE != 0 => return Ok(source),
        None => {
            let tree = Trees::new()?.tree_of(source, 0)?;
            check_room(minipy_compiler::stack_needed(true))?;
            let compiled = with_warnings(file, |warnings| {
                minipy_compiler::compile_tree(&tree, options, warnings)
                    .map_or_else(|error| Ok(Err(error)), |it| it.map(Ok))
            });
            compiled?.map_err(|error| match error {
                TreeError::Type(message) => error!(TypeError, "{message}"),
                TreeError::Value(message) => error!(ValueError, "{message}"),
            })?
        }
    };
    Ok(Value::object(Code::new(compiled, file, vm().builtins)))
}

fn evaluate(
    mode: Mode,
    source: Value,
    globals: Option<Value>,
    locals: Option<Value>,
    closure: Option<Value>,
) -> PyResult {
    let name = if mode == Mode::Eval { "eval" } else { "exec" };
    let [globals, locals, closure] = [globals, locals, closure].map(|given| given.filter(|&it| it != NONE));
    let caller = calling_frame();
    let namespace = match globals {
        Some(globals) if let Some(dict) = plain(globals).downcast::<Dict>() => {
            let key = Value::object(intern("__builtins__"));
            if !dict.has(key)? {
                dict.set(key, builtins_of(caller.map_or(vm().builtins, |caller| caller.code.globals)))?;
            }
            globals_from(globals)?
        }
        Some(other) if mode == Mode::Exec => {
            return Err(type_error_about("exec() globals must be a dict, not {}", other));
        }
        Some(other) if lookup_special(other, Special::GetItem).is_some() => {
            return Err(type_error("globals must be a real dict; try eval(expr, {}, mapping)"));
        }
        Some(_) => return Err(type_error("globals must be a dict")),
        None => caller?.code.globals,
    };
    let locals = locals.or(globals).map_or_else(|| locals_in(caller?), Ok)?;
    if lookup_special(locals, Special::GetItem).is_none() {
        return Err(type_error_about("locals must be a mapping or None, not {}", locals));
    }
    if let Some(code) = source.downcast::<Code>() {
        audit("exec", &[source])?;
        let cells = Value::object(closure_for(code, name, closure)?);
        return run_with_closure(code.with_globals(namespace), locals, cells);
    }
    let file = intern("<string>");
    let text = source_text(source, file)?;
    let text =
        text.ok_or_else(|| error!(TypeError, "{name}() arg 1 must be a string, bytes or code object"))?;
    if closure.is_some() {
        return Err(type_error("closure can only be used when source is a code object"));
    }
    audit("compile", &[source, Value::object(file)])?;
    let text = if mode == Mode::Eval { text.trim_ascii_start() } else { &text };
    let string_annotations = caller.is_ok_and(|caller| caller.code.compiled().string_annotations);
    let options = Options { string_annotations, ..default_options(mode) };
    let compiled = with_warnings(file, |warnings| minipy_compiler::compile_with(text, options, warnings))?;
    let code = Code::new(compiled, sources::keep(file, text), namespace);
    audit("exec", &[Value::object(code)])?;
    run_code(code, locals)
}

fn closure_for(code: Gc<Code>, function: &str, given: Option<Value>) -> PyResult<Tuple> {
    let fits = |cells: &Tuple| cells.iter().all(|cell| cell.is::<Variable>());
    match (code.compiled().free_names.len(), given) {
        (0, None) => Ok(empty_tuple()),
        (0, Some(_)) => Err(type_error("cannot use a closure with this code object")),
        _ if function == "eval" => {
            Err(type_error("code object passed to eval() may not contain free variables"))
        }
        (needed, _) => (given.and_then(Value::downcast).filter(fits).filter(|cells| cells.len() == needed))
            .ok_or_else(|| error!(TypeError, "code object requires a closure of exactly length {needed}")),
    }
}

type Optional = Option<Value>;

pub(crate) const FUNCTIONS: &[Member] = &[
    function!(
        "compile(source, filename, mode, flags=, dont_inherit=, optimize=, *, _feature_version=)",
        compile
    ),
    function!("eval(source, /, globals=, locals=)", |source: Value, globals: Optional, locals: Optional| {
        evaluate(Mode::Eval, source, globals, locals, None)
    })
    .role(Role::Collects),
    function!(
        "exec(source, /, globals=, locals=, *, closure=)",
        |source: Value, globals: Optional, locals: Optional, closure: Optional| {
            evaluate(Mode::Exec, source, globals, locals, closure).map(drop)
        }
    )
    .role(Role::Collects),
];
