//! `int`, `bool`, `float` and `complex`.
//!
//! An *exact int* is a `Value::int`, or a [`BigInt`] if and only if it does not fit in 64 bits.

mod arithmetic;
mod big;
mod boolean;
mod complex;
mod convert;
mod decimal;
mod divisors;
mod float;
mod functions;
mod int;
mod int_methods;
mod limbs;
mod parse;

pub(crate) use arithmetic::{compare_int_float, float_binary, int_binary, int_negate, raw_power};
pub(crate) use big::{Big, BigInt, big_constant, bit_length_of, check_bits, compare_big, from_big, to_big};
pub(crate) use boolean::BOOL;
pub(crate) use complex::{COMPLEX, Complex, complex_parts, new_complex};
use convert::warn_of_subclass;
pub(crate) use convert::{
    float_to_int, index_value, int_to_float, is_finite, returned_int, to_float, to_int,
};
pub(crate) use decimal::{digit_limit, exponent_text, fixed_text, float_repr, int_text, set_digit_limit};
pub(crate) use divisors::{long_gcd, long_root};
pub(crate) use float::{FLOAT, ceil_to_int, floor_to_int};
pub(crate) use functions::{FUNCTIONS, absolute};
pub(crate) use int::{INT, hash_int};

/// A traced row for a binary operator: `$function($op, this, other)`, or with the operands swapped.
macro_rules! operator {
    ($name:literal, $function:ident, $op:expr) => {
        crate::numbers::operator!(@ $name, (this, other), $function($op, this, other))
    };
    ($name:literal, $function:ident, $op:expr, reflected) => {
        crate::numbers::operator!(@ $name, (this, other), $function($op, other, this))
    };
    (@ $name:literal, ($this:ident, $other:ident), $($call:tt)+) => {{
        #[traced]
        fn apply($this: Value, $other: Value) -> PyResult {
            $($call)+
        }
        method!(concat!($name, "(value, /)"), traced apply(this, other))
    }};
}
pub(crate) use operator;
