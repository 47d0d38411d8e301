//! What Python sees of a frame.

use minipy_core::interpreter::hidden::Running;
use minipy_core::objects::frame::{FrameView, innermost_frame, locals_of};
use minipy_core::protocol::calls::call1;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::load::{builtins_of, globals_object};
use minipy_core::runtime::state::vm;
use minipy_core::runtime::values::{NONE, or_none, repr_text, text_of};
use minipy_core::{error, getter, method};
use tracewright::{Gc, Value};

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

fn refuse_tracing(_: F, hook: Value) -> PyResult<()> {
    if hook == NONE {
        Ok(())
    } else {
        Err(error!(NotImplementedError, "minipy does not support tracing a frame"))
    }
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
        getter!("f_code", |f: F| f.code),
        getter!("f_lineno", |f: F| f.line()),
        getter!("f_lasti", |f: F| 2 * i64::from(f.pc().unwrap_or(0))),
        getter!("f_back", |f: F| or_none(f.back())),
        getter!("f_generator", |f: F| f.owner().unwrap_or(NONE)),
        getter!("f_locals", variables),
        getter!("f_globals", |f: F| globals_object(f.code.globals)),
        getter!("f_builtins", |f: F| builtins_of(f.code.globals)),
        getter!("f_trace", |_: F| NONE, refuse_tracing),
        // These three are for `lib/_frames.py`.
        method!("_locals()", |f: F| f.locals()),
        method!("_extras()", |f: F| f.extras()),
        method!("_assign(name, value, /)", |f: F, name: Value, value: Value| f.assign(name, value)),
    ],
);
