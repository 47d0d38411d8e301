//! A VM for the tests of threads and fibers, whose every function is a loop that sums a traced closure.
//!
//! Results are integers. A negative one is an error, which ends each call that it reaches.

use std::fmt::Debug;

use tracewright::testing::{MODES, run_with};
use tracewright::thread::{self, Thread};
use tracewright::{
    Fiber, Flow, Frame, Gc, Location, Mut, Object, Quasi, Site, Slots, Traced, TracedFn, Value, new, promote,
    run, traced, traced_fn,
};

pub const TOO_DEEP: i64 = -1;
pub const INTERRUPTED: i64 = -2;
/// For a body to end its loop with.
pub const STOPPED: i64 = -3;

/// The slots of a call: its argument, a [`Boxed`] that holds the number of the round, and the sum so far.
pub const ARGUMENT: u16 = 0;
pub const BOXED: u16 = 1;
pub const TOTAL: u16 = 2;

/// It is given the call's argument, and the number of the round.
pub type Body = TracedFn<(Value, i64), i64>;

#[derive(Object)]
pub struct Function {
    body: Body,
    /// If there is one, each round is a round of this, by way of `Flow::call`.
    pub callee: Quasi<Option<Gc<Function>>>,
    is_atomic: bool,
    entry: Gc<Site>,
    head: Gc<Site>,
}

#[derive(Object)]
pub struct Boxed {
    pub number: Mut<i64>,
}

#[derive(Clone, Copy, Traced)]
struct Call {
    #[green]
    function: Gc<Function>,
    round: i64,
    end: i64,
    slots: Slots,
}

/// A call that a thread or a fiber is to make.
#[derive(Object)]
struct Task {
    function: Gc<Function>,
    argument: Value,
    rounds: i64,
}

pub fn function(body: Body) -> Gc<Function> {
    new!(Function { body, callee: None, is_atomic: false, entry: Site::new(), head: Site::new() })
}

pub fn atomic(body: Body) -> Gc<Function> {
    new!(Function { body, callee: None, is_atomic: true, entry: Site::new(), head: Site::new() })
}

/// A function that gives what `callee` gives, and waits for it in each round.
pub fn caller_of(callee: Gc<Function>) -> Gc<Function> {
    let caller = function(traced_fn!(|_argument, _round| 0));
    caller.callee.set(Some(callee));
    caller
}

#[traced]
pub fn boxed(number: i64) -> Value {
    Value::object(new!(Boxed { number }))
}

#[traced]
pub fn unboxed(value: Value) -> i64 {
    value.downcast::<Boxed>().unwrap().number.get()
}

#[traced]
fn new_call(function: Gc<Function>, argument: Value, round: i64, end: i64) -> Call {
    let slots = Slots::reserve(3);
    slots.set(ARGUMENT, argument);
    slots.set(TOTAL, Value::int(0));
    Call { function, round, end, slots }
}

/// The sum of the function's body over so many rounds, of which there is at least one.
#[traced]
pub fn call(function: Gc<Function>, argument: Value, rounds: i64) -> i64 {
    let function = promote(function);
    run(function.entry, new_call(function, argument, 0, rounds))
}

#[traced]
impl Frame for Call {
    type Output = i64;

    #[inline(always)]
    fn step(&mut self) -> Flow<i64> {
        let (argument, round) = (self.slots.get(ARGUMENT), self.round);
        self.slots.set(BOXED, boxed(round));
        if let Some(callee) = self.function.callee.get() {
            let frame = new_call(callee, argument, round, round + 1);
            return Flow::call(self, callee.entry, frame, Value::EMPTY);
        }
        let output = self.function.body.call((argument, round));
        self.returned(output, Value::EMPTY)
    }

    /// Any change to the box shows in the sum.
    #[inline(always)]
    fn returned(&mut self, output: i64, _note: Value) -> Flow<i64> {
        if output < 0 {
            return Flow::Done(output);
        }
        let change = unboxed(self.slots.get(BOXED)) - self.round;
        let total = self.slots.get(TOTAL).as_int().unwrap() + output + change;
        self.slots.set(TOTAL, Value::int(total));
        self.round += 1;
        if self.round < self.end { Flow::Loop(self.function.head) } else { Flow::Done(total) }
    }

    fn overflow() -> i64 {
        TOO_DEEP
    }

    fn interrupt(&mut self) -> Flow<i64> {
        Flow::Done(INTERRUPTED)
    }

    fn is_atomic(&self) -> bool {
        self.function.is_atomic
    }

    #[inline(always)]
    fn position(&self) -> Option<(Value, u32)> {
        Some((Value::object(self.function), 0))
    }

    fn location(&self) -> Location {
        Location::new("task", "guest", 1)
    }
}

fn perform(task: Value) -> Value {
    let task: Gc<Task> = task.downcast().expect("a task");
    Value::int(call(task.function, task.argument, task.rounds))
}

/// Starts a thread that makes the [`call`].
pub fn spawn(function: Gc<Function>, argument: Value, rounds: i64) -> Gc<Thread> {
    thread::spawn(perform, Value::object(new!(Task { function, argument, rounds }))).expect("a thread starts")
}

/// A fiber that will make the [`call`].
pub fn fiber(function: Gc<Function>, argument: Value, rounds: i64) -> Gc<Fiber> {
    Fiber::new(|task, _| perform(task), Value::object(new!(Task { function, argument, rounds })))
}

/// As [`assert_in_every_mode`](tracewright::testing::assert_in_every_mode), in each mode with and without
/// `stress-threads`.
#[track_caller]
pub fn assert_under_stress<R: Send + PartialEq + Debug>(expected: R, vm: impl Fn() -> R + Sync) {
    let everything = "threshold=2,bridge-threshold=1,stress-guards=7,stress-gc=7,background,check-hints=off";
    for (seed, mode) in MODES.iter().map(|mode| mode.1).chain([everything]).enumerate() {
        for jit in [mode.to_owned(), format!("{mode},stress-threads={seed}")] {
            assert_eq!(run_with(&jit, &vm).0, expected, "with --jit {jit}");
        }
    }
}
