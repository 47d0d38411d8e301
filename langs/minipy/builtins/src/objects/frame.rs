//! What Python sees of a frame.

use minipy_core::interpreter::code::Code;
use minipy_core::interpreter::hidden::Running;
use minipy_core::objects::frame::{FrameView, innermost_frame, locals_of};
use minipy_core::protocol::calls::call1;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error, value_error};
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::load::{builtins_of, globals_object};
use minipy_core::runtime::state::vm;
use minipy_core::runtime::values::{NONE, as_bool, or_none, repr_text, text_of};
use minipy_core::{getter, method};
use tracewright::{Gc, Value, traced};

/// `sys._getframe`.
pub fn current_frame(depth: Option<i64>) -> PyResult<Gc<FrameView>> {
    let depth = usize::try_from(depth.unwrap_or(0)).unwrap_or(0);
    let mut frames = std::iter::successors(innermost_frame(), |view| view.shown_caller());
    frames.nth(depth).ok_or_else(|| value_error("call stack is not deep enough"))
}

/// What `locals()` gives in a running call.
pub(crate) fn locals_in(running: Running) -> PyResult {
    match vm().frame.get().filter(|view| view.depth() == running.call.depth) {
        Some(view) => view.locals(),
        None => locals_of(running.code, running.variables(), running.closure()),
    }
}

fn variables(frame: Gc<FrameView>) -> PyResult {
    if frame.code.is_function {
        return call1(library("_frames", "FrameLocalsProxy")?, Value::object(frame));
    }
    frame.locals()
}

fn set_line(frame: F, line: Value) -> PyResult<()> {
    let line = line.as_int().ok_or_else(|| value_error("lineno must be an integer"))?;
    frame.leap_to(line.clamp(0, u32::MAX.into()) as u32)
}

fn switch_from(value: Value) -> PyResult<bool> {
    as_bool(value).ok_or_else(|| type_error("attribute value type must be bool"))
}

#[traced]
fn code_of(frame: F) -> Gc<Code> {
    frame.code
}

#[traced]
fn line_of(frame: F) -> i64 {
    frame.line()
}

#[traced]
fn offset_of(frame: F) -> i64 {
    frame.offset()
}

type F = Gc<FrameView>;

pub const FRAME: TypeDef = TypeDef::new(
    "frame",
    &[
        method!("__repr__()", |f: F| {
            let (file, name) = (repr_text(Value::object(f.code.file))?, text_of(f.code.name));
            PyResult::Ok(format!(
                "<frame at {:#x}, file {file}, line {}, code {name}>",
                Gc::address(f),
                f.line()
            ))
        }),
        method!("clear()", |f: F| f.clear()),
        getter!("f_code", traced code_of(frame)),
        getter!("f_lineno", traced line_of(frame), set_line),
        getter!("f_lasti", traced offset_of(frame)),
        getter!("f_back", |f: F| or_none(f.back())),
        getter!("f_generator", |f: F| f.owner().unwrap_or(NONE)),
        getter!("f_locals", variables),
        getter!("f_globals", |f: F| globals_object(f.code.globals)),
        getter!("f_builtins", |f: F| builtins_of(f.code.globals)),
        getter!("f_trace", |f: F| f.tracer.get(), |f: F, tracer: Value| f.tracer.set(tracer)),
        getter!("f_trace_lines", |f: F| f.traces_lines.get(), |f: F, is_on: Value| {
            switch_from(is_on).map(|is_on| f.traces_lines.set(is_on))
        }),
        getter!("f_trace_opcodes", |f: F| f.traces_instructions.get(), |f: F, is_on: Value| {
            switch_from(is_on).map(|is_on| f.trace_instructions(is_on))
        }),
        // These three are for `lib/_frames.py`.
        method!("_locals()", |f: F| f.locals()),
        method!("_extras()", |f: F| f.extras()),
        method!("_assign(name, value, /)", |f: F, name: Value, value: Value| f.assign(name, value)),
    ],
);
