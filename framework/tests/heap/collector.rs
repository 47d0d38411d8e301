//! What is kept, what is freed, and how much memory that takes.

use std::sync::Arc;

use tracewright::heap::collect;
use tracewright::heap::{self, stats};
use tracewright::{Array, Gc, Native, Object, Root, Str, Value, Vector, Weak, WeakList, new};

use crate::{Node, churn, node, unwrap, wrap};

const MEGABYTE: usize = 1 << 20;

fn chain(length: i64) -> Option<Gc<Node>> {
    (0..length).fold(None, |next, id| Some(new!(Node { id, next, payload: Value::EMPTY })))
}

#[test]
fn a_list_a_million_deep_survives() {
    let list = chain(1_000_000);
    collect();
    churn(2);
    assert!(std::iter::successors(list, |node| node.next.get()).map(|node| node.id).eq((0..1_000_000).rev()));
}

#[test]
fn objects_that_escape_briefly_take_little_memory() {
    let ring = Array::<Value>::new(1000);
    for id in 0..20_000_000 {
        ring.set(id % 1000, wrap(id as i64));
    }
    assert!(stats().footprint < 20 * MEGABYTE, "{:?}", stats());
}

#[test]
fn freed_memory_goes_back_to_the_system() {
    let nodes: Gc<Vector<Value>> = (0..2_000_000).map(wrap).collect();
    assert!(stats().footprint > 60 * MEGABYTE);
    nodes.buffer().truncate(0);
    nodes.clear();
    collect();
    assert!(stats().footprint < 40 * MEGABYTE, "{:?}", stats());
    assert_eq!(chain(1_000_000).unwrap().id, 999_999);
}

#[test]
fn roots_keep_values_in_rust_memory_alive() {
    heap::set_stress(1);
    let mut roots: Vec<_> = (0..1000).map(|id| Root::new(wrap(id))).collect();
    roots.retain(|root| unwrap(root.get()) % 3 == 1);
    churn(5);
    collect();
    assert!(roots.iter().map(|root| unwrap(root.get())).eq((1..1000).step_by(3)));
}

#[test]
fn a_slice_keeps_its_string_alive() {
    heap::set_stress(2);
    for length in [8, 40, 100_000] {
        let string = Str::new(&vec![b'x'; length]);
        let tail = std::hint::black_box(&string.as_bytes()[length - 3..]);
        collect();
        assert_eq!(tail, b"xxx");
    }
}

#[test]
fn weak_references_are_cleared_when_targets_die() {
    let kept: Gc<Vector<Value>> = (0..1000).map(wrap).collect();
    let to_kept: Gc<Vector<Gc<Weak>>> = kept.iter().map(Weak::new).collect();
    let to_garbage: Gc<Vector<Gc<Weak>>> = (0..1000).map(|id| Weak::new(wrap(id))).collect();
    let alive = |weaks: Gc<Vector<Gc<Weak>>>| weaks.iter().filter(|weak| !weak.get().is_empty()).count();
    churn(1);
    assert!(alive(to_garbage) < 20);
    collect();
    assert!(to_kept.iter().map(|weak| weak.get()).eq(kept.iter()));
    kept.buffer().truncate(0);
    collect();
    assert!(alive(to_kept) < 20);
}

#[test]
fn a_weak_list_stays_small() {
    let (list, kept, removed) = (WeakList::new(), wrap(-5), wrap(-6));
    list.push(kept);
    list.push(removed);
    list.remove(removed);
    for id in 0..100_000 {
        list.push(wrap(id));
        if id % 1000 == 999 {
            collect();
        }
    }
    assert!(stats().live_bytes < 100_000);
    assert!(
        list.iter().next() == Some(kept)
            && list.iter().count() < 20
            && list.iter().all(|value| value != removed)
    );
}

#[derive(Object)]
struct Owner {
    _count: Native<Arc<()>>,
    _root: Native<Root<Value>>,
}

fn own(count: &Arc<()>) -> Gc<Owner> {
    new!(Owner { _count: count.clone(), _root: Root::new(wrap(0)) })
}

#[test]
fn native_fields_are_dropped_once_dead_or_at_thread_exit() {
    let count = Arc::new(());
    let shared = count.clone();
    let thread = std::thread::spawn(move || {
        let kept: Gc<Vector<Gc<Owner>>> = (0..100).map(|_| own(&shared)).collect();
        (0..1000).for_each(|_| _ = own(&shared));
        churn(1);
        assert!((102..120).contains(&Arc::strong_count(&shared)));
        heap::keep_alive(kept);
    });
    thread.join().unwrap();
    assert_eq!(Arc::strong_count(&count), 1);
}

#[test]
fn external_memory_drives_collections() {
    let count = Arc::new(());
    for _ in 0..1000 {
        own(&count);
        heap::note_external(10 * MEGABYTE);
        assert!(Arc::strong_count(&count) < 20);
    }
}

#[test]
fn external_memory_that_is_freed_young_brings_no_major_collection() {
    let before = stats();
    for _ in 0..100 {
        drop(heap::External::new(2 * MEGABYTE));
        heap::safepoint();
    }
    assert!(stats().collections > before.collections);
    assert_eq!(stats().major_collections, before.major_collections);
}

#[test]
fn endless_growth_is_reported_and_can_be_recovered_from() {
    heap::set_limit(32 * MEGABYTE);
    heap::collect_before_refusing();
    let chains = Array::<Option<Gc<Node>>>::new(1000);
    let mut count = 0;
    while !heap::take_out_of_memory() {
        chains.set(count, chain(2000));
        count += 1;
    }
    assert!((400..600).contains(&count), "{count}");
    assert!(Array::<u8>::try_new(8 * MEGABYTE).is_err());
    chains.fill(0..1000, None);
    assert!(Array::<u8>::try_new(8 * MEGABYTE).is_ok());
    churn(50);
    assert!(!heap::take_out_of_memory());
}

#[test]
fn stress_collects_often_but_not_for_ever() {
    heap::set_stress(3);
    (0..1000).for_each(|id| _ = std::hint::black_box(node(id)));
    assert!(stats().collections > 50 && stats().major_collections > 0, "{:?}", stats());
    (0..3_000_000).for_each(|id| _ = std::hint::black_box(node(id)));
    assert!(stats().collections < 60_000, "{:?}", stats());
}

/// Runs again in a child process, since the limit would hold for every other test too.
#[test]
fn a_limit_on_address_space_ends_growth_in_an_error() {
    const NAME: &str = "collector::a_limit_on_address_space_ends_growth_in_an_error";
    if std::env::var_os("HEAP_LIMITED").is_none() {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", r#"ulimit -v 400000 && exec "$0" --exact "$1""#]);
        let output =
            shell.arg(std::env::current_exe().unwrap()).arg(NAME).env("HEAP_LIMITED", "1").output().unwrap();
        return assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
    }
    let chains = Vector::new();
    while !heap::take_out_of_memory() {
        chains.push(chain(1000));
    }
    assert!(stats().footprint > 100 * MEGABYTE);
    assert!(Array::<u8>::try_new(50 * MEGABYTE).is_err());
    chains.buffer().truncate(0);
    // The refusal has asked for a full collection.
    heap::safepoint();
    assert!(Array::<u8>::try_new(50 * MEGABYTE).is_ok());
}
