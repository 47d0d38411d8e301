//! Putting objects in order, each before those that it reaches.
//!
//! This is a topological sort of the graph's strongly connected components, which a path-based depth-first search
//! finds in linear time. It keeps its own stack, so a chain may have any length.

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

/// Where an object comes in the order. Objects that reach each other have the same place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    rank: usize,
    pub is_in_cycle: bool,
}

#[derive(Clone, Copy)]
enum State {
    /// Its component is not yet complete, and it has this index in [`Search::open`].
    Open(usize),
    Placed(Place),
}

enum Step {
    Enter(usize),
    /// All that the object at this index of [`Search::open`] points to has been entered.
    Leave(usize),
}

#[derive(Default)]
struct Search {
    states: HashMap<usize, State>,
    steps: Vec<Step>,
    open: Vec<usize>,
    /// The indices in `open` at which a component may start.
    starts: Vec<usize>,
    /// The components that are complete. Each is completed after all that it reaches.
    count: usize,
}

impl Search {
    fn place(&mut self, object: usize, children: &mut impl FnMut(usize, &mut dyn FnMut(usize))) -> Place {
        self.steps.push(Step::Enter(object));
        while let Some(step) = self.steps.pop() {
            match step {
                Step::Enter(object) => self.enter(object, children),
                Step::Leave(index) => self.leave(index),
            }
        }
        match self.states[&object] {
            State::Placed(place) => place,
            State::Open(_) => unreachable!("a finished search leaves nothing open"),
        }
    }

    fn enter(&mut self, object: usize, children: &mut impl FnMut(usize, &mut dyn FnMut(usize))) {
        match self.states.entry(object) {
            Entry::Vacant(entry) => {
                let index = self.open.len();
                entry.insert(State::Open(index));
                self.open.push(object);
                self.starts.push(index);
                self.steps.push(Step::Leave(index));
                children(object, &mut |child| self.steps.push(Step::Enter(child)));
            }
            Entry::Occupied(entry) => {
                // A way back to an open object joins all that has been opened since into one component.
                if let State::Open(index) = *entry.get() {
                    while self.starts.pop_if(|start| *start > index).is_some() {}
                }
            }
        }
    }

    fn leave(&mut self, index: usize) {
        if self.starts.pop_if(|start| *start == index).is_some() {
            self.count += 1;
            let place = Place { rank: usize::MAX - self.count, is_in_cycle: self.open.len() > index + 1 };
            self.states.extend(self.open.drain(index..).map(|object| (object, State::Placed(place))));
        }
    }
}

/// The place of each object. Sorting by it keeps the given order where no object reaches another.
/// `children` lists what an object points to.
pub(super) fn owners_first(
    objects: &[usize],
    mut children: impl FnMut(usize, &mut dyn FnMut(usize)),
) -> Vec<Place> {
    let mut search = Search::default();
    let mut places = vec![Place { rank: 0, is_in_cycle: false }; objects.len()];
    for (index, &object) in objects.iter().enumerate().rev() {
        // If no other object reaches the first, it stays first, and all that it alone reaches need not be walked.
        if index > 0 || search.states.contains_key(&object) {
            places[index] = search.place(object, &mut children);
        }
    }
    places
}
