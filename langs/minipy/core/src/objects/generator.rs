//! Generators. Resuming one is traced code, so it inlines into the loop that consumes it.
//!
//! A suspended generator keeps its variables, and the temporaries that are live where it will resume.

use tracewright::tools::follows_steps;
use tracewright::{
    Args, Array, Flow, Frame, Frozen, Gc, Mut, Object, Site, Slots, Str, Traced, Value, heap, intern, new,
    opaque, promote, run, specialise, traced,
};

use crate::interpreter::code::{Code, ResumePoint};
use crate::interpreter::hidden::set_source;
use crate::interpreter::ownership::{Owned, close_owned};
use crate::interpreter::starting::is_tracing;
use crate::interpreter::step::Activation;
use crate::objects::async_generator::AsyncSend;
use crate::objects::coroutine::Coroutine;
use crate::objects::exception::{Exception, set_traceback, to_exception};
use crate::objects::exception_types::{Exc, stop_value};
use crate::objects::finalising::{finalise_object, report_unraisable};
use crate::objects::frame::{FrameView, innermost_frame, leave_running_frames};
use crate::objects::function::Function;
use crate::objects::instance_check::check_instance;
use crate::objects::layout::{Class, class_of, rare_field};
use crate::protocol::calls::{
    call, call_method, call_unbound, call0, call1, lookup_special, optional_attribute,
};
use crate::protocol::conversions::to_str;
use crate::protocol::iteration::next;
use crate::runtime::errors::{
    PyResult, bare_error, error_with, memory_error, new_error, type_error, type_error_about,
};
use crate::runtime::recursion::{handle_signal, recursion_error};
use crate::runtime::special::Special;
use crate::runtime::state::vm;
use crate::runtime::values::{NONE, Tuple, new_str, new_tuple, present, text_of, type_name};
use crate::runtime::{family, resources};

/// States other than the number of a [`ResumePoint`].
const RUNNING: u32 = u32::MAX;
const FINISHED: u32 = u32::MAX - 1;
const NOT_STARTED: u32 = 0;

#[derive(Object)]
#[object(family = family::GENERATOR)]
pub struct Generator {
    pub code: Gc<Code>,
    pub closure: Tuple,
    /// By register.
    saved: Gc<Array<Value>>,
    state: Mut<u32>,
    is_resource: Mut<bool>,
    /// It has been suspended where closing it would run a handler, and so has been given a finaliser.
    is_watched: Mut<bool>,
    /// The pair of its name and qualified name, or a function that may have been renamed, or empty.
    names: Mut<Value>,
    /// The coroutine or asynchronous generator that wraps it, unless that was awaited at once. Otherwise empty.
    pub(crate) wrapper: Mut<Value>,
    pub view: Mut<Option<Gc<FrameView>>>,
    pub(crate) owned: Mut<Option<Gc<Owned>>>,
}

/// How far resuming has come.
#[derive(Clone, Copy, Traced)]
pub enum Waking {
    Done(Resumed),
    /// The frame is ready to run. `Generator::stopped` takes its output.
    Frame(Gc<Site>, Activation),
}

#[derive(Clone, Copy, Traced)]
pub enum Resumed {
    Yielded(Value),
    Returned(Value),
}

#[traced]
impl Generator {
    /// `slots` holds the arguments, and is released.
    #[inline(never)]
    pub fn new(code: Gc<Code>, function: Gc<Function>, slots: Slots) -> Gc<Generator> {
        let names = if function.instance.get().is_some() { Value::object(function) } else { Value::EMPTY };
        let saved = Array::new(code.register_count as usize);
        let generator = new!(Generator {
            code: code,
            closure: function.closure,
            saved: saved,
            state: RUNNING,
            is_resource: false,
            is_watched: false,
            names: names,
            wrapper: Value::EMPTY,
            view: None,
            owned: None,
        });
        generator.suspend(code, code.resume_point(NOT_STARTED), slots);
        slots.release();
        generator
    }

    #[traced(unroll)]
    #[inline(always)]
    fn save(&self, code: Gc<Code>, point: Gc<ResumePoint>, slots: Slots) {
        self.check_room(code);
        for register in point.live.iter() {
            self.saved.set(register as usize, slots.get(register));
        }
        for register in point.dead.iter() {
            self.saved.set(register as usize, Value::EMPTY);
        }
        self.state.set(point.number);
    }

    /// One test of the length spares a trace those of each register.
    #[inline(always)]
    fn check_room(&self, code: Gc<Code>) {
        assert!(self.saved.len() == code.register_count as usize);
    }

    /// Rebuilds the frame's slots, and marks the generator as running.
    #[traced(unroll)]
    #[inline(always)]
    fn load(&self, code: Gc<Code>, point: Gc<ResumePoint>) -> Slots {
        self.check_room(code);
        let slots = Slots::reserve(code.slot_count);
        for register in point.live.iter() {
            slots.restore_one(register, self.saved);
        }
        set_source(slots, Value::object(Gc::of(self)));
        self.state.set(RUNNING);
        slots
    }

    pub(crate) fn suspend(&self, code: Gc<Code>, point: Gc<ResumePoint>, slots: Slots) {
        self.save(code, point, slots);
        if let Some((outer, _)) = point.handling {
            vm().handled.set(slots.get(outer));
        }
        if point.needs_closing && !self.is_watched.get() {
            self.is_watched.set(true);
            heap::finalise_later(Value::object(Gc::of(self)));
        }
        if point.cleans_up && !self.is_resource.get() {
            self.is_resource.set(true);
            let holdings = vm().holdings;
            holdings.blocks_entered.set(holdings.blocks_entered.get() + 1);
            heap::Resource::open(Value::object(Gc::of(self)), resources::kind::BLOCK, 0);
        }
    }

    #[inline(always)]
    fn wake(&self, code: Gc<Code>, point: Gc<ResumePoint>) -> Slots {
        let slots = self.load(code, point);
        if let Some((outer, exception)) = point.handling {
            slots.set(outer, vm().handled.get());
            vm().handled.set(self.saved.get(exception as usize));
        }
        slots.mark_resumed();
        slots
    }

    /// Runs until the next `yield`, whose value is `sent`.
    #[inline]
    pub fn resume(&self, sent: Value) -> PyResult<Resumed> {
        match self.start(sent)? {
            Waking::Done(resumed) => Ok(resumed),
            Waking::Frame(site, frame) => self.stopped(run(site, frame)),
        }
    }

    /// Does what `resume` does up to the point of running the frame, which it leaves to the caller.
    #[inline]
    pub(crate) fn start(&self, sent: Value) -> PyResult<Waking> {
        let code = match specialise(self.code) {
            Some(code) => code,
            None if is_tracing() => return Ok(Waking::Done(self.resume_unknown(sent)?)),
            None => self.code,
        };
        let state = promote(self.state.get());
        if state == FINISHED {
            if code.is_async && !code.is_generator {
                return Err(new_error(Exc::RuntimeError, "cannot reuse already awaited coroutine"));
            }
            return Ok(Waking::Done(Resumed::Returned(NONE)));
        }
        if state == RUNNING {
            return Err(self.complain(Exc::ValueError, "{} already executing"));
        }
        if state == NOT_STARTED && sent != NONE {
            return Err(self.complain(Exc::TypeError, "can't send non-None value to a just-started {}"));
        }
        let point = code.resume_point(state);
        let slots = self.wake(code, point);
        if state != NOT_STARTED {
            slots.set(point.destination, sent);
        }
        Ok(Waking::Frame(point.site, Activation::new(code, point.pc, slots)))
    }

    #[opaque]
    #[inline(never)]
    fn resume_unknown(&self, sent: Value) -> PyResult<Resumed> {
        self.resume(sent)
    }

    /// What the output of its frame means.
    #[inline(always)]
    pub(crate) fn stopped(&self, output: PyResult) -> PyResult<Resumed> {
        match output {
            Ok(value) if self.state.get() != RUNNING => Ok(Resumed::Yielded(value)),
            Ok(value) => {
                self.expire(promote(self.code));
                Ok(Resumed::Returned(value))
            }
            Err(error) => Err(self.fail(promote(self.code), error)),
        }
    }

    /// Whether closing it might run code.
    pub(crate) fn has_clean_up_left(&self) -> bool {
        let state = self.state.get();
        self.code.may_clean_up
            && state != NOT_STARTED
            && state < FINISHED
            && (self.code.has_handlers || self.owned.get().is_some() || self.is_delegating())
    }

    pub(crate) fn is_fresh(&self) -> bool {
        self.state.get() == NOT_STARTED
    }

    /// Whether it is in a `yield from` or an `await`, given that it is suspended.
    pub(crate) fn is_delegating(&self) -> bool {
        self.code.delegates_at(self.state.get())
    }

    /// An error whose message has what kind of object this is in place of `{}`.
    #[opaque(writes())]
    #[cold]
    fn complain(&self, kind: Exc, message: &'static str) -> Gc<Exception> {
        let noun = match (self.code.is_async, self.code.is_generator) {
            (false, _) => "generator",
            (true, false) => "coroutine",
            (true, true) => "async generator",
        };
        error_with(kind, new_str(&message.replace("{}", noun)))
    }

    /// Lets go of its variables.
    #[traced(unroll)]
    #[inline(never)]
    fn expire(&self, code: Gc<Code>) {
        self.state.set(FINISHED);
        self.view.set(None);
        if code.has_handlers && self.is_watched.get() {
            heap::cancel_finaliser(Value::object(Gc::of(self)));
        }
        if code.has_handlers && self.is_resource.get() {
            heap::Resource::close(Value::object(Gc::of(self)));
        }
        self.check_room(code);
        for register in 0..code.register_count {
            self.saved.set(register as usize, Value::EMPTY);
        }
    }

    #[inline(never)]
    fn fail(&self, code: Gc<Code>, error: Gc<Exception>) -> Gc<Exception> {
        self.expire(code);
        let message = if error.is(Exc::StopIteration) {
            "{} raised StopIteration"
        } else if code.is_async && code.is_generator && error.is(Exc::StopAsyncIteration) {
            "{} raised StopAsyncIteration"
        } else {
            return error;
        };
        let replacement = self.complain(Exc::RuntimeError, message);
        replacement.context.set(Some(error));
        replacement.set_cause(Some(error));
        replacement
    }
}

impl Generator {
    pub fn is_running(&self) -> bool {
        self.state.get() == RUNNING
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.state.get() == FINISHED
    }

    /// Drops the registers that were saved at the last suspension. While the generator runs, its frame has the
    /// current values, and the saved ones would only keep garbage alive.
    pub(crate) fn forget_saved(&self) {
        (0..self.saved.len()).for_each(|register| self.saved.set(register, Value::EMPTY));
    }

    pub fn is_suspended(&self) -> bool {
        !matches!(self.state.get(), RUNNING | FINISHED | NOT_STARTED)
    }

    pub fn frame(&self) -> Option<Gc<FrameView>> {
        if self.is_running() {
            innermost_frame();
        }
        if self.view.get().is_none() && !self.is_finished() {
            FrameView::new(self.code).belongs_to(Gc::of(self));
        }
        self.view.get()
    }

    /// The named registers, while it is not running.
    pub fn variables(&self) -> Tuple {
        Frozen::from_fn(self.code.named_count.into(), |register| self.saved.get(register))
    }

    /// Where it will go on, unless it is running or has finished.
    pub(crate) fn resume_point(&self) -> Option<Gc<ResumePoint>> {
        Some(self.state.get()).filter(|&state| state < FINISHED).map(|state| self.code.resume_point(state))
    }

    /// The registers that it kept when it was last suspended.
    pub(crate) fn saved(&self) -> Gc<Array<Value>> {
        self.saved
    }

    fn given_name(&self, position: usize, attribute: &'static str) -> Option<Value> {
        let names = self.names.get();
        names
            .downcast::<Frozen<Value>>()
            .map(|names| names.get(position))
            .or_else(|| rare_field(present(names)?, attribute))
    }

    pub fn name(&self) -> Value {
        self.given_name(0, "__name__").unwrap_or(Value::object(self.code.name))
    }

    pub fn qualified_name(&self) -> Value {
        self.given_name(1, "__qualname__")
            .unwrap_or_else(|| Value::object(intern(&self.code.compiled().qualified_name)))
    }

    pub fn rename(&self, name: Option<Gc<Str>>, qualified_name: Option<Gc<Str>>) {
        let names = [
            name.map_or(self.name(), Value::object),
            qualified_name.map_or(self.qualified_name(), Value::object),
        ];
        self.names.set(new_tuple(&names));
    }

    /// The `repr` of `object`, which is this generator or wraps it.
    pub fn describe(&self, object: Value) -> PyResult<String> {
        let name = text_of(to_str(self.qualified_name())?);
        Ok(format!("<{} object {name} at {:#x}>", type_name(object), object.identity()))
    }

    /// The iterator of the `yield from` in which it is suspended.
    pub fn delegate(&self) -> Option<Value> {
        Some(self.saved.get(usize::from(self.resume_point()?.delegate?)))
    }

    /// Raises `error` where the generator is suspended.
    pub fn throw(&self, mut error: Gc<Exception>) -> PyResult<Resumed> {
        let state = self.state.get();
        match state {
            RUNNING => return Err(self.complain(Exc::ValueError, "{} already executing")),
            FINISHED if self.code.is_async && !self.code.is_generator => return self.resume(NONE),
            FINISHED => return Err(error),
            _ => {}
        }
        let (code, point) = (self.code, self.code.resume_point(state));
        if let Some(delegate) = self.delegate() {
            match self.pass_on(point, delegate, error) {
                Ok(Resumed::Yielded(item)) => return Ok(Resumed::Yielded(item)),
                Ok(Resumed::Returned(result)) => {
                    let slots = self.wake(code, point);
                    slots.set(point.destination, result);
                    return self.stopped(run(
                        point.after_delegate,
                        Activation::new(code, point.yield_pc + 1, slots),
                    ));
                }
                Err(raised) => error = raised,
            }
        }
        if let Some((_, exception)) = point.handling {
            error.follow(self.saved.get(usize::from(exception)));
        }
        let handler = code.handler_at(point.yield_pc).filter(|_| state != NOT_STARTED);
        // Tools are told of a frame that runs, so then it raises the exception itself.
        if follows_steps()
            && !code.is_hidden
            && state != NOT_STARTED
            && (handler.is_some() || !error.is(Exc::GeneratorExit))
        {
            let frame = Activation::new(code, point.yield_pc, self.wake(code, point));
            vm().tracing.thrown.set(Some(error));
            let output = run(Site::new(), frame);
            vm().tracing.thrown.set(None);
            return self.stopped(output);
        }
        if let Some(owned) = self.owned.get() {
            // What is closed here must not resume this generator.
            self.state.set(RUNNING);
            self.owned.set(close_owned(owned, handler.map_or(0, |(_, register)| register)));
            self.state.set(state);
        }
        error.chain_to_handled();
        let view = self.view.get().unwrap_or_else(|| FrameView::new(code));
        view.belongs_to(Gc::of(self));
        if !code.is_hidden {
            error.add_frame(view, point.yield_pc);
        }
        let Some((target, register)) = handler else {
            Args::with(self.variables().as_slice(), |variables| {
                view.keep_variables(variables, self.closure, None)
            });
            return Err(self.fail(code, error));
        };
        let slots = self.wake(code, point);
        slots.set(register, Value::object(error));
        self.stopped(run(point.in_handler, Activation::new(code, target, slots)))
    }

    /// Throws an exception into the iterator of its `yield from`, with its own frame on the stack meanwhile.
    fn pass_on(&self, point: Gc<ResumePoint>, delegate: Value, error: Gc<Exception>) -> PyResult<Resumed> {
        let (generator, slots) = (Gc::of(self), self.load(self.code, point));
        let outcome = run(Site::new(), Passing { generator, point, delegate, error, slots });
        self.state.set(point.number);
        outcome
    }

    pub fn close(&self) -> PyResult {
        if self.state.get() == FINISHED {
            return Ok(NONE);
        }
        match self.throw(bare_error(Exc::GeneratorExit)) {
            Ok(Resumed::Yielded(_)) => Err(self.complain(Exc::RuntimeError, "{} ignored GeneratorExit")),
            Ok(Resumed::Returned(result)) => Ok(result),
            Err(error) if error.is(Exc::GeneratorExit) => Ok(NONE),
            Err(error) => Err(error),
        }
    }
}

/// The frame of a generator that an exception is passing through on its way to a delegate. It has one step.
#[derive(Clone, Copy, Traced)]
struct Passing {
    generator: Gc<Generator>,
    point: Gc<ResumePoint>,
    delegate: Value,
    error: Gc<Exception>,
    slots: Slots,
}

#[traced]
impl Passing {
    fn leave(&self, outcome: PyResult<Resumed>) -> Flow<PyResult<Resumed>> {
        self.generator.save(self.generator.code, self.point, self.slots);
        leave_running_frames(self.generator.code);
        Flow::Done(outcome)
    }
}

#[traced]
impl Frame for Passing {
    type Output = PyResult<Resumed>;

    fn step(&mut self) -> Flow<PyResult<Resumed>> {
        self.leave(throw_into(self.delegate, self.error))
    }

    #[opaque]
    fn overflow() -> PyResult<Resumed> {
        Err(recursion_error())
    }

    fn interrupt(&mut self) -> Flow<PyResult<Resumed>> {
        match handle_signal() {
            Ok(()) => Flow::Next,
            Err(error) => self.leave(Err(error)),
        }
    }

    fn out_of_memory(&mut self) -> Flow<PyResult<Resumed>> {
        self.leave(Err(memory_error()))
    }

    #[native]
    fn finalise(object: Value) {
        finalise_object(object);
    }

    #[native]
    fn position(&self) -> Option<(Value, u32)> {
        Some((Value::object(self.generator.code), self.point.yield_pc))
    }

    #[native]
    fn is_traceable(&self) -> bool {
        false
    }

    #[native]
    fn location(&self) -> tracewright::Location {
        tracewright::Location::new("throwing through `yield from`", "", 0)
    }
}

/// Passes an exception on to the iterator of a `yield from`.
#[opaque]
fn throw_into(delegate: Value, error: Gc<Exception>) -> PyResult<Resumed> {
    if error.is(Exc::GeneratorExit) {
        match optional_attribute(delegate, "close") {
            Ok(close) => _ = close.map(call0).transpose()?,
            Err(failure) => report_unraisable(failure, delegate),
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
    if let Some(coroutine) = iterator.downcast::<Coroutine>() {
        return coroutine.generator.resume(sent);
    }
    if let Some(step) = iterator.downcast::<AsyncSend>() {
        return step.resume(sent);
    }
    if sent != NONE || class_of(iterator).advance.is_none() {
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

/// What the arguments of `throw` stand for.
pub fn exception_to_throw(
    raised: Value,
    value: Option<Value>,
    traceback: Option<Value>,
) -> PyResult<Gc<Exception>> {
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
    let (Ok(error) | Err(error)) = to_exception(raised);
    if let Some(traceback) = traceback.filter(|&traceback| traceback != NONE) {
        set_traceback(error, traceback)
            .map_err(|_| type_error("throw() third argument must be a traceback object"))?;
    }
    Ok(error)
}
