//! Twins for the standard library's methods of numbers, `Option` and `Result`. Twins import them all.

use std::cmp::Ordering;
use std::num::TryFromIntError;
use std::ops::{Add, Div, Neg, Rem, Sub};

use tracewright_jit::ir::{Opcode, Type};

use super::arithmetic::{Number, Overflow, record_binary, record_cast, unary};
use super::{CONST, Comparable, Local, Operator, Primitive, Recorder, Scalar, Shadow, give};
use crate::{Traced, elidable, twins};

/// What each twin imports. The traits have no names here, so they cannot hide an author's own types.
pub mod in_scope {
    pub use super::super::FromTwin as _;
    pub use super::{
        ArrayTwins as _, BoolTwins as _, CopiedTwins as _, FloatLibraryTwins as _, FloatTwins as _,
        IntegerTwins as _, OptionTwins as _, OrderingTwins as _, ResultTwins as _, SignedTwins as _,
        UnsignedTwins as _,
    };
}

/// The primitive integers.
#[diagnostic::on_unimplemented(
    message = "traced code needs an integer of up to 64 bits here, not a `{Self}`",
    note = "convert it with `as`, or move this into an #[elidable] or #[opaque] function"
)]
pub trait Integer:
    Primitive
    + Comparable
    + Ord
    + Add<Output = Self>
    + Sub<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + 'static
{
    type Unsigned: Integer;
    const REPR_BITS: u32 = size_of::<Self>() as u32 * 8;
    const FITS_SIGNED_WORD: bool = Self::SIGNED || size_of::<Self>() < size_of::<i64>();
    const ZERO: Self;
    const ONE: Self;
    const LEAST: Self;
    const MOST: Self;

    fn counted(self, count: Count) -> u32;
    fn raised(self, exponent: u32) -> (Self, bool);
}

#[derive(Clone, Copy, crate::Traced)]
pub enum Count {
    Ones,
    LeadingZeros,
    TrailingZeros,
}

macro_rules! integers {
    ($($type:ty: $unsigned:ty),*) => {$(
        impl Integer for $type {
            type Unsigned = $unsigned;
            const ZERO: Self = 0;
            const ONE: Self = 1;
            const LEAST: Self = <$type>::MIN;
            const MOST: Self = <$type>::MAX;

            fn counted(self, count: Count) -> u32 {
                match count {
                    Count::Ones => self.count_ones(),
                    Count::LeadingZeros => self.leading_zeros(),
                    Count::TrailingZeros => self.trailing_zeros(),
                }
            }

            fn raised(self, exponent: u32) -> (Self, bool) {
                self.overflowing_pow(exponent)
            }
        }
    )*};
}

integers!(i8: u8, i16: u16, i32: u32, i64: u64, isize: usize, u8: u8, u16: u16, u32: u32, u64: u64, usize: usize);

fn integer<T: Integer>(word: u64) -> T {
    // SAFETY: any bits are an integer.
    unsafe { T::from_word(word) }
}

#[elidable]
fn count_bits<T: Integer>(number: T, count: Count) -> u32 {
    number.counted(count)
}

#[elidable]
fn power<T: Integer>(number: T, exponent: u32) -> (T, bool) {
    number.raised(exponent)
}

/// Records an operator on a method's two arguments. Their shadows stay as they are, since the caller reads
/// that of a `mut` receiver back.
fn record_method(
    operator: Operator,
    number: Number,
    words: [u64; 2],
    overflow: Overflow,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) {
    let mut operands = [row[1], row[2]];
    record_binary(operator, number, words, overflow, &mut operands, recorder);
    row[0] = operands[0];
}

fn arithmetic<T: Integer>(
    operator: Operator,
    overflow: Overflow,
    left: T,
    right: T,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> (T, bool) {
    let words = [left.to_word(), right.to_word()];
    record_method(operator, T::NUMBER, words, overflow, row, recorder);
    let (word, is_exact) = T::NUMBER.compute(operator, words[0], words[1]);
    (integer(word), is_exact)
}

fn checked<T: Integer>(
    operator: Operator,
    left: T,
    right: T,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> Option<T> {
    let (result, is_exact) = arithmetic(operator, Overflow::Checked, left, right, row, recorder);
    row[0] = if is_exact { recorder.aggregate(&[0], &[row[0]]) } else { CONST };
    is_exact.then_some(result)
}

fn shift<T: Integer>(
    operator: Operator,
    number: T,
    count: u32,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> T {
    record_method(operator, T::NUMBER, [number.to_word(), count.into()], Overflow::Wraps, row, recorder);
    let (value, count) = (T::NUMBER.value(number.to_word()), count % T::NUMBER.bits());
    integer(if operator == Operator::Shl { value << count } else { value >> count } as u64)
}

/// `as` between integers of generic types.
pub(super) fn convert<From: Scalar, To: Integer>(number: From) -> To {
    integer(number.to_word())
}

#[twins]
pub(super) fn convert<From: Scalar, To: Integer>(
    number: From,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> To {
    row[0] = row[1];
    record_cast(From::NUMBER, To::NUMBER, number.to_word(), &mut row[0], recorder);
    integer(number.to_word())
}

/// `From`, which between numbers is `as`. The only other scalars are fieldless enums, which are constants in a trace,
/// so an author's own `From` runs while the trace is recorded, and its result is a constant too.
fn widen<Source: Scalar, To: Scalar + From<Source>>(
    source: Source,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> To {
    row[0] = row[1];
    record_cast(Source::NUMBER, To::NUMBER, source.to_word(), &mut row[0], recorder);
    To::from(source)
}

/// Records an operation of the IR on two integers that are held as signed words, and gives its result.
fn on_words<T: Integer>(opcode: Opcode, left: T, right: T, row: &mut [Shadow], recorder: &mut Recorder) -> T {
    let words = [left.to_word(), right.to_word()];
    row[0] = CONST;
    if recorder.tracks(row[1]) || recorder.tracks(row[2]) {
        let operands =
            [recorder.operand(row[1], words[0], Type::Word), recorder.operand(row[2], words[1], Type::Word)];
        if matches!(opcode, Opcode::FloorDiv | Opcode::FloorMod) {
            recorder.wager_on_dividend(operands[0], operands[1]);
        }
        let result = recorder.pure(opcode, &operands);
        row[0] = recorder.shadow(result);
    }
    integer(opcode.evaluate(&words).expect("a divisor is positive"))
}

/// Euclidean division by a positive signed number.
#[twins]
fn floored<T: Integer>(
    left: T,
    right: T,
    wants_quotient: bool,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> T {
    on_words(if wants_quotient { Opcode::FloorDiv } else { Opcode::FloorMod }, left, right, row, recorder)
}

/// The greater or the lesser, with no guard to split the trace.
#[twins]
fn extreme<T: Integer>(
    left: T,
    right: T,
    wants_greater: bool,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> T {
    on_words(if wants_greater { Opcode::Max } else { Opcode::Min }, left, right, row, recorder)
}

#[twins(IntegerTwins)]
impl<T: Integer> T {
    fn wrapping_add(self, other: Self, row: &mut [Shadow], recorder: &mut Recorder) -> Self {
        arithmetic(Operator::Add, Overflow::Wraps, self, other, row, recorder).0
    }

    fn wrapping_sub(self, other: Self, row: &mut [Shadow], recorder: &mut Recorder) -> Self {
        arithmetic(Operator::Sub, Overflow::Wraps, self, other, row, recorder).0
    }

    fn wrapping_mul(self, other: Self, row: &mut [Shadow], recorder: &mut Recorder) -> Self {
        arithmetic(Operator::Mul, Overflow::Wraps, self, other, row, recorder).0
    }

    fn wrapping_shl(self, count: u32, row: &mut [Shadow], recorder: &mut Recorder) -> Self {
        shift(Operator::Shl, self, count, row, recorder)
    }

    fn wrapping_shr(self, count: u32, row: &mut [Shadow], recorder: &mut Recorder) -> Self {
        shift(Operator::Shr, self, count, row, recorder)
    }

    fn checked_add(self, other: Self, row: &mut [Shadow], recorder: &mut Recorder) -> Option<Self> {
        checked(Operator::Add, self, other, row, recorder)
    }

    fn checked_sub(self, other: Self, row: &mut [Shadow], recorder: &mut Recorder) -> Option<Self> {
        checked(Operator::Sub, self, other, row, recorder)
    }

    fn checked_mul(self, other: Self, row: &mut [Shadow], recorder: &mut Recorder) -> Option<Self> {
        checked(Operator::Mul, self, other, row, recorder)
    }

    fn wrapping_neg(self) -> Self {
        T::ZERO.wrapping_sub(self)
    }

    fn checked_neg(self) -> Option<Self> {
        T::ZERO.checked_sub(self)
    }

    fn checked_shl(self, count: u32) -> Option<Self> {
        if count < T::REPR_BITS { Some(self.wrapping_shl(count)) } else { None }
    }

    fn checked_shr(self, count: u32) -> Option<Self> {
        if count < T::REPR_BITS { Some(self.wrapping_shr(count)) } else { None }
    }

    fn checked_div(self, other: Self) -> Option<Self> {
        if divides(self, other) { Some(self / other) } else { None }
    }

    fn checked_rem(self, other: Self) -> Option<Self> {
        if divides(self, other) { Some(self % other) } else { None }
    }

    fn wrapping_div(self, other: Self) -> Self {
        if other == T::ZERO || divides(self, other) { self / other } else { self }
    }

    fn wrapping_rem(self, other: Self) -> Self {
        if other == T::ZERO || divides(self, other) { self % other } else { T::ZERO }
    }

    fn div_euclid(self, other: Self) -> Self {
        if T::SIGNED && other > T::ZERO {
            return floored(self, other, true);
        }
        if self % other < T::ZERO { self / other + T::ONE } else { self / other }
    }

    fn rem_euclid(self, other: Self) -> Self {
        if T::SIGNED && other > T::ZERO {
            return floored(self, other, false);
        }
        if self % other < T::ZERO { (self % other).wrapping_sub(other) } else { self % other }
    }

    fn saturating_add(self, other: Self) -> Self {
        self.checked_add(other).unwrap_or(if T::SIGNED && self < T::ZERO { T::LEAST } else { T::MOST })
    }

    fn saturating_sub(self, other: Self) -> Self {
        self.checked_sub(other).unwrap_or(if T::SIGNED && self >= T::ZERO { T::MOST } else { T::LEAST })
    }

    fn min(self, other: Self) -> Self {
        if T::FITS_SIGNED_WORD {
            extreme(self, other, false)
        } else if other < self {
            other
        } else {
            self
        }
    }

    fn max(self, other: Self) -> Self {
        if T::FITS_SIGNED_WORD {
            extreme(self, other, true)
        } else if other < self {
            self
        } else {
            other
        }
    }

    fn clamp(self, least: Self, most: Self) -> Self {
        assert!(least <= most);
        self.max(least).min(most)
    }

    fn cmp(&self, other: &Self) -> Ordering {
        if *self < *other {
            Ordering::Less
        } else if *self == *other {
            Ordering::Equal
        } else {
            Ordering::Greater
        }
    }

    fn count_ones(self) -> u32 {
        count_bits(self, Count::Ones)
    }

    fn leading_zeros(self) -> u32 {
        count_bits(self, Count::LeadingZeros)
    }

    fn trailing_zeros(self) -> u32 {
        count_bits(self, Count::TrailingZeros)
    }

    fn checked_pow(self, exponent: u32) -> Option<Self> {
        let (result, overflows) = power(self, exponent);
        if overflows { None } else { Some(result) }
    }

    fn wrapping_pow(self, exponent: u32) -> Self {
        power(self, exponent).0
    }

    fn from<Source: Scalar>(source: Source, row: &mut [Shadow], recorder: &mut Recorder) -> Self
    where
        Self: From<Source>,
    {
        widen(source, row, recorder)
    }

    fn try_from<From: Integer>(number: From) -> Result<Self, TryFromIntError> {
        let result: T = convert(number);
        let is_same = convert::<T, From>(result) == number && (result < T::ZERO) == (number < From::ZERO);
        if is_same { Ok(result) } else { Err(out_of_range()) }
    }
}

// A twin must exist only where its method does, or it would be called in place of an author's method of that name.
#[twins(SignedTwins)]
impl<T: Integer + Neg> T {
    fn abs(self) -> Self {
        if self < T::ZERO { T::ZERO - self } else { self }
    }

    fn checked_abs(self) -> Option<Self> {
        if self < T::ZERO { self.checked_neg() } else { Some(self) }
    }

    fn wrapping_abs(self) -> Self {
        if self < T::ZERO { self.wrapping_neg() } else { self }
    }

    fn unsigned_abs(self) -> T::Unsigned {
        convert(self.wrapping_abs())
    }

    fn signum(self) -> Self {
        convert((self > T::ZERO) as i8 - (self < T::ZERO) as i8)
    }

    fn is_negative(self) -> bool {
        self < T::ZERO
    }

    fn is_positive(self) -> bool {
        self > T::ZERO
    }
}

#[twins(UnsignedTwins)]
impl<T: Integer<Unsigned = T>> T {
    fn is_multiple_of(self, other: Self) -> bool {
        if other == T::ZERO { self == T::ZERO } else { self % other == T::ZERO }
    }
}

#[twins]
fn out_of_range(row: &mut [Shadow], _recorder: &mut Recorder) -> TryFromIntError {
    give(u8::try_from(-1).expect_err("-1 is no byte"), CONST, &mut row[0])
}

#[twins]
fn divides<T: Integer>(left: T, right: T) -> bool {
    right != T::ZERO && !(T::SIGNED && right == T::ZERO.wrapping_sub(T::ONE) && left == T::LEAST)
}

fn float_operation<T>(
    opcode: Opcode,
    word: u64,
    result: T,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> T {
    row[0] = row[1];
    unary(opcode, word, &mut row[0], recorder);
    result
}

macro_rules! float_twins {
    ($($function:ident = $method:ident($($other:ident: $type:ty)?)),*) => {
        $(
            #[elidable]
            fn $function(number: f64 $(, $other: $type)?) -> f64 {
                number.$method($($other)?)
            }
        )*

        #[twins(FloatLibraryTwins)]
        impl f64 {
            $(fn $method(self $(, $other: $type)?) -> f64 { $function(self $(, $other)?) })*
        }
    };
}

float_twins! {
    float_floor = floor(), float_ceil = ceil(), float_trunc = trunc(), float_round = round(), float_fract = fract(),
    float_sin = sin(), float_cos = cos(), float_exp = exp(), float_ln = ln(), float_powf = powf(other: f64),
    float_powi = powi(other: i32), float_min = min(other: f64), float_max = max(other: f64),
    float_tan = tan(), float_atan2 = atan2(other: f64), float_log2 = log2(), float_log10 = log10(),
    float_rem_euclid = rem_euclid(other: f64)
}

#[twins(FloatTwins)]
impl f64 {
    fn abs(self, row: &mut [Shadow], recorder: &mut Recorder) -> f64 {
        float_operation(Opcode::FAbs, self.to_bits(), self.abs(), row, recorder)
    }

    fn sqrt(self, row: &mut [Shadow], recorder: &mut Recorder) -> f64 {
        float_operation(Opcode::FSqrt, self.to_bits(), self.sqrt(), row, recorder)
    }

    fn to_bits(self, row: &mut [Shadow], recorder: &mut Recorder) -> u64 {
        float_operation(Opcode::FloatToBits, self.to_bits(), self.to_bits(), row, recorder)
    }

    fn from_bits(bits: u64, row: &mut [Shadow], recorder: &mut Recorder) -> f64 {
        float_operation(Opcode::BitsToFloat, bits, f64::from_bits(bits), row, recorder)
    }

    fn from<Source: Scalar>(source: Source, row: &mut [Shadow], recorder: &mut Recorder) -> f64
    where
        f64: From<Source>,
    {
        widen(source, row, recorder)
    }

    fn is_nan(self) -> bool {
        self != self
    }

    fn is_finite(self) -> bool {
        self.abs() < f64::INFINITY
    }

    fn is_infinite(self) -> bool {
        self.abs() == f64::INFINITY
    }

    fn is_sign_negative(self) -> bool {
        (self.to_bits() as i64) < 0
    }

    fn copysign(self, sign: f64) -> f64 {
        f64::from_bits(self.abs().to_bits() | sign.to_bits() & 1 << 63)
    }

    fn partial_cmp(&self, other: &f64) -> Option<Ordering> {
        if *self < *other {
            Some(Ordering::Less)
        } else if *self > *other {
            Some(Ordering::Greater)
        } else if *self == *other {
            Some(Ordering::Equal)
        } else {
            None
        }
    }
}

#[twins(BoolTwins)]
impl bool {
    fn then_some<T: Local>(self, value: T) -> Option<T> {
        if self { Some(value) } else { None }
    }
}

#[twins(OrderingTwins)]
impl Ordering {
    fn is_lt(self) -> bool {
        (self as i8) < 0
    }

    fn is_le(self) -> bool {
        self as i8 <= 0
    }

    fn is_gt(self) -> bool {
        self as i8 > 0
    }

    fn is_ge(self) -> bool {
        self as i8 >= 0
    }

    fn is_eq(self) -> bool {
        self as i8 == 0
    }

    fn is_ne(self) -> bool {
        self as i8 != 0
    }

    fn reverse(self, row: &mut [Shadow], _recorder: &mut Recorder) -> Ordering {
        give(self.reverse(), CONST, &mut row[0])
    }
}

#[twins(OptionTwins)]
impl<T: Local> Option<T> {
    fn is_some(&self) -> bool {
        matches!(*self, Some(_))
    }

    fn is_none(&self) -> bool {
        matches!(*self, None)
    }

    fn unwrap(self) -> T {
        self.expect("called `unwrap` on `None`")
    }

    fn expect(self, message: &'static str) -> T {
        let Some(value) = self else { panic!("{message}") };
        value
    }

    fn unwrap_or(self, default: T) -> T {
        if let Some(value) = self { value } else { default }
    }

    fn ok_or<E: Local>(self, error: E) -> Result<T, E> {
        if let Some(value) = self { Ok(value) } else { Err(error) }
    }

    fn or(self, other: Option<T>) -> Option<T> {
        if self.is_some() { self } else { other }
    }

    fn __success(self) -> Option<T> {
        self
    }

    fn __succeed<U: Local>(self, value: U) -> Option<U> {
        Some(value)
    }

    fn __fail<U: Local>(self) -> Option<U> {
        None
    }
}

#[twins(ResultTwins)]
impl<T: Local, E: Local> Result<T, E> {
    fn is_ok(&self) -> bool {
        matches!(*self, Ok(_))
    }

    fn is_err(&self) -> bool {
        matches!(*self, Err(_))
    }

    fn ok(self) -> Option<T> {
        if let Ok(value) = self { Some(value) } else { None }
    }

    fn err(self) -> Option<E> {
        if let Err(error) = self { Some(error) } else { None }
    }

    fn unwrap(self) -> T {
        self.expect("called `unwrap` on an `Err`")
    }

    fn expect(self, message: &'static str) -> T {
        self.ok().expect(message)
    }

    fn unwrap_or(self, default: T) -> T {
        self.ok().unwrap_or(default)
    }

    fn __success(self) -> Option<T> {
        self.ok()
    }

    fn __succeed<U: Local>(self, value: U) -> Result<U, E> {
        Ok(value)
    }

    fn __fail<U: Local>(self) -> Result<U, E> {
        Err(self.err().unwrap())
    }
}

#[twins(CopiedTwins)]
impl<'a, T: Traced> Option<&'a T> {
    fn copied(self) -> Option<T> {
        if let Some(value) = self { Some(*value) } else { None }
    }
}

#[twins(ArrayTwins)]
impl<T: Traced, const N: usize> [T; N] {
    fn len(&self) -> usize {
        N
    }

    fn is_empty(&self) -> bool {
        N == 0
    }
}
