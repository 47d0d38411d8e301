//! The current context, which a context variable holds, and the templates of contexts.

use minipy_core::objects::context::{ContextVariable, new_variable, set_variable, variable_value};
use minipy_core::objects::layout::plain;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error, value_error};
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::state::module_state;
use minipy_core::runtime::values::{NONE, new_str};
use minipy_core::{error, method};
use tracewright::{Args, Gc, Object, Value, elidable, new, opaque, traced};

use crate::arithmetic::{Calculator, Rounding};
use crate::catalogue;
use crate::objects::context::{Context, SETTINGS, given, int_within};
use crate::signals::{CLAMPED, DIVISION_BY_ZERO, INVALID, OVERFLOW, UNDERFLOW};

pub(super) const IEEE_MAX_BITS: i64 = 512;

#[derive(Object)]
pub(super) struct Contexts {
    variable: Gc<ContextVariable>,
    pub(super) default: Gc<Context>,
    pub(super) basic: Gc<Context>,
    pub(super) extended: Gc<Context>,
}

/// What `localcontext` gives.
#[derive(Object)]
#[object(family = catalogue::CONTEXT_MANAGER)]
struct Manager {
    inner: Value,
    outer: Value,
}

#[elidable]
pub(super) fn contexts() -> Gc<Contexts> {
    module_state(|| {
        let usual = Calculator { precision: 28, emin: -999_999, emax: 999_999, ..Calculator::WIDEST };
        let (short, traps) = (Calculator { precision: 9, ..usual }, INVALID | DIVISION_BY_ZERO | OVERFLOW);
        new!(Contexts {
            variable: new_variable(new_str("current_context"), Value::EMPTY),
            default: Context::new(usual, traps),
            basic: Context::new(
                Calculator { rounding: Rounding::HalfUp, ..short },
                traps | UNDERFLOW | CLAMPED
            ),
            extended: Context::new(short, 0),
        })
    })
}

/// A copy with no flags.
pub(super) fn from_template(template: Gc<Context>) -> Gc<Context> {
    let context = template.copy();
    context.flags.set(0);
    context
}

#[traced]
#[inline]
pub(super) fn current() -> Gc<Context> {
    match variable_value(contexts().variable).and_then(|value| plain(value).downcast::<Context>()) {
        Some(context) => context,
        None => first_context(),
    }
}

#[opaque]
#[cold]
fn first_context() -> Gc<Context> {
    let context = from_template(contexts().default);
    set_variable(contexts().variable, Value::object(context));
    context
}

/// `getcontext`, which may give an instance of a subclass.
#[traced]
pub(super) fn current_object() -> Value {
    let context = current();
    variable_value(contexts().variable).unwrap_or(Value::object(context))
}

pub(super) fn set_current(value: Value) -> PyResult<()> {
    let context =
        plain(value).downcast::<Context>().ok_or_else(|| type_error("argument must be a context"))?;
    let known = contexts();
    let is_template = [known.default, known.basic, known.extended].contains(&context);
    set_variable(known.variable, if is_template { Value::object(from_template(context)) } else { value });
    Ok(())
}

/// The context that an optional argument names.
#[inline]
pub(super) fn chosen(argument: Value) -> PyResult<Gc<Context>> {
    match given(argument) {
        Some(value) => {
            plain(value).downcast().ok_or_else(|| type_error("optional argument must be a context"))
        }
        None => Ok(current()),
    }
}

pub(super) fn local_context(model: Value, keywords: Keywords) -> PyResult {
    let (outer, inner) = (current_object(), chosen(model)?.copy());
    for (name, value) in keywords.iter() {
        let Some((_, set)) = SETTINGS.iter().find(|row| row.0.as_bytes() == name.as_bytes()) else {
            return Err(error!(TypeError, "this function got an unexpected keyword argument '{name}'"));
        };
        if value != NONE {
            set(inner, value)?;
        }
    }
    Ok(Value::object(new!(Manager { inner: Value::object(inner), outer: outer })))
}

/// The context of IEEE 754's interchange format of this many bits.
pub(super) fn ieee_context(bits: Value) -> PyResult<Gc<Context>> {
    const COMPLAINT: &str = "argument must be a multiple of 32, with a maximum of 512";
    let bits = int_within(bits, 1..=IEEE_MAX_BITS, COMPLAINT)?;
    if bits % 32 != 0 {
        return Err(value_error(COMPLAINT));
    }
    let (precision, emax) = (9 * bits / 32 - 2, 3 << (bits / 16 + 3));
    Ok(Context::new(Calculator { precision, emin: 1 - emax, emax, clamps: true, ..Calculator::WIDEST }, 0))
}

pub(crate) const CONTEXT_MANAGER: TypeDef = TypeDef::new(
    "ContextManager",
    &[
        method!("__enter__()", |this: Gc<Manager>| set_current(this.inner).map(|()| this.inner)),
        method!("__exit__(*args)", |this: Gc<Manager>, _: Args| set_current(this.outer)),
    ],
)
.module("decimal");
