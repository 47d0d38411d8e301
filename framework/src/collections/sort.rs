//! A stable sort whose comparison may fail, collect, change the buffer or contradict itself.
//!
//! It works on a copy in Rust-owned memory. That is within the heap's rule because objects never move, and a
//! second copy in the heap keeps every item alive until the sorted ones are stored back.

use crate::heap::keep_alive;
use crate::{Buffer, Frozen, Gc, OutOfMemory, Word};

/// Runs shorter than this are extended by binary insertion.
const MIN_RUN: usize = 32;

/// Why a sort stopped. The buffers are then as the comparison left them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SortError<E> {
    /// The comparison failed.
    Comparison(E),
    /// There was no room for the working copies.
    OutOfMemory,
}

impl<E> From<OutOfMemory> for SortError<E> {
    fn from(_: OutOfMemory) -> SortError<E> {
        SortError::OutOfMemory
    }
}

/// Sorts `buffer`, keeping equal items in order. `is_less(a, b)` says whether `a` must come before `b`.
///
/// Sorted or reversed input takes one comparison an item. Whatever `is_less` does, on success the buffer
/// holds exactly the items that it started with.
///
/// ```
/// use tracewright::{Buffer, sort};
///
/// let numbers = Buffer::from_slice(&[3i64, 1, 2]);
/// assert!(sort(numbers, |a, b| Ok::<_, ()>(a < b)).is_ok());
/// assert_eq!(numbers.to_vec(), [1, 2, 3]);
/// ```
pub fn sort<T: Word + 'static, E>(
    buffer: Gc<Buffer<T>>,
    is_less: impl FnMut(T, T) -> Result<bool, E>,
) -> Result<(), SortError<E>> {
    let anchor = anchor(buffer)?;
    let mut items = try_vec(buffer.len())?;
    items.extend(buffer.iter());
    sort_slice(&mut items, is_less)?;
    buffer.truncate(0);
    buffer.extend_from_slice(&items);
    keep_alive(anchor);
    Ok(())
}

/// As [`sort`], but compares the items of `keys`, which stays as it is. Panics if the lengths differ.
pub fn sort_by_keys<K: Word + 'static, T: Word + 'static, E>(
    buffer: Gc<Buffer<T>>,
    keys: Gc<Buffer<K>>,
    mut is_less: impl FnMut(K, K) -> Result<bool, E>,
) -> Result<(), SortError<E>> {
    assert_eq!(buffer.len(), keys.len(), "each item needs one key");
    let anchors = (anchor(buffer)?, anchor(keys)?);
    let mut pairs = try_vec(buffer.len())?;
    pairs.extend(keys.iter().zip(buffer.iter()));
    sort_slice(&mut pairs, |(a, _), (b, _)| is_less(a, b))?;
    buffer.truncate(0);
    for (_, item) in pairs {
        buffer.push(item);
    }
    keep_alive(anchors);
    Ok(())
}

fn anchor<T: Word + 'static>(buffer: Gc<Buffer<T>>) -> Result<Option<Gc<Frozen<T>>>, OutOfMemory> {
    T::HAS_POINTERS.then(|| Frozen::try_copy_of(buffer, 0..buffer.len())).transpose()
}

fn try_vec<T>(capacity: usize) -> Result<Vec<T>, OutOfMemory> {
    let mut items = Vec::new();
    items.try_reserve_exact(capacity).or(Err(OutOfMemory))?;
    Ok(items)
}

fn sort_slice<T: Copy, E>(
    items: &mut [T],
    mut is_less: impl FnMut(T, T) -> Result<bool, E>,
) -> Result<(), SortError<E>> {
    let mut end = make_run(items, &mut is_less).map_err(SortError::Comparison)?;
    if end == items.len() {
        return Ok(());
    }
    let mut bounds = try_vec(items.len() / MIN_RUN + 2)?;
    bounds.extend([0, end]);
    while end < items.len() {
        end += make_run(&mut items[end..], &mut is_less).map_err(SortError::Comparison)?;
        bounds.push(end);
    }
    let mut scratch = try_vec(items.len())?;
    merge_runs(items, &bounds, &mut scratch, &mut is_less).map_err(SortError::Comparison)
}

/// Sorts a prefix of `items`, as long a one as is already in order, and gives its length.
fn make_run<T: Copy, E>(
    items: &mut [T],
    is_less: &mut impl FnMut(T, T) -> Result<bool, E>,
) -> Result<usize, E> {
    if items.len() < 2 {
        return Ok(items.len());
    }
    // Only a strictly descending run can be reversed without swapping equal items.
    let descends = is_less(items[1], items[0])?;
    let mut end = 2;
    while end < items.len() && is_less(items[end], items[end - 1])? == descends {
        end += 1;
    }
    if descends {
        items[..end].reverse();
    }
    while end < items.len().min(MIN_RUN) {
        let item = items[end];
        let place = place_after_equals(&items[..end], item, is_less)?;
        items.copy_within(place..end, place + 1);
        items[place] = item;
        end += 1;
    }
    Ok(end)
}

fn place_after_equals<T: Copy, E>(
    sorted: &[T],
    item: T,
    is_less: &mut impl FnMut(T, T) -> Result<bool, E>,
) -> Result<usize, E> {
    let (mut low, mut high) = (0, sorted.len());
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = std::hint::select_unpredictable(
            is_less(item, sorted[middle])?,
            (low, middle),
            (middle + 1, high),
        );
    }
    Ok(low)
}

/// Merges the runs between `bounds`. Splitting near the middle item keeps long runs out of most merges.
fn merge_runs<T: Copy, E>(
    items: &mut [T],
    bounds: &[usize],
    scratch: &mut Vec<T>,
    is_less: &mut impl FnMut(T, T) -> Result<bool, E>,
) -> Result<(), E> {
    let &[start, _, .., end] = bounds else { return Ok(()) };
    let split = bounds.partition_point(|&bound| bound < start.midpoint(end)).clamp(1, bounds.len() - 2);
    merge_runs(items, &bounds[..=split], scratch, is_less)?;
    merge_runs(items, &bounds[split..], scratch, is_less)?;

    let mut right = bounds[split];
    let mut target = start + place_after_equals(&items[start..right], items[right], is_less)?;
    scratch.clear();
    scratch.extend_from_slice(&items[target..right]);
    let mut left = 0;
    while left < scratch.len() && right < end {
        let takes_right = is_less(items[right], scratch[left])?;
        items[target] = std::hint::select_unpredictable(takes_right, items[right], scratch[left]);
        right += usize::from(takes_right);
        left += usize::from(!takes_right);
        target += 1;
    }
    items[target..right].copy_from_slice(&scratch[left..]);
    Ok(())
}
