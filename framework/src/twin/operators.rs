//! What a twin does for an operator or a conversion, by the types of the operands.
//!
//! For the language's own operators, `__apply` records the operation and gives `None`, and the twin then computes the
//! result. For an author's, it gives the result of `__twin`, which `#[traced]` makes from the author's impl. The
//! operands' shadows start the row, and the result's replaces the first.

use std::cmp::Ordering;
use std::ops;

use super::arithmetic::{Overflow, equality, negate, not, record_binary, record_cast};
use super::{CONST, Comparable, Operator, Primitive, Recorder, Scalar, Shadow, give, wrong_arity};
use crate::heap::Storable;

/// A type for each of the standard library's traits, by which the impls of one type differ.
pub mod operator {
    macro_rules! markers {
        ($($name:ident)*) => { $(pub enum $name {})* };
    }

    markers!(Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not);
}

/// Calls a twin, whose row has the result's shadow before those of the operands.
fn call_twin<T>(row: &mut [Shadow], twin: impl FnOnce(&mut [Shadow]) -> T) -> T {
    let mut own = [CONST, row[0], row.get(1).copied().unwrap_or(CONST)];
    give(twin(&mut own), own[0], &mut row[0])
}

#[inline(always)]
fn record<L: Scalar, R: Scalar>(
    left: L,
    operator: Operator,
    right: R,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) {
    record_binary(operator, L::NUMBER, [left.to_word(), right.to_word()], Overflow::Native, row, recorder);
}

/// A number, or a reference to one, which has the same shadow.
pub trait Operand {
    type Number: Primitive;

    fn number(self) -> Self::Number;
}

impl<T: Primitive> Operand for T {
    type Number = T;

    #[inline(always)]
    fn number(self) -> T {
        self
    }
}

macro_rules! references {
    ($($type:ty)*) => {$(
        impl Operand for &$type {
            type Number = $type;

            #[inline(always)]
            fn number(self) -> $type {
                *self
            }
        }
    )*};
}

references!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize f64 bool);

/// `+` and its kin.
#[diagnostic::on_unimplemented(
    message = "traced code cannot apply this operator to a `{Self}` and a `{R}`",
    note = "put #[traced] on your impl of the operator; of numbers, use integers of up to 64 bits or `f64`"
)]
pub trait Arithmetic<Name, R, T>: Sized {
    fn __apply(self, _: Operator, right: R, row: &mut [Shadow], recorder: &mut Recorder) -> Option<T> {
        Some(call_twin(row, |row| self.__twin(right, row, recorder)))
    }

    fn __twin(self, _: R, _: &mut [Shadow], _: &mut Recorder) -> T {
        wrong_arity()
    }
}

#[diagnostic::do_not_recommend]
impl<Name, L: Operand, R: Operand, T> Arithmetic<Name, R, T> for L {
    #[inline(always)]
    fn __apply(self, operator: Operator, right: R, row: &mut [Shadow], recorder: &mut Recorder) -> Option<T> {
        record(self.number(), operator, right.number(), row, recorder);
        None
    }
}

/// `+=` and its kin. The result is the new value of the left side.
#[diagnostic::on_unimplemented(
    message = "traced code cannot apply this assignment operator to a `{Self}` and a `{R}`",
    note = "put #[traced] on your impl of the operator; of numbers, use integers of up to 64 bits or `f64`"
)]
pub trait Compound<Name, R>: Sized {
    fn __apply(mut self, _: Operator, right: R, row: &mut [Shadow], recorder: &mut Recorder) -> Option<Self> {
        let mut own = [CONST, row[0], row[1]];
        self.__twin(right, &mut own, recorder);
        give(Some(self), own[1], &mut row[0])
    }

    fn __twin(&mut self, _: R, _: &mut [Shadow], _: &mut Recorder) {
        wrong_arity()
    }
}

#[diagnostic::do_not_recommend]
impl<Name, L: Primitive, R: Operand> Compound<Name, R> for L {
    #[inline(always)]
    fn __apply(self, operator: Operator, right: R, row: &mut [Shadow], recorder: &mut Recorder) -> Option<L> {
        record(self, operator, right.number(), row, recorder);
        None
    }
}

/// `-` and `!`.
#[diagnostic::on_unimplemented(
    message = "traced code cannot apply this operator to a `{Self}`",
    note = "put #[traced] on your impl of the operator; of numbers, use integers of up to 64 bits or `f64`"
)]
pub trait Unary<Name, T>: Sized {
    fn __apply(self, row: &mut [Shadow], recorder: &mut Recorder) -> Option<T> {
        Some(call_twin(row, |row| self.__twin(row, recorder)))
    }

    fn __twin(self, _: &mut [Shadow], _: &mut Recorder) -> T {
        wrong_arity()
    }
}

#[diagnostic::do_not_recommend]
impl<S: Scalar, T> Unary<operator::Neg, T> for S {
    #[inline(always)]
    fn __apply(self, row: &mut [Shadow], recorder: &mut Recorder) -> Option<T> {
        negate(self, row, recorder);
        None
    }
}

#[diagnostic::do_not_recommend]
impl<S: Scalar + ops::Not<Output = S>, T> Unary<operator::Not, T> for S {
    #[inline(always)]
    fn __apply(self, row: &mut [Shadow], recorder: &mut Recorder) -> Option<T> {
        not(self, !self, row, recorder);
        None
    }
}

/// `==` and `!=`.
#[diagnostic::on_unimplemented(
    message = "traced code cannot compare `{Self}` with `==`",
    note = "write its `impl PartialEq` out under #[traced] in place of deriving it, compare its fields, or use \
            `matches!`; put `*` before a reference"
)]
pub trait Equality<R>: Sized {
    fn __apply(
        self,
        operator: Operator,
        right: R,
        row: &mut [Shadow],
        recorder: &mut Recorder,
    ) -> Option<bool> {
        let is_equal = call_twin(row, |row| self.__twin(&right, row, recorder));
        if operator == Operator::Ne {
            not(is_equal, !is_equal, row, recorder);
        }
        Some(is_equal == (operator == Operator::Eq))
    }

    fn __twin(&self, _: &R, _: &mut [Shadow], _: &mut Recorder) -> bool {
        wrong_arity()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Comparable> Equality<T> for T {
    #[inline(always)]
    fn __apply(
        self,
        operator: Operator,
        right: T,
        row: &mut [Shadow],
        recorder: &mut Recorder,
    ) -> Option<bool> {
        equality(operator, self, right, row, recorder);
        None
    }
}

/// `<` and its kin. An `Ordering` is a constant in a trace, as is any other fieldless enum.
#[diagnostic::on_unimplemented(
    message = "traced code cannot put values of `{Self}` in order",
    note = "write its `impl PartialOrd` out under #[traced] in place of deriving it, or compare its fields; put `*` \
            before a reference"
)]
pub trait Order<R>: Sized {
    fn __apply(
        self,
        operator: Operator,
        right: R,
        row: &mut [Shadow],
        recorder: &mut Recorder,
    ) -> Option<bool> {
        let order = call_twin(row, |row| self.__twin(&right, row, recorder));
        let holds = order.is_some_and(match operator {
            Operator::Lt => Ordering::is_lt,
            Operator::Le => Ordering::is_le,
            Operator::Gt => Ordering::is_gt,
            _ => Ordering::is_ge,
        });
        give(Some(holds), CONST, &mut row[0])
    }

    fn __twin(&self, _: &R, _: &mut [Shadow], _: &mut Recorder) -> Option<Ordering> {
        wrong_arity()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Scalar> Order<T> for T {
    #[inline(always)]
    fn __apply(
        self,
        operator: Operator,
        right: T,
        row: &mut [Shadow],
        recorder: &mut Recorder,
    ) -> Option<bool> {
        record(self, operator, right, row, recorder);
        None
    }
}

/// `From`, for `into` and `?`. Unlike an operator, this has the row of a call.
#[diagnostic::on_unimplemented(
    message = "traced code cannot convert a `{Source}` into a `{Self}`",
    note = "put #[traced] on your `impl From<{Source}> for {Self}`"
)]
pub trait Convert<Source>: Sized {
    fn __twin(source: Source, row: &mut [Shadow], recorder: &mut Recorder) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T> Convert<T> for T {
    fn __twin(source: T, row: &mut [Shadow], _: &mut Recorder) -> T {
        give(source, row[1], &mut row[0])
    }
}

macro_rules! widenings {
    ($($source:ty => $($wider:ty)*;)*) => {$($(
        #[diagnostic::do_not_recommend]
        impl Convert<$source> for $wider {
            #[inline]
            fn __twin(source: $source, row: &mut [Shadow], recorder: &mut Recorder) -> $wider {
                row[0] = row[1];
                record_cast(<$source>::NUMBER, <$wider>::NUMBER, source.to_word(), &mut row[0], recorder);
                source.into()
            }
        }
    )*)*};
}

widenings! {
    bool => u8 u16 u32 u64 usize i8 i16 i32 i64 isize f64;
    u8 => u16 u32 u64 usize i16 i32 i64 isize f64 char;
    u16 => u32 u64 usize i32 i64 f64;
    u32 => u64 i64 f64;
    char => u32 u64;
    i8 => i16 i32 i64 isize f64;
    i16 => i32 i64 isize f64;
    i32 => i64 f64;
}

/// The twin of `Type::from`, for an author's type.
pub trait FromTwin<Source>: Convert<Source> {
    #[tracewright_macros::has_twin]
    #[allow(non_snake_case)]
    fn from__needs_traced_elidable_or_opaque(
        source: Source,
        row: &mut [Shadow],
        recorder: &mut Recorder,
    ) -> Self {
        Self::__twin(source, row, recorder)
    }
}
