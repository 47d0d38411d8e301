//! The methods of coroutines.

use minipy_core::objects::coroutine::{Coroutine, note_start};
use minipy_core::objects::generator::Generator;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::lazy::GENERIC;
use minipy_core::runtime::state::vm;
use minipy_core::runtime::values::{NONE, or_none};
use minipy_core::{getter, method};
use tracewright::{Gc, Object, Str, Value, new, traced};

use crate::objects::generator::{send_to_generator, throw_at_generator};

/// What a coroutine's `__await__` gives.
#[derive(Object)]
#[object(family = family::COROUTINE_WRAPPER)]
struct CoroutineWrapper {
    generator: Gc<Generator>,
}

pub fn set_origin_depth(depth: i64) -> PyResult<()> {
    vm().origin_depth.set(depth.try_into().map_err(|_| value_error("depth must be >= 0"))?);
    Ok(())
}

#[traced]
fn send_to_coroutine(coroutine: Gc<Coroutine>, sent: Value) -> PyResult {
    if sent == NONE {
        note_start(coroutine);
    }
    send_to_generator(coroutine.generator, sent)
}

type C = Gc<Coroutine>;
type W = Gc<CoroutineWrapper>;
type Optional = Option<Value>;

pub(crate) const COROUTINE: TypeDef = TypeDef::new(
    "coroutine",
    &[
        GENERIC,
        method!("send(value, /)", traced send_to_coroutine(coroutine, value)),
        method!("throw(typ, val=, tb=, /)", |c: C, raised: Value, value: Optional, traceback: Optional| {
            throw_at_generator(c.generator, raised, value, traceback)
        }),
        method!("close()", |c: C| c.generator.close()),
        method!("__await__()", |c: C| new!(CoroutineWrapper { generator: c.generator })),
        method!("__repr__()", |c: C| c.generator.describe(Value::object(c))),
        getter!("__name__", |c: C| c.generator.name(), |c: C, name: Gc<Str>| c
            .generator
            .rename(Some(name), None)),
        getter!("__qualname__", |c: C| c.generator.qualified_name(), |c: C, name: Gc<Str>| {
            c.generator.rename(None, Some(name))
        }),
        getter!("cr_code", |c: C| c.generator.code),
        getter!("cr_frame", |c: C| or_none(c.generator.frame())),
        getter!("cr_running", |c: C| c.generator.is_running()),
        getter!("cr_suspended", |c: C| c.generator.is_suspended()),
        getter!("cr_await", |c: C| c.generator.delegate().unwrap_or(NONE)),
        getter!("cr_origin", |c: C| c.origin),
    ],
);

pub(crate) const COROUTINE_WRAPPER: TypeDef = TypeDef::new(
    "coroutine_wrapper",
    &[
        method!("__iter__()", |this: Value| this),
        method!("__next__()", |w: W| send_to_generator(w.generator, NONE)),
        method!("send(value, /)", |w: W, sent: Value| send_to_generator(w.generator, sent)),
        method!("throw(typ, val=, tb=, /)", |w: W, raised: Value, value: Optional, traceback: Optional| {
            throw_at_generator(w.generator, raised, value, traceback)
        }),
        method!("close()", |w: W| w.generator.close()),
    ],
);
