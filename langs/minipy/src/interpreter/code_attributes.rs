//! What Python sees of a code object.

use std::rc::Rc;

use super::Code;
use crate::prelude::*;

/// `CO_ITERABLE_COROUTINE`, the one flag that a program may change.
const AWAITABLE: i64 = 0x100;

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
        (compiled.qualified_name.contains("<locals>"), 0x10),
        (code.is_awaitable.get(), AWAITABLE),
    ];
    kind + optional.into_iter().map(|(is_set, bits)| if is_set { bits } else { 0 }).sum::<i64>()
}

fn replace(code: Gc<Code>, changes: Keywords) -> PyResult<Gc<Code>> {
    let (mut compiled, mut file, mut new_flags) = (code.compiled().clone(), code.file, flags(code));
    for (field, value) in changes.iter() {
        match field.as_bytes() {
            b"co_name" => compiled.name = text_of(from_argument(value)?),
            b"co_qualname" => compiled.qualified_name = text_of(from_argument(value)?),
            b"co_filename" => file = from_argument(value)?,
            b"co_flags" if index(value)? | AWAITABLE == new_flags | AWAITABLE => new_flags = index(value)?,
            _ => {
                return Err(error!(NotImplementedError, "minipy cannot replace a code's {}", text_of(field)));
            }
        }
    }
    let copy = Code::new(Rc::new(compiled), file, code.globals);
    copy.is_awaitable.set(new_flags & AWAITABLE != 0);
    Ok(copy)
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
    Frozen::from_fn(names.len(), |at| new_str(names[at]))
}

fn variable_names(code: Gc<Code>) -> Tuple {
    let parameters = usize::from(code.compiled().parameters.count());
    let locals = code.compiled().locals.iter().enumerate();
    let shown =
        locals.filter(|(at, local)| (*at < parameters || !local.is_cell) && !local.name.starts_with('.'));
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
        getter!("co_consts", |code: C| code.constants),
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
            name_tuple(code.compiled().locals.iter().filter(|local| local.is_cell).map(|local| &local.name))
        }),
    ],
);
