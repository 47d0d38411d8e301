//! Lists of words in Rust-owned memory that the collector scans conservatively.

use std::rc::Rc;

use super::Marker;
use crate::vm::{PinList, mutator};

pub(super) fn mark(marker: &mut Marker) {
    marker.count_roots(size_of::<PinList>() * mutator().pins.borrow().len());
    for list in mutator().pins.borrow().iter() {
        let mark = if list.are_idle.get() { Marker::retain_memory } else { Marker::inside };
        list.words.borrow().iter().for_each(|&word| mark(marker, word));
    }
}

/// A growable list of words that keeps alive whatever they point into.
pub(crate) struct Pins(Rc<PinList>);

impl Pins {
    pub fn new() -> Pins {
        let mutator = mutator();
        let (list, mut lists) =
            (mutator.spare_pins.borrow_mut().pop().unwrap_or_default(), mutator.pins.borrow_mut());
        list.place.set(lists.len());
        lists.push(list.clone());
        Pins(list)
    }

    /// A list for the constants of a recording, which the guest may drop before the recording ends.
    pub fn for_constants() -> Pins {
        let pins = Pins::new();
        pins.0.are_idle.set(true);
        pins
    }

    pub fn push(&self, word: u64) {
        self.0.words.borrow_mut().push(word);
    }

    pub fn get(&self, index: usize) -> u64 {
        self.0.words.borrow()[index]
    }

    /// Lends the words to a function that must reach no safepoint.
    pub fn with<R>(&self, inspect: impl FnOnce(&mut Vec<u64>) -> R) -> R {
        inspect(&mut self.0.words.borrow_mut())
    }
}

impl Drop for Pins {
    fn drop(&mut self) {
        self.0.words.borrow_mut().clear();
        self.0.are_idle.set(false);
        let (mutator, place) = (mutator(), self.0.place.get());
        let mut lists = mutator.pins.borrow_mut();
        mutator.spare_pins.borrow_mut().push(lists.swap_remove(place));
        if let Some(moved) = lists.get(place) {
            moved.place.set(place);
        }
    }
}
