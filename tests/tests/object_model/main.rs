//! What the object model costs in compiled code, on a language that is not Python.

mod vm;

use tracewright::object::{Class, Namespace};
use tracewright::testing::{assert_in_every_mode, loop_named, run_with, traces_of};
use tracewright::{Frozen, Gc, Value, intern};
use vm::{Op, Thing, invoke, new_method, new_thing};

const ROUNDS: i64 = 6000;
const NAMES: &[&str] = &["x", "y", "class"];
const X: u16 = 0;
const Y: u16 = 1;
const CLASS: u16 = 2;

/// Registers of the loop.
const COUNTER: u16 = 1;
const THING: u16 = 2;
const TERM: u16 = 3;
const SUM: u16 = 4;
const SPARE: u16 = 5;

const READ_X: Op = Op::Send { to: TERM, object: THING, name: X };

/// Runs `body` on each of `things` in turn, and sums what it leaves in `TERM`.
fn sum(module: Gc<Namespace>, things: usize, thing: impl Fn(usize) -> Gc<Thing>, body: &[Op]) -> Option<i64> {
    let start = [
        Op::Int { to: COUNTER, number: ROUNDS as i32 },
        Op::Int { to: SUM, number: 0 },
        Op::Pick { to: THING, array: 0, index: COUNTER },
    ];
    let end = [
        Op::Add { to: SUM, from: TERM },
        Op::Repeat { counter: COUNTER, target: 2 },
        Op::Return { from: SUM },
    ];
    let things = Frozen::from_fn(things, |index| Value::object(thing(index)));
    invoke(new_method(module, NAMES, &[&start, body, &end].concat()), Value::object(things))?.as_int()
}

/// A thing whose slot `x` is 7, and comes after `padding` others.
fn padded(class: Gc<Class>, padding: usize) -> Gc<Thing> {
    let thing = new_thing(class);
    (0..padding).for_each(|index| thing.attributes.set(intern(format!("pad{index}")), Value::int(0)));
    thing.attributes.set(intern("x"), Value::int(7));
    thing
}

fn descendant(base: Gc<Class>, depth: usize) -> Gc<Class> {
    (0..depth).fold(base, |base, _| {
        let class = Class::new();
        class.set_order(std::iter::once(class).chain(base.order().iter()));
        class
    })
}

/// Checks a program's result everywhere, and gives the comparisons, the loads and the calls of its loop.
#[track_caller]
fn cost(expected: i64, program: impl Fn() -> Option<i64> + Sync) -> [usize; 3] {
    assert_in_every_mode(Some(expected), &program);
    for disabled in ["maps", "versions", "cells", "maps+versions+cells"] {
        assert_eq!(
            run_with(&format!("disable={disabled}"), &program).0,
            Some(expected),
            "without {disabled}"
        );
    }
    let traces = traces_of("", &program);
    let logged = loop_named(&traces, "");
    println!("{logged}");
    // Picking the thing loads one item, unless the thing goes unused.
    let loads = logged.count(&["load"]) + logged.count(&["load_item"]).saturating_sub(1);
    [logged.count(&["eq"]), loads, logged.count(&["call"])]
}

#[test]
fn reading_a_slot_is_one_guard_on_the_map_and_a_load() {
    let reading = |padding| {
        move || {
            let class = Class::new();
            sum(Namespace::new(None), 8, |_| padded(class, padding), &[READ_X])
        }
    };
    assert_eq!(cost(7 * ROUNDS, reading(4)), [1, 2, 0], "the map and the slot are loaded");
    assert_eq!(cost(7 * ROUNDS, reading(11)), [1, 3, 0], "and the overflow array, but not its length");
}

#[test]
fn a_method_five_classes_up_costs_the_same_guard() {
    let program = || {
        let (module, base) = (Namespace::new(None), Class::new());
        let getter =
            new_method(module, NAMES, &[Op::Send { to: 1, object: 0, name: X }, Op::Return { from: 1 }]);
        base.set(intern("y"), Value::object(getter));
        let class = descendant(base, 5);
        sum(module, 8, |_| padded(class, 0), &[Op::Send { to: TERM, object: THING, name: Y }])
    };
    assert_eq!(cost(7 * ROUNDS, program), [1, 2, 0]);
}

#[test]
fn a_global_is_free_until_it_is_rebound_and_then_a_load() {
    let with = |body: &'static [Op]| {
        move || {
            let (fallback, class) = (Namespace::new(None), Class::new());
            fallback.set(intern("x"), Value::int(3));
            sum(Namespace::new(Some(fallback)), 8, |_| new_thing(class), body)
        }
    };
    assert_eq!(cost(3 * ROUNDS, with(&[Op::Global { to: TERM, name: X }])), [0, 0, 0]);
    let rebinding = with(&[Op::Global { to: TERM, name: X }, Op::SetGlobal { name: X, from: COUNTER }]);
    let [guards, loads, calls] = cost(3 + ROUNDS * (ROUNDS + 1) / 2 - 1, rebinding);
    assert!(guards == 0 && loads <= 1 && calls == 0);
    assert_eq!(run_with("", rebinding).1.invalidations, 0);
}

#[test]
fn a_counter_in_a_class_invalidates_nothing() {
    let program = || {
        let (module, class) = (Namespace::new(None), Class::new());
        module.set(intern("class"), Value::object(class));
        class.set(intern("y"), Value::int(0));
        let body = [
            Op::Global { to: SPARE, name: CLASS },
            Op::SetField { class: SPARE, name: Y, from: COUNTER },
            Op::Send { to: TERM, object: THING, name: Y },
        ];
        let leaf = descendant(class, 2);
        sum(module, 8, |_| new_thing(leaf), &body)
    };
    assert_eq!(cost(ROUNDS * (ROUNDS + 1) / 2, program), [1, 1, 0], "only the map is loaded");
    let stats = run_with("", program).1;
    assert_eq!((stats.loops, stats.invalidations, stats.aborts), (1, 0, 0));
}

#[test]
fn an_object_that_does_not_escape_is_never_made() {
    let program = || {
        let (module, class) = (Namespace::new(None), Class::new());
        module.set(intern("class"), Value::object(class));
        let body = [
            Op::Global { to: SPARE, name: CLASS },
            Op::New { to: THING, class: SPARE },
            Op::SetSlot { object: THING, name: X, from: COUNTER },
            READ_X,
            Op::Int { to: THING, number: 0 },
        ];
        sum(module, 1, |_| new_thing(class), &body)
    };
    assert_eq!(cost(ROUNDS * (ROUNDS + 1) / 2, program), [0, 0, 0]);
    loop_named(&traces_of("", program), "").assert_no_call_or_allocation();
}

#[test]
fn a_site_that_sees_many_maps_stops_growing_bridges() {
    let program = || sum(Namespace::new(None), 60, |index| padded(Class::new(), index % 3), &[READ_X]);
    cost(7 * ROUNDS, program);
    let stats = run_with("threshold=20,bridge-threshold=10", program).1;
    assert!(stats.bridges < 10 && stats.deopts < 200, "{stats}");
}

#[test]
fn compiled_code_sees_a_field_that_is_defined_later() {
    let program = || {
        let (module, base) = (Namespace::new(None), Class::new());
        let middle = descendant(base, 1);
        let thing = Value::object(new_thing(descendant(middle, 3)));
        let ops = [
            Op::Int { to: COUNTER, number: ROUNDS as i32 },
            Op::Send { to: TERM, object: 0, name: Y },
            Op::Repeat { counter: COUNTER, target: 1 },
            Op::Return { from: TERM },
        ];
        let method = new_method(module, NAMES, &ops);
        [base, middle].map(|class| {
            class.set(intern("y"), Value::int(class.order().len() as i64));
            invoke(method, thing).and_then(Value::as_int)
        })
    };
    assert_in_every_mode([Some(1), Some(2)], program);
    assert_eq!(run_with("", program).1.invalidations, 1);
}
