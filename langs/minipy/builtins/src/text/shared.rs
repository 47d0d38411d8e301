//! The rows and the operators that `str` and `bytes` share.

use std::cmp::Ordering;

use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{class_of, plain};
use minipy_core::protocol::conversions::try_index;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::{PyResult, new_error, type_error_about};
use minipy_core::runtime::values::{NOT_IMPLEMENTED, boolean};
use minipy_core::text::shared::Text;
use minipy_core::text::string::hash_str;
use tracewright::parts::text::equal as str_equal;
use tracewright::{Gc, Str, Value, elidable, opaque, traced};

#[traced]
pub(crate) fn repeat(receiver: Value, count: Value) -> PyResult {
    let this: Text = from_argument(receiver)?;
    let Some(count) = try_index(count)? else {
        let complaint = "can't multiply sequence by non-int of type '{}'";
        return if class_of(count).is_builtin {
            Err(type_error_about(complaint, count))
        } else {
            Ok(NOT_IMPLEMENTED)
        };
    };
    match count.as_int() {
        Some(1) => Ok(plain(receiver)),
        Some(count) => Ok(this.wrap(repeated(this.data, count)?)),
        None => Err(new_error(Exc::OverflowError, "cannot fit 'int' into an index-sized integer")),
    }
}

#[opaque(writes())]
fn repeated(data: Gc<Str>, count: i64) -> PyResult<Gc<Str>> {
    let Some(length) = (data.len() as i64).checked_mul(count.max(0)) else {
        return Err(new_error(Exc::OverflowError, "repeated string is too long"));
    };
    Ok(Str::try_build(length as usize, |target| match data.as_bytes() {
        [] => {}
        [byte] => target.fill(*byte),
        unit => target.chunks_exact_mut(unit.len()).for_each(|copy| copy.copy_from_slice(unit)),
    })?)
}

#[traced]
pub(crate) fn hash_text(this: Text) -> i64 {
    hash_str(this.data)
}

#[traced]
pub(crate) fn equals(this: Text, other: Value) -> Value {
    let Some(other) = this.alike(other) else { return NOT_IMPLEMENTED };
    boolean(str_equal(this.data, other))
}

#[traced]
pub(crate) fn differs(this: Text, other: Value) -> Value {
    let Some(other) = this.alike(other) else { return NOT_IMPLEMENTED };
    boolean(!str_equal(this.data, other))
}

/// UTF-8 sorts as its code points do.
#[elidable]
#[inline]
fn byte_order(a: Gc<Str>, b: Gc<Str>) -> i64 {
    match a.as_bytes().cmp(b.as_bytes()) {
        Ordering::Less => -1,
        Ordering::Equal => 0,
        Ordering::Greater => 1,
    }
}

macro_rules! orderings {
    ($($name:ident $operator:tt,)*) => {$(
        #[traced]
        pub(super) fn $name(this: Text, other: Value) -> Value {
            let Some(other) = this.alike(other) else { return NOT_IMPLEMENTED };
            if this.data.len() == 1 && other.len() == 1 {
                return boolean(this.data.byte(0) $operator other.byte(0));
            }
            boolean(byte_order(this.data, other) $operator 0)
        }
    )*};
}

orderings! { precedes <, precedes_or_equals <=, follows >, follows_or_equals >=, }

/// A type's own rows, and then those that `str` and `bytes` share.
macro_rules! with_shared_methods {
    ($($row:expr,)*) => {{
        use minipy_core::runtime::declare::Role;
        use minipy_core::runtime::values::{NOT_IMPLEMENTED, singleton_tuple};
        use minipy_core::text::shared::Text;
        use $crate::text::format::percent;
        use $crate::text::{case, layout, search, shared, split};

        &[
            $($row,)*
            method!("__mod__(value, /)", traced percent::interpolate(this, operand)),
            method!("__rmod__(value, /)", |this: Text, other| match this.alike(other) {
                Some(data) => percent::interpolate(Text { data, ..this }, this.value()),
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
            method!("find(sub, start=, end=, /)", search::find, traced search::find_from(this, part, start)),
            method!("rfind(sub, start=, end=, /)", search::find_last),
            method!("index(sub, start=, end=, /)", search::position),
            method!("rindex(sub, start=, end=, /)", search::last_position),
            method!("count(sub, start=, end=, /)", search::count),
            method!("startswith(prefix, start=, end=, /)", search::starts_with, traced search::has_prefix(this, prefix)),
            method!("endswith(suffix, start=, end=, /)", search::ends_with, traced search::has_suffix(this, suffix)),
            method!("removeprefix(prefix, /)", search::remove_prefix),
            method!("removesuffix(suffix, /)", search::remove_suffix),
            method!("replace(old, new, /, count=)", search::replace, traced search::replace_all(this, old, new)),
            method!("split(sep=, maxsplit=)", traced split::split(this, separator, limit)),
            method!("rsplit(sep=, maxsplit=)", split::split_from_end),
            method!("splitlines(keepends=)", split::lines),
            method!("partition(sep, /)", traced split::partition(this, separator)),
            method!("rpartition(sep, /)", split::partition_from_end),
            method!("strip(chars=, /)", traced split::strip_both(this, characters)),
            method!("lstrip(chars=, /)", traced split::strip_start(this, characters)),
            method!("rstrip(chars=, /)", traced split::strip_end(this, characters)),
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
            method!("isascii()", |this: Text| if this.is_str { this.is_narrow() } else { this.bytes().is_ascii() }),
        ]
    }};
}
pub(crate) use with_shared_methods;
