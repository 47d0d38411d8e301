//! The module `_threads`, on which `_thread`, `_queue` and `greenlet` are written in Python.

pub(crate) mod fibers;
pub(crate) mod locks;

use std::ffi::CString;
use std::time::Duration;

use minipy_core::buffers::access::BytesLike;
use minipy_core::containers::dict::Dict;
use minipy_core::objects::finalising::report_unraisable;
use minipy_core::objects::frame::shown_frame_of;
use minipy_core::protocol::calls::call0;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::values::{NONE, present};
use minipy_core::text::bytes::new_bytes;
use minipy_core::threads::strand::Strand;
use minipy_core::threads::{are_stopped, current_thread, live_threads};
use minipy_core::{constant, error, function};
use tracewright::{Gc, Value, thread, traced};

use crate::arguments::Int;
use crate::catalogue;
use crate::signal::simulate;
use crate::system::checked;
use crate::tables::int;

pub(crate) const THREADS: ModuleDef = ModuleDef {
    name: "_threads",
    members: &[
        constant!("lock", || class_on_demand(catalogue::LOCK)),
        constant!("RLock", || class_on_demand(catalogue::RECURSIVE_LOCK)),
        function!("allocate_lock()", traced locks::new_lock()),
        function!("start(function, stack_size, /)", start),
        function!("get_ident()", traced ident()),
        function!("serial()", traced serial()),
        function!("notes()", traced notes()),
        function!("get_native_id()", || int(current_thread().native_id.get())),
        function!("main_ident()", || live_threads().next().map_or(0, |main| main.ident)),
        function!("are_stopped()", are_stopped),
        function!("interrupt_main(signum=, /)", |number: Int<{ libc::SIGINT }>| simulate(Int(number.0))),
        function!("get_name()", || checked(rustix::thread::name()).map(|name| new_bytes(name.as_bytes()))),
        function!("set_name(name, /)", |name: BytesLike| {
            let name = CString::new(&*name).map_err(|_| value_error("embedded null byte"))?;
            checked(rustix::thread::set_name(&name))
        }),
        function!("getswitchinterval()", || thread::switch_interval().as_micros() as f64 / 1e6),
        function!("setswitchinterval(interval, /)", set_interval),
        function!("_current_frames()", || by_thread(|strand| shown_frame_of(strand).map(Value::object))),
        function!("_current_exceptions()", || by_thread(|it| Some(present(it.handled()).unwrap_or(NONE)))),
        function!("new_fiber(function, /)", fibers::new_fiber),
        function!("running_fiber()", fibers::running_fiber),
        function!("suspend()", traced fibers::suspend()),
    ],
};

#[traced]
fn ident() -> i64 {
    current_thread().ident
}

#[traced]
fn serial() -> i64 {
    current_thread().serial
}

#[traced]
fn notes() -> Gc<Dict> {
    current_thread().notes
}

/// Gives the new thread's `ident`.
fn start(function: Value, stack_size: i64) -> PyResult<i64> {
    fn run(function: Value) -> Value {
        call0(function).map_or_else(|error| report_unraisable(error, NONE), drop);
        Value::EMPTY
    }

    if are_stopped() {
        return Err(error!(PythonFinalizationError, "can't create new thread at interpreter shutdown"));
    }
    let thread = thread::spawn_with_stack(stack_size as usize, run, function);
    Ok(thread.map_err(|_| error!(RuntimeError, "can't start new thread"))?.system_id() as i64)
}

fn set_interval(seconds: f64) -> PyResult<()> {
    if seconds.is_nan() || seconds <= 0.0 {
        return Err(value_error("switch interval must be strictly positive"));
    }
    thread::set_switch_interval(Duration::from_micros((seconds * 1e6).clamp(1.0, 1e15).round() as u64));
    Ok(())
}

/// What `detail` gives for each thread, by `ident`.
fn by_thread(detail: impl Fn(Gc<Strand>) -> Option<Value>) -> PyResult<Gc<Dict>> {
    let details = Dict::new();
    for thread in live_threads() {
        if let Some(detail) = thread.strand().and_then(&detail) {
            details.set(Value::int(thread.ident), detail)?;
        }
    }
    Ok(details)
}
