//! The methods of `slice`.

use minipy_compiler::CompareOp;
use minipy_core::containers::reduction::rebuilt_by_class;
use minipy_core::containers::slice::Slice;
use minipy_core::protocol::comparisons::less;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::values::{NONE, NOT_IMPLEMENTED, new_tuple, repr_text};
use minipy_core::{constructor, getter, method};
use tracewright::{Gc, Value, traced};

use crate::comparison;
use crate::containers::range::whole_number;
use crate::containers::tuple::{compare_tuples, hash_tuple};

#[traced]
fn new_slice(first: Value, stop: Value, step: Value) -> Gc<Slice> {
    if stop.is_empty() {
        Slice::new(NONE, first, NONE)
    } else {
        Slice::new(first, stop, if step.is_empty() { NONE } else { step })
    }
}

fn indices(slice: Gc<Slice>, length: Value) -> PyResult {
    let length = whole_number(length)?;
    if less(length, Value::int(0))? {
        return Err(value_error("length should not be negative"));
    }
    Ok(new_tuple(&slice.indices(length)?))
}

fn compare_slices(op: CompareOp, slice: Gc<Slice>, other: Value) -> PyResult {
    match other.downcast::<Slice>() {
        Some(other) => compare_tuples(op, slice.parts(), Value::object(other.parts())),
        None => Ok(NOT_IMPLEMENTED),
    }
}

fn describe(slice: Gc<Slice>) -> PyResult<String> {
    Ok(format!("slice{}", repr_text(Value::object(slice.parts()))?))
}

pub(crate) const SLICE: TypeDef = TypeDef::new(
    "slice",
    &[
        constructor!("slice(start, stop=, step=, /)", traced new_slice(start, stop, step)).overloaded(),
        getter!("start", |slice: Gc<Slice>| slice.start),
        getter!("stop", |slice: Gc<Slice>| slice.stop),
        getter!("step", |slice: Gc<Slice>| slice.step),
        method!("indices(length, /)", indices),
        method!("__repr__()", describe),
        method!("__reduce__()", |this: Gc<Slice>| rebuilt_by_class(
            Value::object(this),
            this.parts().as_slice(),
            None
        )),
        method!("__hash__()", |slice: Gc<Slice>| hash_tuple(slice.parts())),
        comparison!("__eq__", compare_slices(Eq)),
        comparison!("__lt__", compare_slices(Lt)),
        comparison!("__le__", compare_slices(Le)),
        comparison!("__gt__", compare_slices(Gt)),
        comparison!("__ge__", compare_slices(Ge)),
    ],
)
.public();
