//! The modules that are written in Rust.

mod abc;
mod base64;
mod bzip2;
mod csv;
mod editor;
mod handle;
mod hashes;
mod itertools;
mod json;
mod math;
mod memo;
mod operator;
mod ordered;
mod pickle;
mod random;
mod regex;
pub(crate) mod sys;
pub(crate) mod system;
mod time;
mod zlib;

pub(crate) use abc::ABC_DATA;
pub(crate) use handle::HANDLE;
pub(crate) use itertools::{
    ACCUMULATE, BATCHED, CHAIN, COMBINATIONS, COMBINATIONS_WITH_REPLACEMENT, COMPRESS, COUNT, CYCLE,
    DROP_WHILE, FILTER_FALSE, ISLICE, PERMUTATIONS, PRODUCT, REPEAT, STAR_MAP, TAKE_WHILE, ZIP_LONGEST,
};
pub(crate) use memo::MEMO;
pub(crate) use operator::{ATTRIBUTE_GETTER, ITEM_GETTER};
pub(crate) use random::TWISTER;
pub(crate) use regex::REGEX_PROGRAM;
pub(crate) use sys::start_sys;

use crate::prelude::*;

/// Those that are made when first imported. `builtins` and `sys` always exist.
pub(crate) const MODULES: &[ModuleDef] = &[
    COLLECTOR,
    crate::buffers::ARRAY_MODULE,
    crate::buffers::BUFFERS,
    crate::buffers::PACKING,
    crate::text::TRANSCODE,
    crate::text::UNICODE_DATA,
    base64::BASE64,
    csv::CSV,
    crate::containers::CONTAINERS,
    itertools::ITERTOOLS,
    operator::OPERATOR,
    ordered::BISECT,
    ordered::HEAPQ,
    json::JSON,
    math::MATH,
    pickle::PICKLING,
    random::RANDOM,
    regex::REGEX,
    system::SYSTEM,
    time::TIME,
    abc::ABC,
    crate::io::IO,
    memo::MEMO_MODULE,
    editor::EDITOR,
    hashes::HASHES,
    sys::RUNTIME,
    zlib::ZLIB,
    bzip2::BZIP2,
];
