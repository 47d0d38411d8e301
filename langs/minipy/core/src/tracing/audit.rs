//! Raising audit events from native code. `lib/_auditing.py` has the hooks, and lists the built-ins that raise one just by
//! being called.

use tracewright::{Args, Gc, Value};

use crate::objects::builtin::Builtin;
use crate::protocol::calls::{call1, call2, invoke_after};
use crate::runtime::errors::PyResult;
use crate::runtime::lazy::library;
use crate::runtime::state::vm;
use crate::runtime::values::{Tuple, new_str, new_tuple};

#[inline]
pub fn is_audited() -> bool {
    vm().tracing.is_audited.get()
}

/// Calls the audit hooks, any of which may raise to forbid what is about to be done.
#[inline]
pub fn audit(event: &str, arguments: &[Value]) -> PyResult<()> {
    if is_audited() {
        call2(library("_auditing", "tell")?, new_str(event), new_tuple(arguments))?;
    }
    Ok(())
}

/// Comes before the search for a module.
pub(crate) fn audit_import(name: &str) -> PyResult<()> {
    if is_audited() {
        call1(library("_auditing", "tell_of_import")?, new_str(name))?;
    }
    Ok(())
}

/// Comes before the call of a built-in that `lib/_auditing.py` has marked.
#[cold]
pub(crate) fn audit_call(builtin: Gc<Builtin>, args: Args, names: Option<Tuple>) -> PyResult<()> {
    invoke_after(library("_auditing", "tell_of_call")?, Value::object(builtin), args, names).map(drop)
}
