//! `for` loops. A loop over a range, a list or a tuple keeps its position in slots and makes no iterator,
//! so that in a trace the position is a register.
//!
//! | Over | `state` | `state + 1` | `state + 2` |
//! |---|---|---|---|
//! | a range with step 1 | None | the next number | the stop |
//! | another range | the step | the next number | how many are left |
//! | a list or a tuple | itself | the next index | empty |
//! | anything else | its iterator | empty | empty |

use minipy_compiler::Reg;

use super::Activation;
use crate::containers::{List, Range};
use crate::prelude::*;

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
    pub(super) fn start_loop(&self, state: Reg, iterable: Value) -> PyResult<()> {
        let (source, position, limit) = loop_state(iterable)?;
        self.set(state, source);
        self.set(state + 1, position);
        self.set(state + 2, limit);
        Ok(())
    }

    #[inline(always)]
    fn counter(&self, register: Reg) -> i64 {
        self.get(register).as_int().unwrap()
    }

    #[inline(always)]
    pub(super) fn next_in_loop(&self, state: Reg) -> PyResult<Option<Value>> {
        let source = self.get(state);
        if source == NONE {
            let number = self.counter(state + 1);
            if number >= self.counter(state + 2) {
                return Ok(None);
            }
            self.set(state + 1, Value::int(number + 1));
            return Ok(Some(Value::int(number)));
        }
        if let Some(list) = source.downcast::<List>() {
            let position = self.counter(state + 1);
            let item = list.get(position as usize);
            self.set(state + 1, Value::int(position + 1));
            return Ok(item);
        }
        if let Some(tuple) = source.downcast::<Frozen<Value>>() {
            let position = self.counter(state + 1);
            if position as usize >= tuple.len() {
                return Ok(None);
            }
            self.set(state + 1, Value::int(position + 1));
            return Ok(Some(tuple.get(position as usize)));
        }
        let Some(step) = source.as_int() else { return next_of_iterator(source) };
        let (number, left) = (self.counter(state + 1), self.counter(state + 2));
        if left <= 0 {
            return Ok(None);
        }
        self.set(state + 1, Value::int(number.wrapping_add(step)));
        self.set(state + 2, Value::int(left - 1));
        Ok(Some(Value::int(number)))
    }
}

#[traced]
#[inline(never)]
fn next_of_iterator(iterator: Value) -> PyResult<Option<Value>> {
    next(iterator)
}
