//! A loop that calls functions with wrong hints, or with right ones. A comment gives each one's fault.

use tracewright::*;

#[derive(Object)]
struct World {
    clock: Mut<i64>,
    cache: Mut<i64>,
    version: Quasi<i64>,
    inner: Gc<Counter>,
    items: Gc<Array<i64>>,
    stack: Gc<Buffer<i64>>,
    guest: Gc<Site>,
    labels: Gc<Array<Option<Gc<Label>>>>,
    counters: Gc<Array<Gc<Counter>>>,
}

#[derive(Object)]
struct Counter {
    count: Mut<i64>,
}

#[derive(Object)]
struct Label {
    is_odd: bool,
    text: Gc<Str>,
    number: Value,
}

thread_local! {
    static GLOBAL: Root<Gc<Counter>> = Root::new(new!(Counter { count: 0 }));
}

#[elidable]
fn global() -> Gc<Counter> {
    GLOBAL.with(Root::get)
}

#[elidable]
fn folded(world: Gc<World>) -> i64 { // wrong: gave two results for the same arguments
    world.clock.get() / 50
}

#[elidable]
fn called(world: Gc<World>, number: i64) -> Option<i64> { // wrong: gave two results for the same arguments
    Some(number + world.clock.get() / 50)
}

#[elidable]
fn allocated(world: Gc<World>, number: i64) -> Gc<Label> { // wrong: gave two results for the same arguments
    label(number + world.clock.get() / 50)
}

#[elidable]
fn counts_its_calls(world: Gc<World>) { // wrong: wrote `Counter::count`, which it does not declare
    world.inner.count.set(world.inner.count.get() + 1);
}

#[traced]
impl World {
    #[opaque(writes(World::cache))]
    fn writes_late(&self) { // wrong: wrote `World::clock`, which it does not declare
        self.clock.set(self.clock.get() + i64::from(self.clock.get() == 77));
    }
}

#[opaque(writes(Buffer<i64>))]
fn writes_items(world: Gc<World>) { // wrong: wrote an `Array` or a `Buffer` that it does not declare
    world.items.set(2, world.clock.get());
}

#[opaque(writes(Array<i64>))]
fn pushes(world: Gc<World>) { // wrong: wrote an `Array` or a `Buffer` that it does not declare
    world.stack.push(0);
}

#[opaque(writes())]
fn writes_handles(world: Gc<World>) { // wrong: wrote an `Array` or a `Buffer` that it does not declare
    world.counters.set(0, new!(Counter { count: 0 }));
}

#[opaque(writes())]
fn writes_a_global() { // wrong: wrote `Counter::count`, which it does not declare
    global().count.set(global().count.get() + 1);
}

#[opaque(writes())]
fn writes_an_argument(arguments: Args) { // wrong: wrote `Counter::count`, which it does not declare
    arguments.get(0).downcast::<Counter>().unwrap().count.set(1);
}

#[opaque(writes())]
fn sets_a_quasi(world: Gc<World>) { // wrong: set a `Quasi`
    world.version.set(world.clock.get() / 150);
}

#[opaque(writes())]
fn calls_the_guest(world: Gc<World>) { // wrong: ran guest code
    run(world.guest, Loop { site: world.guest, world, is_right: true, left: 0 });
}

#[elidable]
fn label(number: i64) -> Gc<Label> {
    let text = Str::new(number.to_string().as_bytes());
    new!(Label { is_odd: number % 2 == 1, text, number: Value::int(i64::MAX - number) })
}

#[elidable]
fn length(label: Gc<Label>, a: i64, b: i64, c: i64, d: i64, e: i64) -> (usize, i64) {
    (label.text.len(), a + b + c + d + e)
}

#[opaque(writes(Counter::count, Array<i64>, Buffer<i64>))]
fn declares_all(world: Gc<World>) {
    world.inner.count.set(world.clock.get());
    world.items.set(2, world.clock.get());
    world.stack.push(0);
}

#[opaque(writes())]
fn fills_a_cache_and_its_own_object(world: Gc<World>) -> Gc<Counter> {
    world.cache.set(world.clock.get());
    world.labels.set(0, Some(label(1)));
    let counter = new!(Counter { count: 0 });
    counter.count.set(1);
    counter
}

#[derive(Clone, Copy, Traced)]
struct Loop {
    #[green]
    site: Gc<Site>,
    #[green]
    world: Gc<World>,
    #[green]
    is_right: bool,
    left: i64,
}

#[traced]
impl Frame for Loop {
    type Output = ();

    fn step(&mut self) -> Flow<()> {
        let (world, few) = (self.world, self.left & 3);
        if self.left == 0 {
            return Flow::Done(());
        }
        let _ = (world.inner.count.get(), world.items.get(0), world.stack.len(), global().count.get());
        world.counters.get(0);
        world.clock.set(world.clock.get() + 1 + (world.version.get() & 0));
        if self.is_right {
            label(7).text.hash();
            label(few).text.hash();
            length(label(self.left), few, 1, 2, 3, 4);
            declares_all(world);
            fills_a_cache_and_its_own_object(world);
        } else {
            let slots = Slots::reserve(1);
            slots.set(0, Value::object(new!(Counter { count: 0 })));
            writes_an_argument(slots.args(0, 1));
            slots.release();
            let _ = (folded(world), called(world, few), allocated(world, few), counts_its_calls(world));
            let _ = (world.writes_late(), writes_items(world), pushes(world), writes_a_global());
            let _ = (sets_a_quasi(world), calls_the_guest(world), writes_handles(world));
        }
        self.left -= 1;
        Flow::Loop(self.site)
    }

    fn overflow() {
        panic!("the depth limit is far off");
    }
}

fn main() {
    let mut arguments: Vec<String> = std::env::args().skip(1).collect();
    launch(Options::from_args(&mut arguments).unwrap(), || {
        let (inner, items, stack) = (new!(Counter { count: 0 }), Array::new(3), Buffer::with_capacity(900));
        let (guest, labels, counters) = (Site::new(), Array::new(1), Array::from_slice(&[inner]));
        let world = new!(World { clock: 0, cache: 0, version: 0, inner, items, stack, guest, labels, counters });
        let site = Site::new();
        run(site, Loop { site, world, is_right: arguments[0] == "right", left: 800 });
    });
}
