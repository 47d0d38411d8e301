//! Putting objects in order, each before those that it reaches.
//!
//! This is a topological sort of the graph's strongly connected components, which a path-based depth-first search
//! finds in linear time. It keeps its own stack, so a chain may have any length, and it keeps each object's state in
//! the header's tally, which is several times quicker than a table.

use hashbrown::HashMap;

use super::header::{self, tally};

/// The object is among those whose places are wanted.
const IS_WANTED: u16 = 0x4000;
/// The rest of the count is the object's state: one of these, or one more than its index in [`Search::open`].
const STATE: u16 = tally::COUNT & !IS_WANTED;
const UNSEEN: u16 = 0;
const PLACED: u16 = STATE;
/// It is open, and its index is in [`Search::far`].
const FAR: u16 = STATE - 1;

/// Where an object comes in the order. Objects that reach each other have the same place.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    rank: usize,
    pub is_in_cycle: bool,
}

enum Step {
    Enter(usize),
    /// All that the object at this index of [`Search::open`] points to has been entered.
    Leave(usize),
}

#[derive(Default)]
struct Search {
    steps: Vec<Step>,
    /// The objects whose components are not yet complete.
    open: Vec<usize>,
    far: HashMap<usize, usize>,
    /// The indices in `open` at which a component may start.
    starts: Vec<usize>,
    /// The last component to be completed. Each is completed after all that it reaches.
    latest: Place,
    /// The places of the wanted objects, but for those that a search started from and that are listed only once.
    places: HashMap<usize, Place>,
    seen: Vec<usize>,
}

fn tally_of(object: usize) -> u16 {
    // SAFETY: the search is given intact objects.
    unsafe { *header::tally(object) }
}

fn set_bits(object: usize, mask: u16, bits: u16) {
    // SAFETY: as above.
    unsafe { *header::tally(object) = tally_of(object) & !mask | bits };
}

impl Search {
    fn place(&mut self, object: usize, children: &mut impl FnMut(usize, &mut Vec<usize>)) -> Place {
        if tally_of(object) & STATE == PLACED {
            return self.places[&object];
        }
        if !self.places.contains_key(&object) {
            set_bits(object, IS_WANTED, 0);
        }
        self.steps.push(Step::Enter(object));
        while let Some(step) = self.steps.pop() {
            match step {
                Step::Enter(object) => self.enter(object, children),
                Step::Leave(index) => self.leave(index),
            }
        }
        self.latest
    }

    fn enter(&mut self, object: usize, children: &mut impl FnMut(usize, &mut Vec<usize>)) {
        let index = match tally_of(object) & STATE {
            PLACED => return,
            UNSEEN => return self.open(object, children),
            FAR => self.far[&object],
            state => usize::from(state - 1),
        };
        // A way back to an open object joins all that has been opened since into one component.
        while self.starts.pop_if(|start| *start > index).is_some() {}
    }

    fn open(&mut self, object: usize, children: &mut impl FnMut(usize, &mut Vec<usize>)) {
        let index = self.open.len();
        let state = u16::try_from(index + 1).map_or(FAR, |state| state.min(FAR));
        if state == FAR {
            self.far.insert(object, index);
        }
        set_bits(object, STATE, state);
        self.open.push(object);
        self.seen.push(object);
        self.starts.push(index);
        self.steps.push(Step::Leave(index));
        // The children are gathered on top of `open` and then taken off it, which saves a `Vec` for each object.
        children(object, &mut self.open);
        self.steps.extend(self.open.drain(index + 1..).map(Step::Enter));
    }

    fn leave(&mut self, index: usize) {
        if self.starts.pop_if(|start| *start == index).is_some() {
            self.latest =
                Place { rank: self.latest.rank.wrapping_sub(1), is_in_cycle: self.open.len() > index + 1 };
            for object in self.open.drain(index..) {
                set_bits(object, STATE, PLACED);
                if tally_of(object) & IS_WANTED != 0 {
                    self.places.insert(object, self.latest);
                }
            }
        }
    }
}

/// The place of each object. Sorting by it keeps the given order where no object reaches another.
/// `children` appends what an object points to.
pub(super) fn owners_first(
    objects: &[usize],
    mut children: impl FnMut(usize, &mut Vec<usize>),
) -> Vec<Place> {
    let mut search = Search::default();
    for &object in objects {
        if tally_of(object) & IS_WANTED != 0 {
            search.places.insert(object, Place::default());
        }
        set_bits(object, IS_WANTED, IS_WANTED);
    }
    let mut places = vec![Place::default(); objects.len()];
    for (index, &object) in objects.iter().enumerate().rev() {
        // If no other object reaches the first, it stays first, and all that it alone reaches need not be walked.
        if index > 0 || tally_of(object) & STATE != UNSEEN {
            places[index] = search.place(object, &mut children);
        }
    }
    search.seen.iter().chain(objects.first()).for_each(|&object| set_bits(object, tally::COUNT, 0));
    places
}
