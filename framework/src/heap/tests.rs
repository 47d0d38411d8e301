//! What compiled code and the rest of the framework rely on, which the public API cannot reach.

use std::cell::Cell;

use super::size_class::{MAX_SMALL_SIZE, SIZES};
use super::*;
use crate::{Object, new};

#[derive(Object)]
struct Pair {
    left: Gc<Str>,
    right: Mut<Option<Gc<Pair>>>,
}

/// Addresses in a `Vec`, where the collector does not see them.
fn unreachable_pairs() -> Vec<usize> {
    (0..100).map(|_| Gc::address(new!(Pair { left: Str::new(b"left"), right: None }))).collect()
}

thread_local!(static WORDS: Cell<Vec<usize>> = const { Cell::new(Vec::new()) });

fn report_words(_: &crate::vm::StackState, marker: &mut Marker) {
    WORDS.take().into_iter().for_each(|word| marker.conservative(word as u64));
}

#[test]
fn each_size_gets_the_smallest_class_that_fits() {
    for bytes in 8..=MAX_SMALL_SIZE {
        let (index, size) = size_class(bytes).unwrap();
        assert!(
            size == SIZES[index]
                && size >= bytes
                && size % 8 == 0
                && (index == 0 || SIZES[index - 1] < bytes)
        );
    }
    assert_eq!(size_class(MAX_SMALL_SIZE + 1), None);
}

#[test]
fn every_byte_of_an_object_leads_to_it() {
    for bytes in SIZES.into_iter().chain([100_000]) {
        for _ in 0..block::BLOCK_SIZE.div_ceil(bytes) {
            let object = allocate(Array::<u8>::header(), bytes) as usize;
            assert_eq!([object, object + bytes - 1].map(object_containing), [Some(object); 2]);
        }
    }
}

#[test]
fn a_header_alone_makes_an_object() {
    set_stress(0);
    let objects = [allocate(Pair::header(), 24), allocate(Buffer::<Value>::header(), 100_000)];
    std::hint::black_box(&objects);
    collect();
    assert!(objects.iter().all(|&object| object_containing(object as usize).is_some()));
}

#[test]
fn words_inside_or_just_past_objects_keep_them_alive() {
    set_waiting_source(report_words);
    for offset in [0, 13, 24] {
        let pairs = unreachable_pairs();
        WORDS.set(pairs.iter().step_by(3).map(|pair| pair + offset).collect());
        collect();
        assert!(pairs.iter().step_by(3).all(|&pair| object_containing(pair) == Some(pair)));
    }
}

#[test]
fn a_word_does_not_bring_a_dead_object_back() {
    set_waiting_source(report_words);
    let neighbour = Root::new(new!(Pair { left: Str::new(b""), right: None }));
    let mut pairs = unreachable_pairs();
    collect();
    pairs.retain(|&pair| object_containing(pair).is_none());
    assert!(pairs.len() > 80);
    WORDS.set(pairs.clone());
    collect();
    assert!(pairs.iter().all(|&pair| object_containing(pair).is_none()));
    assert!(neighbour.get().left.is_empty());
}

type Link = Option<Gc<Pair>>;

/// Moves old objects among old holders. No young object is stored, so only a major collection needs the barrier.
fn shuffle_old_objects(store: fn(&Mut<Link>, Link)) {
    let pair = |right| new!(Pair { left: Str::new(b"left"), right });
    let holders = Frozen::from_fn(500, |_| pair(Some(pair(None))));
    collect();
    set_stress(5);
    for round in 0..100_000 {
        let [first, second] = [round * 7, round * 13 + 1].map(|index| holders.get(index % holders.len()));
        let moved = first.right.get();
        store(&first.right, second.right.get());
        store(&second.right, moved);
        std::hint::black_box(pair(None));
        safepoint();
    }
    assert!(
        stats().steps > 100 && holders.iter().all(|it| it.right.get().unwrap().left.as_bytes() == b"left")
    );
}

#[test]
fn the_barrier_shows_a_major_collection_what_has_moved() {
    shuffle_old_objects(Mut::set);
}

#[test]
#[should_panic = "has missed the write barrier"]
fn stress_finds_a_store_with_no_barrier() {
    // SAFETY: a `Mut` is a cell. The heap's check panics before anything that this has hidden is freed.
    shuffle_old_objects(|field, value| unsafe { &*std::ptr::from_ref(field).cast::<Cell<_>>() }.set(value));
}

thread_local!(static IDLE: Cell<(usize, u64)> = const { Cell::new((0, 0)) });

#[inline(never)]
fn watched_pairs(words: &mut [usize; 100]) -> Gc<Frozen<Gc<Weak>>> {
    Frozen::from_fn(words.len(), |index| {
        let pair = new!(Pair { left: Str::new(b"left"), right: None });
        words[index] = Gc::address(pair);
        finalise_later(Value::object(pair));
        Weak::new(Value::object(pair))
    })
}

#[test]
fn idle_words_keep_memory_but_delay_no_finaliser() {
    set_stress(1);
    let mut words = [0; 100];
    let weaks = watched_pairs(&mut words);
    IDLE.set((std::hint::black_box(&words).as_ptr() as usize, words[50] as u64));
    set_exact_source(|_| {
        let (start, word) = IDLE.get();
        Exact { idle: vec![start + 400..start + 800, start..start + 480], words: vec![word] }
    });
    collect();
    assert!(weaks.iter().all(|weak| !weak.get().is_empty()));
    let mut count = 0;
    collect_and_finalise(None, |_| count += 1);
    assert!((90..100).contains(&count) && !weaks.get(50).get().is_empty(), "{count}");
    assert_eq!(weaks.iter().filter(|weak| weak.get().is_empty()).count(), count);
    assert!(std::hint::black_box(&words).iter().all(|&pair| object_containing(pair) == Some(pair)));
}
