//! The module `itertools`.

pub(crate) mod arrangements;
pub(crate) mod neighbours;
pub(crate) mod selections;
pub(crate) mod streams;
pub(crate) mod tee;

use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::{Member, ModuleDef, TypeDef};
use minipy_core::{constant, function};

use crate::catalogue;

const fn tool(name: &'static str, members: &'static [Member]) -> TypeDef {
    TypeDef::new(name, members).subclassable().module("itertools")
}

pub(crate) const ITERTOOLS: ModuleDef = ModuleDef {
    name: "itertools",
    members: &[
        constant!("accumulate", || class_on_demand(catalogue::ACCUMULATE)),
        constant!("batched", || class_on_demand(catalogue::BATCHED)),
        constant!("compress", || class_on_demand(catalogue::COMPRESS)),
        constant!("cycle", || class_on_demand(catalogue::CYCLE)),
        constant!("dropwhile", || class_on_demand(catalogue::DROP_WHILE)),
        constant!("filterfalse", || class_on_demand(catalogue::FILTER_FALSE)),
        constant!("starmap", || class_on_demand(catalogue::STAR_MAP)),
        constant!("takewhile", || class_on_demand(catalogue::TAKE_WHILE)),
        constant!("chain", || class_on_demand(catalogue::CHAIN)),
        constant!("combinations", || class_on_demand(catalogue::COMBINATIONS)),
        constant!("combinations_with_replacement", || class_on_demand(
            catalogue::COMBINATIONS_WITH_REPLACEMENT
        )),
        constant!("count", || class_on_demand(catalogue::COUNT)),
        constant!("islice", || class_on_demand(catalogue::ISLICE)),
        constant!("permutations", || class_on_demand(catalogue::PERMUTATIONS)),
        constant!("product", || class_on_demand(catalogue::PRODUCT)),
        constant!("repeat", || class_on_demand(catalogue::REPEAT)),
        constant!("zip_longest", || class_on_demand(catalogue::ZIP_LONGEST)),
        constant!("groupby", || class_on_demand(catalogue::GROUP_BY)),
        constant!("_grouper", || class_on_demand(catalogue::GROUPER)),
        constant!("pairwise", || class_on_demand(catalogue::PAIRWISE)),
        constant!("_tee", || class_on_demand(catalogue::TEE)),
        function!("tee(iterable, n=, /)", tee::tee),
    ],
};
