//! Tracebacks. An exception gains an entry for each frame that it reaches while unwinding.

use crate::interpreter::Code;
use crate::prelude::*;

#[derive(Object)]
#[object(family = family::TRACEBACK)]
pub(crate) struct Traceback {
    /// The frame that this one had called.
    pub next: Option<Gc<Traceback>>,
    pub code: Gc<Code>,
    pub pc: u32,
}

impl Traceback {
    pub fn position(&self) -> minipy_compiler::Position {
        self.code.compiled().positions[self.pc as usize]
    }
}

/// What a traceback knows of a frame: its place, but not its variables.
#[derive(Object)]
#[object(family = family::FRAME)]
pub(crate) struct FrameView {
    entry: Gc<Traceback>,
}

type T = Gc<Traceback>;

pub(crate) const TRACEBACK: TypeDef = TypeDef::new(
    "traceback",
    &[
        getter!("tb_next", |t: T| or_none(t.next)),
        getter!("tb_lineno", |t: T| i64::from(t.position().line)),
        getter!("tb_frame", |t: T| new!(FrameView { entry: t })),
    ],
);

pub(crate) const FRAME: TypeDef = TypeDef::new(
    "frame",
    &[
        getter!("f_code", |f: Gc<FrameView>| f.entry.code),
        getter!("f_lineno", |f: Gc<FrameView>| i64::from(f.entry.position().line)),
        getter!("f_globals", |f: Gc<FrameView>| namespace_dict(f.entry.code.globals)),
    ],
);
