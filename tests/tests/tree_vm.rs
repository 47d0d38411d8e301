//! The framework end to end, on an interpreter that walks a tree. Expected values are computed in Rust.

use tracewright::testing::{assert_in_every_mode, loop_named, traces_of};
use tracewright_tests::tree_vm::{Unwind, call, parse};

fn program(source: &str, argument: i64) -> impl Fn() -> Result<i64, Unwind> + Sync {
    move || call(parse(source), argument)
}

#[test]
fn a_loop_compiles_to_bare_arithmetic() {
    let source = "(do (while (< b a) (do (set c (+ c (* b b))) (set b (+ b 1)))) c)";
    assert_in_every_mode(Ok((0..1000).map(|b| b * b).sum()), program(source, 1000));
    loop_named(&traces_of("", program(source, 1000)), "Repetition").assert_unboxed();
}

#[test]
fn nested_loops_share_their_functions_variables() {
    let source = "(do (while (< b a) (do (set d 0)
        (while (< d (% b 9)) (do (set c (+ (* c 31) (if (% d 2) d b))) (set d (+ d 1))))
        (set c (+ c d)) (set b (+ b 1)))) c)";
    let round = |c: i64, b: i64| {
        let inner =
            (0..b % 9).fold(c, |c, d| c.wrapping_mul(31).wrapping_add(if d % 2 == 1 { d } else { b }));
        inner.wrapping_add(b % 9)
    };
    assert_in_every_mode(Ok((0..3000).fold(0, round)), program(source, 3000));
}

#[test]
fn a_return_and_an_error_leave_compiled_loops() {
    let source = "(while 1 (while 1 (do (set b (+ b 1)) (% 1 (- b 2000)) (if (< a b) (return b) 0))))";
    assert_in_every_mode(Ok(1501), program(source, 1500));
    assert_in_every_mode(Err(Unwind::DivisionByZero), program(source, 2500));
}

#[test]
fn recursion_from_inside_a_loop_agrees() {
    let source = "(do (set c 1) (while (< b a) (do (set c (+ c (recur b))) (set b (+ b 1)))) c)";
    assert_in_every_mode(Ok(1 << 14), program(source, 14));
    assert_in_every_mode(Err(Unwind::TooDeep), program("(recur a)", 0));
}
