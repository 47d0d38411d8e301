//! The command line.

use std::process::ExitCode;

use tracewright::support::flush_stdout;
use tracewright::{Options, launch};

use crate::bytecode::{Fault, Function};
use crate::compiler::compile;

/// Runs a compiled program, given the name of its file.
pub type Runner = fn(&Function, &str) -> Result<(), String>;

pub fn main(mut arguments: Vec<String>, run: Runner) -> ExitCode {
    let options = Options::from_args(&mut arguments).unwrap_or_else(|error| error.exit());
    let (status, message) = match &arguments[..] {
        [file] if !file.starts_with('-') => match launch(options, || run_file(file, run)) {
            Ok(()) => return ExitCode::SUCCESS,
            Err(message) => (1, message),
        },
        _ => (2, "usage: toy [--jit OPTIONS] FILE".to_owned()),
    };
    eprintln!("{message}");
    ExitCode::from(status)
}

fn run_file(file: &str, run: Runner) -> Result<(), String> {
    let source = std::fs::read_to_string(file).map_err(|error| format!("{file}: {error}"))?;
    let program = compile(&source).map_err(|Fault { line, message }| format!("{file}:{line}: {message}"))?;
    let outcome = run(&program, file);
    flush_stdout().map_err(|error| format!("cannot print: {error}"))?;
    outcome
}
