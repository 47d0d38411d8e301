//! Exception objects: making, chaining and matching them. All of it is traced, so that raising and catching
//! in a hot loop needs no call.

use tracewright::{
    Args, Frozen, Gc, Mut, Object, Str, Value, elidable, heap, intern, new, opaque, promote, traced,
};

use crate::containers::dict::Dict;
use crate::containers::list::List;
use crate::containers::tuple::to_tuple;
use crate::objects::attribute::{attribute_name, set_attribute};
use crate::objects::class::{classes_in, fields_of};
use crate::objects::descriptor::GetSet;
use crate::objects::dictionaries::{instance_dict, replace_instance_dict};
use crate::objects::exception_types::Exc;
use crate::objects::frame::FrameView;
use crate::objects::instantiation::watched;
use crate::objects::layout::{Class, Instance, class_of, is_subclass, plain, prefer_constant, rare_field};
use crate::objects::traceback::Traceback;
use crate::protocol::calls::{call0, call1, call2, optional_attribute};
use crate::protocol::conversions::{repr, to_str};
use crate::runtime::convert::from_argument;
use crate::runtime::declare::{Member, Role};
use crate::runtime::errors::{PyResult, type_error, type_error_about};
use crate::runtime::family;
use crate::runtime::recursion::guard_recursion;
use crate::runtime::signature::Keywords;
use crate::runtime::state::vm;
use crate::runtime::values::{
    NONE, Tuple, as_bool, new_str, new_tuple, or_none, repr_text, text_of, type_name,
};
use crate::{error, getter, method, static_method};

/// An instance of `BaseException` or of any subclass.
#[derive(Object)]
#[object(family = family::EXCEPTION)]
pub struct Exception {
    pub class: Mut<Gc<Class>>,
    pub args: Mut<Tuple>,
    /// The outermost frame that it has reached.
    pub traceback: Mut<Option<Gc<Traceback>>>,
    pub context: Mut<Option<Gc<Exception>>>,
    pub cause: Mut<Option<Gc<Exception>>>,
    pub suppresses_context: Mut<bool>,
    pub instance: Mut<Option<Gc<Instance>>>,
}

#[traced]
pub fn new_exception(class: Gc<Class>, args: Tuple) -> Gc<Exception> {
    new!(Exception {
        class: class,
        args: args,
        traceback: None,
        context: None,
        cause: None,
        suppresses_context: false,
        instance: None,
    })
}

#[elidable]
#[inline]
pub fn exception_class(kind: Exc) -> Gc<Class> {
    vm().exceptions.get(kind as usize).expect("the VM has started")
}

#[traced]
impl Exception {
    pub fn is(&self, kind: Exc) -> bool {
        is_subclass(prefer_constant(self.class.get()), exception_class(kind))
    }

    pub fn set_cause(&self, cause: Option<Gc<Exception>>) {
        self.cause.set(cause);
        self.suppresses_context.set(true);
    }

    /// Chains an exception that a built-in has raised, as it reaches its first frame.
    #[inline(never)]
    pub(crate) fn chain_to_handled(&self) {
        if self.traceback.get().is_none() && self.context.get().is_none() {
            self.follow(vm().handled.get());
        }
    }

    /// Records that the exception has reached an instruction.
    #[inline(never)]
    pub(crate) fn add_frame(&self, frame: Gc<FrameView>, pc: u32) {
        frame.pc.set(pc);
        let next = self.traceback.get();
        if let Some(inner) = next {
            // A runaway recursion unwinds through millions of frames, with no poll for a MemoryError to stop it at.
            if (self.is(Exc::RecursionError) || self.is(Exc::MemoryError)) && heap::is_out_of_memory() {
                return;
            }
            inner.frame.was_called_by(frame);
        }
        self.traceback.set(Some(new!(Traceback { next: next, frame: frame, pc: pc, claim: None })));
    }

    /// Records that it was raised while handling `handled`, which may be empty.
    pub fn follow(&self, handled: Value) {
        if let Some(handled) = handled.downcast::<Exception>()
            && handled != Gc::of(self)
        {
            if handled.context.get().is_some() {
                self.leave_chain_of(handled);
            }
            self.context.set(Some(handled));
        }
    }

    /// Cuts the link that would close a cycle. The chain may already hold one that the program made.
    #[opaque(writes(Exception::context))]
    fn leave_chain_of(&self, handled: Gc<Exception>) {
        let (mut link, mut behind, mut steps) = (handled, handled, 0u64);
        while let Some(next) = link.context.get() {
            if next == Gc::of(self) {
                return link.context.set(None);
            }
            if next == behind {
                return;
            }
            (link, steps) = (next, steps + 1);
            if steps.is_power_of_two() {
                behind = link;
            }
        }
    }

    /// Whether `except classes:` catches it.
    #[traced(unroll)]
    pub(crate) fn is_caught_by(&self, classes: Value) -> PyResult<bool> {
        let Some(tuple) = classes.downcast::<Frozen<Value>>() else {
            return self.is_caught_by_class(classes);
        };
        let mut is_caught = false;
        for position in 0..promote(tuple.len()) {
            is_caught |= self.is_caught_by_class(tuple.get(position))?;
        }
        Ok(is_caught)
    }

    fn is_caught_by_class(&self, class: Value) -> PyResult<bool> {
        match as_exception_class(class) {
            Some(class) => Ok(is_subclass(prefer_constant(self.class.get()), class)),
            None => Err(type_error("catching classes that do not inherit from BaseException is not allowed")),
        }
    }

    /// The argument at `position`, or None.
    #[native]
    pub fn argument(&self, position: usize) -> Value {
        self.args.get().as_slice().get(position).copied().unwrap_or(NONE)
    }
}

#[traced]
#[inline]
fn as_exception_class(value: Value) -> Option<Gc<Class>> {
    let class = prefer_constant(value.downcast::<Class>()?);
    if class.layout == family::EXCEPTION { Some(class) } else { None }
}

/// What `raise value` raises.
#[traced]
pub fn to_exception(value: Value) -> PyResult<Gc<Exception>> {
    exception_from(value, "exceptions must derive from BaseException")
}

#[traced]
pub(crate) fn exception_from(value: Value, complaint: &'static str) -> PyResult<Gc<Exception>> {
    let is_class = as_exception_class(value).is_some();
    let made = if is_class { call0(value)? } else { value };
    match made.downcast::<Exception>() {
        Some(exception) => Ok(exception),
        None if is_class => Err(not_an_exception(value, made)),
        None => Err(type_error(complaint)),
    }
}

#[opaque]
#[cold]
fn not_an_exception(class: Value, made: Value) -> Gc<Exception> {
    let describe = |class| repr_text(class).unwrap_or_default();
    let (class, found) = (describe(class), describe(Value::object(class_of(made))));
    error!(TypeError, "calling {class} should have returned an instance of BaseException, not {found}")
}

pub(super) fn set_traceback(exception: Gc<Exception>, traceback: Value) -> PyResult<()> {
    if traceback != NONE && !traceback.is::<Traceback>() {
        return Err(type_error("__traceback__ must be a traceback or None"));
    }
    exception.traceback.set(traceback.downcast());
    Ok(())
}

fn linked(value: Value, what: &str) -> PyResult<Option<Gc<Exception>>> {
    if value != NONE && !value.is::<Exception>() {
        return Err(error!(TypeError, "exception {what} must be None or derive from BaseException"));
    }
    Ok(value.downcast())
}

pub(crate) fn initialise_exception(exception: Gc<Exception>, args: Args, keywords: Keywords) -> PyResult<()> {
    if !keywords.is_empty() {
        return Err(type_error_about("{}() takes no keyword arguments", Value::object(exception)));
    }
    exception.args.set(Frozen::of(args));
    Ok(())
}

pub(super) fn exception_text(exception: Gc<Exception>) -> PyResult<Gc<Str>> {
    match exception.args.get().as_slice() {
        [] => Ok(Str::new(b"")),
        &[only] => guard_recursion(|| to_str(only)),
        _ => repr(Value::object(exception.args.get())),
    }
}

fn describe(exception: Gc<Exception>) -> PyResult<String> {
    let name = type_name(Value::object(exception));
    match exception.args.get().as_slice() {
        &[only] => Ok(format!("{name}({})", repr_text(only)?)),
        _ => Ok(format!("{name}{}", repr_text(Value::object(exception.args.get()))?)),
    }
}

fn add_note(exception: Value, note: Gc<Str>) -> PyResult<()> {
    let notes = match optional_attribute(exception, "__notes__")? {
        Some(notes) => notes,
        None => Value::object(List::new()),
    };
    let list = plain(notes).downcast::<List>();
    list.ok_or_else(|| type_error("Cannot add note: __notes__ is not a list"))?.push(Value::object(note));
    set_attribute(exception, intern("__notes__"), notes)
}

/// `__reduce__`. The state has the `__dict__`, and those of the rare `fields` that are set.
pub(super) fn reduce_exception(exception: Gc<Exception>, args: Tuple, fields: &[&'static str]) -> PyResult {
    let state = Dict::new();
    state.update(instance_dict(Value::object(exception))?)?;
    for &field in fields {
        if let Some(value) = rare_field(Value::object(exception), field).filter(|&value| value != NONE) {
            state.set(new_str(field), value)?;
        }
    }
    let parts = [Value::object(exception.class.get()), Value::object(args), Value::object(state)];
    Ok(new_tuple(if state.len() != 0 { &parts } else { &parts[..2] }))
}

/// Attributes such as `errno` are read from the arguments until they are set, but do not follow new ones.
fn set_arguments(exception: Gc<Exception>, args: Value) -> PyResult<()> {
    let (args, object) = (to_tuple(args)?, Value::object(exception));
    let special = classes_in(exception.class.get().mro.get()).filter(|class| class.is_builtin);
    for (name, field) in special.flat_map(fields_of) {
        if let Some(GetSet { getter, setter: Some(setter) }) = field.downcast::<GetSet>().as_deref()
            && !matches!(text_of(from_argument(name)?).as_bytes(), [b'_', ..] | b"args")
        {
            call2(Value::object(*setter), object, call1(Value::object(*getter), object)?)?;
        }
    }
    exception.args.set(args);
    Ok(())
}

fn restore(exception: Value, state: Value) -> PyResult<()> {
    if state == NONE {
        return Ok(());
    }
    if !plain(state).is::<Dict>() {
        return Err(type_error("state is not a dictionary"));
    }
    from_argument::<Gc<Dict>>(state)?
        .copy()?
        .iter()
        .try_for_each(|(name, value)| set_attribute(exception, attribute_name(name)?, value))
}

#[traced]
fn arguments_of(exception: Gc<Exception>) -> Tuple {
    exception.args.get()
}

type E = Gc<Exception>;

pub(super) const BASE_EXCEPTION: &[Member] = &[
    static_method!("__new__(cls, /, *args, **kwargs)", |class: Gc<Class>, args: Args, _: Keywords| {
        watched(Value::object(new_exception(class, Frozen::of(args))))
    })
    .role(Role::ExceptionNew),
    method!("__init__(*args, **kwargs)", initialise_exception).role(Role::ExceptionInit),
    method!("__str__()", exception_text),
    method!("__repr__()", describe),
    method!("with_traceback(tb, /)", |e: E, traceback: Value| set_traceback(e, traceback).map(|()| e)),
    method!("__reduce__()", |e: E| reduce_exception(e, e.args.get(), &[])),
    method!("__setstate__(state, /)", restore),
    method!("add_note(note, /)", add_note),
    getter!("args", traced arguments_of(exception), set_arguments),
    getter!("__traceback__", |e: E| or_none(e.traceback.get()), set_traceback),
    getter!("__context__", |e: E| or_none(e.context.get()), |e: E, context: Value| {
        linked(context, "context").map(|context| e.context.set(context))
    }),
    getter!("__cause__", |e: E| or_none(e.cause.get()), |e: E, cause: Value| {
        linked(cause, "cause").map(|cause| e.set_cause(cause))
    }),
    getter!("__suppress_context__", |e: E| e.suppresses_context.get(), |e: E, suppresses: Value| {
        as_bool(suppresses)
            .map(|it| e.suppresses_context.set(it))
            .ok_or_else(|| type_error("attribute value type must be bool"))
    }),
    getter!("__dict__", instance_dict, replace_instance_dict),
];
