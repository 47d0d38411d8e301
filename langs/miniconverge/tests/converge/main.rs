//! Runs the `miniconverge` command as a user would.

mod cases;
mod command;
mod errors;
mod lifetimes;
mod traces;

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

const VM: &str = env!("CARGO_BIN_EXE_miniconverge");

struct Run {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn miniconverge() -> Command {
    tracewright::testing::process::command(VM)
}

fn run(command: &mut Command) -> Run {
    let output = command.output().expect("miniconverge starts");
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Run { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

/// A directory that holds `source` as `program.cv`.
fn workspace(source: impl AsRef<[u8]>) -> TempDir {
    let directory = TempDir::new().unwrap();
    std::fs::write(directory.path().join("program.cv"), source).unwrap();
    directory
}

fn run_source(source: impl AsRef<[u8]>) -> Run {
    let directory = workspace(source);
    run(miniconverge().current_dir(directory.path()).arg("program.cv"))
}

/// A program whose `main`, from line 3 on, is `body`.
fn program(body: &str) -> String {
    format!("import Builtins, Exceptions, File, Sys\nfunc main():\n  {}\n", body.replace('\n', "\n  "))
}
