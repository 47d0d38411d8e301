//! Fibers, suspended beneath interpreted, recorded, compiled and native calls.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use tracewright::parts::GuestError;
use tracewright::testing::{assert_in_every_mode, run_with};
use tracewright::*;
use tracewright_tests::task_vm::*;

/// The collector takes any word on the native stack for a pointer, even one that an earlier call has left there. So up
/// to this many dropped fibers may survive.
const STALE: i64 = 5;

#[derive(Object)]
struct World {
    /// How many fibers have heard that they were abandoned.
    unwound: Mut<i64>,
    factor: Quasi<i64>,
}

#[traced]
fn world() -> Gc<World> {
    vm_state::<World>()
}

fn start() {
    set_vm_state(new!(World { unwound: 0, factor: 1 }));
}

/// Gives out a number, and gives the one that comes back.
#[traced]
fn give(number: i64) -> i64 {
    match Fiber::suspend(Value::int(number)) {
        Ok(answer) => answer.as_int().unwrap(),
        Err(_) => {
            world().unwound.set(world().unwound.get() + 1);
            STOPPED
        }
    }
}

#[traced]
fn take(fiber: Gc<Fiber>, answer: i64) -> i64 {
    match fiber.resume(Value::int(answer)) {
        Ok(Resumed::Suspended(number) | Resumed::Finished(number)) => number.as_int().unwrap(),
        Err(_) => STOPPED,
    }
}

/// A function that gives out the number of each round, and sums the answers.
fn counter() -> Gc<Function> {
    function(traced_fn!(|_argument, round| give(round)))
}

fn collect() {
    heap::collect_and_finalise(None, |_| panic!("the VM is given no fiber to finalise"));
}

/// Gives out the leaves of a tree of arrays, from any depth.
fn visit(tree: Value) -> Result<(), FiberError> {
    match tree.downcast::<Frozen<Value>>() {
        Some(branches) => branches.iter().try_for_each(visit),
        None => Fiber::suspend(tree).map(drop),
    }
}

fn leaves(tree: Value, _first: Value) -> Value {
    // An error means that nobody wants the rest.
    _ = visit(tree);
    Value::EMPTY
}

#[test]
fn the_manuals_fiber_walks_a_tree() {
    assert_in_every_mode(vec![1, 2, 3], || {
        let branch = |left, right| Value::object(Frozen::from_fn(2, |index| [left, right][index]));
        let tree = branch(branch(Value::int(1), Value::int(2)), Value::int(3));
        let (fiber, mut numbers) = (Fiber::new(leaves, tree), Vec::new());
        while let Ok(Resumed::Suspended(leaf)) = fiber.resume(Value::EMPTY) {
            numbers.push(leaf.as_int().unwrap());
        }
        numbers
    });
}

/// A guest call, which fails if it is given nothing.
fn guest_call(_function: Value, argument: Value) -> Result<Value, Gc<GuestError>> {
    if argument.is_empty() { Err(GuestError::message("no argument")) } else { Ok(argument) }
}

fn body(function: Value, argument: Value) -> Value {
    guest_call(function, argument).unwrap_or_else(Value::object)
}

#[traced]
fn resume(fiber: Gc<Fiber>, argument: Value) -> Result<Value, Gc<GuestError>> {
    match fiber.resume(argument) {
        Ok(Resumed::Suspended(value)) => Ok(value),
        Ok(Resumed::Finished(value)) => value.downcast::<GuestError>().map_or(Ok(value), Err),
        Err(_) => Err(GuestError::message("this coroutine cannot be resumed")),
    }
}

#[test]
fn the_manuals_fiber_passes_an_error_to_its_resumer() {
    run_with("", || {
        let outcome =
            |argument| resume(Fiber::new(body, Value::EMPTY), argument).map_err(|error| error.value);
        assert_eq!(outcome(Value::int(1)), Ok(Value::int(1)));
        assert_eq!(outcome(Value::EMPTY).unwrap_err().downcast::<Str>().unwrap().to_string(), "no argument");
    });
}

#[test]
fn a_switch_that_cannot_be_made_is_an_error() {
    run_with("", || {
        start();
        assert_eq!((Fiber::suspend(Value::EMPTY), Fiber::current()), (Err(FiberError::NoFiber), None));
        let body = |_, _| {
            let this = Fiber::current().unwrap();
            assert_eq!(
                (this.status(), this.resume(Value::EMPTY)),
                (FiberStatus::Running, Err(FiberError::Running))
            );
            assert_eq!(thread::current().stack(), this.stack().unwrap());
            Value::int(give(1))
        };
        let fiber = Fiber::new(body, Value::EMPTY);
        assert_eq!(
            (fiber.status(), take(fiber, 0), fiber.status()),
            (FiberStatus::New, 1, FiberStatus::Suspended)
        );
        let steal = |fiber: Value| {
            assert_eq!(fiber.downcast::<Fiber>().unwrap().resume(Value::EMPTY), Err(FiberError::OtherThread));
            Value::EMPTY
        };
        thread::spawn(steal, Value::object(fiber)).unwrap().join();
        assert_eq!((take(fiber, 2), fiber.status(), fiber.stack()), (2, FiberStatus::Finished, None));
        assert_eq!(fiber.resume(Value::EMPTY), Err(FiberError::Finished));
    });
}

/// Calls the function in `callee` from a native frame, which alone holds an object meanwhile.
#[opaque]
fn call_natively(callee: Value, round: i64) -> i64 {
    let held = boxed(round);
    call(callee.downcast().unwrap(), Value::EMPTY, 3) + unboxed(held)
}

#[traced]
fn consume(fiber: Value, round: i64) -> i64 {
    take(fiber.downcast::<Fiber>().unwrap(), round % 2)
}

#[test]
fn a_fiber_is_suspended_through_compiled_and_native_callers() {
    let program = || {
        let outer = caller_of(function(traced_fn!(|callee, round| call_natively(callee, round))));
        let fiber = fiber(outer, Value::object(caller_of(counter())), 500);
        let given =
            call(function(traced_fn!(|fiber, round| consume(fiber, round))), Value::object(fiber), 1500);
        (given, take(fiber, 0), fiber.status())
    };
    assert_under_stress((1500, 750 + 500 * 499 / 2, FiberStatus::Finished), program);
    let stats = run_with("threshold=20", program).1;
    assert!(stats.loops >= 3 && stats.deopts < 200 && stats.aborts == 0, "{stats}");
}

#[test]
fn fibers_resume_each_other_on_several_threads() {
    fn pipeline(stages: Value) -> Value {
        let stages: Gc<Frozen<Value>> = stages.downcast().unwrap();
        let stage = |index| stages.get(index).downcast::<Function>().unwrap();
        let source = fiber(stage(0), Value::EMPTY, 300);
        let last = (0..3).fold(source, |inner, _| fiber(stage(1), Value::object(inner), 300));
        Value::int(call(stage(2), Value::object(last), 300))
    }

    assert_under_stress([Some(300 * 299 / 2 + 3 * 300); 2], || {
        start();
        thread::set_switch_interval(std::time::Duration::ZERO);
        let relay = function(traced_fn!(|fiber, round| give(consume(fiber, round) + 1)));
        let stages = [counter(), relay, function(traced_fn!(|fiber, round| consume(fiber, round)))];
        let stages = Value::object(Frozen::from_fn(3, |index| Value::object(stages[index])));
        [(); 2].map(|()| thread::spawn(pipeline, stages).unwrap()).map(|thread| thread.join().as_int())
    });
}

#[test]
fn many_fibers_are_suspended_in_recordings_of_one_loop() {
    let program = || {
        let counter = caller_of(counter());
        let fibers = Frozen::from_fn(100, |_| fiber(counter, Value::EMPTY, 30));
        for round in 0..30 {
            assert!(fibers.iter().all(|fiber| take(fiber, 2) == round));
        }
        fibers.iter().map(|fiber| take(fiber, 2)).sum::<i64>()
    };
    assert_in_every_mode(100 * 30 * 2, program);
    let file = format!("{}/fibers.html", env!("CARGO_TARGET_TMPDIR"));
    assert!(run_with(&format!("threshold=3,report={file}"), program).1.loops > 0);
    assert!(std::fs::read_to_string(file).unwrap().contains("task guest:1"));
}

#[test]
fn a_write_to_a_quasi_reaches_a_fiber_that_is_suspended_in_compiled_code() {
    let program = || {
        start();
        let scaled = function(traced_fn!(|_argument, _round| give(0) * world().factor.get()));
        let fibers = [(); 2].map(|()| fiber(caller_of(scaled), Value::EMPTY, 1200));
        let mut totals = fibers.map(|fiber| take(fiber, 0));
        for round in 0..1200 {
            if round % 400 == 0 {
                world().factor.set(1 + round / 400);
                // The discarded code must stay, as the fibers return to it.
                heap::collect();
                assert_eq!(call(function(traced_fn!(|_argument, _round| 1)), Value::EMPTY, 300), 300);
            }
            totals = fibers.map(|fiber| take(fiber, 1));
        }
        totals
    };
    assert_in_every_mode([400 * (1 + 2 + 3); 2], program);
    assert!(run_with("threshold=3", program).1.invalidations >= 2);
}

#[test]
fn collections_keep_what_suspended_fibers_hold() {
    for is_exact in [false, true] {
        assert_in_every_mode([100 * 99 / 2; 3], || {
            is_exact.then(track_callers);
            let outer = caller_of(function(traced_fn!(|callee, round| call_natively(callee, round))));
            let fibers = [(); 3].map(|()| fiber(outer, Value::object(counter()), 100));
            for round in 0..300 {
                for fiber in fibers {
                    assert_eq!(take(fiber, 0), round % 3);
                }
                match round % 20 {
                    0 => heap::collect(),
                    7 => collect(),
                    14 | 15 => _ = heap::collect_recent_and_finalise(None, drop),
                    _ => {}
                }
            }
            fibers.map(|fiber| take(fiber, 0))
        });
    }
}

#[test]
fn the_frames_of_a_suspended_fiber_can_be_read_and_written() {
    assert_in_every_mode(5 * (1000 + 20_000), || {
        track_callers();
        let inner = counter();
        let outer = caller_of(inner);
        let [looked_at, other] = [(); 2].map(|()| fiber(outer, Value::int(5), 500));
        for round in 0..500 {
            assert_eq!([looked_at, other].map(|fiber| take(fiber, 0)), [round; 2]);
            let frames: [Caller; 2] =
                looked_at.stack().unwrap().callers().collect::<Vec<_>>().try_into().ok().unwrap();
            assert_eq!(frames.map(|frame| frame.code), [inner, outer].map(Value::object));
            assert_eq!((frames[1].get(ARGUMENT), callers().count()), (Value::int(5), 0));
            if round % 100 == 99 {
                collect();
                frames[0].get(BOXED).downcast::<Boxed>().unwrap().number.set(round + 1000);
                frames[1].set(BOXED, boxed(round + 20_000));
                heap::collect_recent_and_finalise(None, drop);
            }
        }
        assert_eq!(take(other, 0), 0);
        take(looked_at, 0)
    });
}

/// Starts fibers that each refer to themselves, takes a few numbers from each, and drops them after `last`.
#[inline(never)]
fn abandon(count: i64, last: fn(Gc<Fiber>)) {
    let counter = caller_of(counter());
    for number in 0..count {
        let cell = Array::<Value>::new(1);
        let fiber = fiber(counter, Value::object(cell), 100);
        cell.set(0, Value::object(fiber));
        (0..=number % 7).for_each(|round| assert_eq!(take(fiber, 0), round));
        last(fiber);
    }
}

#[test]
fn an_abandoned_fiber_is_unwound_once() {
    fn write_to_frames(fiber: Gc<Fiber>) {
        fiber.stack().unwrap().callers().for_each(|frame| frame.set(ARGUMENT, Value::object(fiber)));
    }

    for (is_exact, last) in [(false, drop as fn(_)), (true, drop), (true, write_to_frames)] {
        assert_in_every_mode(200 - STALE, || {
            start();
            is_exact.then(track_callers);
            abandon(200, last);
            collect();
            collect();
            assert!(world().unwound.get() <= 200);
            world().unwound.get().min(200 - STALE)
        });
    }
}

/// Starts fibers, each while the five before it are in use, and so most likely in registers. It gives the last.
#[inline(never)]
fn start_in_a_row(count: i64) -> Gc<Fiber> {
    let new = || Fiber::new(|_, _| Value::int(give(0)), Value::EMPTY);
    let (mut a, mut b, mut c, mut d, mut e) = (new(), new(), new(), new(), new());
    for _ in 0..count {
        let next = new();
        assert_eq!(take(next, 0), 0);
        assert!(a.status() != FiberStatus::Finished);
        (a, b, c, d, e) = (b, c, d, e, next);
    }
    e
}

#[test]
fn a_live_fiber_does_not_keep_those_that_came_before_it() {
    for is_exact in [false, true] {
        run_with("", || {
            start();
            is_exact.then(track_callers);
            let last = start_in_a_row(200);
            collect();
            assert!(world().unwound.get() >= 195 - STALE, "{}", world().unwound.get());
            assert_eq!(take(last, 7), 7);
        });
    }
}

#[test]
fn abandoned_fibers_are_collected_without_being_asked_for() {
    #[opaque]
    fn litter(counter: Value) -> i64 {
        take(fiber(counter.downcast().unwrap(), Value::EMPTY, 2), 0)
    }

    let (unwound, _) = run_with("", || {
        start();
        let litter = function(traced_fn!(|counter, _round| litter(counter)));
        assert_eq!(call(litter, Value::object(counter()), 20_000), 0);
        world().unwound.get()
    });
    assert!(unwound > 10_000, "{unwound}");
}

#[test]
fn the_stacks_of_dropped_fibers_are_soon_used_again() {
    #[opaque]
    fn litter() -> i64 {
        take(Fiber::new(|_, _| Value::int(give(0)), Value::EMPTY), 0)
    }

    // The VM keeps the pages of 128 stacks, so no more than that should wait for a collection.
    let (most, _) = run_with("", || {
        start();
        let litter = function(traced_fn!(|_argument, _round| litter()));
        let waiting = |batch: i64| {
            assert_eq!(call(litter, Value::EMPTY, 50), 0);
            50 * batch - world().unwound.get()
        };
        (1..=10).map(waiting).max()
    });
    assert!(most < Some(128), "{most:?}");
}

#[derive(Object)]
struct Token {
    count: Native<Arc<()>>,
}

/// Starts fibers that each have a clone of the token's `Arc` in a local, and drops them.
#[inline(never)]
fn abandon_holders(token: Value) -> Value {
    let hold = |token: Value, _| {
        let _held = Arc::clone(&token.downcast::<Token>().unwrap().count.lend());
        Value::int(give(0))
    };
    (0..50).for_each(|_| assert_eq!(take(Fiber::new(hold, token), 0), 0));
    Value::EMPTY
}

#[test]
fn the_end_of_a_thread_unwinds_its_fibers() {
    // In the second, the fibers have been found dead but not yet seen to.
    let bodies: [fn(Value) -> Value; 2] = [abandon_holders, |token| {
        abandon_holders(token);
        heap::collect();
        Value::EMPTY
    }];
    for body in bodies {
        let count = Arc::new(());
        run_with("", || {
            start();
            let token = Value::object(new!(Token { count: count.clone() }));
            thread::spawn(body, token).unwrap().join();
            assert_eq!(world().unwound.get(), 50);
            body(token);
        });
        assert_eq!(Arc::strong_count(&count), 1);
    }
}

#[test]
fn a_fiber_is_unwound_by_its_own_thread_whichever_finds_it_dead() {
    run_with("", || {
        start();
        abandon(50, drop);
        let finder = |_| {
            collect();
            Value::int(world().unwound.get())
        };
        assert_eq!(thread::spawn(finder, Value::EMPTY).unwrap().join(), Value::int(0));
        collect();
        assert!(world().unwound.get() >= 50 - STALE, "{}", world().unwound.get());
    });
}

#[test]
fn a_fiber_that_will_not_end_is_left_behind() {
    run_with("", || {
        start();
        let stubborn = |_, _| loop {
            give(0);
        };
        (0..50).for_each(|_| assert_eq!(take(Fiber::new(stubborn, Value::EMPTY), 0), 0));
        (0..3).for_each(|_| collect());
        assert!((50 - STALE..=50).contains(&world().unwound.get()));
    });
}

#[test]
fn a_hundred_thousand_fibers_wait_at_once() {
    let (mappings, _) = run_with("", || {
        let counter = caller_of(counter());
        let fibers = Frozen::from_fn(100_000, |_| fiber(counter, Value::EMPTY, 1));
        assert!(
            fibers.iter().all(|fiber| fiber.resume(Value::EMPTY) == Ok(Resumed::Suspended(Value::int(0))))
        );
        let mappings = std::fs::read_to_string("/proc/self/maps").map_or(0, |maps| maps.lines().count());
        heap::collect();
        assert!((0..).zip(fibers.iter()).all(|(number, fiber)| take(fiber, number) == number));
        mappings
    });
    // That is Linux's default limit, which a system may have raised.
    assert!(mappings < 65_530, "{mappings}");
}

#[test]
fn fibers_count_against_the_heaps_limit() {
    run_with("", || {
        start();
        heap::set_limit(16 << 20);
        let counter = counter();
        let fibers = Frozen::from_fn(1000, |_| fiber(counter, Value::EMPTY, 1));
        let refused = fibers.iter().find(|fiber| fiber.resume(Value::EMPTY) == Err(FiberError::OutOfMemory));
        assert_eq!(take(fibers.get(0), 7), 7);
        assert_eq!(refused.unwrap().resume(Value::EMPTY), Ok(Resumed::Suspended(Value::int(0))));
    });
}

#[test]
fn overflowing_a_fibers_stack_is_an_error_of_the_guest() {
    fn descend(depth: i64) -> i64 {
        if stack_is_low() { TOO_DEEP } else { std::hint::black_box(descend(std::hint::black_box(depth + 1))) }
    }

    for limit in [1000, usize::MAX] {
        assert_in_every_mode([TOO_DEEP; 5], || {
            set_depth_limit(limit);
            let running =
                function(traced_fn!(|this, _round| call(this.downcast::<Function>().unwrap(), this, 1)));
            let waiting = counter();
            waiting.callee.set(Some(waiting));
            let overflow = |function| take(fiber(function, Value::object(function), 1), 0);
            let native = take(Fiber::new(|_, _| Value::int(descend(0)), Value::EMPTY), 0);
            [overflow(running), overflow(waiting), overflow(running), overflow(waiting), native]
        });
    }
}

#[test]
fn a_fiber_starts_at_depth_zero() {
    #[opaque]
    fn resume_and_measure(fiber: Value) -> i64 {
        10 * consume(fiber, 0) + call_depth() as i64
    }

    #[opaque]
    fn depth() -> i64 {
        call_depth() as i64
    }

    assert_in_every_mode(300 * 23, || {
        start();
        set_depth_limit(3);
        let inner = caller_of(function(traced_fn!(|_argument, _round| give(depth()))));
        let outer = caller_of(caller_of(function(traced_fn!(|fiber, _round| resume_and_measure(fiber)))));
        call(outer, Value::object(fiber(inner, Value::EMPTY, 300)), 300)
    });
}

#[opaque]
fn fail() -> i64 {
    panic!("in a fiber")
}

#[test]
fn a_panic_comes_out_of_resume_and_the_vm_goes_on() {
    run_with("", || {
        let failing = fiber(caller_of(function(traced_fn!(|_argument, _round| fail()))), Value::EMPTY, 1);
        let outer =
            fiber(function(traced_fn!(|fiber, round| consume(fiber, round))), Value::object(failing), 1);
        let panic = catch_unwind(AssertUnwindSafe(|| take(outer, 0))).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"in a fiber"));
        assert_eq!([failing, outer].map(|fiber| fiber.status()), [FiberStatus::Finished; 2]);
        assert_eq!((Fiber::current(), call_depth()), (None, 0));
        heap::collect();
        let next = fiber(counter(), Value::EMPTY, 1);
        assert_eq!([take(next, 0), take(next, 9)], [0, 9]);
    });
}

#[test]
fn a_panic_of_a_fiber_at_the_end_of_its_thread_comes_out_of_join() {
    run_with("", || {
        start();
        let body = |_| {
            let failing = |_, _| Value::int(give(0) + fail());
            let fibers = Frozen::from_fn(2, |_| Fiber::new(failing, Value::EMPTY));
            fibers.iter().for_each(|fiber| assert_eq!(take(fiber, 0), 0));
            Value::object(fibers)
        };
        let other = thread::spawn(body, Value::EMPTY).unwrap();
        let panic = catch_unwind(AssertUnwindSafe(|| other.join())).unwrap_err();
        assert_eq!((panic.downcast_ref(), world().unwound.get()), (Some(&"in a fiber"), 2));
    });
}
