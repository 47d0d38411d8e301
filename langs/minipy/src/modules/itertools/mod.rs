//! The iterators of `itertools` that do little for each item. `lib/itertools.py` has the others.

mod arrangements;
mod streams;

pub(crate) use arrangements::{COMBINATIONS, COMBINATIONS_WITH_REPLACEMENT, PERMUTATIONS, PRODUCT};
pub(crate) use streams::{ACCUMULATE, CHAIN, COUNT, ISLICE, REPEAT, ZIP_LONGEST};

use crate::prelude::*;

const fn tool(name: &'static str, members: &'static [Member]) -> TypeDef {
    TypeDef::new(name, members).subclassable().module("itertools")
}

pub(super) const ITERTOOLS: ModuleDef = ModuleDef {
    name: "_itertools",
    members: &[
        constant!("accumulate", || builtin_class(family::ACCUMULATE)),
        constant!("chain", || builtin_class(family::CHAIN)),
        constant!("combinations", || builtin_class(family::COMBINATIONS)),
        constant!("combinations_with_replacement", || builtin_class(family::COMBINATIONS_WITH_REPLACEMENT)),
        constant!("count", || builtin_class(family::COUNT)),
        constant!("islice", || builtin_class(family::ISLICE)),
        constant!("permutations", || builtin_class(family::PERMUTATIONS)),
        constant!("product", || builtin_class(family::PRODUCT)),
        constant!("repeat", || builtin_class(family::REPEAT)),
        constant!("zip_longest", || builtin_class(family::ZIP_LONGEST)),
    ],
};
