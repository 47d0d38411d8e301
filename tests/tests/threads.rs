//! Threads that share a VM. No test depends on how long anything takes: one that fails may hang instead.

use std::cell::Cell;
use std::io::{ErrorKind, Read};
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use tracewright::testing::{loop_named, run_with, traces_of};
use tracewright::thread::Thread;
use tracewright::*;
use tracewright_tests::task_vm::*;

const NEVER: Duration = Duration::MAX;
const SOON: Duration = Duration::from_micros(200);
const ENDLESS: i64 = i64::MAX;

#[derive(Object)]
struct World {
    count: Mut<i64>,
    /// It equals `count` at every poll, in the tests that use it.
    copy: Quasi<i64>,
    log: Gc<Vector<i64>>,
}

#[traced]
fn world() -> Gc<World> {
    vm_state::<World>()
}

fn start(interval: Duration) {
    set_vm_state(new!(World { count: 0, copy: 0, log: Vector::new() }));
    thread::set_switch_interval(interval);
}

#[traced]
fn count() -> i64 {
    world().count.set(world().count.get() + 1);
    1
}

#[opaque]
fn pass() {
    thread::yield_now();
}

fn result(thread: Gc<Thread>) -> i64 {
    thread.join().as_int().unwrap()
}

/// Makes the same call on three threads at once.
fn on_three_threads(function: Gc<Function>, rounds: i64) -> [i64; 3] {
    [0, 1, 2].map(|number| spawn(function, Value::int(number), rounds)).map(result)
}

fn message_of(action: impl FnOnce()) -> String {
    let panic = catch_unwind(AssertUnwindSafe(action)).unwrap_err();
    panic
        .downcast::<String>()
        .map_or_else(|other| other.downcast::<&str>().unwrap().to_string(), |text| *text)
}

#[derive(Object)]
struct Channel {
    items: Gc<Vector<Value>>,
    receiver: Gc<Thread>,
}

impl Channel {
    fn send(&self, item: Value) {
        self.items.push(item);
        self.receiver.unpark();
    }

    fn receive(&self) -> Value {
        loop {
            match self.items.pop() {
                Some(item) => return item,
                None => thread::park(None),
            }
        }
    }
}

fn greet(channel: Value) -> Value {
    thread::blocking(|| std::thread::sleep(Duration::from_millis(1)));
    channel.downcast::<Channel>().unwrap().send(Value::object(intern("hello")));
    Value::int(7)
}

#[test]
fn the_manuals_channel_carries_an_object() {
    assert_under_stress((), || {
        let channel = new!(Channel { items: Vector::new(), receiver: thread::current() });
        let greeter = thread::spawn(greet, Value::object(channel)).unwrap();
        assert_eq!(channel.receive(), Value::object(intern("hello")));
        assert_eq!(greeter.join(), Value::int(7));
    });
}

/// Counts when the count's parity is `turn`, and otherwise spins.
#[traced]
fn alternate(turn: Value) -> i64 {
    match world().count.get() {
        10 => STOPPED,
        number if number % 2 == turn.as_int().unwrap() => count(),
        _ => 0,
    }
}

#[test]
fn a_loop_that_never_blocks_hands_the_lock_over() {
    assert_under_stress(([STOPPED; 2], true), || {
        start(SOON);
        let spin = function(traced_fn!(|turn, _round| alternate(turn)));
        let other = spawn(spin, Value::int(1), ENDLESS);
        ([call(spin, Value::int(0), ENDLESS), result(other)], stats().thread_switches >= 9)
    });
}

#[test]
fn the_lock_is_kept_for_the_interval_and_a_new_interval_applies_to_those_who_wait() {
    run_with("", || {
        assert_eq!(thread::switch_interval(), Duration::from_millis(5));
        start(NEVER);
        let other = spawn(function(traced_fn!(|_argument, _round| count())), Value::EMPTY, 1);
        let watch =
            function(traced_fn!(|_argument, _round| if world().count.get() > 0 { STOPPED } else { 0 }));
        // The other thread has most likely gone to sleep by the end of this.
        std::thread::sleep(Duration::from_millis(20));
        assert_eq!(call(watch, Value::EMPTY, 100_000), 0);
        thread::set_switch_interval(SOON);
        assert_eq!((call(watch, Value::EMPTY, ENDLESS), result(other)), (STOPPED, 1));
    });
}

#[derive(Object)]
struct Outbox {
    sender: Native<Sender<i64>>,
}

#[test]
fn a_blocking_call_gives_the_lock_up() {
    let (received, stats) = run_with("", || {
        start(NEVER);
        let (sender, receiver) = channel();
        let send = |outbox: Value| {
            outbox.downcast::<Outbox>().unwrap().sender.lend().send(42).unwrap();
            Value::EMPTY
        };
        thread::spawn(send, Value::object(new!(Outbox { sender }))).unwrap();
        thread::blocking(move || receiver.recv())
    });
    assert_eq!((received, stats.thread_switches), (Ok(42), 0));
}

#[test]
fn an_unpark_is_kept_for_a_thread_that_is_waiting_for_the_lock() {
    run_with("", || {
        let wake = |first: Value| {
            first.downcast::<Thread>().unwrap().unpark();
            // The first thread wakes meanwhile, and finds the lock held.
            std::thread::sleep(Duration::from_millis(20));
            Value::int(1)
        };
        let waker = thread::spawn(wake, Value::object(thread::current())).unwrap();
        while !waker.is_finished() {
            thread::yield_now();
        }
        thread::park(None);
        assert_eq!(result(waker), 1);
    });
}

#[test]
fn threads_share_one_trace_which_is_that_of_a_single_thread() {
    let sum = || function(traced_fn!(|_argument, round| round));
    let alone = traces_of("", || assert_eq!(call(sum(), Value::EMPTY, 1000), 499_500));
    let shared = traces_of("", || {
        start(NEVER);
        assert_eq!(on_three_threads(sum(), 1000), [499_500; 3]);
    });
    assert_eq!((alone.len(), shared.len()), (1, 1));
    for traces in [&alone, &shared] {
        let hot = loop_named(traces, "task");
        hot.assert_unboxed();
        hot.assert_without(&["load", "store", "countdown"]);
        assert_eq!((hot.count(&["poll"]), hot.guards()), (1, loop_named(&alone, "task").guards()));
    }
}

#[test]
fn no_update_between_two_polls_is_lost() {
    assert_under_stress(([500; 3], 1500), || {
        start(Duration::ZERO);
        let counter = caller_of(function(traced_fn!(|_argument, _round| count())));
        (on_three_threads(counter, 500), world().count.get())
    });
}

/// Gives 1 if no other thread has counted since this call's last round.
#[traced]
fn count_alone(round: i64) -> i64 {
    let is_alone = world().count.get() % 300 == round;
    count();
    if is_alone { 1 } else { 0 }
}

#[test]
fn no_thread_runs_between_the_steps_of_an_atomic_frame() {
    assert_under_stress([3000; 3], || {
        start(Duration::ZERO);
        let inner = Value::object(atomic(traced_fn!(|_argument, round| count_alone(round))));
        let outer =
            function(traced_fn!(|inner, _round| call(inner.downcast::<Function>().unwrap(), inner, 300)));
        [(); 3].map(|()| spawn(outer, inner, 10)).map(result)
    });
}

#[traced]
fn pass_and_add(number: Value, round: i64) -> i64 {
    let held = boxed(round);
    pass();
    unboxed(held) + if round % 3 == 0 { number.as_int().unwrap() } else { 0 }
}

#[test]
fn threads_switch_in_the_middle_of_recordings_of_one_loop() {
    assert_under_stress([0, 1, 2].map(|number| 300 * 299 / 2 + 100 * number), || {
        on_three_threads(caller_of(function(traced_fn!(|number, round| pass_and_add(number, round)))), 300)
    });
}

/// Thread 0 changes the `Quasi` now and then. All give 1 if they see its present value on both sides of a switch.
#[traced]
fn compare(number: Value, round: i64, passes: bool) -> i64 {
    let before = world().copy.get() - world().count.get();
    if number.as_int().unwrap() == 0 && round % 100 == 99 {
        count();
        world().copy.set(world().count.get());
    }
    if passes {
        pass();
    }
    if before == 0 && world().copy.get() == world().count.get() { 1 } else { 0 }
}

#[test]
fn a_write_to_a_quasi_reaches_threads_that_are_stopped_in_compiled_code() {
    let in_calls: Body = traced_fn!(|number, round| compare(number, round, true));
    let at_polls: Body = traced_fn!(|number, round| compare(number, round, false));
    let program = |body| {
        start(Duration::ZERO);
        on_three_threads(function(body), 500)
    };
    assert_under_stress([500; 3], || program(in_calls));
    assert_under_stress([500; 3], || program(at_polls));
    assert!(run_with("threshold=3,stress-threads=1", || program(in_calls)).1.invalidations >= 3);
}

/// Holds one object in a native frame alone, while this thread or another collects.
#[opaque]
fn hold_and_collect(round: i64) -> i64 {
    let held = boxed(round);
    match round % 40 {
        0 => heap::collect(),
        20 => _ = heap::collect_and_finalise(None, drop),
        10 | 30 => thread::blocking(std::thread::yield_now),
        _ => thread::yield_now(),
    }
    unboxed(held)
}

#[test]
fn a_collection_keeps_what_other_threads_hold() {
    for is_exact in [false, true] {
        assert_under_stress([240 * 239 / 2; 3], || {
            is_exact.then(track_callers);
            on_three_threads(caller_of(function(traced_fn!(|_argument, round| hold_and_collect(round)))), 240)
        });
    }
}

/// Waits in round 250, until the count is 2.
#[opaque]
fn wait_once(round: i64) -> i64 {
    if round == 250 {
        count();
        while world().count.get() < 2 {
            thread::park(None);
        }
    }
    1
}

#[test]
fn the_frames_of_a_blocked_thread_can_be_read_and_written() {
    assert_under_stress(300 + 1000 + 20_000, || {
        start(SOON);
        track_callers();
        let inner = function(traced_fn!(|_argument, round| wait_once(round)));
        let outer = caller_of(inner);
        let other = spawn(outer, Value::int(5), 300);
        while world().count.get() == 0 {
            thread::yield_now();
        }
        let frames: [Caller; 2] = other.stack().callers().collect::<Vec<_>>().try_into().ok().unwrap();
        assert_eq!(frames.map(|frame| frame.code), [inner, outer].map(Value::object));
        assert_eq!([ARGUMENT, TOTAL].map(|slot| frames[1].get(slot)), [5, 250].map(Value::int));
        heap::collect();
        frames[0].get(BOXED).downcast::<Boxed>().unwrap().number.set(250 + 1000);
        frames[1].set(BOXED, boxed(250 + 20_000));
        heap::collect();
        count();
        other.unpark();
        let total = result(other);
        assert_eq!(other.stack().callers().count(), 0);
        total
    });
}

#[test]
fn the_frames_of_a_thread_that_was_stopped_at_a_poll_can_be_read() {
    assert_under_stress(STOPPED, || {
        start(SOON);
        track_callers();
        let spin =
            function(traced_fn!(|_argument, _round| if world().copy.get() > 0 { STOPPED } else { count() }));
        let other = spawn(spin, Value::EMPTY, ENDLESS);
        while world().count.get() < 1000 {
            thread::yield_now();
            if let Some(frame) = other.stack().callers().next() {
                assert_eq!(
                    (frame.code, frame.get(TOTAL)),
                    (Value::object(spin), Value::int(world().count.get()))
                );
            }
        }
        world().copy.set(1);
        result(other)
    });
}

#[test]
fn each_thread_has_a_depth_of_its_own_and_overflows_as_a_guest() {
    let overflow = |limit| {
        start(SOON);
        set_depth_limit(limit);
        let recur =
            function(traced_fn!(|this, _round| call(this.downcast::<Function>().unwrap(), this, count())));
        let results = [(); 2].map(|()| spawn(recur, Value::object(recur), 1)).map(result);
        (results, world().count.get())
    };
    assert_under_stress(([TOO_DEEP; 2], 2 * 500), || overflow(500));
    for jit in ["", "off"] {
        assert_eq!(run_with(jit, || overflow(usize::MAX)).0.0, [TOO_DEEP; 2]);
    }
}

/// Signals belong to the process, so this is the one test that uses them.
#[test]
fn an_interrupt_goes_to_the_thread_that_asked_for_it() {
    const SIGNAL: i32 = 15;

    #[opaque]
    fn signal_once(round: i64) -> i64 {
        if round == 250 {
            simulate_signal(SIGNAL);
        }
        1
    }

    assert_under_stress((), || {
        start(SOON);
        set_signal_action(SIGNAL, SignalAction::Interrupt).unwrap();
        let signaller = function(traced_fn!(|_argument, round| signal_once(round)));
        let other = spawn(signaller, Value::EMPTY, 500);
        assert_eq!(call(function(traced_fn!(|_argument, _round| 0)), Value::EMPTY, ENDLESS), INTERRUPTED);
        assert_eq!((take_signal(), result(other)), (Some(SIGNAL), 500));

        let other = spawn(signaller, Value::EMPTY, 500);
        while !take_interrupt() {
            thread::park(None);
        }
        assert_eq!((take_signal(), result(other)), (Some(SIGNAL), 500));
    });

    // The system gives a real signal to any thread. It must break off the system call of this one.
    run_with("", || {
        start(SOON);
        set_signal_action(SIGNAL, SignalAction::Interrupt).unwrap();
        let send = |_| {
            // A signal that comes before the read has started cannot break it off.
            while world().count.get() == 0 {
                let mut kill = std::process::Command::new("sh");
                kill.args(["-c", &format!("kill -{SIGNAL} {}", std::process::id())]);
                assert!(thread::blocking(move || kill.status()).unwrap().success());
            }
            Value::int(i64::from(take_interrupt()))
        };
        let other = thread::spawn(send, Value::EMPTY).unwrap();
        let (mut reader, _writer) = UnixStream::pair().unwrap();
        assert_eq!(thread::blocking(|| reader.read(&mut [0])).unwrap_err().kind(), ErrorKind::Interrupted);
        count();
        assert_eq!((result(other), take_interrupt(), take_signal()), (0, true, Some(SIGNAL)));
    });
}

#[test]
fn the_report_covers_the_loops_of_every_thread() {
    let file = format!("{}/threads.html", env!("CARGO_TARGET_TMPDIR"));
    let (_, stats) = run_with(&format!("threshold=20,stress-threads=1,report={file}"), || {
        on_three_threads(function(traced_fn!(|number, round| pass_and_add(number, round))), 2000)
    });
    let page = std::fs::read_to_string(file).unwrap();
    let line = 1 + include_str!("threads.rs").lines().position(|line| line == "    pass();").unwrap();
    assert!(stats.loops > 0 && page.contains("task guest:1"), "{page}");
    assert!(page.contains(&format!("threads.rs:{line}<")), "{page}");
}

#[traced]
fn log(number: Value) -> i64 {
    world().log.push(number.as_int().unwrap());
    0
}

#[test]
fn the_stress_mode_switches_at_every_poll_in_an_order_that_the_seed_gives() {
    let order = |seed: u32| {
        let program = || {
            start(NEVER);
            let logger = function(traced_fn!(|number, _round| log(number)));
            let others = [1, 2].map(|number| spawn(logger, Value::int(number), 100));
            call(logger, Value::int(0), 100);
            assert_eq!(others.map(result), [0; 2]);
            world().log.iter().take(100).collect::<Vec<_>>()
        };
        run_with(&format!("off,stress-threads={seed}"), program).0
    };
    let first = order(1);
    // A thread may have two rounds in a row, if the others were only started in between.
    assert!(first[10..].windows(2).all(|pair| pair[0] != pair[1]), "{first:?}");
    assert!((0..3).all(|number| first.contains(&number)), "{first:?}");
    assert_eq!(first, order(1));
    assert_ne!(first, order(2));
}

#[test]
fn the_stress_mode_switches_in_compiled_loops_too() {
    let (_, stats) = run_with("threshold=3,stress-threads=1", || {
        start(NEVER);
        let spin = function(traced_fn!(|turn, _round| alternate(turn)));
        assert_eq!([0, 1].map(|turn| spawn(spin, Value::int(turn), ENDLESS)).map(result), [STOPPED; 2]);
    });
    assert!(stats.loops > 0 && stats.thread_switches >= 9, "{stats}");
}

#[test]
fn the_hook_swaps_each_threads_state() {
    #[traced]
    fn owns_the_count(number: Value, round: i64) -> i64 {
        if round == 0 {
            claim(number);
        }
        if world().count.get() == number.as_int().unwrap() { 1 } else { 0 }
    }

    #[opaque]
    fn claim(number: Value) {
        Stack::current().set_state(number);
        world().count.set(number.as_int().unwrap());
    }

    assert_under_stress([300; 3], || {
        start(Duration::ZERO);
        on_switch(|_, next| world().count.set(next.as_int().unwrap_or(-1)));
        on_three_threads(function(traced_fn!(|number, round| owns_the_count(number, round))), 300)
    });
}

#[test]
fn a_panic_comes_out_of_join_and_the_vm_goes_on() {
    #[opaque]
    fn fail() -> i64 {
        panic!("in a thread")
    }

    run_with("", || {
        let other = spawn(caller_of(function(traced_fn!(|_argument, _round| fail()))), Value::EMPTY, 1);
        assert_eq!(message_of(|| _ = other.join()), "in a thread");
        assert_eq!(message_of(|| thread::blocking(|| panic!("while blocking"))), "while blocking");
        assert_eq!(message_of(|| _ = thread::current().join()), "a thread cannot join itself");
        heap::collect();
        assert_eq!(on_three_threads(function(traced_fn!(|_argument, round| round)), 1000), [499_500; 3]);
    });
}

#[test]
fn a_blocking_call_reaches_the_vm_only_with_the_lock() {
    thread_local!(static KEPT: Cell<Option<Root<Value>>> = const { Cell::new(None) });

    for is_shared in [false, true] {
        run_with("", || {
            start(SOON);
            let other =
                is_shared.then(|| spawn(function(traced_fn!(|_argument, _round| 1)), Value::EMPTY, 1000));
            KEPT.set(Some(Root::new(boxed(1))));
            let uses: [fn(); 4] = [
                || _ = intern("name"),
                || _ = world(),
                || _ = thread::current(),
                || _ = KEPT.take().unwrap().get(),
            ];
            for misuse in uses {
                assert!(message_of(|| thread::blocking(misuse)).contains("given up its lock"));
            }
            let nested = || {
                let held = boxed(3);
                thread::blocking(|| thread::with_lock(heap::collect));
                unboxed(held)
            };
            assert_eq!(thread::blocking(|| thread::with_lock(nested)), 3);
            assert_eq!(other.map(result), is_shared.then_some(1000));
        });
    }
}

#[test]
fn a_vm_ends_without_waiting_for_its_threads() {
    static ROUNDS: AtomicUsize = AtomicUsize::new(0);

    #[opaque]
    fn tick() -> i64 {
        ROUNDS.fetch_add(1, SeqCst);
        thread::blocking(std::thread::yield_now);
        0
    }

    for stops_others in [false, true] {
        let (at_the_end, _) = run_with("", || {
            let before = ROUNDS.load(SeqCst);
            spawn(function(traced_fn!(|_argument, _round| tick())), Value::EMPTY, ENDLESS);
            while ROUNDS.load(SeqCst) < before + 300 {
                thread::park(Some(SOON));
            }
            let at_the_end = ROUNDS.load(SeqCst);
            if stops_others {
                thread::stop_others();
                thread::park(Some(Duration::from_millis(20)));
            }
            at_the_end
        });
        std::thread::sleep(Duration::from_millis(20));
        assert_eq!(ROUNDS.load(SeqCst), at_the_end);
    }
}

#[test]
fn vms_run_in_parallel() {
    static ARRIVALS: AtomicUsize = AtomicUsize::new(0);

    /// It keeps its VM's lock until the other VM has come too.
    #[opaque(writes())]
    fn meet(round: i64) -> i64 {
        if round == 900 {
            ARRIVALS.fetch_add(1, SeqCst);
            while ARRIVALS.load(SeqCst) < 2 {
                std::thread::yield_now();
            }
        }
        round
    }

    let vm = || {
        let program =
            || result(spawn(function(traced_fn!(|_argument, round| meet(round))), Value::EMPTY, 1000));
        let (total, stats) = run_with("", program);
        (total, stats.loops)
    };
    let vms = [(); 2].map(|()| std::thread::spawn(vm));
    assert_eq!(vms.map(|vm| vm.join().unwrap()), [(499_500, 1); 2]);
}
