//! Which events a frame's moves are, and telling the tools of them.

use minipy_compiler::Instr;
use tracewright::tools::Arrival;
use tracewright::{Flow, Frozen, Gc, Traced, Value, elidable, opaque, promote, traced};

use super::hooks::{self, Leap};
use super::watch::Watch;
use super::{event, monitors};
use crate::containers::list::List;
use crate::interpreter::code::Code;
use crate::interpreter::step::Activation;
use crate::objects::exception::Exception;
use crate::objects::exception_types::Exc;
use crate::objects::frame::{FrameView, listed_view, view_for_traceback};
use crate::objects::function::{BoundMethod, Function};
use crate::runtime::errors::{PyResult, bare_error, error_with};
use crate::runtime::state::vm;
use crate::runtime::values::{NONE, pair, singleton_tuple};
use crate::threads::current_thread;

/// Where a tool is told that a frame is.
#[derive(Clone, Copy, Traced)]
pub(super) struct Stop {
    pub pc: u32,
    /// It is zero for the line that the frame was last on.
    pub line: u32,
    pub offset: u32,
}

#[traced]
impl Watch {
    #[inline(always)]
    fn stop(&self, pc: u32) -> Stop {
        let mark = self.marks.get(pc as usize);
        Stop { pc, line: mark.line, offset: mark.offset }
    }

    /// At the unit that follows a call or a yield.
    #[inline(always)]
    fn stop_after(&self, pc: u32) -> Stop {
        let mark = self.marks.get(pc as usize);
        Stop { pc, line: mark.line, offset: mark.offset + 2 }
    }

    /// Those of these events of an instruction that a monitor may want.
    #[inline(always)]
    fn monitored_at(&self, pc: u32, events: u32) -> u32 {
        let wanted = events & (vm().tracing.monitored.get() | self.monitored.get());
        if wanted & event::LOCAL == 0 { wanted } else { wanted & !self.switch(pc).silent.get() }
    }

    #[inline(always)]
    fn hooked_of(&self, events: u32) -> u32 {
        events & (vm().tracing.hooked.get() | self.hooked.get())
    }

    #[inline(always)]
    fn due_at(&self, pc: u32, events: u32) -> u32 {
        self.hooked_of(events) | self.monitored_at(pc, events)
    }
}

#[traced]
impl Activation {
    #[inline(always)]
    pub(crate) fn report_arrival(&mut self, arrival: Arrival) -> Flow<PyResult> {
        if self.code.is_hidden {
            return Flow::Next;
        }
        let (watch, pc) = (self.code.watch(), self.pc);
        let here = watch.marks.get(pc as usize);
        let mut before = here.before as u32;
        let (from, after) = match arrival {
            Arrival::Called if self.code.suspends && (pc != 0 || vm().tracing.thrown.get().is_some()) => {
                if let Some(error) = vm().tracing.thrown.get() {
                    vm().tracing.thrown.set(None);
                    let error = Activation::report_error(*self, pc, event::THROW, error);
                    return self.raise_at(pc, error);
                }
                let is_again = matches!(self.instructions.get(pc as usize), Instr::YieldFrom { .. });
                (if is_again { pc } else { pc - 1 }, event::RESUME)
            }
            Arrival::Called => (0, event::START),
            Arrival::Stepped(from) | Arrival::Looped(from) => {
                (from, watch.marks.get(from as usize).after as u32)
            }
        };
        let is_same_line = after != event::START
            && !matches!(arrival, Arrival::Looped(_))
            && watch.marks.get(from as usize).line == here.line;
        if here.line != 0 && !is_same_line {
            before |= event::LINE;
        }
        let after = watch.due_at(from, after);
        if after | watch.due_at(pc, before) == 0 {
            return Flow::Next;
        }
        match Activation::report_due(*self, from, after, before & event::LINE != 0) {
            Ok(next) => {
                self.pc = next;
                Flow::Next
            }
            Err(error) => self.raise_at(pc, error),
        }
    }

    /// Reports what follows the instruction at `from`, and then what comes before this one. Gives where to go on.
    #[inline(never)]
    fn report_due(self, from: u32, after: u32, is_new_line: bool) -> PyResult<u32> {
        let (hooks, watch, pc) = (current_thread().hooks, self.code.watch(), self.pc);
        if hooks.event.get() != 0 {
            return Ok(pc);
        }
        let has_leapt = vm().tracing.has_leapt.get() && hooks.leap.get().is_some();
        if has_leapt {
            hooks.leap.set(None);
        } else if after != 0 {
            Activation::report_after(self, from, after)?;
        }
        // A tool that has just been told of one event may have asked for others.
        if is_new_line && watch.due_at(pc, event::LINE) != 0 && !has_leapt && !self.will_leap() {
            Activation::report(self, watch.stop(pc), event::LINE, Value::EMPTY, Value::EMPTY)?;
        }
        if watch.due_at(pc, event::INSTRUCTION) != 0 && !self.will_leap() {
            Activation::report(self, watch.stop(pc), event::INSTRUCTION, Value::EMPTY, Value::EMPTY)?;
        }
        if self.will_leap() {
            let leap = hooks.leap.get().unwrap();
            self.release_from(Activation::land(self, leap));
            if leap.pc != pc {
                return Ok(leap.pc);
            }
            hooks.leap.set(None);
        }
        let events = watch.due_at(pc, watch.marks.get(pc as usize).before as u32 & !event::INSTRUCTION);
        match self.instructions.get(pc as usize) {
            _ if events == 0 => {}
            Instr::Return { src } | Instr::Yield { src, .. } => {
                Activation::report(self, watch.stop(pc), events, self.get(src), Value::EMPTY)?
            }
            Instr::ReturnNone => Activation::report(self, watch.stop(pc), events, NONE, Value::EMPTY)?,
            call => Activation::report_call(self, call)?,
        }
        Ok(pc)
    }

    #[inline(always)]
    fn will_leap(&self) -> bool {
        vm().tracing.has_leapt.get() && current_thread().hooks.leap.get().is_some()
    }

    /// Puts the frame right for a leap, and gives the first register that its target has no use for.
    #[traced(unroll)]
    #[inline(never)]
    fn land(self, leap: Gc<Leap>) -> u16 {
        let leap = promote(leap);
        for register in leap.unbound.iter() {
            self.set(register, NONE);
        }
        if let Some(saved) = leap.restored {
            vm().handled.set(self.get(saved));
        }
        first_spare(self.code, leap.pc)
    }

    #[inline(never)]
    fn report_after(self, from: u32, events: u32) -> PyResult<()> {
        let (watch, nothing) = (self.code.watch(), Value::EMPTY);
        let destination = Value::int(watch.stop(self.pc).offset as i64);
        if events == event::START {
            let stop = Stop { pc: 0, line: watch.first_line, offset: 0 };
            return Activation::report(self, stop, events, nothing, nothing);
        }
        if events == event::RESUME {
            return Activation::report(self, watch.stop_after(from), events, nothing, nothing);
        }
        if events & (event::CALL | event::INSTRUCTION) != 0 {
            Activation::report_end_of_call(self, from, event::C_RETURN)?;
            if events & event::INSTRUCTION != 0 && self.pc == from + 1 {
                Activation::report(self, watch.stop_after(from), event::INSTRUCTION, nothing, nothing)?;
            }
            return Ok(());
        }
        // An instruction that has raised has taken neither of its ways.
        let event = match events {
            _ if self.pc != from + 1 && self.code.target_of(from) != Some(self.pc) => 0,
            event::JUMP => events,
            _ => events & if self.pc == from + 1 { event::BRANCH_LEFT } else { event::BRANCH_RIGHT },
        };
        if event == 0 {
            Ok(())
        } else {
            Activation::report(self, watch.stop(from), event, destination, nothing)
        }
    }

    #[inline(never)]
    fn report_call(self, instruction: Instr) -> PyResult<()> {
        let (callee, first) = match instruction {
            Instr::Call { callee, args, count, .. } => {
                (self.get(callee), if count == 0 { Value::EMPTY } else { self.get(args) })
            }
            Instr::CallMethod { base, count, .. } | Instr::CallKeywords { base, count, .. } => {
                let arguments = self.method_arguments(base, count);
                (self.get(base), if arguments.is_empty() { Value::EMPTY } else { arguments.get(0) })
            }
            Instr::CallUnpacked { base, .. } => (self.get(base), first_item(self.get(base + 1))),
            _ => return Ok(()),
        };
        Activation::report(self, self.code.watch().stop(self.pc), event::CALL, callee, first)?;
        if !runs_python(callee) {
            self.view_for_tools().call_in_progress.set(if first.is_empty() {
                Value::object(singleton_tuple(callee))
            } else {
                pair(callee, first)
            });
        }
        Ok(())
    }

    /// Reports the end of the call at `pc`, if its start was reported and it ran no Python function.
    #[inline(never)]
    fn report_end_of_call(self, pc: u32, event: u32) -> PyResult<()> {
        let Some(view) = self.view() else { return Ok(()) };
        let Some(call) = view.call_in_progress.get().downcast::<Frozen<Value>>() else { return Ok(()) };
        view.call_in_progress.set(Value::EMPTY);
        Activation::report(
            self,
            self.code.watch().stop(pc),
            event,
            call.get(0),
            if call.len() == 1 { Value::EMPTY } else { call.get(1) },
        )
    }

    /// Reports an event that comes in the middle of the instruction at `pc`.
    #[inline(never)]
    pub(crate) fn report_within(self, pc: u32, event: u32, value: Value) -> PyResult<()> {
        if self.code.is_hidden || current_thread().hooks.event.get() != 0 {
            return Ok(());
        }
        let watch = self.code.watch();
        match event {
            _ if watch.due_at(pc, event) == 0 => Ok(()),
            event::STOP_ITERATION => {
                Activation::report(self, watch.stop(pc), event, stop_iteration(value), Value::EMPTY)
            }
            event::THROW => Activation::report(self, watch.stop_after(pc), event, value, Value::EMPTY),
            _ => Activation::report(self, watch.stop(pc), event, value, Value::EMPTY),
        }
    }

    /// Reports what is happening to an exception. Gives the one to go on with, which is another if a tool has raised.
    #[inline(never)]
    pub(crate) fn report_error(self, pc: u32, event: u32, error: Gc<Exception>) -> Gc<Exception> {
        if event == event::RAISE
            && current_thread().hooks.event.get() == 0
            && let Err(raised) = Activation::report_end_of_call(self, pc, event::C_RAISE)
        {
            return raised;
        }
        match Activation::report_within(self, pc, event, Value::object(error)) {
            Ok(()) => error,
            Err(raised) => raised,
        }
    }

    #[inline(always)]
    fn view_for_tools(&self) -> Gc<FrameView> {
        let view = match self.view() {
            Some(view) => view,
            None => view_for_traceback(self.code),
        };
        self.set_view(view);
        view
    }

    #[inline(never)]
    fn report(self, stop: Stop, event: u32, first: Value, second: Value) -> PyResult<()> {
        let (hooks, watch) = (current_thread().hooks, self.code.watch());
        let governing = if event & (event::C_RETURN | event::C_RAISE) != 0 { event::CALL } else { event };
        let known = match self.view() {
            None => listed_view(self.code),
            view => view,
        };
        let is_hooked = watch.hooked_of(governing) != 0 && hooks::wants(hooks, event, known);
        let is_monitored = watch.monitored_at(stop.pc, governing) != 0;
        if !is_hooked && !is_monitored {
            return Ok(());
        }
        let view = self.view_for_tools();
        view.stop_at(self.pc, stop.line, stop.offset, event == event::START);
        hooks.event.set(event);
        let mut outcome = if is_hooked { hooks::tell(hooks, view, event, first, second) } else { Ok(()) };
        if is_monitored && outcome.is_ok() {
            outcome = monitors::tell(self.code, stop, event, first, second);
        }
        hooks.event.set(0);
        view.is_stopped.set(false);
        if outcome.is_err() {
            hooks.leap.set(None);
        }
        outcome
    }
}

#[elidable]
fn first_spare(code: Gc<Code>, pc: u32) -> u16 {
    (code.named_count..code.register_count)
        .rfind(|&it| code.is_live(pc, it))
        .map_or(code.named_count, |it| it + 1)
}

#[opaque(writes())]
fn first_item(arguments: Value) -> Value {
    let of_tuple = arguments.downcast::<Frozen<Value>>().and_then(|tuple| tuple.iter().next());
    of_tuple.or_else(|| arguments.downcast::<List>()?.get(0)).unwrap_or(Value::EMPTY)
}

#[traced]
fn runs_python(callee: Value) -> bool {
    let function = match callee.downcast::<BoundMethod>() {
        Some(method) => method.function,
        None => callee,
    };
    match function.downcast::<Function>() {
        Some(function) => !function.code().is_hidden,
        None => false,
    }
}

#[traced]
fn stop_iteration(result: Value) -> Value {
    Value::object(if result == NONE {
        bare_error(Exc::StopIteration)
    } else {
        error_with(Exc::StopIteration, result)
    })
}
