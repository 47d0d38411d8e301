//! The built-in functions that look at their caller's variables.

use crate::containers::List;
use crate::interpreter::Code;
use crate::prelude::*;

/// The Python frame that called a built-in, directly or not.
#[derive(Clone, Copy)]
pub(super) struct Caller {
    pub code: Gc<Code>,
    scope: Option<Gc<Scope>>,
}

impl Caller {
    /// A built-in whose role is `NeedsScope` must ask before it runs any guest code.
    pub fn innermost() -> PyResult<Caller> {
        let scope = vm().caller.get();
        vm().caller.set(None);
        let code = scope.map(|scope| scope.code).or_else(|| callers().next()?.code.downcast());
        Ok(Caller { code: code.ok_or_else(|| error!(SystemError, "no Python code is running"))?, scope })
    }

    pub fn locals(self) -> PyResult {
        match self.scope.filter(|_| self.code.compiled().inspects_locals) {
            Some(scope) => locals_of(self.code, scope.registers, scope.closure),
            None => current_frame(None)?.locals(),
        }
    }
}

fn vars(object: Option<Value>) -> PyResult {
    let Some(object) = object else { return Caller::innermost()?.locals() };
    vm().caller.set(None);
    optional_attribute(object, "__dict__")?
        .ok_or_else(|| type_error("vars() argument must have __dict__ attribute"))
}

fn dir(object: Option<Value>) -> PyResult {
    if let Some(object) = object {
        vm().caller.set(None);
        return super::reflection::names_of(object);
    }
    let names = List::new();
    names.extend(call_method(Caller::innermost()?.locals()?, "keys", &[])?)?;
    call_method(Value::object(names), "sort", &[])?;
    Ok(Value::object(names))
}

#[traced]
fn identity_of(object: Value) -> i64 {
    object.identity() as i64
}

pub(crate) const FUNCTIONS: &[Member] = &[
    function!("globals()", || Caller::innermost().map(|caller| globals_object(caller.code.globals)))
        .role(Role::NeedsScope),
    function!("locals()", || Caller::innermost()?.locals()).role(Role::NeedsScope),
    function!("vars(object=, /)", vars).role(Role::NeedsScope),
    function!("dir(object=, /)", dir).role(Role::NeedsScope),
    function!("__import__(name, globals=, locals=, fromlist=, level=)", import_function),
    function!("id(obj, /)", traced identity_of(object)),
    constant!("__debug__", || true),
];
