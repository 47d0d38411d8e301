//! A seeded fuzzer: whatever the text, the parser and the compiler give code or an error, and never panic.

use std::path::Path;

use tracewright::{Options, launch};

use super::compile;
use crate::modules::Module;
use crate::syntax::parse;

const PIECES: [&str; 32] = [
    "\n",
    " ",
    "    ",
    "\\\n",
    "\"",
    "\"\"\"",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    ":",
    ",",
    ":=",
    "+=",
    "&",
    "|",
    "::",
    ".",
    "0x",
    "é",
    " not ",
    " for ",
    " yield ",
    " break ",
    " func ",
    " class ",
    " exbi ",
    " import ",
    " return ",
    " nonlocal ",
];

#[test]
fn damaged_programs_compile_or_are_refused() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/converge/reference");
    let mut paths: Vec<_> = cases.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "cv"));
    paths.sort();
    let sources: Vec<_> = paths.iter().map(|path| std::fs::read(path).unwrap()).collect();
    let compiled = launch(Options::default(), move || {
        crate::vm::start();
        let mut seed = 1u64;
        let mut below = |limit: usize| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (seed >> 33) as usize % limit
        };
        let mut compiled = 0;
        for _ in 0..10_000 {
            let mut text = sources[below(sources.len())].clone();
            for _ in 0..=below(3) {
                let (at, from) = (below(text.len()), below(text.len()));
                let insertion = match below(4) {
                    0 => vec![below(256) as u8],
                    1 => text[from..text.len().min(from + below(40))].to_vec(),
                    _ => PIECES[below(PIECES.len())].into(),
                };
                text.splice(at..text.len().min(at + below(2) * below(20)), insertion);
            }
            match parse(&text).and_then(|top| compile(Module::library("Fuzz"), &top)) {
                Ok(_) => compiled += 1,
                Err(error) => assert!(error.position as usize <= text.len()),
            }
        }
        compiled
    });
    assert!((500..9500).contains(&compiled), "{compiled} compiled");
}
