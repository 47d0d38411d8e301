//! What safe code may do with guest values: each use is right, or panics with its cause.
//!
//! The mistakes that do not compile are with the macros' tests.

#![forbid(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::mpsc;

use tracewright::testing::run_with;
use tracewright::*;

fn text(number: usize, repeats: usize) -> Value {
    Value::object(Str::new(format!("{number},").repeat(repeats).as_bytes()))
}

fn read(value: Value) -> String {
    value.downcast::<Str>().unwrap().to_string()
}

fn make_garbage() {
    for number in 0..300_000 {
        std::hint::black_box(text(number, 1));
        heap::safepoint();
    }
}

fn panic_of<R>(action: impl FnOnce() -> R) -> Option<String> {
    let panic = catch_unwind(AssertUnwindSafe(action)).err()?;
    Some(
        panic
            .downcast_ref::<String>()
            .cloned()
            .unwrap_or_else(|| panic.downcast_ref::<&str>().unwrap().to_string()),
    )
}

#[track_caller]
fn assert_debug_build_panics<R>(cause: &str, action: impl FnOnce() -> R) {
    let message = panic_of(action);
    assert_eq!(message.as_ref().is_some_and(|it| it.contains(cause)), cfg!(debug_assertions), "{message:?}");
}

/// Calls a Rust function `rounds` times, with a new string as its argument.
#[derive(Clone, Copy, Traced)]
struct Repeat {
    #[green]
    host: Gc<Host>,
    rounds: i64,
    slots: Slots,
}

#[derive(Object)]
struct Host {
    site: Gc<Site>,
    body: Native<Box<dyn Fn(Args)>>,
}

#[opaque]
fn call_host(host: Gc<Host>, arguments: Args) {
    host.body.lend()(arguments);
}

#[opaque(writes())]
fn argument(round: i64) -> Value {
    text(round as usize, 1)
}

#[traced]
impl Frame for Repeat {
    type Output = ();

    fn step(&mut self) -> Flow<()> {
        self.slots.set(0, argument(self.rounds));
        call_host(self.host, self.slots.args(0, 1));
        self.rounds -= 1;
        if self.rounds > 0 { Flow::Loop(self.host.site) } else { Flow::Done(()) }
    }

    fn overflow() {}
}

fn repeat(rounds: i64, body: impl Fn(Args) + 'static) {
    let body: Box<dyn Fn(Args)> = Box::new(body);
    let host = new!(Host { site: Site::new(), body });
    run(Site::new(), Repeat { host, rounds, slots: Slots::reserve(1) });
}

#[test]
fn code_that_reaches_no_safepoint_may_keep_values_in_rust_collections() {
    let loader = |_: Args| {
        let small: Vec<Value> = (0..40_000).map(|number| text(number, 1)).collect();
        let large: HashMap<usize, Value> = (0..50).map(|number| (number, text(number, 20_000))).collect();
        let refusals = (0..40).filter(|_| Array::<i64>::try_new(100_000).is_err()).count();
        assert!(refusals > 0, "the heap should have met its limit");
        assert!(small.iter().enumerate().all(|(number, &value)| read(value) == format!("{number},")));
        assert!(large.iter().all(|(number, &value)| read(value) == format!("{number},").repeat(20_000)));
    };
    for jit in ["off", "threshold=2", "threshold=2,stress-gc=1"] {
        let (_, stats) = run_with(jit, || {
            heap::set_limit(24 << 20);
            repeat(8, loader);
        });
        assert!(stats.collections >= 7, "with {jit}, the garbage should go at each back edge");
    }
}

#[test]
fn a_loop_whose_garbage_native_code_makes_runs_in_bounded_memory() {
    for jit in ["off", "on", "backend=eval"] {
        let (footprint, _) = run_with(jit, || {
            repeat(100_000, |_| _ = text(0, 500));
            heap::stats().footprint
        });
        assert!(footprint < 16 << 20, "with {jit}: {footprint}");
    }
}

/// Recurses `left` deep, and makes garbage on the way back.
#[derive(Clone, Copy, Traced)]
struct Ascent {
    #[green]
    site: Gc<Site>,
    left: i64,
}

#[opaque(writes())]
fn footprint_after_garbage() -> usize {
    text(0, 4000);
    heap::stats().footprint
}

#[traced]
impl Frame for Ascent {
    type Output = usize;

    fn step(&mut self) -> Flow<usize> {
        let deeper =
            if self.left == 0 { 0 } else { run(self.site, Ascent { site: self.site, left: self.left - 1 }) };
        Flow::Done(deeper.max(footprint_after_garbage()))
    }

    fn overflow() -> usize {
        usize::MAX
    }
}

#[test]
fn garbage_is_collected_on_the_way_back_from_a_deep_recursion() {
    for jit in ["off", "threshold=3"] {
        let (footprint, _) = run_with(jit, || {
            set_depth_limit(30_000);
            let site = Site::new();
            (0..20).for_each(|_| _ = run(site, Ascent { site, left: 5 }));
            run(site, Ascent { site, left: 20_000 })
        });
        assert!(footprint < 60 << 20, "with {jit}: {footprint}");
    }
}

#[test]
fn a_vm_may_have_the_memory_of_what_it_has_dropped_at_once() {
    run_with("", || {
        heap::set_limit(32 << 20);
        heap::collect_before_refusing();
        assert!((0..100).all(|_| Array::<u8>::try_new(4 << 20).is_ok()));
    });
}

#[test]
#[cfg(debug_assertions)]
fn a_value_that_was_hidden_across_a_safepoint_panics_when_it_is_used() {
    let uses: [fn(Value); 4] = [
        |value| _ = value.downcast::<Str>(),
        |value| _ = value.family(),
        |value| Array::new(1).set(0, value),
        |value| _ = value.as_int(),
    ];
    for (repeats, hide_across) in
        [(1, make_garbage as fn()), (9000, make_garbage), (1, || repeat(300_000, |_| ()))]
    {
        run_with("", || {
            let survivors: Vec<_> = (0..20).map(|number| Root::new(text(number, repeats))).collect();
            let hidden: Vec<Value> = (0..20).map(|number| text(number, repeats)).collect();
            let handles: Vec<Gc<Str>> = hidden.iter().map(|value| value.downcast().unwrap()).collect();
            hide_across();
            for use_value in uses {
                assert_debug_build_panics("after the collector had freed", || use_value(hidden[10]));
            }
            assert_debug_build_panics("after the collector had freed", || handles[10].len());
            assert_eq!(read(survivors[10].get()), "10,".repeat(repeats));
        });
    }
}

#[test]
fn released_slots_reach_no_freed_object() {
    run_with("", || {
        let slots = Slots::reserve(5000);
        (0..5000).for_each(|index| slots.set(index, text(index.into(), 1)));
        let (window, copy) = (slots.args(4000, 2), slots.args(4000, 2));
        let copy = copy.as_slice();
        slots.release();
        make_garbage();
        assert_eq!(read(copy[1]), "4001,");
        assert_debug_build_panics("have been released", || assert!(slots.get(4500).is_empty()));
        assert_debug_build_panics("have outlived", || assert!(window.get(1).is_empty()));

        // A write far above the top of the stack is forgotten by the next collection too.
        assert_debug_build_panics("have been released", || slots.set(4999, text(0, 1)));
        heap::collect();
        assert_debug_build_panics("have been released", || assert!(slots.get(4999).is_empty()));

        let _successor = Slots::reserve(6000);
        assert_debug_build_panics("have been released", || slots.get(0));
    });
}

#[test]
fn a_copy_of_arguments_does_not_change_with_their_slots() {
    let slots = Slots::reserve(1);
    let window = slots.args(0, 1);
    let copy = window.as_slice();
    slots.set(0, Value::int(1));
    assert_eq!((copy[0], window.get(0)), (Value::EMPTY, Value::int(1)));
}

#[test]
fn lent_arguments_are_kept_alive_and_reach_no_freed_object_afterwards() {
    for count in [3, 5000] {
        run_with("", || {
            let values: Vec<Value> = (0..count).map(|number| text(number, 1)).collect();
            Args::with(&values, |arguments| {
                make_garbage();
                assert!(
                    arguments.iter().enumerate().all(|(number, value)| read(value) == format!("{number},"))
                );
            });
        });
    }
    let escaped = Args::with(&[text(1, 1); 3], |arguments| arguments);
    heap::collect();
    assert_debug_build_panics("have outlived", || assert!(escaped.get(2).is_empty()));
}

#[test]
fn arguments_that_compiled_code_has_passed_reach_no_freed_object_afterwards() {
    let (_, stats) = run_with("threshold=3", || {
        let kept = Rc::new(Cell::new(Args::NONE));
        let keeper = kept.clone();
        repeat(100, move |arguments| keeper.set(arguments));
        make_garbage();
        assert_debug_build_panics("have outlived", || assert!(kept.get().get(0).is_empty()));
    });
    assert_eq!(stats.loops, 1);
}

#[derive(Object)]
struct Owner {
    bytes: Native<Vec<u8>>,
    shared: Native<RefCell<Rc<()>>>,
    /// What the test for hidden values must let through.
    _roots: Native<Box<[Root<Value>]>>,
}

#[test]
fn a_loan_keeps_its_object_alive() {
    let count = Rc::new(());
    let owner =
        new!(Owner { bytes: vec![7; 1000], shared: RefCell::new(count.clone()), _roots: Box::default() });
    // Only the loan, and no handle, is left where the collector looks.
    let hidden = Box::new(owner);
    let bytes = hidden.bytes.lend();
    assert_eq!(Rc::strong_count(&hidden.shared.borrow()), 2);
    make_garbage();
    heap::collect();
    assert_eq!((Rc::strong_count(&count), bytes[999]), (2, 7));
}

#[test]
fn a_root_cannot_be_read_while_its_vm_ends() {
    struct ReadsOnDrop(Root<Value>, mpsc::Sender<Option<String>>);

    impl Drop for ReadsOnDrop {
        fn drop(&mut self) {
            self.1.send(panic_of(|| self.0.get())).unwrap();
        }
    }

    #[derive(Object)]
    struct Holder {
        _reader: Native<ReadsOnDrop>,
    }

    let (sender, receiver) = mpsc::channel();
    run_with("", || _ = new!(Holder { _reader: ReadsOnDrop(Root::new(text(1, 1)), sender) }));
    assert!(receiver.recv().unwrap().unwrap().contains("after its VM had ended"));
}

/// Calls itself with [`Flow::call`], and panics at the bottom.
#[derive(Clone, Copy, Traced)]
struct Descent {
    #[green]
    site: Gc<Site>,
    left: i64,
    slots: Slots,
}

#[traced]
impl Frame for Descent {
    type Output = ();

    fn step(&mut self) -> Flow<()> {
        assert!(self.left > 0, "the bottom");
        let (site, left) = (self.site, self.left - 1);
        Flow::call(self, site, Descent { site, left, slots: Slots::reserve(2) }, Value::EMPTY)
    }

    fn overflow() {}
}

#[test]
fn a_vm_goes_on_after_a_panic_has_unwound_through_its_calls() {
    run_with("off", || {
        track_callers();
        for _ in 0..50 {
            let site = Site::new();
            let descend = || run(site, Descent { site, left: 100, slots: Slots::reserve(2) });
            assert_eq!(panic_of(descend).as_deref(), Some("the bottom"));
            assert_eq!(call_depth(), 0);
            heap::collect_and_finalise(None, |_| ());
        }
        repeat(3, |_| assert_eq!(call_depth(), 1));
    });
}
