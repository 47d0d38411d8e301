//! The memory that code lives in, and traces that outgrow short branches and offsets.

use crate::world::{Constructor, KEEP_ALIVE, World, compare, lines, names, parsed};
use tracewright_jit::backend::{Attach, CompileError};
use tracewright_jit::ir::{Detail, Op, Opcode, Trace};

const COUNTING: &str = "n = input\nguard n -> [n]\nm = add n, 1\nfinish m";

/// Code that is made and freed over and over stays in the same memory, and each new use of it works.
pub fn freed_code_is_reused(constructor: Constructor) {
    let world = World::new(constructor);
    let mut addresses = Vec::new();
    for round in 0..200 {
        let target = world.backend.new_target(1);
        let code = world.define(target, COUNTING);
        let bridge =
            world.bridge(world.run(target, &[0], 1).failed().0, &format!("n = input\nfinish {round}"));
        assert_eq!([world.call(target, &[0]), world.call(target, &[8])], [round, 9]);
        addresses.push((target, world.backend.machine_code(code).expect("there is machine code").0));
        [[code, bridge], [bridge, code]][round as usize % 2]
            .into_iter()
            .for_each(|code| world.backend.free(code));
        world.backend.free_target(target);
        assert_eq!(world.backend.machine_code(code), None);
    }
    assert!(addresses.iter().all(|each| *each == addresses[0]), "{addresses:x?}");
}

/// The system's own account of the page that holds a patched trace.
pub fn code_is_never_writable(constructor: Constructor) {
    let world = World::new(constructor);
    let target = world.backend.new_target(1);
    let code = world.define(target, COUNTING);
    world.bridge(world.run(target, &[0], 1).failed().0, "n = input\nfinish 0");
    let (address, _) = world.backend.machine_code(code).expect("there is machine code");
    let maps = std::fs::read_to_string("/proc/self/maps").expect("Linux lists a process's mappings");
    let access = maps.lines().find_map(|line| {
        let mut columns = line.split(['-', ' ']).map(|column| usize::from_str_radix(column, 16).ok());
        (columns.next()??..columns.next()??).contains(&address).then(|| line.split(' ').nth(1))?
    });
    assert!(access.is_some_and(|access| access.starts_with("r-")), "{access:?}");
}

/// Steps that each have a guard, slow paths and a large constant. Step `k` fails for an input of `k`.
fn long_run(steps: usize) -> String {
    lines(steps, |k| {
        format!(
            "t{k} = ne n, {k}\nguard t{k} -> [n, s{k}]\nx{k} = xor s{k}, {}\nv{k} = box_int x{k}\ns{} = unbox_int v{k}",
            (k as i64).wrapping_mul(0x1234_5678_9ABC_DEF1),
            k + 1
        )
    })
}

const STEPS: usize = 12_000;

/// A loop of more than a megabyte, with exits and bridges at its start, in its middle and at its end.
pub fn huge_trace(constructor: Constructor) {
    compare(constructor, |world| {
        let target = world.backend.new_target(1);
        let text = format!(
            "first = input\nlabel first, 1\nn = param\ns0 = param\n{}m = sub n, {STEPS}\nrepeat m, s{STEPS}",
            long_run(STEPS)
        );
        let code = world.define(target, &text);
        assert!(world.backend.machine_code(code).is_none_or(|(_, bytes)| bytes.len() > 1 << 20));
        for step in [0, STEPS as u64 / 2, STEPS as u64 - 1] {
            let (guard, words) = world.run(target, &[2 * STEPS as u64 + step], 1).failed();
            world.bridge(guard, "n = input\ns = input\nfinish n, s");
            assert_eq!(world.run(target, &[2 * STEPS as u64 + step], 2).finished(), words);
            world.see("exit", (guard, words));
        }
    });
}

/// A bridge that lies more than a megabyte from its guard, and goes back to its root.
pub fn far_bridge(constructor: Constructor) {
    compare(constructor, |world| {
        let target = world.backend.new_target(1);
        let code = world.define(target, "n = input\nt = lt n, 10\nguard_not t -> [n]\nfinish n");
        world.function(&format!("n = input\ns0 = input\n{}finish s{STEPS}", long_run(STEPS)));
        let bridge = world.bridge(
            world.run(target, &[0], 1).failed().0,
            &format!("n = input\nm = add n, 3\nr = call_trace @{0}(m)\ns = add r, 1\njump @{0}(s)", target.0),
        );
        let [near, far] = [code, bridge].map(|code| world.backend.machine_code(code));
        assert!(near.zip(far).is_none_or(|(near, far)| far.0 - near.0 > 1 << 20));
        assert_eq!(world.call(target, &[0]), 16);
    });
}

/// More than 32 KB of slots, read by operations, by an exit and by a bridge that adds a pack.
pub fn large_spills(constructor: Constructor) {
    const COUNT: usize = 2600;
    compare(constructor, |world| {
        let target = world.function(&format!(
            "s0 = input\n{}{}guard_not s{COUNT} -> [{}, {}]\nfinish 0",
            lines(COUNT, |k| format!("w{k} = mul s0, {k}\nf{k} = int_to_float w{k}")),
            lines(COUNT, |k| format!(
                "g{k} = float_to_int f{k}\nh{k} = add g{k}, w{k}\ns{} = add s{k}, h{k}",
                k + 1
            )),
            names("w", 0..COUNT),
            names("f", 0..COUNT),
        ));
        let (guard, words) = world.run(target, &[3], 1).failed();
        assert_eq!(
            words,
            (0..COUNT as u64).flat_map(|k| [3 * k, (3.0 * k as f64).to_bits()]).collect::<Vec<_>>()
        );
        world.bridge(
            guard,
            &format!(
                "callee f {} anything\n{}p = pack {}\nr = call f(p, {COUNT})\nx = float_to_int f{}\nfinish r, x",
                crate::control::mix_pack as *const () as usize,
                lines(COUNT, |k| format!("w{k} = input\nf{k} = input float")),
                names("w", 0..COUNT),
                COUNT - 1
            ),
        );
        world.see("bridge", world.run(target, &[3], 2).finished());
    });
}

/// A frame that could reach past the stack's guard page is refused, and the back end goes on working.
pub fn oversized_frame(constructor: Constructor) {
    compare(constructor, |world| {
        let target = world.backend.new_target(1);
        let mut trace = Trace { entry: Some(target), ..parsed("a = input") };
        let first = trace.iter().next().expect("there is an input").0;
        let values: Vec<_> =
            (0..20_000).map(|_| trace.push(Op::new(Opcode::Add, &[first, first], Detail::None))).collect();
        let sum = values
            .into_iter()
            .fold(first, |sum, value| trace.push(Op::new(Opcode::Add, &[sum, value], Detail::None)));
        trace.push(Op::new(Opcode::Finish, &[sum], Detail::None));
        let refusal =
            world.backend.compile(world.new_code(), &trace, Attach::Entry { keep_alive: KEEP_ALIVE });
        assert!(matches!(refusal, Err(CompileError::Limit("frame size"))), "{refusal:?}");
        world.define(target, COUNTING);
        assert_eq!(world.call(target, &[1]), 2);
    });
}
