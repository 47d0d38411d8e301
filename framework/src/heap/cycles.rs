//! Telling the garbage that reference counting would have freed from the garbage that a cycle holds.
//!
//! Each dead object's header counts the dead objects that point to it. Objects whose count is zero are then taken
//! away, one after another, as counting would free them. What is left lies in a cycle, or hangs from one.

use hashbrown::HashMap;

use super::header::{self, tally};
use super::{Marker, Object, Weak};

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

fn dead_children(marker: &mut Marker, object: usize, visit: &mut dyn FnMut(usize)) {
    // A weak reference's token mostly owns the reference, but that is no cycle of the guest's making.
    // SAFETY: the object is dead but intact.
    if unsafe { header::kind(object) } != Weak::kind() {
        marker.unmarked_children(object, visit);
    }
}

/// Those of `dead`, which lists every unmarked object, that a cycle holds.
pub(super) fn held_by_cycles(mut dead: Vec<usize>, marker: &mut Marker) -> Vec<usize> {
    let mut counts = Counts::default();
    for &object in &dead {
        dead_children(marker, object, &mut |child| counts.add(child));
    }
    // SAFETY: the objects are dead but intact.
    let is_held = |object: usize| unsafe { *header::tally(object) } & tally::COUNT != 0;
    let mut freed: Vec<_> = dead.extract_if(.., |object| !is_held(*object)).collect();
    while let Some(object) = freed.pop() {
        dead_children(marker, object, &mut |child| freed.extend(counts.subtract(child).then_some(child)));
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
