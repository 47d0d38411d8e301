//! The types of None, NotImplemented and Ellipsis.

use crate::prelude::*;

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
