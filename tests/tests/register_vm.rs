//! The framework end to end, on the register machine. Expected values are computed in Rust.

use tracewright::testing::{assert_in_every_mode, loop_named, run_with, traces_of};
use tracewright_tests::register_vm::{OVERFLOW, TOO_DEEP, assemble, call_main};

fn program(source: &str, argument: i64) -> impl Fn() -> Result<String, i64> + Sync {
    move || call_main(assemble(source), argument)
}

/// A main function that runs `body` for each `i` below its argument, and returns `sum`.
fn counting(setup: &str, body: &str, functions: &str) -> String {
    format!(
        "def main n; set i 0; set one 1; set sum 0; {setup}
         top:; unless i < n end; {body}; add i i one; jump top; end:; return sum; {functions}"
    )
}

fn check(source: &str, argument: i64, expected: impl std::fmt::Debug) {
    assert_in_every_mode(Ok(format!("{expected:?}")), program(source, argument));
}

#[test]
fn integer_and_float_loops_keep_their_numbers_unboxed() {
    for (start, expected) in [("0", "499500"), ("0.5", "499500.5")] {
        let source = counting(&format!("set sum {start}"), "add sum sum i", "");
        assert_in_every_mode(Ok(expected.to_owned()), program(&source, 1000));
        loop_named(&traces_of("", program(&source, 1000)), "main").assert_unboxed();
    }
}

#[test]
fn a_loop_is_entered_as_machine_code_while_it_runs() {
    let (_, stats) = run_with("", program(&counting("", "add sum sum i", ""), 1000));
    assert_eq!((stats.loops, stats.deopts, stats.aborts), (1, 1, 0));
    assert!(stats.code_bytes > 0);
}

#[test]
fn a_temporary_passed_to_a_call_is_never_allocated() {
    let source = counting(
        "",
        "pair p i one; call x unwrap p; add sum sum x; set p 0",
        "def unwrap p; left x p; return x",
    );
    check(&source, 1000, 499_500);
    loop_named(&traces_of("", program(&source, 1000)), "main").assert_unboxed();
}

#[test]
fn a_guard_three_calls_deep_resumes_every_caller_and_grows_a_bridge() {
    let functions = "def a i; pair p i i; call x b p; left y p; add x x y; return x
        def b p; left i p; set one 1; add j i one; set_left p j; call x c i; add x x j; return x
        def c i; set seven 7; set one 1; mod r i seven; unless r < one plain; set half 0.5; return half; plain:; return r";
    let source = counting("", "call x a i; add sum sum x", functions);
    let term = |i: i32| f64::from(2 * (i + 1)) + if i % 7 == 0 { 0.5 } else { f64::from(i % 7) };
    check(&source, 3000, (0..3000).map(term).sum::<f64>());
    let (_, stats) = run_with("", program(&source, 3000));
    assert!(stats.bridges >= 1 && stats.deopts < 200, "{stats}");
}

#[test]
fn exceptions_cross_inlined_calls() {
    let functions = "def guarded i; catch e caught; call x risky i; return x; caught:; mul e e e; return e
        def risky i; set five 5; set one 1; mod r i five; unless r < one fine; throw i; fine:; return one";
    let source = counting("", "call x guarded i; add sum sum x", functions);
    check(&source, 2000, (0..2000i64).map(|i| if i % 5 == 0 { i * i } else { 1 }).sum::<i64>());
}

#[test]
fn integers_pass_through_their_boxed_form_and_then_overflow() {
    let source = counting("set step 4611686018427387", "add sum sum step", "");
    check(&source, 2000, 4_611_686_018_427_387i64 * 2000);
    assert_in_every_mode(Err(OVERFLOW), program(&source, 2001));
}

#[test]
fn a_generator_is_inlined_into_its_consumer() {
    let source = "def main n; set sum 0; start g upto n; top:; next x g end; add sum sum x; jump top; end:; return sum
        def upto n; set i 0; set one 1; top:; unless i < n end; yield i; add i i one; jump top; end:; return i";
    check(source, 2000, 1_999_000);
    loop_named(&traces_of("", program(source, 2000)), "main").assert_no_call_or_allocation();
}

#[test]
fn a_filtering_generator_gives_every_value() {
    let source =
        "def main n; set sum 0; start g some n; top:; next x g end; add sum sum x; jump top; end:; return sum
        def some n; set i 0; set one 1; set m 23; set few 4; top:; unless i < n end
        mul r i i; mod r r m; unless r < few skip; yield i; skip:; add i i one; jump top; end:; return i";
    check(source, 9000, (0..9000i64).filter(|i| i * i % 23 < 4).sum::<i64>());
}

const FIBONACCI: &str = "def fib n; set two 2; unless n < two deeper; return n
    deeper:; set one 1; sub m n one; call a fib m; sub m n two; call b fib m; add a a b; return a";

#[test]
fn recursion_calls_compiled_code_directly() {
    check(FIBONACCI, 20, 6765);
    let traces = traces_of("", program(FIBONACCI, 20));
    assert!(traces.iter().any(|each| each.count(&["call_trace"]) > 0));
    assert!(run_with("", program(FIBONACCI, 24)).1.deopts < 500);
}

#[test]
fn the_depth_limit_is_exact_with_inlined_calls() {
    let source = "def down n; set one 1; unless n < one deeper; return n; deeper:; sub n n one; call n across n; return n
        def across n; call n down n; return n";
    assert_in_every_mode([Ok("0".to_owned()), Err(TOO_DEEP), Ok("0".to_owned())], || {
        let program = assemble(source);
        [499, 500, 499].map(|depth| call_main(program, depth))
    });
}

#[test]
fn a_full_native_stack_is_an_error_of_the_guest() {
    for jit in ["", "off", "backend=eval"] {
        let endless = || {
            tracewright::set_depth_limit(usize::MAX);
            call_main(assemble("def down n; call n down n; return n"), 0)
        };
        assert_eq!(run_with(jit, endless).0, Err(TOO_DEEP));
    }
}

#[test]
fn a_quasi_constant_folds_and_a_write_from_a_callee_is_seen_at_once() {
    let functions = "def maybe i; set period 1500; set one 1; mod r i period; unless r < one end; set_global i; end:; return i";
    let source = counting("", "global a; call x maybe i; global b; add sum sum a; add sum sum b", functions);
    let global = |i: i64| i.max(0) / 1500 * 1500;
    check(&source, 6000, (0..6000).map(|i| global(i - 1) + global(i)).sum::<i64>());
    assert_eq!(run_with("", program(&source, 6000)).1.invalidations, 3);
    loop_named(&traces_of("", program(&source, 6000)), "main").assert_without(&["load"]);
}

#[test]
fn endless_invalidation_backs_off() {
    let source = counting("", "global a; add sum sum a; set_global i", "");
    check(&source, 3000, (0..2999).sum::<i64>());
    let (_, stats) = run_with("", program(&source, 300_000));
    assert!(stats.aborts + stats.invalidations < 15, "{stats}");
}

#[test]
fn nested_loops_and_loops_in_callees_agree() {
    let inner = "def inner n; set m 7; mod n n m; set i 0; set one 1; set sum 0
        top:; unless i < n end; add sum sum i; add i i one; jump top; end:; return sum";
    let body =
        "call x inner i; set j 0; again:; unless j < x done; add sum sum j; add j j one; jump again; done:";
    let below = |n: i64| n * (n - 1) / 2;
    check(&counting("", body, inner), 2000, (0..2000).map(|i| below(below(i % 7))).sum::<i64>());
}

#[test]
fn a_long_trace_is_cut_and_goes_on() {
    let long =
        format!("def long i; set three 3; set m 1009; {} return i", "mul i i three; mod i i m;".repeat(2500));
    let source = counting("", "call x long i; add sum sum x", &long);
    let expected = (0..300).map(|i| (0..2500).fold(i, |x: i64, _| x * 3 % 1009)).sum::<i64>();
    let (result, stats) = run_with("threshold=5", program(&source, 300));
    assert_eq!(result, Ok(expected.to_string()));
    assert!(stats.loops >= 2 && stats.aborts == 0, "{stats}");
}

#[test]
fn independent_branches_share_their_tails() {
    let primes = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29];
    let branch = |p: i64| {
        format!("set p {p}; set h {}; mod r i p; unless r < h skip{p}; add sum sum p; skip{p}:;", p / 2)
    };
    let source = counting("", &primes.map(branch).concat(), "");
    let expected = (0..60_000).flat_map(|i| primes.into_iter().filter(move |p| i % p < p / 2)).sum::<i64>();
    let (result, stats) = run_with("", program(&source, 60_000));
    assert_eq!(result, Ok(expected.to_string()));
    assert!(stats.bridges < 150, "{stats}");
}

#[test]
fn escaping_objects_survive_collections() {
    let source = "def main n; set i 0; set one 1; set list 0; build:; unless i < n built; pair list list i; add i i one; jump build
        built:; set sum 0; catch e end; walk:; left list list; add sum sum one; jump walk; end:; return sum";
    check(source, 300_000, 300_000);
}
