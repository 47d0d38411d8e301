//! The module's table, and the classes that it makes with the help of other modules.

use minipy_core::objects::attribute::set_attribute;
use minipy_core::protocol::calls::{call_method, call2};
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::state::module_state;
use minipy_core::runtime::values::new_str;
use minipy_core::{constant, function};
use tracewright::{Gc, Mut, Object, Value, intern, new};

use crate::arithmetic::{Calculator, MAX_EMAX, MAX_PREC, MIN_EMIN, Rounding};
use crate::catalogue;
use crate::objects::context::rounding_name;
use crate::objects::current::{
    IEEE_MAX_BITS, contexts, current_object, ieee_context, local_context, set_current,
};
use crate::signals::{self, class_for};

/// Each is empty until it is first needed.
#[derive(Object)]
pub(super) struct Borrowed {
    pub(super) signal_dict: Mut<Value>,
    decimal_tuple: Mut<Value>,
    rational: Mut<Value>,
}

pub(super) fn borrowed() -> Gc<Borrowed> {
    module_state(|| {
        new!(Borrowed { signal_dict: Value::EMPTY, decimal_tuple: Value::EMPTY, rational: Value::EMPTY })
    })
}

pub(super) fn remembered(place: &Mut<Value>, make: impl FnOnce() -> PyResult) -> PyResult {
    if place.get().is_empty() {
        place.set(make()?);
    }
    Ok(place.get())
}

pub(super) fn decimal_tuple_class() -> PyResult {
    remembered(&borrowed().decimal_tuple, || {
        let class = call2(
            library("collections", "namedtuple")?,
            new_str("DecimalTuple"),
            new_str("sign digits exponent"),
        )?;
        set_attribute(class, intern("__module__"), new_str("decimal")).map(|()| class)
    })
}

/// `numbers.Rational`.
pub(super) fn rational_class() -> PyResult {
    remembered(&borrowed().rational, || library("numbers", "Rational"))
}

/// Makes all the types, as the first member of the module.
fn decimal_class() -> PyResult {
    class_on_demand(catalogue::CONTEXT)?;
    class_on_demand(catalogue::CONTEXT_MANAGER)?;
    rational_class()?;
    let class = Value::object(class_on_demand(catalogue::DECIMAL)?);
    call_method(library("numbers", "Number")?, "register", &[class]).and(Ok(class))
}

pub(crate) const DECIMAL_MODULE: ModuleDef = ModuleDef {
    name: "_decimal",
    members: &[
        constant!("Decimal", decimal_class),
        constant!("Context", || class_on_demand(catalogue::CONTEXT)),
        constant!("DecimalTuple", decimal_tuple_class),
        function!("getcontext()", traced current_object()),
        function!("setcontext(context, /)", set_current),
        function!("localcontext(ctx=, **kwargs)", local_context),
        function!("IEEEContext(bits, /)", ieee_context),
        constant!("DefaultContext", || contexts().default),
        constant!("BasicContext", || contexts().basic),
        constant!("ExtendedContext", || contexts().extended),
        constant!("DecimalException", || class_for(signals::ANY_CONDITION)),
        constant!("Clamped", || class_for(signals::CLAMPED)),
        constant!("Rounded", || class_for(signals::ROUNDED)),
        constant!("Inexact", || class_for(signals::INEXACT)),
        constant!("Subnormal", || class_for(signals::SUBNORMAL)),
        constant!("Underflow", || class_for(signals::UNDERFLOW)),
        constant!("Overflow", || class_for(signals::OVERFLOW)),
        constant!("DivisionByZero", || class_for(signals::DIVISION_BY_ZERO)),
        constant!("FloatOperation", || class_for(signals::FLOAT_OPERATION)),
        constant!("InvalidOperation", || class_for(signals::INVALID_OPERATION)),
        constant!("ConversionSyntax", || class_for(signals::CONVERSION_SYNTAX)),
        constant!("DivisionImpossible", || class_for(signals::DIVISION_IMPOSSIBLE)),
        constant!("DivisionUndefined", || class_for(signals::DIVISION_UNDEFINED)),
        constant!("InvalidContext", || class_for(signals::INVALID_CONTEXT)),
        constant!("ROUND_UP", || rounding_name(Rounding::Up)),
        constant!("ROUND_DOWN", || rounding_name(Rounding::Down)),
        constant!("ROUND_CEILING", || rounding_name(Rounding::Ceiling)),
        constant!("ROUND_FLOOR", || rounding_name(Rounding::Floor)),
        constant!("ROUND_HALF_UP", || rounding_name(Rounding::HalfUp)),
        constant!("ROUND_HALF_DOWN", || rounding_name(Rounding::HalfDown)),
        constant!("ROUND_HALF_EVEN", || rounding_name(Rounding::HalfEven)),
        constant!("ROUND_05UP", || rounding_name(Rounding::ZeroFiveUp)),
        constant!("MAX_PREC", || MAX_PREC),
        constant!("MAX_EMAX", || MAX_EMAX),
        constant!("MIN_EMIN", || MIN_EMIN),
        constant!("MIN_ETINY", || Calculator::WIDEST.etiny()),
        constant!("IEEE_CONTEXT_MAX_BITS", || IEEE_MAX_BITS),
        constant!("HAVE_CONTEXTVAR", || true),
        constant!("HAVE_THREADS", || true),
        // The version of the specification.
        constant!("__version__", || "1.70"),
        // `decimal` insists on this name. The value is the one that `_pydecimal`, which has no libmpdec either, gives.
        constant!("__libmpdec_version__", || "2.4.2"),
    ],
};
