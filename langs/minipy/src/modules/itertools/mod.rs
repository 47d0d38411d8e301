//! The iterators of `itertools` that do little for each item. `lib/itertools.py` has the others.

mod arrangements;
mod selections;
mod streams;

pub(crate) use arrangements::{COMBINATIONS, COMBINATIONS_WITH_REPLACEMENT, PERMUTATIONS, PRODUCT};
pub(crate) use selections::{BATCHED, COMPRESS, CYCLE, DROP_WHILE, FILTER_FALSE, STAR_MAP, TAKE_WHILE};
pub(crate) use streams::{ACCUMULATE, CHAIN, COUNT, ISLICE, REPEAT, ZIP_LONGEST};

use crate::prelude::*;

const fn tool(name: &'static str, members: &'static [Member]) -> TypeDef {
    TypeDef::new(name, members).subclassable().module("itertools")
}

pub(super) const ITERTOOLS: ModuleDef = ModuleDef {
    name: "_itertools",
    members: &[
        constant!("accumulate", || builtin_class(family::ACCUMULATE)),
        constant!("batched", || builtin_class(family::BATCHED)),
        constant!("compress", || builtin_class(family::COMPRESS)),
        constant!("cycle", || builtin_class(family::CYCLE)),
        constant!("dropwhile", || builtin_class(family::DROP_WHILE)),
        constant!("filterfalse", || builtin_class(family::FILTER_FALSE)),
        constant!("starmap", || builtin_class(family::STAR_MAP)),
        constant!("takewhile", || builtin_class(family::TAKE_WHILE)),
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
