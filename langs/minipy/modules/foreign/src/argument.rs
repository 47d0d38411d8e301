//! An argument that is ready for C: what `byref` and `from_param` give.

use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::values::repr_text;
use minipy_core::{constructor, getter, method};
use tracewright::foreign::Scalar;
use tracewright::{Gc, Object, Value, new, traced};

use crate::catalogue;
use crate::layout::Layout;

#[derive(Object)]
#[object(family = catalogue::ARGUMENT)]
pub(crate) struct Argument {
    pub layout: Gc<Layout>,
    /// As the framework takes it.
    pub value: Value,
    /// What owns the memory that the value is the address of, or None.
    pub owner: Value,
}

#[traced]
fn construct(layout: Gc<Layout>, value: Value, owner: Value) -> PyResult<Gc<Argument>> {
    let value = layout.for_c(value)?;
    Ok(new!(Argument { layout: layout, value: value, owner: owner }))
}

/// The argument for a `py_object`. It is not traced, since a trace may box a number anew, at another address.
pub(crate) fn identify(layout: Gc<Layout>, object: Value) -> PyResult<Gc<Argument>> {
    construct(layout, Value::int(object.identity() as i64), object)
}

#[traced]
fn layout_of(argument: Gc<Argument>) -> Gc<Layout> {
    argument.layout
}

#[traced]
fn value_of(argument: Gc<Argument>) -> Value {
    argument.layout.for_guest(argument.value)
}

#[traced]
fn owner_of(argument: Gc<Argument>) -> Value {
    argument.owner
}

fn describe(argument: Gc<Argument>) -> PyResult<String> {
    let code = match argument.layout.scalar {
        Scalar::I8 => 'b',
        Scalar::U8 => 'B',
        Scalar::I16 => 'h',
        Scalar::U16 => 'H',
        Scalar::I32 => 'i',
        Scalar::U32 => 'I',
        Scalar::I64 => 'l',
        Scalar::U64 => return Ok(format!("<cparam 'P' ({:#x})>", argument.value.as_int().unwrap_or(0))),
        Scalar::F32 => 'f',
        Scalar::F64 => 'd',
    };
    Ok(format!("<cparam '{code}' ({})>", repr_text(argument.value)?))
}

pub(crate) const ARGUMENT: TypeDef = TypeDef::new(
    "CArgObject",
    &[
        constructor!("CArgObject(layout, value, owner, /)", traced construct(layout, value, owner)),
        getter!("_b_layout_", traced layout_of(argument)),
        getter!("_b_value_", traced value_of(argument)),
        getter!("_obj", traced owner_of(argument)),
        method!("__repr__()", describe),
    ],
)
.module("_ctypes");
