//! Tools and `Frame::arrived` are told the same, however the code runs.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use tracewright::testing::{assert_in_every_mode, run_with, traces_of};
use tracewright::tools::{self, Arrival, Attachment, Event, Tool};
use tracewright::*;

#[derive(Clone, Copy, Traced)]
enum Op {
    /// Calls the function of this number, by `Flow::call` or else by `run`.
    Call(u8, bool),
    /// Calls one of the functions from this number on, chosen by the count.
    CallAny(u8),
    TailCall(u8),
    Probe,
    /// Skips an instruction if the count is a multiple of this.
    SkipIfMultiple(i64),
    /// Counts down, and goes back to the start until the count is zero.
    Again,
    Return,
}

#[derive(Object)]
struct Function {
    number: u8,
    /// Each two are on one line, but an `Again` at a multiple of four is on the first, as a `while` may have it.
    ops: Gc<Frozen<Op>>,
    site: Gc<Site>,
    all: Gc<Array<Option<Gc<Function>>>>,
    /// A hash of the arrivals in it.
    digest: Mut<i64>,
}

#[derive(Clone, Copy, Traced)]
struct Call {
    #[green]
    function: Gc<Function>,
    #[green]
    pc: u32,
    count: i64,
}

thread_local! {
    static PROBE: Cell<fn(i64)> = const { Cell::new(|_| ()) };
    static ATTACHED: RefCell<Option<Attachment>> = const { RefCell::new(None) };
    static TOLD: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

#[opaque]
fn probe(count: i64) {
    PROBE.get()(count);
}

#[traced]
impl Call {
    fn callee(&self, number: u8) -> Call {
        Call { function: self.function.all.get(number as usize).unwrap(), pc: 0, count: self.count }
    }
}

#[traced]
impl Frame for Call {
    type Output = i64;

    fn step(&mut self) -> Flow<i64> {
        match self.function.ops.get(self.pc as usize) {
            Op::Call(number, true) => {
                let callee = self.callee(number);
                return Flow::call(self, callee.function.site, callee, Value::EMPTY);
            }
            Op::Call(number, false) => {
                let callee = self.callee(number);
                run(callee.function.site, callee);
            }
            Op::CallAny(first) => {
                let callee = self.callee(first + (self.count % 7) as u8);
                return Flow::call(self, callee.function.site, callee, Value::EMPTY);
            }
            Op::TailCall(number) => {
                *self = self.callee(number);
                return Flow::TailCall(self.function.site);
            }
            Op::Probe => probe(self.count),
            Op::SkipIfMultiple(divisor) => self.pc += (self.count % divisor == 0) as u32,
            Op::Again if self.count > 1 => {
                self.count -= 1;
                self.pc = 0;
                return Flow::Loop(self.function.site);
            }
            Op::Again => {}
            Op::Return => return Flow::Done(self.count),
        }
        self.pc += 1;
        Flow::Next
    }

    fn returned(&mut self, _: i64, _: Value) -> Flow<i64> {
        self.pc += 1;
        Flow::Next
    }

    fn arrived(&mut self, arrival: Arrival) -> Flow<i64> {
        let way = match arrival {
            Arrival::Called => 1,
            Arrival::Stepped(from) => 2 + 2 * from as i64,
            Arrival::Looped(from) => 3 + 2 * from as i64,
        };
        let digest = &self.function.digest;
        digest.set((digest.get() * 31 + way * 100 + self.pc as i64) % 1_000_003);
        // A debugger might end a call, or move it.
        match self.function.ops.get(self.pc as usize) {
            Op::Again if self.count == 10 => return Flow::Done(-1),
            Op::SkipIfMultiple(_) if self.count % 11 == 0 => self.pc += 1,
            _ => {}
        }
        Flow::Next
    }

    fn overflow() -> i64 {
        0
    }

    fn position(&self) -> Option<(Value, u32)> {
        Some((Value::object(self.function), self.pc))
    }

    fn location(&self) -> Location {
        let is_on_first_line =
            matches!(self.function.ops.get(self.pc as usize), Op::Again) && self.pc.is_multiple_of(4);
        Location::new(self.function.number, "file", if is_on_first_line { 1 } else { 1 + self.pc / 2 })
    }
}

const BRANCHY: &[Op] = &[Op::SkipIfMultiple(3), Op::Probe, Op::Return];
const PROGRAM: &[&[Op]] = &[
    &[
        Op::Probe,
        Op::Call(1, true),
        Op::SkipIfMultiple(5),
        Op::Call(2, false),
        Op::CallAny(2),
        Op::Again,
        Op::Return,
    ],
    &[Op::SkipIfMultiple(2), Op::TailCall(2), Op::Return],
    BRANCHY,
    BRANCHY,
    BRANCHY,
    BRANCHY,
    BRANCHY,
    BRANCHY,
    BRANCHY,
];

/// Gives the result, and each function's digest.
fn run_program(program: &[&[Op]], count: i64) -> (i64, Vec<i64>) {
    let all = Array::new(program.len());
    for (number, ops) in program.iter().enumerate() {
        let (ops, site) = (Frozen::from_slice(ops), Site::new());
        all.set(number, Some(new!(Function { number: number as u8, ops, site, all, digest: 0 })));
    }
    let function = |number| all.get(number).expect("it has been set");
    let result = run(function(0).site, Call { function: function(0), pc: 0, count });
    ATTACHED.take();
    (result, (0..program.len()).map(|number| function(number).digest.get()).collect())
}

struct Log(fn(Event, &Location) -> bool);

impl Tool for Log {
    fn wants(&self, event: Event, place: &Location) -> bool {
        self.0(event, place)
    }

    fn tell(&self, event: Event, place: &Location) {
        TOLD.with_borrow_mut(|told| told.push(format!("{event:?} {}:{}", place.function(), place.line())));
    }
}

fn attach(wants: fn(Event, &Location) -> bool) {
    ATTACHED.set(Some(tools::attach(Rc::new(Log(wants)))));
}

fn assert_as_interpreted<R: Send + PartialEq + std::fmt::Debug>(vm: impl Fn() -> R + Sync) -> R {
    assert_in_every_mode(run_with("off", &vm).0, &vm);
    run_with("off", &vm).0
}

#[test]
fn a_tool_is_told_of_calls_lines_and_returns() {
    let (told, _) = run_with("off", || {
        attach(|_, _| true);
        run_program(
            &[&[Op::Probe, Op::Call(1, true), Op::Again, Op::Return], &[Op::TailCall(2)], BRANCHY],
            2,
        );
        TOLD.take().join(", ")
    });
    let round =
        "Line 0:1, Call 1:1, Line 1:1, Return 1:1, Call 2:1, Line 2:1, Line 2:2, Return 2:2, Line 0:2";
    assert_eq!(told, format!("Call 0:1, {round}, {round}, Return 0:2"));
}

#[test]
fn a_loops_line_is_reached_once_in_each_round() {
    let count = |ops: &'static [Op]| {
        assert_as_interpreted(|| {
            attach(|event, place| event == Event::Line && place.line() == 1);
            run_program(&[ops], 1500);
            TOLD.take().len()
        })
    };
    // The last is the test that ends the loop.
    assert_eq!(count(&[Op::Probe, Op::Probe, Op::Probe, Op::Probe, Op::Again, Op::Return]), 1501);
    assert_eq!(count(&[Op::Probe, Op::Again, Op::Return]), 1500);
    assert_eq!(count(&[Op::Again, Op::Return]), 1500);
}

#[test]
fn compiled_code_tells_a_tool_the_same() {
    let told = assert_as_interpreted(|| {
        attach(|_, _| true);
        run_program(PROGRAM, 1500);
        TOLD.take()
    });
    assert!(told.len() > 20_000);
}

#[test]
fn following_reaches_running_code_at_the_next_step() {
    let (result, digests) = assert_as_interpreted(|| {
        PROBE.set(|count| tools::follow_steps(count < 2000 && !(900..1000).contains(&count)));
        run_program(PROGRAM, 4000)
    });
    assert_eq!(result, -1);
    assert!(digests.iter().all(|&digest| digest != 0));
}

#[test]
fn hot_code_is_compiled_again_while_steps_are_followed() {
    let loops_until = |end: i64| {
        let vm = move || {
            PROBE.set(|count| tools::follow_steps(count < 50_000));
            run_program(&[&[Op::Probe, Op::Again, Op::Return]], end)
        };
        run_with("threshold=20", vm).1
    };
    let stats = loops_until(100_000);
    assert!(stats.loops >= 2 && stats.invalidations == 1 && stats.deopts < 100, "{stats:?}");
}

#[test]
fn what_no_tool_wants_is_not_in_a_trace() {
    let trace_with = |wants: Option<fn(Event, &Location) -> bool>| {
        let traces = traces_of("threshold=5", || {
            wants.into_iter().for_each(attach);
            run_program(&[&[Op::SkipIfMultiple(1), Op::Return, Op::Again, Op::Return]], 100)
        });
        traces.last().expect("the loop is compiled").count(&["call"])
    };
    assert_eq!((trace_with(None), trace_with(Some(|_, _| false))), (0, 0));
    assert_eq!(trace_with(Some(|_, place| place.line() == 2)), 1);
}
