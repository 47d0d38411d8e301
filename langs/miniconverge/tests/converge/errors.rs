//! What is reported when a program is wrong, too large, or needs what is not supported.

use super::*;

#[track_caller]
fn assert_refused(source: impl AsRef<[u8]>, parts: &[&str]) {
    let done = run_source(source);
    assert_eq!(done.status, Some(1), "{parts:?}: {}", done.stderr);
    assert!(parts.iter().all(|part| done.stderr.contains(part)), "{parts:?}: {}", done.stderr);
}

#[test]
fn a_compile_error_shows_file_line_and_caret() {
    let done = run_source(program("Sys::println(\"never\")\nx := 1 + nothing"));
    let report = "program.cv:4:12: Unknown variable 'nothing'.\n    x := 1 + nothing\n             ^\n";
    assert_eq!((done.status, &*done.stdout, &*done.stderr), (Some(1), "", report));
}

#[test]
fn an_uncaught_exception_prints_a_traceback() {
    let source =
        "func inner():\n  [][0]\nfunc main():\n  try:\n    inner()\n  catch main.instance_of:\n    pass\n";
    let report = "Traceback (most recent call at bottom):
  program.cv:5:10: in main
    inner()
         ^
  program.cv:2:5: in inner
    [][0]
      ^
Bounds_Exception: 0 exceeds upper bound 0.
";
    let done = run_source(source);
    assert_eq!((done.status, &*done.stderr), (Some(1), report));
}

#[test]
fn a_long_traceback_is_cut_short() {
    let done = run_source(program("main()"));
    assert!(done.stderr.lines().count() < 150 && done.stderr.contains("more calls"));
    assert!(done.stderr.ends_with("VM_Exception: Recursion is too deep.\n"));
}

#[test]
fn recursion_with_huge_frames_is_stopped_too() {
    let locals: String = (0..20_000).map(|n| format!("v{n} := 0\n")).collect();
    assert_refused(program(&format!("main()\n{locals}")), &["VM_Exception"]);
}

#[test]
fn wrong_code_is_refused() {
    for (body, message) in [
        ("break", "only in the body of a loop"),
        ("while 1:\n  func () { continue }", "only in the body of a loop"),
        ("for 1:\n  pass\nexhausted:\n  break", "only in the body of a loop"),
        ("exbi Builtins::List.len()", "bound function"),
        ("rename Sys as S\nSys", "Variable 'Sys' not in scope (renamed to 'S')."),
        ("nonlocal v\npass", "Unknown variable 'v'."),
        ("nonlocal Sys\nSys := 1", "an import binds it"),
        ("import Maths\nimport Maths", "already assigned"),
        ("import Nowhere", "Cannot find the module 'Nowhere'."),
        ("import Native", "Cannot find the module 'Native'."),
        ("Sys::argv := 1", "cannot be assigned to"),
        ("[][ : ] += 1", "slice"),
        ("[1, ]", "Expected an expression"),
        ("if 1: pass", "Expected an indented block"),
        ("Sys.class", "Expected a name"),
        ("if 1:\n    pass\n  pass", "indentation"),
        ("\"open", "never closed"),
        ("1; 2", "Unexpected character ';'"),
        ("é := 1", "Non-ASCII"),
        ("99999999999999999999", "64 bits"),
        ("func (*a, b) { a }", "'*'"),
        ("fail", "VM_Exception"),
    ] {
        assert_refused(program(body), &[message]);
    }
    assert_refused("main()\n", &["program.cv:1:1:", "top level"]);
    assert_refused("", &["No such definition 'main'"]);
    assert_refused(b"\xff\xfef\0", &["UTF-16"]);
}

#[test]
fn an_error_in_an_imported_module_comes_before_the_program_starts() {
    let directory = workspace(program("Sys::println(1)\nimport Faulty"));
    std::fs::write(directory.path().join("Faulty.cv"), "x := )").unwrap();
    let done = run(miniconverge().current_dir(&directory).arg("program.cv"));
    assert_eq!((done.status, &*done.stdout), (Some(1), ""));
    assert!(done.stderr.starts_with("Faulty.cv:1:6: Expected an expression"), "{}", done.stderr);
}

#[test]
fn what_is_not_supported_is_named_with_its_position() {
    for (body, feature) in [
        ("$<f()>", "splices"),
        ("$c<f()>", "splices"),
        ("$if 1:\n  pass", "splices"),
        ("${x}", "insertions"),
        ("$p{x}", "insertions"),
        ("$<<dsl>>:\n  it's any ` text", "DSL"),
        ("[| 1 |]", "quasi-quotes"),
        ("[<x>| 1 |]", "quasi-quotes"),
        ("x := &y", "&name"),
        ("__SRC_INFO__", "__SRC_INFO__"),
        ("(import CEI) & CEI::lift(1)", "CEI"),
        ("import VM::recover", "VM"),
        ("(import CPK::Token) & Token::Token", "CPK::Token"),
        ("Builtins::Module.new()", "Module.new"),
        ("Exceptions::Exception.new().iter_call_chain()", "iter_call_chain"),
    ] {
        assert_refused(program(body), &["not supported", feature, "program.cv:3:"]);
    }
    assert_refused(
        program("import CEI\ntry:\n  CEI::lift\ncatch Builtins::Object:\n  pass"),
        &["not supported"],
    );
    assert_refused("CONVEXEC\0\0", &["Bytecode files are not supported"]);
}

#[test]
fn very_deep_nesting_is_a_compile_error() {
    let n = 100_000;
    for (open, close) in [
        ("(", ")"),
        ("[", "]"),
        ("-", ""),
        ("not ", ""),
        ("func () { ", "}"),
        ("x := ", ""),
        ("", " + 1"),
        ("", ".a"),
    ] {
        assert_refused(program(&format!("{}main{}", open.repeat(n), close.repeat(n))), &["nested"]);
    }
    assert_refused(program(&format!("{}0{}", "main[".repeat(60), "] += 1".repeat(60))), &["The "]);
}

#[test]
fn large_programs_within_the_limits_run() {
    let numbers: Vec<_> = (0..100_000).map(|n| n.to_string()).collect();
    let (sum, brackets) = (numbers[..2000].join(" + "), format!("{}7{}", "[".repeat(1000), "]".repeat(1000)));
    let steps = "n += 1\n".repeat(40_000);
    let body = format!(
        "n := 0\n{steps}Sys::print([{}][-1], \" \", {sum}, \" \", n, {brackets}.flattened())",
        numbers.join(", ")
    );
    assert_eq!(run_source(program(&body)).stdout, "99999 1999000 40000[7]");
}
