//! The built-in types. Each has a number that its objects carry in their header, so that finding the
//! class of a value is one table load.

pub(crate) use tracewright::family::{FLOAT, FROZEN_VALUES as TUPLE, INT, SPECIAL, STR};

use super::TypeDef;
use crate::{builtins, containers, interpreter, numbers, objects, text};

macro_rules! families {
    (without_a_type: $($extra:ident),*; $($name:ident => $definition:expr,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Row { $($extra,)* $($name,)* }

        $(pub(crate) const $extra: u8 = tracewright::family::FIRST_FREE + Row::$extra as u8;)*
        $(pub(crate) const $name: u8 = tracewright::family::FIRST_FREE + Row::$name as u8;)*

        pub(crate) const TYPES: &[(u8, TypeDef)] = &[
            (INT, numbers::INT),
            (FLOAT, numbers::FLOAT),
            (STR, text::STR),
            (TUPLE, containers::TUPLE),
            $(($name, $definition),)*
        ];
    };
}

families! {
    without_a_type: DERIVED, EXCEPTION, BIG_INT, GROWING_STR,
        // `io` makes the classes of these when they are first needed.
        IO_BASE, RAW_IO_BASE, BUFFERED_IO_BASE, TEXT_IO_BASE, FILE_IO, BUFFERED_READER, BUFFERED_WRITER,
        BUFFERED_RANDOM, BUFFERED_PAIR, NEWLINE_DECODER, TEXT_WRAPPER, BYTES_IO, STRING_IO;
    INSTANCE => objects::OBJECT,
    CLASS => objects::TYPE,
    NONE_TYPE => objects::NONE_TYPE,
    NOT_IMPLEMENTED_TYPE => objects::NOT_IMPLEMENTED_TYPE,
    ELLIPSIS_TYPE => objects::ELLIPSIS_TYPE,
    FUNCTION => objects::FUNCTION,
    BOUND_METHOD => objects::BOUND_METHOD,
    BUILTIN => objects::BUILTIN,
    BUILTIN_METHOD => objects::BUILTIN_METHOD,
    METHOD_DESCRIPTOR => objects::METHOD_DESCRIPTOR,
    VARIABLE => objects::VARIABLE,
    CODE => interpreter::CODE,
    GENERATOR => objects::GENERATOR,
    COROUTINE => objects::COROUTINE,
    COROUTINE_WRAPPER => objects::COROUTINE_WRAPPER,
    ASYNC_GENERATOR => objects::ASYNC_GENERATOR,
    ASYNC_SEND => objects::ASYNC_SEND,
    ASYNC_THROW => objects::ASYNC_THROW,
    WEAK_REFERENCE => objects::WEAK_REFERENCE,
    TRACEBACK => objects::TRACEBACK,
    FRAME => objects::FRAME,
    SEQUENCE_ITERATOR => crate::protocol::SEQUENCE_ITERATOR,
    HANDLE => crate::modules::HANDLE,
    ABC_DATA => crate::modules::ABC_DATA,
    MEMO => crate::modules::MEMO,

    MODULE => objects::MODULE,
    PROPERTY => objects::PROPERTY,
    CLASS_METHOD => objects::CLASS_METHOD,
    STATIC_METHOD => objects::STATIC_METHOD,
    MEMBER => objects::MEMBER,
    GET_SET => objects::GET_SET,
    MAPPING_PROXY => objects::MAPPING_PROXY,
    SUPER => objects::SUPER,

    BOOL => numbers::BOOL,
    COMPLEX => numbers::COMPLEX,
    BYTES => text::BYTES,
    BYTE_ARRAY => text::BYTE_ARRAY,
    BYTE_ARRAY_ITERATOR => text::BYTE_ARRAY_ITERATOR,
    MEMORY_VIEW => crate::buffers::MEMORY_VIEW,
    ARRAY => crate::buffers::ARRAY,
    BYTES_ITERATOR => text::BYTES_ITERATOR,
    STR_ITERATOR => text::STR_ITERATOR,

    RANDOM => crate::modules::TWISTER,
    REGEX_PROGRAM => crate::modules::REGEX_PROGRAM,

    LIST => containers::LIST,
    DICT => containers::DICT,
    SET => containers::SET,
    FROZEN_SET => containers::FROZEN_SET,
    RANGE => containers::RANGE,
    SLICE => containers::SLICE,
    DEQUE => containers::DEQUE,
    DEQUE_ITERATOR => containers::DEQUE_ITERATOR,
    DEQUE_REVERSE_ITERATOR => containers::DEQUE_REVERSE_ITERATOR,
    LIST_ITERATOR => containers::LIST_ITERATOR,
    LIST_REVERSE_ITERATOR => containers::LIST_REVERSE_ITERATOR,
    TUPLE_ITERATOR => containers::TUPLE_ITERATOR,
    REVERSED => containers::REVERSED,
    RANGE_ITERATOR => containers::RANGE_ITERATOR,
    LONG_RANGE_ITERATOR => containers::LONG_RANGE_ITERATOR,
    SET_ITERATOR => containers::SET_ITERATOR,
    DICT_KEYS => containers::DICT_KEYS,
    DICT_VALUES => containers::DICT_VALUES,
    DICT_ITEMS => containers::DICT_ITEMS,
    KEY_ITERATOR => containers::KEY_ITERATOR,
    VALUE_ITERATOR => containers::VALUE_ITERATOR,
    ITEM_ITERATOR => containers::ITEM_ITERATOR,
    KEY_REVERSE_ITERATOR => containers::KEY_REVERSE_ITERATOR,
    VALUE_REVERSE_ITERATOR => containers::VALUE_REVERSE_ITERATOR,
    ITEM_REVERSE_ITERATOR => containers::ITEM_REVERSE_ITERATOR,
    ENUMERATE => builtins::ENUMERATE,
    ZIP => builtins::ZIP,
    MAP => builtins::MAP,
    FILTER => builtins::FILTER,
    CALLABLE_ITERATOR => builtins::CALLABLE_ITERATOR,

    ACCUMULATE => crate::modules::ACCUMULATE,
    CHAIN => crate::modules::CHAIN,
    COMBINATIONS => crate::modules::COMBINATIONS,
    COMBINATIONS_WITH_REPLACEMENT => crate::modules::COMBINATIONS_WITH_REPLACEMENT,
    COUNT => crate::modules::COUNT,
    ISLICE => crate::modules::ISLICE,
    PERMUTATIONS => crate::modules::PERMUTATIONS,
    PRODUCT => crate::modules::PRODUCT,
    REPEAT => crate::modules::REPEAT,
    ZIP_LONGEST => crate::modules::ZIP_LONGEST,
    BATCHED => crate::modules::BATCHED,
    COMPRESS => crate::modules::COMPRESS,
    CYCLE => crate::modules::CYCLE,
    DROP_WHILE => crate::modules::DROP_WHILE,
    FILTER_FALSE => crate::modules::FILTER_FALSE,
    STAR_MAP => crate::modules::STAR_MAP,
    TAKE_WHILE => crate::modules::TAKE_WHILE,
    ATTRIBUTE_GETTER => crate::modules::ATTRIBUTE_GETTER,
    ITEM_GETTER => crate::modules::ITEM_GETTER,
}
