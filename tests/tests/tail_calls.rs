//! Tail calls, on a machine whose functions have different numbers of slots. Expected values are computed in Rust.

use tracewright::testing::{assert_in_every_mode, loop_named, traces_of};
use tracewright::*;

#[derive(Clone, Copy, Traced)]
enum Op {
    /// The slot to write, the slot to read and a number to add.
    Add(u16, u16, i64),
    Sum(u16, u16, u16),
    /// Skips the next instruction unless these bits of the slot are zero.
    IfZero(u16, i64),
    /// The function and the first of its two arguments, where the result goes.
    Call(usize, u16),
    Tail(usize, u16),
    Return(u16),
}

#[derive(Object)]
struct Function {
    name: Gc<Str>,
    slots: u16,
    ops: Gc<Frozen<Op>>,
    site: Gc<Site>,
}

type Program = Gc<Frozen<Gc<Function>>>;

#[derive(Clone, Copy, Traced)]
struct Call {
    #[green]
    program: Program,
    #[green]
    function: Gc<Function>,
    #[green]
    pc: usize,
    slots: Slots,
}

#[traced]
fn call(program: Program, index: usize, first: Value, second: Value) -> Option<i64> {
    let function = program.get(index);
    let slots = Slots::reserve(function.slots);
    slots.set(0, first);
    slots.set(1, second);
    run(function.site, Call { program, function, pc: 0, slots })
}

#[traced]
impl Call {
    fn int(self, slot: u16) -> i64 {
        self.slots.get(slot).as_int().unwrap_or(0)
    }
}

#[traced]
impl Frame for Call {
    type Output = Option<i64>;

    fn step(&mut self) -> Flow<Option<i64>> {
        let (op, slots) = (self.function.ops.get(self.pc), self.slots);
        self.pc += 1;
        match op {
            Op::Add(to, from, number) => slots.set(to, Value::int(self.int(from) + number)),
            Op::Sum(to, a, b) => slots.set(to, Value::int(self.int(a) + self.int(b))),
            Op::IfZero(slot, bits) => self.pc += (self.int(slot) & bits != 0) as usize,
            Op::Call(index, at) => match call(self.program, index, slots.get(at), slots.get(at + 1)) {
                Some(result) => slots.set(at, Value::int(result)),
                None => return Flow::Done(None),
            },
            Op::Tail(index, at) => {
                let function = self.program.get(index);
                *self = Call {
                    function,
                    pc: 0,
                    slots: slots.replace(function.slots, slots.args(at, 2)),
                    ..*self
                };
                return Flow::TailCall(function.site);
            }
            Op::Return(from) => return Flow::Done(Some(self.int(from))),
        }
        Flow::Next
    }

    fn overflow() -> Option<i64> {
        None
    }

    fn location(&self) -> Location {
        Location::new(self.function.name, "", 0)
    }
}

/// Calls the first function with `count` and zero.
fn program(functions: &'static [(&str, u16, &[Op])], count: i64) -> impl Fn() -> Option<i64> + Sync {
    move || {
        let program = Frozen::from_fn(functions.len(), |index| {
            let (name, slots, ops) = functions[index];
            new!(Function { name: intern(name), slots, ops: Frozen::from_slice(ops), site: Site::new() })
        });
        call(program, 0, Value::int(count), Value::int(0))
    }
}

use Op::{Add, IfZero, Return, Sum, Tail};

#[test]
fn mutual_tail_calls_become_one_loop_and_take_no_stack() {
    const FUNCTIONS: &[(&str, u16, &[Op])] = &[
        ("ping", 3, &[IfZero(0, -1), Return(1), Sum(2, 0, 1), Add(1, 0, -1), Tail(1, 1)]),
        // Slot 19 must be empty in each call.
        ("pong", 20, &[Add(19, 19, 2), Sum(1, 1, 19), Tail(0, 0)]),
    ];
    assert_in_every_mode(Some((1..=5000).map(|i| i + 2).sum()), program(FUNCTIONS, 5000));
    loop_named(&traces_of("", program(FUNCTIONS, 5000)), "").assert_unboxed();
}

#[test]
fn a_callee_is_inlined_through_its_tail_calls_and_resumes_from_a_guard_in_them() {
    const FUNCTIONS: &[(&str, u16, &[Op])] = &[
        (
            "main",
            4,
            &[
                IfZero(0, -1),
                Return(1),
                Add(2, 0, 0),
                Op::Call(1, 2),
                Sum(1, 1, 2),
                Add(0, 0, -1),
                Tail(0, 0),
            ],
        ),
        ("wide", 9, &[Add(7, 0, 1), Add(8, 0, 2), Tail(2, 7)]),
        ("narrow", 2, &[IfZero(0, 15), Tail(3, 0), Return(1)]),
        ("rare", 30, &[Sum(29, 0, 1), Return(29)]),
    ];
    let term = |i: i64| if (i + 1) & 15 == 0 { 2 * i + 3 } else { i + 2 };
    assert_in_every_mode(Some((1..=5000).map(term).sum()), program(FUNCTIONS, 5000));
    loop_named(&traces_of("", program(FUNCTIONS, 5000)), "main").assert_no_call_or_allocation();
}

#[test]
fn a_cycle_in_a_callee_is_a_loop_of_its_own() {
    const FUNCTIONS: &[(&str, u16, &[Op])] = &[
        (
            "main",
            4,
            &[
                IfZero(0, -1),
                Return(1),
                Add(2, 0, 0),
                Op::Call(1, 2),
                Sum(1, 1, 2),
                Add(0, 0, -1),
                Tail(0, 0),
            ],
        ),
        ("enter", 2, &[Tail(2, 0)]),
        ("count", 5, &[IfZero(0, 31), Return(1), Add(3, 0, -1), Add(4, 1, 3), Tail(3, 3)]),
        ("back", 2, &[Tail(2, 0)]),
    ];
    assert_in_every_mode(Some((1..=1500).map(|i| (i & 31) * 3).sum()), program(FUNCTIONS, 1500));
}
