//! Lists of words in Rust-owned memory that the collector scans conservatively.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::heap::{self, Marker};

#[derive(Default)]
struct Words {
    words: RefCell<Vec<u64>>,
    /// Whether they keep only memory, and do not stop an object from dying as far as the guest can tell.
    are_idle: Cell<bool>,
}

type List = Rc<Words>;

thread_local! {
    /// Every list made so far. One that nothing else holds is empty, and is used again.
    static LISTS: RefCell<Vec<List>> = {
        heap::add_root_source(mark);
        RefCell::default()
    };
}

fn mark(marker: &mut Marker) {
    let mark_all = |list: &List| {
        let mark = if list.are_idle.get() { Marker::retain_memory } else { Marker::inside };
        list.words.borrow().iter().for_each(|&word| mark(marker, word));
    };
    LISTS.with_borrow(|lists| lists.iter().for_each(mark_all));
}

/// A growable list of words that keeps alive whatever they point into.
pub(crate) struct Pins(List);

impl Pins {
    pub fn new() -> Pins {
        LISTS.with_borrow_mut(|lists| {
            // Lists come and go like a stack, so those in use are a prefix, or nearly.
            let first_free = lists.partition_point(|list| Rc::strong_count(list) > 1);
            if lists.get(first_free).is_none_or(|list| Rc::strong_count(list) > 1) {
                lists.insert(first_free, List::default());
            }
            Pins(lists[first_free].clone())
        })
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

    /// Lends the words to a function that must not allocate.
    pub fn with<R>(&self, inspect: impl FnOnce(&mut Vec<u64>) -> R) -> R {
        inspect(&mut self.0.words.borrow_mut())
    }
}

impl Drop for Pins {
    fn drop(&mut self) {
        self.0.words.borrow_mut().clear();
        self.0.are_idle.set(false);
    }
}
