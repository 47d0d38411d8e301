//! The methods of what `keys`, `values` and `items` give, and the iterators over a dict.

use minipy_compiler::CompareOp;
use minipy_core::containers::dict::Dict;
use minipy_core::containers::dict::views::{
    DictItems, DictKeys, DictValues, Part, dict_in, shown_by, source_of,
};
use minipy_core::containers::keys::items_equal;
use minipy_core::containers::list::to_list;
use minipy_core::containers::reduction::rebuilt_by_builtin;
use minipy_core::containers::sequence::{Listing, walked};
use minipy_core::containers::set::{Set, is_any_set};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{class_of, plain};
use minipy_core::protocol::calls::call1;
use minipy_core::protocol::comparisons::holds;
use minipy_core::protocol::conversions::length;
use minipy_core::protocol::items::contains;
use minipy_core::protocol::iteration::{for_each, iterate, next};
use minipy_core::runtime::declare::{Role, TypeDef};
use minipy_core::runtime::errors::{PyResult, new_error};
use minipy_core::runtime::family;
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, NOT_IMPLEMENTED, boolean, type_name};
use minipy_core::{constant, getter, method, next};
use tracewright::{Frozen, Gc, Mut, Object, Str, Value, new, traced};

use crate::containers::set::algebra::{difference_update, symmetric_difference_update};
use crate::{comparison, hint_row};

/// Where a backward iterator starts.
const PAST_END: usize = usize::MAX - 1;

/// The state of an iterator, which each type of iterator wraps.
#[derive(Object)]
struct Cursor {
    /// A dict or an instance of a subclass, and empty once the iterator is spent.
    source: Mut<Value>,
    /// The size that the dict must keep.
    size: usize,
    position: Mut<usize>,
    remaining: Mut<usize>,
}

#[traced]
impl Cursor {
    #[inline]
    fn new(source: Value, position: usize) -> Gc<Cursor> {
        let size = dict_in(source).len();
        new!(Cursor { source: source, size: size, position: position, remaining: size })
    }

    #[inline(always)]
    fn advance(&self, part: Part, backwards: bool) -> PyResult<Option<Value>> {
        let Some(dict) = walked::<Dict>(self.source.get()) else { return Ok(None) };
        let (position, remaining) = (self.position.get(), self.remaining.get());
        if dict.len() != self.size {
            return Err(new_error(Exc::RuntimeError, "dictionary changed size during iteration"));
        }
        let entry = if !backwards {
            dict.entry_from(position)
        } else if remaining > 0 {
            dict.entry_before(position)
        } else {
            None
        };
        let Some((after, key, value)) = entry else {
            self.source.set(Value::EMPTY);
            return Ok(None);
        };
        if remaining == 0 {
            return Err(new_error(Exc::RuntimeError, "dictionary keys changed during iteration"));
        }
        self.position.set(after);
        self.remaining.set(remaining.wrapping_sub(1));
        Ok(Some(part.of(key, value)))
    }
}

impl Cursor {
    fn left(&self) -> usize {
        let is_intact = walked::<Dict>(self.source.get()).is_some_and(|dict| dict.len() == self.size);
        if is_intact { self.remaining.get() } else { 0 }
    }

    fn duplicate(&self) -> Gc<Cursor> {
        new!(Cursor {
            source: self.source.get(),
            size: self.size,
            position: self.position.get(),
            remaining: self.remaining.get()
        })
    }
}

macro_rules! iterators {
    ($($family:ident $name:literal: $type:ident, $advance:ident($part:ident, $backwards:literal);)*) => {$(
        #[derive(Object)]
        #[object(family = family::$family)]
        pub(crate) struct $type {
            cursor: Gc<Cursor>,
        }

        #[traced]
        #[inline]
        fn $advance(iterator: Gc<$type>) -> PyResult<Option<Value>> {
            iterator.cursor.advance(Part::$part, $backwards)
        }

        pub(crate) const $family: TypeDef = TypeDef::new(
            $name,
            &[
                next!(traced $advance(iterator)),
                hint_row!(|this: Gc<$type>| this.cursor.left()),
                method!("__reduce__()", |this: Gc<$type>| {
                    let rest = to_list(Value::object(new!($type { cursor: this.cursor.duplicate() })))?;
                    rebuilt_by_builtin("iter", &[Value::object(rest)], None)
                }),
            ],
        );
    )*};
}

iterators! {
    KEY_ITERATOR "dict_keyiterator": KeyIterator, next_key(Keys, false);
    VALUE_ITERATOR "dict_valueiterator": ValueIterator, next_value(Values, false);
    ITEM_ITERATOR "dict_itemiterator": ItemIterator, next_item(Items, false);
    KEY_REVERSE_ITERATOR "dict_reversekeyiterator": KeyReverseIterator, previous_key(Keys, true);
    VALUE_REVERSE_ITERATOR "dict_reversevalueiterator": ValueReverseIterator, previous_value(Values, true);
    ITEM_REVERSE_ITERATOR "dict_reverseitemiterator": ItemReverseIterator, previous_item(Items, true);
}

#[traced]
pub(super) fn keys_of(dict: Value) -> Gc<DictKeys> {
    new!(DictKeys { source: dict })
}

#[traced]
pub(super) fn values_of(dict: Value) -> Gc<DictValues> {
    new!(DictValues { source: dict })
}

#[traced]
pub(super) fn items_of(dict: Value) -> Gc<DictItems> {
    new!(DictItems { source: dict })
}

#[traced]
pub(super) fn iterate_keys(dict: Value) -> Value {
    Value::object(new!(KeyIterator { cursor: Cursor::new(dict, 0) }))
}

#[traced]
fn iterate_view(view: Value) -> Value {
    let (dict, part) = source_of(view);
    match part {
        Part::Keys => iterate_keys(dict),
        Part::Values => Value::object(new!(ValueIterator { cursor: Cursor::new(dict, 0) })),
        Part::Items => Value::object(new!(ItemIterator { cursor: Cursor::new(dict, 0) })),
    }
}

pub(super) fn reverse_part(dict: Value, part: Part) -> Value {
    let cursor = Cursor::new(dict, PAST_END);
    match part {
        Part::Keys => Value::object(new!(KeyReverseIterator { cursor: cursor })),
        Part::Values => Value::object(new!(ValueReverseIterator { cursor: cursor })),
        Part::Items => Value::object(new!(ItemReverseIterator { cursor: cursor })),
    }
}

#[traced]
fn view_length(view: Value) -> usize {
    shown_by(view).0.len()
}

#[traced]
fn shows_key(keys: Gc<DictKeys>, key: Value) -> PyResult<bool> {
    dict_in(keys.source).has(key)
}

fn shows_item(items: Gc<DictItems>, item: Value) -> PyResult<bool> {
    let Some(item) = plain(item).downcast::<Frozen<Value>>().filter(|item| item.len() == 2) else {
        return Ok(false);
    };
    dict_in(items.source).get(item.get(0))?.map_or(Ok(false), |found| items_equal(found, item.get(1)))
}

fn describe(view: Value) -> PyResult<Gc<Str>> {
    let open = format!("{}([", type_name(view));
    Listing::of(view, [&open, "])", "..."], |listing| listing.items(to_list(view)?))
}

/// Whether `container` holds `item` as `expected` says, for each item of `iterable`.
fn each_is_in(iterable: Value, container: Value, expected: bool) -> PyResult<bool> {
    let iterator = iterate(iterable)?;
    while let Some(item) = next(iterator)? {
        if contains(container, item)? != expected {
            return Ok(false);
        }
        check_interrupt()?;
    }
    Ok(true)
}

fn is_set_like(value: Value) -> bool {
    is_any_set(value) || plain(value).is::<DictKeys>() || plain(value).is::<DictItems>()
}

fn compare_as_sets(op: CompareOp, view: Value, other: Value) -> PyResult {
    if !is_set_like(other) {
        return Ok(NOT_IMPLEMENTED);
    }
    let (inner, outer) =
        if matches!(op, CompareOp::Gt | CompareOp::Ge) { (other, view) } else { (view, other) };
    Ok(boolean(holds(op, length(view)?.cmp(&length(other)?)) && each_is_in(inner, outer, true)?))
}

/// What to look things up in, and what to walk, which is the smaller if both can be searched.
fn larger_first(view: Value, other: Value) -> PyResult<(Value, Value)> {
    let is_searchable = is_set_like(other) && class_of(other).is_builtin;
    Ok(if is_searchable && length(other)? > length(view)? { (other, view) } else { (view, other) })
}

/// Only the common items need be hashable.
fn intersect(view: Value, other: Value) -> PyResult<Gc<Set>> {
    let (common, (larger, walked)) = (Set::new(), larger_first(view, other)?);
    for_each(walked, |item| if contains(larger, item)? { common.add(item) } else { Ok(()) })?;
    Ok(common)
}

fn is_disjoint(view: Value, other: Value) -> PyResult<bool> {
    let (larger, walked) = larger_first(view, other)?;
    each_is_in(walked, larger, false)
}

/// A set of the items. The keys of a dict need no hashing.
fn set_of(iterable: Value) -> PyResult<Gc<Set>> {
    let keys = iterable.downcast::<DictKeys>().map(|keys| keys.source).filter(|source| source.is::<Dict>());
    Set::of_items(keys.unwrap_or(iterable))
}

fn unite(left: Value, right: Value) -> PyResult<Gc<Set>> {
    let set = set_of(left)?;
    set.update(right).and(Ok(set))
}

fn subtract(left: Value, right: Value) -> PyResult<Gc<Set>> {
    let set = set_of(left)?;
    difference_update(set, right).and(Ok(set))
}

/// Of two dicts' items, only those that differ need be hashable.
fn differ(left: Value, right: Value) -> PyResult<Gc<Set>> {
    if !plain(left).is::<DictItems>() || !plain(right).is::<DictItems>() {
        let set = set_of(left)?;
        return symmetric_difference_update(set, right).and(Ok(set));
    }
    let set = Set::new();
    for (walked, searched) in [(right, left), (left, right)] {
        for_each(walked, |item| if contains(searched, item)? { Ok(()) } else { set.add(item) })?;
    }
    Ok(set)
}

macro_rules! view_type {
    ($name:literal, $($row:expr),*) => {
        TypeDef::new($name, &[
            method!("__len__()", traced view_length(view)),
            method!("__iter__()", traced iterate_view(view)),
            method!("__reversed__()", |view: Value| reverse_part(source_of(view).0, source_of(view).1)),
            method!("__repr__()", describe),
            getter!("mapping", |view: Value| call1(Value::object(builtin_class(family::MAPPING_PROXY)), Value::object(shown_by(view).0))),
            $($row),*
        ])
    };
}

macro_rules! set_like_view_type {
    ($name:literal, $contains:expr) => {
        view_type!(
            $name,
            $contains,
            constant!("__hash__", || NONE),
            method!("isdisjoint(other, /)", is_disjoint).role(Role::Drains),
            method!("__and__(value, /)", intersect),
            method!("__rand__(value, /)", intersect),
            method!("__or__(value, /)", unite),
            method!("__ror__(value, /)", |view, other| unite(other, view)),
            method!("__sub__(value, /)", subtract),
            method!("__rsub__(value, /)", |view, other| subtract(other, view)),
            method!("__xor__(value, /)", differ),
            method!("__rxor__(value, /)", |view, other| differ(other, view)),
            comparison!("__eq__", compare_as_sets(Eq)),
            comparison!("__lt__", compare_as_sets(Lt)),
            comparison!("__le__", compare_as_sets(Le)),
            comparison!("__gt__", compare_as_sets(Gt)),
            comparison!("__ge__", compare_as_sets(Ge))
        )
    };
}

pub(crate) const DICT_KEYS: TypeDef =
    set_like_view_type!("dict_keys", method!("__contains__(key, /)", traced shows_key(keys, key)));
pub(crate) const DICT_ITEMS: TypeDef =
    set_like_view_type!("dict_items", method!("__contains__(key, /)", shows_item));
pub(crate) const DICT_VALUES: TypeDef = view_type!("dict_values",);
