//! Fuzzes the IR's text form. Printed traces must read back the same, and no damage to them may panic the
//! parser, the verifier or the printer.

use super::{catching, shrink, traces};
use fastrand::Rng;
use std::ops::Range;
use tracewright_jit::{text, verify};

const DAMAGED_COPIES: usize = 8;

const FRAGMENTS: &[&str] = &[
    "\n",
    "\r\n",
    " ",
    ",",
    "=",
    "->",
    "[",
    "]",
    "{",
    "}",
    "(",
    ")",
    "$0",
    "$9",
    "#",
    "@",
    "^",
    "\"",
    "\\",
    "-",
    "..",
    "::",
    "//",
    "é",
    "\u{feff}",
    "\0",
    "0x",
    "1e",
    "1e999",
    "-0.5",
    "4294967296",
    "99999999999999999999",
    "v0",
    "v1",
    "e0",
    "float",
    "label",
    "param",
    "repeat",
    "input",
    "const",
    "result",
    "where",
    "knowing",
    "callee",
    "entry",
    "finish",
];

pub(super) fn run(seeds: Range<u64>) -> Result<String, String> {
    let (mut texts, mut accepted) = (0, 0);
    for seed in seeds {
        let mut random = Rng::with_seed(seed);
        let printed = traces::sample(seed).to_string();
        match text::parse(&printed) {
            Ok(trace) if trace.to_string() == printed && verify(&trace).is_ok() => {}
            other => {
                return Err(format!("seed {seed}: this does not read back: {:?}\n{printed}", other.err()));
            }
        }
        for _ in 0..DAMAGED_COPIES {
            let damaged = damage(&printed, &mut random);
            match read(&damaged) {
                Ok(parses) => accepted += u64::from(parses),
                Err(failure) => {
                    let smallest = shrink(damaged, |text| read(text).is_err());
                    return Err(format!("seed {seed}: {failure}\n{}", String::from_iter(smallest)));
                }
            }
            texts += 1;
        }
    }
    Ok(format!("{texts} damaged texts, of which {accepted} still parsed"))
}

fn damage(text: &str, random: &mut Rng) -> Vec<char> {
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    let (first, second) = (random.usize(..lines.len()), random.usize(..lines.len()));
    if random.bool() {
        lines.swap(first, second);
    }
    let mut text: Vec<char> = lines.concat().chars().collect();
    for _ in 0..random.usize(..3) {
        let start = random.usize(..=text.len());
        let end = text.len().min(start + random.usize(..6));
        text.splice(
            start..end,
            FRAGMENTS[random.usize(..FRAGMENTS.len())].chars().filter(|_| random.u8(..) > 20),
        );
    }
    text
}

/// Whether the text parses. Whatever does must print in a form that is stable.
fn read(text: &[char]) -> Result<bool, String> {
    catching(|| {
        let Ok(trace) = text::parse(&String::from_iter(text)) else { return Ok(false) };
        let printed = trace.to_string();
        if verify(&trace).is_ok()
            && text::parse(&printed).map(|trace| trace.to_string()).as_ref() != Ok(&printed)
        {
            return Err("its printed form does not read back".into());
        }
        Ok(true)
    })
}
