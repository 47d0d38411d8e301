//! Reading and writing the frames of machine code while it is making a call.
//!
//! A call that may run guest code is followed by a guard on its tree's flag, and the resume data of that guard
//! describes every frame of the trace. Before the call, the code *exposes* the guard: it keeps the guard's values
//! in its native frame, and says where that is. So a slot can be read at no cost to the code.
//!
//! Two things need more. An object that the optimiser has removed must be allocated before anyone can hold it, and
//! a write must reach the slot. Either *forces* the run: its removed objects are allocated once, and the flag is
//! cleared, so that the guard fails when the call returns. Replay then uses those same objects, and makes the writes
//! when its log runs out, which is the moment that they were asked for.

use std::rc::Rc;

use tracewright_jit::backend::GuardId;
use tracewright_jit::ir::{Source, UnpackedGuard};

use super::callers::Whose;
use super::code::Code;
use super::engine::engine;
use super::tree::Validity;
use crate::frame::records::Outline;
use crate::heap::{Pins, Storable, Value};
use crate::record::{Failure, Resume, SlotId, Writes};
use crate::vm::mutator;

/// A run of machine code that is making a call.
pub(super) struct Exposed {
    address: u64,
    code: Rc<Code>,
    guard: Rc<UnpackedGuard>,
    whose: Whose,
    /// The depth of its outermost frame, which no other run on that stack has.
    depth: u64,
}

/// A run that will fail its guard.
pub(super) struct Forced {
    /// Its stack and depth.
    place: (usize, u64),
    /// The guard's live values, and then the addresses of the objects that had been removed.
    pub words: Pins,
    pub writes: Writes,
    _hold: Hold,
}

/// Keeps a tree's flag clear. Other runs of the tree fail their guards too, which does no harm.
struct Hold(Rc<Validity>);

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.change_holds(-1);
    }
}

/// What has been done to the run that has just stopped at this depth, if it was forced.
pub(super) fn take_forced(depth: u64) -> Option<Forced> {
    let mut forced = engine().forced.borrow_mut();
    let index = forced.iter().rposition(|each| each.place == (mutator().stack.id(), depth))?;
    Some(forced.remove(index))
}

impl Exposed {
    /// # Safety
    /// `address` is the value of an `expose` whose call is in progress on this stack, and whose innermost frame has this depth.
    pub unsafe fn at(whose: Whose, address: u64, innermost: u64) -> Exposed {
        // SAFETY: the caller promises it.
        let guard = unsafe { GuardId::exposed_at(address) };
        let code = engine().code(guard.code);
        let mut run = Exposed { address, guard: code.guard(guard.op), code, whose, depth: 0 };
        run.depth = innermost + 1 - run.resume().levels() as u64;
        run
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn outermost_depth(&self) -> u64 {
        self.depth
    }

    pub fn innermost_depth(&self) -> u64 {
        self.depth + self.resume().levels() as u64 - 1
    }

    fn resume(&self) -> &Resume {
        self.code.resume(&self.guard)
    }

    pub fn outline(&self, depth: u64) -> Outline {
        self.resume().outline((depth - self.depth) as usize)
    }

    /// The guard's live values, with zeros for the results of the call, and the lowest address of the native frame.
    fn values(&self) -> (Pins, usize) {
        let words = Pins::new();
        let frame = words.with(|words| {
            // SAFETY: the call is in progress.
            let frame = unsafe { engine().backend.inspect(self.address, words) };
            words[self.guard.before_call..].fill(0);
            frame
        });
        (words, frame)
    }

    fn with_forced<R>(&self, inspect: impl FnOnce(&mut Forced) -> R) -> Option<R> {
        engine()
            .forced
            .borrow_mut()
            .iter_mut()
            .rfind(|each| each.place == (self.whose.state().id(), self.depth))
            .map(inspect)
    }

    fn force(&self) {
        if self.with_forced(|_| ()).is_some() {
            return;
        }
        let (words, _) = self.values();
        Failure::new(&self.guard, &words).materialise();
        let validity = self.code.tree.validity().clone();
        validity.change_holds(1);
        let stack = self.whose.state().id();
        words.give_to(stack);
        let forced =
            Forced { place: (stack, self.depth), words, writes: Writes::new(stack), _hold: Hold(validity) };
        engine().forced.borrow_mut().push(forced);
        self.whose.note_change();
    }

    /// Gives `visit` the value of each of these slots of the frame at `depth`.
    pub fn read(&self, depth: u64, slots: std::ops::Range<u16>, mut visit: impl FnMut(Value)) {
        let (words, _) = self.values();
        for slot in slots {
            let slot = SlotId { level: (depth - self.depth) as u8, slot };
            let source = self.guard.exit.state[self.resume().position_of(slot)];
            let of_forced = |forced: &mut Forced| {
                let unwritten = || Failure::new(&self.guard, &forced.words).word(source);
                forced.writes.get(slot).unwrap_or_else(unwritten)
            };
            let word = self
                .with_forced(of_forced)
                .or_else(|| Failure::new(&self.guard, &words).unless_removed(source))
                .unwrap_or_else(|| {
                    self.force();
                    self.with_forced(of_forced).expect("it has just been forced")
                });
            // SAFETY: a slot holds a value.
            visit(unsafe { Value::from_word(word) });
        }
    }

    pub fn write(&self, depth: u64, slot: u16, value: Value) {
        self.force();
        let slot = SlotId { level: (depth - self.depth) as u8, slot };
        self.with_forced(|forced| forced.writes.set(slot, value));
        self.whose.note_change();
    }

    /// Adds what the run's frames and their steps hold, and gives the lowest address of its native frame.
    pub fn gather_roots(&self, roots: &mut Vec<u64>) -> usize {
        let (words, frame) = self.values();
        // The state has each slot's value at the start of the step, for replay. If the step has overwritten the slot,
        // the guest has dropped that value, so it is no root.
        let mut state: Vec<Option<Source>> = self.guard.exit.state.iter().copied().map(Some).collect();
        self.resume().outdated().for_each(|position| state[position] = None);
        let of_forced = |forced: &mut Forced| {
            for (slot, word) in forced.writes.iter() {
                state[self.resume().position_of(slot)] = None;
                roots.push(word);
            }
            let failure = Failure::new(&self.guard, &forced.words);
            roots.extend(state.iter().flatten().map(|&source| failure.word(source)));
        };
        if self.with_forced(of_forced).is_none() {
            Failure::new(&self.guard, &words).reach(state.into_iter().flatten().collect(), roots);
        }
        frame
    }
}
