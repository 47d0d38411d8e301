//! Code objects that a program makes from others: by `replace`, or by passing their attributes to the constructor.

use std::rc::Rc;

use minipy_compiler::Child;
use minipy_core::containers::tuple::to_tuple;
use minipy_core::error;
use minipy_core::interpreter::code::{Code, constant_of};
use minipy_core::protocol::calls::optional_attribute;
use minipy_core::protocol::comparisons::equal;
use minipy_core::protocol::conversions::{index, length};
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::{PyResult, type_error, value_error};
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::state::vm;
use minipy_core::runtime::values::{Tuple, text_of};
use minipy_core::text::bytes::Bytes;
use tracewright::{Args, Gc, Value, intern};

use super::code::{AWAITABLE, constants, flags, variable_names};

/// The constructor's parameters.
const FIELDS: [&str; 18] = [
    "co_argcount",
    "co_posonlyargcount",
    "co_kwonlyargcount",
    "co_nlocals",
    "co_stacksize",
    "co_flags",
    "co_code",
    "co_consts",
    "co_names",
    "co_varnames",
    "co_filename",
    "co_name",
    "co_qualname",
    "co_firstlineno",
    "co_linetable",
    "co_exceptiontable",
    "co_freevars",
    "co_cellvars",
];
const LINE_TABLE: usize = 14;
const DEEPEST_CONSTANT: usize = 200;

/// The line table is an image of the whole code, so the other arguments are changes to that.
pub(super) fn construct(arguments: Args) -> PyResult<Gc<Code>> {
    if !(FIELDS.len() - 2..=FIELDS.len()).contains(&arguments.len()) {
        return Err(type_error("code expected 16 to 18 arguments"));
    }
    let table: Gc<Bytes> = from_argument(arguments.get(LINE_TABLE))?;
    let compiled =
        minipy_compiler::Code::from_sealed_image(table.data.as_bytes().to_vec(), &[]).ok_or_else(|| {
            error!(
                NotImplementedError,
                "minipy can make a code object only from the attributes of one of its own"
            )
        })?;
    let changes = FIELDS.into_iter().map(String::from).zip(arguments.iter());
    changed(Code::new(compiled, intern(""), vm().builtins), changes)
}

pub(super) fn replace(code: Gc<Code>, changes: Keywords) -> PyResult<Gc<Code>> {
    changed(code, changes.iter().map(|(field, value)| (text_of(field), value)))
}

fn changed(code: Gc<Code>, changes: impl Iterator<Item = (String, Value)>) -> PyResult<Gc<Code>> {
    let (mut compiled, mut file, mut new_flags) =
        (Rc::unwrap_or_clone(code.compiled()), code.file, flags(code));
    for (field, value) in changes {
        let has_length = |count: usize| PyResult::Ok(length(value)? as usize == count);
        match field.as_str() {
            "co_name" => compiled.name = text_of(from_argument(value)?),
            "co_qualname" => compiled.qualified_name = text_of(from_argument(value)?),
            "co_filename" => file = from_argument(value)?,
            "co_firstlineno" => move_to_line(&mut compiled, index(value)?)?,
            "co_varnames" if has_length(variable_names(code).len())? => {
                let (old, new) = (variable_names(code), to_tuple(value)?);
                for local in &mut compiled.locals {
                    let position = old.iter().position(|name| name == Value::object(intern(&local.name)));
                    if let Some(position) = position {
                        local.name = text_of(from_argument(new.get(position))?);
                    }
                }
            }
            "co_names" if has_length(compiled.names.len())? => {
                let names = to_tuple(value)?.iter().map(|name| from_argument(name).map(text_of));
                compiled.names = names.collect::<PyResult<_>>()?;
            }
            "co_consts" if has_length(constants(code).len())? => {
                set_constants(&mut compiled, code, to_tuple(value)?)?
            }
            "co_flags" if index(value)? | AWAITABLE == new_flags | AWAITABLE => new_flags = index(value)?,
            name if !name.starts_with("co_") => {
                return Err(error!(TypeError, "replace() got an unexpected keyword argument '{field}'"));
            }
            _ if optional_attribute(Value::object(code), &field)?.map(|old| equal(old, value))
                == Some(Ok(true)) => {}
            _ => return Err(error!(NotImplementedError, "minipy cannot replace a code's {field}")),
        }
    }
    let copy = Code::new(Rc::new(compiled), file, code.globals);
    copy.is_awaitable.set(new_flags & AWAITABLE != 0);
    Ok(copy)
}

/// Instructions rely on the names of keywords, and on what an inner function takes and closes over.
fn set_constants(compiled: &mut minipy_compiler::Code, code: Gc<Code>, given: Tuple) -> PyResult<()> {
    let refusal = || {
        error!(
            NotImplementedError,
            "minipy can replace a constant only by a literal, and code only by its like"
        )
    };
    let first = usize::from(compiled.docstring.is_some());
    let first_child = first + compiled.constants.len();
    for (at, (old, new)) in constants(code).iter().zip(given.iter()).enumerate() {
        if old == new {
            continue;
        }
        if at < first {
            compiled.docstring = Some(text_of(from_argument(new)?));
        } else if at < first_child {
            let constant = constant_of(new, DEEPEST_CONSTANT).ok_or_else(refusal)?;
            if constant != compiled.constants[at - first] && !compiled.is_plain_constant(at - first) {
                return Err(refusal());
            }
            compiled.constants[at - first] = constant;
        } else {
            let [old, new] = [old, new].map(|it| it.downcast::<Code>().map(|code| code.compiled()));
            let outside = |it: &minipy_compiler::Code| (it.parameters, it.free_names.len(), it.has_namespace);
            let (_, new) =
                old.zip(new).filter(|(old, new)| outside(old) == outside(new)).ok_or_else(refusal)?;
            compiled.children[at - first_child] = Child::from(new);
        }
    }
    Ok(())
}

fn move_to_line(compiled: &mut minipy_compiler::Code, first: i64) -> PyResult<()> {
    let first = u32::try_from(first).map_err(|_| value_error("co_firstlineno must be a positive integer"))?;
    let old = std::mem::replace(&mut compiled.first_line, first);
    let lines =
        compiled.positions.iter_mut().flat_map(|position| [&mut position.line, &mut position.end_line]);
    lines.for_each(|line| *line = line.saturating_add(first).saturating_sub(old));
    Ok(())
}
