//! The module `_operator`.

pub(crate) mod getters;

use minipy_builtins::numbers::functions::absolute;
use minipy_compiler::{BinaryOp, CompareOp, UnaryOp};
use minipy_core::buffers::access::BytesLike;
use minipy_core::containers::dict::Dict;
use minipy_core::containers::sequence::length_hint;
use minipy_core::numbers::convert::index_value;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{call_with, lookup_special};
use minipy_core::protocol::comparisons::{compare, equal, truth};
use minipy_core::protocol::identity::is_same;
use minipy_core::protocol::items::{contains, delete_item, get_item, set_item};
use minipy_core::protocol::iteration::{for_each, iterate, next};
use minipy_core::protocol::operators::{binary, in_place, operate, unary};
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::{ModuleDef, Role};
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about, value_error};
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::{NONE, boolean};
use minipy_core::{constant, function};
use tracewright::{Str, Value, traced};

use crate::catalogue;

/// A traced row for a function of two values.
macro_rules! of_two {
    ($name:literal, |$a:ident, $b:ident| $body:expr) => {{
        #[traced]
        fn apply($a: Value, $b: Value) -> PyResult {
            $body
        }
        function!(concat!($name, "(a, b, /)"), traced apply(a, b))
    }};
}

#[traced]
fn negate(value: Value) -> PyResult {
    unary(UnaryOp::Neg, value)
}

#[traced]
fn is_false(value: Value) -> PyResult<bool> {
    Ok(!truth(value)?)
}

fn concatenate(a: Value, b: Value, is_in_place: bool) -> PyResult {
    if lookup_special(a, Special::GetItem).is_none() || plain(a).is::<Dict>() {
        return Err(type_error_about("'{}' object can't be concatenated", a));
    }
    operate(BinaryOp::Add, a, b, is_in_place)
}

fn count_of(items: Value, wanted: Value) -> PyResult<usize> {
    let mut count = 0;
    for_each(items, |item| equal(item, wanted).map(|matches| count += usize::from(matches)))?;
    Ok(count)
}

fn index_of(items: Value, wanted: Value) -> PyResult<usize> {
    let (iterator, mut position) = (iterate(items)?, 0);
    while !equal(next(iterator)?.ok_or_else(|| value_error("sequence.index(x): x not in sequence"))?, wanted)?
    {
        check_interrupt()?;
        position += 1;
    }
    Ok(position)
}

/// Equality that does not stop at the first difference.
fn compare_digest(a: Value, b: Value) -> PyResult<bool> {
    let (a, b) = match (plain(a).downcast::<Str>(), plain(b).downcast::<Str>()) {
        (Some(a), Some(b)) if a.as_bytes().is_ascii() && b.as_bytes().is_ascii() => {
            (BytesLike(a), BytesLike(b))
        }
        (Some(_), Some(_)) => {
            return Err(type_error("comparing strings with non-ASCII characters is not supported"));
        }
        _ => (BytesLike::of(a)?, BytesLike::of(b)?),
    };
    let left = if a.len() == b.len() { a } else { b };
    let difference = left.iter().zip(b.iter()).fold(0, |all, (a, b)| std::hint::black_box(all | a ^ b));
    Ok(difference == 0 && a.len() == b.len())
}

pub(crate) const OPERATOR: ModuleDef = ModuleDef {
    name: "_operator",
    members: &[
        constant!("itemgetter", || class_on_demand(catalogue::ITEM_GETTER)),
        constant!("attrgetter", || class_on_demand(catalogue::ATTRIBUTE_GETTER)),
        constant!("methodcaller", || class_on_demand(catalogue::METHOD_CALLER)),
        of_two!("add", |a, b| binary(BinaryOp::Add, a, b)),
        of_two!("sub", |a, b| binary(BinaryOp::Sub, a, b)),
        of_two!("mul", |a, b| binary(BinaryOp::Mul, a, b)),
        of_two!("truediv", |a, b| binary(BinaryOp::TrueDiv, a, b)),
        of_two!("floordiv", |a, b| binary(BinaryOp::FloorDiv, a, b)),
        of_two!("mod", |a, b| binary(BinaryOp::Mod, a, b)),
        of_two!("pow", |a, b| binary(BinaryOp::Pow, a, b)),
        of_two!("lshift", |a, b| binary(BinaryOp::Shl, a, b)),
        of_two!("rshift", |a, b| binary(BinaryOp::Shr, a, b)),
        of_two!("and_", |a, b| binary(BinaryOp::And, a, b)),
        of_two!("or_", |a, b| binary(BinaryOp::Or, a, b)),
        of_two!("xor", |a, b| binary(BinaryOp::Xor, a, b)),
        of_two!("lt", |a, b| compare(CompareOp::Lt, a, b)),
        of_two!("le", |a, b| compare(CompareOp::Le, a, b)),
        of_two!("eq", |a, b| compare(CompareOp::Eq, a, b)),
        of_two!("ne", |a, b| compare(CompareOp::Ne, a, b)),
        of_two!("gt", |a, b| compare(CompareOp::Gt, a, b)),
        of_two!("ge", |a, b| compare(CompareOp::Ge, a, b)),
        function!("getitem(a, b, /)", traced get_item(a, b)),
        function!("setitem(a, b, c, /)", traced set_item(a, b, c)),
        function!("contains(a, b, /)", traced contains(a, b)).role(Role::Drains),
        function!("index(a, /)", traced index_value(a)),
        function!("truth(a, /)", traced truth(a)),
        function!("not_(a, /)", traced is_false(a)),
        function!("neg(a, /)", traced negate(a)),
        function!("pos(a, /)", |a| unary(UnaryOp::Pos, a)),
        function!("inv(a, /)", |a| unary(UnaryOp::Invert, a)),
        function!("invert(a, /)", |a| unary(UnaryOp::Invert, a)),
        function!("abs(a, /)", traced absolute(a)),
        of_two!("is_", |a, b| Ok(boolean(is_same(a, b)))),
        of_two!("is_not", |a, b| Ok(boolean(!is_same(a, b)))),
        function!("is_none(a, /)", |a: Value| a == NONE),
        function!("is_not_none(a, /)", |a: Value| a != NONE),
        function!("delitem(a, b, /)", delete_item),
        function!("matmul(a, b, /)", |a, b| binary(BinaryOp::MatMul, a, b)),
        of_two!("iadd", |a, b| in_place(BinaryOp::Add, a, b)),
        of_two!("isub", |a, b| in_place(BinaryOp::Sub, a, b)),
        of_two!("imul", |a, b| in_place(BinaryOp::Mul, a, b)),
        of_two!("imatmul", |a, b| in_place(BinaryOp::MatMul, a, b)),
        of_two!("itruediv", |a, b| in_place(BinaryOp::TrueDiv, a, b)),
        of_two!("ifloordiv", |a, b| in_place(BinaryOp::FloorDiv, a, b)),
        of_two!("imod", |a, b| in_place(BinaryOp::Mod, a, b)),
        of_two!("ipow", |a, b| in_place(BinaryOp::Pow, a, b)),
        of_two!("ilshift", |a, b| in_place(BinaryOp::Shl, a, b)),
        of_two!("irshift", |a, b| in_place(BinaryOp::Shr, a, b)),
        of_two!("iand", |a, b| in_place(BinaryOp::And, a, b)),
        of_two!("ior", |a, b| in_place(BinaryOp::Or, a, b)),
        of_two!("ixor", |a, b| in_place(BinaryOp::Xor, a, b)),
        function!("concat(a, b, /)", |a, b| concatenate(a, b, false)),
        function!("iconcat(a, b, /)", |a, b| concatenate(a, b, true)),
        function!("countOf(a, b, /)", count_of).role(Role::Drains),
        function!("indexOf(a, b, /)", index_of).role(Role::Drains),
        function!("length_hint(obj, default=, /)", |object, default: Option<i64>| {
            length_hint(object).map(|hint| hint.or(default).unwrap_or(0))
        }),
        function!("call(obj, /, *args, **kwargs)", call_with),
        function!("_compare_digest(a, b, /)", compare_digest),
    ],
};
