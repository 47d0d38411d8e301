//! References that a cache or compiled code holds, which must not keep a guest's object alive.
//!
//! Both kinds are strong in a minor collection, which cannot see all that keeps their objects alive.
//!
//! A major collection empties each *cache*, which is refilled on demand. The constants of compiled code are
//! *retained*: unless the code is running, they are marked only after weak references have been cleared and
//! finalisers queued. That is sound because code can reach a constant that nothing else reaches in two ways only.
//! Either it follows from a *key*, a constant that a guard compares with, and then no value can pass that guard any
//! more. Or an elidable function made it, and then it has no identity to lose. Discarding code costs time, so a
//! dead key does that only where it holds much memory.

use std::cell::RefCell;
use std::ptr;

use hashbrown::HashSet;

use super::field::Token;
use super::header::{HEADER_SIZE, TypeInfo};
use super::space::Space;
use super::{Array, Field, Gc, Marker, Object, Trace, allocator, family};

/// The most dead memory that the keys of one owner may hold.
const MOST_DEAD_BYTES: usize = 512 << 10;

/// What tracing does on meeting a cache or retained constants.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Treatment {
    Follow,
    /// As in a major collection.
    Release,
    /// As in a walk of the guest's objects.
    Skip,
}

static CACHE: TypeInfo = TypeInfo { trace: Some(trace_cache), ..TypeInfo::LEAF };

unsafe fn trace_cache(object: usize, marker: &mut Marker) {
    // SAFETY: only `allocate_cache` makes objects of this kind, and no reference to an item outlives a safepoint.
    let items = unsafe {
        let length = *((object + HEADER_SIZE) as *const usize);
        std::slice::from_raw_parts_mut((object + Array::<u64>::ITEMS) as *mut u64, length)
    };
    match marker.treatment {
        Treatment::Follow => items.iter().for_each(|&item| marker.word(item)),
        Treatment::Release => items.fill(0),
        Treatment::Skip => {}
    }
}

/// An array whose items may become `None` at any safepoint. Traces must not read it.
pub(crate) fn new_cache<T: Object>(length: usize) -> Gc<Array<Option<Gc<T>>>> {
    // SAFETY: it has an array's layout, and no downcast looks at the kind of an array of handles.
    unsafe { Gc::from_address(allocate_cache(length)) }
}

/// The same for values, which may become empty. The array itself must not be made a `Value`.
pub(crate) fn new_value_cache(length: usize) -> Gc<Array<super::Value>> {
    // SAFETY: it has an array's layout, and nothing downcasts it.
    unsafe { Gc::from_address(allocate_cache(length)) }
}

fn allocate_cache(length: usize) -> usize {
    let bytes = length.saturating_mul(8).saturating_add(Array::<u64>::ITEMS);
    let address = allocator::allocate_sized(CACHE.header(family::OBJECT), bytes);
    // SAFETY: the length follows the header.
    unsafe { *((address + HEADER_SIZE) as *mut usize) = length };
    address
}

/// A field that retains the objects that some words point into.
#[derive(Default)]
pub(crate) struct Retained {
    objects: RefCell<Vec<usize>>,
    keys: RefCell<Vec<usize>>,
    /// The address of the object that has this field.
    owner: std::cell::Cell<usize>,
    /// Lets go of the owner, which is passed by its address.
    discard: std::cell::Cell<Option<unsafe fn(usize)>>,
}

impl Retained {
    /// `owner` has this field.
    pub fn extend<T>(&self, owner: Gc<T>, words: &[u64]) {
        self.owner.set(Gc::address(owner));
        self.objects
            .borrow_mut()
            .extend(words.iter().filter_map(|&word| super::object_containing(word as usize)));
        // SAFETY: the owner is a live object, and no array.
        unsafe { super::write_barrier(Gc::address(owner)) };
    }

    /// The address of the object that has this field, or zero if it retains nothing yet.
    pub(super) fn owner(&self) -> usize {
        self.owner.get()
    }

    /// Says that some of the words given to [`Retained::extend`] are keys. If the dead ones hold too much, `discard`
    /// is called with the owner's address after the collection. It must not allocate.
    pub fn add_keys(&self, words: &[u64], discard: unsafe fn(usize)) {
        self.keys
            .borrow_mut()
            .extend(words.iter().filter_map(|&word| super::object_containing(word as usize)));
        self.discard.set(Some(discard));
    }
}

// SAFETY: every object is marked, at once or before the collection frees anything.
unsafe impl Trace for Retained {
    const HAS_POINTERS: bool = true;

    fn trace(&self, marker: &mut Marker) {
        match marker.treatment {
            Treatment::Follow => marker.objects(&self.objects.borrow()),
            Treatment::Release if self.owner() != 0 => marker.deferred.push(ptr::from_ref(self)),
            Treatment::Release | Treatment::Skip => {}
        }
    }
}

// SAFETY: there is no other constructor.
unsafe impl Field for Retained {
    type Plain = ();
    const HEAP_ONLY: bool = true;

    fn init((): (), _: Token) -> Retained {
        Retained::default()
    }
}

/// Discards an owner when it is dropped, which is once the heap is no longer borrowed.
pub(super) struct Discard(usize, unsafe fn(usize));

impl Drop for Discard {
    fn drop(&mut self) {
        // SAFETY: the owner has survived the collection that has just ended.
        unsafe { (self.1)(self.0) }
    }
}

/// Reports the constants of the owners that a stack points to, whose code may be running. They may lead to more stacks.
pub(super) fn mark_running(on_stack: &[usize], marker: &mut Marker, drain: fn(&mut Marker)) {
    let mut on_stack: HashSet<usize> = match marker.deferred.is_empty() {
        true => return,
        false => on_stack.iter().copied().collect(),
    };
    loop {
        on_stack.extend(marker.on_stacks.drain(..));
        for retained in marker.deferred.clone() {
            // SAFETY: it is a field of a marked object.
            let retained = unsafe { &*retained };
            if on_stack.remove(&retained.owner.get()) {
                marker.objects(&retained.objects.borrow());
            }
        }
        drain(marker);
        if marker.on_stacks.is_empty() {
            return;
        }
    }
}

/// Marks all retained constants, and gives the owners to discard: those whose dead keys hold too much memory, or
/// any object in `urgent`.
pub(super) fn retain(marker: &mut Marker, space: &Space, urgent: &HashSet<usize>) -> Vec<Discard> {
    let (mut discards, mut tolerated) = (Vec::new(), HashSet::new());
    while !marker.deferred.is_empty() {
        // SAFETY: they are fields of marked objects.
        let batch: Vec<_> = marker.deferred.drain(..).map(|retained| unsafe { &*retained }).collect();
        for retained in &batch {
            if let Some(discard) = retained.discard.get()
                && !tolerate(&retained.keys.borrow(), &mut tolerated, marker, space, urgent)
            {
                discards.push(Discard(retained.owner.get(), discard));
            }
        }
        batch.iter().for_each(|retained| marker.objects(&retained.objects.borrow()));
        marker.drain();
    }
    discards
}

/// Adds what the dead among `keys` hold to `tolerated`, unless that is too much.
fn tolerate(
    keys: &[usize],
    tolerated: &mut HashSet<usize>,
    marker: &mut Marker,
    space: &Space,
    urgent: &HashSet<usize>,
) -> bool {
    let mut stack: Vec<_> = keys.iter().copied().filter(|&key| !marker.is_marked(key)).collect();
    let (mut found, mut bytes) = (HashSet::new(), 0);
    while let Some(object) = stack.pop() {
        if !tolerated.contains(&object) && found.insert(object) {
            bytes += space.size_of_object(object);
            if bytes > MOST_DEAD_BYTES || urgent.contains(&object) {
                return false;
            }
            marker.unmarked_children(object, |child| stack.push(child));
        }
    }
    tolerated.extend(found);
    true
}
