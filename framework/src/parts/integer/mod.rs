//! Integers that grow past 64 bits, behind the cargo feature `integers`.
//!
//! An [`Integer`] is a [`Value::int`] if it fits in 64 bits, and otherwise a [`BigInt`]. Its arithmetic has three tiers:
//!
//! | Operands | In a trace | Done by |
//! |---|---|---|
//! | Words | Machine arithmetic, and a guard against overflow | [`Operator::on_words`] |
//! | Longer, if the work takes milliseconds at most | A pure call | [`Integer::apply_briefly`] |
//! | Any | An opaque call, which an interrupt can end | [`Integer::apply_polling`] |
//!
//! [`Integer::apply`] tries each in turn, and is all that most VMs need.
//!
//! ```
//! use tracewright::parts::integer::{Integer, Operator};
//!
//! let large = Integer::new(i64::MAX).apply(Operator::Mul, Integer::new(4)).unwrap();
//! assert_eq!(large.to_string(), "36893488147419103228");
//! assert_eq!(large.apply(Operator::Shr, Integer::new(2)).unwrap().value().as_int(), Some(i64::MAX));
//! ```

mod arithmetic;
mod convert;
pub mod lengthy;
mod limbs;
mod storage;
mod transform;

use std::cmp::Ordering;
use std::fmt;

/// The library that does what takes more than linear time. See [`Integer::as_big`].
pub use dashu_int;
pub use storage::{BigInt, BigLoan, Limbs};

use crate::support::{floor_div, floor_mod};
use crate::{Traced, Value, take_interrupt, traced};

/// The longest magnitude that an operation may make, in bits. It takes 256 MB.
pub const MAX_BITS: u64 = 1 << 31;

/// An integer of any size: a [`Value`] that is known to be one. Wrapping and unwrapping cost nothing.
#[derive(Clone, Copy, Traced)]
pub struct Integer(Value);

/// An operation on two integers. Those on bits treat a negative number as two's complement, without end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Traced)]
pub enum Operator {
    /// The sum.
    Add,
    /// The difference.
    Sub,
    /// The product.
    Mul,
    /// The quotient, rounded down.
    FloorDiv,
    /// The remainder of that, which has the sign of the divisor.
    FloorMod,
    /// The quotient, rounded towards zero.
    Div,
    /// The remainder of that, which has the sign of the dividend.
    Rem,
    /// The power.
    Pow,
    /// The bits that both have.
    And,
    /// The bits that either has.
    Or,
    /// The bits that only one has.
    Xor,
    /// The product with a power of two.
    Shl,
    /// The quotient by a power of two, rounded down.
    Shr,
}

/// Why an operation has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Traced)]
pub enum IntegerError {
    /// The divisor is zero.
    DivisionByZero,
    /// The exponent, or the count of a shift, is negative.
    Negative,
    /// The result might have over [`MAX_BITS`], or the system has no room to work it out.
    TooLarge,
    /// An interrupt came during a lengthy operation, and has been taken.
    Interrupted,
}

#[traced]
impl IntegerError {
    /// A message for the guest.
    pub fn message(self) -> &'static str {
        match self {
            IntegerError::DivisionByZero => "division by zero",
            IntegerError::Negative => "negative exponent or shift count",
            IntegerError::TooLarge => "integer too large",
            IntegerError::Interrupted => "interrupted",
        }
    }
}

impl fmt::Display for IntegerError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for IntegerError {}

#[traced]
impl Operator {
    /// The result, if a few machine instructions give it. `None` says nothing of why they do not.
    #[inline(always)]
    #[allow(clippy::manual_range_contains, reason = "a trace should learn that the divisor is positive")]
    pub fn on_words(self, a: i64, b: i64) -> Option<i64> {
        match self {
            Operator::Add => a.checked_add(b),
            Operator::Sub => a.checked_sub(b),
            Operator::Mul => a.checked_mul(b),
            Operator::And => Some(a & b),
            Operator::Or => Some(a | b),
            Operator::Xor => Some(a ^ b),
            Operator::FloorDiv if b > 0 || b < -1 => Some(floor_div(a, b)),
            Operator::FloorMod if b > 0 || b < -1 => Some(floor_mod(a, b)),
            Operator::Div => a.checked_div(b),
            Operator::Rem => a.checked_rem(b),
            Operator::Shl if (b as u64) < 64 && (a << b) >> b == a => Some(a << b),
            Operator::Shr if (b as u64) < 64 => Some(a >> b),
            Operator::Pow if b == 2 => a.checked_mul(a),
            _ => None,
        }
    }
}

#[traced]
impl Integer {
    /// The integer, if `value` is one.
    #[inline(always)]
    pub fn of(value: Value) -> Option<Integer> {
        if value.as_int().is_some() || value.is::<BigInt>() { Some(Integer(value)) } else { None }
    }

    /// An integer that fits in a word.
    #[inline(always)]
    pub fn new(number: i64) -> Integer {
        Integer(Value::int(number))
    }

    /// The guest's value.
    #[inline(always)]
    pub fn value(self) -> Value {
        self.0
    }

    /// The result of an operation, with `self` on the left.
    ///
    /// One that takes over a few milliseconds is a [safepoint](crate::heap), and gives up if an interrupt comes.
    #[inline(always)]
    pub fn apply(self, operator: Operator, other: Integer) -> Result<Integer, IntegerError> {
        if let Some(a) = self.0.as_int()
            && let Some(b) = other.0.as_int()
            && let Some(result) = operator.on_words(a, b)
        {
            return Ok(Integer::new(result));
        }
        self.apply_beyond_words(operator, other)
    }

    #[inline(never)]
    fn apply_beyond_words(self, operator: Operator, other: Integer) -> Result<Integer, IntegerError> {
        match self.apply_briefly(operator, other) {
            Some(result) => Ok(result),
            None => self.apply_until_interrupted(operator, other),
        }
    }

    /// As [`Integer::apply`], but `None` for an error, and for work that would be lengthy. It is no safepoint.
    #[inline(always)]
    pub fn apply_briefly(self, operator: Operator, other: Integer) -> Option<Integer> {
        let result = match operator {
            Operator::Add => arithmetic::brief_sum(self, other),
            Operator::Sub => arithmetic::brief_difference(self, other),
            Operator::Mul => arithmetic::brief_product(self, other),
            Operator::And => arithmetic::brief_mask(self, other),
            _ => arithmetic::brief_result(operator, self, other),
        };
        if result.is_empty() { None } else { Some(Integer(result)) }
    }

    #[opaque]
    #[cold]
    fn apply_until_interrupted(self, operator: Operator, other: Integer) -> Result<Integer, IntegerError> {
        self.apply_polling(operator, other, &take_interrupt)
    }

    /// As [`Integer::apply`], for a VM whose handlers of signals may let the work go on. See [`lengthy::Poll`].
    #[native]
    pub fn apply_polling(
        self,
        operator: Operator,
        other: Integer,
        poll: lengthy::Poll,
    ) -> Result<Integer, IntegerError> {
        arithmetic::polling(operator, self, other, poll)
    }

    /// The number with the other sign.
    #[inline]
    pub fn negate(self) -> Integer {
        match self.0.as_int() {
            Some(number) if number != i64::MIN => Integer::new(-number),
            _ => self.negate_limbs(),
        }
    }

    #[elidable]
    fn negate_limbs(self) -> Integer {
        Integer::from_limbs(!self.is_negative(), &self.limbs())
    }

    /// Whether it is less than zero.
    #[inline]
    pub fn is_negative(self) -> bool {
        match self.0.as_int() {
            Some(number) => number < 0,
            None => self.has_minus(),
        }
    }

    #[elidable]
    #[inline]
    fn has_minus(self) -> bool {
        self.limbs().is_negative
    }

    /// The order of the two.
    #[inline(always)]
    pub fn compare(self, other: Integer) -> Ordering {
        if let Some(a) = self.0.as_int()
            && let Some(b) = other.0.as_int()
        {
            return a.cmp(&b);
        }
        self.compare_limbs(other).cmp(&0)
    }

    #[elidable]
    fn compare_limbs(self, other: Integer) -> i64 {
        let (a, b) = (self.limbs(), other.limbs());
        let magnitudes = if a.is_negative { limbs::compare(&b, &a) } else { limbs::compare(&a, &b) };
        b.is_negative.cmp(&a.is_negative).then(magnitudes) as i64
    }

    /// The length of its magnitude, which for zero is 0.
    #[elidable]
    #[inline]
    pub fn bit_length(self) -> u64 {
        limbs::bits(&self.limbs())
    }

    /// A hash for a [`Table`](crate::Table). That of a word is the word.
    #[inline]
    pub fn hash(self) -> u64 {
        match self.0.as_int() {
            Some(number) => number as u64,
            None => self.hash_limbs(),
        }
    }

    #[elidable]
    fn hash_limbs(self) -> u64 {
        let limbs = self.limbs();
        crate::Str::hash_of(limbs.as_bytes()) ^ u64::from(limbs.is_negative)
    }
}
