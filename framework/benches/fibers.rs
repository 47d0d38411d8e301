//! The cost of a switch of fibers, and of starting one that ends or is dropped.

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use tracewright::{Fiber, Value, heap};

fn echo(_: Value, mut value: Value) -> Value {
    while let Ok(next) = Fiber::suspend(value) {
        value = next;
    }
    value
}

fn fibers(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("fibers");
    let fiber = Fiber::new(echo, Value::EMPTY);
    group.throughput(Throughput::Elements(2));
    group.bench_function("two switches", |bencher| bencher.iter(|| fiber.resume(black_box(Value::int(1)))));
    group.throughput(Throughput::Elements(1));
    group.bench_function("start and end", |bencher| {
        bencher.iter(|| {
            heap::safepoint();
            Fiber::new(|_, value| value, Value::EMPTY).resume(black_box(Value::int(1)))
        })
    });
    group.bench_function("start and drop", |bencher| {
        bencher.iter(|| {
            heap::safepoint();
            heap::finalise_pending(drop);
            Fiber::new(echo, Value::EMPTY).resume(black_box(Value::int(1)))
        })
    });
}

criterion_group!(benches, fibers);
criterion_main!(benches);
