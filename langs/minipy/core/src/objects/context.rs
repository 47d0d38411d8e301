//! The storage of `contextvars`, in which native modules can keep variables of their own.
//!
//! A context's bindings are immutable, so a copy shares them, and a trace need look a variable up only once.

use tracewright::{Gc, Mut, Object, Value, new, traced};

use crate::containers::trie::Trie;
use crate::runtime::family;
use crate::runtime::state::vm;
use crate::runtime::values::present;

#[derive(Object)]
#[object(family = family::CONTEXT)]
pub struct Context {
    pub bindings: Mut<Gc<Trie>>,
    pub is_entered: Mut<bool>,
}

#[traced]
impl Context {
    pub fn new(bindings: Gc<Trie>) -> Gc<Context> {
        new!(Context { bindings: bindings, is_entered: false })
    }
}

#[traced]
#[inline]
pub fn current_context() -> Gc<Context> {
    vm().context.get()
}

#[traced]
#[inline]
pub fn switch_context(context: Gc<Context>) {
    vm().context.set(context);
}

#[derive(Object)]
#[object(family = family::CONTEXT_VARIABLE)]
pub struct ContextVariable {
    /// An instance of `str`.
    pub name: Value,
    /// Empty if there is none.
    pub default: Value,
}

#[traced]
pub fn new_variable(name: Value, default: Value) -> Gc<ContextVariable> {
    new!(ContextVariable { name: name, default: default })
}

/// The variable's value in the current context. Its default plays no part.
#[traced]
#[inline]
pub fn variable_value(variable: Gc<ContextVariable>) -> Option<Value> {
    present(current_context().bindings.get().get(Value::object(variable)))
}

/// Gives the variable a value in the current context, or takes its value away if `value` is empty.
#[traced]
pub fn set_variable(variable: Gc<ContextVariable>, value: Value) {
    let context = current_context();
    context.bindings.set(context.bindings.get().with(Value::object(variable), value));
}
