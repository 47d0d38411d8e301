//! Ctrl-C, the end of a program, and files that it never closes.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;

use rustix::fs::{CWD, FileType, Mode, mknodat};
use rustix::process::{Pid, Signal, kill_process};

use super::*;

fn make_pipe(directory: &TempDir, name: &str) -> PathBuf {
    let path = directory.path().join(name);
    mknodat(CWD, &path, FileType::Fifo, Mode::RWXU, 0).unwrap();
    path
}

/// Runs the directory's program by a shell command that starts with `prefix`.
fn run_in_shell(directory: &TempDir, prefix: &str) -> Run {
    let (vm, script) = (miniconverge(), format!("{prefix} \"$@\" program.cv"));
    let mut shell = Command::new("sh");
    run(shell.args(["-c", &script, "sh"]).arg(vm.get_program()).args(vm.get_args()).current_dir(directory))
}

#[test]
fn ctrl_c_ends_the_program_with_a_traceback_and_keeps_its_output() {
    for wait in ["while n += 1", "Sys::stdin.read()", "File::open(\"pipe\", \"r\")"] {
        let directory = workspace(program(&format!(
            "File::open(\"notes\", \"w\").write(\"kept\")\nSys::stderr.writeln(\"ready\")\nn := 0\n\
             try:\n  {}\ncatch Exceptions::Exception:\n  Sys::print(\"caught\")",
            format_args!("Sys::print(\"printed\")\n  {wait}"),
        )));
        make_pipe(&directory, "pipe");
        let mut command = miniconverge();
        command.current_dir(&directory).arg("program.cv");
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (_open_input, mut report) = (child.stdin.take(), String::new());
        let mut errors = BufReader::new(child.stderr.take().unwrap());
        errors.read_line(&mut report).unwrap();
        // This lets the loop get hot or the call block. The outcome is the same if it has not.
        std::thread::sleep(Duration::from_millis(200));
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        errors.read_to_string(&mut report).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(
            (output.status.signal(), &output.stdout[..]),
            (Some(Signal::INT.as_raw()), &b"printed"[..])
        );
        assert!(report.starts_with("ready\nTraceback") && report.ends_with("Interrupted.\n"), "{report}");
        assert!(report.contains("program.cv:8:") && report.contains("in main"), "{report}");
        assert_eq!(fs::read_to_string(directory.path().join("notes")).unwrap(), "kept");
    }
}

#[test]
fn a_write_that_fails_is_reported() {
    for body in
        ["Sys::print(1)", "Sys::print(1)\nSys::exit(0)", "File::open(\"/dev/full\", \"w\").write(\"x\")"]
    {
        let (directory, full) = (workspace(program(body)), fs::File::create("/dev/full").unwrap());
        let done = run(miniconverge().current_dir(&directory).arg("program.cv").stdout(full));
        assert!(done.status == Some(1) && done.stderr.contains("No space left"), "{body}: {}", done.stderr);
    }
}

#[test]
fn dropped_files_do_not_use_up_descriptors() {
    let directory = workspace(program(
        r#"for 0.iter_to(3000):
  File::open("notes", "a").write("x")
  File::iter_dir_entries(".")
Sys::print(File::open("notes", "r").read().len())"#,
    ));
    let done = run_in_shell(&directory, "ulimit -n 32 && exec");
    assert_eq!((&*done.stdout, &*done.stderr), ("3000", ""));
}

#[test]
fn a_dropped_pipe_is_closed_before_the_program_waits_and_a_held_one_is_not() {
    let directory = workspace(
        r#"import File, Sys
func send():
  File::open("request", "w").write("ping")
func main():
  held := File::open("notes", "w")
  name := "/dev/fd/" + held.fileno().to_str()
  for 0.iter_to(200000):
    garbage := [[name + "x"]]
  send()
  Sys::print(File::open("reply", "r").read(), File::exists(name) & File::split_leaf(File::canon_path(name))[1])
"#,
    );
    let (request, reply) = (make_pipe(&directory, "request"), make_pipe(&directory, "reply"));
    let peer = std::thread::spawn(|| fs::write(reply, fs::read(request).unwrap()).unwrap());
    // If the pipe stayed open, both sides would wait for ever.
    let done = run_in_shell(&directory, "exec timeout 20");
    assert_eq!((&*done.stdout, &*done.stderr), ("pingnotes", ""));
    peer.join().unwrap();
}
