//! None, NotImplemented and Ellipsis, and their types.

use minipy_core::runtime::declare::{Member, TypeDef};
use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::runtime::values::{ELLIPSIS, NONE, NOT_IMPLEMENTED};
use minipy_core::{constant, constructor, method};
use tracewright::Value;

pub(crate) const NONE_TYPE: TypeDef = TypeDef::new(
    "NoneType",
    &[
        constructor!("NoneType()", || NONE),
        method!("__repr__()", |_: Value| "None"),
        method!("__bool__()", |_: Value| false),
    ],
);

pub(crate) const NOT_IMPLEMENTED_TYPE: TypeDef = TypeDef::new(
    "NotImplementedType",
    &[
        constructor!("NotImplementedType()", || NOT_IMPLEMENTED),
        method!("__repr__()", |_: Value| "NotImplemented"),
        method!("__reduce__()", |_: Value| "NotImplemented"),
        method!("__bool__()", |_: Value| -> PyResult {
            Err(type_error("NotImplemented should not be used in a boolean context"))
        }),
    ],
);

pub(crate) const ELLIPSIS_TYPE: TypeDef = TypeDef::new(
    "ellipsis",
    &[
        constructor!("EllipsisType()", || ELLIPSIS),
        method!("__repr__()", |_: Value| "Ellipsis"),
        method!("__reduce__()", |_: Value| "Ellipsis"),
    ],
);

pub(crate) const CONSTANTS: &[Member] = &[
    constant!("None", || NONE),
    constant!("True", || true),
    constant!("False", || false),
    constant!("NotImplemented", || NOT_IMPLEMENTED),
    constant!("Ellipsis", || ELLIPSIS),
];
