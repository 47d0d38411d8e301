//! Tail calls in a tree-walking interpreter, from a place that meets more callees than a promotion can take.

use tracewright::testing::{assert_in_every_mode, loop_named, run_with, traces_of};
use tracewright::*;

#[derive(Object)]
struct Node {
    kind: Kind,
}

#[derive(Clone, Copy, Traced)]
enum Kind {
    /// A slot plus a number.
    Offset(u16, i64),
    /// Tests the first slot.
    IfZero(Gc<Node>, Gc<Node>),
    /// Calls the function that the first slot picks from a table.
    TailCall(Gc<Array<Value>>, Gc<Frozen<Gc<Node>>>),
}

#[derive(Object)]
struct Function {
    body: Gc<Node>,
    site: Gc<Site>,
}

/// Every function has two parameters, and as many slots above them for the arguments of its call.
const PARAMETERS: u16 = 2;

#[derive(Clone, Copy, Traced)]
enum Unwind {
    /// To the frame, with the start and the count of the arguments.
    TailCall(Gc<Function>, u16, u16),
    /// To the frame's caller.
    Bounce(Gc<Function>, Gc<Frozen<Value>>),
    TooDeep,
}

type Outcome = Result<i64, Unwind>;

#[traced(unroll)]
impl Node {
    fn evaluate(&self, slots: Slots) -> Outcome {
        let first = slots.get(0).as_int().unwrap();
        match self.kind {
            Kind::Offset(slot, number) => Ok(slots.get(slot).as_int().unwrap() + number),
            Kind::IfZero(then, otherwise) => if first == 0 { then } else { otherwise }.evaluate(slots),
            Kind::TailCall(table, arguments) => {
                for (index, argument) in arguments.iter().enumerate() {
                    slots.set(PARAMETERS + index as u16, Value::int(argument.evaluate(slots)?));
                }
                let function = table.get(first as usize % table.len()).downcast().unwrap();
                Err(Unwind::TailCall(function, PARAMETERS, arguments.len() as u16))
            }
        }
    }
}

#[derive(Clone, Copy, Traced)]
struct Call {
    #[green]
    function: Gc<Function>,
    slots: Slots,
}

#[traced]
impl Frame for Call {
    type Output = Outcome;

    fn step(&mut self) -> Flow<Outcome> {
        match self.function.body.evaluate(self.slots) {
            Err(Unwind::TailCall(function, start, count)) => {
                let arguments = self.slots.args(start, count);
                if varies_widely(function) {
                    return Flow::Done(Err(Unwind::Bounce(function, Frozen::of(arguments))));
                }
                *self = Call { function, slots: self.slots.replace(2 * PARAMETERS, arguments) };
                Flow::TailCall(function.site)
            }
            outcome => Flow::Done(outcome),
        }
    }

    fn overflow() -> Outcome {
        Err(Unwind::TooDeep)
    }
}

/// Makes a call, and the tail calls that it hands back.
fn call(mut function: Gc<Function>, mut arguments: Gc<Frozen<Value>>) -> Outcome {
    loop {
        let slots = Slots::reserve(2 * PARAMETERS);
        (0..).zip(arguments.iter()).for_each(|(slot, argument)| slots.set(slot, argument));
        match run(function.site, Call { function, slots }) {
            Err(Unwind::Bounce(next, values)) => (function, arguments) = (next, values),
            outcome => return outcome,
        }
    }
}

/// Counts down from `rounds`. Round `n` goes through a function that adds `n % callees` to a total.
fn program(callees: i64, rounds: i64) -> impl Fn() -> Option<i64> + Sync {
    move || {
        let node = |kind| new!(Node { kind });
        let function = |body| new!(Function { body, site: Site::new() });
        let tail_call = |table, steps: [i64; 2]| {
            let arguments = (0..).zip(steps).map(|(slot, step)| node(Kind::Offset(slot, step)));
            node(Kind::TailCall(table, arguments.collect()))
        };
        let (adders, back) = (Array::new(callees as usize), Array::new(1));
        let main = function(node(Kind::IfZero(node(Kind::Offset(1, 0)), tail_call(adders, [0, 0]))));
        back.set(0, Value::object(main));
        (0..callees).for_each(|n| adders.set(n as usize, Value::object(function(tail_call(back, [-1, n])))));
        call(main, Frozen::from_slice(&[rounds, 0].map(Value::int))).ok()
    }
}

#[test]
fn a_few_callees_make_a_plain_loop() {
    assert_in_every_mode(Some((1..=3000).map(|n| n % 3).sum()), program(3, 3000));
    loop_named(&traces_of("", program(1, 3000)), "").assert_no_call_or_allocation();
}

#[test]
fn many_callees_stay_in_compiled_code() {
    assert_in_every_mode(Some((1..=3000).map(|n| n % 100).sum()), program(100, 3000));
    let (total, stats) = run_with("threshold=50", program(100, 500_000));
    assert_eq!(total, Some(5000 * 4950));
    assert!(stats.deopts < 25_000, "{stats}");
}
