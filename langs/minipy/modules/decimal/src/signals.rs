//! The conditions that an operation can meet, as bits, and the exceptions that stand for them.
//!
//! A *signal* is what a context flags and traps. Each is one condition, but for `InvalidOperation`, which is several.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::objects::exception::{exception_class, to_exception};
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::calls::{call1, call3};
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::family;
use minipy_core::runtime::state::{builtin_class, module_state};
use minipy_core::runtime::values::new_str;
use tracewright::{Array, Gc, Object, Value, new, opaque};

pub(crate) const INVALID_OPERATION: u32 = 1;
pub(crate) const CONVERSION_SYNTAX: u32 = 1 << 1;
pub(crate) const DIVISION_IMPOSSIBLE: u32 = 1 << 2;
pub(crate) const DIVISION_UNDEFINED: u32 = 1 << 3;
pub(crate) const INVALID_CONTEXT: u32 = 1 << 4;
pub(crate) const FLOAT_OPERATION: u32 = 1 << 5;
pub(crate) const DIVISION_BY_ZERO: u32 = 1 << 6;
pub(crate) const OVERFLOW: u32 = 1 << 7;
pub(crate) const UNDERFLOW: u32 = 1 << 8;
pub(crate) const SUBNORMAL: u32 = 1 << 9;
pub(crate) const INEXACT: u32 = 1 << 10;
pub(crate) const ROUNDED: u32 = 1 << 11;
pub(crate) const CLAMPED: u32 = 1 << 12;
/// No operation meets this. It stands for the base of all the exceptions.
pub(crate) const ANY_CONDITION: u32 = 1 << 13;

/// All that signal `InvalidOperation`.
pub(crate) const INVALID: u32 =
    INVALID_OPERATION | CONVERSION_SYNTAX | DIVISION_IMPOSSIBLE | DIVISION_UNDEFINED | INVALID_CONTEXT;

/// If several are trapped at once, the first is raised.
pub(crate) const SIGNALS: [u32; 9] =
    [INVALID, FLOAT_OPERATION, DIVISION_BY_ZERO, OVERFLOW, UNDERFLOW, SUBNORMAL, INEXACT, ROUNDED, CLAMPED];

/// By the position of its bit: each exception's name, its bases among these, and any other base.
const EXCEPTIONS: [(&str, &[u32], Option<Exc>); 14] = [
    ("InvalidOperation", &[ANY_CONDITION], None),
    ("ConversionSyntax", &[INVALID_OPERATION], None),
    ("DivisionImpossible", &[INVALID_OPERATION], None),
    ("DivisionUndefined", &[INVALID_OPERATION], Some(Exc::ZeroDivisionError)),
    ("InvalidContext", &[INVALID_OPERATION], None),
    ("FloatOperation", &[ANY_CONDITION], Some(Exc::TypeError)),
    ("DivisionByZero", &[ANY_CONDITION], Some(Exc::ZeroDivisionError)),
    ("Overflow", &[INEXACT, ROUNDED], None),
    ("Underflow", &[INEXACT, ROUNDED, SUBNORMAL], None),
    ("Subnormal", &[ANY_CONDITION], None),
    ("Inexact", &[ANY_CONDITION], None),
    ("Rounded", &[ANY_CONDITION], None),
    ("Clamped", &[ANY_CONDITION], None),
    ("DecimalException", &[], Some(Exc::ArithmeticError)),
];

#[derive(Object)]
struct Exceptions {
    /// Like [`EXCEPTIONS`]. Each is empty until it is first needed.
    classes: Gc<Array<Value>>,
}

/// The name of the first of these conditions.
pub(crate) fn name_of(conditions: u32) -> &'static str {
    EXCEPTIONS[conditions.trailing_zeros() as usize].0
}

/// The exception class of the first of these conditions.
pub(crate) fn class_for(conditions: u32) -> PyResult {
    let classes =
        module_state(|| new!(Exceptions { classes: Array::filled(EXCEPTIONS.len(), Value::EMPTY) })).classes;
    let at = conditions.trailing_zeros() as usize;
    if classes.get(at).is_empty() {
        let ((name, own_bases, other_base), bases) = (EXCEPTIONS[at], List::new());
        own_bases.iter().try_for_each(|&base| bases.try_push(class_for(base)?))?;
        other_base.into_iter().for_each(|base| bases.push(Value::object(exception_class(base))));
        classes.set(
            at,
            new_class(Value::object(builtin_class(family::CLASS)), name, Value::object(bases.to_tuple()))?,
        );
    }
    Ok(classes.get(at))
}

/// A class with no fields of its own, in the module `decimal`.
pub(crate) fn new_class(metaclass: Value, name: &str, bases: Value) -> PyResult {
    let fields = Dict::new();
    fields.set(new_str("__module__"), new_str("decimal"))?;
    call3(metaclass, new_str(name), bases, Value::object(fields))
}

/// The classes of those of `candidates` that are among `conditions`.
pub(crate) fn classes_among(
    candidates: impl IntoIterator<Item = u32>,
    conditions: u32,
) -> PyResult<Gc<List>> {
    let classes = List::new();
    for candidate in candidates.into_iter().filter(|candidate| candidate & conditions != 0) {
        classes.push(class_for(candidate)?);
    }
    Ok(classes)
}

/// Raises the first signal of the conditions, with a list of them all as its argument.
#[opaque]
#[cold]
pub(crate) fn raise_trapped(conditions: u32) -> PyResult<()> {
    let signal = if conditions & INVALID != 0 { INVALID } else { conditions };
    let causes = classes_among((0..EXCEPTIONS.len()).map(|at| 1 << at), conditions)?;
    Err(to_exception(call1(class_for(signal)?, Value::object(causes))?)?)
}
