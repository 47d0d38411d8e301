//! The `minipy` command as a user meets it: options, messages and exit statuses.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use tracewright::testing::process::{command, output};

const MINIPY: &str = env!("CARGO_BIN_EXE_minipy");

/// The exit status, standard output and standard error.
fn run(arguments: &[&str]) -> (i32, String, String) {
    let output = output(MINIPY, arguments);
    let text = |bytes| String::from_utf8(bytes).expect("the output is UTF-8");
    (output.status.code().expect("no signal ends it"), text(output.stdout), text(output.stderr))
}

/// Standard output and standard error.
fn run_with_input(arguments: &[&str], input: &str) -> (String, String) {
    let mut process = command(MINIPY);
    process.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = process.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

fn script(name: &str, source: &[u8]) -> String {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::create_dir_all(path.parent().unwrap()).expect("the folder is writable");
    std::fs::write(&path, source).expect("the folder is writable");
    path.to_string_lossy().into_owned()
}

#[test]
fn arguments_after_the_program_are_the_programs() {
    let code = "import sys; print(sys.argv, __name__)";
    let (status, stdout, _) = run(&["--jit", "off", "--jit=threshold=5", "-c", code, "--help", "é"]);
    assert_eq!((status, stdout.as_str()), (0, "['-c', '--help', 'é'] __main__\n"));
}

#[test]
fn hashes_differ_between_runs_unless_there_is_a_seed() {
    let with_seed = |seed: &str, flags: &str| {
        let code = "import sys; print(sys.flags.hash_randomization, hash('one'), hash(b'two'))";
        command(MINIPY).env("PYTHONHASHSEED", seed).args([flags, code]).output().unwrap()
    };
    let said = |seed, flags| String::from_utf8(with_seed(seed, flags).stdout).unwrap();
    for (seed, flags) in [("", "-c"), ("random", "-c"), ("7", "-Ec"), ("7", "-Rc")] {
        assert_ne!(said(seed, flags), said(seed, flags), "{seed} {flags}");
    }
    assert_eq!(said("7", "-c"), said("7", "-c"));
    assert_ne!(said("7", "-c"), said("8", "-c"));
    assert!(said("0", "-c").starts_with("0 ") && said("7", "-c").starts_with("1 "));
    for seed in ["-1", "4294967296", "x"] {
        let run = with_seed(seed, "-c");
        assert!(!run.status.success() && String::from_utf8_lossy(&run.stderr).contains("PYTHONHASHSEED"));
    }
}

#[test]
fn a_program_may_come_from_standard_input() {
    assert_eq!(run_with_input(&["-", "x"], "import sys; print(sys.argv)").0, "['-', 'x']\n");
}

#[test]
fn a_folder_or_a_module_may_be_the_program() {
    let file = script("forms/tool/__main__.py", b"import sys; print(repr(__package__), sys.argv[1:])");
    let folder = file.strip_suffix("/__main__.py").unwrap();
    assert_eq!(run(&[folder, "a"]), (0, "'' ['a']\n".to_owned(), String::new()));
    let path = folder.strip_suffix("/tool").unwrap();
    let found = command(MINIPY).env("PYTHONPATH", path).args(["-m", "tool", "b"]).output().unwrap();
    assert_eq!(found.stdout, b"'tool' ['b']\n");
    let (status, _, stderr) = run(&["-m", "tool"]);
    assert!(status == 1 && stderr.ends_with("No module named tool\n"), "{stderr}");
}

#[test]
fn a_first_line_may_name_the_interpreter() {
    let file = script("shebang.py", format!("#!{MINIPY}\nimport sys; sys.exit(len(sys.argv))").as_bytes());
    let status =
        Command::new("sh").args(["-c", r#"cp "$0" "$0.x" && chmod +x "$0.x" && "$0.x" a b"#, &file]).status();
    assert_eq!(status.unwrap().code(), Some(3));
}

#[test]
fn options_change_how_the_program_runs() {
    let order = "import os; print('a'); os.write(1, b'b')";
    for (arguments, expected) in [
        (&["-E", "-c", order][..], "ba\n"),
        (&["-u", "-c", order], "a\nb"),
        (&["-O", "-c", "assert 0; print(__debug__)"], "False\n"),
        (&["-OO", "-c", "import json; print(json.loads.__doc__)"], "None\n"),
        (&["-c", "\n  if 1:\n\n    print(1)"], "1\n"),
    ] {
        assert_eq!(run(arguments), (0, expected.to_owned(), String::new()), "{arguments:?}");
    }
}

#[test]
fn the_prompt_outlives_errors_and_takes_several_lines() {
    let input = "1 / 0\nx = = 1\nfor n in (x,\n  2):\n  n\n\n_ + 1\n";
    let (stdout, stderr) = run_with_input(&["-i", "-c", "x = 7"], input);
    assert_eq!(stdout, "7\n2\n3\n");
    assert!(stderr.contains("ZeroDivisionError") && stderr.contains("SyntaxError"), "{stderr}");
}

#[test]
fn the_prompt_on_a_terminal_has_history_and_survives_control_c() {
    let (status, stdout, stderr) = run(&[concat!(env!("CARGO_MANIFEST_DIR"), "/tests/terminal.py")]);
    assert_eq!(status, 0, "{stdout}{stderr}");
}

#[test]
fn a_coding_line_is_obeyed_and_bad_bytes_are_located() {
    assert_eq!(run(&[&script("latin.py", b"# coding: latin-1\n\xe9 = '\xe9'\nprint(\xe9)")]).1, "é\n");
    let (status, _, stderr) = run(&[&script("undecodable.py", b"x = 1\ny = '\xe9'\n")]);
    assert!(status == 1 && stderr.contains("line 2") && stderr.contains("SyntaxError"), "{stderr}");
}

#[test]
fn what_is_left_out_is_refused_by_name() {
    script("refusals/native.cpython-314-x86_64-linux-gnu.so", b"");
    for (code, expected) in [
        ("import native", "ImportError: minipy cannot load C extensions"),
        (
            "import ctypes; ctypes.pythonapi.Py_Main",
            "AttributeError: minipy does not support the C API's Py_Main",
        ),
        (
            "(lambda: 0).__code__.replace(co_code=b'')",
            "NotImplementedError: minipy cannot replace a code's co_code",
        ),
    ] {
        let (status, _, stderr) = run(&[&script("refusals/main.py", code.as_bytes())]);
        assert!(status == 1 && stderr.lines().last().unwrap().starts_with(expected), "{stderr}");
    }
}

#[test]
fn a_bom_crlf_and_no_final_newline_change_nothing() {
    let file = script("windows.py", "\u{feff}if True:\r\n    print('é')".as_bytes());
    assert_eq!(run(&[&file]), (0, "é\n".to_owned(), String::new()));
}

#[test]
fn help_and_version_go_to_standard_output() {
    for (arguments, expected) in
        [(&["--help"][..], "usage:"), (&["-V"], "3.14"), (&["--jit", "help"], "threshold")]
    {
        let (status, stdout, stderr) = run(arguments);
        assert!(status == 0 && stdout.contains(expected) && stderr.is_empty(), "{arguments:?}: {stdout}");
    }
}

#[test]
fn misuse_gets_one_line_and_status_2() {
    for (arguments, expected) in [
        (&["no-such-file.py"][..], "can't open file 'no-such-file.py': No such file or directory"),
        (&["--frobnicate"], "unknown option --frobnicate"),
        (&["--jit", "frobnicate", "-c", "pass"], "frobnicate"),
        (&["--jit"], "--jit needs an argument"),
        (&["-c"], "-c needs an argument"),
        (&["-Bz"], "unknown option -Bz"),
    ] {
        let (status, stdout, stderr) = run(arguments);
        assert!(status == 2 && stdout.is_empty(), "{arguments:?}");
        assert!(stderr.lines().count() == 1 && stderr.contains(expected), "{arguments:?}: {stderr}");
    }
}

#[test]
fn a_syntax_error_shows_the_file_the_line_and_a_caret() {
    let file = script("syntax.py", b"print('never')\nif True:\n    x = (1 +* 2)\n");
    let (status, stdout, stderr) = run(&[&file]);
    assert_eq!((status, stdout.as_str()), (1, ""));
    let expected = format!("  File \"{file}\", line 3\n    x = (1 +* 2)\n            ^");
    assert!(stderr.starts_with(&expected) && stderr.contains("\nSyntaxError: "), "{stderr}");
}

#[test]
fn a_traceback_is_the_same_from_compiled_code() {
    let code = "\
def divide(n):
    return 1 // (5000 - n)
def main():
    for n in range(9000):
        try:
            divide(n)
        except ZeroDivisionError as error:
            raise KeyError(n) from error
main()";
    let expected = "\
Traceback (most recent call last):
  File \"<string>\", line 6, in main
    divide(n)
    ~~~~~~^^^
  File \"<string>\", line 2, in divide
    return 1 // (5000 - n)
           ~~^^~~~~~~~~~~~
ZeroDivisionError: division by zero

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File \"<string>\", line 9, in <module>
    main()
    ~~~~^^
  File \"<string>\", line 8, in main
    raise KeyError(n) from error
KeyError: 5000
";
    for jit in ["off", "threshold=3", "threshold=200"] {
        assert_eq!(run(&["--jit", jit, "-c", code]), (1, String::new(), expected.to_owned()), "{jit}");
    }
}

#[test]
fn runaway_recursion_is_an_exception_whatever_the_limit() {
    for limit in [1000, 1_000_000_000] {
        let code = format!("import sys\nsys.setrecursionlimit({limit})\ndef f(n): return f(n + 1) + 1\nf(0)");
        let (status, _, stderr) = run(&["-c", &code]);
        assert!(status == 1 && stderr.contains("[Previous line repeated "), "{stderr}");
        assert!(stderr.ends_with("RecursionError: maximum recursion depth exceeded\n"), "{stderr}");
    }
}

#[test]
fn system_exit_gives_the_status() {
    for (argument, status, stderr) in [("", 0, ""), ("3", 3, ""), ("None", 0, ""), ("'why'", 1, "why\n")] {
        let code = format!("import sys; print('out'); sys.exit({argument})");
        assert_eq!(run(&["-c", &code]), (status, "out\n".to_owned(), stderr.to_owned()));
    }
}

#[test]
fn a_closed_pipe_is_an_exception() {
    let mut process = command(MINIPY);
    process.args(["-c", "while True: print('y')"]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = process.spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stderr.ends_with(b"BrokenPipeError: [Errno 32] Broken pipe\n"));
}

#[test]
fn control_c_stops_a_compiled_loop() {
    let code = "\
n = 0
try:
    while True:
        n += 1
        if n == 100000:
            print('hot', flush=True)
finally:
    print('cleaned up')";
    let mut process = command(MINIPY);
    let mut child = process.args(["-c", code]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "hot");
    let interrupt = format!("kill -INT {}", child.id());
    assert!(Command::new("sh").args(["-c", &interrupt]).status().unwrap().success());
    assert_eq!(lines.next().unwrap(), "cleaned up");
    let output = child.wait_with_output().unwrap();
    assert!(output.status.signal() == Some(2) && output.stderr.ends_with(b"KeyboardInterrupt\n"));
}

#[test]
fn a_forked_child_keeps_its_machine_code_and_compiles_more() {
    let program = "
import os
def old(n):
    while n: n -= 1
def new(n):
    while n: n -= 1
old(3 * 10**7)
if os.fork(): os.wait()
else: old(10**7), new(3 * 10**7)
";
    for jit in ["background=off", "background"] {
        let log = script(&format!("forked/{jit}.log"), b"");
        assert_eq!(run(&["--jit", &format!("{jit},log={log}"), "-c", program]).0, 0);
        let log = std::fs::read_to_string(log).unwrap();
        let traced = log.lines().filter(|line| line.starts_with("# trace") && line.contains("<string>"));
        let names: Vec<_> = traced.filter_map(|line| line.split(' ').nth(3)).collect();
        assert_eq!(names, ["old", "new"], "{jit}");
    }
}

#[test]
fn a_default_encoding_can_earn_a_warning() {
    let program = "import io; open('/dev/null').reconfigure(); open('/dev/null', encoding='utf-8'); io.text_encoding(None, 1)";
    let (_, _, warnings) = run(&["-X", "warn_default_encoding", "-Walways::EncodingWarning", "-c", program]);
    assert_eq!(
        (warnings.matches("<string>:1: EncodingWarning").count(), run(&["-c", program]).2.as_str()),
        (2, "")
    );
}
