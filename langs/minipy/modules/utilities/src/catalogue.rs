//! What this crate adds to the VM.

use minipy_core::catalogue;
use minipy_core::runtime::family;

use crate::{
    abc, array, buffers, collector, containers, contextvars, itertools, math, memo, operator, ordered, random,
};

catalogue! {
    families: family::blocks::UTILITIES;
    core_types {
        ARRAY => array::ARRAY,
        DEQUE => containers::deque::DEQUE,
        CONTEXT => contextvars::context::CONTEXT,
        CONTEXT_VARIABLE => contextvars::variable::CONTEXT_VARIABLE,
    }
    types {
        ABC_DATA => abc::ABC_DATA,
        MEMO => memo::MEMO,
        RANDOM => random::TWISTER,
        DEQUE_ITERATOR => containers::deque_iterators::DEQUE_ITERATOR,
        DEQUE_REVERSE_ITERATOR => containers::deque_iterators::DEQUE_REVERSE_ITERATOR,
        ACCUMULATE => itertools::streams::ACCUMULATE,
        CHAIN => itertools::streams::CHAIN,
        COMBINATIONS => itertools::arrangements::COMBINATIONS,
        COMBINATIONS_WITH_REPLACEMENT => itertools::arrangements::COMBINATIONS_WITH_REPLACEMENT,
        COUNT => itertools::streams::COUNT,
        ISLICE => itertools::streams::ISLICE,
        PERMUTATIONS => itertools::arrangements::PERMUTATIONS,
        PRODUCT => itertools::arrangements::PRODUCT,
        REPEAT => itertools::streams::REPEAT,
        ZIP_LONGEST => itertools::streams::ZIP_LONGEST,
        BATCHED => itertools::selections::BATCHED,
        COMPRESS => itertools::selections::COMPRESS,
        CYCLE => itertools::selections::CYCLE,
        DROP_WHILE => itertools::selections::DROP_WHILE,
        FILTER_FALSE => itertools::selections::FILTER_FALSE,
        STAR_MAP => itertools::selections::STAR_MAP,
        TAKE_WHILE => itertools::selections::TAKE_WHILE,
        ATTRIBUTE_GETTER => operator::ATTRIBUTE_GETTER,
        ITEM_GETTER => operator::ITEM_GETTER,
    }
    types_on_demand {
        CONTEXT_ITERATOR => contextvars::context::CONTEXT_ITERATOR,
        TOKEN => contextvars::variable::TOKEN,
        MISSING => contextvars::variable::MISSING,
    }
    modules {
        abc::ABC,
        array::ARRAY_MODULE,
        buffers::BUFFERS,
        collector::COLLECTOR,
        containers::CONTAINERS,
        contextvars::CONTEXTVARS,
        itertools::ITERTOOLS,
        math::MATH,
        memo::MEMO_MODULE,
        operator::OPERATOR,
        ordered::BISECT,
        ordered::HEAPQ,
        random::RANDOM,
    }
}
