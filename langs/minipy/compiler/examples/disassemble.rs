//! Prints the bytecode of the Python files named on the command line.

use std::process::ExitCode;

use minipy_compiler::{Mode, compile};

fn main() -> ExitCode {
    let mut status = ExitCode::SUCCESS;
    for path in std::env::args().skip(1) {
        let source = std::fs::read(&path).map_err(|error| error.to_string());
        match source.and_then(|source| compile(&source, Mode::Module).map_err(|error| error.to_string())) {
            Ok(code) => print!("{code}"),
            Err(error) => {
                eprintln!("{path}: {error}");
                status = ExitCode::FAILURE;
            }
        }
    }
    status
}
