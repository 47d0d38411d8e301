//! Each finding is made for a program that has its cause, and not for one that only looks so. The tutorial's tests have
//! the same for a whole VM.

use tracewright::testing::run_with;
use tracewright::*;

type Body = TracedFn<(i64,), i64>;

/// Sums a function over the rounds of a loop.
#[derive(Clone, Copy, Traced)]
struct Sum {
    #[green]
    body: Body,
    /// `None` if the loop is not to report its back edge.
    #[green]
    site: Option<Gc<Site>>,
    left: i64,
    total: i64,
}

#[traced]
impl Frame for Sum {
    type Output = i64;

    fn step(&mut self) -> Flow<i64> {
        self.total = self.total.wrapping_add(self.body.call((self.left,)));
        self.left -= 1;
        match self.site {
            _ if self.left == 0 => Flow::Done(self.total),
            Some(site) => Flow::Loop(site),
            None => Flow::Next,
        }
    }

    fn overflow() -> i64 {
        -1
    }

    fn location(&self) -> Location {
        Location::new("sum", "guest", 7)
    }
}

fn sum(body: Body, site: Option<Gc<Site>>, rounds: i64) -> i64 {
    run(site.unwrap_or_else(Site::new), Sum { body, site, left: rounds, total: 0 })
}

/// The report of a run, from the start of its findings to the end of the last.
fn findings(name: &str, vm: impl FnOnce() -> i64 + Send) -> String {
    let file = format!("{}/{name}.html", env!("CARGO_TARGET_TMPDIR"));
    let (_, stats) = run_with(&format!("threshold=200,report={file}"), vm);
    assert!(stats.loops + stats.aborts > 0 || name == "alone", "{name} never became hot");
    let page = std::fs::read_to_string(file).unwrap();
    page.split_once("<h2>Findings</h2>").unwrap().1.split_once("</ol>").unwrap().0.to_owned()
}

/// The same, to the end of the first.
fn opening(name: &str, vm: impl FnOnce() -> i64 + Send) -> String {
    findings(name, vm).split("</li>").next().unwrap().to_owned()
}

fn hot(body: Body) -> i64 {
    sum(body, Some(Site::new()), 20_000)
}

#[track_caller]
fn assert_lacks(findings: &str, title: &str) {
    assert!(!findings.contains(title), "{title} in {findings}");
}

#[track_caller]
fn assert_names(opening: &str, title: &str, rust: &str) {
    let line = 1 + include_str!("findings.rs").lines().position(|line| line.contains(rust)).unwrap();
    let parts = [title, "sum guest:7", &format!("findings.rs:{line}<")];
    assert!(parts.iter().all(|part| opening.contains(part)), "{parts:?} in {opening}");
}

#[traced(unroll)]
fn ones(bits: i64) -> i64 {
    let mut count = 0;
    for bit in 0..12 {
        if bits >> bit & 1 == 1 {
            count += 1;
        }
    }
    count
}

#[test]
fn a_branch_on_data_is_a_guard_that_keeps_failing() {
    let opening = opening("branches", || sum(traced_fn!(|i| ones(i)), Some(Site::new()), 20_000));
    assert_names(&opening, "A guard keeps failing", "if bits >> bit");
}

#[traced(unroll)]
fn stirred(mut bits: i64) -> i64 {
    for _ in 0..100_000 {
        bits = bits.wrapping_mul(bits) ^ 5
    }
    bits
}

#[test]
fn a_step_that_is_too_long_is_an_aborted_trace() {
    let opening = opening("long", || sum(traced_fn!(|i| stirred(i)), Some(Site::new()), 300));
    assert!(opening.contains("A trace was aborted") && opening.contains("only between steps"), "{opening}");
    assert!(opening.contains("sum guest:7"), "{opening}");
}

#[test]
fn a_loop_that_hides_its_back_edge_is_remarked_on() {
    let body: Body = traced_fn!(|i| i);
    let alone = opening("alone", || sum(body, None, 1000));
    assert!(alone.contains("Nothing became hot"), "{alone}");

    let beside_another = opening("beside", || {
        std::hint::black_box(sum(traced_fn!(|i| stirred(i)), None, 3000));
        sum(body, Some(Site::new()), 1000)
    });
    assert!(beside_another.contains("no finding explains that"), "{beside_another}");
}

#[test]
fn a_branch_that_has_its_bridge_is_no_finding() {
    let findings = findings("branch", || hot(traced_fn!(|i| if i & 1 == 1 { 3 } else { 4 })));
    assert_lacks(&findings, "<li");
}

#[test]
fn a_promotion_is_a_finding_only_with_many_values() {
    let many = opening("many", || hot(traced_fn!(|i| promote(i & 63))));
    assert_names(&many, "A promotion sees too many values", "promote(i & 63)");
    assert!(many.contains("40 values have code of their own, and the others share code"), "{many}");
    assert_lacks(&findings("few", || hot(traced_fn!(|i| promote(i & 3)))), "<li");
}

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

/// A call of a recursive walk over a tree.
#[derive(Clone, Copy, Traced)]
struct Visit {
    #[green]
    kind: Gc<Kind>,
    #[green]
    pc: u8,
    node: Gc<Node>,
    sum: i64,
}

#[traced]
fn walk(node: Gc<Node>) -> i64 {
    let kind = promote(node.kind);
    run(kind.site, Visit { kind, pc: 0, node, sum: 0 })
}

#[traced]
impl Frame for Visit {
    type Output = i64;

    #[inline(always)]
    fn step(&mut self) -> Flow<i64> {
        if self.kind.number == 0 || self.pc == 2 {
            return Flow::Done(self.sum + self.kind.number);
        }
        self.sum += walk(if self.pc == 0 { self.node.left } else { self.node.right }.unwrap());
        self.pc += 1;
        Flow::Next
    }

    fn overflow() -> i64 {
        0
    }
}

fn tree(kinds: Gc<Frozen<Gc<Kind>>>, depth: u32, seed: &mut u64) -> Gc<Node> {
    *seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    let kind = kinds.get(if depth == 0 { 0 } else { 1 + (*seed >> 33) as usize % (kinds.len() - 1) });
    let mut child = || (depth > 0).then(|| tree(kinds, depth - 1, seed));
    new!(Node { kind, left: child(), right: child() })
}

fn walk_tree_of(kinds: i64) -> i64 {
    let root = tree((0..kinds).map(|number| new!(Kind { number, site: Site::new() })).collect(), 12, &mut 1);
    (0..20).map(|_| walk(root)).sum()
}

#[test]
fn a_polymorphic_recursion_is_told_how_many_values_it_has() {
    let six = findings("six", || walk_tree_of(6));
    assert_lacks(&six, "too many values");
    assert!(six.contains("A promotion is repeated on many paths") && six.contains("over 6 values"), "{six}");

    let twenty = findings("twenty", || walk_tree_of(20));
    assert!(twenty.contains("A promotion sees too many values"), "{twenty}");
}

#[elidable]
fn squared(number: i64) -> i64 {
    number * number
}

#[test]
fn a_call_is_a_finding_only_if_it_is_left_and_common() {
    let left = opening("left", || hot(traced_fn!(|i| squared(i))));
    assert!(left.contains("<code>squared</code> is left") && left.contains("no constant"), "{left}");
    assert_lacks(&findings("folded", || hot(traced_fn!(|i| i + squared(7)))), "<li");
    assert_lacks(&findings("rare", || hot(traced_fn!(|i| if i & 127 == 0 { squared(i) } else { 0 }))), "<li");
}

#[derive(Object)]
struct Boxed {
    number: i64,
}

#[opaque]
fn unboxed(boxed: Gc<Boxed>) -> i64 {
    boxed.number
}

#[test]
fn an_allocation_is_a_finding_only_if_it_is_made() {
    let made = findings("made", || hot(traced_fn!(|i| unboxed(new!(Boxed { number: i })))));
    assert!(made.contains("An allocation of <code>Boxed") && made.contains("passed to a call"), "{made}");
    assert_lacks(&findings("removed", || hot(traced_fn!(|i| new!(Boxed { number: i }).number))), "<li");
}

#[derive(Object)]
struct Instance {
    attributes: object::Attributes,
}

#[derive(Object)]
struct World {
    class: Gc<object::Class>,
    names: Gc<Frozen<Gc<Str>>>,
    fiber: Gc<Fiber>,
}

fn in_world(body: Body) -> i64 {
    let echo = |_, mut value| loop {
        let Ok(next) = Fiber::suspend(value) else { return value };
        value = next;
    };
    let names = ["a", "b"].into_iter().map(intern).collect();
    set_vm_state(new!(World { class: object::Class::new(), names, fiber: Fiber::new(echo, Value::EMPTY) }));
    hot(body)
}

#[test]
fn nobody_is_told_to_change_the_frameworks_own_functions() {
    let switches = findings("switches", || {
        in_world(traced_fn!(|i| vm_state::<World>().fiber.resume(Value::int(i)).is_ok() as i64))
    });
    assert!(
        switches.contains("<code>resume</code> is left") && switches.contains("a generator"),
        "{switches}"
    );
    assert_lacks(&switches, "#[traced]");

    let computed = findings("computed", || {
        in_world(traced_fn!(|i| {
            let world = vm_state::<World>();
            let object = new!(Instance { attributes: world.class.root() });
            object.attributes.set(world.names.get(i as usize & 1), Value::int(1));
            i
        }))
    });
    assert!(
        computed.contains("64 maps extend") && computed.contains("passed to a call of the"),
        "{computed}"
    );
    assert_lacks(&computed, "#[traced]");
    assert_lacks(&computed, "its size or an index");
}

#[test]
fn many_waiting_fibers_are_remarked_on() {
    let findings = findings("waiting", || {
        let wait = |_, value| Fiber::suspend(value).unwrap_or(value);
        let fibers = Frozen::from_fn(5000, |_| Fiber::new(wait, Value::EMPTY));
        fibers.iter().for_each(|fiber| assert!(fiber.resume(Value::EMPTY).is_ok()));
        hot(traced_fn!(|i| i)) + fibers.len() as i64
    });
    assert!(findings.contains("Many fibers needed new memory"), "{findings}");
    assert_lacks(&findings, "Flow::Loop");
}

#[derive(Object)]
struct Setting {
    value: Quasi<i64>,
}

/// Adds up a setting.
#[derive(Clone, Copy, Traced)]
struct Reading {
    #[green]
    setting: Gc<Setting>,
    #[green]
    site: Gc<Site>,
    left: i64,
    total: i64,
}

#[traced]
impl Frame for Reading {
    type Output = i64;

    fn step(&mut self) -> Flow<i64> {
        self.total += self.setting.value.get();
        self.left -= 1;
        if self.left == 0 { Flow::Done(self.total) } else { Flow::Loop(self.site) }
    }

    fn overflow() -> i64 {
        -1
    }
}

/// Changes each of some settings so many times. Each has loops of its own, which all have one location.
fn change(settings: usize, loops: usize, changes: i64) -> i64 {
    let mut total = 0;
    for _ in 0..settings {
        let setting = new!(Setting { value: 0 });
        let sites: Gc<Frozen<Gc<Site>>> = (0..loops).map(|_| Site::new()).collect();
        for value in 0..=changes {
            setting.value.set(value);
            let read = |site| run(site, Reading { setting, site, left: 20_000, total: 0 });
            total += sites.iter().map(read).sum::<i64>();
        }
    }
    total
}

#[test]
fn a_quasi_is_a_finding_only_if_it_keeps_changing() {
    const TITLE: &str = "Changes of <code>Setting::value</code> keep invalidating code";
    for (name, settings, changes) in [("often", 1, 5), ("scattered", 12, 1)] {
        let findings = findings(name, || change(settings, 1, changes));
        assert!(findings.contains(TITLE), "{findings}");
    }
    assert_lacks(&findings("twice", || change(1, 10, 2)), TITLE);
    assert_lacks(&findings("once_each", || change(4, 3, 1)), TITLE);
}

#[test]
fn a_recording_that_succeeds_at_the_next_try_is_no_finding() {
    let findings = findings("retried", || {
        let total = hot(traced_fn!(|i| if i > 19_790 && i < 19_810 { stirred(i) } else { 1 }));
        assert_eq!(stats().aborts, 1);
        total
    });
    assert_lacks(&findings, "A trace was aborted");
}

/// It does next to nothing but start a guest call, which never becomes hot.
#[opaque]
fn wrapper(rounds: i64) -> i64 {
    sum(traced_fn!(|i| i), None, rounds)
}

#[test]
fn guest_code_under_a_call_is_not_that_calls_cost() {
    let findings = findings("wrapped", || sum(traced_fn!(|_i| wrapper(2000)), Some(Site::new()), 2000));
    let page = std::fs::read_to_string(format!("{}/wrapped.html", env!("CARGO_TARGET_TMPDIR"))).unwrap();
    let share = |name: &str| -> u32 {
        let row = page.split_once(&format!("<tr><th>{name}<td>")).unwrap().1;
        row.split_once("<td>").unwrap().1.split_once('%').unwrap().0.parse().unwrap()
    };
    assert!(share("Interpreter") > share("Calls from compiled code"), "{findings}");
}
