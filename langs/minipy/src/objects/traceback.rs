//! Tracebacks, and frame objects. An exception gains an entry for each frame that it reaches while unwinding.

use crate::interpreter::Code;
use crate::prelude::*;

#[derive(Object)]
#[object(family = family::TRACEBACK)]
pub(crate) struct Traceback {
    /// The frame that this one had called.
    pub next: Mut<Option<Gc<Traceback>>>,
    pub code: Gc<Code>,
    pub pc: u32,
}

impl Traceback {
    pub fn position(&self) -> minipy_compiler::Position {
        self.code.compiled().positions[self.pc as usize]
    }
}

/// A picture of a frame at one moment: its place and its callers, but not its variables.
#[derive(Object)]
#[object(family = family::FRAME)]
pub(crate) struct FrameView {
    code: Gc<Code>,
    pc: u32,
    back: Option<Gc<FrameView>>,
}

impl FrameView {
    pub fn new(code: Gc<Code>, pc: u32, back: Option<Gc<FrameView>>) -> Gc<FrameView> {
        new!(FrameView { code: code, pc: pc, back: back })
    }

    fn line(&self) -> i64 {
        self.code.compiled().positions[self.pc as usize].line.into()
    }
}

/// `sys._getframe`.
pub(crate) fn current_frame(depth: Option<i64>) -> PyResult<Gc<FrameView>> {
    let depth = usize::try_from(depth.unwrap_or(0)).unwrap_or(0);
    // The calls in progress keep these alive.
    let frames: Vec<(Value, u32)> = callers().skip(depth).collect();
    let link = |back, (code, pc): (Value, u32)| Some(FrameView::new(code.downcast()?, pc, back));
    frames.into_iter().rev().fold(None, link).ok_or_else(|| value_error("call stack is not deep enough"))
}

fn variables(frame: Gc<FrameView>) -> PyResult {
    let compiled = frame.code.compiled();
    if compiled.is_function || compiled.has_namespace {
        return call1(library("_sys", "FrameLocalsProxy")?, Value::object(frame.code));
    }
    Ok(Value::object(namespace_dict(frame.code.globals)))
}

fn optional_entry(value: Value) -> PyResult<Option<Gc<Traceback>>> {
    if value != NONE && !value.is::<Traceback>() {
        return Err(type_error_about("expected traceback object or None, got '{}'", value));
    }
    Ok(value.downcast())
}

fn set_next(entry: Gc<Traceback>, next: Value) -> PyResult<()> {
    let next = optional_entry(next)?;
    if std::iter::successors(next, |later| later.next.get()).any(|later| later == entry) {
        return Err(value_error("traceback loop detected"));
    }
    entry.next.set(next);
    Ok(())
}

/// The position is the frame's, as a traceback has no other.
fn construct_entry(next: Value, frame: Gc<FrameView>, _offset: i64, _line: i64) -> PyResult<Gc<Traceback>> {
    let next = optional_entry(next)?;
    Ok(new!(Traceback { next: next, code: frame.code, pc: frame.pc }))
}

type T = Gc<Traceback>;
type F = Gc<FrameView>;

pub(crate) const TRACEBACK: TypeDef = TypeDef::new(
    "traceback",
    &[
        constructor!("traceback(tb_next, tb_frame, tb_lasti, tb_lineno)", construct_entry),
        getter!("tb_next", |t: T| or_none(t.next.get()), set_next),
        getter!("tb_lineno", |t: T| i64::from(t.position().line)),
        // Libraries halve it to index `co_positions()`.
        getter!("tb_lasti", |t: T| 2 * i64::from(t.pc)),
        getter!("tb_frame", |t: T| FrameView::new(t.code, t.pc, None)),
    ],
);

pub(crate) const FRAME: TypeDef = TypeDef::new(
    "frame",
    &[
        method!("__repr__()", |f: F| {
            let (file, name) = (text_of(f.code.file), text_of(f.code.name));
            format!("<frame at {:#x}, file '{file}', line {}, code {name}>", Gc::address(f), f.line())
        }),
        // It holds no variables to drop.
        method!("clear()", |_: F| ()),
        getter!("f_code", |f: F| f.code),
        getter!("f_lineno", |f: F| f.line()),
        getter!("f_lasti", |f: F| 2 * i64::from(f.pc)),
        getter!("f_back", |f: F| or_none(f.back)),
        getter!("f_locals", variables),
        getter!("f_globals", |f: F| namespace_dict(f.code.globals)),
        getter!("f_builtins", |f: F| namespace_dict(f.code.globals.fallback().unwrap_or(vm().builtins))),
        getter!("f_trace", |_: F| NONE),
    ],
);
