//! `slice`, and the arithmetic that turns one into positions.

use minipy_compiler::BinaryOp;
use tracewright::{Frozen, Gc, Object, Traced, Value, new, opaque, traced};

use crate::protocol::comparisons::less;
use crate::protocol::conversions::try_index;
use crate::protocol::operators::binary;
use crate::runtime::errors::{PyResult, type_error, value_error};
use crate::runtime::family;
use crate::runtime::values::{NONE, Tuple};

#[derive(Object)]
#[object(family = family::SLICE)]
pub struct Slice {
    pub start: Value,
    pub stop: Value,
    pub step: Value,
}

/// A slice's numbers, before they meet a length. The step is not zero, and can be negated.
#[derive(Clone, Copy, Traced)]
pub struct Bounds {
    start: i64,
    stop: i64,
    step: i64,
}

/// The positions that a slice selects. With a step of 1, `start` is where an insertion would go.
#[derive(Clone, Copy, Traced)]
pub struct Span {
    pub start: i64,
    pub step: i64,
    pub count: usize,
}

#[traced]
impl Slice {
    #[inline]
    pub fn new(start: Value, stop: Value, step: Value) -> Gc<Slice> {
        new!(Slice { start: start, stop: stop, step: step })
    }

    /// This runs `__index__`, so read a mutable sequence's length only afterwards.
    #[inline(always)]
    pub fn unpack(&self) -> PyResult<Bounds> {
        let step = bound_or(self.step, 1)?;
        if step == 0 {
            return Err(value_error("slice step cannot be zero"));
        }
        let start = bound_or(self.start, if step < 0 { i64::MAX } else { 0 })?;
        let stop = bound_or(self.stop, if step < 0 { i64::MIN } else { i64::MAX })?;
        Ok(Bounds { start, stop, step: step.max(-i64::MAX) })
    }

    /// The positions in a sequence that cannot change.
    #[inline]
    pub fn span(&self, length: usize) -> PyResult<Span> {
        Ok(self.unpack()?.within(length))
    }
}

#[traced]
#[inline(always)]
fn bound_or(bound: Value, default: i64) -> PyResult<i64> {
    match bound.as_int() {
        Some(number) => Ok(number),
        None if bound == NONE => Ok(default),
        None => slice_index(bound),
    }
}

/// A bound of a slice, clamped to 64 bits.
#[opaque]
pub fn slice_index(bound: Value) -> PyResult<i64> {
    let number = exact_bound(bound)?;
    match number.as_int() {
        Some(number) => Ok(number),
        None => Ok(if less(number, Value::int(0))? { i64::MIN } else { i64::MAX }),
    }
}

fn exact_bound(bound: Value) -> PyResult {
    try_index(bound)?
        .ok_or_else(|| type_error("slice indices must be integers or None or have an __index__ method"))
}

#[traced]
impl Bounds {
    /// The start and the stop in a sequence of this length.
    #[inline(always)]
    pub fn ends(self, length: usize) -> (i64, i64) {
        let lowest = if self.step < 0 { -1 } else { 0 };
        (clamp_bound(self.start, length as i64, lowest), clamp_bound(self.stop, length as i64, lowest))
    }

    #[inline(always)]
    pub fn within(self, length: usize) -> Span {
        let ((start, stop), step) = (self.ends(length), self.step);
        let distance = if step < 0 { start.wrapping_sub(stop) } else { stop.wrapping_sub(start) };
        let distance = distance.max(0) as usize;
        let count = if step == 1 || step == -1 {
            distance
        } else {
            let stride = step.max(step.wrapping_neg()) as usize;
            distance.wrapping_add(stride - 1) / stride
        };
        Span { start, step, count }
    }
}

/// It uses `min` and `max`, which compile to no branch. An `if` would be a guard, and each outcome would need a trace
/// of its own.
#[traced]
#[inline(always)]
fn clamp_bound(bound: i64, length: i64, lowest: i64) -> i64 {
    if bound < 0 { bound.wrapping_add(length).max(lowest) } else { bound.min(length.wrapping_add(lowest)) }
}

impl Span {
    /// The position of the `nth` selected item.
    #[inline(always)]
    pub fn at(self, nth: usize) -> usize {
        (self.start + nth as i64 * self.step) as usize
    }

    /// The positions, if they are consecutive and ascending.
    #[inline(always)]
    pub fn contiguous(self) -> Option<std::ops::Range<usize>> {
        (self.step == 1).then(|| self.start as usize..self.start as usize + self.count)
    }
}

impl Slice {
    /// Start, stop and step in a sequence of `length` items, for integers of any size.
    pub fn indices(&self, length: Value) -> PyResult<[Value; 3]> {
        let zero = Value::int(0);
        let step = if self.step == NONE { Value::int(1) } else { exact_bound(self.step)? };
        if step == zero {
            return Err(value_error("slice step cannot be zero"));
        }
        let backwards = less(step, zero)?;
        let lowest = Value::int(-i64::from(backwards));
        let highest = binary(BinaryOp::Add, length, lowest)?;
        let clamp = |bound: Value, default: Value| -> PyResult {
            if bound == NONE {
                return Ok(default);
            }
            let bound = exact_bound(bound)?;
            if less(bound, zero)? {
                let bound = binary(BinaryOp::Add, bound, length)?;
                Ok(if less(bound, lowest)? { lowest } else { bound })
            } else {
                Ok(if less(highest, bound)? { highest } else { bound })
            }
        };
        let (first, last) = if backwards { (highest, lowest) } else { (lowest, highest) };
        Ok([clamp(self.start, first)?, clamp(self.stop, last)?, step])
    }

    pub fn parts(&self) -> Tuple {
        Frozen::from_slice(&[self.start, self.stop, self.step])
    }
}
