//! What `[]` and iterators call in traced code. Most of it is traced code itself.

use super::methods::{Integer, convert};
use super::{CONST, Held, Local, Primitive, Recorder, Shadow, Traced, Word, give};
use crate::frame::{Args, Slots};
use crate::heap::{Array, Buffer, Frozen, Gc, Value};
use crate::{traced, twins};

/// What `items[index]` reads.
#[diagnostic::on_unimplemented(
    message = "traced code cannot index a `{Self}`",
    note = "`[]` works on `Array`, `Frozen`, `Vector`, `Buffer`, `Args`, `Slots` and Rust's arrays; call a #[traced] \
            method of anything else"
)]
#[traced]
pub trait Indexable: Local {
    type Index: Local;
    type Item: Local;

    fn at(self, index: Self::Index) -> Self::Item;
}

#[traced]
#[inline(always)]
#[track_caller]
pub fn index<C: Indexable>(items: C, position: C::Index) -> C::Item {
    items.at(position)
}

/// What a loop goes through by index.
#[diagnostic::on_unimplemented(
    message = "traced code cannot iterate over a `{Self}`",
    note = "loop over a range of integers, or over the `iter()` of an `Array`, `Frozen`, `Vector`, `Buffer`, `Args` or \
            Rust array; or move the loop into an #[opaque] function"
)]
#[traced]
pub trait Items: Local {
    type Item: Local;

    fn item_at(self, index: usize) -> Option<Self::Item>;
    fn item_count(self) -> usize;
}

#[traced]
pub fn item_at<C: Items>(items: C, position: usize) -> Option<C::Item> {
    items.item_at(position)
}

#[traced]
pub fn item_count<C: Items>(items: C) -> usize {
    items.item_count()
}

/// What `for item in items` goes through. Rust has checked that it is an array or a reference to one.
#[traced]
pub fn owned<C: Items>(items: C) -> C {
    items
}

/// Implements the traits for a handle. `get` gives an item that is in range, and `find` looks for one.
macro_rules! collection {
    ([$($parameters:tt)*] $type:ty => $item:ty, |$items:ident, $index:ident| get: $get:expr, find: $find:expr) => {
        #[$crate::traced]
        impl<$($parameters)*> $crate::twin::Indexable for $type {
            type Index = usize;
            type Item = $item;

            #[inline(always)]
            #[track_caller]
            fn at(self, $index: usize) -> $item {
                let $items = self;
                $get
            }
        }

        #[$crate::traced]
        impl<$($parameters)*> $crate::twin::Items for $type {
            type Item = $item;

            fn item_at(self, $index: usize) -> Option<$item> {
                let $items = self;
                $find
            }

            fn item_count(self) -> usize {
                self.len()
            }
        }
    };
    (fixed [$($parameters:tt)*] $type:ty => $item:ty) => {
        collection!([$($parameters)*] $type => $item, |items, index|
            get: items.get(index),
            find: if index < items.len() { Some(items.get(index)) } else { None }
        );
    };
    (growing $type:ident) => {
        collection!([T: Word + 'static] Gc<$type<T>> => T, |items, index|
            get: items.get(index).expect("the index is out of range"),
            find: items.get(index)
        );

        #[$crate::traced]
        impl<T: Word + 'static> $crate::twin::Store<usize, T> for $type<T> {
            #[inline(always)]
            #[track_caller]
            fn __store(&self, index: usize, item: T) {
                assert!(self.set(index, item), "index {index} is out of range");
            }
        }
    };
}

pub(crate) use collection;

collection!(fixed [] Args => Value);
collection!(fixed [T: Word + 'static] Gc<Array<T>> => T);
collection!(fixed [T: Traced + 'static] Gc<Frozen<T>> => T);
collection!(growing Buffer);

#[traced]
impl Indexable for Slots {
    type Index = u16;
    type Item = Value;

    #[inline(always)]
    #[track_caller]
    fn at(self, index: u16) -> Value {
        self.get(index)
    }
}

#[diagnostic::do_not_recommend]
#[traced]
impl<C: Indexable + Held> Indexable for &C {
    type Index = C::Index;
    type Item = C::Item;

    #[inline(always)]
    #[track_caller]
    fn at(self, index: C::Index) -> C::Item {
        (*self).at(index)
    }
}

/// What `items[index] = item` imports. Rust's lookup of methods picks the trait, and borrows `items` as that needs.
pub mod stores {
    pub use super::{ReadOnly as _, Store as _, StoreInPlace as _};
}

#[traced]
pub trait Store<Index: Local, Item: Local> {
    fn __store(&self, index: Index, item: Item);
}

#[traced]
impl<T: Word + 'static> Store<usize, T> for Array<T> {
    #[inline(always)]
    #[track_caller]
    fn __store(&self, index: usize, item: T) {
        self.set(index, item);
    }
}

#[traced]
impl Store<u16, Value> for Slots {
    #[inline(always)]
    #[track_caller]
    fn __store(&self, index: u16, item: Value) {
        self.set(index, item);
    }
}

#[traced]
pub trait StoreInPlace<Item: Local> {
    fn __store(&mut self, index: usize, item: Item);
}

/// Nothing implements this. It words the error for [`ReadOnly`].
#[diagnostic::on_unimplemented(
    message = "the items of a `{Self}` cannot be assigned",
    note = "keep items that change in an `Array`, a `Vector` or `Slots`"
)]
pub trait Writable {}

#[traced]
pub trait ReadOnly {
    fn __store<Item: Local>(&self, _index: usize, _item: Item)
    where
        Self: Writable,
    {
    }
}

#[traced]
impl ReadOnly for Args {}

#[traced]
impl<T> ReadOnly for Frozen<T> {}

/// An item of a Rust array. Each item has a shadow of its own, so a trace promotes the index.
#[inline(always)]
#[track_caller]
fn element<T, const N: usize>(array: &[T; N], position: usize) -> &T {
    &array[position]
}

#[twins]
fn element<'a, T, const N: usize>(
    array: &'a [T; N],
    position: usize,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> &'a T {
    recorder.fix(row[2]);
    give(&array[position], recorder.part(row[1], position as u64), &mut row[0])
}

#[inline(always)]
#[track_caller]
fn set_element<T, const N: usize>(array: &mut [T; N], position: usize, item: T) {
    array[position] = item;
}

#[twins]
fn set_element<T, const N: usize>(
    array: &mut [T; N],
    position: usize,
    item: T,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) {
    recorder.fix(row[2]);
    array[position] = item;
    row[1] = recorder.replace(row[1], &[position as u64], row[3]);
}

/// `[item; N]`, given the item's shadow.
pub fn repeated<T: Local, const N: usize>(
    array: [T; N],
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> [T; N] {
    if row[0] != CONST {
        row[0] = recorder.aggregate(&std::array::from_fn::<_, N, _>(|key| key as u64), &[row[0]; N]);
    }
    array
}

#[traced]
impl<T: Traced, const N: usize> Indexable for [T; N] {
    type Index = usize;
    type Item = T;

    #[inline(always)]
    #[track_caller]
    fn at(self, index: usize) -> T {
        *element(&self, index)
    }
}

#[traced]
impl<T: Traced, const N: usize> StoreInPlace<T> for [T; N] {
    #[track_caller]
    fn __store(&mut self, index: usize, item: T) {
        set_element(self, index, item);
    }
}

#[traced]
impl<T: Traced, const N: usize> Items for [T; N] {
    type Item = T;

    fn item_at(self, index: usize) -> Option<T> {
        if index < N { Some(*element(&self, index)) } else { None }
    }

    fn item_count(self) -> usize {
        N
    }
}

#[traced]
impl<'a, T: Traced, const N: usize> Items for &'a [T; N] {
    type Item = &'a T;

    fn item_at(self, index: usize) -> Option<&'a T> {
        if index < N { Some(element(self, index)) } else { None }
    }

    fn item_count(self) -> usize {
        N
    }
}

/// What has a traced `iter`, given a reference to it.
#[diagnostic::on_unimplemented(
    message = "traced code cannot call `iter` on a `{Self}`",
    note = "it works on `Array`, `Frozen`, `Vector`, `Buffer`, `Args` and Rust's arrays; loop over a range of indices, \
            or move the loop into an #[opaque] function"
)]
pub trait Iterable<'a> {
    type Items: Items;

    /// The result has the shadow of `self`.
    fn items(&'a self) -> Self::Items;
}

#[diagnostic::do_not_recommend]
impl<'a, O: 'a> Iterable<'a> for Gc<O>
where
    Gc<O>: Items,
{
    type Items = Gc<O>;

    fn items(&self) -> Gc<O> {
        *self
    }
}

impl Iterable<'_> for Args {
    type Items = Args;

    fn items(&self) -> Args {
        *self
    }
}

impl<'a, T: Traced + 'a, const N: usize> Iterable<'a> for [T; N] {
    type Items = &'a [T; N];

    fn items(&'a self) -> &'a [T; N] {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<'a, C: Iterable<'a>> Iterable<'_> for &'a C {
    type Items = C::Items;

    fn items(&self) -> C::Items {
        C::items(*self)
    }
}

/// The items of `collection.iter()`.
pub fn iterated<'a, C: Iterable<'a>>(collection: &'a C) -> C::Items {
    collection.items()
}

#[allow(non_camel_case_types)]
pub enum iterated {}

impl iterated {
    pub fn needs_traced_elidable_or_opaque<'a, C: Iterable<'a>>(
        collection: &'a C,
        row: &mut [Shadow],
        _: &mut Recorder,
    ) -> C::Items {
        give(collection.items(), row[1], &mut row[0])
    }
}

/// Gives a call of a Rust array's `iter` the mark of a function with a twin, which the standard library's lacks.
pub mod iter_marks {
    pub use super::{MarkedIter as _, UnmarkedIter as _};
}

pub trait MarkedIter: Sized {
    #[tracewright_macros::has_twin]
    fn __iter_mark(self) {}
}

impl<T, const N: usize> MarkedIter for &[T; N] {}
impl<T, const N: usize> MarkedIter for &&[T; N] {}

/// Rust tries this last, because it takes `&mut self`.
pub trait UnmarkedIter {
    fn __iter_mark(&mut self) {}
}

impl<T> UnmarkedIter for T {}

#[derive(Clone, Copy, crate::Traced)]
enum End {
    Excluded,
    Included,
    Never,
}

/// A range of integers.
#[derive(Clone, Copy, crate::Traced)]
pub struct Span<T> {
    low: T,
    high: T,
    end: End,
}

#[traced]
pub fn span<T: Integer>(low: T, high: T, is_closed: bool) -> Span<T> {
    Span { low, high, end: if is_closed { End::Included } else { End::Excluded } }
}

#[traced]
pub fn span_from<T: Integer>(low: T) -> Span<T> {
    Span { low, high: T::MOST, end: End::Never }
}

#[traced]
impl<T: Integer> Span<T> {
    fn distance(self) -> Option<usize> {
        let (low, high): (usize, usize) = (convert(self.low), convert(self.high));
        if self.low <= self.high { Some(high.wrapping_sub(low)) } else { None }
    }
}

#[traced]
impl<T: Integer> Items for Span<T> {
    type Item = T;

    fn item_at(self, index: usize) -> Option<T> {
        let is_inside = match self.end {
            End::Excluded => index < self.distance()?,
            End::Included => index <= self.distance()?,
            End::Never => {
                // Rust finds an item's successor before it gives the item. That panics or wraps, as the build says.
                if index >= self.distance()? {
                    let _ = self.high + T::ONE;
                }
                true
            }
        };
        if is_inside { Some(convert(index.wrapping_add(convert(self.low)))) } else { None }
    }

    fn item_count(self) -> usize {
        let Some(distance) = self.distance() else { return 0 };
        distance
            .checked_add(matches!(self.end, End::Included) as usize)
            .expect("a trace cannot count this range")
    }
}

#[traced]
pub fn skipped(position: usize, count: usize) -> Option<usize> {
    position.checked_add(count)
}

#[traced]
pub fn stepped(position: usize, size: usize) -> Option<usize> {
    position.checked_mul(size)
}

#[traced]
pub fn step(size: usize) -> usize {
    assert!(size != 0, "the step is zero");
    size
}

#[traced]
pub fn count_taken(count: usize, most: usize) -> usize {
    count.min(most)
}

#[traced]
pub fn count_skipped(count: usize, passed: usize) -> usize {
    count.saturating_sub(passed)
}

#[traced]
pub fn count_stepped(count: usize, size: usize) -> usize {
    if count == 0 { 0 } else { (count - 1) / size + 1 }
}

/// What `sum` and `product` give.
#[diagnostic::on_unimplemented(
    message = "traced code cannot take a sum or product that is a `{Self}`",
    note = "use `fold`, or a `for` loop"
)]
pub trait Total: Primitive {
    const EMPTY_SUM: Self;
    const EMPTY_PRODUCT: Self;
}

#[diagnostic::do_not_recommend]
impl<T: Integer> Total for T {
    const EMPTY_SUM: T = T::ZERO;
    const EMPTY_PRODUCT: T = T::ONE;
}

impl Total for f64 {
    const EMPTY_SUM: f64 = -0.0;
    const EMPTY_PRODUCT: f64 = 1.0;
}

#[traced]
pub fn neutral<T: Total>(is_sum: bool) -> T {
    if is_sum { T::EMPTY_SUM } else { T::EMPTY_PRODUCT }
}

/// A number, or a reference to one.
#[traced]
pub trait Term<T>: Local {
    fn number(self) -> T;
}

#[traced]
impl<T: Total> Term<T> for T {
    fn number(self) -> T {
        self
    }
}

#[traced]
impl<T: Total> Term<T> for &T {
    fn number(self) -> T {
        *self
    }
}

/// The first argument only gives the type.
#[traced]
pub fn term<T: Total, Item: Term<T>>(_total: T, item: Item) -> T {
    item.number()
}
