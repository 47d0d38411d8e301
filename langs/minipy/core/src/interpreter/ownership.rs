//! Closing a generator where its only owner leaves it.
//!
//! CPython closes a generator as soon as nothing refers to it, so programs count on a `break` to end its `with`
//! blocks. A generator that a call has just made, and that goes into a loop or a built-in such as `any`, straight or
//! through wrappers such as `zip`, can have no other owner. The frame lists it, with the register in which its
//! consumer works. When the consumer is done, or an exception leaves it, the generator is closed.
//!
//! A new generator that goes into any other call is only *lent*, as the callee may keep it. The frame lists the loan.
//! When the consumer is done, an early look for resources tells whether the generator has been dropped in a `with` or
//! a `finally`. The call's result may be a wrapper, so the loan then passes to what consumes that. A look also finds
//! out for a generator that some function has returned, which may have other owners too.

use minipy_compiler::{Reader, Reg};
use tracewright::{Gc, Object, Slots, Value, heap, new, on_clean_stack, opaque, traced};

use crate::interpreter::code::Code;
use crate::interpreter::step::Activation;
use crate::objects::builtin::{Builtin, role_of};
use crate::objects::finalising::finalise_object;
use crate::objects::function::BoundMethod;
use crate::objects::generator::Generator;
use crate::objects::layout::Class;
use crate::runtime::declare::{MemberKind, Role};
use crate::runtime::resources;
use crate::runtime::state::vm;
use crate::runtime::values::TRUE;

/// An entry in a frame's list of the generators that it owns, innermost first.
///
/// The compiler allocates registers like a stack, so no entry's `consumer` is higher than that of the one before it.
/// The entries to close are therefore always at the front.
#[derive(Object)]
pub struct Owned {
    /// A loan has none, so that it does not keep the generator alive.
    generator: Option<Gc<Generator>>,
    consumer: Reg,
    /// If this, or an earlier entry for the same consumer, is a loan: [`blocks_entered`] when the first was made.
    /// Otherwise [`NOT_LENT`].
    lent_at: u64,
    outer: Option<Gc<Owned>>,
}

const NOT_LENT: u64 = u64::MAX;

/// How many generators have become resources. One that is new can only be dropped in a block after this has grown.
#[traced]
#[inline(always)]
fn blocks_entered() -> u64 {
    vm().holdings.blocks_entered.get()
}

#[traced]
impl Activation {
    /// Lists the generator that the instruction at `pc` has made, if it goes to a consumer.
    #[inline(always)]
    pub(super) fn own(&self, generator: Gc<Generator>, pc: u32) {
        if generator.code.may_clean_up {
            self.list(Some(generator), pc, blocks_entered());
        }
    }

    /// Lists a generator, or else a loan, with the consumer that the result of the instruction at `pc` will reach.
    #[inline(always)]
    fn list(&self, generator: Option<Gc<Generator>>, pc: u32, made_at: u64) {
        if let Some((consumer, may_keep)) = consumer_of(self.code, pc, self.slots) {
            let generator = if may_keep { None } else { generator };
            if generator.is_none() && !self.code.lends_generators.get() {
                self.code.lends_generators.set(true);
            }
            self.set_owned(Some(new!(Owned {
                generator: generator,
                consumer: consumer,
                lent_at: self.lent_at(consumer).min(if generator.is_none() { made_at } else { NOT_LENT }),
                outer: self.owned()
            })));
        }
    }

    /// When the consumer that works in this register was first given a loan, or [`NOT_LENT`].
    #[inline(always)]
    fn lent_at(&self, consumer: Reg) -> u64 {
        if self.code.lends_generators.get()
            && let Some(innermost) = self.owned()
            && innermost.consumer == consumer
        {
            return innermost.lent_at;
        }
        NOT_LENT
    }

    /// Follows any call, whose `count` explicit arguments start at `first`, and which has given `result`.
    #[inline(always)]
    pub(super) fn after_lending(&self, first: Reg, count: u16, result: Value) {
        if count != 0 && self.lent_at(first) != NOT_LENT {
            Activation::end_loan(*self, first, count, result);
        }
    }

    #[traced(unroll)]
    #[inline(never)]
    fn end_loan(self, first: Reg, count: u16, result: Value) {
        let lent_at = self.lent_at(first);
        self.release_from(first);
        for register in first..first + count {
            self.set(register, Value::EMPTY);
        }
        // The result must be in a slot during the look.
        self.set(first, result);
        if blocks_entered() != lent_at {
            look_for_generators();
        }
        self.list(None, self.pc - 1, lent_at);
    }

    /// Closes what a loop was given, as it has ended.
    #[inline(always)]
    pub(super) fn release_loop(&self, state: Reg) {
        let lent_at = self.lent_at(state);
        self.release(state);
        if lent_at != NOT_LENT && blocks_entered() != lent_at {
            self.set(state, Value::EMPTY);
            look_for_generators();
        }
    }

    /// Closes what the consumer that works in this register was given.
    #[inline(always)]
    fn release(&self, consumer: Reg) {
        if let Some(innermost) = self.owned()
            && innermost.consumer == consumer
        {
            self.release_from(consumer);
        }
    }

    /// Follows an instruction that has taken items from `source`, which may be a variable.
    #[inline(always)]
    pub(super) fn release_operand(&self, source: Reg) {
        if source >= self.code.named_count {
            self.release(source);
        }
    }

    /// Follows a built-in that has taken items from the argument in register `first`, and has given `result`.
    #[inline(always)]
    pub(super) fn after_draining(&self, first: Reg, result: Value) {
        self.release(first);
        if is_left_unfinished(self.get(first)) && self.code.is_call_result(self.pc - 1, first) {
            // A look takes its roots from the slots, so the result must be in one or it could be finalised.
            self.set(first, result);
            look_for_generators();
        }
    }

    /// Leaves a loop before its end.
    #[inline(always)]
    pub(super) fn leave_loop(&self, state: Reg) {
        self.release_loop(state);
        if is_left_unfinished(self.get(state)) && self.get(state + 2) == TRUE {
            self.set(state, Value::EMPTY);
            look_for_generators();
        }
    }

    /// Closes what all consumers from this register on were given.
    #[inline(always)]
    pub(crate) fn release_from(&self, first: Reg) {
        if let Some(innermost) = self.owned() {
            self.set_owned(close_owned(innermost, first));
        }
    }
}

/// The register of the consumer that the result of the instruction at `pc` will reach, and whether it may keep that.
#[traced(unroll)]
#[inline(never)]
fn consumer_of(code: Gc<Code>, mut pc: u32, slots: Slots) -> Option<(Reg, bool)> {
    loop {
        pc = match code.reader_of(pc) {
            Reader::Loop(register) => return Some((register, false)),
            Reader::Relay(next) => next,
            Reader::Call { pc, callee, first, positional, is_first } => {
                match role_of_callee(slots.get(callee)) {
                    Role::Wraps => pc,
                    role => return Some((first, !(is_first && drains(role, positional as usize)))),
                }
            }
            Reader::Other => return None,
        };
    }
}

/// Whether a built-in drains its first argument, when it is given this many by position.
#[traced]
#[inline(always)]
pub(super) fn drains(role: Role, positional: usize) -> bool {
    role == Role::Drains || role == Role::DrainsIfAlone && positional == 1
}

#[traced]
#[inline]
fn role_of_callee(callee: Value) -> Role {
    // In `items.extend(generator)` the generator is the first explicit argument, though the receiver is bound before
    // it.
    if let Some(method) = callee.downcast::<BoundMethod>()
        && let Some(builtin) = method.function.downcast::<Builtin>()
        && builtin.role == Role::Drains
        && matches!(builtin.kind, MemberKind::Method | MemberKind::ClassMethod)
    {
        return Role::Drains;
    }
    match callee.downcast::<Class>() {
        Some(class) => match class.constructor {
            Some(constructor) => constructor.role,
            None => Role::Ordinary,
        },
        None => role_of(callee),
    }
}

/// Closes the generators whose consumers work in `first` or above, and gives the rest of the list.
#[traced(unroll)]
#[inline(never)]
pub(crate) fn close_owned(innermost: Gc<Owned>, first: Reg) -> Option<Gc<Owned>> {
    let mut entry = innermost;
    while entry.consumer >= first {
        if let Some(generator) = entry.generator
            && generator.has_clean_up_left()
        {
            close_left(generator);
        }
        entry = entry.outer?;
    }
    Some(entry)
}

#[opaque]
#[cold]
fn close_left(generator: Gc<Generator>) {
    finalise_object(Value::object(generator));
}

#[traced]
#[inline(always)]
fn is_left_unfinished(iterator: Value) -> bool {
    match iterator.downcast::<Generator>() {
        Some(generator) => generator.has_clean_up_left(),
        None => false,
    }
}

#[opaque]
#[cold]
fn look_for_generators() {
    let generators = heap::Resources::of(&[resources::kind::BLOCK]);
    if generators.any_is_new() {
        on_clean_stack(|| generators.release(heap::Effort::Early, finalise_object));
    }
}
