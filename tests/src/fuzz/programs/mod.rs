//! Random guest programs, run with the JIT off and on, and on another implementation if there is one.
//!
//! Each has a hot loop whose types, classes, globals and branches change late. A [`Grammar`] is all that
//! a language supplies, so an author's own VM can be fuzzed the same way.

mod converge;
mod grammar;
mod loops;
mod python;
mod threaded;

pub use converge::CONVERGE;
pub use grammar::Grammar;
pub use loops::LOOPS;
pub use python::{PYTHON, Reference};
pub use threaded::THREADED;

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::process::Output;

use fastrand::Rng;

use tracewright::testing::process::{counter, output};

/// How many programs got how far.
#[derive(Default)]
pub struct Reach {
    pub programs: u64,
    pub compiled: u64,
    pub bridged: u64,
    pub invalidated: u64,
}

impl Reach {
    /// Whether enough programs exercised the JIT for a clean run to mean something.
    pub fn is_enough(&self) -> bool {
        let reaches = |count: u64, percent: u64| count * 100 >= self.programs * percent;
        reaches(self.compiled, 80) && reaches(self.bridged, 40) && reaches(self.invalidated, 10)
    }
}

impl fmt::Display for Reach {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [compiled, bridged, invalidated] =
            [self.compiled, self.bridged, self.invalidated].map(|count| count * 100 / self.programs.max(1));
        write!(f, "{} programs agree: {compiled}% reached compiled code, ", self.programs)?;
        write!(f, "{bridged}% a bridge and {invalidated}% an invalidation")
    }
}

/// A VM under test, and the file that its programs are written to.
struct Bench<'a> {
    vm: &'a str,
    reference: Option<Reference>,
    file: PathBuf,
}

impl Bench<'_> {
    /// The run with the JIT on, if all runs agree.
    fn compare(&mut self, source: &str, jit: &str) -> Result<Output, String> {
        std::fs::write(&self.file, source).expect("the program can be written");
        let [plain, compiled] =
            ["off", jit].map(|jit| output(self.vm, &["--jit", jit, &self.file.to_string_lossy()]));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let show = |run: &Output| format!("{}\n{}{}", run.status, text(&run.stdout), text(&run.stderr));
        let crashed = !matches!(plain.status.code(), Some(0 | 1));
        if crashed || (plain.status, &plain.stdout) != (compiled.status, &compiled.stdout) {
            return Err(format!("with the JIT off: {}\nwith it on: {}", show(&plain), show(&compiled)));
        }
        match self.reference.as_mut().map(|reference| reference.run(&self.file)) {
            Some(expected) if expected != plain.stdout => {
                Err(format!("the VM: {}\nthe reference:\n{}", show(&plain), text(&expected)))
            }
            _ => Ok(compiled),
        }
    }
}

impl Drop for Bench<'_> {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.file);
    }
}

fn options(rng: &mut Rng) -> String {
    let seed = rng.u32(..);
    let stress = match rng.u8(..16) {
        0..7 => format!("stress-guards={seed}"),
        7 => format!("stress-gc={seed}"),
        8 => format!("stress-guards={seed},stress-gc={seed}"),
        _ => "on".to_owned(),
    };
    let background = if rng.u8(..4) == 0 { "background" } else { "" };
    let (threshold, bridges) = (rng.u8(2..8), rng.u8(2..9));
    format!(
        "stats,threshold={threshold},bridge-threshold={bridges},stress-threads={seed},{stress},{background}"
    )
}

/// Runs one program for each seed. Gives how far they got, or the first failure after shrinking it.
pub fn run(
    grammar: &Grammar,
    vm: &str,
    reference: Option<Reference>,
    seeds: Range<u64>,
) -> Result<Reach, String> {
    let name = format!("tracewright_fuzz_{}_{}.{}", std::process::id(), seeds.start, grammar.extension);
    let (mut bench, mut reach) =
        (Bench { vm, reference, file: std::env::temp_dir().join(name) }, Reach::default());
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let (source, jit) = (grammar.generate(&mut rng), options(&mut rng));
        let Ok(run) = bench.compare(&source, &jit) else {
            let whole = bench.file.with_extension(format!("{seed}.{}", grammar.extension));
            if std::fs::write(&whole, &source).is_ok() {
                eprintln!("seed {seed} fails with --jit {jit}; shrinking {}", whole.display());
            }
            let lines = super::shrink(source.lines().collect(), |lines| {
                bench.compare(&(lines.join("\n") + "\n"), &jit).is_err()
            });
            let small = lines.join("\n") + "\n";
            let fault =
                bench.compare(&small, &jit).err().unwrap_or_else(|| "it fails only sometimes".to_owned());
            return Err(format!("seed {seed}, with --jit {jit}:\n{small}\n{fault}"));
        };
        if !run.status.success() {
            return Err(format!(
                "seed {seed} is no valid program:\n{source}\n{}",
                String::from_utf8_lossy(&run.stderr)
            ));
        }
        let reached = |name| u64::from(counter(&run, name).is_some_and(|count| count > 0));
        reach.programs += 1;
        reach.compiled += reached("loops");
        reach.bridged += reached("bridges");
        reach.invalidated += reached("invalidations");
    }
    Ok(reach)
}
