//! Evaluates expressions that are made of literals, where that is cheap and cannot raise.

use dashu_int::IBig;
use dashu_int::ops::BitTest;
use ruff_python_ast::{Expr, Int, Number, Operator, UnaryOp};

use crate::Constant;

/// Folding makes no integer longer than this, so it takes no noticeable time or space.
const MAX_BITS: usize = 256;

pub(crate) fn constant(expression: &Expr) -> Option<Constant> {
    Some(match expression {
        Expr::NoneLiteral(_) => Constant::None,
        Expr::EllipsisLiteral(_) => Constant::Ellipsis,
        Expr::BooleanLiteral(literal) => Constant::Bool(literal.value),

        // It may stand for a surrogate, which only the source text can tell.
        Expr::StringLiteral(literal) if literal.value.to_str().contains(char::REPLACEMENT_CHARACTER) => {
            return None;
        }
        Expr::StringLiteral(literal) => Constant::Str(literal.value.to_str().into()),
        Expr::BytesLiteral(literal) => Constant::Bytes(literal.value.bytes().collect()),
        Expr::NumberLiteral(literal) => match &literal.value {
            Number::Int(value) => integer_literal(value)?,
            Number::Float(value) => float(*value),
            Number::Complex { real, imag } => Constant::Complex(real.to_bits(), imag.to_bits()),
        },
        Expr::Tuple(tuple) => return tuple_of(&tuple.elts),
        Expr::UnaryOp(unary) => match (unary.op, constant(&unary.operand)?) {
            (UnaryOp::USub, Constant::Float(bits)) => float(-f64::from_bits(bits)),
            (UnaryOp::USub, operand) => integer(-as_integer(operand)?),
            (UnaryOp::Invert, operand) => integer(!as_integer(operand)?),
            _ => return None,
        },
        Expr::BinOp(binary) => {
            // Long chains lean left, so the right operand is the quicker to fail.
            let right = constant(&binary.right)?;
            return fold_binary(constant(&binary.left)?, binary.op, right);
        }
        _ => return None,
    })
}

pub(crate) fn tuple_of(items: &[Expr]) -> Option<Constant> {
    items.iter().map(constant).collect::<Option<_>>().map(Constant::Tuple)
}

/// The value of an expression that fits in an instruction.
pub(crate) fn small_int(expression: &Expr) -> Option<i16> {
    match constant(expression)? {
        Constant::Int(value) => value.try_into().ok(),
        _ => None,
    }
}

pub(crate) fn truth(constant: &Constant) -> bool {
    match constant {
        Constant::None => false,
        Constant::Ellipsis | Constant::BigInt(_) => true,
        Constant::Bool(value) => *value,
        Constant::Int(value) => *value != 0,
        Constant::Float(bits) => f64::from_bits(*bits) != 0.0,
        Constant::Str(text) => !text.is_empty(),
        Constant::Complex(real, imaginary) => {
            [real, imaginary].iter().any(|&&bits| f64::from_bits(bits) != 0.0)
        }
        Constant::Bytes(bytes) | Constant::LooseStr(bytes) => !bytes.is_empty(),
        Constant::Tuple(items) | Constant::FrozenSet(items) => !items.is_empty(),
    }
}

fn integer_literal(literal: &Int) -> Option<Constant> {
    if let Some(value) = literal.as_i64() {
        return Some(Constant::Int(value));
    }
    let text = literal.to_string().to_ascii_lowercase().replace('_', "");
    let (radix, digits) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, text.as_str()),
    };
    IBig::from_str_radix(digits, radix).ok().map(integer)
}

fn integer(value: IBig) -> Constant {
    i64::try_from(&value).map_or(Constant::BigInt(value), Constant::Int)
}

fn float(value: f64) -> Constant {
    Constant::Float(value.to_bits())
}

fn as_integer(constant: Constant) -> Option<IBig> {
    match constant {
        Constant::Int(value) => Some(value.into()),
        Constant::BigInt(value) => Some(value),
        _ => None,
    }
}

/// Only integers that convert exactly.
fn as_float(constant: &Constant) -> Option<f64> {
    match *constant {
        Constant::Int(value) => i32::try_from(value).ok().map(f64::from),
        Constant::Float(bits) => Some(f64::from_bits(bits)),
        _ => None,
    }
}

fn fold_binary(left: Constant, operator: Operator, right: Constant) -> Option<Constant> {
    if operator == Operator::Div || matches!(left, Constant::Float(_)) || matches!(right, Constant::Float(_))
    {
        let (a, b) = (as_float(&left)?, as_float(&right)?);
        return Some(float(match operator {
            Operator::Add => a + b,
            Operator::Sub => a - b,
            Operator::Mult => a * b,
            Operator::Div if b != 0.0 => a / b,
            _ => return None,
        }));
    }
    let (a, b) = (as_integer(left)?, as_integer(right)?);
    if a.bit_len().max(b.bit_len()) > MAX_BITS {
        return None;
    }
    let count = u8::try_from(&b).ok().map(usize::from);
    Some(integer(match operator {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mult => a * b,
        Operator::BitAnd => a & b,
        Operator::BitOr => a | b,
        Operator::BitXor => a ^ b,
        Operator::LShift => a << count?,
        Operator::RShift => a >> count?,
        Operator::Pow if a.bit_len() * count? <= MAX_BITS => a.pow(count?),
        _ => return None,
    }))
}
