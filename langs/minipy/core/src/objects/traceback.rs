//! Tracebacks. An exception gains an entry for each frame that it reaches while unwinding.

use tracewright::{Gc, Mut, Object};

use crate::objects::frame::FrameView;
use crate::runtime::family;

#[derive(Object)]
#[object(family = family::TRACEBACK)]
pub struct Traceback {
    /// The frame that this one had called.
    pub next: Mut<Option<Gc<Traceback>>>,
    pub frame: Gc<FrameView>,
    pub pc: u32,
    pub claim: Option<Gc<Claim>>,
}

/// What a program gave the constructor.
#[derive(Object)]
pub struct Claim {
    pub offset: i64,
    pub line: i64,
}

impl Traceback {
    pub fn position(&self) -> minipy_compiler::Position {
        self.frame.code.compiled().positions[self.pc as usize]
    }
}
