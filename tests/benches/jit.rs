//! The costs of recording, optimising and deoptimising, on the register machine.
//!
//! Traces run in the evaluator where that keeps assembling out of a figure.

use std::time::{Duration, Instant};

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use tracewright::testing::run_with;
use tracewright_tests::register_vm::{assemble, call_main};

/// The instructions that one round of [`long_loop`] runs.
const INSTRUCTIONS: u64 = 6 * 50 + 3;

fn long_loop() -> String {
    let body = "pair p i one; left x p; mul x x x; add sum sum x; mod sum sum big; set p 0;".repeat(50);
    format!(
        "def main n; set i 0; set one 1; set sum 0; set big 1000003
         top:; unless i < n end; {body} add i i one; jump top; end:; return sum"
    )
}

/// The time that `count` fresh copies of the loop take to get their traces, and the part of it spent compiling.
fn trace_copies(count: u64) -> (Duration, Duration) {
    let source = long_loop();
    // The first round is interpreted, and the second recorded.
    let (time, stats) = run_with("threshold=1,bridge-threshold=1000,backend=eval", || {
        let trace = |_| {
            let (program, start) = (assemble(&source), Instant::now());
            call_main(program, 2).expect("the loop throws nothing");
            start.elapsed()
        };
        (0..count).map(trace).sum()
    });
    assert!(stats.loops >= count);
    (time, stats.compile_time)
}

fn tracing(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("trace");
    group.throughput(Throughput::Elements(INSTRUCTIONS));
    group.bench_function("record", |bencher| {
        bencher.iter_custom(|count| {
            let (total, compiling) = trace_copies(count);
            total - compiling
        });
    });
    group.bench_function("optimise", |bencher| bencher.iter_custom(|count| trace_copies(count).1));
}

/// A loop in which, after the first rounds, a guard `depth` calls down always fails.
fn failing_loop(depth: usize) -> String {
    let caller = |level| format!("def f{level} i; pair p i i; call x f{} i; left y p; return x;", level - 1);
    format!(
        "def main n; set i 0; set one 1; top:; unless i < n end; call x f{} i; add i i one; jump top; end:; return i
         def f0 i; set limit 100; unless i < limit late; return i; late:; return limit; {}",
        depth - 1,
        (1..depth).map(caller).collect::<String>()
    )
}

fn deoptimising(criterion: &mut Criterion) {
    for depth in [1, 4] {
        let source = failing_loop(depth);
        criterion.bench_function(&format!("deoptimise/{depth} calls deep"), |bencher| {
            bencher.iter_custom(|count| {
                let (time, stats) = run_with("threshold=20,bridge-threshold=1000000000", || {
                    let (program, start) = (assemble(&source), Instant::now());
                    call_main(program, 100 + count as i64).expect("the loop throws nothing");
                    start.elapsed()
                });
                assert!(stats.deopts >= count);
                time - stats.compile_time
            });
        });
    }
}

criterion_group!(benches, tracing, deoptimising);
criterion_main!(benches);
