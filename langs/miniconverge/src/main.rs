//! The `miniconverge` command.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use rustix::process::{Signal, getpid, kill_process};
use tracewright::{
    Options, OptionsError, SignalAction, catch_interrupts, launch, set_signal_action, take_interrupt,
    take_signal,
};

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
    let (status, is_interrupted) = launch(options, || {
        catch_interrupts();
        let result = miniconverge::run_program(Path::new(&args[0]), &args[1..]);
        // The last output may block. From here on, Ctrl-C ends the process at once.
        _ = set_signal_action(Signal::INT.as_raw(), SignalAction::Default);
        take_interrupt();
        let flushed = miniconverge::flush_stdout();
        let status = result.unwrap_or_else(|report| fail(&report));
        let complain = |error| fail(&format!("Cannot write to standard output: {error}."));
        (flushed.map_or_else(complain, |()| status), take_signal().is_some())
    });
    if is_interrupted {
        // Dying of the signal tells a shell to stop the script that started the program.
        _ = kill_process(getpid(), Signal::INT);
    }
    ExitCode::from(status as u8)
}

fn fail(report: &str) -> i32 {
    // There is nowhere to say that this has failed too.
    _ = writeln!(std::io::stderr(), "{report}");
    1
}

fn inform(text: &str) -> ExitCode {
    println!("{text}");
    ExitCode::SUCCESS
}

fn refuse(message: &str) -> ExitCode {
    eprintln!("miniconverge: {message}");
    ExitCode::from(2)
}
