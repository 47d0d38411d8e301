//! The time from an optimised trace to installed machine code, system calls included, on both back ends.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use tracewright_aarch64::AArch64;
use tracewright_jit::backend::{Attach, CodeId};
use tracewright_jit::ir::Trace;
use tracewright_jit::mock::Mock;
use tracewright_jit::{Backend, text};
use tracewright_x86_64::X86_64;

/// A loop of so many steps, each of which reads, checks, adds, boxes and writes, with eight values at its exits.
fn looping(steps: usize) -> Trace {
    let mut source = "entry @0\no = input\nn = input\nlabel n\ns0 = param\npoll -> [o, s0]\n".to_owned();
    for step in 0..steps {
        let recent: Vec<_> = (step.saturating_sub(6)..=step).map(|each| format!("s{each}")).collect();
        source += &format!(
            "v{step} = load o, ref+{offset}#{step}
             guard_kind v{step}, int -> e{step} = [o, {recent}]
             u{step} = unbox_int v{step}
             t{step} = lt u{step}, n
             guard t{step} -> e{step}
             s{next} = add_checked s{step}, u{step} -> e{step}
             b{step} = box_int s{next}
             store o, b{step}, ref+{offset}#{step}\n",
            offset = 8 + step % 40 * 8,
            recent = recent.join(", "),
            next = step + 1,
        );
    }
    text::parse(&format!("{source}repeat s{steps}")).expect("the text is a trace")
}

fn assemble(criterion: &mut Criterion) {
    let mock = Mock::new();
    let backends: [(&str, &dyn Backend); 2] = [
        ("x86-64", &X86_64::new(mock.runtime()).expect("executable memory")),
        ("aarch64", &AArch64::new(mock.runtime()).expect("executable memory")),
    ];
    let mut group = criterion.benchmark_group("assemble");
    for (name, backend) in backends {
        backend.new_target(2);
        for trace in [looping(10), looping(250)] {
            group.throughput(Throughput::Elements(trace.ops.len() as u64));
            group.bench_function(format!("{name}/{} operations", trace.ops.len()), |bencher| {
                bencher.iter(|| {
                    let bytes = backend.compile(CodeId(0), &trace, Attach::Entry { keep_alive: 0 });
                    backend.free(CodeId(0));
                    bytes.expect("the trace compiles")
                });
            });
        }
    }
    group.finish();
}

criterion_group!(benches, assemble);
criterion_main!(benches);
