//! `for` loops. A loop over a range, a list or a tuple keeps its position in slots and makes no iterator,
//! so that in a trace the position is a register.
//!
//! | Over | `state` | `state + 1` | `state + 2` |
//! |---|---|---|---|
//! | a range with step 1 | None | the next number | the stop |
//! | another range | the step | the next number | how many are left |
//! | a list or a tuple | itself | the next index | empty |
//! | a generator | itself | empty | True if a call gave it, which may have been the only reference |
//! | anything else | its iterator | empty | empty |

use minipy_compiler::Reg;
use tracewright::{Flow, Frozen, Value, on_clean_stack, opaque, traced};

use crate::containers::list::List;
use crate::containers::range::Range;
use crate::interpreter::step::Activation;
use crate::objects::function::Function;
use crate::objects::generator::{Generator, Resumed, Waking};
use crate::objects::layout::{Derived, class_of};
use crate::protocol::calls::lookup_special;
use crate::protocol::iteration::{iterate, next};
use crate::runtime::errors::PyResult;
use crate::runtime::special::Special;
use crate::runtime::values::{NONE, boolean};

#[traced]
#[inline(never)]
fn loop_state(iterable: Value) -> PyResult<(Value, Value, Value)> {
    if let Some(range) = iterable.downcast::<Range>()
        && let Some((start, stop, step)) = range.bounds()
    {
        if step == 1 {
            return Ok((NONE, Value::int(start), Value::int(stop)));
        }
        if let Some(count) = count_steps(start, stop, step) {
            return Ok((Value::int(step), Value::int(start), Value::int(count)));
        }
    }
    if iterable.is::<List>() || iterable.is::<Frozen<Value>>() {
        return Ok((iterable, Value::int(0), Value::EMPTY));
    }
    Ok((iterate(iterable)?, Value::EMPTY, Value::EMPTY))
}

/// The length of a range, or a number below one if it is empty. `None` if working that out overflows.
#[traced]
#[inline]
fn count_steps(start: i64, stop: i64, step: i64) -> Option<i64> {
    let (span, stride) = if step > 0 {
        (stop.checked_sub(start)?, step)
    } else {
        (start.checked_sub(stop)?, step.checked_neg()?)
    };
    Some(if stride == 1 || span <= 0 { span } else { (span - 1) / stride + 1 })
}

#[traced]
impl Activation {
    #[inline(always)]
    pub(super) fn start_loop(&self, state: Reg, src: Reg) -> PyResult<()> {
        let iterable = self.get(src);
        let (source, position, limit) = loop_state(iterable)?;
        self.set(state, source);
        self.set(state + 1, position);
        self.set(state + 2, limit);
        if position.is_empty()
            && let Some(generator) = source.downcast::<Generator>()
            && generator.code.may_clean_up
        {
            self.set(state + 2, boolean(source != iterable || self.code.is_call_result(self.pc - 1, src)));
            if source != iterable && has_generator_for_iter(iterable) {
                self.own(generator, self.pc - 1);
            }
        }
        Ok(())
    }

    /// Starts the next round of a loop, or ends it.
    #[inline(always)]
    pub(super) fn advance_loop(&mut self, dst: Reg, state: Reg, skip: u16) -> PyResult<Flow<PyResult>> {
        let source = self.get(state);
        let item = match self.next_in_place(state) {
            Some(Some(item)) => Some(item),
            Some(None) => {
                self.pc += skip as u32;
                return Ok(Flow::Next);
            }
            None => match source.downcast::<Generator>() {
                Some(generator) => match generator.start(NONE)? {
                    Waking::Frame(site, frame) => return Ok(self.wait_for(site, frame, source)),
                    Waking::Done(Resumed::Yielded(item)) => Some(item),
                    Waking::Done(Resumed::Returned(_)) => None,
                },
                None => next_of_iterator(source)?,
            },
        };
        match item {
            Some(item) => self.set(dst, item),
            None => self.end_loop(state, skip),
        }
        Ok(Flow::Next)
    }

    /// Ends a loop whose iterator is spent. The generators that fed it are closed, as `zip` and the like may stop
    /// before all their sources have ended.
    #[inline(always)]
    pub(super) fn end_loop(&mut self, state: Reg, skip: u16) {
        self.release_loop(state);
        self.pc += skip as u32;
    }

    #[inline(always)]
    fn counter(&self, register: Reg) -> i64 {
        self.get(register).as_int().unwrap()
    }

    /// The next item, if there is one, unless the loop has an iterator.
    #[inline(always)]
    fn next_in_place(&self, state: Reg) -> Option<Option<Value>> {
        let source = self.get(state);
        if source == NONE {
            let number = self.counter(state + 1);
            if number >= self.counter(state + 2) {
                return Some(None);
            }
            self.set(state + 1, Value::int(number + 1));
            return Some(Some(Value::int(number)));
        }
        if let Some(list) = source.downcast::<List>() {
            let position = self.counter(state + 1);
            let item = list.get(position as usize);
            self.set(state + 1, Value::int(position + 1));
            return Some(item);
        }
        if let Some(tuple) = source.downcast::<Frozen<Value>>() {
            let position = self.counter(state + 1);
            if position as usize >= tuple.len() {
                return Some(None);
            }
            self.set(state + 1, Value::int(position + 1));
            return Some(Some(tuple.get(position as usize)));
        }
        let step = source.as_int()?;
        let (number, left) = (self.counter(state + 1), self.counter(state + 2));
        if left <= 0 {
            return Some(None);
        }
        self.set(state + 1, Value::int(number.wrapping_add(step)));
        self.set(state + 2, Value::int(left - 1));
        Some(Some(Value::int(number)))
    }
}

#[traced]
#[inline(never)]
fn next_of_iterator(iterator: Value) -> PyResult<Option<Value>> {
    if iterator.is::<Derived>()
        && let Some(held_item) = class_of(iterator).held_item
    {
        return match held_item.call((iterator,))? {
            None => read_next(iterator),
            line => Ok(line),
        };
    }
    next(iterator)
}

/// Reading more of a file may look for its dropped writers, and so needs a clean stack.
#[opaque]
fn read_next(file: Value) -> PyResult<Option<Value>> {
    on_clean_stack(|| next(file))
}

/// Whether `__iter__` is a generator function, so that each call makes a generator that nothing else has.
#[traced]
#[inline(never)]
fn has_generator_for_iter(iterable: Value) -> bool {
    match lookup_special(iterable, Special::Iter).unwrap_or(NONE).downcast::<Function>() {
        Some(function) => function.code().is_generator,
        None => false,
    }
}
