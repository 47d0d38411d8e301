//! Lists of words in Rust-owned memory that the collector scans conservatively.

use std::cell::RefCell;
use std::rc::Rc;

use super::Marker;
use crate::vm::{PinList, StackState, mutator};

pub(super) fn mark(marker: &mut Marker) {
    marker.count_roots(size_of::<PinList>() * mutator().pins.borrow().len());
    for list in mutator().pins.borrow().iter() {
        let mark = if list.are_idle.get() { Marker::retain_memory } else { Marker::inside };
        list.words.borrow().iter().for_each(|&word| mark(marker, word));
    }
}

/// Reports the words that belong to this stack.
pub(super) fn mark_of(stack: &StackState, marker: &mut Marker) {
    for list in mutator().stack_pins.borrow().iter().filter(|list| list.stack.get() == stack.id()) {
        list.words.borrow().iter().for_each(|&word| marker.inside(word));
    }
}

/// A growable list of words that keeps alive whatever they point into.
pub(crate) struct Pins(Rc<PinList>);

impl Pins {
    pub fn new() -> Pins {
        let pins = Pins(mutator().spare_pins.borrow_mut().pop().unwrap_or_default());
        pins.enlist(0);
        pins
    }

    /// Makes the words part of the stack with this id, so that they do not keep a fiber alive. If that is parked, it must
    /// be told of this and of each later [change](super::Stack::note_change).
    pub fn give_to(&self, stack: usize) {
        self.delist();
        self.enlist(stack);
    }

    fn lists(&self) -> &'static RefCell<Vec<Rc<PinList>>> {
        if self.0.stack.get() == 0 { &mutator().pins } else { &mutator().stack_pins }
    }

    fn enlist(&self, stack: usize) {
        self.0.stack.set(stack);
        let mut lists = self.lists().borrow_mut();
        self.0.place.set(lists.len());
        lists.push(self.0.clone());
    }

    fn delist(&self) -> Rc<PinList> {
        let (mut lists, place) = (self.lists().borrow_mut(), self.0.place.get());
        let list = lists.swap_remove(place);
        if let Some(moved) = lists.get(place) {
            moved.place.set(place);
        }
        list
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
        mutator().spare_pins.borrow_mut().push(self.delist());
    }
}
