//! Arithmetic and bitwise operators.

use minipy_compiler::{BinaryOp, UnaryOp};
use tracewright::parts::integer::Integer;
use tracewright::{Gc, Value, elidable, opaque, traced};

use crate::error;
use crate::numbers::arithmetic::{any_int_binary, float_binary, int_binary};
use crate::objects::exception::Exception;
use crate::objects::layout::{plain, versioned_of};
use crate::protocol::calls::{call_slot, call_special0, call_special1};
use crate::runtime::errors::{PyResult, type_error_about};
use crate::runtime::family;
use crate::runtime::special::{Special, special_of};
use crate::runtime::values::{NOT_IMPLEMENTED, operand_type};

/// `a op b`, or `a op= b`. The operator is a constant wherever this is inlined.
#[traced]
#[inline(always)]
pub fn operate(op: BinaryOp, a: Value, b: Value, is_in_place: bool) -> PyResult {
    let for_floats = matches!(
        op,
        BinaryOp::Add
            | BinaryOp::Sub
            | BinaryOp::Mul
            | BinaryOp::TrueDiv
            | BinaryOp::FloorDiv
            | BinaryOp::Mod
            | BinaryOp::Pow
    );
    if let Some(x) = a.as_int() {
        if op != BinaryOp::MatMul
            && let Some(y) = b.as_int()
        {
            return int_binary(op, x, y);
        }
        if for_floats && let Some(y) = b.as_float() {
            return float_binary(op, x as f64, y);
        }
    } else if for_floats && let Some(x) = a.as_float() {
        if let Some(y) = b.as_float() {
            return float_binary(op, x, y);
        }
        if let Some(y) = b.as_int() {
            return float_binary(op, x, y as f64);
        }
    }
    operate_by_methods(op, a, b, is_in_place)
}

#[traced]
pub fn binary(op: BinaryOp, a: Value, b: Value) -> PyResult {
    operate(op, a, b, false)
}

#[traced]
pub fn in_place(op: BinaryOp, a: Value, b: Value) -> PyResult {
    operate(op, a, b, true)
}

/// The plain, reflected and in-place methods.
#[elidable]
#[inline]
fn methods_of(op: BinaryOp) -> (Special, Special, Special) {
    match op {
        BinaryOp::Add => (Special::Add, Special::RAdd, Special::IAdd),
        BinaryOp::Sub => (Special::Sub, Special::RSub, Special::ISub),
        BinaryOp::Mul => (Special::Mul, Special::RMul, Special::IMul),
        BinaryOp::MatMul => (Special::MatMul, Special::RMatMul, Special::IMatMul),
        BinaryOp::TrueDiv => (Special::TrueDiv, Special::RTrueDiv, Special::ITrueDiv),
        BinaryOp::FloorDiv => (Special::FloorDiv, Special::RFloorDiv, Special::IFloorDiv),
        BinaryOp::Mod => (Special::Mod, Special::RMod, Special::IMod),
        BinaryOp::Pow => (Special::Pow, Special::RPow, Special::IPow),
        BinaryOp::Shl => (Special::Shl, Special::RShl, Special::IShl),
        BinaryOp::Shr => (Special::Shr, Special::RShr, Special::IShr),
        BinaryOp::And => (Special::And, Special::RAnd, Special::IAnd),
        BinaryOp::Or => (Special::Or, Special::ROr, Special::IOr),
        BinaryOp::Xor => (Special::Xor, Special::RXor, Special::IXor),
    }
}

#[traced]
#[inline(never)]
fn operate_by_methods(op: BinaryOp, a: Value, b: Value, is_in_place: bool) -> PyResult {
    if op != BinaryOp::MatMul && is_exact_int(a) && is_exact_int(b) {
        return any_int_binary(op, a, b);
    }
    let (forward, reflected, updating) = methods_of(op);
    if is_in_place
        && let Some(result) = call_special1(a, updating, b)?
        && result != NOT_IMPLEMENTED
    {
        return Ok(result);
    }
    match try_both_sides(forward, reflected, a, b)? {
        Some(result) => Ok(result),
        None => Err(unsupported_operands(op, a, b, is_in_place)),
    }
}

#[traced]
#[inline(always)]
pub(super) fn is_exact_int(value: Value) -> bool {
    matches!(value.family(), family::INT | family::BIG_INT)
}

/// Asks the left operand and then the right, unless that is of a subclass with a method of its own.
#[traced]
#[inline]
fn try_both_sides(forward: Special, reflected: Special, a: Value, b: Value) -> PyResult<Option<Value>> {
    let (left, right) = (versioned_of(a), versioned_of(b));
    let right_first =
        left != right && right.inherits(left) && special_of(right, reflected) != special_of(left, reflected);
    if right_first && let Some(result) = try_method(special_of(right, reflected), b, a)? {
        return Ok(Some(result));
    }
    if let Some(result) = try_method(special_of(left, forward), a, b)? {
        return Ok(Some(result));
    }
    if left == right || right_first { Ok(None) } else { try_method(special_of(right, reflected), b, a) }
}

/// Gives `None` if the method is missing or returns NotImplemented.
#[traced]
#[inline]
pub(super) fn try_method(method: Value, receiver: Value, other: Value) -> PyResult<Option<Value>> {
    if method.is_empty() {
        return Ok(None);
    }
    let result = call_slot(method, 2, receiver, other, Value::EMPTY)?;
    Ok(if result == NOT_IMPLEMENTED { None } else { Some(result) })
}

#[opaque(writes())]
#[cold]
fn unsupported_operands(op: BinaryOp, a: Value, b: Value, is_in_place: bool) -> Gc<Exception> {
    const SYMBOLS: [&str; 13] = ["+", "-", "*", "@", "/", "//", "%", "**", "<<", ">>", "&", "|", "^"];
    let is_sequence = |value| {
        matches!(
            plain(value).family(),
            family::STR
                | family::LIST
                | family::TUPLE
                | family::BYTES
                | family::BYTE_ARRAY
                | family::ARRAY
                | family::DEQUE
        )
    };
    let (left, right) = (operand_type(a), operand_type(b));
    match op {
        BinaryOp::Add if matches!(plain(a).family(), family::BYTES | family::BYTE_ARRAY) => {
            error!(TypeError, "can't concat {right} to {left}")
        }
        BinaryOp::Add if is_sequence(a) => {
            let left = crate::runtime::values::type_name(plain(a));
            error!(TypeError, "can only concatenate {left} (not \"{right}\") to {left}")
        }
        BinaryOp::Mul if is_sequence(a) || is_sequence(b) => {
            let count = if is_sequence(a) { right } else { left };
            error!(TypeError, "can't multiply sequence by non-int of type '{count}'")
        }
        _ => {
            let suffix = match (is_in_place, op) {
                (true, _) => "=",
                (false, BinaryOp::Pow) => " or pow()",
                (false, _) => "",
            };
            let symbol = SYMBOLS[op as usize];
            error!(TypeError, "unsupported operand type(s) for {symbol}{suffix}: '{left}' and '{right}'")
        }
    }
}

#[traced]
pub fn divmod(a: Value, b: Value) -> PyResult {
    match try_both_sides(Special::DivMod, Special::RDivMod, a, b)? {
        Some(result) => Ok(result),
        None => Err(unsupported_divmod(a, b)),
    }
}

#[opaque(writes())]
#[cold]
fn unsupported_divmod(a: Value, b: Value) -> Gc<Exception> {
    error!(
        TypeError,
        "unsupported operand type(s) for divmod(): '{}' and '{}'",
        operand_type(a),
        operand_type(b)
    )
}

#[traced]
pub fn unary(op: UnaryOp, value: Value) -> PyResult {
    if let Some(number) = value.as_int() {
        return Ok(match op {
            UnaryOp::Neg => Integer::new(number).negate().value(),
            UnaryOp::Pos => value,
            UnaryOp::Invert => Value::int(!number),
        });
    }
    if op == UnaryOp::Neg
        && let Some(number) = value.as_float()
    {
        return Ok(Value::distinct_float(-number));
    }
    let (special, complaint) = match op {
        UnaryOp::Neg => (Special::Neg, "bad operand type for unary -: '{}'"),
        UnaryOp::Pos => (Special::Pos, "bad operand type for unary +: '{}'"),
        UnaryOp::Invert => (Special::Invert, "bad operand type for unary ~: '{}'"),
    };
    match call_special0(value, special)? {
        Some(result) => Ok(result),
        None => Err(type_error_about(complaint, value)),
    }
}
