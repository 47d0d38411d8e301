//! The type `bool`: an `int` in all but its text and its bitwise operators.

use minipy_compiler::BinaryOp;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::family;
use minipy_core::runtime::values::{as_bool, boolean};
use minipy_core::{constructor, method};
use tracewright::{Value, traced};

use crate::numbers::int::arithmetic;
use crate::numbers::rows::operator;

pub(crate) const BOOL: TypeDef = TypeDef::new(
    "bool",
    &[
        constructor!("bool(object=, /)", traced new_bool(value)),
        method!("__repr__()", |this: bool| if this { "True" } else { "False" }),
        operator!("__and__", bitwise, BinaryOp::And),
        operator!("__or__", bitwise, BinaryOp::Or),
        operator!("__xor__", bitwise, BinaryOp::Xor),
        operator!("__rand__", bitwise, BinaryOp::And, reflected),
        operator!("__ror__", bitwise, BinaryOp::Or, reflected),
        operator!("__rxor__", bitwise, BinaryOp::Xor, reflected),
    ],
)
.base(family::INT)
.public();

#[traced]
fn new_bool(truth: bool) -> bool {
    truth
}

#[traced]
fn bitwise(op: BinaryOp, a: Value, b: Value) -> PyResult {
    if let Some(a) = as_bool(a)
        && let Some(b) = as_bool(b)
    {
        return Ok(boolean(match op {
            BinaryOp::And => a & b,
            BinaryOp::Or => a | b,
            _ => a ^ b,
        }));
    }
    arithmetic(op, a, b)
}
