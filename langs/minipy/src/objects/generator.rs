//! Generators. Resuming one is traced code, so it inlines into the loop that consumes it.
//!
//! A suspended generator keeps only the registers that are live where it will resume.

use crate::interpreter::{Activation, Code, ResumePoint};
use crate::prelude::*;

/// States other than the number of a [`ResumePoint`].
const RUNNING: u32 = u32::MAX;
const FINISHED: u32 = u32::MAX - 1;
const NOT_STARTED: u32 = 0;

#[derive(Object)]
#[object(family = family::GENERATOR)]
pub(crate) struct Generator {
    pub code: Gc<Code>,
    closure: Tuple,
    /// By register.
    saved: Gc<Array<Value>>,
    state: Mut<u32>,
}

#[derive(Clone, Copy, Traced)]
pub(crate) enum Resumed {
    Yielded(Value),
    Returned(Value),
}

#[traced]
impl Generator {
    /// `slots` holds the arguments.
    pub fn new(code: Gc<Code>, closure: Tuple, slots: Slots) -> Gc<Generator> {
        let saved = Array::new(code.register_count as usize);
        let generator = new!(Generator { code: code, closure: closure, saved: saved, state: RUNNING });
        generator.suspend(code.resume_point(NOT_STARTED), slots);
        generator
    }

    #[traced(unroll)]
    pub fn suspend(&self, point: Gc<ResumePoint>, slots: Slots) {
        for position in 0..point.live.len() {
            let register = point.live.get(position);
            self.saved.set(register as usize, slots.get(register));
        }
        if let Some((outer, _)) = point.handling {
            vm().handled.set(slots.get(outer));
        }
        self.state.set(point.number);
    }

    /// Rebuilds the frame's slots, and marks the generator as running.
    #[traced(unroll)]
    #[inline(always)]
    fn wake(&self, code: Gc<Code>, point: Gc<ResumePoint>) -> Slots {
        let slots = Slots::reserve(code.register_count);
        for position in 0..point.live.len() {
            let register = point.live.get(position);
            slots.set(register, self.saved.get(register as usize));
        }
        if let Some((outer, exception)) = point.handling {
            slots.set(outer, vm().handled.get());
            vm().handled.set(slots.get(exception));
        }
        self.state.set(RUNNING);
        slots.mark_resumed();
        slots
    }

    /// Runs until the next `yield`, whose value is `sent`.
    #[inline]
    pub fn resume(&self, sent: Value) -> PyResult<Resumed> {
        match specialise(self.code) {
            Some(code) => self.resume_known(code, sent),
            None => self.resume_unknown(sent),
        }
    }

    #[opaque]
    #[inline]
    fn resume_unknown(&self, sent: Value) -> PyResult<Resumed> {
        self.resume_known(self.code, sent)
    }

    #[inline]
    fn resume_known(&self, code: Gc<Code>, sent: Value) -> PyResult<Resumed> {
        let state = promote(self.state.get());
        if state == FINISHED {
            return Ok(Resumed::Returned(NONE));
        }
        if state == RUNNING {
            return Err(value_error("generator already executing"));
        }
        if state == NOT_STARTED && sent != NONE {
            return Err(type_error("can't send non-None value to a just-started generator"));
        }
        let point = code.resume_point(state);
        let slots = self.wake(code, point);
        if state != NOT_STARTED {
            slots.set(point.destination, sent);
        }
        self.run_from(point.site, code, point.pc, slots)
    }

    #[inline(always)]
    fn run_from(&self, site: Gc<Site>, code: Gc<Code>, pc: u32, slots: Slots) -> PyResult<Resumed> {
        match run(site, Activation::new(code, pc, self.closure, Some(Gc::of(self)), slots)) {
            Ok(value) if self.state.get() != RUNNING => Ok(Resumed::Yielded(value)),
            Ok(value) => {
                self.state.set(FINISHED);
                Ok(Resumed::Returned(value))
            }
            Err(error) => Err(self.fail(error)),
        }
    }

    fn fail(&self, error: Gc<Exception>) -> Gc<Exception> {
        self.state.set(FINISHED);
        if !error.is(Exc::StopIteration) {
            return error;
        }
        let replacement = new_error(Exc::RuntimeError, "generator raised StopIteration");
        replacement.context.set(Some(error));
        replacement.set_cause(Some(error));
        replacement
    }
}

impl Generator {
    /// The iterator of the `yield from` in which it is suspended.
    fn delegate(&self) -> Option<Value> {
        let state = Some(self.state.get()).filter(|&state| state < FINISHED)?;
        Some(self.saved.get(usize::from(self.code.resume_point(state).delegate?)))
    }

    /// Raises `error` where the generator is suspended.
    fn throw(&self, mut error: Gc<Exception>) -> PyResult<Resumed> {
        let state = self.state.get();
        match state {
            RUNNING => return Err(value_error("generator already executing")),
            FINISHED => return Err(error),
            _ => {}
        }
        let (code, point) = (self.code, self.code.resume_point(state));
        if let Some(delegate) = self.delegate() {
            self.state.set(RUNNING);
            let outcome = guard_recursion(|| throw_into(delegate, error));
            self.state.set(state);
            match outcome {
                Ok(Resumed::Yielded(item)) => return Ok(Resumed::Yielded(item)),
                Ok(Resumed::Returned(result)) => {
                    let slots = self.wake(code, point);
                    slots.set(point.destination, result);
                    return self.run_from(point.after_delegate, code, point.yield_pc + 1, slots);
                }
                Err(raised) => error = raised,
            }
        }
        if let Some((_, exception)) = point.handling {
            error.follow(self.saved.get(usize::from(exception)));
        }
        error.add_frame(code, point.yield_pc);
        let handler = code.handler_at(point.yield_pc).filter(|_| state != NOT_STARTED);
        let Some((target, register)) = handler else { return Err(self.fail(error)) };
        let slots = self.wake(code, point);
        slots.set(register, Value::object(error));
        self.run_from(point.in_handler, code, target, slots)
    }

    fn close(&self) -> PyResult {
        match self.throw(bare_error(Exc::GeneratorExit)) {
            Ok(Resumed::Yielded(_)) => Err(new_error(Exc::RuntimeError, "generator ignored GeneratorExit")),
            Ok(Resumed::Returned(result)) => Ok(result),
            Err(error) if error.is(Exc::GeneratorExit) => Ok(NONE),
            Err(error) => Err(error),
        }
    }
}

/// Passes an exception on to the iterator of a `yield from`.
fn throw_into(delegate: Value, error: Gc<Exception>) -> PyResult<Resumed> {
    if error.is(Exc::GeneratorExit) {
        if let Some(close) = optional_attribute(delegate, "close")? {
            call0(close)?;
        }
        return Err(error);
    }
    if let Some(generator) = delegate.downcast::<Generator>() {
        return generator.throw(error);
    }
    match optional_attribute(delegate, "throw")? {
        Some(throw) => resumed_from(call1(throw, Value::object(error))),
        None => Err(error),
    }
}

/// One step of `yield from iterator`.
#[traced]
pub(crate) fn send_into(iterator: Value, sent: Value) -> PyResult<Resumed> {
    if let Some(generator) = iterator.downcast::<Generator>() {
        return generator.resume(sent);
    }
    if sent != NONE || !class_of(iterator).is_builtin {
        return send_by_method(iterator, sent);
    }
    match next(iterator)? {
        Some(item) => Ok(Resumed::Yielded(item)),
        None => Ok(Resumed::Returned(NONE)),
    }
}

#[opaque]
fn send_by_method(iterator: Value, sent: Value) -> PyResult<Resumed> {
    resumed_from(match lookup_special(iterator, Special::Next).filter(|_| sent == NONE) {
        Some(method) => call_unbound(method, iterator, Value::EMPTY, Value::EMPTY),
        None => call_method(iterator, "send", &[sent]),
    })
}

fn resumed_from(result: PyResult) -> PyResult<Resumed> {
    match result {
        Ok(item) => Ok(Resumed::Yielded(item)),
        Err(error) if error.is(Exc::StopIteration) => Ok(Resumed::Returned(stop_value(error))),
        Err(error) => Err(error),
    }
}

#[traced]
#[inline]
fn item_or_stop(resumed: Resumed) -> PyResult {
    match resumed {
        Resumed::Yielded(item) => Ok(item),
        Resumed::Returned(result) if result == NONE => Err(bare_error(Exc::StopIteration)),
        Resumed::Returned(result) => Err(error_with(Exc::StopIteration, result)),
    }
}

#[traced]
#[inline]
pub(crate) fn next_of_generator(generator: Gc<Generator>) -> PyResult<Option<Value>> {
    match generator.resume(NONE)? {
        Resumed::Yielded(item) => Ok(Some(item)),
        Resumed::Returned(_) => Ok(None),
    }
}

#[traced]
fn send(generator: Gc<Generator>, sent: Value) -> PyResult {
    item_or_stop(generator.resume(sent)?)
}

/// `__next__`, which unlike a `for` loop must not lose the generator's result.
#[traced]
pub(crate) fn send_none(generator: Gc<Generator>) -> PyResult {
    send(generator, NONE)
}

fn throw(
    generator: Gc<Generator>,
    raised: Value,
    value: Option<Value>,
    traceback: Option<Value>,
) -> PyResult {
    let is_class = raised.downcast::<Class>().is_some_and(|class| class.layout == family::EXCEPTION);
    let raised = match value.filter(|&value| value != NONE) {
        _ if !is_class && !raised.is::<Exception>() => {
            let complaint = "exceptions must be classes or instances deriving from BaseException, not {}";
            return Err(type_error_about(complaint, raised));
        }
        None => raised,
        Some(_) if !is_class => return Err(type_error("instance exception may not have a separate value")),
        Some(value) if check_instance(value, raised)? => value,
        Some(value) => match value.downcast::<Frozen<Value>>() {
            Some(arguments) => call(raised, arguments.as_slice())?,
            None => call1(raised, value)?,
        },
    };
    let error = to_exception(raised)?;
    if let Some(traceback) = traceback.filter(|&traceback| traceback != NONE) {
        set_traceback(error, traceback)?;
    }
    item_or_stop(generator.throw(error)?)
}

type G = Gc<Generator>;

pub(crate) const GENERATOR: TypeDef = TypeDef::new(
    "generator",
    &[
        next!(traced next_of_generator(generator)),
        method!("__next__()", traced send_none(generator)),
        method!("send(value, /)", traced send(generator, value)),
        method!("throw(typ, val=, tb=, /)", throw),
        method!("close()", |g: G| g.close()),
        method!("__repr__()", |g: G| {
            format!("<generator object {} at {:#x}>", g.code.compiled().qualified_name, Gc::address(g))
        }),
        getter!("__name__", |g: G| g.code.name),
        getter!("__qualname__", |g: G| g.code.compiled().qualified_name.clone()),
        getter!("gi_code", |g: G| g.code),
        getter!("gi_running", |g: G| g.state.get() == RUNNING),
        getter!("gi_suspended", |g: G| !matches!(g.state.get(), RUNNING | FINISHED | NOT_STARTED)),
        getter!("gi_yieldfrom", |g: G| g.delegate().unwrap_or(NONE)),
    ],
);
