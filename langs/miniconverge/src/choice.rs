//! Choice points: what a `for` header keeps in order to ask a generator for another value.
//!
//! A choice point is three slots of the caller's frame, not an object, so a trace holds it in registers.

use tracewright::*;

use crate::builtins::{character, out_of_bounds};
use crate::bytecode::{Code, Point, Slot};
use crate::errors::{Attempt, Stop};
use crate::interpreter::Activation;
use crate::objects::List;
use crate::snapshot::Walk;

#[derive(Clone, Copy, Traced)]
pub struct Choice {
    /// What gives the values: a List, a String, a `Walk`, a `Generator`, or for a range the Int that is its step.
    pub source: Value,
    pub next: i64,
    /// A List is walked backwards if this is below `next`.
    pub end: i64,
}

/// A suspended call of a function that yields.
#[derive(Object)]
pub struct Generator {
    code: Gc<Code>,
    slots: Gc<Array<Value>>,
    /// `None` once it has returned.
    resume: Mut<Option<Gc<Point>>>,
}

#[traced]
impl Choice {
    #[inline(always)]
    pub fn load(slots: Slots, first: Slot) -> Choice {
        let (next, end) = (slots.get(first + 1).as_int(), slots.get(first + 2).as_int());
        Choice { source: slots.get(first), next: next.unwrap_or(0), end: end.unwrap_or(0) }
    }

    #[inline(always)]
    pub fn store(self, slots: Slots, first: Slot) {
        slots.set(first, self.source);
        slots.set(first + 1, Value::int(self.next));
        slots.set(first + 2, Value::int(self.end));
    }

    /// Gives another value and the new `next`, or fails.
    #[inline(always)]
    pub fn advance(self) -> Attempt<(Value, i64)> {
        let Choice { source, next, end } = self;
        if let Some(step) = source.as_int() {
            if step == 1 {
                return if next < end { Ok((Value::int(next), next + 1)) } else { Err(Stop::Fail) };
            }
            let is_within = if step > 0 { next < end } else { next > end };
            return if is_within {
                Ok((Value::int(next), next.checked_add(step).unwrap_or(end)))
            } else {
                Err(Stop::Fail)
            };
        }
        if let Some(list) = source.downcast::<List>() {
            let (index, following) = if next < end {
                (next, next + 1)
            } else if next > end {
                (next - 1, next - 1)
            } else {
                return Err(Stop::Fail);
            };
            return match list.items.get().get(index as usize) {
                Some(element) => Ok((element, following)),
                None => Err(out_of_bounds(index, list.len())),
            };
        }
        if let Some(text) = source.downcast::<Str>() {
            return if next < end {
                Ok((character(text.byte(next as usize)), next + 1))
            } else {
                Err(Stop::Fail)
            };
        }
        if let Some(walk) = source.downcast::<Walk>() {
            return walk.advance(next, end);
        }
        Ok((source.downcast::<Generator>().expect("the only other source").next()?, 0))
    }

    /// Generates the elements of a list that no program can reach.
    #[native]
    pub fn each(values: impl IntoIterator<Item = Value>) -> Attempt<Choice> {
        List::collect(values).map(|list| Choice {
            source: Value::object(list),
            next: 0,
            end: list.len() as i64,
        })
    }
}

#[traced]
impl Generator {
    /// Suspends a call before its first instruction.
    pub fn start(code: Gc<Code>, frame: Slots) -> Choice {
        let slots = Array::new(code.slots as usize);
        frame.save(slots);
        frame.release();
        Choice {
            source: Value::object(new!(Generator { code, slots, resume: Some(code.entry) })),
            next: 0,
            end: 0,
        }
    }

    fn next(&self) -> Attempt {
        let Some(point) = promote(self.resume.get()) else { return Err(Stop::Fail) };
        let (code, slots) = (promote(self.code), Slots::restore(self.slots));
        slots.set(code.generator, Value::object(Gc::of(self)));
        run(point.site, Activation { code, pc: point.pc, slots })
    }

    /// Saves a frame in the generator that its slot `own` holds. A call outside a `for` header is never resumed, so
    /// it has no generator and nothing is saved.
    pub fn suspend(frame: Slots, own: Slot, resume: Option<Gc<Point>>) {
        if let Some(generator) = frame.get(own).downcast::<Generator>() {
            generator.resume.set(resume);
            frame.set(own, Value::EMPTY);
            frame.save(generator.slots);
        }
    }
}
