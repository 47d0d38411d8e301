//! What only a whole process shows: its messages, its exit status and its build's settings.
//!
//! The tests compile the files in `programs/` for the host.

use std::io::BufRead;

use tracewright_tests::fuzz::twins::Scratch;

const HINTS: &str = include_str!("programs/hints.rs");

#[test]
fn each_wrong_hint_is_named_with_its_line_and_no_right_one_is() {
    let scratch = Scratch::new().unwrap();
    scratch.compile(HINTS, true).unwrap();
    let expected = |(line, text): (usize, &str)| {
        let (signature, fault) = text.split_once(" // wrong: ")?;
        let hint =
            if HINTS.lines().nth(line - 2)?.contains("elidable") { "elidable" } else { "opaque(writes(..))" };
        Some(format!("main.rs:{line}: wrong hint: #[{hint}] {} {fault}", signature.split('(').next()?.trim()))
    };
    let mut expected: Vec<String> = (1..).zip(HINTS.lines()).filter_map(expected).collect();
    expected.sort();
    for jit in ["threshold=5", "threshold=5,backend=eval", "threshold=5,stress-guards=1,stress-gc=1"] {
        let wrong = scratch.run(&["--jit=check-hints", "--jit", jit, "wrong"]);
        let stderr = String::from_utf8_lossy(&wrong.stderr);
        let mut found: Vec<&str> = stderr.lines().collect();
        found.sort_unstable();
        assert_eq!(found, expected, "with {jit}");
        assert_eq!(wrong.status.code(), Some(70));

        let right = scratch.run(&["--jit=check-hints", "--jit", jit, "right"]);
        assert_eq!(
            (right.status.code(), &*String::from_utf8_lossy(&right.stderr)),
            (Some(0), ""),
            "with {jit}"
        );
    }
    // The libraries are a debug build, which checks without being asked.
    for (mode, expected) in [("wrong", &expected[..]), ("right", &[])] {
        let output = scratch.run(&["--jit=threshold=5", mode]);
        let mut found: Vec<String> = output.stderr.lines().map(Result::unwrap).collect();
        found.sort();
        assert_eq!((&found[..], output.status.success()), (expected, expected.is_empty()));
    }
    let unchecked = scratch.run(&["--jit=threshold=5,check-hints=off", "wrong"]);
    assert!(unchecked.status.success() && unchecked.stderr.is_empty());
}

#[test]
fn overflow_and_panics_are_the_same_under_compiled_code() {
    let scratch = Scratch::new().unwrap();
    for checks_overflow in [true, false] {
        scratch.compile(include_str!("programs/overflow.rs"), checks_overflow).unwrap();
        for (kind, message, always_panics) in [
            ("add", "attempt to add with overflow", false),
            ("sub", "attempt to subtract with overflow", false),
            ("mul", "attempt to multiply with overflow", false),
            ("neg", "attempt to negate with overflow", false),
            ("left", "attempt to shift left with overflow", false),
            ("div", "attempt to divide by zero", true),
            ("opaque", "round 100 is one too many", true),
        ] {
            let native = scratch.run(&["--jit=off", kind]);
            for jit in ["threshold=3", "threshold=3,bridge-threshold=1", "threshold=3,backend=eval"] {
                let compiled = scratch.run(&["--jit", jit, kind]);
                let stderr = String::from_utf8_lossy(&compiled.stderr);
                assert_eq!(compiled.stdout, native.stdout, "{kind} with {jit}");
                assert_eq!(compiled.status.success(), !checks_overflow && !always_panics, "{kind}: {stderr}");
                assert_eq!(stderr.contains(message), checks_overflow || always_panics, "{kind}: {stderr}");
            }
        }
    }
}

#[test]
fn refused_executable_memory_is_reported_once_and_the_vm_runs_on() {
    let scratch = Scratch::new().unwrap();
    scratch.compile(include_str!("programs/no_executable_memory.rs"), true).unwrap();
    let output = scratch.run(&[]);
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert_eq!(stdout, "[Ok(\"499500\"), Ok(\"1999000\"), Ok(\"4498500\")] 0\n", "{stderr}");
    assert!(stderr.contains("executable memory was refused") && stderr.lines().count() == 1, "{stderr}");
    assert!(output.status.success());
}

#[test]
fn a_cache_of_the_same_type_as_the_guests_data_is_blamed_on_no_one() {
    let scratch = Scratch::new().unwrap();
    scratch.compile(include_str!("programs/true_hints.rs"), true).unwrap();
    for jit in ["threshold=3,check-hints", "threshold=3", "on"] {
        let output = scratch.run(&["--jit", jit]);
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert_eq!((output.status.code(), &*stdout, &*stderr), (Some(0), "1000\n", ""), "with {jit}");
    }
}
