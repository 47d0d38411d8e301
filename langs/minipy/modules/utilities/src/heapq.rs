//! The module `_heapq`. A comparison may change the list, so each item is read when it is needed.
//!
//! Instances are ordered by their `__lt__`, so a min-heap of them is sifted by loops that are compiled with that
//! method inlined. Other heaps are sifted natively, by the same steps.

use minipy_core::containers::consumers::Rounds;
use minipy_core::containers::list::List;
use minipy_core::containers::list::sorting::precedes;
use minipy_core::function;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::Instance;
use minipy_core::protocol::comparisons::less;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, memory_error, new_error};
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::state::module_state;
use tracewright::{Gc, Object, Slots, Traced, Value, elidable, new, opaque, traced, traced_fn};

#[derive(Clone, Copy, Traced)]
struct Heap {
    items: Gc<List>,
    /// The length that the list must keep.
    size: usize,
    is_max: bool,
}

#[traced]
impl Heap {
    #[inline(always)]
    fn of(items: Gc<List>, is_max: bool) -> Heap {
        Heap { items, size: items.len(), is_max }
    }

    #[inline(always)]
    fn item(self, position: usize) -> PyResult {
        match self.items.get(position) {
            Some(item) if self.items.len() == self.size => Ok(item),
            _ => Err(new_error(Exc::RuntimeError, "list changed size during iteration")),
        }
    }

    /// Whether `a` belongs nearer the root than `b`.
    #[inline(always)]
    fn is_above(self, a: Value, b: Value) -> PyResult<bool> {
        let (a, b) = if self.is_max { (b, a) } else { (a, b) };
        if a.is::<Instance>() { less(a, b) } else { precedes_natively(a, b) }
    }

    #[inline(always)]
    fn swap(self, a: usize, b: usize) -> PyResult<()> {
        let (first, second) = (self.item(a)?, self.item(b)?);
        self.items.set(a, second);
        self.items.set(b, first);
        Ok(())
    }

    /// Swaps an item with its parent if it belongs above that, and gives its new position.
    #[inline(always)]
    fn step_up(self, position: usize) -> PyResult<Option<usize>> {
        let parent = position.wrapping_sub(1) >> 1;
        if !self.is_above(self.item(position)?, self.item(parent)?)? {
            self.item(position)?;
            return Ok(None);
        }
        self.swap(position, parent)?;
        Ok(Some(parent))
    }

    /// Swaps an item with the child that belongs above the other, and gives its new position.
    #[inline(always)]
    fn step_down(self, position: usize) -> PyResult<usize> {
        let left = position.wrapping_mul(2).wrapping_add(1);
        let right = left.wrapping_add(1);
        let goes_right = right < self.size && !self.is_above(self.item(left)?, self.item(right)?)?;
        let child = left.wrapping_add(goes_right as usize);
        self.swap(position, child)?;
        Ok(child)
    }

    /// Moves the item at `position` up, no further than `top`.
    #[opaque]
    fn rise(self, top: usize, position: usize) -> PyResult<()> {
        let mut position = position;
        while position > top
            && let Some(parent) = self.step_up(position)?
        {
            position = parent;
        }
        Ok(())
    }

    /// Sends the item at `top` to a leaf and then back up, which takes fewer comparisons than stopping on the way.
    #[opaque]
    fn sink(self, top: usize) -> PyResult<()> {
        let mut position = top;
        while position < self.size / 2 {
            position = self.step_down(position)?;
        }
        self.rise(top, position)
    }

    /// Runs one of the [`Loops`] from a position, and gives the one at which it ends.
    fn repeat(self, rounds: Gc<Rounds>, position: Value) -> PyResult {
        Rounds::repeat(rounds, Value::object(self.items), position, Value::int(self.size as i64))
    }
}

#[opaque]
#[inline(always)]
fn precedes_natively(a: Value, b: Value) -> PyResult<bool> {
    precedes(a, b)
}

#[derive(Object)]
struct Loops {
    rising: Gc<Rounds>,
    sinking: Gc<Rounds>,
}

#[elidable]
fn loops() -> Gc<Loops> {
    module_state(|| {
        let rising = Rounds::new(traced_fn!(|slots| rise_once(slots)));
        new!(Loops { rising: rising, sinking: Rounds::new(traced_fn!(|slots| sink_once(slots))) })
    })
}

/// The heap and the position that [`Heap::repeat`] has put in the slots.
#[traced]
#[inline(always)]
fn unpack(slots: Slots) -> (Heap, usize) {
    let (items, size) = (slots.get(0).downcast::<List>().unwrap(), slots.get(2).as_int().unwrap() as usize);
    (Heap { items, size, is_max: false }, slots.get(1).as_int().unwrap() as usize)
}

#[traced]
fn rise_once(slots: Slots) -> PyResult<bool> {
    let (heap, position) = unpack(slots);
    if position == 0 {
        return Ok(false);
    }
    let Some(parent) = heap.step_up(position)? else { return Ok(false) };
    slots.set(1, Value::int(parent as i64));
    Ok(true)
}

#[traced]
fn sink_once(slots: Slots) -> PyResult<bool> {
    let (heap, position) = unpack(slots);
    if position >= heap.size >> 1 {
        return Ok(false);
    }
    slots.set(1, Value::int(heap.step_down(position)? as i64));
    Ok(true)
}

#[traced]
#[cold]
fn no_root() -> Gc<Exception> {
    new_error(Exc::IndexError, "index out of range")
}

#[traced]
fn push(items: Gc<List>, item: Value, is_max: bool) -> PyResult<()> {
    items.try_push(item)?;
    let heap = Heap::of(items, is_max);
    if is_max || !item.is::<Instance>() {
        return heap.rise(0, heap.size - 1);
    }
    heap.repeat(loops().rising, Value::int(heap.size as i64 - 1))?;
    Ok(())
}

#[traced]
fn pop(items: Gc<List>, is_max: bool) -> PyResult {
    let Some(last) = items.pop() else { return Err(no_root()) };
    if items.len() == 0 { Ok(last) } else { replace(items, last, is_max) }
}

#[traced]
fn replace(items: Gc<List>, item: Value, is_max: bool) -> PyResult {
    let Some(root) = items.get(0) else { return Err(no_root()) };
    if !items.set(0, item) {
        return Err(memory_error());
    }
    let heap = Heap::of(items, is_max);
    if is_max || !item.is::<Instance>() {
        heap.sink(0)?;
    } else {
        let leaf = heap.repeat(loops().sinking, Value::int(0))?;
        heap.repeat(loops().rising, leaf)?;
    }
    Ok(root)
}

#[traced]
fn push_pop(items: Gc<List>, item: Value, is_max: bool) -> PyResult {
    let Some(root) = items.get(0) else { return Ok(item) };
    if Heap::of(items, is_max).is_above(root, item)? { replace(items, item, is_max) } else { Ok(item) }
}

fn heapify(items: Gc<List>, is_max: bool) -> PyResult<()> {
    let heap = Heap::of(items, is_max);
    (0..heap.size / 2).rev().try_for_each(|top| heap.sink(top).and_then(|()| check_interrupt()))
}

/// The traced row of a function of min-heaps.
macro_rules! of_min_heap {
    ($text:literal, $function:ident($($item:ident)?) -> $result:ty) => {{
        #[traced]
        fn apply(items: Gc<List>, $($item: Value)?) -> $result {
            $function(items, $($item,)? false)
        }
        function!($text, traced apply(items $(, $item)?))
    }};
}

pub(crate) const HEAPQ: ModuleDef = ModuleDef {
    name: "_heapq",
    members: &[
        of_min_heap!("heappush(heap, item, /)", push(item) -> PyResult<()>),
        of_min_heap!("heappop(heap, /)", pop() -> PyResult),
        of_min_heap!("heapreplace(heap, item, /)", replace(item) -> PyResult),
        of_min_heap!("heappushpop(heap, item, /)", push_pop(item) -> PyResult),
        function!("heapify(heap, /)", |items| heapify(items, false)),
        function!("heappush_max(heap, item, /)", |items, item| push(items, item, true)),
        function!("heappop_max(heap, /)", |items| pop(items, true)),
        function!("heapreplace_max(heap, item, /)", |items, item| replace(items, item, true)),
        function!("heappushpop_max(heap, item, /)", |items, item| push_pop(items, item, true)),
        function!("heapify_max(heap, /)", |items| heapify(items, true)),
    ],
};
