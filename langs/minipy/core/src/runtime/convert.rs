//! Conversions between guest values and the parameters and results of built-ins.

use tracewright::{Args, Gc, Object, Str, Traced, Value, opaque, traced};

use crate::error;
use crate::numbers::convert::to_float;
use crate::objects::exception::Exception;
use crate::objects::layout::plain;
use crate::protocol::comparisons::truth;
use crate::protocol::conversions::index;
use crate::runtime::errors::PyResult;
use crate::runtime::signature::{Bound, Keywords};
use crate::runtime::values::{NONE, boolean, new_str, type_name};

/// A type that a built-in's parameter may have.
#[traced]
pub trait Parameter: Traced {
    /// `value` is empty if an optional argument was left out.
    fn from_value(value: Value) -> PyResult<Self>;
}

#[traced]
#[inline(always)]
pub fn from_argument<T: Parameter>(value: Value) -> PyResult<T> {
    T::from_value(value)
}

#[traced]
impl Parameter for Value {
    #[inline(always)]
    fn from_value(value: Value) -> PyResult<Value> {
        Ok(value)
    }
}

#[traced]
impl<T: Parameter> Parameter for Option<T> {
    #[inline(always)]
    fn from_value(value: Value) -> PyResult<Option<T>> {
        if value.is_empty() { Ok(None) } else { Ok(Some(T::from_value(value)?)) }
    }
}

#[traced]
impl Parameter for i64 {
    #[inline(always)]
    fn from_value(value: Value) -> PyResult<i64> {
        index(value)
    }
}

#[traced]
impl Parameter for f64 {
    #[inline(always)]
    fn from_value(value: Value) -> PyResult<f64> {
        to_float(value)
    }
}

#[traced]
impl Parameter for bool {
    #[inline(always)]
    fn from_value(value: Value) -> PyResult<bool> {
        if value.is_empty() { Ok(false) } else { truth(value) }
    }
}

#[traced]
impl<T: Object> Parameter for Gc<T> {
    #[inline(always)]
    fn from_value(value: Value) -> PyResult<Gc<T>> {
        if let Some(object) = value.downcast::<T>() {
            return Ok(object);
        }
        match plain(value).downcast::<T>() {
            Some(object) => Ok(object),
            None => Err(wrong_argument(T::NAME, value)),
        }
    }
}

#[opaque(writes())]
#[cold]
fn wrong_argument(rust_name: &'static str, value: Value) -> Gc<Exception> {
    let expected = match rust_name {
        "Class" => "type".to_owned(),
        name if name.starts_with("Frozen") && name != "FrozenSet" => "tuple".to_owned(),
        name => name.to_lowercase(),
    };
    let found = if value == NONE { "None".to_owned() } else { type_name(value) };
    error!(TypeError, "argument must be {expected}, not {found}")
}

/// A type that a built-in may return.
#[traced]
pub trait Outcome: Traced {
    fn into_result(self) -> PyResult;
}

#[traced]
#[inline(always)]
pub fn into_outcome<T: Outcome>(outcome: T) -> PyResult {
    outcome.into_result()
}

#[traced]
impl Outcome for () {
    #[inline(always)]
    fn into_result(self) -> PyResult {
        Ok(NONE)
    }
}

macro_rules! outcomes {
    ($($type:ty => |$value:ident| $converted:expr,)*) => {$(
        #[traced]
        impl Outcome for $type {
            #[inline(always)]
            fn into_result(self) -> PyResult {
                let $value = self;
                Ok($converted)
            }
        }
    )*};
}

outcomes! {
    Value => |value| value,
    bool => |value| boolean(value),
    i64 => |value| Value::int(value),
    usize => |value| Value::int(value as i64),
    f64 => |value| Value::distinct_float(value),
}

#[traced]
impl<T: Object> Outcome for Gc<T> {
    #[inline(always)]
    fn into_result(self) -> PyResult {
        Ok(Value::object(self))
    }
}

#[traced]
impl<T: Outcome> Outcome for PyResult<T> {
    #[inline(always)]
    fn into_result(self) -> PyResult {
        into_outcome(self?)
    }
}

/// What an iterator's step may return.
#[traced]
pub trait Step: Traced {
    fn into_item(self) -> PyResult<Option<Value>>;
}

#[traced]
#[inline(always)]
pub fn into_step<T: Step>(step: T) -> PyResult<Option<Value>> {
    step.into_item()
}

#[traced]
impl Step for Option<Value> {
    #[inline(always)]
    fn into_item(self) -> PyResult<Option<Value>> {
        Ok(self)
    }
}

#[traced]
impl Step for PyResult<Option<Value>> {
    #[inline(always)]
    fn into_item(self) -> PyResult<Option<Value>> {
        self
    }
}

/// A type that a parameter of a built-in that is not traced may have.
pub trait NativeParameter: Sized {
    fn take(bound: &mut Bound) -> PyResult<Self>;
}

impl<T: Parameter> NativeParameter for T {
    fn take(bound: &mut Bound) -> PyResult<T> {
        T::from_value(bound.take_named())
    }
}

impl NativeParameter for Args {
    fn take(bound: &mut Bound) -> PyResult<Args> {
        Ok(bound.rest)
    }
}

impl NativeParameter for Keywords {
    fn take(bound: &mut Bound) -> PyResult<Keywords> {
        Ok(bound.keywords)
    }
}

/// A type that a built-in that is not traced may return.
pub trait NativeOutcome {
    fn finish(self) -> PyResult;
}

impl<T: Outcome> NativeOutcome for T {
    fn finish(self) -> PyResult {
        self.into_result()
    }
}

impl NativeOutcome for &'static str {
    fn finish(self) -> PyResult {
        Ok(new_str(self))
    }
}

impl NativeOutcome for String {
    fn finish(self) -> PyResult {
        Ok(Value::object(Str::try_new(self.as_bytes())?))
    }
}

impl NativeOutcome for PyResult<String> {
    fn finish(self) -> PyResult {
        self?.finish()
    }
}

/// A Rust function that can serve as a built-in. `Parameters` only tells the implementations apart.
pub trait Handler<Parameters> {
    fn handle(self, bound: &mut Bound) -> PyResult;
}

macro_rules! handlers {
    ($(($($parameter:ident),*))*) => {$(
        impl<Function, R, $($parameter),*> Handler<($($parameter,)*)> for Function
        where
            Function: FnOnce($($parameter),*) -> R,
            R: NativeOutcome,
            $($parameter: NativeParameter,)*
        {
            #[inline]
            fn handle(self, _bound: &mut Bound) -> PyResult {
                self($($parameter::take(_bound)?),*).finish()
            }
        }
    )*};
}

handlers! {
    () (A) (A, B) (A, B, C) (A, B, C, D) (A, B, C, D, E) (A, B, C, D, E, F) (A, B, C, D, E, F, G)
    (A, B, C, D, E, F, G, H)
}
