//! The pairs of `docs/authors/fast-code.md`: each way of writing something, and what it leaves in a hot loop.

use tracewright::testing::{Trace, loop_named, run_with, traces_of};
use tracewright::*;

const ROUNDS: i64 = 5000;

#[derive(Object)]
struct Vm {
    fixed_width: i64,
    width: Mut<i64>,
    scopes: Gc<Vector<Gc<Scope>>>,
}

#[derive(Object)]
struct Scope {
    parent: Option<Gc<Scope>>,
    value: i64,
}

type Body = TracedFn<(Gc<Vm>, i64), i64>;

/// Sums a function over the rounds of a loop, in which the VM is a constant.
#[derive(Clone, Copy, Traced)]
struct Sum {
    #[green]
    body: Body,
    #[green]
    vm: Gc<Vm>,
    #[green]
    site: Gc<Site>,
    round: i64,
    total: i64,
}

#[traced]
impl Frame for Sum {
    type Output = i64;

    fn step(&mut self) -> Flow<i64> {
        self.total = self.total.wrapping_add(self.body.call((self.vm, self.round)));
        self.round = self.round.wrapping_add(1);
        if self.round < ROUNDS { Flow::Loop(self.site) } else { Flow::Done(self.total) }
    }

    fn overflow() -> i64 {
        -1
    }
}

fn sum(body: Body) -> i64 {
    let (vm, site) = (new!(Vm { fixed_width: 8, width: 8, scopes: Vector::new() }), Site::new());
    run(site, Sum { body, vm, site, round: 0, total: 0 })
}

/// Checks that two bodies compute the same, and gives the counters of each.
fn counters(bodies: [Body; 2]) -> [Stats; 2] {
    let [(before, first), (after, second)] = bodies.map(|body| run_with("", || sum(body)));
    assert_eq!(before, after);
    [first, second]
}

fn compare(bodies: [Body; 2], check: impl FnOnce(&Trace, &Trace)) {
    counters(bodies);
    let [before, after] = bodies.map(|body| traces_of("", || sum(body)));
    let [before, after] = [loop_named(&before, ""), loop_named(&after, "")];
    check(before, after);
}

#[test]
fn an_immutable_field_of_a_constant_folds() {
    compare(
        [traced_fn!(|vm, i| i.rem_euclid(vm.width.get())), traced_fn!(|vm, i| i.rem_euclid(vm.fixed_width))],
        |before, after| {
            assert_eq!(before.count(&["floor_mod"]), 1, "{before}");
            after.assert_without(&["floor_mod", "load"]);
        },
    );
}

#[traced]
fn growable(i: i64) -> Option<i64> {
    let pair = Vector::new();
    pair.push(i);
    pair.push(3);
    Some(pair.get(0)? ^ pair.get(1)?)
}

#[traced]
fn fixed(i: i64) -> i64 {
    let pair = Array::<i64>::new(2);
    pair.set(0, i);
    pair.set(1, 3);
    pair.get(0) ^ pair.get(1)
}

#[test]
fn storage_of_a_fixed_size_is_never_allocated() {
    compare([traced_fn!(|_, i| growable(i).unwrap_or(0)), traced_fn!(|_, i| fixed(i))], |before, after| {
        assert!(before.count(&["call"]) > 0, "{before}");
        after.assert_no_call_or_allocation();
    });
}

#[traced]
fn stacked(vm: Gc<Vm>, i: i64) -> Option<i64> {
    vm.scopes.push(new!(Scope { parent: None, value: i }));
    log(i);
    Some(vm.scopes.pop()?.value)
}

#[traced]
fn linked(outer: Option<Gc<Scope>>, i: i64) -> i64 {
    let scope = new!(Scope { parent: outer, value: i });
    log(i);
    scope.value
}

#[test]
fn a_linked_structure_that_nothing_lasting_points_to_is_never_allocated() {
    let bodies = [traced_fn!(|vm, i| stacked(vm, i).unwrap_or(0)), traced_fn!(|_, i| linked(None, i))];
    compare(bodies, |before, after| {
        assert!(before.count(&["new"]) > 0, "{before}");
        after.assert_without(&["new", "load", "store", "store_item"]);
    });
}

#[opaque]
fn log_anything(i: i64) {
    std::hint::black_box(i);
}

#[opaque(writes())]
fn log(i: i64) {
    std::hint::black_box(i);
}

#[test]
fn declared_writes_let_loads_leave_the_loop() {
    let before: Body = traced_fn!(|vm, i| {
        log_anything(i);
        vm.width.get()
    });
    let after: Body = traced_fn!(|vm, i| {
        log(i);
        vm.width.get()
    });
    compare([before, after], |before, after| {
        assert!(before.count(&["load"]) > 0, "{before}");
        after.assert_without(&["load"]);
    });
}

#[traced(unroll)]
fn unrolled_gcd(mut a: i64, mut b: i64) -> i64 {
    while b != 0 {
        let rest = a % b;
        a = b;
        b = rest;
    }
    a
}

#[elidable]
fn gcd(a: i64, b: i64) -> i64 {
    unrolled_gcd(a, b)
}

#[test]
fn a_loop_over_data_is_better_called_than_unrolled() {
    let [before, after] = counters([traced_fn!(|_, i| unrolled_gcd(i, 987)), traced_fn!(|_, i| gcd(i, 987))]);
    assert!(before.bridges >= 5 && after.bridges == 0, "{before}\n{after}");
}

#[test]
fn promoting_many_values_makes_many_bridges() {
    let [before, after] = counters([traced_fn!(|_, i| promote(i & 255)), traced_fn!(|_, i| i & 255)]);
    assert!(before.bridges == 40 && before.deopts < 1500 && after.deopts == 1, "{before}\n{after}");
    let [specialised, _] =
        counters([traced_fn!(|_, i| specialise(i & 255).unwrap_or(i & 255)), traced_fn!(|_, i| i & 255)]);
    assert!(specialised.bridges <= 5 && specialised.deopts < 200, "{specialised}");
}
