//! What is kept of a code object for tools. It is made when one first looks at the code, or sees it run.

use minipy_compiler::Instr;
use tracewright::{Array, Frozen, Gc, Mut, Object, Quasi, Traced, Value, Weak, new, traced};

use super::{event, monitors};
use crate::interpreter::code::{Code, cached};
use crate::text::bytes::new_bytes;

/// What is known of an instruction without running it.
#[derive(Clone, Copy, Traced)]
pub struct Mark {
    /// It is zero if the instruction is implied.
    pub line: u32,
    /// Where it is in `co_code`.
    pub offset: u32,
    /// The events that come before it, and those that may come after it.
    pub(super) before: u16,
    pub(super) after: u16,
}

#[derive(Object)]
pub struct Watch {
    pub marks: Gc<Frozen<Mark>>,
    /// The line of a frame that is about to start.
    pub(super) first_line: u32,
    /// The events that hooks and monitors want of this code alone.
    pub(super) hooked: Quasi<u32>,
    pub(super) monitored: Quasi<u32>,
    /// The latter, by monitor.
    pub(super) monitor_events: Gc<Array<u32>>,
    /// By instruction.
    pub(super) switches: Gc<Array<Option<Gc<Switch>>>>,
    /// Whether it is in `Tracing::changed`.
    pub(super) is_changed: Mut<bool>,
    /// `co_code`, once it has been asked for.
    bytes: Mut<Value>,
}

/// What a code object shares with its copies for other globals, which to a monitor are all the same code.
#[derive(Object)]
pub struct Kin {
    watch: Mut<Option<Gc<Watch>>>,
    /// The one that monitors are shown. It must not keep its globals alive.
    shown: Mut<Option<Gc<Weak>>>,
    /// Those of the functions and classes that it defines, filled on first use.
    pub(crate) children: Gc<Array<Option<Gc<Kin>>>>,
}

impl Kin {
    pub(crate) fn new(children: usize) -> Gc<Kin> {
        new!(Kin { watch: None, shown: None, children: Array::new(children) })
    }
}

impl Code {
    /// What stands for this code and its copies: the first of them to be asked, for as long as that lives.
    pub(crate) fn shown(&self) -> Gc<Code> {
        self.kin.shown.get().and_then(|shown| shown.get().downcast()).unwrap_or_else(|| {
            self.kin.shown.set(Some(Weak::new(Value::object(Gc::of(self)))));
            Gc::of(self)
        })
    }
}

/// Which events of one instruction monitors have turned off.
#[derive(Object)]
pub(super) struct Switch {
    /// Those that no monitor is to be told of. Turning one off discards only the traces that have passed here.
    pub silent: Quasi<u32>,
    /// A bit for each monitor and each event of an instruction.
    pub disabled: Mut<u64>,
}

fn events_around(instruction: Instr, pc: usize) -> (u32, u32) {
    match instruction {
        Instr::Return { .. } | Instr::ReturnNone => (event::RETURN, 0),
        Instr::Yield { .. } => (event::YIELD, 0),
        Instr::Jump { .. } | Instr::Loop { .. } => (0, event::JUMP),
        _ if instruction.is_call() => (event::CALL, event::CALL | event::INSTRUCTION),
        _ if instruction.target(pc).is_some() => (0, event::BRANCH_LEFT | event::BRANCH_RIGHT),
        _ => (0, 0),
    }
}

impl Watch {
    #[cold]
    fn of(code: &Code) -> Gc<Watch> {
        let compiled = code.compiled();
        let mut offsets = compiled.offsets();
        let mark = |pc: usize| {
            let (position, (before, after)) =
                (compiled.positions[pc], events_around(compiled.instructions[pc], pc));
            Mark {
                line: if position.is_implied { 0 } else { position.line },
                offset: offsets.next().unwrap_or_default(),
                before: (before | event::INSTRUCTION) as u16,
                after: after as u16,
            }
        };
        new!(Watch {
            marks: Frozen::from_fn(compiled.instructions.len(), mark),
            first_line: compiled.line_of_start(),
            hooked: 0,
            monitored: 0,
            monitor_events: Array::new(monitors::COUNT),
            switches: Array::new(compiled.instructions.len()),
            is_changed: false,
            bytes: Value::EMPTY,
        })
    }

    /// The instruction that an offset in `co_code` belongs to.
    pub fn instruction_at(&self, offset: u32) -> u32 {
        let later = (0..self.marks.len()).find(|&pc| self.marks.get(pc).offset > offset);
        later.unwrap_or(self.marks.len()).saturating_sub(1) as u32
    }
}

#[traced]
impl Watch {
    #[elidable]
    #[inline]
    pub(super) fn switch(&self, pc: u32) -> Gc<Switch> {
        cached(self.switches, pc as usize, || new!(Switch { silent: 0, disabled: 0 }))
    }
}

#[traced]
impl Code {
    #[elidable]
    #[inline]
    pub fn watch(&self) -> Gc<Watch> {
        self.kin.watch.get().unwrap_or_else(|| {
            let watch = Watch::of(self);
            self.kin.watch.set(Some(watch));
            watch
        })
    }

    /// `co_code`
    #[elidable]
    pub fn unit_bytes(&self) -> Value {
        let bytes = &self.watch().bytes;
        if bytes.get().is_empty() {
            let units = self.compiled().units();
            bytes.set(new_bytes(&units.iter().flat_map(|it| [it.opcode, it.argument]).collect::<Vec<u8>>()));
        }
        bytes.get()
    }
}
