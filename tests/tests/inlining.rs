//! Code grows with the guest's hot functions, not with the paths through them or the callees of one call.

use tracewright::testing::assert_in_every_mode;
use tracewright::*;

#[derive(Object)]
struct Kind {
    number: i64,
    site: Gc<Site>,
}

#[derive(Object)]
struct Node {
    kind: Gc<Kind>,
    left: Option<Gc<Node>>,
    right: Option<Gc<Node>>,
}

/// How a frame calls the function of a child.
#[derive(Clone, Copy, PartialEq, Traced)]
enum Way {
    Promote,
    Run,
    Wait,
}

/// Adds up a tree. Each kind of node has its own function, and kind 0 is a leaf.
#[derive(Clone, Copy, Traced)]
struct Call {
    #[green]
    kind: Gc<Kind>,
    #[green]
    pc: u8,
    #[green]
    way: Way,
    node: Gc<Node>,
    slots: Slots,
}

#[traced]
impl Call {
    fn new(kind: Gc<Kind>, node: Gc<Node>, way: Way) -> Call {
        let slots = Slots::reserve(1);
        slots.set(0, Value::int(node.kind.number));
        Call { kind, pc: 0, way, node, slots }
    }

    fn sum(&self) -> i64 {
        self.slots.get(0).as_int().unwrap()
    }

    fn add(&mut self, output: Option<i64>) -> Flow<Option<i64>> {
        let Some(sum) = output else { return Flow::Done(None) };
        self.slots.set(0, Value::int(self.sum() + sum));
        self.pc += 1;
        Flow::Next
    }
}

#[traced]
impl Frame for Call {
    type Output = Option<i64>;

    fn step(&mut self) -> Flow<Option<i64>> {
        if self.kind.number == 0 || self.pc == 2 {
            return Flow::Done(Some(self.sum()));
        }
        let child = if self.pc == 0 { self.node.left } else { self.node.right }.unwrap();
        let kind = if self.way == Way::Promote { promote(child.kind) } else { child.kind };
        let callee = Call::new(kind, child, self.way);
        if self.way == Way::Wait {
            return Flow::call(self, kind.site, callee, Value::EMPTY);
        }
        let output = run(kind.site, callee);
        self.add(output)
    }

    fn returned(&mut self, output: Option<i64>, _: Value) -> Flow<Option<i64>> {
        self.add(output)
    }

    fn overflow() -> Option<i64> {
        None
    }
}

/// A tree, and its sum.
fn tree(kinds: Gc<Frozen<Gc<Kind>>>, depth: u32, seed: &mut u64) -> (Gc<Node>, i64) {
    *seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    let kind = kinds.get(if depth == 0 { 0 } else { 1 + (*seed >> 33) as usize % (kinds.len() - 1) });
    let mut sum = kind.number;
    let mut child =
        || (depth > 0).then(|| tree(kinds, depth - 1, seed)).inspect(|it| sum += it.1).map(|it| it.0);
    (new!(Node { kind, left: child(), right: child() }), sum)
}

/// Walks a tree so many times, and tells whether each walk gave its sum.
fn walker(kinds: i64, way: Way, depth: u32) -> impl Fn(usize) -> bool {
    let (root, sum) =
        tree((0..kinds).map(|number| new!(Kind { number, site: Site::new() })).collect(), depth, &mut 1);
    move |rounds| (0..rounds).all(|_| run(root.kind.site, Call::new(root.kind, root, way)) == Some(sum))
}

/// The bridges that the walks need, and how many guards fail in one more.
fn cost(kinds: i64, way: Way) -> (u64, u64) {
    let mut options = Options::default();
    options.parse("background=off").unwrap();
    launch(options, || {
        let walk = walker(kinds, way, 11);
        assert!(walk(300));
        let warm = stats();
        assert!(walk(1));
        (warm.bridges, stats().deopts - warm.deopts)
    })
}

#[test]
fn each_way_of_calling_gives_the_sum_in_every_mode() {
    for way in [Way::Promote, Way::Run, Way::Wait] {
        assert_in_every_mode(true, || walker(12, way, 7)(12));
    }
}

#[test]
fn functions_that_call_each_other_stop_being_inlined() {
    let (bridges, failures) = cost(6, Way::Promote);
    assert!(bridges < 600 && failures == 0, "{bridges} bridges, {failures} failures");
}

#[test]
fn a_call_with_many_callees_stays_in_compiled_code() {
    for way in [Way::Run, Way::Wait] {
        let (bridges, failures) = cost(100, way);
        assert!(bridges < 1000 && failures < 40, "{bridges} bridges, {failures} failures");
    }
}
