//! How a C type is stored and passed.

use minipy_core::numbers::big::{from_magnitude, integer};
use minipy_core::numbers::convert::{index_value, to_float};
use minipy_core::runtime::convert::{Parameter, from_argument};
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::runtime::values::Tuple;
use minipy_core::{constructor, method};
use minipy_sys::PERMIT;
use tracewright::foreign::{Scalar, Type};
use tracewright::{Gc, Native, Object, Traced, Value, elidable, new, opaque, traced};

use crate::catalogue;

/// The parameter for an address, or for any integer that is cut to its low 64 bits.
#[derive(Clone, Copy, Traced)]
pub(crate) struct Bits {
    pub word: u64,
}

#[traced]
impl Parameter for Bits {
    #[inline]
    fn from_value(value: Value) -> PyResult<Bits> {
        match value.as_int() {
            Some(number) => Ok(Bits { word: number as u64 }),
            None => Ok(Bits { word: low_bits(index_value(value)?) }),
        }
    }
}

#[elidable]
fn low_bits(number: Value) -> u64 {
    let limbs = integer(number).limbs();
    let low = limbs.first().copied().unwrap_or(0);
    if limbs.is_negative { low.wrapping_neg() } else { low }
}

#[traced]
#[inline]
pub(crate) fn unsigned(word: u64) -> Value {
    if word as i64 >= 0 { Value::int(word as i64) } else { large_unsigned(word) }
}

#[opaque(writes())]
fn large_unsigned(word: u64) -> Value {
    from_magnitude(false, word.into())
}

#[derive(Object)]
#[object(family = catalogue::LAYOUT)]
pub(crate) struct Layout {
    /// A type that is no scalar is given by its address, and has `U64` here.
    pub scalar: Scalar,
    pub is_scalar: bool,
    description: Native<Type>,
}

#[traced]
impl Layout {
    #[native]
    pub fn new(description: Type) -> Gc<Layout> {
        let scalar = if let Type::Scalar(scalar) = description { Some(scalar) } else { None };
        new!(Layout {
            scalar: scalar.unwrap_or(Scalar::U64),
            is_scalar: scalar.is_some(),
            description: description
        })
    }

    #[native]
    pub fn described(&self) -> Type {
        Type::clone(&self.description.lend())
    }

    /// A guest's number as the framework takes it.
    #[inline]
    pub fn for_c(&self, value: Value) -> PyResult {
        if self.scalar.is_float() {
            Ok(Value::float(to_float(value)?))
        } else {
            Ok(Value::int(from_argument::<Bits>(value)?.word as i64))
        }
    }

    /// The reverse of [`for_c`](Self::for_c).
    #[inline]
    pub fn for_guest(&self, value: Value) -> Value {
        if self.scalar == Scalar::U64 { unsigned(value.as_int().unwrap() as u64) } else { value }
    }
}

#[traced]
fn load(layout: Gc<Layout>, address: Bits) -> Value {
    layout.for_guest(PERMIT.load(layout.scalar, address.word))
}

#[traced]
fn store(layout: Gc<Layout>, address: Bits, value: Value) -> PyResult<()> {
    PERMIT.store(layout.scalar, address.word, layout.for_c(value)?);
    Ok(())
}

/// A structure is flat, so that libffi never recurses far.
fn structure(members: Tuple) -> PyResult<Gc<Layout>> {
    let describe = |member| match from_argument::<Gc<Layout>>(member)?.described() {
        Type::Structure(_) => Err(type_error("a member must not be a structure")),
        description => Ok(description),
    };
    Ok(Layout::new(Type::Structure(members.iter().map(describe).collect::<PyResult<_>>()?)))
}

pub(crate) const LAYOUT: TypeDef = TypeDef::new(
    "Layout",
    &[
        constructor!("Layout(members, /)", structure),
        method!("load(address, /)", traced load(layout, address)),
        method!("store(address, value, /)", traced store(layout, address, value)),
    ],
)
.module("_foreign");
