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
fn errors_name_their_lines() {
    let file = concat!(env!("CARGO_TARGET_TMPDIR"), "/error.toy");
    let calls = |count| "\n  in f FILE:2".repeat(count);
    let too_deep = format!(
        "the calls are nested too deeply, or memory is full{}\n  ... 960 more calls ...{}\n  in main FILE:3",
        calls(20),
        calls(19)
    );
    for (source, message) in [
        ("let i = 999;\nwhile true {\n1 * i;", "FILE:3: expected `;`"),
        ("fn f(x) {\nfn g() { x = 1; } }", "FILE:2: a closure can assign only to what `var` has declared"),
        ("let i = 999;\nwhile true {\nlet x = 1 / i; i = i - 1; }", "division by zero\n  in main FILE:3"),
        ("let i = 1;\nwhile true { i = i * 2; }", "the integer is too large\n  in main FILE:2"),
        ("fn f() {\nreturn x; }\nf();", "`x` is not defined\n  in f FILE:2\n  in main FILE:3"),
        ("fn f(x) {}\nf();", "`f` takes another number of arguments\n  in main FILE:2"),
        ("fn f() {\nreturn f(); }\nf();", &too_deep),
    ] {
        std::fs::write(file, source).unwrap();
        let output = output(TOY, &[file]);
        assert_eq!(String::from_utf8_lossy(&output.stderr), message.replace("FILE", file) + "\n");
        assert_eq!(output.status.code(), Some(1));
    }
}

#[test]
fn a_call_that_meets_a_hundred_classes_stays_in_compiled_code() {
    let class = |n: usize| {
        let padding = "let unused = 0; ".repeat(n % 5);
        format!(
            "class C {{ fn init(self, next) {{ self.next = next; }} fn n(self) {{ {padding} return {n}; }} }} all = C(all);\n"
        )
    };
    let walk = "fn walk() { let total = 0; let i = 0; while i < 1000 { let each = all;
        while each != nil { total = total + each.n(); each = each.next; } i = i + 1; } return total; } print walk();";
    let file = concat!(env!("CARGO_TARGET_TMPDIR"), "/classes.toy");
    std::fs::write(file, format!("let all = nil;\n{}{walk}", (0..100).map(class).collect::<String>()))
        .unwrap();
    for jit in ["threshold=20,bridge-threshold=5", "threshold=3,bridge-threshold=2,stress-guards=3"] {
        let output = output(TOY, &["--jit", &format!("{jit},stats"), file]);
        assert_eq!(output.stdout, b"4950000\n", "{output:?}");
        let exits = counter(&output, "deopts").unwrap() - counter(&output, "forced_deopts").unwrap();
        assert!(exits < 2000, "{output:?}");
    }
}
