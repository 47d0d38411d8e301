//! `range`, and the arithmetic of its progression.

use minipy_compiler::{BinaryOp, UnaryOp};
use tracewright::{Frozen, Mut, Object, Traced, Value, new, traced};

use crate::protocol::comparisons::{equal, less};
use crate::protocol::iteration::{iterate, next};
use crate::protocol::operators::{binary, unary};
use crate::runtime::errors::PyResult;
use crate::runtime::family;
use crate::runtime::recursion::check_interrupt;
use crate::runtime::values::{NONE, Tuple, as_bool};

/// All three are exact ints, and the step is not zero.
#[derive(Object)]
#[object(family = family::RANGE)]
pub struct Range {
    pub start: Value,
    pub stop: Value,
    pub step: Value,
}

#[derive(Object)]
#[object(family = family::RANGE_ITERATOR)]
pub struct RangeIterator {
    pub upcoming: Mut<i64>,
    pub remaining: Mut<u64>,
    pub step: i64,
}

/// The items of a range within 64 bits. Wrapping arithmetic gives each of them exactly.
#[derive(Clone, Copy, Traced)]
pub struct Progression {
    pub first: i64,
    pub step: i64,
    pub count: u64,
}

#[traced]
impl Progression {
    #[inline(always)]
    pub fn at(self, nth: u64) -> i64 {
        self.first.wrapping_add((nth as i64).wrapping_mul(self.step))
    }

    #[inline]
    pub fn iterator(self) -> Value {
        Value::object(new!(RangeIterator { upcoming: self.first, remaining: self.count, step: self.step }))
    }
}

#[traced]
impl Range {
    /// Start, stop and step, unless one of them is too big.
    #[inline(always)]
    pub fn bounds(&self) -> Option<(i64, i64, i64)> {
        Some((self.start.as_int()?, self.stop.as_int()?, self.step.as_int()?))
    }

    #[inline]
    pub fn progression(&self) -> Option<Progression> {
        let (first, stop, step) = self.bounds()?;
        let (low, high) = if step > 0 { (first, stop) } else { (stop, first) };
        let distance = high.max(low).wrapping_sub(low) as u64;
        let stride = if step > 0 { step } else { step.wrapping_neg() } as u64;
        let count = if stride == 1 || distance == 0 { distance } else { (distance - 1) / stride + 1 };
        Some(Progression { first, step, count })
    }
}

impl Range {
    /// The length, as an int of any size.
    pub fn count(&self) -> PyResult {
        let negated = binary(BinaryOp::FloorDiv, binary(BinaryOp::Sub, self.start, self.stop)?, self.step)?;
        if is_negative(negated)? { unary(UnaryOp::Neg, negated) } else { Ok(Value::int(0)) }
    }

    #[inline]
    pub fn at(&self, nth: Value) -> PyResult {
        binary(BinaryOp::Add, self.start, binary(BinaryOp::Mul, nth, self.step)?)
    }

    pub fn position_of(&self, wanted: Value) -> PyResult<Option<Value>> {
        if !matches!(wanted.family(), family::INT | family::BIG_INT) && as_bool(wanted).is_none() {
            let copy = new!(Range { start: self.start, stop: self.stop, step: self.step });
            let (iterator, mut position) = (iterate(Value::object(copy))?, 0);
            while let Some(item) = next(iterator)? {
                if equal(item, wanted)? {
                    return Ok(Some(Value::int(position)));
                }
                check_interrupt()?;
                position += 1;
            }
            return Ok(None);
        }
        let nth = binary(BinaryOp::FloorDiv, binary(BinaryOp::Sub, wanted, self.start)?, self.step)?;
        Ok((!is_negative(nth)? && less(nth, self.count()?)? && equal(self.at(nth)?, wanted)?).then_some(nth))
    }

    /// The values by which ranges are compared and hashed. Ranges that have the same items have the same ones.
    pub fn essence(&self) -> PyResult<Tuple> {
        let count = self.count()?;
        Ok(Frozen::from_slice(&match count.as_int() {
            Some(0) => [count, NONE, NONE],
            Some(1) => [count, self.start, NONE],
            _ => [count, self.start, self.step],
        }))
    }
}

#[inline]
pub fn is_negative(number: Value) -> PyResult<bool> {
    less(number, Value::int(0))
}
