//! The module `_containers`: what the library's modules of containers take from Rust.

pub(crate) mod deque;
pub(crate) mod deque_iterators;

use minipy_core::containers::dict::move_to_end;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::family;
use minipy_core::runtime::state::builtin_class;
use minipy_core::{constant, function};

use crate::catalogue;

pub(crate) const CONTAINERS: ModuleDef = ModuleDef {
    name: "_containers",
    members: &[
        function!("move_to_end(dict, key, last, /)", traced move_to_end(dict, key, is_last)),
        constant!("deque", || builtin_class(family::DEQUE)),
        constant!("_deque_iterator", || builtin_class(catalogue::DEQUE_ITERATOR)),
        constant!("_deque_reverse_iterator", || builtin_class(catalogue::DEQUE_REVERSE_ITERATOR)),
    ],
};
