//! The numbers of the built-in types. An object carries its type's in its header, so that finding the class of a
//! value is one table load.
//!
//! These are the types that every crate may recognise. A crate of native modules numbers its own in its
//! [`catalogue!`](crate::catalogue), within its block.

pub use tracewright::family::{BIG_INT, FLOAT, FROZEN_VALUES as TUPLE, INT, SPECIAL, STR};

/// The numbers that each crate may give out.
pub mod blocks {
    use std::ops::Range;

    pub(super) const CORE: Range<u8> = tracewright::family::FIRST_FREE..94;
    pub const IO: Range<u8> = CORE.end..112;
    pub const OS: Range<u8> = IO.end..121;
    pub const FOREIGN: Range<u8> = OS.end..128;
    pub const TIME: Range<u8> = FOREIGN.end..138;
    pub const DECIMAL: Range<u8> = TIME.end..143;
    pub const XML: Range<u8> = DECIMAL.end..151;
    pub const REGEX: Range<u8> = XML.end..157;
    pub const BINARY: Range<u8> = REGEX.end..175;
    pub const TEXT: Range<u8> = BINARY.end..184;
    pub const FORMATS: Range<u8> = TEXT.end..197;
    pub const SQLITE: Range<u8> = FORMATS.end..201;
    pub const UTILITIES: Range<u8> = SQLITE.end..u8::MAX;
}

/// Declares a constant for each name, with the next number of the block.
#[macro_export]
macro_rules! families {
    ($block:expr; $($name:ident,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Row { $($name,)* }

        $(pub const $name: u8 = {
            assert!((Row::$name as u8) < $block.end - $block.start, "the crate's block of families is full");
            $block.start + Row::$name as u8
        };)*
    };
}

families! {
    blocks::CORE;
    // These have no class of their own.
    DERIVED, EXCEPTION,

    // The classes of these are made on demand.
    ARRAY_ITERATOR, MAPPED_FILE,

    CONTEXT, CONTEXT_VARIABLE,

    INSTANCE, CLASS, NONE_TYPE, NOT_IMPLEMENTED_TYPE, ELLIPSIS_TYPE, FUNCTION, BOUND_METHOD, BUILTIN,
    BUILTIN_METHOD, METHOD_DESCRIPTOR, VARIABLE, CODE, GENERATOR, COROUTINE, COROUTINE_WRAPPER,
    ASYNC_GENERATOR, ASYNC_SEND, ASYNC_THROW, WEAK_REFERENCE, TRACEBACK, FRAME, SEQUENCE_ITERATOR, HANDLE,
    MODULE, PROPERTY, CLASS_METHOD, STATIC_METHOD, MEMBER, GET_SET, LAZY_DOC, MAPPING_PROXY, SUPER, BOOL, COMPLEX,
    BYTES, BYTE_ARRAY, BYTE_ARRAY_ITERATOR, MEMORY_VIEW, ARRAY, BYTES_ITERATOR, STR_ITERATOR,
    LIST, DICT, SET, FROZEN_SET, RANGE, SLICE, DEQUE, LIST_ITERATOR, LIST_REVERSE_ITERATOR, TUPLE_ITERATOR,
    REVERSED, RANGE_ITERATOR, LONG_RANGE_ITERATOR, SET_ITERATOR, DICT_KEYS, DICT_VALUES, DICT_ITEMS,
    KEY_ITERATOR, VALUE_ITERATOR, ITEM_ITERATOR, KEY_REVERSE_ITERATOR, VALUE_REVERSE_ITERATOR,
    ITEM_REVERSE_ITERATOR, ENUMERATE, ZIP, MAP, FILTER, CALLABLE_ITERATOR,
}
