//! The views and the iterator of an `OrderedDict`. Unlike a dict's, the iterator notices any change to the keys or their
//! order.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::dict::views::{DictItems, DictKeys, DictValues, Part, dict_in, source_of};
use minipy_core::containers::list::to_list;
use minipy_core::containers::reduction::rebuilt_by_builtin;
use minipy_core::containers::sequence::walked;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::derive_from;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::{Member, TypeDef};
use minipy_core::runtime::errors::{PyResult, new_error};
use minipy_core::runtime::family;
use minipy_core::runtime::state::builtin_class;
use minipy_core::{method, next};
use tracewright::{Gc, Mut, Object, Value, new, traced};

use crate::catalogue;

pub(super) const MUTATED: &str = "OrderedDict mutated during iteration";

pub(super) fn make_classes() -> PyResult<()> {
    [
        catalogue::ORDERED_ITERATOR,
        catalogue::ORDERED_KEYS,
        catalogue::ORDERED_VALUES,
        catalogue::ORDERED_ITEMS,
    ]
    .into_iter()
    .try_for_each(|family| class_on_demand(family).map(drop))
}

#[derive(Object)]
#[object(family = catalogue::ORDERED_ITERATOR)]
pub(super) struct OrderedIterator {
    /// Empty once the iterator is spent.
    source: Mut<Value>,
    /// The count of changes that the table must keep.
    changes: u64,
    position: Mut<usize>,
    remaining: Mut<usize>,
    part: Part,
    is_backward: bool,
}

#[traced]
fn new_iterator(source: Value, part: Part, is_backward: bool) -> Gc<OrderedIterator> {
    let table = dict_in(source).as_table();
    new!(OrderedIterator {
        source: source,
        changes: table.changes(),
        position: if is_backward { usize::MAX } else { 0 },
        remaining: table.len(),
        part: part,
        is_backward: is_backward
    })
}

#[traced]
pub(super) fn iterate_keys(source: Value) -> Gc<OrderedIterator> {
    new_iterator(source, Part::Keys, false)
}

#[traced]
pub(super) fn iterate_backwards(source: Value, part: Part) -> Gc<OrderedIterator> {
    new_iterator(source, part, true)
}

/// A change that follows the last item raises nothing.
#[traced]
#[inline]
fn advance(iterator: Gc<OrderedIterator>) -> PyResult<Option<Value>> {
    let Some(dict) = walked::<Dict>(iterator.source.get()) else { return Ok(None) };
    let (position, remaining) = (iterator.position.get(), iterator.remaining.get());
    if remaining == 0 || dict.as_table().changes() != iterator.changes {
        iterator.source.set(Value::EMPTY);
        return if remaining == 0 { Ok(None) } else { Err(new_error(Exc::RuntimeError, MUTATED)) };
    }
    let (after, key, value) =
        if iterator.is_backward { dict.entry_before(position) } else { dict.entry_from(position) }.unwrap();
    iterator.position.set(after);
    iterator.remaining.set(remaining.wrapping_sub(1));
    Ok(Some(iterator.part.of(key, value)))
}

fn reduce(this: Gc<OrderedIterator>) -> PyResult {
    let rest = new!(OrderedIterator {
        source: this.source.get(),
        changes: this.changes,
        position: this.position.get(),
        remaining: this.remaining.get(),
        part: this.part,
        is_backward: this.is_backward
    });
    rebuilt_by_builtin("iter", &[Value::object(to_list(Value::object(rest))?)], None)
}

pub(crate) const ORDERED_ITERATOR: TypeDef =
    TypeDef::new("odict_iterator", &[next!(traced advance(iterator)), method!("__reduce__()", reduce)]);

#[traced]
fn iterate_view(view: Value) -> Gc<OrderedIterator> {
    let (source, part) = source_of(view);
    new_iterator(source, part, false)
}

#[traced]
fn reverse_view(view: Value) -> Gc<OrderedIterator> {
    let (source, part) = source_of(view);
    iterate_backwards(source, part)
}

const VIEW_ROWS: &[Member] =
    &[method!("__iter__()", traced iterate_view(view)), method!("__reversed__()", traced reverse_view(view))];

macro_rules! views {
    ($($family:ident $name:literal: $new:ident, $base:ident $type:ident;)*) => {$(
        #[traced]
        pub(super) fn $new(source: Value) -> Value {
            derive_from(builtin_class(catalogue::$family), Value::object(new!($type { source: source })))
        }

        pub(crate) const $family: TypeDef = TypeDef::new($name, VIEW_ROWS).base(family::$base).wrapping(family::$base);
    )*};
}

views! {
    ORDERED_KEYS "odict_keys": keys_of, DICT_KEYS DictKeys;
    ORDERED_VALUES "odict_values": values_of, DICT_VALUES DictValues;
    ORDERED_ITEMS "odict_items": items_of, DICT_ITEMS DictItems;
}
