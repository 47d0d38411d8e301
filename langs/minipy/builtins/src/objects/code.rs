//! What Python sees of a code object.

use std::rc::Rc;

use minipy_compiler::{Instr, is_own_name, shown_name};
use minipy_core::containers::list::List;
use minipy_core::containers::tuple::to_tuple;
use minipy_core::interpreter::code::Code;
use minipy_core::protocol::calls::optional_attribute;
use minipy_core::protocol::comparisons::{equal, hash};
use minipy_core::protocol::conversions::{index, length};
use minipy_core::protocol::iteration::iterate;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::values::{
    NONE, NOT_IMPLEMENTED, Tuple, boolean, new_str, new_tuple, pair, text_of,
};
use minipy_core::{error, getter, method};
use tracewright::{Frozen, Gc, Value, Vector, intern};

/// `CO_ITERABLE_COROUTINE`, the one flag that a program may change.
const AWAITABLE: i64 = 0x100;
pub(crate) const FUTURE_ANNOTATIONS: i64 = 0x100_0000;

fn flags(code: Gc<Code>) -> i64 {
    let compiled = code.compiled();
    let kind = match (code.is_async, code.is_generator) {
        (false, false) => 0,
        (false, true) => 0x20,
        (true, false) => 0x80,
        (true, true) => 0x200,
    };
    let optional = [
        (compiled.is_function, 0x3),
        (code.has_star_args, 0x4),
        (code.has_star_keywords, 0x8),
        (compiled.is_nested, 0x10),
        (compiled.string_annotations, FUTURE_ANNOTATIONS),
        (compiled.docstring.is_some(), 0x400_0000),
        (compiled.is_method, 0x800_0000),
        (code.is_awaitable.get(), AWAITABLE),
    ];
    kind + optional.into_iter().map(|(is_set, bits)| if is_set { bits } else { 0 }).sum::<i64>()
}

fn replace(code: Gc<Code>, changes: Keywords) -> PyResult<Gc<Code>> {
    let (mut compiled, mut file, mut new_flags) =
        (Rc::unwrap_or_clone(code.compiled()), code.file, flags(code));
    for (field, value) in changes.iter() {
        match field.as_bytes() {
            b"co_name" => compiled.name = text_of(from_argument(value)?),
            b"co_qualname" => compiled.qualified_name = text_of(from_argument(value)?),
            b"co_filename" => file = from_argument(value)?,
            b"co_firstlineno" => move_to_line(&mut compiled, index(value)?)?,
            b"co_varnames" if length(value)? as usize == variable_names(code).len() => {
                let (old, new) = (variable_names(code), to_tuple(value)?);
                for local in &mut compiled.locals {
                    let position = old.iter().position(|name| name == Value::object(intern(&local.name)));
                    if let Some(position) = position {
                        local.name = text_of(from_argument(new.get(position))?);
                    }
                }
            }
            b"co_flags" if index(value)? | AWAITABLE == new_flags | AWAITABLE => new_flags = index(value)?,
            name if !name.starts_with(b"co_") => {
                return Err(error!(
                    TypeError,
                    "replace() got an unexpected keyword argument '{}'",
                    text_of(field)
                ));
            }
            _ if optional_attribute(Value::object(code), &text_of(field))?.map(|old| equal(old, value))
                == Some(Ok(true)) => {}
            _ => {
                return Err(error!(NotImplementedError, "minipy cannot replace a code's {}", text_of(field)));
            }
        }
    }
    let copy = Code::new(Rc::new(compiled), file, code.globals);
    copy.is_awaitable.set(new_flags & AWAITABLE != 0);
    Ok(copy)
}

fn move_to_line(compiled: &mut minipy_compiler::Code, first: i64) -> PyResult<()> {
    let first = u32::try_from(first).map_err(|_| value_error("co_firstlineno must be a positive integer"))?;
    let old = std::mem::replace(&mut compiled.first_line, first);
    let lines =
        compiled.positions.iter_mut().flat_map(|position| [&mut position.line, &mut position.end_line]);
    lines.for_each(|line| *line = line.saturating_add(first).saturating_sub(old));
    Ok(())
}

/// For each run of instructions of one line: where it starts and ends, as `tb_lasti` counts, and the line.
fn lines(code: Gc<Code>) -> PyResult {
    let (runs, mut end) = (List::new(), 0);
    for run in code.compiled().positions.chunk_by(|a, b| a.line == b.line) {
        let start = end;
        end += 2 * run.len() as i64;
        runs.push(new_tuple(&[start, end, run[0].line.into()].map(Value::int)));
    }
    iterate(Value::object(runs))
}

/// As in CPython: the docstring, the literals and the code of inner functions.
fn constants(code: Gc<Code>) -> Tuple {
    let (compiled, all) = (code.compiled(), Vector::new());
    compiled.docstring.iter().for_each(|docstring| all.push(new_str(docstring)));
    code.constants.iter().for_each(|constant| all.push(constant));
    (0..compiled.children.len()).for_each(|child| all.push(Value::object(code.child(child as u16))));
    let gives_none = |it: &Instr| matches!(it, Instr::LoadNone { .. } | Instr::ReturnNone);
    compiled.instructions.iter().any(gives_none).then(|| all.push(NONE));
    all.to_frozen()
}

fn are_equal(code: Gc<Code>, other: Value) -> Value {
    other.downcast::<Code>().map_or(NOT_IMPLEMENTED, |other| {
        boolean(flags(code) == flags(other) && code.compiled() == other.compiled())
    })
}

fn positions(code: Gc<Code>) -> PyResult {
    let positions = &code.compiled().positions;
    iterate(Value::object(Frozen::from_fn(positions.len(), |at| {
        let place = positions[at];
        new_tuple(&[place.line, place.end_line, place.column, place.end_column].map(|n| Value::int(n.into())))
    })))
}

fn name_tuple<'a>(names: impl Iterator<Item = &'a String>) -> Tuple {
    let names: Vec<&String> = names.collect();
    Frozen::from_fn(names.len(), |at| Value::object(intern(shown_name(names[at]))))
}

fn variable_names(code: Gc<Code>) -> Tuple {
    let compiled = code.compiled();
    let parameters = usize::from(compiled.parameters.count());
    let locals = compiled.locals.iter().enumerate();
    let shown =
        locals.filter(|(at, local)| (*at < parameters || !local.is_cell) && !is_own_name(&local.name));
    name_tuple(shown.map(|(_, local)| &local.name))
}

fn describe(code: Gc<Code>) -> String {
    let (compiled, file) = (code.compiled(), text_of(code.file));
    let (name, line) = (&compiled.name, compiled.first_line);
    format!("<code object {name} at {:#x}, file \"{file}\", line {line}>", Gc::address(code))
}

type C = Gc<Code>;

pub(crate) const CODE: TypeDef = TypeDef::new(
    "code",
    &[
        method!("__repr__()", describe),
        method!("replace(**changes)", replace),
        method!("__replace__(**changes)", replace),
        method!("co_positions()", positions),
        getter!("co_names", |code: C| name_tuple(code.compiled().names.iter())),
        method!("co_lines()", lines),
        method!("__eq__(value, /)", are_equal),
        method!("__hash__()", |code: C| hash(pair(
            Value::object(code.name),
            Value::int(code.compiled().first_line.into())
        ))),
        getter!("co_consts", constants),
        getter!("co_stacksize", |code: C| i64::from(code.register_count - code.named_count)),
        getter!("co_nlocals", |code: C| variable_names(code).len()),
        getter!("co_name", |code: C| code.name),
        getter!("co_qualname", |code: C| code.compiled().qualified_name.clone()),
        getter!("co_filename", |code: C| code.file),
        getter!("co_firstlineno", |code: C| i64::from(code.compiled().first_line)),
        getter!("co_argcount", |code: C| i64::from(code.positional)),
        getter!("co_posonlyargcount", |code: C| i64::from(code.compiled().parameters.positional_only)),
        getter!("co_kwonlyargcount", |code: C| i64::from(code.keyword_only)),
        getter!("co_flags", flags),
        getter!("co_varnames", variable_names),
        getter!("co_freevars", |code: C| name_tuple(code.compiled().free_names.iter())),
        getter!("co_cellvars", |code: C| {
            let compiled = code.compiled();
            let cells = compiled.locals.iter().filter(|local| local.is_cell && !is_own_name(&local.name));
            name_tuple(cells.map(|local| &local.name))
        }),
    ],
);
