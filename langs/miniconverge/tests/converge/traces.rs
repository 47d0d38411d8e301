//! Reads optimised traces, to see that generators and backtracking leave nothing behind in a loop.

use tracewright::testing::process::traces;
use tracewright::testing::{Trace, loop_named};

use super::*;

const GENERATORS: &str = "
func countdown(n):
  while n > 0:
    yield n
    n -= 1
  fail

func doubled(n):
  for yield 2 * 0.iter_to(n)
  fail

class Point:
  func init(self, x):
    self.x := x
  func +(self, other):
    return Point.new(self.x + other.x)
";

/// Checks the loop of `main` that adds up `total`, which must come to `expected`.
#[track_caller]
fn check_loop(code: &str, expected: i64, check: impl Fn(&Trace)) {
    let directory = workspace(program(&format!("total := 0\n{code}\nSys::print(total)")) + GENERATORS);
    let (traces, output) = traces(VM, &[&directory.path().join("program.cv").to_string_lossy()]);
    assert_eq!(String::from_utf8_lossy(&output.stdout), expected.to_string());
    check(loop_named(&traces, "main"));
}

#[test]
fn iter_to_counts_in_a_register() {
    check_loop("for i := 0.iter_to(5000):\n  total += i", 12_497_500, |found| {
        found.assert_unboxed();
        assert_eq!(found.guards(), 1);
    });
}

#[test]
fn iterating_a_list_or_a_string_needs_no_call_or_allocation() {
    check_loop("for x := ([3] * 5000).iter():\n  total += x", 15_000, Trace::assert_no_call_or_allocation);
    check_loop(
        "for c := (\"a\" * 5000).iter():\n  total += c.len()",
        5000,
        Trace::assert_no_call_or_allocation,
    );
}

#[test]
fn a_generator_written_in_converge_is_inlined() {
    check_loop("for x := countdown(5000):\n  total += x", 12_502_500, Trace::assert_no_call_or_allocation);
    check_loop("for x := doubled(5000):\n  total += x", 24_995_000, Trace::assert_no_call_or_allocation);
}

#[test]
fn failure_and_alternation_in_a_header_are_plain_guards() {
    let code = "for i := 0.iter_to(5000) & (i < 0 | i * 2 >= i) & not i == -1 & total += 1";
    check_loop(code, 5000, Trace::assert_unboxed);
}

#[test]
fn objects_and_lists_that_do_not_escape_are_never_made() {
    let code = "for i := 0.iter_to(5000):\n  a, b := [Point.new(i), Point.new(1)]\n  total += (a + b).x";
    check_loop(code, 12_502_500, Trace::assert_unboxed);
}
