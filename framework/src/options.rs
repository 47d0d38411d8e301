//! The `--jit` options, which are the same in every VM.

use std::fmt;
use std::fs::File;
use std::net::{Ipv4Addr, TcpListener};
use std::str::FromStr;
use std::sync::Arc;

use tracewright_jit::opt::Passes;

/// The structures of the object model that `disable` can swap for naive ones.
const STRUCTURES: [&str; 3] = ["maps", "versions", "cells"];
const MAX_THRESHOLD: u32 = 1_000_000_000;

/// How the JIT and the collector behave. Later options add to, or replace, earlier ones.
///
/// ```
/// let mut arguments = vec!["--jit".to_owned(), "threshold=50".to_owned(), "program".to_owned()];
/// let mut options = tracewright::Options::from_args(&mut arguments).unwrap_or_else(|error| error.exit());
/// assert_eq!(arguments, ["program"]);
/// assert!(options.parse("off").is_ok() && options.parse("faster").is_err());
/// ```
#[derive(Clone, Debug)]
pub struct Options {
    pub(crate) enabled: bool,
    pub(crate) threshold: u32,
    /// Whether hot sites wait while the JIT has done more than its share.
    pub(crate) has_budget: bool,
    pub(crate) bridge_threshold: u32,
    /// What `background` has said, if anything.
    pub(crate) background: Option<bool>,
    pub(crate) evaluates: bool,
    pub(crate) stress_guards: Option<u64>,
    pub(crate) stress_gc: Option<u64>,
    pub(crate) stress_threads: Option<u64>,
    pub(crate) passes: Passes,
    /// What `check-hints` has said, if anything.
    checks_hints: Option<bool>,
    pub(crate) stats: bool,
    pub(crate) log: Option<Arc<File>>,
    pub(crate) report: Option<Arc<File>>,
    pub(crate) profile: Option<Arc<File>>,
    pub(crate) prints_findings: bool,
    pub(crate) perf_map: Option<Arc<File>>,
    pub(crate) coverage: Option<Arc<File>>,
    pub(crate) debug: Option<Arc<TcpListener>>,
    disabled: Vec<&'static str>,
}

/// Which calls of elidable and opaque functions the hint checker looks at.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum HintChecks {
    Sampled,
    Every,
}

/// Why options were not accepted.
#[derive(Debug)]
#[non_exhaustive]
pub enum OptionsError {
    /// The user asked for the list of options, which is this error's text.
    Help,
    /// One line that says what is wrong.
    Invalid(String),
}

impl Default for Options {
    fn default() -> Options {
        Options {
            enabled: true,
            threshold: 200,
            has_budget: true,
            bridge_threshold: 30,
            background: None,
            evaluates: false,
            stress_guards: None,
            stress_gc: None,
            stress_threads: None,
            passes: Passes::ALL,
            checks_hints: None,
            stats: false,
            log: None,
            report: None,
            profile: None,
            prints_findings: false,
            perf_map: None,
            coverage: None,
            debug: None,
            disabled: Vec::new(),
        }
    }
}

fn invalid<T>(message: String) -> Result<T, OptionsError> {
    Err(OptionsError::Invalid(message))
}

fn number<T: FromStr>(name: &str, text: &str) -> Result<T, OptionsError> {
    text.parse().or_else(|_| invalid(format!("the --jit option {name} needs a whole number, not {text:?}")))
}

fn threshold(name: &str, text: &str) -> Result<u32, OptionsError> {
    match u32::try_from(number::<u64>(name, text)?) {
        Ok(count @ 1..=MAX_THRESHOLD) => Ok(count),
        _ => invalid(format!("the --jit option {name} must be from 1 to {MAX_THRESHOLD}")),
    }
}

fn create(name: &str, path: &str) -> Result<Arc<File>, OptionsError> {
    File::create(path)
        .map(Arc::new)
        .or_else(|error| invalid(format!("cannot write the {name} {path:?}: {error}")))
}

impl Options {
    /// The defaults, with the options in the variable `TRACEWRIGHT_JIT`.
    pub fn from_env() -> Result<Options, OptionsError> {
        let mut options = Options::default();
        options.parse(&std::env::var_os("TRACEWRIGHT_JIT").unwrap_or_default().to_string_lossy())?;
        Ok(options)
    }

    /// [`Options::from_env`], and then each `--jit X` or `--jit=X` that `arguments` starts with. Those are
    /// removed from it.
    pub fn from_args(arguments: &mut Vec<String>) -> Result<Options, OptionsError> {
        let mut options = Options::from_env()?;
        loop {
            let (text, used) = match &arguments[..] {
                [flag, text, ..] if flag == "--jit" => (text.as_str(), 2),
                [flag] if flag == "--jit" => {
                    return invalid("--jit needs a value; try --jit help".to_owned());
                }
                [flag, ..] if flag.starts_with("--jit=") => (&flag["--jit=".len()..], 1),
                _ => return Ok(options),
            };
            options.parse(text)?;
            arguments.drain(..used);
        }
    }

    /// Applies options of the form `key=value,flag,...`. Those that write a file create it at once.
    pub fn parse(&mut self, text: &str) -> Result<(), OptionsError> {
        for option in text.split(',').map(str::trim).filter(|option| !option.is_empty()) {
            match option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value))) {
                ("help", None) => return Err(OptionsError::Help),
                (name @ ("on" | "off"), None) => self.enabled = name == "on",
                ("check-hints", None) => self.checks_hints = Some(true),
                ("check-hints", Some(state @ ("on" | "off"))) => self.checks_hints = Some(state == "on"),
                ("background", None | Some("on")) => self.background = Some(true),
                ("background", Some("off")) => self.background = Some(false),
                ("stats", None) => self.stats = true,
                ("findings", None) => self.prints_findings = true,
                (name @ "threshold", Some(count)) => {
                    (self.threshold, self.has_budget) = (threshold(name, count)?, false)
                }
                (name @ "bridge-threshold", Some(count)) => self.bridge_threshold = threshold(name, count)?,
                ("backend", Some(name @ ("eval" | "native"))) => self.evaluates = name == "eval",
                (name @ "stress-guards", Some(seed)) => self.stress_guards = Some(number(name, seed)?),
                (name @ "stress-gc", Some(seed)) => self.stress_gc = Some(number(name, seed)?),
                (name @ "stress-threads", Some(seed)) => self.stress_threads = Some(number(name, seed)?),
                ("disable", Some(names)) => names.split('+').try_for_each(|name| self.disable(name))?,
                (name @ "log", Some(path)) => self.log = Some(create(name, path)?),
                (name @ "report", Some(path)) => self.report = Some(create(name, path)?),
                (name @ "profile", Some(path)) => self.profile = Some(create(name, path)?),
                (name @ ("log" | "report" | "profile"), None) => {
                    return invalid(format!("the --jit option {name} needs a file, as in {name}=FILE"));
                }
                (name @ "coverage", Some(path)) => self.coverage = Some(create(name, path)?),
                ("coverage", None) => {
                    return invalid("the --jit option coverage needs a file, as in coverage=FILE".to_owned());
                }
                (name @ "debug", port) => {
                    let listener =
                        TcpListener::bind((Ipv4Addr::LOCALHOST, number(name, port.unwrap_or("0"))?));
                    let listener = listener
                        .or_else(|error| invalid(format!("cannot listen for a debugger: {error}")))?;
                    self.debug = Some(Arc::new(listener));
                }
                ("perf-map", None) => {
                    let file = tracewright_os::files::perf_map();
                    self.perf_map = Some(
                        file.or_else(|error| invalid(format!("cannot write perf's map in /tmp: {error}")))?,
                    );
                }
                _ => return invalid(format!("{option:?} is no --jit option; try --jit help")),
            }
        }
        Ok(())
    }

    fn disable(&mut self, name: &str) -> Result<(), OptionsError> {
        let Some(name) = switches().find(|&known| known == name) else {
            return invalid(format!(
                "cannot disable {name:?}; choose from {}",
                switches().collect::<Vec<_>>().join(", ")
            ));
        };
        self.passes = self.passes.without(name).unwrap_or(self.passes);
        self.disabled.push(name);
        Ok(())
    }

    pub(crate) fn shows_traces(&self) -> bool {
        self.log.is_some() || self.profiles() || self.prints_findings || self.perf_map.is_some()
    }

    /// Whether the guest's stack is sampled.
    pub(crate) fn profiles(&self) -> bool {
        self.report.is_some() || self.profile.is_some()
    }

    /// A debug build checks hints unasked. But checks change the traces, so not if those are to be looked at.
    pub(crate) fn hint_checks(&self) -> Option<HintChecks> {
        match self.checks_hints {
            Some(is_on) => is_on.then_some(HintChecks::Every),
            None => (cfg!(debug_assertions) && !self.shows_traces()).then_some(HintChecks::Sampled),
        }
    }

    /// Whether `disable` has named this pass or structure.
    pub(crate) fn is_disabled(&self, name: &str) -> bool {
        self.disabled.contains(&name)
    }
}

fn switches() -> impl Iterator<Item = &'static str> {
    Passes::NAMES.iter().copied().chain(STRUCTURES)
}

impl OptionsError {
    /// Prints it and ends the process, as a command would: the help with status 0, and a fault with status 2.
    pub fn exit(&self) -> ! {
        use std::io::Write;
        let is_help = matches!(self, OptionsError::Help);
        // A closed stream is no reason to panic.
        let _ = if is_help {
            writeln!(std::io::stdout(), "{self}")
        } else {
            writeln!(std::io::stderr(), "{self}")
        };
        std::process::exit(if is_help { 0 } else { 2 })
    }
}

impl fmt::Display for OptionsError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Options { threshold, bridge_threshold, .. } = Options::default();
        let switches = switches().collect::<Vec<_>>().join(" ");
        match self {
            OptionsError::Invalid(message) => f.write_str(message),
            OptionsError::Help => write!(
                f,
                "\
--jit OPTION,...      also the variable TRACEWRIGHT_JIT; repeated options merge

  off, on             only interpret, or not
  threshold=N         rounds of a loop before it is traced; twice as many calls
                      ({threshold}, and more while the JIT has been busy)
  bridge-threshold=N  failures of a guard before it gets a bridge ({bridge_threshold})
  background[=off]    compile every trace on another thread, or none. By default that
                      starts once the JIT has been busy, in a release build with no threshold given
  backend=eval        run traces in the reference evaluator; `native` is the default
  stress-guards=SEED  make guards fail at random
  stress-gc=SEED      collect very often, and poison what is freed
  stress-threads=SEED switch to a random thread at every poll
  check-hints[=off]   verify what elidable and opaque functions promise; status 70 if one is wrong.
                      A debug build checks a sample of their calls unless this is off
  disable=A+B         switch off any of: {switches}
  stats               at exit, print counters as a line of JSON on stderr
  log=FILE            write each trace before and after optimisation
  report=FILE         at exit, write an HTML page on where the time went and what would help
  profile=FILE        at exit, write the time of guest functions and lines, for speedscope
  findings            at exit, print the report's first findings on stderr
  perf-map            name compiled code for Linux perf, in /tmp/perf-PID.map
  coverage=FILE       at exit, write how often each line was reached, in LCOV's format
  debug[=PORT]        wait for a client of the Debug Adapter Protocol, on 127.0.0.1
  help                print this list"
            ),
        }
    }
}

impl std::error::Error for OptionsError {}
