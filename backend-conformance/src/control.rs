//! Exits, bridges, loops, jumps and calls.

use crate::processor;
use crate::world::{Constructor, Outcome, World, compare, lines, names, word_at};
use std::cell::Cell;
use std::rc::Rc;
use std::sync::atomic::Ordering;
use tracewright_jit::backend::{GuardId, Stop};
use tracewright_jit::ir::Returned;
use tracewright_jit::mock::Mock;

/// Numbers of words on both sides of each machine's registers.
const COUNTS: [usize; 7] = [1, 2, 9, 11, 17, 30, 70];

fn inputs(count: usize) -> String {
    lines(count, |k| format!("a{k} = input"))
}

fn sample(count: usize) -> Vec<u64> {
    (0..count as u64).map(|k| k * 1000 + 7).collect()
}

/// A guard hands over its words and floats once each and in order, wherever they are, and no constants.
pub fn exits(constructor: Constructor) {
    compare(constructor, |world| {
        for (count, spill) in COUNTS.into_iter().flat_map(|count| [(count, ""), (count, "spill")]) {
            let target = world.function(&format!(
                "{}{}{spill}\nguard a0 -> [a0]\nguard_not a0 -> [{}, 5, 2.5, {}, a0]\nfinish 0",
                inputs(count),
                lines(count, |k| format!("f{k} = int_to_float a{k}")),
                names("f", (0..count).rev()),
                names("a", 0..count),
            ));
            let words = sample(count);
            let (guard, live) = world.run(target, &words, 1).failed();
            let floats = words.iter().map(|&word| (word as f64).to_bits());
            assert_eq!(live, words.iter().copied().chain(floats).collect::<Vec<_>>());
            world.see("guard", guard);
        }
    });
}

/// A bridge takes over from each branch of its guard, and from that guard only.
pub fn bridges(constructor: Constructor) {
    compare(constructor, |world| {
        let object = world.mock.object(16, 16);
        let nan = f64::NAN.to_bits();
        for (guard, passing, failing) in [
            ("guard_kind a, 17", world.mock.object(17, 16), vec![0, 3, 6, object]),
            ("guard_kind a, int -> e = [a, f]\nn = unbox_int a\nguard n", 3, vec![0, 6, object]),
            ("n = add_checked a, a", 1, vec![1 << 62]),
            ("n = mul_checked a, 3", 1, vec![1 << 62]),
            ("t = feq f, 0.0\nguard t", 0, vec![1, nan]),
            ("t = feq f, 0.0\nguard_not t", nan, vec![0]),
        ] {
            let target = world.function(&format!(
                "a = input\nf = bits_to_float a\n{guard} -> [a, f]\nguard_not 1 -> [f]\nfinish 0"
            ));
            let (first, _) = world.run(target, &[failing[0]], 1).failed();
            world.bridge(first, "a = input\nf = input float\nb = float_to_bits f\nfinish a, b");
            for word in failing {
                assert_eq!(world.run(target, &[word], 2).finished(), [word, word], "{guard}");
            }
            assert!(world.run(target, &[passing], 1).failed().0.op > first.op);
        }
    });
}

/// A chain of bridges, each needing more slots than its parent, goes back to the entry in every round.
pub fn bridges_grow_the_frame(constructor: Constructor) {
    compare(constructor, |world| {
        let target = world.function("n = input\nsum = input\nspill\nguard_not n -> [n, sum]\nfinish sum");
        for count in COUNTS {
            let (guard, _) = world.run(target, &[1, 0], 1).failed();
            let text = format!(
                "n = input\ns0 = input\n{}spill\n{}",
                lines(count, |k| format!("w{k} = add n, {k}")),
                lines(count, |k| format!("s{} = add s{k}, w{k}", k + 1)),
            );
            let end = if count == 70 { "" } else { &format!("guard 0 -> [n, s{count}]") };
            world.bridge(guard, &format!("{text}{end}\nm = sub n, 1\njump @{}(m, s{count})", target.0));
        }
        // So many rounds would exhaust the stack if each left a frame behind.
        let rounds = 20_000;
        let per_round = |n: u64| COUNTS.iter().flat_map(|&count| 0..count as u64).map(|k| n + k).sum::<u64>();
        assert_eq!(world.call(target, &[rounds, 0]), (1..=rounds).map(per_round).sum());
    });
}

/// Parameters that rotate, swap, repeat and become constants, across the back edge and across a jump.
pub fn permuted_loops(constructor: Constructor) {
    compare(constructor, |world| {
        let orders: [fn(usize, usize) -> usize; 4] = [
            |k, count| (k + 1) % count,
            |k, count| count - 1 - k,
            |k, _| k / 2,
            |k, count| (k * 7 + 3) % count,
        ];
        for (count, order) in COUNTS.into_iter().flat_map(|count| orders.map(|order| (count, order))) {
            let next = |name| names(name, (0..count).map(|k| order(k, count)));
            for call in ["", "spill", "call pass()"] {
                let callee = format!("callee pass {} anything", mix0 as *const () as usize);
                let peeled = format!(
                    "{callee}\n{}{}label 3, 9, {}, {}\nn = param\nc = param\n{}{}{call}
                     guard n -> [c, a0, {}, {}]\nm = sub n, 1\nrepeat m, 4, {}, {}",
                    inputs(count),
                    lines(count, |k| format!("f{k} = int_to_float a{k}")),
                    names("a", 0..count),
                    names("f", 0..count),
                    lines(count, |k| format!("p{k} = param")),
                    lines(count, |k| format!("q{k} = param float")),
                    names("p", 0..count),
                    names("q", 0..count),
                    next("p"),
                    next("q"),
                );
                world.see(&peeled, world.run(world.function(&peeled), &sample(count), 1));
                let plain = format!(
                    "{callee}\n{}n = input\n{call}\nguard n -> [{}]\nm = sub n, 1\njump @self({}, m)",
                    inputs(count),
                    names("a", 0..count),
                    next("a"),
                );
                let expected =
                    (0..3).fold(sample(count), |old, _| (0..count).map(|k| old[order(k, count)]).collect());
                let words = [sample(count), vec![3]].concat();
                assert_eq!(world.run(world.function(&plain), &words, 1).failed().1, expected, "{plain}");
            }
        }
    });
}

/// A jump finds whatever code its target has at the time, or stops with its words.
pub fn jumps(constructor: Constructor) {
    compare(constructor, |world| {
        for count in COUNTS {
            let other = world.backend.new_target(count);
            let target = world.function(&format!(
                "{}jump @{}({})",
                inputs(count),
                other.0,
                names("a", (0..count).rev())
            ));
            let reversed: Vec<_> = sample(count).into_iter().rev().collect();
            let stopped = Outcome::Stopped(Stop::Target(other), reversed.clone());
            assert_eq!(world.run(target, &sample(count), 1), stopped);
            assert_eq!(world.run(other, &reversed, 1), stopped);
            world.define(other, &format!("{}finish {}", inputs(count), names("a", 0..count)));
            assert_eq!(world.run(target, &sample(count), count).finished(), reversed);
            world.backend.clear_target(other);
            assert_eq!(world.run(target, &sample(count), 1), stopped);
        }
    });
}

/// Leaves the depth in result 1, and the inverse of word 0 in result 2.
fn mix(words: &[u64]) -> Returned {
    let mixed = words.iter().fold(17u64, |hash, &word| hash.wrapping_mul(1_000_003) ^ word);
    let depth = Mock::with_context(|context| {
        context.results[2].set(!mixed);
        context.depth.get()
    });
    processor::scramble();
    Returned(mixed, depth)
}

macro_rules! mixers {
    ($($name:ident($($word:ident)*))*) => {
        $(extern "C" fn $name($($word: u64),*) -> Returned {
            mix(&[$($word),*])
        })*

        /// The address of a hostile function of so many words, which has three results.
        pub(crate) fn mixer(arity: usize) -> usize {
            [$($name as *const () as usize),*][arity]
        }
    };
}

mixers!(mix0() mix1(a) mix2(a b) mix3(a b c) mix4(a b c d) mix5(a b c d e) mix6(a b c d e f));

/// Arguments arrive in order, results come back, the depth is raised meanwhile, and live values survive.
pub fn calls(constructor: Constructor) {
    compare(constructor, |world| {
        world.mock.context().depth.set(10);
        for (arity, count) in (0..=6).flat_map(|arity| COUNTS.map(|count| (arity, count))) {
            let chosen = (0..arity).map(|k| (count * 7 - 1 - k) % count);
            let depth = [0, 3, 5000][count % 3];
            let target = world.function(&format!(
                "callee f {} anything\n{}x = int_to_float a0
                 r = call f({}) depth {depth}\ninside = result r, 1\ninverse = result r, 2\nafter = depth
                 y = float_to_int x\nfinish r, inside, inverse, after, y, {}",
                mixer(arity),
                inputs(count),
                names("a", chosen.clone()),
                names("a", 0..count),
            ));
            let words = sample(count);
            let mixed = mix(&chosen.map(|k| words[k]).collect::<Vec<_>>()).0;
            let expected = [&[mixed, 10 + depth, !mixed, 10, words[0]], &words[..]].concat();
            assert_eq!(world.run(target, &words, count + 5).finished(), expected);
        }
    });
}

pub(crate) extern "C" fn mix_pack(address: u64, count: u64) -> Returned {
    mix(&(0..count).map(|k| word_at(address + 8 * k)).collect::<Vec<_>>())
}

/// Two packs at once, beside spilled values.
pub fn packs(constructor: Constructor) {
    compare(constructor, |world| {
        for count in COUNTS {
            let target = world.function(&format!(
                "callee f {} anything\n{}spill\np = pack {}\nq = pack 5, a0, 1234567890123\nempty = pack
                 x = call f(p, {count})\ny = call f(q, 3)\nz = call f(empty, 0)\nfinish x, y, z, a0",
                mix_pack as *const () as usize,
                inputs(count),
                names("a", 0..count),
            ));
            let words = sample(count);
            let expected = [mix(&words).0, mix(&[5, words[0], 1234567890123]).0, mix(&[]).0, words[0]];
            assert_eq!(world.run(target, &words, 4).finished(), expected);
        }
    });
}

/// Calls of a trace's own entry, from itself and from its bridge.
pub fn recursion(constructor: Constructor) {
    compare(constructor, |world| {
        let recur = |target: &str| {
            format!(
                "a = sub n, 1\nx = call_trace {target}(a) depth 1\nb = sub n, 2\ny = call_trace {target}(b) depth 1
                 deepest = result y, 1\nsum = add_checked x, y -> []\nfinish sum, deepest"
            )
        };
        let base = "d = depth\nfinish n, d";
        let first = world
            .function(&format!("n = input\npoll -> []\nt = lt n, 2\nguard_not t -> [n]\n{}", recur("@self")));
        world.bridge(world.run(first, &[1], 1).failed().0, &format!("n = input\n{base}"));
        let second = world.function(&format!("n = input\nt = lt n, 2\nguard t -> [n]\n{base}"));
        world.bridge(
            world.run(second, &[2], 1).failed().0,
            &format!("n = input\n{}", recur(&format!("@{}", second.0))),
        );
        for target in [first, second] {
            assert_eq!(world.run(target, &[20], 2).finished(), [6765, 10]);
        }
    });
}

/// Lets `complete` note each stop, and return the sum of its words and then the depth.
pub(crate) fn complete_by_summing(world: &Rc<World>) {
    let weak = Rc::downgrade(world);
    world.mock.on_complete(move || {
        let world = weak.upgrade().expect("the world is running");
        let mut words = Vec::new();
        let stop = world.backend.take_stop(&mut words);
        world.see("stop in a call", (stop, &words));
        world.mock.context().results[1].set(world.mock.context().depth.get());
        processor::scramble();
        words.iter().fold(0, |sum, &word| word.wrapping_add(sum))
    });
}

/// A callee that has no code, fails a guard, or jumps to no code is completed, and the caller goes on.
pub fn stopped_calls(constructor: Constructor) {
    compare(constructor, |world| {
        complete_by_summing(world);
        for count in COUNTS {
            let all = names("a", 0..count);
            let missing = world.backend.new_target(count);
            let failing = world.function(&format!("{}spill\nguard 0 -> [{all}]\nfinish 0", inputs(count)));
            let jumping = world.function(&format!("{}jump @{}({all})", inputs(count), missing.0));
            for callee in [missing, failing, jumping] {
                let target = world.function(&format!(
                    "{}r = call_trace @{}({all}) depth 4\ninside = result r, 1\nafter = depth\nfinish r, inside, after, {all}",
                    inputs(count),
                    callee.0
                ));
                let words = sample(count);
                let expected = [&[words.iter().sum(), 4, 0], &words[..]].concat();
                assert_eq!(world.run(target, &words, count + 3).finished(), expected);
            }
        }
    });
}

/// `poll` sees an interrupt and stops runaway recursion; `countdown` leaves when it goes negative.
pub fn poll_and_countdown(constructor: Constructor) {
    compare(constructor, |world| {
        let context = world.mock.context();
        let counting =
            world.function("label 0\nn = param\npoll -> [n]\ncountdown -> [n]\nm = add n, 1\nrepeat m");
        context.countdown.set(41);
        assert_eq!((world.run(counting, &[], 1).failed().1, context.countdown.get()), (vec![41], -1));
        context.countdown.set(41);
        context.stack_limit.store(usize::MAX, Ordering::Relaxed);
        assert_eq!((world.run(counting, &[], 1).failed().1, context.countdown.get()), (vec![0], 41));

        // An interrupt that arrives in the middle of the loop: here the loop stores the limit itself.
        let interrupting = world.function(&format!(
            "label 0\nn = param\npoll -> [n]\nt = eq n, 5\nlimit = sub 0, t\nstore {}, limit, i64+0#1\nm = add n, 1\nrepeat m",
            context.stack_limit.as_ptr() as usize
        ));
        context.stack_limit.store(0, Ordering::Relaxed);
        assert_eq!(world.run(interrupting, &[], 1).failed().1, [6]);

        let endless =
            world.function("n = input\npoll -> [n]\nm = add n, 1\nr = call_trace @self(m)\nfinish r");
        world.bridge(world.run(endless, &[0], 1).failed().0, "n = input\nfinish n");
        let here = std::hint::black_box(&raw const context) as usize;
        context.stack_limit.store(here - (200 << 10), Ordering::Relaxed);
        let reached = world.call(endless, &[0]);
        assert!((10..200 << 10 >> 4).contains(&reached), "{reached} calls");
    });
}

/// During a call, the values of the guard after it can be read, in every round of a loop and in a bridge.
pub fn exposed_guards(constructor: Constructor) {
    thread_local!(static WORLD: Cell<Option<Rc<World>>> = const { Cell::new(None) });

    extern "C" fn look(exposed: u64, count: u64) -> Returned {
        let (world, mut words) = (WORLD.take().expect("a case is running"), Vec::new());
        // SAFETY: the trace has passed the value of its `expose`.
        let (guard, frame) =
            unsafe { (GuardId::exposed_at(exposed), world.backend.inspect(exposed, &mut words)) };
        assert!(frame as u64 <= exposed && words.len() as u64 == count + 1);
        world.see("exposed", (guard, &words[..count as usize]));
        WORLD.set(Some(world));
        mix(&words[..count as usize])
    }

    compare(constructor, |world| {
        WORLD.set(Some(Rc::clone(world)));
        for count in COUNTS {
            let (all, address) = (names("a", 0..count), look as *const () as usize);
            let body = format!(
                "f = int_to_float n\np = pack n\ne = expose\nr = call look(e, {}, p)\nguard 1 -> [{all}, n, f, r]",
                count + 2
            );
            let callee = format!("callee look {address} anything");
            let target = world.function(&format!(
                "{callee}\n{}label 3\nn = param\n{body}\nm = sub n, 1\nguard m -> [{all}, r]\nrepeat m",
                inputs(count)
            ));
            let (guard, _) = world.run(target, &sample(count), 1).failed();
            world.bridge(guard, &format!("{callee}\n{}n = input\n{body}\nfinish r", inputs(count)));
            world.see("result", world.call(target, &sample(count)));
        }
        WORLD.take();
    });
}

/// While a trace waits for `complete`, its own guard gets a bridge, and other code is made, run and freed.
pub fn compiling_under_running_code(constructor: Constructor) {
    compare(constructor, |world| {
        let weak = Rc::downgrade(world);
        world.mock.on_complete(move || {
            let world = weak.upgrade().expect("the world is running");
            let Stop::Guard(guard) = world.backend.take_stop(&mut Vec::new()) else {
                panic!("a guard failed")
            };
            world.bridge(guard, "finish 100");
            let other = world.backend.new_target(0);
            let code = world.define(other, "finish 1");
            let word = world.call(other, &[]);
            world.backend.free(code);
            word
        });
        let target = world.function(
            "n = input\nguard n -> []\nx = call_trace @self(0)\ny = call_trace @self(0)\nsum = add x, y\nfinish sum",
        );
        assert_eq!([world.call(target, &[1]), world.call(target, &[1])], [101, 200]);
    });
}
