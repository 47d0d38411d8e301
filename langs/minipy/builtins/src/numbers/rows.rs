//! Rows that the tables of all numbers have.

/// A traced row for a binary operator: `$function($op, this, other)`, or with the operands swapped.
macro_rules! operator {
    ($name:literal, $function:ident, $op:expr) => {
        $crate::numbers::rows::operator!(@ $name, (this, other), $function($op, this, other))
    };
    ($name:literal, $function:ident, $op:expr, reflected) => {
        $crate::numbers::rows::operator!(@ $name, (this, other), $function($op, other, this))
    };
    (@ $name:literal, ($this:ident, $other:ident), $($call:tt)+) => {{
        use tracewright::Value;

        #[tracewright::traced]
        fn apply($this: Value, $other: Value) -> minipy_core::runtime::errors::PyResult {
            $($call)+
        }
        minipy_core::method!(concat!($name, "(value, /)"), traced apply(this, other))
    }};
}
pub(crate) use operator;
