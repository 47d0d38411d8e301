//! Finalisers and resources. The collector takes any word on the native stack for a pointer, even one that an earlier
//! call has left there. So each test drops many objects, and allows for a few to survive.

use std::cell::RefCell;

use tracewright::heap::{self, Effort, Resource, Resources, stats};
use tracewright::{Array, Gc, Root, Value, Vector, Weak, intern};

use crate::{Node, churn, node, under_stress, unwrap, wrap};

const WRITER: u8 = 1;
const READER: u8 = 2;
const STALE: usize = 5;

fn watched(id: i64) -> Gc<Node> {
    let node = node(id);
    heap::finalise_later(Value::object(node));
    node
}

#[inline(never)]
/// A watched node that leads to `next`.
fn link(next: Option<Gc<Node>>, id: i64) -> Option<Gc<Node>> {
    let node = watched(id);
    node.next.set(next);
    Some(node)
}

fn open(id: i64, kind: u8, key: u64) -> Value {
    let file = Value::object(watched(id));
    Resource::open(file, kind, key);
    file
}

/// Runs `make` in a frame of its own, and overwrites what it leaves on the stack.
#[inline(never)]
fn apart(make: impl FnOnce()) {
    #[inline(never)]
    fn call(make: impl FnOnce()) {
        make();
    }
    #[inline(never)]
    fn scrub() {
        std::hint::black_box(&mut [0_u8; 16 << 10]);
    }
    call(make);
    scrub();
}

/// The ids of the nodes that a collection finalises, in order.
#[inline(never)]
fn finalised() -> Vec<i64> {
    let mut ids = Vec::new();
    heap::collect_and_finalise(None, |object| ids.push(object.as_int().unwrap_or_else(|| unwrap(object))));
    ids
}

#[test]
fn a_long_chain_is_finalised_from_its_head_in_few_collections() {
    apart(|| {
        (0..200_000).fold(None, link);
    });
    let majors = stats().major_collections;
    assert!(finalised().into_iter().eq((0..200_000).rev()));
    assert!(stats().major_collections - majors <= 2);
}

#[test]
fn a_cycle_goes_in_order_of_age_after_its_owner_and_before_what_it_owns() {
    apart(|| {
        let [owned, first, second, owner] = [0, 1, 2, 3].map(watched);
        first.next.set(Some(second));
        second.next.set(Some(first));
        first.payload.set(Value::object(owned));
        owner.next.set(Some(second));
    });
    assert_eq!(finalised(), [3, 1, 2, 0]);
}

#[test]
fn a_long_ring_goes_before_what_it_owns() {
    apart(|| {
        let [owned, first] = [0, 1].map(watched);
        first.next.set((2..50_000).fold(Some(first), link));
        first.payload.set(Value::object(owned));
    });
    assert!(finalised().into_iter().eq((1..50_000).chain([0])));
}

#[test]
fn a_token_comes_after_its_target_and_before_what_that_owns() {
    let weaks = Vector::new();
    apart(|| {
        let [owned, target, owner] = [0, 1, 2].map(watched);
        target.next.set(Some(owned));
        owner.next.set(Some(target));
        weaks.push(Weak::with_token(Value::object(target), Value::int(-1)));
    });
    assert_eq!(finalised(), [2, 1, -1, 0]);
    heap::keep_alive(weaks);
}

#[test]
fn what_an_owner_hands_to_a_live_object_is_spared() {
    under_stress(|_| {
        let pool = Vector::new();
        apart(|| (0..100).for_each(|_| watched(1).next.set(Some(watched(2)))));
        heap::collect_and_finalise(None, |object| {
            assert_eq!(unwrap(object), 1);
            let wrapper = node(3);
            wrapper.next.set(object.downcast::<Node>().unwrap().next.get());
            churn(1);
            pool.push(wrapper);
        });
        assert!(pool.len() >= 100 - STALE);
        apart(|| while pool.pop().is_some() {});
        assert!(finalised().iter().filter(|&&id| id == 2).count() >= 100 - 2 * STALE);
    });
}

#[test]
fn finalisers_can_be_held_off_and_cancelled() {
    apart(|| (0..100).for_each(|id| heap::cancel_finaliser(Value::object(watched(id)))));
    apart(|| (0..100).for_each(|_| _ = watched(-1)));
    assert_eq!(heap::hold_finalisers(finalised), []);
    let ids = finalised();
    assert!(ids.len() >= 100 - STALE && ids.iter().all(|&id| id == -1));
}

#[test]
fn at_exit_live_objects_are_finalised_by_owner_and_then_by_rank() {
    let [late, owned, owner, other] = [10, 11, 12, 3].map(watched);
    let shared = Array::from_slice(&[late, owned, owner, other].map(Value::object));
    [late, owned, owner, other].iter().for_each(|node| node.payload.set(Value::object(shared)));
    owner.next.set(Some(owned));
    let mut ids = Vec::new();
    let rank = |object| Some(u8::from(unwrap(object) == 10));
    heap::finalise_all(rank, |object| !object.is::<Node>(), |object| ids.push(unwrap(object)));
    assert_eq!(ids, [12, 11, 3, 10]);
    assert!(!heap::awaits_finaliser(Value::object(late)));
}

#[inline(never)]
fn drop_cycle() {
    let [first, second] = [node(0), node(0)];
    first.next.set(Some(second));
    second.next.set(Some(first));
    second.payload.set(Value::object(watched(1)));
}

#[test]
fn cycles_are_counted_once_and_can_be_kept() {
    heap::keep_cycles(true);
    apart(|| (0..100).for_each(|_| drop_cycle()));
    apart(|| (0..100).for_each(|_| _ = watched(2)));
    churn(2);
    heap::collect();
    let mut ids = Vec::new();
    heap::finalise_pending(|object| ids.push(unwrap(object)));
    assert!(ids.len() >= 100 - STALE && ids.iter().all(|&id| id == 2));
    let count = || heap::collect_and_finalise(Some(|object| object.is::<Node>()), drop);
    assert!((300 - 3 * STALE..=300).contains(&count()));
    assert!(count() <= 3 * STALE);
}

#[test]
fn a_question_counts_only_the_resources_that_it_names() {
    let files = [open(0, WRITER, 7), open(1, WRITER, 8), open(2, READER, 7)];
    let (writers, both) = (Resources::of(&[WRITER]), Resources::of(&[WRITER, READER]));
    for _ in 0..2 {
        let questions =
            [writers, writers.with_key(7), both.with_key(7), writers.except(files[0]), Resources::ALL];
        assert_eq!(questions.map(Resources::count), [2, 1, 2, 1, 3]);
        (0..20).for_each(|_| _ = both.release(Effort::Early, Resource::close));
        assert!(!Resource::any_is_new());
    }
    files.into_iter().for_each(Resource::close);
    let collections = stats().collections;
    assert!(!Resources::ALL.release(Effort::Urgent, Resource::close));
    assert_eq!(stats().collections, collections);
}

#[test]
fn early_looks_find_resources_that_survived_some_and_need_no_major_collection() {
    let ballast = Root::new(Array::<Value>::new(200_000));
    (0..200_000).for_each(|id| ballast.get().set(id, wrap(id as i64)));
    heap::collect();
    let (before, held) = (stats(), Array::<Value>::new(4));
    for round in 0..20_000 {
        apart(|| held.set(round % 4, open(0, WRITER, 0)));
        Resources::ALL.release(Effort::Early, Resource::close);
    }
    assert!(Resources::ALL.count() <= 4 + STALE);
    assert_eq!(stats().major_collections, before.major_collections);
    assert!(stats().live_bytes < before.live_bytes + 50_000);
}

#[test]
fn futile_full_looks_back_off_but_urgent_ones_do_not() {
    let held = Vector::new();
    apart(|| (0..20).for_each(|id| held.push(open(id, WRITER, 0))));
    assert!(!(0..100_000).any(|_| Resources::ALL.release(Effort::Full, Resource::close)));
    assert!(stats().major_collections < 10_000);
    apart(|| while held.pop().is_some() {});
    assert!(Resources::ALL.release(Effort::Urgent, Resource::close));
}

#[test]
fn a_finaliser_may_drop_a_resource_or_look_for_its_own() {
    let held = Vector::new();
    apart(|| (0..20).for_each(|_| held.push(open(1, WRITER, 0))));
    apart(|| (0..20).for_each(|_| _ = watched(0)));
    let ids = RefCell::new(Vec::new());
    let close = |file| {
        ids.borrow_mut().push(unwrap(file));
        Resource::close(file);
    };
    Resources::of(&[WRITER]).release(Effort::Full, |object| {
        if unwrap(object) == 0 && held.pop().is_some() {
            apart(|| (0..20).for_each(|_| _ = open(2, READER, 0)));
            assert!(Resources::of(&[READER]).release(Effort::Early, close));
        } else {
            close(object);
        }
    });
    assert!(Resources::of(&[WRITER]).count() <= STALE && !ids.borrow().contains(&0));
}

#[test]
fn a_look_may_follow_finalisers_that_store_large_objects() {
    let kept = Array::<Value>::new(1);
    for _ in 0..200 {
        apart(|| (0..4).for_each(|_| _ = watched(0)));
        let file = open(1, WRITER, 0);
        Resources::ALL.release(Effort::Early, |_| kept.set(0, Value::object(Array::filled(5000, wrap(7)))));
        Resource::close(file);
    }
    assert_eq!(unwrap(kept.get(0).downcast::<Array<Value>>().unwrap().get(4999)), 7);
    heap::collect();
    assert!(stats().live_bytes < 1 << 20);
}

#[test]
fn looks_lose_no_object_that_is_in_use() {
    fn shuffle(random: &mut crate::Random) {
        let (cells, root) = (Array::<Value>::new(3000), Root::new(wrap(0)));
        let (mut model, mut rooted) = (vec![None; 3000], 0);
        for id in 0..6000 {
            let (from, to) = (random.below(40) * 70, random.below(40) * 70);
            match random.below(6) {
                0 => {
                    cells.set(to, cells.get(from));
                    model[to] = model[from];
                }
                1 => {
                    cells.set(to, open(id, WRITER, 0));
                    model[to] = Some(id);
                }
                2 => {
                    root.set(wrap(id));
                    rooted = id;
                }
                3 => _ = Resources::ALL.release(Effort::Early, Resource::close),
                _ => {
                    if let Some(node) = cells.get(from).downcast::<Node>() {
                        let parts = Array::<Value>::new(1 + random.below(2) * 2000);
                        parts.set(0, Value::object(intern(node.id.to_string())));
                        node.payload.set(Value::object(parts));
                    }
                }
            }
            assert_eq!(unwrap(root.get()), rooted);
            for (node, id) in [from, to].map(|index| (cells.get(index).downcast::<Node>(), model[index])) {
                assert_eq!(node.map(|node| node.id), id);
                if let Some(parts) = node.and_then(|node| node.payload.get().downcast::<Array<Value>>()) {
                    assert_eq!(parts.get(0), Value::object(intern(id.unwrap().to_string())));
                }
            }
        }
    }
    under_stress(shuffle);
    shuffle(&mut crate::Random(1));
}
