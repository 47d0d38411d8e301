//! Walking the guest stack and finalising dead objects, from interpreted, compiled and inlined frames.

use std::cell::{Cell, RefCell};

use tracewright::heap::finalise_later;
use tracewright::testing::{assert_in_every_mode, run_with};
use tracewright::{
    Flow, Frame, Gc, Object, Site, Traced, Value, Weak, callers, new, opaque, run, traced, track_callers,
};

/// A function that makes `rounds` rounds of two steps: one calls `callee` or the probe, and one loops.
#[derive(Object)]
struct Function {
    number: i64,
    rounds: u32,
    callee: Option<Gc<Function>>,
    entry: Gc<Site>,
    head: Gc<Site>,
}

#[derive(Clone, Copy, Traced)]
struct Call {
    #[green]
    function: Gc<Function>,
    #[green]
    pc: u32,
    round: u32,
}

thread_local! {
    static WALKS: RefCell<Vec<Vec<(i64, u32)>>> = RefCell::default();
    static FINALISED: Cell<(u32, u32)> = const { Cell::new((0, 0)) };
}

#[derive(Object)]
struct Mortal {
    contents: Gc<Function>,
}

#[opaque]
fn probe() {
    let number = |code: Value| code.downcast::<Function>().expect("a function").number;
    let walk: Vec<_> = callers().map(|caller| (number(caller.code), caller.position)).collect();
    WALKS.with_borrow_mut(|walks| walks.extend((walks.last() != Some(&walk)).then_some(walk)));
    finalise_later(Value::object(new!(Mortal { contents: function(77, 0, None) })));
}

fn function(number: i64, rounds: u32, callee: Option<Gc<Function>>) -> Gc<Function> {
    new!(Function { number, rounds, callee, entry: Site::new(), head: Site::new() })
}

#[traced]
fn call(function: Gc<Function>) {
    run(function.entry, Call { function, pc: 0, round: 0 });
}

#[traced]
impl Frame for Call {
    type Output = ();

    fn step(&mut self) -> Flow<()> {
        self.pc += 1;
        match (self.pc, self.function.callee) {
            (1, _) => {}
            (2, Some(callee)) => call(callee),
            (2, None) => probe(),
            _ if self.round + 1 == self.function.rounds => return Flow::Done(()),
            _ => {
                *self = Call { pc: 1, round: self.round + 1, ..*self };
                return Flow::Loop(self.function.head);
            }
        }
        Flow::Next
    }

    fn overflow() {}

    #[native]
    fn position(&self) -> Option<(Value, u32)> {
        (self.function.number != 0).then_some((Value::object(self.function), self.pc))
    }

    #[native]
    fn finalise(object: Value) {
        let (objects, tokens) = FINALISED.get();
        match object.downcast::<Mortal>() {
            Some(mortal) => FINALISED.set((objects + u32::from(mortal.contents.number == 77), tokens)),
            None => FINALISED.set((objects, tokens + 1)),
        }
    }
}

#[test]
fn a_walk_sees_the_same_frames_however_they_run() {
    assert_in_every_mode(vec![vec![(4, 1), (3, 1), (2, 1), (1, 1)]], || {
        track_callers();
        let nest = |callee, (number, rounds)| Some(function(number, rounds, callee));
        call([(4, 1), (0, 1), (3, 3), (2, 1), (1, 600)].into_iter().fold(None, nest).expect("a function"));
        WALKS.take()
    });
}

#[test]
fn compiled_loops_finalise_dead_objects_intact_and_once() {
    let rounds = 200_000;
    let ((objects, tokens), stats) = run_with("", || {
        track_callers();
        let doomed = |_| Weak::with_token(Value::object(function(5, 0, None)), Value::int(1));
        let weaks = tracewright::Frozen::from_fn(100, doomed);
        call(function(1, rounds, None));
        tracewright::heap::collect();
        tracewright::heap::finalise_pending(Call::finalise);
        tracewright::heap::keep_alive(weaks);
        FINALISED.get()
    });
    // The collector takes any word on the native stack for a pointer, even one that an earlier call has left there. So
    // a few dropped objects may survive.
    assert!((rounds - 20..=rounds).contains(&objects) && (90..=100).contains(&tokens), "{objects} {tokens}");
    assert_eq!(stats.loops, 1);
}
