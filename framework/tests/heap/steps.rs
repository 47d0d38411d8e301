//! Major collections that go in steps, while the program moves what they have yet to reach.

use std::collections::HashSet;
use std::rc::Rc;

use tracewright::heap::{self, Effort, Resource, Resources, stats};
use tracewright::{Array, Gc, Mut, Native, Object, Root, Value, Vector, Weak, intern, new};

use crate::{Random, node, under_stress, unwrap, wrap};

#[derive(Object)]
struct Parcel {
    id: usize,
    name: Value,
    content: Mut<Value>,
    _count: Native<Rc<()>>,
}

/// Parcels in every sort of place, with the ids that each should hold. Most are in one place only, so a move that the
/// collector missed would lose one.
struct Depot {
    /// It is large enough for cards.
    shelves: Gc<Array<Value>>,
    on_shelves: Vec<Option<usize>>,
    roots: Vec<(Root<Value>, Option<usize>)>,
    /// By id: a weak reference, and what the parcel contains.
    weaks: Gc<Vector<Gc<Weak>>>,
    contents: Vec<Option<usize>>,
    finalised: HashSet<usize>,
    count: Rc<()>,
}

const SHELVES: usize = 1500;

fn id_of(value: Value) -> Option<usize> {
    let parcel = value.downcast::<Parcel>()?;
    assert_eq!(parcel.name, Value::object(intern(parcel.id.to_string())));
    Some(parcel.id)
}

impl Depot {
    fn put(&mut self, shelf: usize, value: Value) {
        self.shelves.set(shelf, value);
        self.on_shelves[shelf] = id_of(value);
    }

    fn make(&mut self) -> Value {
        let id = self.contents.len();
        let name = Value::object(intern(id.to_string()));
        let parcel =
            Value::object(new!(Parcel { id, name, content: Value::EMPTY, _count: self.count.clone() }));
        self.weaks.push(Weak::new(parcel));
        self.contents.push(None);
        heap::finalise_later(parcel);
        parcel
    }

    fn finalise(&mut self, parcel: Value) {
        Resource::close(parcel);
        assert!(self.finalised.insert(id_of(parcel).unwrap()));
    }

    fn change(&mut self, random: &mut Random) {
        let (shelf, other) = (random.below(SHELVES), random.below(SHELVES));
        let taken = self.shelves.get(shelf);
        match random.below(16) {
            0 | 1 => {
                let parcel = self.make();
                self.put(shelf, parcel);
            }
            2 => {
                let (root, id) = &mut self.roots[other % 20];
                let rooted = root.get();
                root.set(taken);
                *id = id_of(taken);
                self.put(shelf, rooted);
            }
            // A weak reference may give a parcel that is dead, but has not been found so.
            3 if !self.weaks.is_empty() => {
                self.put(shelf, self.weaks.get(random.below(self.weaks.len())).unwrap().get())
            }
            4 => {
                let start = other.min(SHELVES - 100);
                let target = shelf.min(SHELVES - 100);
                self.shelves.copy_from(target, self.shelves, start..start + 3);
                self.on_shelves.copy_within(start..start + 3, target);
            }
            5 if other % 16 == 0 => {
                let parcel = self.make();
                Resource::open(parcel, 0, 0);
                self.put(shelf, parcel);
                Resources::ALL.release(Effort::Early, |parcel| self.finalise(parcel));
            }
            6 if other == 0 => heap::collect(),
            7..=10 => {
                if let Some(parcel) = self.shelves.get(other).downcast::<Parcel>() {
                    self.put(shelf, parcel.content.get());
                    parcel.content.set(taken);
                    self.contents[parcel.id] = id_of(taken);
                }
            }
            _ => {
                self.put(shelf, self.shelves.get(other));
                self.put(other, taken);
            }
        }
    }

    /// Gives the number of parcels that can be reached.
    fn check(&self) -> usize {
        let mut waiting: Vec<_> = self.shelves.iter().zip(self.on_shelves.iter().copied()).collect();
        waiting.extend(self.roots.iter().map(|(root, id)| (root.get(), *id)));
        let mut seen = HashSet::new();
        while let Some((value, expected)) = waiting.pop() {
            assert_eq!(id_of(value), expected);
            if let Some(parcel) = value.downcast::<Parcel>().filter(|parcel| seen.insert(parcel.id)) {
                assert!(
                    self.weaks.get(parcel.id).unwrap().get() == value && !self.finalised.contains(&parcel.id)
                );
                waiting.push((parcel.content.get(), self.contents[parcel.id]));
            }
        }
        seen.len()
    }
}

#[test]
fn nothing_in_use_is_lost_or_finalised_and_all_else_is() {
    under_stress(|random| {
        let mut depot = Depot {
            shelves: Array::new(SHELVES),
            on_shelves: vec![None; SHELVES],
            roots: (0..20).map(|_| (Root::new(Value::EMPTY), None)).collect(),
            weaks: Vector::new(),
            contents: Vec::new(),
            finalised: HashSet::new(),
            count: Rc::new(()),
        };
        for round in 0..30_000 {
            depot.change(random);
            (0..4).for_each(|_| _ = std::hint::black_box(node(-1)));
            heap::finalise_pending(|parcel| depot.finalise(parcel));
            if round % 1000 == 0 {
                depot.check();
            }
        }
        assert!(stats().steps > 100, "{:?}", stats());
        heap::collect_and_finalise(None, |parcel| depot.finalise(parcel));
        heap::collect();
        let alive = depot.check()..depot.check() + 50;
        assert!(alive.contains(&(depot.contents.len() - depot.finalised.len())));
        assert!(alive.contains(&depot.weaks.iter().filter(|weak| !weak.get().is_empty()).count()));
        assert!(alive.contains(&(Rc::strong_count(&depot.count) - 1)));
    });
}

#[test]
fn a_large_heap_is_collected_in_many_steps_and_stays_bounded() {
    const COUNT: usize = 1 << 20;
    let (nodes, mut random) = (Array::<Value>::new(COUNT), Random(1));
    (0..COUNT).for_each(|index| nodes.set(index, wrap(index as i64)));
    let weak = Weak::new(nodes.get(0));
    heap::collect();
    let before = stats();
    for round in 0..5 * COUNT {
        let index = if round == 0 { 0 } else { random.below(COUNT) };
        nodes.set(index, wrap(index as i64));
    }
    let (majors, steps) =
        (stats().major_collections - before.major_collections, stats().steps - before.steps);
    assert!(majors >= 2 && steps > 10 * majors, "{:?}", stats());
    assert!(stats().peak_bytes < 3 * before.live_bytes && weak.get().is_empty(), "{:?}", stats());
    assert!(nodes.iter().map(unwrap).eq(0..COUNT as i64));
}
