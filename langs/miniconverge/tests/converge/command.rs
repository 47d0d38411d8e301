//! Options, arguments, exit statuses and files.

use std::fs;

use super::*;

#[test]
fn what_follows_the_file_goes_to_the_program() {
    let directory = workspace(program("Sys::println(Sys::argv)\nSys::exit(7)"));
    let done = run(miniconverge().current_dir(&directory).args(["--jit=off", "program.cv", "--jit", "é"]));
    assert_eq!((done.status, &*done.stdout, &*done.stderr), (Some(7), "[\"--jit\", \"é\"]\n", ""));
}

#[test]
fn help_succeeds_and_misuse_is_explained() {
    for (args, status, text) in [
        (&["--help"][..], 0, "Usage: miniconverge"),
        (&["--version"], 0, env!("CARGO_PKG_VERSION")),
        (&["--jit", "help"], 0, "threshold"),
        (&[], 2, "no program"),
        (&["--jit"], 2, "--jit"),
        (&["--jit", "fast", "a.cv"], 2, "fast"),
        (&["--fast"], 2, "unknown option '--fast'"),
        (&["absent.cv"], 1, "Cannot read 'absent.cv'"),
    ] {
        let done = run(miniconverge().args(args));
        assert_eq!(done.status, Some(status), "{args:?}");
        assert!(if status == 0 { done.stdout } else { done.stderr }.contains(text), "{args:?}");
    }
}

#[test]
fn the_standard_files_work() {
    let directory = workspace(program(
        "Sys::print(Sys::stdin.read(2), \"|\")\n\
         for Sys::print([Sys::stdin.readln()])\n\
         Sys::stderr.writeln(\"done\" + Sys::stdin.read())",
    ));
    let input = directory.path().join("input");
    fs::write(&input, "abc\nlast").unwrap();
    let done =
        run(miniconverge().current_dir(&directory).arg("program.cv").stdin(fs::File::open(input).unwrap()));
    assert_eq!((&*done.stdout, &*done.stderr), ("ab|[\"c\n\"][\"last\"]", "done\n"));
}

#[test]
fn files_are_written_read_and_listed() {
    let done = run_source(program(
        r#"f := File::open("notes", "w")
f.writeln("one")
f.close()
File::File.new("notes", "ab").write("two")
f := File::open("notes", "r+")
Sys::print(f.read(1), f.fileno() > 2)
f.write("N")
f.flush()
f.seek(0)
Sys::println([f.readln(), f.read(), f.read()])
for Sys::print(File::iter_dir_entries("."), ";")
Sys::println(File::exists("notes") & File::is_file("notes") & File::is_dir(".") & not File::is_dir("notes") & "ok")
Sys::println(File::exists("absent") | File::split_leaf(File::canon_path("./notes"))[1])
f.close()
for act := (func () { f.read() } | func () { File::open("absent", "r") } | func () { File::open("notes", "q") } | \
    func () { File::open("notes", "r").write("x") } | func () { Sys::stdin.write("x") }):
  try:
    act()
  catch Exceptions::File_Exception:
    Sys::print("refused;")"#,
    ));
    let expected =
        format!("o2[\"oNe\n\", \"two\", \"\"]\nnotes;program.cv;ok\nnotes\n{}", "refused;".repeat(5));
    assert_eq!((done.stdout, done.stderr), (expected, String::new()));
}
