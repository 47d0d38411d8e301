//! The ready parts behave alike in every mode, and leave in a hot loop what `docs/authors/parts.md` says.

use tracewright::object::{Attributes, Class, CompactAttributes};
use tracewright::parts::{Found, GuestError, Member, Variable};
use tracewright::testing::{Trace, assert_in_every_mode, loop_named, run_with, traces_of};
use tracewright::*;

const ROUNDS: i64 = 3000;

#[derive(Object)]
struct Instance {
    attributes: Attributes,
}

#[derive(Object)]
struct Compact {
    attributes: CompactAttributes,
}

/// All that the loop's body may use. It is a constant in the trace.
#[derive(Object)]
struct World {
    base: Gc<Class>,
    /// It inherits from `base`, which has the field `size`.
    class: Gc<Class>,
    x: Gc<Member>,
    size: Gc<Member>,
    /// Each has the attribute `x`. The first two are of `class`, and each other has a class of its own.
    objects: Gc<Frozen<Gc<Instance>>>,
    three: Gc<Variable>,
    unbound: Gc<Variable>,
    /// It holds `three`, which a trace does not know.
    alias: Mut<Gc<Variable>>,
    kept: Mut<Option<Gc<GuestError>>>,
}

impl World {
    fn new() -> Gc<World> {
        let (base, class) = (Class::new(), Class::new());
        class.set_order([class, base]);
        base.set(intern("size"), Value::int(8));
        let objects = Frozen::from_fn(64, |index| {
            let own = if index < 2 { class } else { Class::new() };
            own.set_order([own, base]);
            let object = new!(Instance { attributes: own.root() });
            // These put `x` in an inline slot, in the overflow array, and in a table.
            let padding = if index < 2 { 0 } else { [0, 3, 9, 120][index % 4] };
            (0..padding).for_each(|n| object.attributes.set(intern(format!("a{n}")), Value::int(-1)));
            object.attributes.set(intern("x"), Value::int(index as i64));
            object
        });
        let three = Variable::new(Value::int(3));
        new!(World {
            base,
            class,
            x: Member::new(intern("x")),
            size: Member::new(Str::new(b"size")),
            objects,
            three,
            unbound: Variable::new(Value::EMPTY),
            alias: three,
            kept: None,
        })
    }
}

type Body = TracedFn<(Gc<World>, i64), i64>;

/// Sums a function over the rounds of a loop.
#[derive(Clone, Copy, Traced)]
struct Sum {
    #[green]
    body: Body,
    #[green]
    world: Gc<World>,
    #[green]
    site: Gc<Site>,
    round: i64,
    total: i64,
}

#[traced]
impl Frame for Sum {
    type Output = i64;

    fn step(&mut self) -> Flow<i64> {
        self.total = self.total.wrapping_add(self.body.call((self.world, self.round)));
        self.round = self.round.wrapping_add(1);
        if self.round < ROUNDS { Flow::Loop(self.site) } else { Flow::Done(self.total) }
    }

    fn overflow() -> i64 {
        -1
    }
}

fn sum(body: Body) -> i64 {
    let site = Site::new();
    run(site, Sum { body, world: World::new(), site, round: 0, total: 0 })
}

/// Checks the body against a model of each round, in every mode and with its hints checked.
#[track_caller]
fn check(body: Body, model: impl FnMut(i64) -> i64) {
    let expected = (0..ROUNDS).map(model).sum();
    assert_in_every_mode(expected, || sum(body));
    assert_eq!(run_with("threshold=3,check-hints", || sum(body)).0, expected);
}

fn with_loop(body: Body, inspect: impl FnOnce(&Trace)) {
    inspect(loop_named(&traces_of("", || sum(body)), ""));
}

#[traced]
fn int(value: Value) -> i64 {
    value.as_int().unwrap_or(-1)
}

#[traced]
fn found(value: Option<Value>) -> i64 {
    value.map_or(-1, int)
}

/// After it, a trace must load every mutable field again.
#[opaque]
fn anything() {}

#[test]
fn a_member_costs_one_guard_on_the_map() {
    let body: Body = traced_fn!(|world, i| {
        let object = world.objects.get(i as usize & 1);
        world.x.set(&object.attributes, Value::int(i & 0xff));
        let size = found(world.size.get(&object.attributes)) + found(world.size.method(&object.attributes));
        found(world.x.get(&object.attributes)) ^ size
    });
    check(body, |i| (i & 0xff) ^ 16);
    with_loop(body, |hot| {
        hot.assert_no_call_or_allocation();
        assert_eq!([hot.count(&["load"]), hot.count(&["store"])], [1, 1], "{hot}");
        // The others are those of the loop and of the index.
        hot.assert_guards_at_most(3);
    });
}

#[test]
fn an_object_that_only_members_see_is_never_allocated() {
    let body: Body = traced_fn!(|world, i| {
        let object = new!(Compact { attributes: world.class.root() });
        world.x.set(&object.attributes, Value::int(i));
        found(world.x.get(&object.attributes)) ^ found(world.size.in_class(world.class))
    });
    check(body, |i| i ^ 8);
    with_loop(body, |hot| {
        hot.assert_unboxed();
        hot.assert_without(&["load", "store"]);
    });
}

/// Keeps objects alive whose first names all differ, as a guest's tables do.
#[opaque]
fn crowd(world: Gc<World>) {
    let objects = Frozen::from_fn(200, |index| {
        let (object, name) = (new!(Compact { attributes: world.class.root() }), intern(format!("k{index}")));
        match index % 2 {
            0 => object.attributes.set(name, Value::int(1)),
            _ => Member::new(name).set(&object.attributes, Value::int(1)),
        }
        Value::object(object)
    });
    world.unbound.set(Value::object(objects));
}

#[test]
fn a_member_extends_a_map_however_many_others_do() {
    let body: Body = traced_fn!(|world, i| {
        if i == 0 {
            crowd(world);
        }
        let object = new!(Compact { attributes: world.class.root() });
        world.size.set(&object.attributes, Value::int(i));
        found(world.size.get(&object.attributes))
    });
    check(body, |i| i);
    with_loop(body, |hot| hot.assert_no_call_or_allocation());
}

#[traced(unroll)]
fn digits(values: Args) -> i64 {
    let mut number = 0_i64;
    for value in values.iter() {
        number = number.wrapping_mul(10).wrapping_add(int(value));
    }
    number
}

#[opaque(writes())]
fn digits_opaquely(values: Args) -> i64 {
    digits(values)
}

#[test]
fn lists_that_are_made_on_the_spot_cost_nothing() {
    let body: Body = traced_fn!(|_, i| {
        let (one, two) = (Value::int(1), Value::int(2));
        let pair = Frozen::gather([Value::int(i & 7), two]);
        let three = Args::spread(pair, |rest| Frozen::gather(([one], rest)));
        Args::spread((three, ([two], pair)), digits)
    });
    check(body, |i| 102_202 + (i & 7) * 10_010);
    with_loop(body, |hot| hot.assert_no_call_or_allocation());
}

#[traced]
fn checked_digits(first: Value) -> Option<i64> {
    Args::spread([first, Value::int(5)], |all| Some(all.get(0).as_int()? + digits_opaquely(all)))
}

#[test]
fn a_closure_may_leave_its_spread_early() {
    let body: Body = traced_fn!(
        |_, i| checked_digits(if i % 3 == 0 { Value::EMPTY } else { Value::int(i) }).unwrap_or(-1)
    );
    check(body, |i| if i % 3 == 0 { -1 } else { 11 * i + 5 });
}

/// Mostly a few, and now and then more than a trace copies, spreads, or has slots for.
fn length_in(round: i64) -> i64 {
    if round % 100 == 99 { [64, 65, 1024, 1025, 70_000][round as usize / 100 % 5] } else { round % 3 }
}

#[opaque(writes())]
fn ones(round: i64) -> Gc<Frozen<Value>> {
    Frozen::from_fn(length_in(round) as usize, |_| Value::int(1))
}

#[opaque(writes())]
fn total(values: Args) -> i64 {
    values.iter().map(int).sum()
}

#[test]
fn lists_may_have_any_length() {
    let body: Body = traced_fn!(|_, i| {
        let longer = Frozen::gather((ones(i), [Value::int(i)]));
        Args::spread(longer, |all| total(all) + int(all.get(all.len() - 1)))
    });
    check(body, |i| length_in(i) + 2 * i);
}

#[test]
fn a_member_that_meets_many_maps_stays_in_compiled_code() {
    let body: Body = traced_fn!(|world, i| {
        let object = world.objects.get(i as usize & 63);
        let x = found(world.x.get(&object.attributes));
        world.x.set(&object.attributes, Value::int(x + 1));
        x + found(world.size.get(&object.attributes)) + found(world.x.method(&object.attributes))
    });
    check(body, |i| (i & 63) + i / 64 + 8 - 1);
    let (_, stats) = run_with("threshold=20,bridge-threshold=3", || sum(body));
    assert!(stats.deopts < 300, "{stats}");
}

#[opaque]
fn change_size(world: Gc<World>, round: i64) {
    let (size, object) = (world.size.name, world.objects.get(0));
    match round / 400 {
        1 => world.class.set(size, Value::int(1)),
        2 => world.class.set(size, Value::int(2)),
        3 => _ = world.class.remove(size),
        4 => world.size.set(&object.attributes, Value::int(4)),
        5 => _ = object.attributes.remove(size),
        6 => _ = world.base.remove(size),
        7 => world.base.set(size, Value::int(7)),
        _ => {}
    }
}

#[test]
fn a_member_follows_changes_of_classes_and_objects() {
    let body: Body = traced_fn!(|world, i| {
        if i % 400 == 0 {
            change_size(world, i);
        }
        let object = world.objects.get(0);
        let size = match world.size.find(&object.attributes) {
            Found::Own(value) => 100 * int(value),
            Found::InClass(value) => int(value),
            Found::Missing => 0,
        };
        i * (size + 1000 * found(world.size.method(&object.attributes)))
    });
    check(body, |i| i * [8008, 1001, 2002, 8008, 8400, 8008, -1000, 7007][i as usize / 400]);
}

#[test]
fn a_constant_variable_folds_while_it_has_its_first_value() {
    let body: Body = traced_fn!(|world, i| {
        if i == 0 {
            world.unbound.set(Value::int(5));
        }
        anything();
        i.rem_euclid(int(world.three.get()) + int(world.unbound.get()))
    });
    check(body, |i| i % 8);
    with_loop(body, |hot| {
        hot.assert_without(&["floor_mod", "unbox_int"]);
        // It is that of the flag which says that the trace is still valid.
        assert!(hot.count(&["load"]) <= 1, "{hot}");
    });
}

#[test]
fn a_variable_that_nothing_keeps_is_never_allocated() {
    let body: Body = traced_fn!(|_, i| {
        let variable = Variable::new(Value::EMPTY);
        variable.set(Value::int(i));
        variable.set(Value::int(int(variable.get()) ^ 1));
        int(variable.get())
    });
    check(body, |i| i ^ 1);
    with_loop(body, |hot| {
        hot.assert_unboxed();
        hot.assert_without(&["load", "store"]);
    });
}

#[test]
fn an_assigned_variable_is_a_plain_field() {
    let body: Body = traced_fn!(|world, _| {
        world.three.set(Value::int((int(world.three.get()) + 1) & 0xffff));
        int(world.three.get())
    });
    check(body, |i| i + 4);
    assert_eq!(run_with("", || sum(body)).1.invalidations, 0);
    with_loop(body, |hot| {
        hot.assert_no_call_or_allocation();
        assert_eq!([hot.count(&["load"]), hot.count(&["store"])], [0, 1], "{hot}");
    });
}

#[test]
fn a_folded_variable_sees_each_later_value() {
    let body: Body = traced_fn!(|world, i| {
        let before = int(world.three.get()) + int(world.unbound.get());
        match i {
            500 => world.unbound.set(Value::int(10)),
            1000 => world.alias.get().set(Value::int(4)),
            1500 => world.unbound.set(Value::EMPTY),
            2000 => world.unbound.set(Value::int(20)),
            2500 => world.three.set(Value::int(5)),
            _ => {}
        }
        i * (before + 100 * (int(world.three.get()) + int(world.unbound.get())))
    });
    let after = |i: i64| [2, 13, 14, 3, 24, 25][i.max(0) as usize / 500];
    check(body, |i| i * (after(i - 1) + 100 * after(i)));
}

/// The checker looks only at fields that some trace has read, as this one reads those of a variable that is no constant.
#[test]
fn folding_a_variable_breaks_no_hint() {
    let body: Body = traced_fn!(|world, i| {
        let own = Variable::new(Value::EMPTY);
        own.set(Value::int(i));
        int(own.get()) + int(world.three.get())
    });
    check(body, |i| i + 3);
}

#[traced]
fn inner(world: Gc<World>, i: i64) -> Result<i64, Gc<GuestError>> {
    let error = if i >= 0 { GuestError::new(Value::int(i)) } else { GuestError::message("negative") };
    Err(error.at(world.x, 1))
}

#[traced]
fn outer(world: Gc<World>, i: i64) -> Result<i64, Gc<GuestError>> {
    inner(world, i).map_err(|error| error.at(world.size, 2))
}

#[test]
fn an_error_that_is_caught_in_its_trace_costs_nothing() {
    let body: Body = traced_fn!(|world, i| {
        let number = outer(world, i & 0xffff).unwrap_or_else(|error| int(error.value));
        number ^ outer(world, -1).unwrap_or_else(|error| error.value.is::<Str>() as i64)
    });
    check(body, |i| i ^ 1);
    with_loop(body, |hot| {
        hot.assert_unboxed();
        hot.assert_without(&["load", "store"]);
    });
}

#[opaque(writes())]
fn verify(error: Gc<GuestError>) -> i64 {
    assert_eq!(
        error.backtrace(|code: Gc<Member>, at| Some(format!("{}:{at}", code.name))),
        ["x:1", "size:2"]
    );
    error.value.downcast::<Str>().expect("it is a message").to_string().parse().expect("it is a number")
}

#[test]
fn an_error_that_leaves_its_trace_has_its_backtrace() {
    let body: Body = traced_fn!(|world, i| {
        let Err(error) = outer(world, i) else { return -1 };
        if i % 100 == 99 {
            world.kept.set(Some(error.with_value(GuestError::message(&format!("{i}")).value)));
        }
        world.kept.get().map_or(0, verify)
    });
    check(body, |i| ((i + 1) / 100 * 100 - 1).max(0));
}

#[test]
fn a_long_backtrace_shows_its_ends() {
    run_with("stress-gc=1", || {
        let code = intern("f");
        let error = (0..1_000_000).fold(GuestError::new(Value::int(0)), |error, at| error.at(code, at));
        heap::collect();
        let lines = error.backtrace(|_: Gc<Str>, at| (at % 2 == 0).then_some(at));
        assert_eq!(lines.len(), 41);
        assert_eq!(
            [0, 19, 20, 21, 40].map(|at| &*lines[at]),
            ["0", "38", "... 499960 more calls ...", "999960", "999998"]
        );
    });
}
