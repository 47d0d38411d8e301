//! What this crate adds to the VM.

use minipy_core::catalogue;
use minipy_core::runtime::family;

use crate::{
    abc, array, bisect, buffers, collector, containers, contextvars, format_fields, functools, heapq,
    itertools, math, operator, random, weakref,
};

catalogue! {
    families: family::blocks::UTILITIES;
    core_types {
        DEQUE => containers::deque::DEQUE,
        CONTEXT => contextvars::context::CONTEXT,
        CONTEXT_VARIABLE => contextvars::variable::CONTEXT_VARIABLE,
    }
    core_types_on_demand {
        ARRAY => array::ARRAY,
        ARRAY_ITERATOR => array::iterator::ARRAY_ITERATOR,
    }
    types {
        ABC_DATA => abc::ABC_DATA,
        RANDOM => random::TWISTER,
        DEQUE_ITERATOR => containers::deque_iterators::DEQUE_ITERATOR,
        DEQUE_REVERSE_ITERATOR => containers::deque_iterators::DEQUE_REVERSE_ITERATOR,
    }
    types_on_demand {
        FORMAT_PIECES => format_fields::FORMAT_PIECES,
        CONTEXT_ITERATOR => contextvars::context::CONTEXT_ITERATOR,
        TOKEN => contextvars::variable::TOKEN,
        MISSING => contextvars::variable::MISSING,
        DEFAULT_DICT => containers::default_dict::DEFAULT_DICT,
        ORDERED_DICT => containers::ordered_dict::ORDERED_DICT,
        ORDERED_ITEMS => containers::ordered_views::ORDERED_ITEMS,
        ORDERED_ITERATOR => containers::ordered_views::ORDERED_ITERATOR,
        ORDERED_KEYS => containers::ordered_views::ORDERED_KEYS,
        ORDERED_VALUES => containers::ordered_views::ORDERED_VALUES,
        TUPLE_GETTER => containers::TUPLE_GETTER,
        CACHE => functools::cache::CACHE,
        KEY_WRAPPER => functools::KEY_WRAPPER,
        PARTIAL => functools::partial::PARTIAL,
        PLACEHOLDER => functools::partial::PLACEHOLDER,
        GROUP_BY => itertools::neighbours::GROUP_BY,
        GROUPER => itertools::neighbours::GROUPER,
        PAIRWISE => itertools::neighbours::PAIRWISE,
        TEE => itertools::tee::TEE,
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
        ATTRIBUTE_GETTER => operator::getters::ATTRIBUTE_GETTER,
        ITEM_GETTER => operator::getters::ITEM_GETTER,
        METHOD_CALLER => operator::getters::METHOD_CALLER,
        PROXY => weakref::proxy::PROXY,
        CALLABLE_PROXY => weakref::proxy::CALLABLE_PROXY,
    }
    modules {
        abc::ABC,
        array::ARRAY_MODULE,
        bisect::BISECT,
        buffers::BUFFERS,
        collector::COLLECTOR,
        containers::COLLECTIONS,
        contextvars::CONTEXTVARS,
        functools::FUNCTOOLS,
        heapq::HEAPQ,
        itertools::ITERTOOLS,
        math::MATH,
        math::complex::CMATH,
        format_fields::STRING,
        operator::OPERATOR,
        random::RANDOM,
        weakref::WEAKREF,
    }
}
