//! Rows that the tables of many containers have.

/// The row of one rich comparison, from a function of the operator and both operands.
#[macro_export]
macro_rules! comparison {
    ($name:literal, traced $compare:ident($op:ident)) => {{
        use minipy_core::runtime::convert::from_argument;
        use tracewright::Value;

        #[tracewright::traced]
        fn with_operator(this: Value, other: Value) -> minipy_core::runtime::errors::PyResult {
            $compare(minipy_compiler::CompareOp::$op, from_argument(this)?, other)
        }
        minipy_core::method!(concat!($name, "(value, /)"), traced with_operator(this, other))
    }};
    ($name:literal, $compare:ident($op:ident)) => {
        minipy_core::method!(concat!($name, "(value, /)"), |this, other: tracewright::Value| {
            $compare(minipy_compiler::CompareOp::$op, this, other)
        })
    };
}

/// The row that makes an iterator's `__length_hint__`.
#[macro_export]
macro_rules! hint_row {
    ($hint:expr) => {
        minipy_core::method!("__length_hint__()", $hint)
    };
}
