//! The stack of calls beneath a greenlet.

use minipy_core::containers::trie::Trie;
use minipy_core::objects::context::Context;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::frame::shown_frame_of;
use minipy_core::protocol::calls::call0;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, memory_error, new_error};
use minipy_core::runtime::state::vm;
use minipy_core::runtime::values::{NONE, or_none};
use minipy_core::threads::strand::Strand;
use minipy_core::{error, getter, method};
use tracewright::{Fiber, FiberError, Gc, Mut, Object, Resumed, Value, new, opaque, traced};

use crate::catalogue;

#[derive(Object)]
#[object(family = catalogue::FIBER)]
pub(super) struct Runner {
    /// There is none for a thread's own stack.
    fiber: Mut<Option<Gc<Fiber>>>,
    function: Value,
    /// There is none before it starts.
    strand: Mut<Option<Gc<Strand>>>,
    first_context: Mut<Option<Gc<Context>>>,
}

type F = Gc<Runner>;

pub(crate) const FIBER: TypeDef = TypeDef::new(
    "fiber",
    &[
        method!("resume()", traced resume(this)),
        getter!("frame", |this: F| or_none(this.strand.get().and_then(shown_frame_of))),
        getter!(
            "context",
            |this: F| or_none(this.strand.get().map(|it| it.context()).or(this.first_context.get())),
            set_context
        ),
    ],
)
.module("_threads");

fn new_runner(function: Value, strand: Option<Gc<Strand>>) -> PyResult<F> {
    class_on_demand(catalogue::FIBER)?;
    Ok(new!(Runner { fiber: None, function, strand, first_context: None }))
}

/// It will call the function, and the exception of that comes out of `resume`.
pub(super) fn new_fiber(function: Value) -> PyResult<F> {
    fn run(this: Value, _: Value) -> Value {
        let this: F = this.downcast().expect("it is given its runner");
        this.strand.set(Some(vm().strand.get()));
        this.first_context.get().inspect(|&context| vm().strand.get().set_context(context));
        call0(this.function).map_or_else(Value::object, |_| NONE)
    }

    let this = new_runner(function, None)?;
    this.fiber.set(Some(Fiber::new(run, Value::object(this))));
    Ok(this)
}

/// One that stands for the running stack, and cannot be resumed.
pub(super) fn running_fiber() -> PyResult<F> {
    new_runner(NONE, Some(vm().strand.get()))
}

fn set_context(this: F, context: Value) {
    let context = context.downcast().unwrap_or_else(|| Context::new(Trie::new()));
    match this.strand.get() {
        Some(strand) => strand.set_context(context),
        None => this.first_context.set(Some(context)),
    }
}

#[opaque]
fn resume(this: F) -> PyResult<()> {
    match this.fiber.get().map_or(Err(FiberError::Running), |fiber| fiber.resume(NONE)) {
        Ok(Resumed::Suspended(_)) => Ok(()),
        Ok(Resumed::Finished(outcome)) => outcome.downcast::<Exception>().map_or(Ok(()), Err),
        Err(FiberError::OutOfMemory) => Err(memory_error()),
        Err(refusal) => Err(error!(RuntimeError, "{refusal}")),
    }
}

/// Tells whether the fiber was resumed by the program, and not because nothing could resume it any more.
#[traced]
pub(super) fn suspend() -> PyResult<bool> {
    match Fiber::suspend(NONE) {
        Ok(_) => Ok(true),
        Err(FiberError::Abandoned) => Ok(false),
        Err(_) => Err(new_error(Exc::RuntimeError, "no fiber is running")),
    }
}
