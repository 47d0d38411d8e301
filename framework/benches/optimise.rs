//! The optimiser's time for each recorded operation, on loops and bridges of growing length.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use std::fmt::Write;
use tracewright_jit::ir::Trace;
use tracewright_jit::mock::Mock;
use tracewright_jit::opt::{Passes, optimise};
use tracewright_jit::text;

const SLOTS: usize = 12;

/// What an interpreter records for so many statements like `x = Box(x + self.items[i]).value`.
fn recorded(statements: usize, target: u32) -> Trace {
    let mut slots: Vec<String> = (0..SLOTS).map(|slot| format!("s{slot}")).collect();
    let mut text: String = slots.iter().fold("entry @0\n".into(), |text, slot| text + slot + " = input\n");
    for n in 0..statements {
        let (slot, state) = (2 + n % (SLOTS - 2), slots.join(", "));
        let (old, alias) = (&slots[slot], 10 + n % 4);
        _ = write!(
            text,
            "guard_kind s0, 16 -> e{n} = {n}[{state}]
            map{n} = load s0, ref+8#1
            known{n} = eq map{n}, 0x1004
            guard known{n} -> e{n}
            unused{n} = load s0, const ref+16#2
            items{n} = load s0, ref+24#{alias}
            guard_kind items{n}, 17 -> e{n}
            guard_kind s1, int -> e{n}
            base{n} = unbox_int s1
            index{n} = add_checked base{n}, {n} -> e{n}
            length{n} = load items{n}, const i64+8#3
            inside{n} = ult index{n}, length{n}
            guard inside{n} -> e{n}
            item{n} = load_item items{n}, index{n}, i64+16#4
            boxed{n} = box_int item{n}
            guard_kind boxed{n}, int -> f{n} = {n}[{state}, boxed{n}]
            guard_kind {old}, int -> f{n}
            left{n} = unbox_int {old}
            right{n} = unbox_int boxed{n}
            sum{n} = add_checked left{n}, right{n} -> f{n}
            result{n} = box_int sum{n}
            holder{n} = new shape(18, 16)
            store holder{n}, result{n}, ref+8#5
            guard_kind holder{n}, 18 -> {n}[{state}, holder{n}]
            value{n} = load holder{n}, ref+8#5
            "
        );
        slots[slot] = format!("value{n}");
    }
    let state = slots.join(", ");
    text::parse(&format!("{text}poll -> [{state}]\njump @{target}({state})"))
        .expect("the trace is well formed")
}

fn optimising(criterion: &mut Criterion) {
    let mock = Mock::new();
    let mut group = criterion.benchmark_group("optimise");
    for (name, target) in [("loop", 0), ("bridge", 1)] {
        for statements in [4, 40, 400] {
            let trace = recorded(statements, target);
            group.throughput(Throughput::Elements(trace.ops.len() as u64));
            group.bench_function(BenchmarkId::new(name, trace.ops.len()), |bencher| {
                // SAFETY: none of the trace's constants is a pointer, and it has no calls.
                bencher.iter(|| unsafe { optimise(&trace, Passes::ALL, &mock.runtime(), &mut |_| ()) });
            });
        }
    }
}

criterion_group!(benches, optimising);
criterion_main!(benches);
