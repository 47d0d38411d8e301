//! Running guest programs under given options, and reading the traces that they made.

use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

use tracewright::{Options, Stats, launch};
use tracewright_jit::ir::{Class, Op, Opcode, Trace};

/// The `--jit` options of each mode in which every guest program must behave alike.
pub const MODES: [(&str, &str); 6] = [
    ("default", ""),
    ("off", "off"),
    ("eager", "threshold=3,bridge-threshold=2"),
    ("eval", "threshold=20,backend=eval"),
    ("guards", "threshold=20,stress-guards=1"),
    ("gc", "stress-gc=1"),
];

/// Runs a VM with these options, and gives its result and counters.
pub fn run_with<R: Send>(jit: &str, vm: impl FnOnce() -> R + Send) -> (R, Stats) {
    let mut options = Options::default();
    options.parse(jit).expect("the options are valid");
    launch(options, || (vm(), tracewright::stats()))
}

/// Asserts that a VM gives `expected` in every mode, and in some that combine them.
pub fn assert_in_every_mode<R: Send + PartialEq + Debug>(expected: R, vm: impl Fn() -> R + Sync) {
    let combined = [
        "threshold=2,bridge-threshold=1,stress-guards=7,stress-gc=7",
        "threshold=5,bridge-threshold=3,stress-guards=8,backend=eval",
        &format!("threshold=4,bridge-threshold=2,disable={}", tracewright_jit::opt::Passes::NAMES.join("+")),
    ];
    for jit in MODES.iter().map(|mode| mode.1).chain(combined) {
        assert_eq!(run_with(jit, &vm).0, expected, "with --jit {jit}");
    }
}

/// A file for `--jit log=`, which is removed when this is dropped.
pub struct LogFile(PathBuf);

impl Default for LogFile {
    fn default() -> LogFile {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let name =
            format!("tracewright-{}-{}.log", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        LogFile(std::env::temp_dir().join(name))
    }
}

impl LogFile {
    /// The option that writes to it.
    pub fn option(&self) -> String {
        format!("log={}", self.0.display())
    }

    /// The optimised traces, oldest first.
    pub fn traces(&self) -> Vec<Logged> {
        let log = format!("\n{}", std::fs::read_to_string(&self.0).expect("the log was written"));
        let logged = |entry: &str| {
            let (title, text) = (entry.lines().next()?, entry.split_once("\n## optimised\n")?.1);
            Some(Logged {
                title: title.to_owned(),
                trace: tracewright_jit::text::parse(text).expect("a log parses"),
            })
        };
        log.split("\n# ").filter_map(logged).collect()
    }
}

impl Drop for LogFile {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

/// Runs a VM, and gives the traces that it made.
pub fn traces_of<R: Send>(jit: &str, vm: impl FnOnce() -> R + Send) -> Vec<Logged> {
    let log = LogFile::default();
    run_with(&format!("{jit},{}", log.option()), vm);
    log.traces()
}

/// The last loop whose title contains `name`.
pub fn loop_named<'a>(traces: &'a [Logged], name: &str) -> &'a Logged {
    let found = traces.iter().rfind(|each| each.title.contains(name) && !each.body().is_empty());
    found.unwrap_or_else(|| {
        panic!("no loop in {name:?} among {:?}", traces.iter().map(|each| &each.title).collect::<Vec<_>>())
    })
}

/// An optimised trace from a log.
pub struct Logged {
    /// Such as `trace 3: ` and what `Frame::describe` gave.
    pub title: String,
    pub trace: Trace,
}

impl Logged {
    /// The operations that run in each round after the first. There are none unless this is a loop.
    pub fn body(&self) -> &[Op] {
        let label = self.trace.ops.iter().position(|op| op.opcode == Opcode::Label);
        label.map_or(&[], |label| &self.trace.ops[label..])
    }

    /// How many of these operations the body has.
    pub fn count(&self, opcodes: &[Opcode]) -> usize {
        self.body().iter().filter(|op| opcodes.contains(&op.opcode)).count()
    }

    /// How many guards the body has, besides the poll.
    pub fn guards(&self) -> usize {
        self.body()
            .iter()
            .filter(|op| op.opcode.info().class == Class::Guard && op.opcode != Opcode::Poll)
            .count()
    }

    /// Asserts that the body has none of these operations.
    #[track_caller]
    pub fn assert_without(&self, opcodes: &[Opcode]) {
        assert_eq!(
            self.count(opcodes),
            0,
            "the loop has one of {opcodes:?}:\n{}\n{}",
            self.title,
            self.trace
        );
    }

    /// Asserts that the body makes no call, and allocates no object.
    #[track_caller]
    pub fn assert_no_call_or_allocation(&self) {
        self.assert_without(&[Opcode::Call, Opcode::CallTrace, Opcode::New, Opcode::NewArray]);
    }

    /// Asserts that the body works on bare numbers alone: no call, allocation, box or type guard.
    #[track_caller]
    pub fn assert_unboxed(&self) {
        self.assert_no_call_or_allocation();
        self.assert_without(&[
            Opcode::GuardKind,
            Opcode::BoxInt,
            Opcode::BoxFloat,
            Opcode::UnboxInt,
            Opcode::UnboxFloat,
        ]);
    }
}
