//! The cost of allocation, with collection included, under several patterns of survival; and of the containers.

use std::convert::Infallible;
use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use tracewright::heap::{self, Effort, Resource, Resources};
use tracewright::{Array, Buffer, Entry, Frozen, Gc, Object, Root, Table, Value, Weak, new, sort};

#[derive(Object)]
struct Tree {
    left: Option<Gc<Tree>>,
    right: Option<Gc<Tree>>,
}

fn tree(depth: u32) -> Gc<Tree> {
    heap::safepoint();
    match depth {
        0 => new!(Tree { left: None, right: None }),
        _ => new!(Tree { left: Some(tree(depth - 1)), right: Some(tree(depth - 1)) }),
    }
}

/// A different large number for each `index`.
fn scatter(index: usize) -> usize {
    let product = index.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (product ^ product >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 8
}

/// Each case handles about this many objects or items.
const COUNT: usize = 1 << 17;

fn allocate(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("allocate");
    group.throughput(Throughput::Elements(COUNT as u64));
    group.bench_function("short-lived", |bencher| {
        bencher.iter(|| (0..COUNT).for_each(|_| _ = black_box(tree(0))));
    });
    group.bench_function("binary trees", |bencher| bencher.iter(|| tree(COUNT.ilog2() - 1)));
    group.bench_function("1% scattered survivors", |bencher| {
        let (survivors, mut total) = (Array::<Option<Gc<Tree>>>::new(COUNT), 0);
        bencher.iter(|| {
            for _ in 0..COUNT / 100 {
                (0..99).for_each(|_| _ = black_box(tree(0)));
                total += 1;
                survivors.set(scatter(total) % COUNT, Some(tree(0)));
            }
        });
    });
    group.bench_function("items of 16 KB arrays", |bencher| {
        bencher.iter(|| {
            (0..COUNT / 2048).for_each(|_| {
                heap::safepoint();
                black_box(Array::<Value>::new(2048));
            })
        });
    });
    group.finish();
}

fn containers(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("containers");
    group.throughput(Throughput::Elements(COUNT as u64));
    let fill = || {
        heap::safepoint();
        let table = Table::new();
        for key in (0..COUNT).map(|index| scatter(index) as i64) {
            let entry = table.entry(key as u64, Value::int(key), |_| Ok::<_, Infallible>(false));
            if let Ok(Entry::Vacant(vacant)) = entry {
                vacant.insert(Value::int(key), Value::int(0)).unwrap();
            }
        }
        table
    };
    group.bench_function("table insert", |bencher| bencher.iter(fill));
    group.bench_function("table find", |bencher| {
        let table = fill();
        let find = |key: usize| table.find_identical(key as u64, Value::int(key as i64));
        bencher.iter(|| (0..COUNT).map(scatter).filter_map(find).count());
    });
    group.bench_function("sort", |bencher| {
        let numbers: Vec<_> = (0..COUNT).map(scatter).collect();
        bencher.iter(|| {
            heap::safepoint();
            sort(Buffer::from_slice(&numbers), |a, b| Ok::<_, Infallible>(a < b))
        });
    });
    group.finish();
}

/// Opening a resource, dropping it and looking for it, beside a million old objects, weak references and roots.
fn resources(criterion: &mut Criterion) {
    let old = Root::new(tree(19));
    let weaks = Root::new(Frozen::from_fn(1 << 20, |_| Weak::new(Value::object(old.get()))));
    let _roots = vec![weaks; 1 << 20];
    heap::collect();
    criterion.bench_function("early look", |bencher| {
        bencher.iter(|| {
            open_and_drop();
            Resources::ALL.release(Effort::Early, Resource::close)
        });
    });
}

#[inline(never)]
fn open_and_drop() {
    let file = Value::object(tree(3));
    heap::finalise_later(file);
    Resource::open(file, 0, 0);
}

criterion_group!(benches, allocate, containers, resources);
criterion_main!(benches);
