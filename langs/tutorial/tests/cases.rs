//! Toy's programs behave alike whatever the JIT does, and its errors name their line.

use tracewright::testing::process::{check_cases, counter, output, test_every_mode};

const TOY: &str = env!("CARGO_BIN_EXE_toy");

test_every_mode!(TOY, "tests/cases");

#[test]
fn the_hints_are_true() {
    let outputs = check_cases(TOY, "tests/cases", "threshold=3,check-hints");
    assert!(outputs.iter().any(|output| counter(output, "loops") > Some(0)));
}

#[test]
fn errors_name_their_line() {
    let file = concat!(env!("CARGO_TARGET_TMPDIR"), "/error.toy");
    for (source, message) in [
        ("let i = 999;\nwhile true {\n1 * i;", "3: expected `;`"),
        ("let i = 999;\nwhile true {\nlet x = 1 / i; i = i - 1; }", "3: division by zero"),
        ("let i = 1;\nwhile true { i = i * 2; }", "2: the integer is too large"),
        ("fn f() {\nreturn f(); }\nf();", "2: the calls are nested too deeply, or memory is full"),
        ("fn f(x) {}\nf();", "2: `f` takes another number of arguments"),
        ("print x;", "1: `x` is not defined"),
    ] {
        std::fs::write(file, source).unwrap();
        let output = output(TOY, &[file]);
        assert_eq!(String::from_utf8_lossy(&output.stderr), format!("{file}:{message}\n"));
        assert_eq!(output.status.code(), Some(1));
    }
}
