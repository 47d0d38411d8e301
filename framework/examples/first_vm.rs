//! A register machine that sums the squares below two million. Try `--jit off` and `--jit stats`.

use tracewright::*;

#[derive(Clone, Copy, Traced)]
enum Op {
    Load(u16, i64),
    Add(u16, u16, u16),
    Multiply(u16, u16, u16),
    /// Goes back to an instruction if one register is less than another. Each loop has a `Site`.
    RepeatIfLess(u16, u16, usize, Gc<Site>),
    Return(u16),
}

/// The state of a call. Green fields say where in the program it is.
#[derive(Clone, Copy, Traced)]
struct Machine {
    #[green]
    code: Gc<Frozen<Op>>,
    #[green]
    pc: usize,
    slots: Slots,
}

#[traced]
fn int(slots: Slots, register: u16) -> i64 {
    slots.get(register).as_int().unwrap_or(0)
}

#[traced]
impl Frame for Machine {
    type Output = Option<i64>;

    fn step(&mut self) -> Flow<Option<i64>> {
        let (op, slots) = (self.code.get(self.pc), self.slots);
        self.pc += 1;
        match op {
            Op::Load(to, number) => slots.set(to, Value::int(number)),
            Op::Add(to, a, b) => slots.set(to, Value::int(int(slots, a).wrapping_add(int(slots, b)))),
            Op::Multiply(to, a, b) => slots.set(to, Value::int(int(slots, a).wrapping_mul(int(slots, b)))),
            Op::RepeatIfLess(a, b, target, site) => {
                if int(slots, a) < int(slots, b) {
                    self.pc = target;
                    return Flow::Loop(site);
                }
            }
            Op::Return(from) => return Flow::Done(Some(int(slots, from))),
        }
        Flow::Next
    }

    fn overflow() -> Option<i64> {
        None
    }
}

fn main() {
    let options =
        Options::from_args(&mut std::env::args().skip(1).collect()).unwrap_or_else(|error| error.exit());
    let sum = launch(options, || {
        let [i, limit, one, square, sum] = [0, 1, 2, 3, 4];
        let code = Frozen::from_slice(&[
            Op::Load(limit, 2_000_000),
            Op::Load(one, 1),
            Op::Multiply(square, i, i),
            Op::Add(sum, sum, square),
            Op::Add(i, i, one),
            Op::RepeatIfLess(i, limit, 2, Site::new()),
            Op::Return(sum),
        ]);
        run(Site::new(), Machine { code, pc: 0, slots: Slots::reserve(5) })
    });
    println!("{sum:?}");
}
