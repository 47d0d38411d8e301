//! Frame objects, which are made only when a program asks for one, an exception reaches the frame or a tool is told of it.
//!
//! An object stays with its frame in one of two ways. For a traceback or a tool, the frame keeps it in a
//! [hidden slot](crate::interpreter::hidden::Running::view), so that in a trace it need never be allocated. For
//! `sys._getframe`, which must not disturb compiled callers, the objects of all running frames are linked from
//! `Vm::frame`, and code that has ever been on that list checks it as it returns.
//!
//! The variables are read from the frame while it runs, from its generator while that is suspended, and from a copy
//! once it has finished.

use minipy_compiler::Reg;
use tracewright::{Args, Frozen, Gc, Mut, Object, Value, call_depth, intern, new, opaque, traced};

use crate::containers::dict::Dict;
use crate::error;
use crate::interpreter::code::Code;
use crate::interpreter::hidden::{Running, calls_on};
use crate::objects::coroutine::wrapper_of;
use crate::objects::function::Variable;
use crate::objects::generator::Generator;
use crate::objects::layout::plain;
use crate::runtime::errors::PyResult;
use crate::runtime::family;
use crate::runtime::load::globals_object;
use crate::runtime::state::vm;
use crate::runtime::values::{NONE, Tuple, empty_tuple, present, text_of};
use crate::threads::live_threads;
use crate::threads::strand::Strand;

#[derive(Object)]
#[object(family = family::FRAME)]
pub struct FrameView {
    pub code: Gc<Code>,
    pub back: Mut<Option<Gc<FrameView>>>,
    /// Its [`call_depth`] while it is on the list of running frames, and otherwise zero.
    depth: Mut<u32>,
    /// Whose list it is on.
    strand: Mut<Option<Gc<Strand>>>,
    /// Where it returned, where an exception last reached it, or where it is waiting.
    pub pc: Mut<u32>,
    /// Whether the frame that it has called is on the list. It then stays at `pc`, and no walk need look for it.
    is_waiting: Mut<bool>,
    /// The named registers, once it has finished. `clear` leaves none of them.
    remains: Mut<Option<Tuple>>,
    closure: Mut<Option<Tuple>>,
    generator: Mut<Option<Gc<Generator>>>,
    /// What was stored through `f_locals` under names that are not variables.
    extras: Mut<Option<Gc<Dict>>>,
    /// `f_trace`, `f_trace_lines` and `f_trace_opcodes`.
    pub tracer: Mut<Value>,
    pub traces_lines: Mut<bool>,
    pub traces_instructions: Mut<bool>,
    /// Whether a tool is being told of it. It is then on `last_line` and at `stop_offset`, and will go on at `stop_pc`.
    pub is_stopped: Mut<bool>,
    pub last_line: Mut<u32>,
    pub stop_offset: Mut<u32>,
    pub(crate) stop_pc: Mut<u32>,
    /// The callee and the first argument of the call of a built-in that a tool has been told of, until it is over.
    pub(crate) call_in_progress: Mut<Value>,
}

/// Where a frame's variables are.
#[derive(Clone, Copy)]
enum State {
    Running(Running),
    Suspended(Gc<Generator>),
    Finished(Tuple),
}

/// The object of the innermost frame, with one for each of its callers.
pub fn innermost_frame() -> Option<Gc<FrameView>> {
    list_frames(vm().strand.get())
}

/// The innermost frame of a thread or a greenlet that the program may see.
pub fn shown_frame_of(strand: Gc<Strand>) -> Option<Gc<FrameView>> {
    std::iter::successors(list_frames(strand), |view| view.back.get()).find(|view| !view.code.is_hidden)
}

fn list_frames(strand: Gc<Strand>) -> Option<Gc<FrameView>> {
    let known = strand.frame().map_or(0, |view| view.depth());
    // The collector does not see into this vector. That is safe, as the calls in progress keep their code alive.
    let mut unknown: Vec<Running> =
        calls_on(strand).take_while(|running| running.call.depth >= known).collect();
    let mut caller = unknown.pop_if(|running| running.call.depth == known);
    for running in unknown.into_iter().rev() {
        if let (Some(view), Some(caller)) = (strand.frame(), caller.replace(running)) {
            view.pc.set(caller.call.position);
            view.is_waiting.set(true);
        }
        let view = running.view().unwrap_or_else(|| FrameView::new(running.code));
        if let Some(generator) = running.generator() {
            view.belongs_to(generator);
        }
        view.join_list(strand, running.call.depth);
    }
    strand.frame()
}

/// The object of the innermost frame, if it is on the list.
#[opaque]
fn listed_frame() -> Option<Gc<FrameView>> {
    vm().frame.get().filter(|view| view.depth() == call_depth())
}

#[traced]
#[inline(always)]
fn may_be_listed(code: Gc<Code>) -> bool {
    code.has_been_viewed.get() && code.viewed_frames.get() != 0
}

/// An object for the innermost frame, which runs this code and keeps none itself.
#[traced]
#[inline(never)]
pub(crate) fn view_for_traceback(code: Gc<Code>) -> Gc<FrameView> {
    if may_be_listed(code) { listed_or_new(code) } else { FrameView::new(code) }
}

/// The object of the innermost frame, which runs this code, if it is on the list.
#[traced]
#[inline(always)]
pub(crate) fn listed_view(code: Gc<Code>) -> Option<Gc<FrameView>> {
    if may_be_listed(code) { listed_frame() } else { None }
}

#[opaque]
#[cold]
fn listed_or_new(code: Gc<Code>) -> Gc<FrameView> {
    listed_frame().unwrap_or_else(|| FrameView::new(code))
}

/// Takes the innermost frame, which runs this code and is about to stop, off the list. Gives its object if it was on it.
#[traced]
#[inline(always)]
pub(crate) fn leave_running_frames(code: Gc<Code>) -> Option<Gc<FrameView>> {
    if may_be_listed(code) { leave_list() } else { None }
}

#[opaque]
#[cold]
fn leave_list() -> Option<Gc<FrameView>> {
    let view = listed_frame()?;
    view.code.viewed_frames.set(view.code.viewed_frames.get() - 1);
    view.depth.set(0);
    view.strand.set(None);
    vm().frame.set(view.back.get());
    if let Some(caller) = view.back.get() {
        caller.is_waiting.set(false);
    }
    if view.generator.get().is_some() {
        view.back.set(None);
    }
    Some(view)
}

#[traced]
impl FrameView {
    pub fn new(code: Gc<Code>) -> Gc<FrameView> {
        new!(FrameView {
            code: code,
            back: None,
            depth: 0,
            strand: None,
            pc: 0,
            is_waiting: false,
            remains: None,
            closure: None,
            generator: None,
            extras: None,
            tracer: NONE,
            traces_lines: true,
            traces_instructions: false,
            is_stopped: false,
            last_line: 0,
            stop_offset: 0,
            stop_pc: 0,
            call_in_progress: Value::EMPTY,
        })
    }

    /// Comes before a tool is told of it. Unless it is starting, a `line` of zero leaves it on its last.
    #[inline]
    pub(crate) fn stop_at(&self, pc: u32, line: u32, offset: u32, is_starting: bool) {
        if line != 0 || is_starting {
            self.last_line.set(line);
        } else if self.last_line.get() == 0 {
            self.last_line.set(self.line_of_position() as u32);
        }
        self.stop_pc.set(pc);
        self.stop_offset.set(offset);
        self.is_stopped.set(true);
    }

    /// `f_lineno`
    #[inline]
    pub fn line(&self) -> i64 {
        if self.is_stopped.get() { self.last_line.get() as i64 } else { self.line_of_position() }
    }

    #[opaque]
    fn line_of_position(&self) -> i64 {
        let compiled = self.code.compiled();
        self.pc().map_or(compiled.first_line, |pc| compiled.positions[pc as usize].line).into()
    }

    /// `f_lasti`
    #[inline]
    pub fn offset(&self) -> i64 {
        if self.is_stopped.get() { self.stop_offset.get() as i64 } else { self.offset_of_position() }
    }

    #[opaque]
    fn offset_of_position(&self) -> i64 {
        self.pc().map_or(0, |pc| self.code.watch().marks.get(pc as usize).offset.into())
    }

    pub(crate) fn belongs_to(&self, generator: Gc<Generator>) {
        generator.view.set(Some(Gc::of(self)));
        self.generator.set(Some(generator));
    }

    /// Sets `f_back` when an exception reaches the caller, for a frame that has ended without ever being on the list
    /// of running frames. The caller has not ended, so the links cannot form a cycle.
    pub(crate) fn was_called_by(&self, caller: Gc<FrameView>) {
        if self.remains.get().is_some() && self.back.get().is_none() && self.generator.get().is_none() {
            self.back.set(Some(caller));
        }
    }

    /// Keeps the variables of a frame that has ended. `pc` is that of its `return`, unless it raised.
    #[inline(never)]
    pub(crate) fn keep_variables(&self, variables: Args, closure: Tuple, pc: Option<u32>) {
        if let Some(pc) = pc {
            self.pc.set(pc);
        }
        self.remains.set(Some(Frozen::of(variables)));
        self.closure.set(Some(closure));
    }
}

impl FrameView {
    pub fn depth(&self) -> usize {
        self.depth.get() as usize
    }

    fn join_list(&self, strand: Gc<Strand>, depth: usize) {
        self.code.has_been_viewed.set(true);
        self.code.viewed_frames.set(self.code.viewed_frames.get() + 1);
        self.depth.set(depth as u32);
        self.strand.set(Some(strand));
        self.back.set(strand.frame());
        strand.set_frame(Gc::of(self));
    }

    fn state(&self) -> State {
        if let Some(remains) = self.remains.get() {
            return State::Finished(remains);
        }
        if let Some(generator) = self.generator.get().filter(|generator| generator.resume_point().is_some()) {
            return State::Suspended(generator);
        }
        // A traceback may have come from another thread, in which its first frame is still running.
        let mut strands = [vm().strand.get()].into_iter().chain(live_threads().filter_map(|it| it.strand()));
        while self.depth.get() == 0
            && let Some(strand) = strands.next()
        {
            list_frames(strand);
        }
        let mut calls = self.strand.get().into_iter().flat_map(calls_on);
        let running = calls.find(|running| running.call.depth <= self.depth());
        running.map_or(State::Finished(empty_tuple()), State::Running)
    }

    /// The generator or coroutine whose frame it is, until that finishes.
    pub fn owner(&self) -> Option<Value> {
        self.generator.get().filter(|generator| !generator.is_finished()).map(wrapper_of)
    }

    pub fn back(&self) -> Option<Gc<FrameView>> {
        if self.depth.get() == 0 {
            self.state();
        }
        self.shown_caller()
    }

    /// A program does not see the frames of the built-in modules that are written in Python. They see their own.
    pub fn shown_caller(&self) -> Option<Gc<FrameView>> {
        let mut callers = std::iter::successors(self.back.get(), |view| view.back.get());
        callers.find(|view| self.code.is_hidden || !view.code.is_hidden)
    }

    /// The instruction that it is at, unless it has not started.
    pub fn pc(&self) -> Option<u32> {
        if self.is_waiting.get() {
            return Some(self.pc.get());
        }
        match self.state() {
            State::Running(running) => Some(running.call.position),
            State::Suspended(generator) => {
                generator.resume_point().filter(|point| point.number != 0).map(|point| point.yield_pc)
            }
            State::Finished(_) => Some(self.pc.get()),
        }
    }

    /// The named registers and the closure. Either may be empty.
    pub(crate) fn variables(&self) -> (Tuple, Tuple) {
        match self.state() {
            State::Running(running) => (running.variables(), running.closure()),
            State::Suspended(generator) => (generator.variables(), generator.closure),
            State::Finished(remains) => (remains, self.closure.get().unwrap_or(empty_tuple())),
        }
    }

    /// What `locals()` gives in the frame.
    pub fn locals(&self) -> PyResult {
        let (registers, closure) = self.variables();
        let locals = locals_of(self.code, registers, closure)?;
        if let (Some(extras), Some(locals)) = (self.extras.get(), locals.downcast::<Dict>()) {
            locals.update(Value::object(extras))?;
        }
        Ok(locals)
    }

    pub fn extras(&self) -> Gc<Dict> {
        let extras = self.extras.get().unwrap_or_else(Dict::new);
        self.extras.set(Some(extras));
        extras
    }

    /// Gives whether the name is that of a variable.
    pub fn assign(&self, name: Value, value: Value) -> PyResult<bool> {
        let compiled = self.code.compiled();
        let name = plain(name).downcast().map(text_of).unwrap_or_default();
        let (registers, closure) = self.variables();
        let value_of = |register: usize| registers.as_slice().get(register).copied().unwrap_or(Value::EMPTY);
        // A comprehension's variable hides the function's own while it is bound.
        let is_named = |&(register, local): &(usize, &minipy_compiler::Local)| {
            is_shown(&local.name) && local.name == name && !(local.is_inner && value_of(register).is_empty())
        };
        let Some((register, local)) = compiled.locals.iter().enumerate().rfind(is_named) else {
            let free = compiled.free_names.iter().position(|free| *free == name);
            if let Some(cell) = free.and_then(|free| closure.as_slice().get(free)?.downcast::<Variable>()) {
                cell.set(value);
            }
            return Ok(free.is_some());
        };
        match (value_of(register).downcast::<Variable>().filter(|_| local.is_cell), self.state()) {
            (Some(cell), _) => cell.set(value),
            (None, State::Running(running)) => running.call.set(register as Reg, value),
            (None, State::Suspended(generator)) => generator.saved().set(register, value),
            (None, State::Finished(_)) => {
                let changed = |at| if at == register { value } else { value_of(at) };
                self.remains.set(Some(Frozen::from_fn(self.code.named_count.into(), changed)));
            }
        }
        Ok(true)
    }

    pub fn clear(&self) -> PyResult<()> {
        match self.state() {
            State::Running(_) => return Err(error!(RuntimeError, "cannot clear an executing frame")),
            State::Suspended(generator) if generator.is_fresh() => _ = generator.close()?,
            State::Suspended(_) => return Err(error!(RuntimeError, "cannot clear a suspended frame")),
            State::Finished(_) => {}
        }
        self.remains.set(Some(empty_tuple()));
        self.closure.set(None);
        self.extras.set(None);
        Ok(())
    }
}

fn is_shown(name: &str) -> bool {
    !minipy_compiler::is_own_name(name)
}

/// What `locals()` gives in code with these named registers. Any of them, and the closure, may be missing.
pub fn locals_of(code: Gc<Code>, registers: Tuple, closure: Tuple) -> PyResult {
    let compiled = code.compiled();
    let contents = |cell: Value| cell.downcast::<Variable>().map_or(cell, |variable| variable.get());
    let own = compiled.locals.iter().zip(registers.iter());
    let own = own.filter(|(local, _)| local.is_inner || compiled.is_function);
    let own = own.map(|(local, value)| (&local.name, if local.is_cell { contents(value) } else { value }));
    let free = compiled.free_names.iter().zip(closure.iter().map(contents)).filter(|_| compiled.is_function);
    let variables = Dict::new();
    for (name, value) in own.chain(free).filter(|(name, value)| is_shown(name) && !value.is_empty()) {
        variables.set(Value::object(intern(name)), value)?;
    }
    let namespace = match registers.iter().next().and_then(present) {
        _ if compiled.is_function => return Ok(Value::object(variables)),
        _ if !compiled.has_namespace => globals_object(code.globals),
        namespace => namespace.unwrap_or_else(|| Value::object(Dict::new())),
    };
    if variables.len() == 0 {
        return Ok(namespace);
    }
    let merged = Dict::new();
    merged.update(namespace)?;
    merged.update(Value::object(variables))?;
    Ok(Value::object(merged))
}
