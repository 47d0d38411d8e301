//! Telling the garbage that reference counting would have freed from the garbage that a cycle holds.
//!
//! Each dead object's header counts the dead objects that point to it. Objects whose count is zero are then taken
//! away, one after another, as counting would free them. What is left lies in a cycle, or hangs from one.

use hashbrown::HashMap;

use super::header::{self, tally};
use super::state::with_heap;
use super::{Marker, Value, Weak};

/// The counts of pointers to dead objects. What does not fit in a header is kept here.
#[derive(Default)]
struct Counts(HashMap<usize, usize>);

impl Counts {
    fn add(&mut self, object: usize) {
        // SAFETY: the object is dead but intact.
        let tally = unsafe { &mut *header::tally(object) };
        if *tally & tally::COUNT == tally::COUNT {
            *self.0.entry(object).or_default() += 1;
        } else {
            *tally += 1;
        }
    }

    /// Tells whether that was the last pointer.
    fn subtract(&mut self, object: usize) -> bool {
        // SAFETY: as above.
        let tally = unsafe { &mut *header::tally(object) };
        match (*tally & tally::COUNT == tally::COUNT).then(|| self.0.get_mut(&object)).flatten() {
            Some(excess @ 1..) => *excess -= 1,
            _ => *tally -= 1,
        }
        *tally & tally::COUNT == 0
    }
}

/// Tests for the pointers that make no cycle in the guest's eyes.
#[derive(Default)]
pub(super) struct BackPointers {
    of_author: Option<fn(Value, Value) -> bool>,
    of_framework: Option<fn(Value, Value) -> bool>,
}

/// As [`ignore_in_cycles`], for the framework's own objects.
pub(crate) fn ignore_own_in_cycles(leads_back: fn(Value, Value) -> bool) {
    with_heap(|heap| heap.back_pointers.of_framework = Some(leads_back));
}

/// Has the search for cycles ignore each pointer from one object to another for which `leads_back` holds, such as
/// that from a view of an object's attributes to the object. The function must not use the heap.
///
/// It affects only [`keep_cycles`](super::keep_cycles) and the count of
/// [`collect_and_finalise`](super::collect_and_finalise).
pub fn ignore_in_cycles(leads_back: fn(Value, Value) -> bool) {
    with_heap(|heap| heap.back_pointers.of_author = Some(leads_back));
}

/// Those of `dead`, which lists every unmarked object, that a cycle holds.
pub(super) fn held_by_cycles(mut dead: Vec<usize>, back: &BackPointers, marker: &mut Marker) -> Vec<usize> {
    let mut dead_children = |object, visit: &mut dyn FnMut(usize)| {
        // SAFETY: the objects are dead but intact.
        let value = |object| unsafe { header::as_value(object) };
        // A weak reference points to its token, which is usually the guest object that owns the reference. The guest
        // sees no cycle in that.
        if !value(object).is::<Weak>() {
            marker.unmarked_children(object, |child| {
                let mut tests = back.of_framework.into_iter().chain(back.of_author);
                if !tests.any(|leads_back| leads_back(value(object), value(child))) {
                    visit(child);
                }
            });
        }
    };
    let mut counts = Counts::default();
    for &object in &dead {
        dead_children(object, &mut |child| counts.add(child));
    }
    // SAFETY: the objects are dead but intact.
    let is_held = |object: usize| unsafe { *header::tally(object) } & tally::COUNT != 0;
    let mut freed: Vec<_> = dead.extract_if(.., |object| !is_held(*object)).collect();
    while let Some(object) = freed.pop() {
        dead_children(object, &mut |child| freed.extend(counts.subtract(child).then_some(child)));
    }
    dead.retain(|&object| is_held(object));
    // SAFETY: as above. Some of them will live on, and must start from zero the next time.
    dead.iter().for_each(|&object| unsafe { *header::tally(object) &= !tally::COUNT });
    dead
}

/// Whether this dead object is being counted for the first time. Its memory may outlast several collections.
pub(super) fn count_once(object: usize) -> bool {
    // SAFETY: the object is dead but intact.
    let tally = unsafe { &mut *header::tally(object) };
    std::mem::replace(tally, *tally | tally::IS_COUNTED) & tally::IS_COUNTED == 0
}
