//! Runs random guest programs at length: `fuzz-programs python|loops|threads|converge VM CASES [FIRST_SEED [CPYTHON]]`.

use std::process::ExitCode;

use tracewright_tests::fuzz::programs::{self, CONVERGE, LOOPS, PYTHON, Reference, THREADED};

const USAGE: &str = "usage: fuzz-programs python|loops|threads|converge VM CASES [FIRST_SEED [CPYTHON]]";

fn fuzz(arguments: &[&str]) -> Result<String, String> {
    let (grammar, vm, cases, rest) = match arguments {
        ["python", vm, cases, rest @ ..] if rest.len() <= 2 => (&PYTHON, vm, cases, rest),
        ["loops", vm, cases, rest @ ..] if rest.len() <= 2 => (&LOOPS, vm, cases, rest),
        ["threads", vm, cases, rest @ ..] if rest.len() <= 2 => (&*THREADED, vm, cases, rest),
        ["converge", vm, cases, rest @ ..] if rest.len() <= 1 => (&CONVERGE, vm, cases, rest),
        _ => return Err(USAGE.to_owned()),
    };
    let number = |text: &str| text.parse::<u32>().map(u64::from).or(Err(USAGE));
    let (cases, first) = (number(cases)?, number(rest.first().unwrap_or(&"0"))?);
    let start =
        |python: &&str| Reference::start(python).map_err(|error| format!("cannot start {python}: {error}"));
    let reach = programs::run(grammar, vm, rest.get(1).map(start).transpose()?, first..first + cases)?;
    if reach.is_enough() { Ok(reach.to_string()) } else { Err(format!("{reach}, which is too few")) }
}

fn main() -> ExitCode {
    let arguments: Vec<String> =
        std::env::args_os().skip(1).map(|each| each.to_string_lossy().into_owned()).collect();
    let outcome = fuzz(&arguments.iter().map(String::as_str).collect::<Vec<_>>());
    outcome.as_ref().map_or_else(|failure| eprintln!("{failure}"), |summary| println!("{summary}"));
    ExitCode::from(u8::from(outcome.is_err()))
}
