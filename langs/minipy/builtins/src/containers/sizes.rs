//! `__sizeof__`: about how many bytes a value takes, without the objects that it refers to.

use minipy_core::buffers::access::stored_bytes;
use minipy_core::containers::deque::Deque;
use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::containers::set::{Set, set_in};
use minipy_core::numbers::big::bit_length_of;
use minipy_core::objects::layout::{Instance, instance_part, plain};
use minipy_core::runtime::family;
use minipy_core::text::bytes::Bytes;
use tracewright::{Frozen, Str, Table, Value};

const WORD: usize = 8;
/// An object's header and a length.
const HEADER: usize = 2 * WORD;
/// The three words of a dict's entry and its share of the index, in a table that is two thirds full.
const ENTRY: usize = 42;

pub(crate) fn size_in_bytes(value: Value) -> usize {
    let base = plain(value);
    let attributes = instance_part(value).map_or(0, |_| WORD + size_of::<Instance>());
    let contents = if let Some(text) = base.downcast::<Str>().or_else(|| Some(base.downcast::<Bytes>()?.data))
    {
        WORD + text.len()
    } else if let Some(tuple) = base.downcast::<Frozen<Value>>() {
        WORD * tuple.len()
    } else if let Some(list) = base.downcast::<List>() {
        HEADER + WORD * list.capacity()
    } else if let Some(deque) = base.downcast::<Deque>() {
        size_of::<Deque>() + HEADER + WORD * deque.capacity()
    } else if let Some(dict) = base.downcast::<Dict>() {
        size_of::<Table>() + ENTRY * dict.len()
    } else if let Some(set) = set_in(base) {
        size_of::<Set>() + WORD * set.word_count()
    } else if base.family() == family::BIG_INT {
        3 * size_of::<u64>() + bit_length_of(base) as usize / 8
    } else {
        stored_bytes(base)
    };
    HEADER + attributes + contents
}
