//! Calls inside the driver, and frames that are read, written and collected from outside, however they run.

use std::cell::Cell;

use tracewright::testing::{assert_in_every_mode, run_with, traces_of};
use tracewright::*;

/// Each function has these slots. Its argument is in the first.
const NUMBER: u16 = 0;
const BOXED: u16 = 1;
const TOTAL: u16 = 2;
const SLOTS: u16 = 3;

#[derive(Clone, Copy, Traced)]
enum Op {
    /// Puts a new box that holds `NUMBER` in `BOXED`, and probes with the slot written but the step unfinished.
    BoxAndProbe,
    /// Adds what the box holds to `TOTAL`.
    AddBox,
    /// Adds the result of a call to `TOTAL`. The argument is `NUMBER` less this.
    Call {
        function: u8,
        less: i64,
    },
    /// The same through `run`.
    Run {
        function: u8,
    },
    /// Runs `BoxAndProbe` and `AddBox` three times, in a frame that shares the slots.
    Thrice,
    ReturnIfZero,
    /// Counts `NUMBER` down, and goes back to the start until it is zero.
    Again,
    Return,
}

#[derive(Object)]
struct Function {
    ops: Gc<Frozen<Op>>,
    entry: Gc<Site>,
    inner: Gc<Site>,
    all: Gc<Array<Option<Gc<Function>>>>,
}

#[derive(Object)]
struct Boxed {
    number: Mut<i64>,
}

#[derive(Clone, Copy, Traced)]
struct Call {
    #[green]
    function: Gc<Function>,
    #[green]
    pc: u32,
    slots: Slots,
}

#[derive(Clone, Copy, Traced)]
struct Repetition {
    #[green]
    site: Gc<Site>,
    left: u32,
    slots: Slots,
}

thread_local! {
    static PROBE: Cell<fn()> = const { Cell::new(|| ()) };
    static COUNT: Cell<i64> = const { Cell::new(0) };
}

#[opaque]
fn probe() {
    PROBE.get()();
}

#[elidable]
fn callee(function: Gc<Function>, index: u8) -> Gc<Function> {
    function.all.get(index.into()).expect("the program is complete")
}

#[traced]
fn number(slots: Slots, slot: u16) -> i64 {
    slots.get(slot).as_int().unwrap()
}

#[traced]
fn add(slots: Slots, amount: i64) {
    slots.set(TOTAL, Value::int(number(slots, TOTAL) + amount));
}

#[traced]
fn box_and_probe(slots: Slots) {
    slots.set(BOXED, Value::object(new!(Boxed { number: number(slots, NUMBER) })));
    probe();
}

#[traced]
fn add_box(slots: Slots) {
    add(slots, slots.get(BOXED).downcast::<Boxed>().unwrap().number.get());
}

#[traced]
fn new_call(function: Gc<Function>, argument: i64) -> Call {
    let slots = Slots::reserve(SLOTS);
    slots.set(NUMBER, Value::int(argument));
    slots.set(TOTAL, Value::int(0));
    Call { function, pc: 0, slots }
}

#[traced]
impl Frame for Call {
    type Output = Option<i64>;

    fn step(&mut self) -> Flow<Option<i64>> {
        let slots = self.slots;
        match self.function.ops.get(self.pc as usize) {
            Op::BoxAndProbe => box_and_probe(slots),
            Op::AddBox => add_box(slots),
            Op::Call { function, less } => {
                let function = callee(self.function, function);
                let frame = new_call(function, number(slots, NUMBER) - less);
                return Flow::call(self, function.entry, frame, Value::EMPTY);
            }
            Op::Run { function } => {
                let function = callee(self.function, function);
                let output = run(function.entry, new_call(function, number(slots, NUMBER)));
                return self.returned(output, Value::EMPTY);
            }
            Op::Thrice => run(self.function.inner, Repetition { site: self.function.inner, left: 3, slots }),
            Op::ReturnIfZero if number(slots, NUMBER) != 0 => {}
            Op::Again if number(slots, NUMBER) > 1 => {
                slots.set(NUMBER, Value::int(number(slots, NUMBER) - 1));
                self.pc = 0;
                return Flow::Loop(self.function.entry);
            }
            Op::ReturnIfZero | Op::Again | Op::Return => return Flow::Done(Some(number(slots, TOTAL))),
        }
        self.pc += 1;
        Flow::Next
    }

    fn returned(&mut self, output: Option<i64>, _note: Value) -> Flow<Option<i64>> {
        let Some(result) = output else { return Flow::Done(None) };
        add(self.slots, result);
        self.pc += 1;
        Flow::Next
    }

    fn overflow() -> Option<i64> {
        None
    }

    fn position(&self) -> Option<(Value, u32)> {
        Some((Value::object(self.function), self.pc))
    }
}

#[traced]
impl Frame for Repetition {
    type Output = ();
    const SHARES_SLOTS: bool = true;

    fn step(&mut self) -> Flow<()> {
        box_and_probe(self.slots);
        add_box(self.slots);
        self.left -= 1;
        if self.left == 0 { Flow::Done(()) } else { Flow::Loop(self.site) }
    }

    fn overflow() {}
}

/// Calls the first function, and gives its result and what the probe has counted.
fn evaluate(functions: &[&[Op]], argument: i64, probe: fn()) -> (Option<i64>, i64) {
    track_callers();
    PROBE.set(probe);
    let all = Array::new(functions.len());
    for (index, ops) in functions.iter().enumerate() {
        let ops = Frozen::from_slice(ops);
        all.set(index, Some(new!(Function { ops, entry: Site::new(), inner: Site::new(), all })));
    }
    let main = all.get(0).expect("there is a function");
    (run(main.entry, new_call(main, argument)), COUNT.get())
}

const ROUNDS: i64 = 2000;
const SUM: i64 = ROUNDS * (ROUNDS + 1) / 2;
const LEAF: &[Op] = &[Op::BoxAndProbe, Op::AddBox, Op::Return];
/// In each round, three calls add a box each: a loop, a call that it waits for, and one that that runs.
const NEST: &[&[Op]] = &[
    &[Op::BoxAndProbe, Op::Call { function: 1, less: 0 }, Op::AddBox, Op::Again],
    &[Op::BoxAndProbe, Op::Run { function: 2 }, Op::AddBox, Op::Return],
    LEAF,
];

fn box_of(caller: Caller) -> Gc<Boxed> {
    caller.get(BOXED).downcast().expect("every call has made its box")
}

/// The calls, if the innermost is the leaf of `NEST` and its argument is a multiple of `every`.
fn nest(every: i64) -> Vec<Caller> {
    let calls: Vec<Caller> = callers().collect();
    let is_due = calls.len() == 3 && calls[0].get(NUMBER).as_int().is_some_and(|number| number % every == 0);
    COUNT.set(COUNT.get() + i64::from(is_due));
    if is_due { calls } else { Vec::new() }
}

#[test]
fn a_change_to_an_object_that_was_found_in_a_frame_lasts() {
    let bump = || nest(500).into_iter().map(box_of).for_each(|it| it.number.set(it.number.get() + 1));
    assert_in_every_mode((Some(3 * SUM + 3 * 4), 4), || evaluate(NEST, ROUNDS, bump));
}

#[test]
fn a_write_reaches_every_frame() {
    fn replace_boxes() {
        for call in nest(100) {
            call.set(BOXED, Value::object(new!(Boxed { number: box_of(call).number.get() + 1 })));
            assert_eq!(call.copy(0..SLOTS).get(BOXED.into()), Value::object(box_of(call)));
        }
    }
    assert_in_every_mode((Some(3 * SUM + 3 * 20), 20), || evaluate(NEST, ROUNDS, replace_boxes));
}

#[test]
fn shared_slots_are_found_in_the_frame_that_is_using_them() {
    fn replace_box() {
        let call = callers().next().expect("a call is in progress");
        let number = call.get(NUMBER).as_int().expect("it is a number");
        assert_eq!(box_of(call).number.get(), number);
        if number % 100 == 0 {
            call.set(BOXED, Value::object(new!(Boxed { number: number + 1 })));
        }
    }
    let program: &[&[Op]] =
        &[&[Op::Call { function: 1, less: 0 }, Op::Thrice, Op::Again], &[Op::Thrice, Op::Return]];
    assert_in_every_mode((Some(6 * SUM + 6 * 20), 0), || evaluate(program, ROUNDS, replace_box));
}

#[test]
fn frames_cost_nothing_until_they_are_looked_at() {
    let traces = traces_of("", || evaluate(NEST, ROUNDS, || ()));
    assert!(!traces.is_empty());
    traces.iter().for_each(|trace| trace.assert_without(&["new"]));
}

#[test]
fn code_that_is_looked_at_in_every_round_stays_compiled() {
    let look = || nest(1).into_iter().for_each(|call| _ = box_of(call));
    let (result, stats) = run_with("", || evaluate(NEST, 50 * ROUNDS, look));
    assert_eq!(result.1, 50 * ROUNDS);
    assert!(stats.deopts < 1000 && stats.loops > 0, "{stats:?}");
}

#[test]
fn calls_take_no_native_stack() {
    let program: &[&[Op]] =
        &[&[Op::ReturnIfZero, Op::BoxAndProbe, Op::Call { function: 0, less: 1 }, Op::AddBox, Op::Return]];
    fn note_stack() {
        let marker = std::mem::MaybeUninit::<u8>::uninit();
        let address = std::hint::black_box(marker.as_ptr()) as i64;
        assert!([0, address].contains(&COUNT.replace(address)), "the native stack has grown");
    }
    let deep = |limit| {
        set_depth_limit(limit);
        evaluate(program, 300_000, note_stack).0
    };
    assert_eq!(run_with("off", || deep(300_001)).0, Some(300_000 * 300_001 / 2));
    assert_eq!(run_with("off", || deep(300_000)).0, None);
    assert_in_every_mode([Some(999 * 1000 / 2), None], || {
        [999, 1000].map(|depth| evaluate(program, depth, || ()).0)
    });
}

#[test]
fn a_collection_that_is_asked_for_keeps_just_what_the_slots_hold() {
    thread_local!(static EARLIER: Root<Option<Gc<Weak>>> = Root::new(None));

    #[inline(never)]
    fn watch_box() -> Gc<Weak> {
        Weak::new(Value::object(box_of(callers().next().expect("a call is in progress"))))
    }

    /// Counts the rounds in which this round's box survives and the last one's does not.
    fn collect() {
        let current = watch_box();
        heap::collect_and_finalise(None, |_| ());
        let earlier = EARLIER.with(|root| root.get().map(|weak| weak.get().is_empty()));
        COUNT.set(COUNT.get() + i64::from(!current.get().is_empty() && earlier == Some(true)));
        EARLIER.with(|root| root.set(Some(current)));
    }
    let program: &[&[Op]] = &[&[Op::Call { function: 1, less: 0 }, Op::Again], LEAF];
    assert_in_every_mode((Some(400 * 401 / 2), 399), || evaluate(program, 400, || on_clean_stack(collect)));
}
