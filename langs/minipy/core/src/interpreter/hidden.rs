//! The hidden slots: what a frame keeps beside its registers.
//!
//! They follow the registers in the frame's slots. A walk of the stack can read slots even in compiled code, which it
//! could not do with a field of the frame.

use minipy_compiler::{Instr, Reg};
use tracewright::tools::has_followed_steps;
use tracewright::{Caller, Frozen, Gc, Slots, Value, callers, traced};

use crate::interpreter::code::Code;
use crate::interpreter::ownership::Owned;
use crate::interpreter::step::Activation;
use crate::objects::frame::FrameView;
use crate::objects::generator::Generator;
use crate::runtime::family;
use crate::runtime::values::{Tuple, empty_tuple};
use crate::threads::strand::Strand;

/// How many slots follow the registers. The constants below count back from the end.
pub(super) const HIDDEN_SLOTS: u16 = 3;
/// The function's closure. A generator's frame has the generator here, and that holds the closure, the view and the
/// owned generators, as they must outlast each suspension.
const SOURCE: u16 = 3;
/// The frame's object, once an exception has reached it or a tool has been told of it.
const VIEW: u16 = 2;
/// The generators that it [owns](super::ownership).
const OWNED: u16 = 1;

#[traced]
#[inline(always)]
pub(crate) fn set_source(slots: Slots, source: Value) {
    slots.set(slots.count() - SOURCE, source);
}

#[traced]
impl Activation {
    #[inline(always)]
    fn hidden(&self, which: u16) -> Value {
        self.slots.get(self.slots.count() - which)
    }

    /// The generator of a frame whose code suspends.
    #[inline(always)]
    pub(super) fn generator(&self) -> Gc<Generator> {
        self.hidden(SOURCE).downcast::<Generator>().unwrap()
    }

    #[inline(always)]
    pub(super) fn closure(&self) -> Tuple {
        if !self.code.has_closure {
            empty_tuple()
        } else if self.code.suspends {
            self.generator().closure
        } else {
            self.hidden(SOURCE).downcast::<Frozen<Value>>().unwrap()
        }
    }

    #[inline(always)]
    pub(crate) fn view(&self) -> Option<Gc<FrameView>> {
        if self.code.suspends {
            self.generator().view.get()
        } else {
            self.hidden(VIEW).downcast::<FrameView>()
        }
    }

    #[inline(always)]
    pub(crate) fn set_view(&self, view: Gc<FrameView>) {
        if self.code.suspends {
            view.belongs_to(self.generator());
        } else {
            self.slots.set(self.slots.count() - VIEW, Value::object(view));
        }
    }

    #[inline(always)]
    pub(super) fn owned(&self) -> Option<Gc<Owned>> {
        if self.code.suspends { self.generator().owned.get() } else { self.hidden(OWNED).downcast::<Owned>() }
    }

    #[inline(always)]
    pub(super) fn set_owned(&self, owned: Option<Gc<Owned>>) {
        if self.code.suspends {
            return self.generator().owned.set(owned);
        }
        let owned = match owned {
            Some(owned) => Value::object(owned),
            None => Value::EMPTY,
        };
        self.slots.set(self.slots.count() - OWNED, owned);
    }
}

impl Code {
    /// Whether a slot that is no register may hold anything at `pc`.
    pub(super) fn uses_hidden_slot(&self, pc: u32, slot: u16) -> bool {
        let may_have_run = pc != 0 || self.compiled().sites.iter().any(|site| site.pc == 0);
        match self.slot_count - slot {
            SOURCE => self.suspends || self.has_closure,
            VIEW => !self.suspends && (may_have_run && self.has_handlers || has_followed_steps()),
            _ => !self.suspends && may_have_run,
        }
    }
}

/// A call of Python code that a walk of the stack has found.
#[derive(Clone, Copy)]
pub struct Running {
    pub code: Gc<Code>,
    pub call: Caller,
}

/// Innermost first.
pub fn running_calls() -> impl Iterator<Item = Running> {
    callers().filter_map(Running::of)
}

/// The same, for any thread or greenlet.
pub(crate) fn calls_on(strand: Gc<Strand>) -> impl Iterator<Item = Running> {
    strand.stack.callers().filter_map(Running::of)
}

impl Running {
    fn of(call: Caller) -> Option<Running> {
        Some(Running { code: call.code.downcast()?, call })
    }

    fn hidden(self, which: u16) -> Value {
        self.call.get(self.code.slot_count - which)
    }

    pub fn generator(self) -> Option<Gc<Generator>> {
        self.code.suspends.then(|| self.hidden(SOURCE).downcast()).flatten()
    }

    pub fn closure(self) -> Tuple {
        let own = || self.generator().map(|it| it.closure).or_else(|| self.hidden(SOURCE).downcast());
        self.code.has_closure.then(own).flatten().unwrap_or(empty_tuple())
    }

    /// The frame object that is kept in the call's hidden slot or in its generator, if one has been made.
    pub fn view(self) -> Option<Gc<FrameView>> {
        match self.generator() {
            Some(generator) => generator.view.get(),
            None => (self.code.has_handlers || has_followed_steps())
                .then(|| self.hidden(VIEW).downcast())
                .flatten(),
        }
    }

    /// The named registers.
    pub fn variables(self) -> Tuple {
        let values = self.call.copy(0..self.code.named_count);
        Frozen::from_fn(values.len(), |register| values.get(register))
    }
}

/// Before a collection that the program asks for, drops what a frame has finished with.
pub(crate) fn tidy_frame(call: Caller) {
    let Some(code) = call.code.downcast::<Code>() else { return };
    if let Some(generator) = (Running { code, call }).generator() {
        generator.forget_saved();
    }
    // A call that is running as machine code has no slots to clear: it has dropped its dead values already.
    let Some(slots) = call.slots else { return };
    let end: Reg = match code.instructions.get(call.position as usize) {
        // An unpacking that is under way has filled some of its targets, which count as dead until it has finished.
        Instr::Unpack { dst, .. } | Instr::UnpackStar { dst, .. } => dst,
        _ => code.register_count,
    };
    let is_stale = |&register: &Reg| {
        slots.get(register).family() > family::SPECIAL && !code.is_live(call.position, register)
    };
    (code.named_count..end).filter(is_stale).for_each(|register| slots.set(register, Value::EMPTY));
}
