//! The module `_tracing`: `sys.settrace` and its like, and what `sys.monitoring`, audit hooks and `faulthandler` stand on.

use minipy_compiler::opcode_names;
use minipy_core::interpreter::code::Code;
use minipy_core::objects::builtin::Builtin;
use minipy_core::objects::layout::Class;
use minipy_core::protocol::calls::{call, call1};
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::state::vm;
use minipy_core::runtime::values::{Tuple, string_list};
use minipy_core::threads::{Thread, current_thread, live_threads};
use minipy_core::tracing::audit::audit;
use minipy_core::tracing::hooks::{Hooks, review_hooks};
use minipy_core::tracing::{event, monitors};
use minipy_core::{constant, function};
use tracewright::{Gc, Mut, Value, thread};

fn set_hook(
    event: &str,
    threads: impl IntoIterator<Item = Gc<Thread>>,
    hook: fn(&Hooks) -> &Mut<Value>,
    function: Value,
) -> PyResult<()> {
    audit(event, &[])?;
    threads.into_iter().for_each(|thread| hook(&thread.hooks).set(function));
    review_hooks();
    Ok(())
}

/// Calls a function with events reported, or else not, whether or not a tool is being told of one.
fn call_with_events(are_reported: bool, function: Value, arguments: Tuple) -> PyResult {
    let hooks = current_thread().hooks;
    let outer = hooks.event.get();
    hooks.event.set(if are_reported { 0 } else { event::CALL });
    let result = call(function, arguments.as_slice());
    hooks.event.set(outer);
    result
}

fn monitor(number: i64) -> PyResult<usize> {
    usize::try_from(number).ok().filter(|&it| it < monitors::COUNT).ok_or_else(|| value_error("invalid tool"))
}

fn set_callback(tool: i64, event: i64, callback: Value) -> PyResult {
    let event = u32::try_from(event).ok().filter(|it| it.is_power_of_two() && it >> event::COUNT == 0);
    Ok(monitors::set_callback(monitor(tool)?, event.ok_or_else(|| value_error("invalid event"))?, callback))
}

/// Has calls of a built-in function, method or class audited, and gives what `tell_of_call` will be passed for it.
fn audit_calls(callee: Value) -> PyResult<Gc<Builtin>> {
    let builtin = callee.downcast::<Class>().map_or(callee.downcast(), |class| class.constructor);
    let builtin = builtin.ok_or_else(|| value_error("only a native built-in can be audited in this way"))?;
    builtin.is_audited.set(true);
    Ok(builtin)
}

/// The process is about to die, so this does what no other handler of a signal may.
fn report_fault(signal: i32) {
    thread::with_lock(|| {
        _ = library("faulthandler", "_report_fault")
            .and_then(|report| call1(report, Value::int(signal.into())));
    });
}

pub(crate) const TRACING: ModuleDef = ModuleDef {
    name: "_tracing",
    members: &[
        function!("settrace(function, /)", |function| {
            set_hook("sys.settrace", [current_thread()], |it| &it.tracer, function)
        }),
        function!("setprofile(function, /)", |function| {
            set_hook("sys.setprofile", [current_thread()], |it| &it.profiler, function)
        }),
        function!("_settraceallthreads(function, /)", |function| {
            set_hook("sys.settrace", live_threads(), |it| &it.tracer, function)
        }),
        function!("_setprofileallthreads(function, /)", |function| {
            set_hook("sys.setprofile", live_threads(), |it| &it.profiler, function)
        }),
        function!("gettrace()", || current_thread().hooks.tracer.get()),
        function!("getprofile()", || current_thread().hooks.profiler.get()),
        function!("call_tracing(func, args, /)", |function, arguments| call_with_events(
            true, function, arguments
        )),
        function!("call_unseen(func, args, /)", |function, arguments| call_with_events(
            false, function, arguments
        )),
        function!("events(tool, code, /)", |tool: i64, code: Value| {
            monitor(tool).map(|it| i64::from(monitors::events_of(it, code.downcast::<Code>())))
        }),
        function!("set_events(tool, code, events, /)", |tool: i64, code: Value, events: i64| {
            monitor(tool).map(|it| monitors::set_events(it, code.downcast(), events as u32))
        }),
        function!("set_callback(tool, event, callback, /)", set_callback),
        function!("clear(tool, /)", |tool: i64| monitor(tool).map(monitors::clear)),
        function!("restart_events()", monitors::restart),
        function!("start_auditing()", || vm().tracing.is_audited.set(true)),
        function!("audit_calls(callee, /)", audit_calls),
        function!("catch_faults(is_on, /)", |is_on: bool| minipy_sys::faults::catch(
            is_on.then_some(report_fault)
        )),
        constant!("opcode_names", || string_list(opcode_names())),
    ],
};
