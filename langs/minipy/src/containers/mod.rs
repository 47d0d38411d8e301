//! The built-in containers and their iterators.
//!
//! Hot operations are traced and small. Bulk work is opaque, and declares its effects where it runs no guest
//! code. Whatever does run guest code reads the container afresh afterwards, as it may have changed.

/// The row of one rich comparison, from a function of the operator and both operands.
macro_rules! comparison {
    ($name:literal, traced $compare:ident($op:ident)) => {{
        #[traced]
        fn with_operator(this: Value, other: Value) -> PyResult {
            $compare(CompareOp::$op, from_argument(this)?, other)
        }
        method!(concat!($name, "(value, /)"), traced with_operator(this, other))
    }};
    ($name:literal, $compare:ident($op:ident)) => {
        method!(concat!($name, "(value, /)"), |this, other: Value| $compare(CompareOp::$op, this, other))
    };
}

pub(crate) use comparison;

/// The row that makes an iterator's `__length_hint__`.
macro_rules! hint_row {
    ($hint:expr) => {
        method!("__length_hint__()", $hint)
    };
}

mod consumers;
mod deque;
mod dict;
mod iterators;
mod keys;
mod list;
mod nested;
mod range;
mod reduction;
mod sequence;
mod set;
mod sizes;
mod slice;
mod tuple;

pub(crate) use consumers::{Job, consume};
pub(crate) use deque::{DEQUE, DEQUE_ITERATOR, DEQUE_REVERSE_ITERATOR, Deque};
pub(crate) use dict::*;
pub(crate) use iterators::*;
pub(crate) use keys::items_equal;
pub(crate) use list::*;
pub(crate) use range::*;
pub(crate) use reduction::*;
pub(crate) use sequence::{length_hint, repetitions, subscript, wrap_index};
pub(crate) use set::*;
pub(crate) use sizes::size_in_bytes;
pub(crate) use slice::*;
pub(crate) use tuple::*;

/// What the library's modules of containers take from Rust.
pub(crate) const CONTAINERS: crate::runtime::ModuleDef = {
    use crate::prelude::*;
    ModuleDef {
        name: "_containers",
        members: &[
            function!("move_to_end(dict, key, last, /)", traced move_to_end(dict, key, is_last)),
            constant!("deque", || builtin_class(family::DEQUE)),
            constant!("_deque_iterator", || builtin_class(family::DEQUE_ITERATOR)),
            constant!("_deque_reverse_iterator", || builtin_class(family::DEQUE_REVERSE_ITERATOR)),
        ],
    }
};
