//! `fork` and its hooks.

use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::finalising::report_unraisable;
use minipy_core::protocol::calls::{call0, lookup_special};
use minipy_core::runtime::declare::Member;
use minipy_core::runtime::errors::{PyResult, type_error, warn};
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::resources;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::state::module_state;
use minipy_core::runtime::values::{present, type_name};
use minipy_core::{error, function, threads};
use tracewright::{Gc, Object, Value, Vector, new};

use crate::system::checked;
use crate::tables::looking;

pub(super) const MEMBERS: &[Member] = &[
    looking!("fork()", fork),
    function!("register_at_fork(*, before=, after_in_child=, after_in_parent=)", register),
];

#[derive(Object)]
struct Hooks {
    before: Gc<Vector<Value>>,
    in_child: Gc<Vector<Value>>,
    in_parent: Gc<Vector<Value>>,
}

fn hooks() -> Gc<Hooks> {
    module_state(|| new!(Hooks { before: Vector::new(), in_child: Vector::new(), in_parent: Vector::new() }))
}

fn register(before: Value, in_child: Value, in_parent: Value) -> PyResult<()> {
    let given = [("before", before), ("after_in_child", in_child), ("after_in_parent", in_parent)];
    if given.iter().all(|(_, hook)| hook.is_empty()) {
        return Err(type_error("At least one argument is required."));
    }
    for (name, hook) in given {
        if present(hook).is_some_and(|hook| lookup_special(hook, Special::Call).is_none()) {
            return Err(error!(TypeError, "'{name}' must be callable, not {}", type_name(hook)));
        }
    }
    let lists = [hooks().before, hooks().in_child, hooks().in_parent];
    lists
        .iter()
        .zip(given)
        .filter(|(_, (_, hook))| !hook.is_empty())
        .for_each(|(list, (_, hook))| list.push(hook));
    Ok(())
}

fn run(hook: Value) {
    call0(hook).map_or_else(|error| report_unraisable(error, hook), drop);
}

/// Gives the child's number in the parent.
pub(crate) fn fork_with_hooks() -> PyResult<Option<u32>> {
    let (hooks, forget_threads) = (hooks(), library("_thread", "_forget_others")?);
    (0..hooks.before.len()).rev().filter_map(|at| hooks.before.get(at)).for_each(run);
    resources::before_forking();
    let child = threads::fork();
    if matches!(child, Ok(None)) {
        resources::after_being_forked();
        run(forget_threads);
        hooks.in_child.to_frozen().iter().for_each(run);
    } else {
        hooks.in_parent.to_frozen().iter().for_each(run);
    }
    checked(child)
}

fn fork() -> PyResult<i64> {
    if threads::are_stopped() {
        return Err(error!(PythonFinalizationError, "can't fork at interpreter shutdown"));
    }
    let Some(child) = fork_with_hooks()? else { return Ok(0) };
    if !threads::is_alone() {
        let process = std::process::id();
        let danger = "use of fork() may lead to deadlocks in the child.";
        // If the warning were raised, the program would never learn of its child.
        _ = warn(
            Exc::DeprecationWarning,
            &format!("This process (pid={process}) is multi-threaded, {danger}"),
        );
    }
    Ok(child.into())
}
