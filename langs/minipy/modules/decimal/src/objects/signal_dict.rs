//! The mappings that show a context's flags and traps.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{Class, class_of, derive_from, plain};
use minipy_core::protocol::comparisons::truth;
use minipy_core::protocol::iteration::iterate;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{
    PyResult, new_error, type_error, type_error_about, unless_raised, value_error,
};
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::values::{NONE, NOT_IMPLEMENTED, boolean, pair};
use minipy_core::{constant, constructor, method};
use tracewright::{Gc, Mut, Object, Value, new};

use crate::catalogue;
use crate::objects::context::Context;
use crate::objects::module::{borrowed, remembered};
use crate::signals::{SIGNALS, class_for, classes_among, name_of, new_class};

#[derive(Object)]
#[object(family = catalogue::SIGNAL_DICT)]
struct SignalDict {
    /// One that a program makes by calling the class has none.
    context: Option<Gc<Context>>,
    shows_traps: bool,
}

impl SignalDict {
    fn bits(&self) -> PyResult<&Mut<u32>> {
        let context = self.context.as_ref().ok_or_else(|| value_error("invalid signal dict"))?;
        Ok(if self.shows_traps { &context.traps } else { &context.flags })
    }
}

/// `context.traps` or `context.flags`.
pub(super) fn view_of(context: Gc<Context>, shows_traps: bool) -> PyResult {
    remembered(if shows_traps { &context.traps_view } else { &context.flags_view }, || {
        let class: Gc<Class> = from_argument(remembered(&borrowed().signal_dict, || {
            let mapping = library("_collections_abc", "MutableMapping")?;
            let bases = pair(Value::object(class_on_demand(catalogue::SIGNAL_DICT)?), mapping);
            new_class(Value::object(class_of(mapping)), "SignalDict", bases)
        })?)?;
        Ok(derive_from(
            class,
            Value::object(new!(SignalDict { context: Some(context), shows_traps: shows_traps })),
        ))
    })
}

fn signal_of(class: Value) -> PyResult<u32> {
    for signal in SIGNALS {
        if class_for(signal)? == class {
            return Ok(signal);
        }
    }
    Err(new_error(
        Exc::KeyError,
        "valid values for signals are:\n  [InvalidOperation, FloatOperation, DivisionByZero,\n   \
         Overflow, Underflow, Subnormal, Inexact, Rounded,\n   Clamped]",
    ))
}

/// The signals that a dictionary of all of them says are true, or that are in a list if `allows_list`.
pub(super) fn signals_from(value: Value, allows_list: bool) -> PyResult<u32> {
    let value = plain(value);
    if let Some(view) = value.downcast::<SignalDict>() {
        return Ok(view.bits()?.get());
    } else if let Some(list) = value.downcast::<List>().filter(|_| allows_list) {
        return list.to_tuple().iter().try_fold(0, |bits, class| Ok(bits | signal_of(class)?));
    }
    let dict = value.downcast::<Dict>().ok_or_else(|| type_error("argument must be a signal dict"))?;
    SIGNALS.into_iter().try_fold(0, |bits, signal| match dict.get(class_for(signal)?)? {
        Some(is_set) if dict.len() == SIGNALS.len() => Ok(if truth(is_set)? { bits | signal } else { bits }),
        _ => Err(new_error(Exc::KeyError, "invalid signal dict")),
    })
}

fn set_item(this: Gc<SignalDict>, class: Value, is_set: Value) -> PyResult<()> {
    let (bits, signal, is_set) = (this.bits()?, signal_of(class)?, truth(is_set)?);
    bits.set(if is_set { bits.get() | signal } else { bits.get() & !signal });
    Ok(())
}

fn copy(this: Gc<SignalDict>) -> PyResult<Gc<Dict>> {
    let (dict, bits) = (Dict::new(), this.bits()?.get());
    SIGNALS.into_iter().try_for_each(|signal| dict.set(class_for(signal)?, boolean(bits & signal != 0)))?;
    Ok(dict)
}

fn describe(this: Gc<SignalDict>) -> PyResult<String> {
    let bits = this.bits()?.get();
    let entry = |signal| {
        format!("<class 'decimal.{}'>:{}", name_of(signal), if bits & signal != 0 { "True" } else { "False" })
    };
    Ok(format!("{{{}}}", SIGNALS.map(entry).join(", ")))
}

fn compare(this: Gc<SignalDict>, other: Value, if_equal: bool) -> PyResult {
    let bits = this.bits()?.get();
    if !plain(other).is::<SignalDict>() && !plain(other).is::<Dict>() {
        return Ok(NOT_IMPLEMENTED);
    }
    let Some(others) = unless_raised(Exc::KeyError, signals_from(other, false))? else {
        return Ok(NOT_IMPLEMENTED);
    };
    Ok(boolean(SIGNALS.iter().all(|signal| (bits & signal == 0) == (others & signal == 0)) == if_equal))
}

type View = Gc<SignalDict>;

pub(crate) const SIGNAL_DICT: TypeDef = TypeDef::new(
    "SignalDictMixin",
    &[
        constructor!("SignalDictMixin()", || new!(SignalDict { context: None, shows_traps: false })),
        method!("__len__()", |this: View| this.bits().map(|_| SIGNALS.len())),
        method!("__iter__()", |this: View| {
            this.bits()?;
            iterate(Value::object(classes_among(SIGNALS, u32::MAX)?.to_tuple()))
        }),
        method!("__getitem__(key, /)", |this: View, class: Value| -> PyResult<bool> {
            Ok(this.bits()?.get() & signal_of(class)? != 0)
        }),
        method!("__setitem__(key, value, /)", set_item),
        method!("__delitem__(key, /)", |_: View, _: Value| -> PyResult {
            Err(value_error("signal keys cannot be deleted"))
        }),
        method!("__eq__(value, /)", |this, other| compare(this, other, true)),
        method!("__ne__(value, /)", |this, other| compare(this, other, false)),
        constant!("__hash__", || NONE),
        method!("__repr__()", describe),
        method!("__reduce__()", |this: Value| -> PyResult {
            Err(type_error_about("cannot pickle '{}' object", this))
        }),
        method!("copy()", copy),
    ],
)
.subclassable()
.module("decimal");
