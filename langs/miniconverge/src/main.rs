//! The `miniconverge` command.

use std::path::Path;
use std::process::ExitCode;

use tracewright::support::flush_stdout;
use tracewright::{Options, OptionsError, launch};

const USAGE: &str = "Usage: miniconverge [--jit OPTIONS] FILE [ARGUMENT...]

Runs the Converge program in FILE.

  --jit OPTIONS  'off', or settings with commas between; '--jit help' lists them
  -h, --help     Show this text
  -V, --version  Show the version";

fn main() -> ExitCode {
    let all: Vec<_> = std::env::args_os().skip(1).collect();
    let mut texts = all.iter().map(|arg| arg.to_string_lossy().into()).collect();
    let options = match Options::from_args(&mut texts) {
        Ok(options) => options,
        Err(help @ OptionsError::Help) => return inform(&help.to_string()),
        Err(error) => return refuse(&error.to_string()),
    };
    match texts.first().map(String::as_str) {
        Some("-h" | "--help") => return inform(USAGE),
        Some("-V" | "--version") => return inform(concat!("miniconverge ", env!("CARGO_PKG_VERSION"))),
        Some(option) if option.starts_with('-') => {
            return refuse(&format!("unknown option '{option}'\n{USAGE}"));
        }
        Some(_) => {}
        None => return refuse(&format!("no program was given\n{USAGE}")),
    }
    // The program gets its arguments as bytes, whatever their encoding.
    let args = &all[all.len() - texts.len()..];
    let status = launch(options, || {
        let result = miniconverge::run_program(Path::new(&args[0]), &args[1..]);
        let flushed = flush_stdout().map_err(|error| format!("Cannot write to standard output: {error}."));
        result.and_then(|status| flushed.map(|()| status)).unwrap_or_else(|report| {
            eprintln!("{report}");
            1
        })
    });
    ExitCode::from(status as u8)
}

fn inform(text: &str) -> ExitCode {
    println!("{text}");
    ExitCode::SUCCESS
}

fn refuse(message: &str) -> ExitCode {
    eprintln!("miniconverge: {message}");
    ExitCode::from(2)
}
