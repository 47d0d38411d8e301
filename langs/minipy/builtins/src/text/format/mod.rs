//! `str.format` and the `%` operator, which lay values out as `format` does.

pub mod fields;
pub(crate) mod percent;
pub(super) mod template;
