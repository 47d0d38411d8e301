//! What Python sees of a code object.

use minipy_compiler::{Handler, Instr, Subject, Unit, is_own_name, shown_name};
use minipy_core::containers::list::List;
use minipy_core::interpreter::code::Code;
use minipy_core::protocol::comparisons::hash;
use minipy_core::protocol::iteration::iterate;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::values::{
    NONE, NOT_IMPLEMENTED, Tuple, boolean, new_str, new_tuple, pair, text_of,
};
use minipy_core::text::bytes::new_bytes;
use minipy_core::{constructor, getter, method};
use tracewright::{Frozen, Gc, Str, Value, Vector, intern, traced};

use super::code_copies::{construct, replace};

/// `CO_ITERABLE_COROUTINE`, the one flag that a program may change.
pub(super) const AWAITABLE: i64 = 0x100;
pub(crate) const FUTURE_ANNOTATIONS: i64 = 0x100_0000;

pub(super) fn flags(code: Gc<Code>) -> i64 {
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

/// For each run of units of one line: where it starts and ends in `co_code`, and the line.
fn lines(code: Gc<Code>) -> PyResult {
    let line =
        |unit: &Unit| if unit.position.is_implied { NONE } else { Value::int(unit.position.line.into()) };
    let (runs, mut end) = (List::new(), 0);
    for run in code.compiled().units().chunk_by(|a, b| line(a) == line(b)) {
        let start = end;
        end += 2 * run.len() as i64;
        runs.push(new_tuple(&[Value::int(start), Value::int(end), line(&run[0])]));
    }
    iterate(Value::object(runs))
}

/// For each conditional jump: its offset, and those of its two ways.
fn branches(code: Gc<Code>) -> PyResult {
    let (all, marks) = (List::new(), code.watch().marks);
    for (pc, instruction) in code.instructions.iter().enumerate() {
        if let Some(target) =
            instruction.target(pc).filter(|_| !matches!(instruction, Instr::Jump { .. } | Instr::Loop { .. }))
        {
            all.push(new_tuple(&[pc, pc + 1, target].map(|pc| Value::int(marks.get(pc).offset.into()))));
        }
    }
    iterate(Value::object(all))
}

/// What `lib/dis.py` shows of each instruction: its offset, its operands as text, the kind of its subject, and that.
fn listing(code: Gc<Code>) -> Tuple {
    let (compiled, marks) = (code.compiled(), code.watch().marks);
    Frozen::from_fn(compiled.instructions.len(), |pc| {
        let (kind, subject) = match (compiled.instructions[pc], compiled.subject(pc)) {
            (_, Some(Subject::Constant(index))) => ("constant", code.constants.get(index)),
            (_, Some(Subject::Name(index))) => ("name", Value::object(code.names.get(index))),
            (_, Some(Subject::Free(index))) => ("name", new_str(shown_name(&compiled.free_names[index]))),
            (_, Some(Subject::Child(index))) => ("constant", Value::object(code.child(index as u16))),
            (_, Some(Subject::Target(pc))) => ("target", Value::int(marks.get(pc).offset.into())),
            (Instr::LoadInt { value, .. }, _) => ("constant", Value::int(value.into())),
            _ => ("", NONE),
        };
        let text = format!("{:?}", compiled.instructions[pc]);
        let operands = text.split_once(" { ").map_or("", |parts| parts.1.trim_end_matches(" }"));
        new_tuple(&[Value::int(marks.get(pc).offset.into()), new_str(operands), new_str(kind), subject])
    })
}

/// For each range that has a handler: where it starts and ends, and where that is.
fn handlers(code: Gc<Code>) -> Tuple {
    let compiled = code.compiled();
    let offsets: Vec<u32> = compiled.offsets().collect();
    Frozen::from_fn(compiled.handlers.len(), |at| {
        let Handler { start, end, target, .. } = compiled.handlers[at];
        new_tuple(&[start, end, target].map(|pc| Value::int(offsets[pc as usize].into())))
    })
}

#[traced]
fn file_of(code: Gc<Code>) -> Gc<Str> {
    code.file
}

#[traced]
fn name_of(code: Gc<Code>) -> Gc<Str> {
    code.name
}

#[traced]
fn first_line_of(code: Gc<Code>) -> i64 {
    code.first_line as i64
}

#[traced]
fn bytes_of(code: Gc<Code>) -> Value {
    code.unit_bytes()
}

/// As in CPython: the docstring, the literals and the code of inner functions.
pub(super) fn constants(code: Gc<Code>) -> Tuple {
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
    let units = code.compiled().units();
    iterate(Value::object(Frozen::from_fn(units.len(), |at| {
        let place = units[at].position;
        new_tuple(&[place.line, place.end_line, place.column, place.end_column].map(|n| Value::int(n.into())))
    })))
}

fn name_tuple<'a>(names: impl Iterator<Item = &'a String>) -> Tuple {
    let names: Vec<&String> = names.collect();
    Frozen::from_fn(names.len(), |at| Value::object(intern(shown_name(names[at]))))
}

pub(super) fn variable_names(code: Gc<Code>) -> Tuple {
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
        constructor!("code(*args)", construct),
        method!("__repr__()", describe),
        method!("replace(**changes)", replace),
        method!("__replace__(**changes)", replace),
        method!("co_positions()", positions),
        getter!("co_names", |code: C| name_tuple(code.compiled().names.iter())),
        method!("co_lines()", lines),
        method!("co_branches()", branches),
        method!("_listing()", listing),
        method!("_handlers()", handlers),
        getter!("co_code", traced bytes_of(code)),
        getter!("co_linetable", |code: C| new_bytes(&code.compiled().to_sealed_image(&[]))),
        getter!("co_exceptiontable", |_: C| new_bytes(&[])),
        method!("__eq__(value, /)", are_equal),
        method!("__hash__()", |code: C| hash(pair(
            Value::object(code.name),
            Value::int(code.compiled().first_line.into())
        ))),
        getter!("co_consts", constants),
        getter!("co_stacksize", |code: C| i64::from(code.register_count - code.named_count)),
        getter!("co_nlocals", |code: C| variable_names(code).len()),
        getter!("co_name", traced name_of(code)),
        getter!("co_qualname", |code: C| code.compiled().qualified_name.clone()),
        getter!("co_filename", traced file_of(code)),
        getter!("co_firstlineno", traced first_line_of(code)),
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
