//! Runs one fuzzer at length: `fuzz NAME [CASES [FIRST_SEED]]`.

use std::process::ExitCode;
use tracewright_tests::fuzz::{FUZZERS, Fuzzer};

fn parse(args: &[String]) -> Option<(&'static Fuzzer, std::ops::Range<u64>)> {
    let fuzzer = FUZZERS.iter().find(|fuzzer| args.first().is_some_and(|name| name == fuzzer.name))?;
    let number =
        |index: usize, default| args.get(index).map_or(Some(default), |text| text.parse::<u64>().ok());
    let (cases, first) = (number(1, 30 * fuzzer.brief)?, number(2, 0)?);
    (args.len() <= 3).then_some((fuzzer, first..first.checked_add(cases)?))
}

fn main() -> ExitCode {
    let args: Vec<String> =
        std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
    let Some((fuzzer, seeds)) = parse(&args) else {
        eprintln!("usage: fuzz NAME [CASES [FIRST_SEED]]    \n");
        for fuzzer in FUZZERS {
            eprintln!("  {:10}{} ({} cases by default)", fuzzer.name, fuzzer.about, 30 * fuzzer.brief);
        }
        return ExitCode::from(2);
    };
    match (fuzzer.run)(seeds) {
        Ok(summary) => {
            println!("{summary}");
            ExitCode::SUCCESS
        }
        Err(failure) => {
            eprintln!("{failure}");
            ExitCode::FAILURE
        }
    }
}
