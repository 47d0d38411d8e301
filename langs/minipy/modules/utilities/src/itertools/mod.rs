//! The iterators of `itertools` that do little for each item. `lib/itertools.py` has the others.

pub(crate) mod arrangements;
pub(crate) mod selections;
pub(crate) mod streams;

use minipy_core::constant;
use minipy_core::runtime::declare::{Member, ModuleDef, TypeDef};
use minipy_core::runtime::state::builtin_class;

use crate::catalogue;

const fn tool(name: &'static str, members: &'static [Member]) -> TypeDef {
    TypeDef::new(name, members).subclassable().module("itertools")
}

pub(crate) const ITERTOOLS: ModuleDef = ModuleDef {
    name: "_itertools",
    members: &[
        constant!("accumulate", || builtin_class(catalogue::ACCUMULATE)),
        constant!("batched", || builtin_class(catalogue::BATCHED)),
        constant!("compress", || builtin_class(catalogue::COMPRESS)),
        constant!("cycle", || builtin_class(catalogue::CYCLE)),
        constant!("dropwhile", || builtin_class(catalogue::DROP_WHILE)),
        constant!("filterfalse", || builtin_class(catalogue::FILTER_FALSE)),
        constant!("starmap", || builtin_class(catalogue::STAR_MAP)),
        constant!("takewhile", || builtin_class(catalogue::TAKE_WHILE)),
        constant!("chain", || builtin_class(catalogue::CHAIN)),
        constant!("combinations", || builtin_class(catalogue::COMBINATIONS)),
        constant!("combinations_with_replacement", || builtin_class(
            catalogue::COMBINATIONS_WITH_REPLACEMENT
        )),
        constant!("count", || builtin_class(catalogue::COUNT)),
        constant!("islice", || builtin_class(catalogue::ISLICE)),
        constant!("permutations", || builtin_class(catalogue::PERMUTATIONS)),
        constant!("product", || builtin_class(catalogue::PRODUCT)),
        constant!("repeat", || builtin_class(catalogue::REPEAT)),
        constant!("zip_longest", || builtin_class(catalogue::ZIP_LONGEST)),
    ],
};
