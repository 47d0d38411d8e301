//! The findings and remarks that the tutorial's planted mistakes do not bring out.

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

/// The report of a run, from the start of its findings to the end of the first.
fn opening(name: &str, vm: impl FnOnce() -> i64 + Send) -> String {
    let file = format!("{}/{name}.html", env!("CARGO_TARGET_TMPDIR"));
    run_with(&format!("threshold=200,report={file}"), vm);
    let page = std::fs::read_to_string(file).unwrap();
    let findings = page.split_once("<h2>Findings</h2>").unwrap().1.split_once("</ol>").unwrap().0;
    findings.split("</li>").next().unwrap().to_owned()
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
        let start = std::time::Instant::now();
        while start.elapsed().as_secs() < 1 {
            std::hint::black_box(sum(body, None, 100_000));
        }
        sum(body, Some(Site::new()), 1000)
    });
    assert!(beside_another.contains("no finding explains that"), "{beside_another}");
}
