//! `str`, `bytes` and `bytearray`, and formatting.
//!
//! A `str` is UTF-8, in which a surrogate is encoded like any other code point. Methods work on the bytes,
//! so that none pays for validation and the two types share most of them.
//!
//! A string has an identity. So a function that makes one is never `#[elidable]`, which would let compiled code give
//! one string where the interpreter gives two.

/// A type's own rows, and then those that `str` and `bytes` share.
macro_rules! with_shared_methods {
    ($($row:expr,)*) => {
        &[
            $($row,)*
            method!("__mod__(value, /)", format::interpolate),
            method!("__rmod__(value, /)", |this: Text, other| match this.alike(other) {
                Some(data) => format::interpolate(Text { data, ..this }, this.value()),
                None => Ok(NOT_IMPLEMENTED),
            }),
            method!("__mul__(value, /)", traced shared::repeat(this, count)),
            method!("__rmul__(value, /)", traced shared::repeat(this, count)),
            method!("__contains__(key, /)", traced search::contains_part(this, part)),
            method!("__hash__()", traced shared::hash_text(this)),
            method!("__getnewargs__()", |this: Text| this.make(this.bytes()).map(singleton_tuple)),
            method!("__eq__(value, /)", traced shared::equals(this, other)),
            method!("__ne__(value, /)", traced shared::differs(this, other)),
            method!("__lt__(value, /)", traced shared::precedes(this, other)),
            method!("__le__(value, /)", traced shared::precedes_or_equals(this, other)),
            method!("__gt__(value, /)", traced shared::follows(this, other)),
            method!("__ge__(value, /)", traced shared::follows_or_equals(this, other)),
            method!("find(sub, start=, end=, /)", search::find),
            method!("rfind(sub, start=, end=, /)", search::find_last),
            method!("index(sub, start=, end=, /)", search::position),
            method!("rindex(sub, start=, end=, /)", search::last_position),
            method!("count(sub, start=, end=, /)", search::count),
            method!("startswith(prefix, start=, end=, /)", search::starts_with, traced search::has_prefix(this, prefix)),
            method!("endswith(suffix, start=, end=, /)", search::ends_with, traced search::has_suffix(this, suffix)),
            method!("removeprefix(prefix, /)", search::remove_prefix),
            method!("removesuffix(suffix, /)", search::remove_suffix),
            method!("replace(old, new, /, count=)", search::replace),
            method!("split(sep=, maxsplit=)", split::split),
            method!("rsplit(sep=, maxsplit=)", split::split_from_end),
            method!("splitlines(keepends=)", split::lines),
            method!("partition(sep, /)", split::partition),
            method!("rpartition(sep, /)", split::partition_from_end),
            method!("strip(chars=, /)", traced split::strip_both(this, characters)),
            method!("lstrip(chars=, /)", |this, characters| split::strip(this, characters, true, false)),
            method!("rstrip(chars=, /)", |this, characters| split::strip(this, characters, false, true)),
            method!("join(iterable, /)", traced split::join(this, iterable)).role(Role::Drains),
            method!("ljust(width, fillchar=, /)", |this, width, fill| layout::justify(this, width, fill, b'<')),
            method!("rjust(width, fillchar=, /)", |this, width, fill| layout::justify(this, width, fill, b'>')),
            method!("center(width, fillchar=, /)", |this, width, fill| layout::justify(this, width, fill, b'^')),
            method!("zfill(width, /)", layout::zero_fill),
            method!("expandtabs(tabsize=)", layout::expand_tabs),
            method!("lower()", traced case::lower(this)),
            method!("upper()", traced case::upper(this)),
            method!("title()", case::title),
            method!("capitalize()", case::capitalize),
            method!("swapcase()", case::swap_case),
            method!("isalpha()", traced case::is_alphabetic(this)),
            method!("isalnum()", traced case::is_alphanumeric(this)),
            method!("isdigit()", traced case::is_digits(this)),
            method!("isspace()", traced case::is_blank(this)),
            method!("islower()", traced case::is_lower(this)),
            method!("isupper()", traced case::is_upper(this)),
            method!("istitle()", case::is_title),
            method!("isascii()", |this: Text| this.bytes().is_ascii()),
        ]
    };
}

mod bytearray;
mod bytes;
mod case;
mod codec;
mod format;
mod growing;
mod layout;
mod quote;
mod search;
mod shared;
mod split;
mod string;
pub(crate) mod unicode;
mod unicode_data;
pub(crate) mod utf8;

pub(crate) use bytearray::{BYTE_ARRAY, BYTE_ARRAY_ITERATOR, ByteArray};
pub(crate) use bytes::{BYTES, BYTES_ITERATOR, Bytes, bytes_like, bytes_of, new_bytes, to_bytes, to_hex};
pub(crate) use codec::{
    DECODE_ERROR, ENCODE_ERROR, TRANSCODE, TRANSLATE_ERROR, decode_as, encode_as, form_named,
};
pub(crate) use format::{format_complex, format_float, format_int, format_value};
pub(crate) use growing::{GrowingStr, flatten, is_same_str};
pub(crate) use quote::ascii;
pub(crate) use string::{
    FUNCTIONS, STR, STR_ITERATOR, ascii_characters, character, characters, decimal_str, hash_str, join_strs,
    str_equal,
};
pub(crate) use unicode_data::UNICODE_DATA;
pub(crate) use utf8::code_points;
