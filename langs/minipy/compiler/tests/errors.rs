//! Source text that is refused, and where the message points.

use minipy_compiler::{Mode, SyntaxError, SyntaxErrorKind, compile};

fn error(source: impl AsRef<[u8]>) -> SyntaxError {
    compile(source.as_ref(), Mode::Module).expect_err("the source should be refused")
}

#[test]
fn mistakes_are_named_and_placed() {
    for (source, message, line, column) in [
        ("x = 1\nreturn x", "'return' outside function", 2, 1),
        ("class A: yield", "'yield' outside function", 1, 10),
        ("def f():\n nonlocal x", "no binding for nonlocal 'x' found", 2, 2),
        ("def f(a, a): pass", "duplicate argument 'a' in function definition", 1, 10),
        ("def f():\n x = 1\n global x", "name 'x' is assigned to before global declaration", 3, 2),
        ("while x:\n def f(): break", "'break' outside loop", 2, 11),
        ("f(a=1, a=2)", "keyword argument repeated: a", 1, 8),
        ("*a, *b = c", "multiple starred expressions in assignment", 1, 1),
        ("def f():\n from a import *", "import * only allowed at module level", 2, 16),
        ("try: a\nexcept: b\nexcept E: c", "default 'except:' must be last", 2, 1),
        ("é = (1,\n2\n", "'(' was never closed", 1, 5),
        ("x = 1)", "unmatched ')'", 1, 6),
        ("if x\n  pass", "expected ':'", 1, 5),
        ("f x, y)", "unmatched ')'", 1, 7),
        ("x = = 1\ny = 'a", "unterminated string literal (detected at line 2)", 2, 5),
        ("x = (.a\n", "invalid syntax", 1, 6),
        ("x = a +* b", "invalid syntax", 1, 8),
        ("x = # nothing\n", "invalid syntax", 1, 5),
        ("import\n", "Expected one or more names after 'import'", 1, 7),
        ("f(a=1, b, c)", "positional argument follows keyword argument", 1, 12),
        ("f(a=)", "expected argument value expression", 1, 3),
        ("def f(a=): pass", "expected default value expression", 1, 8),
        ("x = = 1", "invalid syntax", 1, 5),
        ("x = f('a)\n", "unterminated string literal (detected at line 1)", 1, 7),
        ("match x:\n case [a, a]: pass", "multiple assignments to name 'a' in pattern", 2, 11),
        ("def f[T, T](): pass", "duplicate type parameter 'T'", 1, 10),
        (
            "while x:\n try: a\n except* E: break",
            "'break', 'continue' and 'return' cannot appear in an except* block",
            3,
            13,
        ),
        ("def f():\n await x", "'await' outside async function", 2, 2),
    ] {
        let error = error(source);
        assert_eq!((error.message.as_str(), error.line, error.column), (message, line, column), "{source}");
        assert_eq!(error.text, source.lines().nth(line as usize - 1).unwrap());
    }
}

#[test]
fn indentation_errors_have_their_own_kinds() {
    assert_eq!(error("x\n  y").kind, SyntaxErrorKind::Indentation);
    assert_eq!(error("if x:\ny").kind, SyntaxErrorKind::Indentation);
    assert_eq!(error("if x:\n    y\n  z").kind, SyntaxErrorKind::Indentation);
    assert_eq!(error("if x:\n        y\n\tz").kind, SyntaxErrorKind::Tab);
}

#[test]
fn bytes_that_are_not_text_are_refused_with_their_line() {
    let latin = error(b"x = 1\r\ny = '\xe9'\r\n");
    assert_eq!(
        (latin.message.as_str(), latin.line),
        (
            "Non-UTF-8 code starting with '\\xe9' on line 2, but no encoding declared; see \
             https://peps.python.org/pep-0263/ for details",
            2
        )
    );
    assert_eq!(error(b"\n\nx\0").line, 3);
}

#[test]
fn deep_nesting_is_refused() {
    let chains = ["(", "[", "-", "not ", "lambda a, b: ", "a + ", "a ** ", "a.", "a if b else ", "a()."];
    for chain in chains {
        let error = error(format!("\nx = {}a", chain.repeat(50_000)));
        assert!(error.message.contains("the limit is"), "{chain}: {error}");
        assert_eq!(error.line, 2);
    }
    let nested =
        |clause: &str, depth| (0..depth).map(|i| clause.replace('>', &" ".repeat(i))).collect::<String>();
    assert!(error(nested(">if x:\n", 200)).message.contains("levels of indentation"));
    assert!(
        error(nested(">try: a\n>finally:\n", 50) + &" ".repeat(50) + "b").message.contains("too much code")
    );
}

#[test]
fn long_expressions_within_the_limits_compile() {
    for chain in ["-", "lambda: ", "a + ", "a.", "a if b else "] {
        assert!(compile(format!("x = {}a", chain.repeat(4900)).as_bytes(), Mode::Module).is_ok(), "{chain}");
    }
    let list = format!("x = [{}]", "-a.b + f(1), ".repeat(20_000));
    assert!(compile(list.as_bytes(), Mode::Module).is_ok());
}
