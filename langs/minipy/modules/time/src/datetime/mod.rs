//! The module `_datetime`.
//!
//! A date is its [ordinal](crate::calendar), and a `datetime` a count of microseconds since the day whose ordinal is 0.
//! So arithmetic and comparison are those of one integer, and a field is worked out when it is read.

pub(crate) mod date;
pub(crate) mod date_time;
pub(crate) mod delta;
mod iso;
mod pickled;
pub(crate) mod reading;
mod show;
pub(crate) mod time_of_day;
pub(crate) mod zone;

use minipy_core::objects::layout::{Class, plain};
use minipy_core::protocol::calls::call_with;
use minipy_core::protocol::conversions::index;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, singleton_tuple, type_name};
use minipy_core::{constant, error};
use tracewright::{Args, Gc, Str, Value, intern, traced};

use crate::calendar::MAX_YEAR;
use crate::catalogue;

pub(crate) const DATETIME: ModuleDef = ModuleDef {
    name: "_datetime",
    members: &[
        constant!("MINYEAR", || 1_i64),
        constant!("MAXYEAR", || MAX_YEAR),
        constant!("timedelta", || class_on_demand(catalogue::DELTA)),
        constant!("date", || class_on_demand(catalogue::DATE)),
        constant!("datetime", || class_on_demand(catalogue::DATE_TIME)),
        constant!("time", || class_on_demand(catalogue::TIME)),
        constant!("tzinfo", || class_on_demand(catalogue::TZINFO)),
        constant!("timezone", || class_on_demand(catalogue::FIXED_ZONE)),
        constant!("UTC", zone::utc),
    ],
};

/// A table of members, with the six comparisons that a traced `$compare(op, a, b)` gives.
macro_rules! ordered {
    ($compare:ident, [$($rows:tt)*]) => {
        &[
            $crate::datetime::ordered!(@ "__lt__(value, /)", Lt, $compare),
            $crate::datetime::ordered!(@ "__le__(value, /)", Le, $compare),
            $crate::datetime::ordered!(@ "__eq__(value, /)", Eq, $compare),
            $crate::datetime::ordered!(@ "__ne__(value, /)", Ne, $compare),
            $crate::datetime::ordered!(@ "__gt__(value, /)", Gt, $compare),
            $crate::datetime::ordered!(@ "__ge__(value, /)", Ge, $compare),
            $($rows)*
        ]
    };
    (@ $text:literal, $op:ident, $compare:ident) => {{
        #[tracewright::traced]
        fn compare_so(a: Value, b: Value) -> PyResult {
            $compare(minipy_compiler::CompareOp::$op, a, b)
        }
        minipy_core::method!($text, traced compare_so(a, b))
    }};
}
use ordered;

/// A hash whose low bits vary even among whole days, and which needs no box.
#[traced]
#[inline]
fn scramble(number: i64) -> i64 {
    let product = (number as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((product ^ product >> 32) >> 3) as i64
}

/// An integer argument that may have been left out.
#[traced]
#[inline(always)]
fn number_or(argument: Value, default: i64) -> PyResult<i64> {
    if argument.is_empty() { Ok(default) } else { index(argument) }
}

/// The class as a value, which is what a class method gets.
#[traced]
#[inline(always)]
fn exactly(family: u8) -> Value {
    Value::object(builtin_class(family))
}

/// Calls code that need not know of the keyword `fold` unless that is set.
pub(crate) fn call_with_fold(callee: Value, args: &[Value], fold: bool) -> PyResult {
    Args::with(args, |args| {
        Args::with(&[Value::int(1)], |values| {
            let names = fold.then(|| singleton_tuple(Value::object(intern("fold"))));
            call_with(callee, args, if fold { Keywords { names, values } } else { Keywords::NONE })
        })
    })
}

/// The name that starts a `repr`.
fn shown_name(class: Gc<Class>) -> String {
    let module = if class.is_builtin { "datetime." } else { "" };
    format!("{module}{}", String::from_utf8_lossy(class.name.get().as_bytes()))
}

fn wrong_argument<T>(function: &str, position: u8, expected: &str, value: Value) -> PyResult<T> {
    let found = if value == NONE { "None".to_owned() } else { type_name(value) };
    Err(error!(TypeError, "{function}() argument {position} must be {expected}, not {found}"))
}

#[inline]
pub(crate) fn text_argument(function: &str, position: u8, value: Value) -> PyResult<Gc<Str>> {
    plain(value).downcast().map_or_else(|| wrong_argument(function, position, "str", value), Ok)
}
