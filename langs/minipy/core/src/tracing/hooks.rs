//! The functions of `sys.settrace` and `sys.setprofile`.

use tracewright::{Frozen, Gc, Mut, Object, Value, new, opaque, traced};

use super::{event, update_following};
use crate::error;
use crate::objects::builtin::Builtin;
use crate::objects::descriptor::bind_descriptor;
use crate::objects::exception::Exception;
use crate::objects::exception_types::Exc;
use crate::objects::frame::FrameView;
use crate::objects::function::BoundMethod;
use crate::objects::layout::class_of;
use crate::protocol::calls::call3;
use crate::runtime::declare::MemberKind;
use crate::runtime::errors::{PyResult, value_error, warn};
use crate::runtime::state::vm;
use crate::runtime::values::{NONE, new_tuple, or_none, present};
use crate::threads::{current_thread, live_threads};

pub(super) const WORDS: [&str; 8] =
    ["call", "return", "line", "opcode", "exception", "c_call", "c_return", "c_exception"];

const ENTRIES: u32 = event::START | event::RESUME | event::THROW;
const EXITS: u32 = event::RETURN | event::YIELD | event::UNWIND;
const TRACED: u32 = ENTRIES | EXITS | event::LINE | event::RAISE | event::STOP_ITERATION;
const PROFILED: u32 = ENTRIES | EXITS | event::CALL;

/// What one thread has to do with tools.
#[derive(Object)]
pub struct Hooks {
    /// Each of these two is None if there is none.
    pub tracer: Mut<Value>,
    pub profiler: Mut<Value>,
    /// The event that a tool is being told of, or zero. No other is reported meanwhile.
    pub event: Mut<u32>,
    /// What setting `f_lineno` has asked for, until the frame has arrived there.
    pub(super) leap: Mut<Option<Gc<Leap>>>,
}

#[derive(Object)]
pub(super) struct Leap {
    pub frame: Gc<FrameView>,
    pub pc: u32,
    pub restored: Option<u16>,
    pub unbound: Gc<Frozen<u16>>,
}

impl Hooks {
    pub(crate) fn new() -> Gc<Hooks> {
        new!(Hooks { tracer: NONE, profiler: NONE, event: 0, leap: None })
    }
}

/// Follows any change to a thread's tracer or profiler.
#[opaque]
pub fn review_hooks() {
    let events_of = |hooks: Gc<Hooks>| {
        let [traced, profiled] = [&hooks.tracer, &hooks.profiler].map(|hook| u32::from(hook.get() != NONE));
        (traced * TRACED) | (profiled * PROFILED)
    };
    vm().tracing.hooked.set(live_threads().fold(0, |all, thread| all | events_of(thread.hooks)));
    update_following();
}

#[traced]
#[inline(always)]
fn word(event: u32) -> Value {
    let index = match event {
        _ if event & ENTRIES != 0 => 0,
        _ if event & EXITS != 0 => 1,
        event::LINE => 2,
        event::INSTRUCTION => 3,
        event::CALL => 5,
        event::C_RETURN => 6,
        event::C_RAISE => 7,
        _ => 4,
    };
    Value::object(vm().tracing.words.get(index))
}

/// Whether the thread's hooks would be called for this event in a frame that has this object, if any.
#[traced]
#[inline]
pub(super) fn wants(hooks: Gc<Hooks>, event: u32, view: Option<Gc<FrameView>>) -> bool {
    if event & (PROFILED | event::C_RETURN | event::C_RAISE) != 0 && hooks.profiler.get() != NONE {
        return true;
    }
    if event & (TRACED | event::INSTRUCTION) == 0 || hooks.tracer.get() == NONE {
        return false;
    }
    match view {
        _ if event & ENTRIES != 0 => true,
        Some(view) => view.is_traced_at(event),
        None => false,
    }
}

/// Calls the hooks of the thread. One that raises is removed.
#[traced]
#[inline]
pub(super) fn tell(
    hooks: Gc<Hooks>,
    view: Gc<FrameView>,
    event: u32,
    first: Value,
    second: Value,
) -> PyResult<()> {
    if event & (TRACED | event::INSTRUCTION) != 0 && hooks.tracer.get() != NONE {
        let is_entry = event & ENTRIES != 0;
        if is_entry || view.is_traced_at(event) {
            let function = if is_entry { hooks.tracer.get() } else { view.tracer.get() };
            match call3(function, Value::object(view), word(event), argument(event, first)) {
                Ok(next) if next != NONE => view.tracer.set(next),
                Ok(_) => {}
                Err(error) => {
                    view.tracer.set(NONE);
                    hooks.tracer.set(NONE);
                    review_hooks();
                    return Err(error);
                }
            }
        }
    }
    if event & (PROFILED | event::C_RETURN | event::C_RAISE) != 0 && hooks.profiler.get() != NONE {
        let is_of_built_in = event & (ENTRIES | EXITS) == 0;
        let subject = if is_of_built_in { built_in_called(first, second)? } else { argument(event, first) };
        if !subject.is_empty()
            && let Err(error) = call3(hooks.profiler.get(), Value::object(view), word(event), subject)
        {
            hooks.profiler.set(NONE);
            review_hooks();
            return Err(error);
        }
    }
    Ok(())
}

#[traced]
#[inline(always)]
fn argument(event: u32, value: Value) -> Value {
    match event {
        event::RETURN | event::YIELD => value,
        event::RAISE | event::STOP_ITERATION => exception_info(value),
        _ => NONE,
    }
}

#[opaque(writes())]
fn exception_info(error: Value) -> Value {
    let traceback = error.downcast::<Exception>().and_then(|error| error.traceback.get());
    new_tuple(&[Value::object(class_of(error)), error, or_none(traceback)])
}

/// What a profiler is shown of a call, which is empty unless that is of a built-in function or method.
#[opaque]
fn built_in_called(callee: Value, first_argument: Value) -> PyResult {
    let function = callee.downcast::<BoundMethod>().map_or(callee, |method| method.function);
    match function.downcast::<Builtin>() {
        Some(builtin) if function == callee && builtin.kind == MemberKind::Method => {
            let bind = |receiver| bind_descriptor(callee, receiver, class_of(receiver)).ok();
            Ok(present(first_argument).and_then(bind).unwrap_or(Value::EMPTY))
        }
        Some(_) => Ok(callee),
        None => Ok(Value::EMPTY),
    }
}

#[traced]
impl FrameView {
    #[inline]
    fn is_traced_at(&self, event: u32) -> bool {
        let is_asked_for = match event {
            event::LINE => self.traces_lines.get(),
            event::INSTRUCTION => self.traces_instructions.get(),
            _ => true,
        };
        is_asked_for && self.tracer.get() != NONE
    }
}

impl FrameView {
    /// Sets `f_trace_opcodes`.
    pub fn trace_instructions(&self, is_on: bool) {
        self.traces_instructions.set(is_on);
        if is_on {
            self.code.watch().hooked.set(event::INSTRUCTION);
        }
    }

    /// Sets `f_lineno`. The frame moves when the tool that is being told of its line returns.
    pub fn leap_to(&self, line: u32) -> PyResult<()> {
        let hooks = current_thread().hooks;
        match hooks.event.get() {
            _ if !self.is_stopped.get() => {
                return Err(value_error("f_lineno can only be set in a trace function"));
            }
            event::START => return Err(value_error("can't jump from the 'call' trace event of a new frame")),
            event::LINE | event::INSTRUCTION => {}
            _ => return Err(value_error("can only jump from a 'line' trace event")),
        }
        let (compiled, variables) = (self.code.compiled(), self.variables().0);
        let mut leap =
            compiled.leap(self.stop_pc.get(), line).map_err(|reason| error!(ValueError, "{reason}"))?;
        leap.needed.retain(|&register| {
            variables.as_slice().get(usize::from(register)).is_none_or(|it| it.is_empty())
        });
        if leap.needed.iter().any(|&register| compiled.locals[usize::from(register)].is_cell) {
            return Err(value_error("incompatible stacks"));
        }
        if let count @ 1.. = leap.needed.len() {
            let ending = if count == 1 { "" } else { "s" };
            warn(Exc::RuntimeWarning, &format!("assigning None to {count} unbound local{ending}"))?;
        }
        let mark = self.code.watch().marks.get(leap.pc as usize);
        self.last_line.set(mark.line);
        self.stop_offset.set(mark.offset);
        vm().tracing.has_leapt.set(true);
        hooks.leap.set(Some(new!(Leap {
            frame: Gc::of(self),
            pc: leap.pc,
            restored: leap.restored,
            unbound: Frozen::from_slice(&leap.needed)
        })));
        Ok(())
    }
}
