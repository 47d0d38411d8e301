//! The heap and its containers, through the public API. Each test has a thread, and so a heap, of its own.

#![forbid(unsafe_code)]

mod arrays;
mod collector;
mod lifetimes;
mod model;
mod sort;
mod steps;
mod table;
mod values;

use tracewright::{Gc, Mut, Object, Value, new};

#[derive(Object)]
#[object(family = 20)]
struct Node {
    id: i64,
    next: Mut<Option<Gc<Node>>>,
    payload: Mut<Value>,
}

/// It is a safepoint, so that tests which make many nodes are collected along the way.
fn node(id: i64) -> Gc<Node> {
    tracewright::heap::safepoint();
    new!(Node { id, next: None, payload: Value::EMPTY })
}

/// A number in an object of its own, which is lost if the collector misses it.
fn wrap(id: i64) -> Value {
    Value::object(node(id))
}

fn unwrap(value: Value) -> i64 {
    value.downcast::<Node>().expect("a node").id
}

/// Makes garbage until `count` more collections have run.
fn churn(count: u64) {
    let end = tracewright::heap::stats().collections + count;
    while tracewright::heap::stats().collections < end {
        std::hint::black_box(node(-1));
    }
}

/// The seeds of the randomised tests. `HEAP_SEEDS=1000` runs more of them.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("HEAP_SEEDS").map_or(4, |count| count.parse().expect("HEAP_SEEDS is a number"))
}

/// Runs `test` for each seed, on a new heap under stress.
fn under_stress(test: fn(&mut Random)) {
    for seed in seeds() {
        let thread = std::thread::Builder::new().name(format!("seed {seed}")).spawn(move || {
            tracewright::heap::set_stress(seed);
            test(&mut Random(seed));
        });
        thread.unwrap().join().unwrap();
    }
}

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    fn range_in(&mut self, length: usize) -> std::ops::Range<usize> {
        let start = self.below(length + 1);
        start..start + self.below(length - start + 1)
    }
}
