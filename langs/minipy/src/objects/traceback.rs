//! Tracebacks. An exception gains an entry for each frame that it reaches while unwinding.

use crate::interpreter::Code;
use crate::prelude::*;

#[derive(Object)]
#[object(family = family::TRACEBACK)]
pub(crate) struct Traceback {
    /// The frame that this one had called.
    pub next: Mut<Option<Gc<Traceback>>>,
    pub code: Gc<Code>,
    pub pc: u32,
    /// A [`FrameView`], a [`Claim`], the tuple of the named registers as the frame was left, or empty.
    pub frame: Mut<Value>,
}

/// What a program gave the constructor.
#[derive(Object)]
struct Claim {
    frame: Gc<FrameView>,
    offset: i64,
    line: i64,
}

impl Traceback {
    pub fn position(&self) -> minipy_compiler::Position {
        self.code.compiled().positions[self.pc as usize]
    }

    fn claim(&self) -> Option<Gc<Claim>> {
        self.frame.get().downcast()
    }

    /// `caller` is the frame of the entry before it, if that is known.
    fn frame(&self, caller: Option<Gc<FrameView>>) -> Gc<FrameView> {
        let held = self.frame.get();
        held.downcast().or(self.claim().map(|claim| claim.frame)).unwrap_or_else(|| {
            // The frame that is handling an exception is still running.
            let handled = vm().handled.get().downcast::<Exception>().and_then(|error| error.traceback.get());
            let running =
                (handled == Some(Gc::of(self)) && held.is_empty()).then(|| running_frame_of(self.code));
            let view = running.flatten().unwrap_or_else(|| {
                let view = FrameView::detached(self.code, self.pc, caller);
                view.keep(held.downcast().unwrap_or(empty_tuple()), empty_tuple());
                view
            });
            self.frame.set(Value::object(view));
            view
        })
    }
}

/// Ties the exception's latest entry to the innermost frame.
#[opaque]
#[cold]
pub(crate) fn attach_frame(error: Gc<Exception>) {
    if let (Some(entry), Some(view)) = (error.traceback.get(), innermost_frame()) {
        entry.frame.set(Value::object(view));
    }
}

/// Leaves a frame's variables with its entry, as the exception leaves the frame.
#[opaque(writes(Traceback::frame))]
#[inline(never)]
pub(crate) fn keep_variables(error: Gc<Exception>, code: Gc<Code>, registers: Args) {
    // What filled the heap must be free to go.
    let is_wanted = !registers.is_empty() && error.class.get() != exception_class(Exc::MemoryError);
    if let Some(entry) =
        error.traceback.get().filter(|it| is_wanted && it.code == code && it.frame.get().is_empty())
    {
        entry.frame.set(Value::object(Frozen::of(registers)));
    }
}

fn optional_entry(value: Value) -> PyResult<Option<Gc<Traceback>>> {
    if value != NONE && !value.is::<Traceback>() {
        return Err(type_error_about("expected traceback object or None, got '{}'", value));
    }
    Ok(value.downcast())
}

fn next_of(entry: Gc<Traceback>) -> Value {
    if let (Some(next), Some(caller)) = (entry.next.get(), entry.frame.get().downcast()) {
        next.frame(Some(caller));
    }
    or_none(entry.next.get())
}

fn set_next(entry: Gc<Traceback>, next: Value) -> PyResult<()> {
    let next = optional_entry(next)?;
    if std::iter::successors(next, |later| later.next.get()).any(|later| later == entry) {
        return Err(value_error("traceback loop detected"));
    }
    entry.next.set(next);
    Ok(())
}

fn construct_entry(next: Value, frame: Gc<FrameView>, offset: i64, line: i64) -> PyResult<Gc<Traceback>> {
    let pc = u32::try_from(offset / 2).ok().filter(|&pc| (pc as usize) < frame.code.instructions.len());
    let claim = Value::object(new!(Claim { frame: frame, offset: offset, line: line }));
    Ok(new!(Traceback { next: optional_entry(next)?, code: frame.code, pc: pc.unwrap_or(0), frame: claim }))
}

type T = Gc<Traceback>;

pub(crate) const TRACEBACK: TypeDef = TypeDef::new(
    "traceback",
    &[
        constructor!("traceback(tb_next, tb_frame, tb_lasti, tb_lineno)", construct_entry),
        method!("__dir__()", |_: T| crate::modules::sys::string_list([
            "tb_frame",
            "tb_next",
            "tb_lasti",
            "tb_lineno"
        ])),
        getter!("tb_next", next_of, set_next),
        getter!("tb_lineno", |t: T| t.claim().map_or(t.position().line.into(), |claim| claim.line)),
        // Libraries halve it to index `co_positions()`.
        getter!("tb_lasti", |t: T| t.claim().map_or(2 * i64::from(t.pc), |claim| claim.offset)),
        getter!("tb_frame", |t: T| t.frame(None)),
    ],
);
