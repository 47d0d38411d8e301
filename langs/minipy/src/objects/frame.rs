//! Frame objects, which are made only when a program asks for one.
//!
//! The running frames that have objects are a prefix of the stack, linked from [`Vm::frame`]. Code that has
//! had one checks, as it returns, whether to leave its variables there. While it runs, its variables are read
//! from its slots, which only an interpreted frame has. So code whose variables are read again and again is
//! never compiled.

use minipy_compiler::{FREE_PREFIX, Reg};

use crate::containers::Dict;
use crate::interpreter::Code;
use crate::prelude::*;

/// How closely a program has looked at the frames of some code. It only ever rises.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Traced)]
pub(crate) enum Scrutiny {
    None,
    /// One of them has had an object.
    Viewed,
    /// The variables of one have been read while it ran, outside its loops.
    Read,
    /// They stay interpreted, and keep all their variables.
    Exposed,
}

#[derive(Object)]
#[object(family = family::FRAME)]
pub(crate) struct FrameView {
    pub code: Gc<Code>,
    back: Mut<Option<Gc<FrameView>>>,
    /// Its [`call_depth`] while it runs, and otherwise zero.
    depth: Mut<usize>,
    /// These three are as the frame last stopped. The registers are the named ones, if they are known.
    pc: Mut<u32>,
    registers: Mut<Tuple>,
    closure: Mut<Tuple>,
    generator: Mut<Option<Gc<Generator>>>,
    has_been_read: Mut<bool>,
    /// What was stored through `f_locals` under names that are not variables.
    extras: Mut<Option<Gc<Dict>>>,
}

fn scrutinise(code: Gc<Code>, level: Scrutiny) {
    if code.scrutiny.get() < level {
        code.scrutiny.set(level);
    }
}

/// The object of the innermost frame, with one for each of its callers.
pub(crate) fn innermost_frame() -> Option<Gc<FrameView>> {
    let known = known_frame().map_or(0, |view| view.depth.get());
    // The calls in progress keep their code alive.
    let unknown: Vec<Caller> = callers().take_while(|caller| caller.depth > known).collect();
    for caller in unknown.into_iter().rev() {
        FrameView::detached(caller.code.downcast()?, 0, None).start(caller.depth);
    }
    vm().frame.get()
}

/// The innermost running frame that has an object. A generator that was refused its call leaves one behind.
fn known_frame() -> Option<Gc<FrameView>> {
    while let Some(refused) = vm().frame.get().filter(|view| view.depth.get() > call_depth()) {
        refused.stop();
    }
    vm().frame.get()
}

fn running_frames() -> impl Iterator<Item = Gc<FrameView>> {
    std::iter::successors(innermost_frame(), |view| view.back.get())
}

pub(crate) fn running_frame_of(code: Gc<Code>) -> Option<Gc<FrameView>> {
    running_frames().find(|view| view.code == code)
}

/// `sys._getframe`.
pub(crate) fn current_frame(depth: Option<i64>) -> PyResult<Gc<FrameView>> {
    let depth = usize::try_from(depth.unwrap_or(0)).unwrap_or(0);
    running_frames().nth(depth).ok_or_else(|| value_error("call stack is not deep enough"))
}

/// Notes that the innermost frame is stopping, if it has an object. `pc` is past its last instruction.
#[opaque]
#[cold]
pub(crate) fn retire_frame(
    pc: u32,
    registers: Args,
    closure: Tuple,
    generator: Option<Gc<Generator>>,
    error: Option<Gc<Exception>>,
) {
    let Some(view) = known_frame().filter(|view| view.depth.get() == call_depth()) else { return };
    view.stop();
    view.pc.set(pc.saturating_sub(1));
    view.keep(Frozen::of(registers), closure);
    if let Some(generator) = generator {
        view.belongs_to(generator);
        view.back.set(None);
    }
    let entry = error.and_then(|error| error.traceback.get()).filter(|entry| entry.code == view.code);
    // The clean-up that passes an exception on has no line of its own.
    entry.inspect(|entry| view.pc.set(entry.pc));
    entry
        .filter(|entry| !entry.frame.get().is::<FrameView>())
        .inspect(|entry| entry.frame.set(Value::object(view)));
}

#[traced]
impl FrameView {
    /// Notes that its generator is about to run.
    #[opaque]
    #[cold]
    pub fn resume(&self) {
        innermost_frame();
        self.keep(empty_tuple(), self.closure.get());
        self.start(call_depth() + 1);
    }
}

impl FrameView {
    /// The object of a frame that is not running.
    pub fn detached(code: Gc<Code>, pc: u32, back: Option<Gc<FrameView>>) -> Gc<FrameView> {
        new!(FrameView {
            code: code,
            back: back,
            depth: 0,
            pc: pc,
            registers: empty_tuple(),
            closure: empty_tuple(),
            generator: None,
            has_been_read: false,
            extras: None,
        })
    }

    pub fn keep(&self, registers: Tuple, closure: Tuple) {
        self.registers.set(registers);
        self.closure.set(closure);
    }

    pub fn belongs_to(&self, generator: Gc<Generator>) {
        scrutinise(self.code, Scrutiny::Viewed);
        generator.view.set(Some(Gc::of(self)));
        self.generator.set(Some(generator));
        self.closure.set(generator.closure);
    }

    fn start(&self, depth: usize) {
        scrutinise(self.code, Scrutiny::Viewed);
        self.code.viewed_frames.set(self.code.viewed_frames.get() + 1);
        self.depth.set(depth);
        self.back.set(vm().frame.get());
        vm().frame.set(Some(Gc::of(self)));
    }

    fn stop(&self) {
        self.code.viewed_frames.set(self.code.viewed_frames.get() - 1);
        self.depth.set(0);
        vm().frame.set(self.back.get());
    }

    fn caller(&self) -> Option<Caller> {
        let depth = Some(self.depth.get()).filter(|&depth| depth != 0)?;
        callers().find(|caller| caller.depth == depth && caller.code == Value::object(self.code))
    }

    /// The instruction that it is at, unless it has not started.
    fn pc(&self) -> Option<u32> {
        match (self.caller(), self.generator.get().and_then(|generator| generator.resume_point())) {
            (Some(caller), _) => Some(caller.position),
            (None, Some(point)) => Some(point.yield_pc).filter(|_| point.number != 0),
            (None, None) => Some(self.pc.get()),
        }
    }

    pub fn line(&self) -> i64 {
        let compiled = self.code.compiled();
        self.pc().map_or(compiled.first_line, |pc| compiled.positions[pc as usize].line).into()
    }

    /// The slots of a running frame.
    fn slots(&self, is_writing: bool) -> PyResult<Option<Slots>> {
        let Some(caller) = self.caller() else { return Ok(None) };
        // A program's main function may be looked at once, and must not lose its machine code for that.
        let is_repeated = !self.has_been_read.get() && self.code.scrutiny.get() >= Scrutiny::Read;
        let is_in_loop = self.code.is_in_loop(caller.position);
        let is_lasting = is_writing || is_repeated || is_in_loop || caller.slots.is_none();
        scrutinise(self.code, if is_lasting { Scrutiny::Exposed } else { Scrutiny::Read });
        self.has_been_read.set(true);
        let name = text_of(self.code.name);
        caller.slots.map(Some).ok_or_else(|| {
            error!(RuntimeError, "minipy cannot reach the variables of {name} while it runs as machine code")
        })
    }

    /// The named registers, of which the unknown ones are empty or missing.
    fn registers(&self) -> PyResult<Tuple> {
        if let Some(slots) = self.slots(false)? {
            return Ok(Frozen::of(slots.args(0, self.code.named_count)));
        }
        let mut registers = self.registers.get();
        if let Some(generator) = self.generator.get()
            && let Some(point) = generator.resume_point()
        {
            let known = registers;
            registers = Frozen::from_fn(self.code.named_count.into(), |at| {
                match point.live.as_slice().contains(&(at as Reg)) {
                    true => generator.saved().get(at),
                    false => known.as_slice().get(at).copied().unwrap_or(Value::EMPTY),
                }
            });
        }
        Ok(registers)
    }

    /// What `locals()` gives in the frame.
    pub fn locals(&self) -> PyResult {
        let compiled = self.code.compiled();
        if !compiled.is_function && !compiled.has_namespace {
            return Ok(globals_object(self.code.globals));
        }
        let locals = locals_of(self.code, self.registers()?, self.closure.get())?;
        if let (Some(extras), Some(locals)) = (self.extras.get(), locals.downcast::<Dict>()) {
            locals.update(Value::object(extras))?;
        }
        Ok(locals)
    }

    fn extras(&self) -> Gc<Dict> {
        let extras = self.extras.get().unwrap_or_else(Dict::new);
        self.extras.set(Some(extras));
        extras
    }

    /// Gives whether the name is that of a variable.
    fn assign(&self, name: Value, value: Value) -> PyResult<bool> {
        let compiled = self.code.compiled();
        let name = plain(name).downcast().map(text_of).unwrap_or_default();
        let is_named =
            |local: &minipy_compiler::Local| shown_name(&local.name) == Some(&name) && !local.is_inner;
        let register = compiled.locals.iter().position(is_named);
        let free = compiled.free_names.iter().position(|free| *free == name);
        if register.is_none() && free.is_none() {
            return Ok(false);
        }
        let (slots, registers) = (self.slots(true)?, self.registers()?);
        let holder =
            |items: Tuple, index: Option<usize>| items.as_slice().get(index?)?.downcast::<Variable>();
        let own_cell = holder(registers, register.filter(|&register| compiled.locals[register].is_cell));
        match (own_cell.or(holder(self.closure.get(), free)), register, slots) {
            (Some(cell), ..) => cell.set(value),
            (None, Some(register), Some(slots)) => slots.set(register as Reg, value),
            (None, Some(register), None) => {
                self.generator.get().inspect(|generator| generator.saved().set(register, value));
                let old = |at| registers.as_slice().get(at).copied().unwrap_or(Value::EMPTY);
                let count = self.code.named_count.into();
                self.registers.set(Frozen::from_fn(count, |at| if at == register { value } else { old(at) }));
            }
            (None, None, _) => {
                return Err(error!(RuntimeError, "minipy cannot reach the free variable '{name}'"));
            }
        }
        Ok(true)
    }

    fn clear(&self) -> PyResult<()> {
        let generator = self.generator.get();
        if self.depth.get() != 0 {
            return Err(error!(RuntimeError, "cannot clear an executing frame"));
        } else if generator.is_some_and(|generator| generator.is_suspended()) {
            return Err(error!(RuntimeError, "cannot clear a suspended frame"));
        }
        generator.filter(|generator| generator.is_fresh()).map(|generator| generator.close()).transpose()?;
        self.keep(empty_tuple(), empty_tuple());
        self.extras.set(None);
        Ok(())
    }
}

fn shown_name(name: &str) -> Option<&str> {
    name.strip_prefix(FREE_PREFIX).or(Some(name)).filter(|name| !name.starts_with(['.', '<']))
}

/// What `locals()` gives in code with these named registers. Any of them, and the closure, may be missing.
pub(crate) fn locals_of(code: Gc<Code>, registers: Tuple, closure: Tuple) -> PyResult {
    let compiled = code.compiled();
    let contents = |cell: Value| cell.downcast::<Variable>().map_or(cell, |variable| variable.get());
    // Only such code empties the variables of a comprehension that has ended.
    let shows_inner = compiled.inspects_locals || compiled.expects_inspection;
    let own = compiled.locals.iter().zip(registers.iter());
    let own = own.filter(|(local, _)| if local.is_inner { shows_inner } else { compiled.is_function });
    let own = own.map(|(local, value)| (&local.name, if local.is_cell { contents(value) } else { value }));
    let free = compiled.free_names.iter().zip(closure.iter().map(contents)).filter(|_| compiled.is_function);
    let variables = Dict::new();
    for (name, value) in own.chain(free).filter(|(_, value)| !value.is_empty()) {
        shown_name(name).map(|name| variables.set(Value::object(intern(name)), value)).transpose()?;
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

fn variables(frame: Gc<FrameView>) -> PyResult {
    if frame.code.compiled().is_function {
        return call1(library("_frames", "FrameLocalsProxy")?, Value::object(frame));
    }
    frame.locals()
}

fn refuse_tracing(_: F, hook: Value) -> PyResult<()> {
    if hook == NONE {
        Ok(())
    } else {
        Err(error!(NotImplementedError, "minipy does not support tracing a frame"))
    }
}

type F = Gc<FrameView>;

pub(crate) const FRAME: TypeDef = TypeDef::new(
    "frame",
    &[
        method!("__repr__()", |f: F| {
            let (file, name) = (repr_text(Value::object(f.code.file))?, text_of(f.code.name));
            PyResult::Ok(format!(
                "<frame at {:#x}, file {file}, line {}, code {name}>",
                Gc::address(f),
                f.line()
            ))
        }),
        method!("clear()", |f: F| f.clear()),
        getter!("f_code", |f: F| f.code),
        getter!("f_lineno", |f: F| f.line()),
        getter!("f_lasti", |f: F| 2 * i64::from(f.pc().unwrap_or(0))),
        getter!("f_back", |f: F| or_none(f.back.get())),
        getter!("f_locals", variables),
        getter!("f_globals", |f: F| globals_object(f.code.globals)),
        getter!("f_builtins", |f: F| builtins_of(f.code.globals)),
        getter!("f_trace", |_: F| NONE, refuse_tracing),
        // These three are for `lib/_frames.py`.
        method!("_locals()", |f: F| f.locals()),
        method!("_extras()", |f: F| f.extras()),
        method!("_assign(name, value, /)", |f: F, name: Value, value: Value| f.assign(name, value)),
    ],
);
