//! The fuzzer of the macros: generated functions in the traced subset, native against recorded and replayed.
//!
//! Cases are written to a Rust file in batches, compiled with rustc against this crate, and each run as a
//! process of its own, so that a crash is a failure like any other.

pub mod check;
mod expressions;
mod generate;
mod scratch;
mod source;
mod types;
pub mod world;

use std::fmt::Write;
use std::ops::Range;

pub use scratch::Scratch;
use source::Source;

const BATCH: usize = 24;

/// One file with a module for each case.
fn program(cases: &[(u64, String)]) -> String {
    let mut text = "#![allow(warnings, arithmetic_overflow, unconditional_panic)]\n\
                    use tracewright::*;\nuse tracewright_tests::fuzz::twins::{check, world::*};\n"
        .to_owned();
    let mut table = String::new();
    for (index, (seed, case)) in cases.iter().enumerate() {
        let _ = writeln!(text, "mod case{index} {{\nuse super::*;\n{case}}}");
        let _ = write!(table, "({seed}, traced_fn!(|w, a, b, f| case{index}::case(w, a, b, f))), ");
    }
    text + &format!("fn main() -> std::process::ExitCode {{ check::main(&[{table}]) }}\n")
}

/// For each case, its numbers of deoptimisations and bridges, or how it failed.
type Outcomes = Vec<Result<Vec<u64>, String>>;

fn try_cases(scratch: &Scratch, cases: &[(u64, String)], checks_overflow: bool) -> Result<Outcomes, String> {
    scratch.compile(&program(cases), checks_overflow)?;
    let run = |index: usize| {
        let output = scratch.run(&[&index.to_string()]);
        let counts = String::from_utf8_lossy(&output.stdout);
        match output.status.success() {
            true => Ok(counts.split_whitespace().filter_map(|count| count.parse().ok()).collect()),
            false => Err(format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr))),
        }
    };
    Ok((0..cases.len()).map(run).collect())
}

/// Prunes a failing case. Each compilation tries many prunings: each alone, and with those before it.
fn shrink(scratch: &Scratch, seed: u64, mut source: Source, mut failure: String) -> Result<String, String> {
    let mut needed = Vec::new();
    let mut harmless: Vec<usize> = Vec::new();
    loop {
        let untried =
            source.parts().into_iter().filter(|part| !needed.contains(part) && !harmless.contains(part));
        let singles: Vec<usize> = untried.take(BATCH - harmless.len().min(BATCH / 2)).collect();
        let together = (1..=harmless.len()).map(|count| source.without(&harmless[..count]));
        let variants: Vec<Source> =
            singles.iter().map(|&part| source.without(&[part])).chain(together).collect();
        if variants.is_empty() {
            let checks = if checks_overflow(seed) { "on" } else { "off" };
            return Ok(format!("seed {seed}, with overflow checks {checks}: {failure}\n{}", source.text()));
        }
        let cases: Vec<_> = variants.iter().map(|variant| (seed, variant.text())).collect();
        let outcomes = try_cases(scratch, &cases, checks_overflow(seed))?;
        let passed = |index: &usize| outcomes[*index].is_ok();
        needed.extend((0..singles.len()).filter(passed).map(|index| singles[index]));
        harmless = (0..singles.len()).filter(|index| !passed(index)).map(|index| singles[index]).collect();
        if let Some(best) =
            (0..variants.len()).filter(|index| !passed(index)).min_by_key(|&index| cases[index].1.len())
        {
            source = variants[best].clone();
            failure = outcomes[best].clone().expect_err("it failed");
        }
        let remaining = source.parts();
        harmless.retain(|part| remaining.contains(part));
    }
}

/// Odd seeds are compiled with overflow checks, and keep clear of overflow. Even ones wrap freely.
fn checks_overflow(seed: u64) -> bool {
    seed % 2 == 1
}

pub(super) fn run(seeds: Range<u64>) -> Result<String, String> {
    let (scratch, mut totals) = (Scratch::new()?, [0, 0]);
    for start in seeds.clone().step_by(2 * BATCH) {
        for checks in [false, true] {
            let batch = (start..seeds.end).take(2 * BATCH).filter(|&seed| checks_overflow(seed) == checks);
            let cases: Vec<_> = batch.map(|seed| (seed, generate::case(seed, checks).text())).collect();
            if cases.is_empty() {
                continue;
            }
            for (&(seed, _), outcome) in cases.iter().zip(try_cases(&scratch, &cases, checks)?) {
                match outcome {
                    Ok(counts) => totals = [totals[0] + counts[0], totals[1] + counts[1]],
                    Err(failure) => {
                        eprintln!("seed {seed} fails, and is being shrunk: {failure}");
                        return Err(shrink(&scratch, seed, generate::case(seed, checks), failure)?);
                    }
                }
            }
        }
    }
    let [deopts, bridges] = totals;
    Ok(format!(
        "{} cases agree, through {deopts} deoptimisations and {bridges} bridges",
        seeds.end - seeds.start
    ))
}
