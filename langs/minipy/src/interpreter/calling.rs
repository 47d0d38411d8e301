//! The call instructions.

use minipy_compiler::{AsyncStep, Reg, Special as ContextMethod};

use super::variables::publish_scope;
use super::{Activation, Code, call_function};
use crate::containers::{Dict, to_tuple};
use crate::prelude::*;

/// A trace spreads a `*args` tuple of at most this length, and so can inline the callee.
const MAX_SPREAD: usize = 12;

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

/// `callee(*arguments, **keywords)`, where `keywords` may be empty.
#[traced(unroll)]
#[inline(never)]
fn call_spreading(callee: Value, arguments: Value, keywords: Value) -> PyResult {
    let has_keywords = match keywords.downcast::<Dict>() {
        Some(keywords) => keywords.len() != 0,
        None => false,
    };
    if !has_keywords
        && let Some(tuple) = arguments.downcast::<Frozen<Value>>()
        && tuple.len() <= MAX_SPREAD
        && let Some(count) = specialise(tuple.len() as u16)
    {
        let window = Slots::reserve(count);
        for position in 0..count {
            window.set(position, tuple.get(position as usize));
        }
        let result = invoke(callee, window.args(0, count), None);
        window.release();
        return result;
    }
    call_spreading_in_heap(callee, arguments, keywords)
}

#[opaque]
fn call_spreading_in_heap(callee: Value, arguments: Value, keywords: Value) -> PyResult {
    if !arguments.is::<Frozen<Value>>() && !is_iterable(arguments) {
        let (title, found) = (title_of(callee)?, type_name(arguments));
        return Err(error!(TypeError, "{title} argument after * must be an iterable, not {found}"));
    }
    let arguments = to_tuple(arguments)?;
    let Some(keywords) = keywords.downcast::<Dict>().filter(|keywords| keywords.len() != 0) else {
        return call(callee, arguments.as_slice());
    };
    let (names, values) = (Array::new(keywords.len()), Array::new(keywords.len()));
    let mut position = 0;
    for at in 0..keywords.len() {
        let (after, key, value) = keywords.entry_from(position).expect("the dict is the call's own");
        let name = plain(key).downcast::<Str>().ok_or_else(|| type_error("keywords must be strings"))?;
        names.set(at, Value::object(name.interned()));
        values.set(at, value);
        position = after;
    }
    let all =
        Frozen::try_from_fn(arguments.len() + values.len(), |at| match at.checked_sub(arguments.len()) {
            Some(keyword) => values.get(keyword),
            None => arguments.get(at),
        })?;
    let names = Frozen::from_fn(names.len(), |at| names.get(at));
    Args::with(all.as_slice(), |all| invoke(callee, all, Some(names)))
}

/// How messages name a callee, such as `__main__.f()`.
fn title_of(callee: Value) -> PyResult<String> {
    let text = |name| {
        Ok::<_, Gc<Exception>>(optional_attribute(callee, name)?.and_then(Value::downcast).map(text_of))
    };
    Ok(match (text("__module__")?, text("__qualname__")?) {
        (_, None) => text_of(to_str(callee)?),
        (Some(module), Some(name)) if module != "builtins" => format!("{module}.{name}()"),
        (_, Some(name)) => format!("{name}()"),
    })
}

/// Adds `**mapping` to the keywords of a coming call.
#[traced]
#[inline(never)]
pub(super) fn merge_keywords(callee: Value, keywords: Value, mapping: Value) -> PyResult<()> {
    match mapping.downcast::<Dict>() {
        Some(dict) if dict.len() == 0 => Ok(()),
        _ => merge_some_keywords(callee, keywords.downcast::<Dict>().unwrap(), mapping),
    }
}

#[opaque]
fn merge_some_keywords(callee: Value, keywords: Gc<Dict>, mapping: Value) -> PyResult<()> {
    let add = |key: Value, value: Value| {
        if keywords.get(key)?.is_some() {
            let (title, key) = (title_of(callee)?, text_of(to_str(key)?));
            return Err(error!(TypeError, "{title} got multiple values for keyword argument '{key}'"));
        }
        keywords.set(key, value)
    };
    if let Some(dict) = mapping.downcast::<Dict>() {
        let mut position = 0;
        while let Some((after, key, value)) = dict.entry_from(position) {
            add(key, value)?;
            position = after;
        }
        return Ok(());
    }
    let Some(keys) = optional_attribute(mapping, "keys")? else {
        let (title, found) = (title_of(callee)?, type_name(mapping));
        return Err(error!(TypeError, "{title} argument after ** must be a mapping, not {found}"));
    };
    for_each(call0(keys)?, |key| add(key, get_item(mapping, key)?))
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
        AsyncStep::Yield => async_yield(value),
    }
}

#[traced]
#[inline(never)]
pub(super) fn load_library(module: Gc<Str>, name: Gc<Str>) -> PyResult {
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
    let (special, complaint) = match which {
        ContextMethod::Enter => (
            Special::Enter,
            "'{}' object does not support the context manager protocol (missed __enter__ method)",
        ),
        ContextMethod::Exit => (
            Special::Exit,
            "'{}' object does not support the context manager protocol (missed __exit__ method)",
        ),
        ContextMethod::AsyncEnter => (
            Special::AEnter,
            "'{}' object does not support the asynchronous context manager protocol (missed __aenter__ method)",
        ),
        ContextMethod::AsyncExit => (
            Special::AExit,
            "'{}' object does not support the asynchronous context manager protocol (missed __aexit__ method)",
        ),
    };
    match lookup_special(manager, special) {
        Some(method) if takes_receiver(method) => Ok((method, manager)),
        Some(method) => Ok((bind_descriptor(method, manager, class_of(manager))?, Value::EMPTY)),
        None => Err(type_error_about(complaint, manager)),
    }
}
