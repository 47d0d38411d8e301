//! The call instructions.

use minipy_compiler::{AsyncStep, Reg, Special as ContextMethod};

use super::spreading::call_spreading;
use super::variables::publish_scope;
use super::{Activation, Code, call_function};
use crate::prelude::*;

#[traced]
impl Activation {
    #[inline(always)]
    pub(super) fn call(&self, callee: Value, args: Args, names: Option<Tuple>) -> PyResult {
        if let Some(function) = callee.downcast::<Function>() {
            return call_function(function, args, names);
        }
        let is_published = self.prepare_for(callee);
        let result = invoke_other(callee, args, names);
        if is_published {
            vm().caller.set(None);
        }
        result
    }

    /// Gives whether the callee is a built-in that looks at its caller, and has been told of it.
    #[inline(always)]
    fn prepare_for(&self, callee: Value) -> bool {
        let role = role_of(callee);
        if role == Role::NeedsScope {
            publish_scope(self.code, self.closure, self.slots.args(0, self.code.visible_count));
        }
        role == Role::NeedsScope
    }

    /// Calls what `LoadMethod` left at `base`.
    #[inline(always)]
    pub(super) fn call_method(&self, base: Reg, count: u8, names: Option<Tuple>) -> PyResult {
        let args = if self.get(base + 1).is_empty() {
            self.slots.args(base + 2, count as u16)
        } else {
            self.slots.args(base + 1, count as u16 + 1)
        };
        self.call(self.get(base), args, names)
    }

    #[inline(always)]
    pub(super) fn call_unpacked(&self, base: Reg) -> PyResult {
        let is_published = self.prepare_for(self.get(base));
        let result = call_spreading(self.get(base), self.get(base + 1), self.get(base + 2));
        if is_published {
            vm().caller.set(None);
        }
        result
    }

    #[inline(always)]
    pub(super) fn set_method(&self, base: Reg, method: (Value, Value)) {
        self.set(base, method.0);
        self.set(base + 1, method.1);
    }
}

#[traced(unroll)]
#[cold]
#[inline(never)]
pub(super) fn clear_temporaries(code: Gc<Code>, pc: u32, slots: Slots) {
    for register in 0..code.register_count {
        if is_stale(code, pc, register) {
            slots.set(register, Value::EMPTY);
        }
    }
}

#[elidable]
fn is_stale(code: Gc<Code>, pc: u32, register: Reg) -> bool {
    usize::from(register) >= code.compiled().locals.len() && !code.is_live(pc, register)
}

/// `super()` in a method, where `meaning` is what the name `super` stands for.
#[traced]
#[inline(never)]
pub(super) fn call_super(meaning: Value, class: Value, receiver: Value) -> PyResult {
    if is_builtin_super(meaning) {
        new_super(implicit_class(class, receiver)?, receiver)
    } else {
        call0(meaning)
    }
}

#[traced]
#[inline(always)]
fn implicit_class(cell: Value, receiver: Value) -> PyResult {
    match present(cell.downcast::<Variable>().unwrap().get()) {
        _ if receiver.is_empty() => Err(new_error(Exc::RuntimeError, "super(): arg[0] deleted")),
        Some(class) => Ok(class),
        None => Err(new_error(Exc::RuntimeError, "super(): empty __class__ cell")),
    }
}

#[traced]
#[inline]
fn is_builtin_super(meaning: Value) -> bool {
    meaning == Value::object(builtin_class(family::SUPER))
}

#[traced]
#[inline(never)]
pub(super) fn super_method(code: Gc<Code>, site: u16, parts: Args) -> PyResult<(Value, Value)> {
    let name = code.attribute_names.get(site as usize);
    if is_builtin_super(parts.get(0)) {
        load_super_method(implicit_class(parts.get(1), parts.get(2))?, parts.get(2), name)
    } else {
        Ok((get_attribute(call0(parts.get(0))?, name)?, Value::EMPTY))
    }
}

#[traced]
#[inline(never)]
pub(super) fn async_step(step: AsyncStep, value: Value) -> PyResult {
    match step {
        AsyncStep::Await => awaitable_of(value),
        AsyncStep::Enter | AsyncStep::Exit => context_awaitable(value, step == AsyncStep::Enter),
        AsyncStep::Iterate => async_iterate(value),
        AsyncStep::Next => async_next(value),
    }
}

#[traced]
#[inline(never)]
pub(crate) fn load_library(module: Gc<Str>, name: Gc<Str>) -> PyResult {
    match vm().modules.get(Value::object(module))? {
        Some(loaded) => get_attribute(loaded, name),
        None => get_attribute(import_library(module)?, name),
    }
}

#[opaque]
fn import_library(module: Gc<Str>) -> PyResult {
    import_module(&text_of(module))
}

/// `__enter__` or `__exit__`, in the form that `CallMethod` takes.
#[traced]
#[inline(never)]
pub(super) fn context_method(manager: Value, which: ContextMethod) -> PyResult<(Value, Value)> {
    let special = match which {
        ContextMethod::Enter => Special::Enter,
        ContextMethod::Exit => Special::Exit,
        ContextMethod::AsyncEnter => Special::AEnter,
        ContextMethod::AsyncExit => Special::AExit,
    };
    match lookup_special(manager, special) {
        Some(method) if takes_receiver(method) => Ok((method, manager)),
        Some(method) => Ok((bind_descriptor(method, manager, class_of(manager))?, Value::EMPTY)),
        None => Err(not_a_manager(manager, special)),
    }
}

#[opaque]
#[cold]
fn not_a_manager(manager: Value, missed: Special) -> Gc<Exception> {
    let is_async = matches!(missed, Special::AEnter | Special::AExit);
    let (kind, other_kind, other_methods, other_statement) = match is_async {
        true => ("asynchronous ", "", [Special::Enter, Special::Exit], "with"),
        false => ("", "asynchronous ", [Special::AEnter, Special::AExit], "async with"),
    };
    let class = full_name(class_of(manager));
    let (class, method) = (class.trim_start_matches("__main__."), text_of(special_name(missed)));
    let mut message = format!(
        "'{class}' object does not support the {kind}context manager protocol (missed {method} method)"
    );
    if other_methods.into_iter().all(|method| lookup_special(manager, method).is_some()) {
        message += &format!(" but it supports the {other_kind}context manager protocol.");
        message += &format!(" Did you mean to use '{other_statement}'?");
    }
    error!(TypeError, "{message}")
}
