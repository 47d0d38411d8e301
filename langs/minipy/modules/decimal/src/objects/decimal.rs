//! How a `Decimal` is stored, and which values may be operands.

use minipy_core::objects::layout::plain;
use minipy_core::protocol::conversions::exact_int;
use minipy_core::runtime::convert::NativeParameter;
use minipy_core::runtime::errors::{PyResult, type_error_about};
use minipy_core::runtime::signature::Bound;
use tracewright::{Frozen, Gc, Mut, Object, Value, new};

use crate::catalogue;
use crate::convert::from_int;
use crate::natural::Natural;
use crate::number::{Kind, Number};

/// No object has this hash.
pub(super) const UNKNOWN_HASH: i64 = -1;

#[derive(Object)]
#[object(family = catalogue::DECIMAL)]
pub(super) struct Decimal {
    pub(super) kind: Kind,
    pub(super) is_negative: bool,
    /// It is finite, and `low` is its whole coefficient.
    pub(super) is_word: bool,
    pub(super) exponent: i64,
    /// The first two limbs, which hold a coefficient of the default precision.
    pub(super) low: u64,
    pub(super) high: u64,
    /// All the limbs, if there are more.
    pub(super) limbs: Option<Gc<Frozen<u64>>>,
    pub(super) hash: Mut<i64>,
}

impl Decimal {
    #[inline]
    pub(super) fn number(&self) -> Number {
        let coefficient = self.limbs.map_or_else(|| Natural::from_pair(self.low, self.high), Natural::Shared);
        Number { kind: self.kind, is_negative: self.is_negative, coefficient, exponent: self.exponent }
    }
}

pub(super) fn new_decimal(number: &Number) -> PyResult {
    let (coefficient, length) = (&number.coefficient, number.coefficient.limbs().len());
    let limbs = match coefficient {
        _ if length <= 2 => None,
        Natural::Shared(limbs) => Some(*limbs),
        Natural::Owned(limbs) => Some(Frozen::try_from_slice(limbs)?),
    };
    Ok(Value::object(new!(Decimal {
        kind: number.kind,
        is_negative: number.is_negative,
        is_word: number.is_finite() && length <= 1,
        exponent: number.exponent,
        low: coefficient.limb(0),
        high: coefficient.limb(1),
        limbs: limbs,
        hash: UNKNOWN_HASH,
    })))
}

/// The value of a `Decimal` or an `int`.
#[inline]
pub(super) fn operand(value: Value) -> PyResult<Option<Number>> {
    match plain(value).downcast::<Decimal>() {
        Some(decimal) => Ok(Some(decimal.number())),
        None => exact_int(value).map(from_int).transpose(),
    }
}

pub(super) fn required_operand(value: Value) -> PyResult<Number> {
    operand(value)?.ok_or_else(|| type_error_about("conversion from {} to Decimal is not supported", value))
}

/// So a method may take its receiver, and any operand, as a `Number`.
impl NativeParameter for Number {
    fn take(bound: &mut Bound) -> PyResult<Number> {
        required_operand(bound.take_named())
    }
}
