//! The call instructions, and what follows them.

use minipy_compiler::{AsyncStep, Instr, Reg, Special as ContextMethod};
use tracewright::tools::follows_steps;
use tracewright::{Args, Flow, Gc, Site, Str, Value, opaque, traced};

use crate::error;
use crate::interpreter::code::Code;
use crate::interpreter::starting::Started;
use crate::interpreter::step::Activation;
use crate::objects::attribute::get_attribute;
use crate::objects::class::full_name;
use crate::objects::coroutine::{
    Coroutine, async_iterate, async_next, awaitable_of, context_awaitable, suspended_call,
};
use crate::objects::descriptor::bind_descriptor;
use crate::objects::exception::Exception;
use crate::objects::exception_types::Exc;
use crate::objects::function::Variable;
use crate::objects::generator::{Generator, Resumed, Waking, send_into};
use crate::objects::instantiation::initialised;
use crate::objects::layout::class_of;
use crate::objects::supers::{load_super_method, new_super};
use crate::protocol::calls::{call0, lookup_special, takes_receiver};
use crate::runtime::errors::{PyResult, new_error};
use crate::runtime::family;
use crate::runtime::import::import_module;
use crate::runtime::special::{Special, special_name};
use crate::runtime::state::{builtin_class, vm};
use crate::runtime::values::{NONE, present, text_of};
use crate::threads::claims::is_claimed;
use crate::tracing::event;

#[traced]
impl Activation {
    /// Goes on with the current instruction's call, whose `count` explicit arguments start at `first`.
    #[traced(unroll)]
    #[inline(always)]
    pub(super) fn go_on(&mut self, started: Started, dst: Reg, first: Reg, count: u16) -> Flow<PyResult> {
        match started {
            Started::Done(value) => self.give(dst, value, first, count),
            Started::Drained(value) => {
                self.after_lending(first, count, value);
                if count != 0 {
                    self.after_draining(first, value);
                }
                self.set(dst, value);
            }
            Started::Suspended(generator) => {
                self.after_lending(first, count, Value::object(generator));
                self.set(dst, self.made(generator, dst));
            }
            Started::Frame { code, slots, instance } => {
                // The callee has copies of the arguments. These must not keep alive an object that it deletes.
                for register in first..first + count {
                    self.set(register, Value::EMPTY);
                }
                return self.wait_for(code.entry, Activation::new(code, 0, slots), instance);
            }
        }
        Flow::Next
    }

    /// Ends a call whose `count` explicit arguments start at `first`.
    #[inline(always)]
    fn give(&self, dst: Reg, result: Value, first: Reg, count: u16) {
        self.after_lending(first, count, result);
        self.set(dst, result);
    }

    /// The result of a call that has made a generator or a coroutine.
    #[inline(always)]
    fn made(&self, generator: Gc<Generator>, dst: Reg) -> Value {
        self.own(generator, self.pc - 1);
        let is_awaited = match self.instructions.get(self.pc as usize) {
            Instr::Async { src, step: AsyncStep::Await | AsyncStep::Enter | AsyncStep::Exit, .. } => {
                src == dst
            }
            _ => false,
        };
        suspended_call(generator.code, generator, is_awaited)
    }

    /// Has the driver run `callee`. This frame waits at the current instruction.
    #[inline(always)]
    pub(super) fn wait_for(&mut self, site: Gc<Site>, callee: Activation, note: Value) -> Flow<PyResult> {
        self.pc -= 1;
        Flow::call(self, site, callee, note)
    }

    /// Finishes the instruction that has waited. The note is the generator that it resumed, or a new instance.
    #[inline(always)]
    pub(super) fn complete(
        &mut self,
        instruction: Instr,
        output: PyResult,
        note: Value,
    ) -> PyResult<Flow<PyResult>> {
        match instruction {
            Instr::Call { dst, args, count, .. } => {
                self.give(dst, result_of(output, note)?, args, count as u16)
            }
            Instr::CallMethod { dst, base, count } | Instr::CallKeywords { dst, base, count, .. } => {
                self.give(dst, result_of(output, note)?, base + 2, count as u16);
            }
            Instr::CallUnpacked { dst, .. } => self.set(dst, result_of(output, note)?),
            Instr::ForNext { dst, state, skip } => {
                match note.downcast::<Generator>().unwrap().stopped(output)? {
                    Resumed::Yielded(item) => self.set(dst, item),
                    Resumed::Returned(result) => {
                        if follows_steps() && result != NONE {
                            self.report_now(event::STOP_ITERATION, result)?;
                        }
                        self.end_loop(state, skip);
                    }
                }
            }
            Instr::YieldFrom { dst, site, .. } => {
                return self.delegated(note.downcast::<Generator>().unwrap().stopped(output)?, dst, site);
            }
            _ => unreachable!("no other instruction waits"),
        }
        Ok(Flow::Next)
    }

    /// One step of `yield from` or `await`.
    #[inline(always)]
    pub(super) fn delegate(&mut self, dst: Reg, iterator: Value, site: u16) -> PyResult<Flow<PyResult>> {
        let generator = match iterator.downcast::<Coroutine>() {
            Some(coroutine) => Some(coroutine.generator),
            None => iterator.downcast::<Generator>(),
        };
        let resumed = match generator {
            Some(generator) => match generator.start(self.get(dst))? {
                Waking::Frame(site, frame) => {
                    return Ok(self.wait_for(site, frame, Value::object(generator)));
                }
                Waking::Done(resumed) => resumed,
            },
            None => send_into(iterator, self.get(dst))?,
        };
        self.delegated(resumed, dst, site)
    }

    #[inline(always)]
    fn delegated(&self, resumed: Resumed, dst: Reg, site: u16) -> PyResult<Flow<PyResult>> {
        match resumed {
            Resumed::Yielded(item) => {
                self.report_now(event::YIELD, item)?;
                Ok(self.suspend(site, item))
            }
            Resumed::Returned(result) => {
                self.report_now(event::STOP_ITERATION, result)?;
                self.set(dst, result);
                Ok(Flow::Next)
            }
        }
    }

    /// Tells any tools of an event in the current instruction.
    #[inline(always)]
    fn report_now(&self, event: u32, value: Value) -> PyResult<()> {
        if follows_steps() { Activation::report_within(*self, self.pc - 1, event, value) } else { Ok(()) }
    }

    /// The arguments of what `LoadMethod` left at `base`.
    #[inline(always)]
    pub(crate) fn method_arguments(&self, base: Reg, count: u8) -> Args {
        if self.get(base + 1).is_empty() {
            self.slots.args(base + 2, count as u16)
        } else {
            self.slots.args(base + 1, count as u16 + 1)
        }
    }

    #[inline(always)]
    pub(super) fn set_method(&self, base: Reg, method: (Value, Value)) {
        self.set(base, method.0);
        self.set(base + 1, method.1);
    }
}

/// What a call gives once its frame is done. If that was an `__init__`, the note is the new instance.
#[traced]
#[inline(always)]
fn result_of(output: PyResult, note: Value) -> PyResult {
    if note.is_empty() { output } else { initialised(note, output?) }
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
pub fn load_library(module: Gc<Str>, name: Gc<Str>) -> PyResult {
    match vm().modules.get(Value::object(module))? {
        // Another thread may still be loading it.
        Some(loaded) if !is_claimed(Value::object(module)) => get_attribute(loaded, name),
        _ => get_attribute(import_library(module)?, name),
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
