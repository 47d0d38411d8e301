//! A cycle with several back edges, as a one-pass compiler makes for a C-style `for`, is compiled as one loop.

use tracewright::testing::{assert_in_every_mode, traces_of};
use tracewright::*;

#[derive(Clone, Copy, Traced)]
struct Machine {
    /// One for each `pc`.
    #[green]
    sites: Gc<Frozen<Gc<Site>>>,
    #[green]
    pc: u8,
    /// The body adds only the numbers below this, so that it branches.
    bound: f64,
    slots: Slots,
}

#[traced]
impl Frame for Machine {
    type Output = f64;

    fn step(&mut self) -> Flow<f64> {
        let (number, sum) = (self.slots.get(0).as_float().unwrap(), self.slots.get(1).as_float().unwrap());
        if self.pc == 0 && number >= 5000.0 {
            return Flow::Done(sum);
        }
        if self.pc == 0 && number < self.bound {
            self.slots.set(1, Value::float(sum + number));
        }
        if self.pc == 1 {
            self.slots.set(0, Value::float(number + 1.0));
        }
        self.pc = (self.pc + 1) % self.sites.len() as u8;
        Flow::Loop(self.sites.get(self.pc as usize))
    }

    fn overflow() -> f64 {
        0.0
    }
}

fn sum(edges: usize, bound: f64) -> f64 {
    let slots = Slots::reserve(2);
    (0..2).for_each(|slot| slots.set(slot, Value::float(0.0)));
    run(Site::new(), Machine { sites: Frozen::from_fn(edges, |_| Site::new()), pc: 0, bound, slots })
}

#[test]
fn any_number_of_back_edges_gives_the_same_sum() {
    assert_in_every_mode([4_498_500.0; 4], || [2, 3, 5, 9].map(|edges| sum(edges, 3000.0)));
}

#[test]
fn the_cycle_is_one_loop_without_allocation() {
    for edges in [2, 3] {
        let traces = traces_of("on", || sum(edges, f64::INFINITY));
        let loops: Vec<_> = traces.iter().filter(|trace| trace.is_loop()).collect();
        assert_eq!(loops.len(), 1);
        loops[0].assert_no_call_or_allocation();
        loops[0].assert_unboxed();
    }
}
