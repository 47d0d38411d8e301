//! The command line: options, running the main program, and the exit status.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::path::Path;

use minipy_compiler::Mode;

use crate::prelude::*;

const USAGE: &str = "\
usage: minipy [--jit OPTIONS]... (FILE | -c CODE | -) [ARGUMENT]...

  FILE           run a Python file
  -c CODE        run the given text
  -              run what is read from standard input
  --jit OPTIONS  `off`, or key=value,flag,...; `--jit help` lists them
  -V, --version  print the version
  -h, --help     print this text

The variable PYTHONPATH adds folders to sys.path, and TRACEWRIGHT_JIT gives JIT options.";

const DEFAULT_RECURSION_LIMIT: u16 = 1000;
const INTERRUPTED: i32 = 130;
/// CPython's status when the output cannot be flushed at exit.
const OUTPUT_LOST: i32 = 120;

struct Program {
    source: Vec<u8>,
    /// What tracebacks call it.
    file: String,
    is_file: bool,
    /// `sys.argv`.
    arguments: Vec<String>,
    /// `sys.path[0]`.
    folder: String,
}

/// Why no program is run.
enum Stop {
    Information(String),
    Misuse(String),
}

impl From<OptionsError> for Stop {
    fn from(error: OptionsError) -> Stop {
        match error {
            OptionsError::Help => Stop::Information(error.to_string()),
            _ => Stop::Misuse(error.to_string()),
        }
    }
}

/// Does what the `minipy` command does with these arguments, and gives the exit status.
pub fn main(arguments: impl Iterator<Item = OsString>) -> i32 {
    // A reader that has gone away is no reason to fail here.
    match parse(arguments) {
        Ok((options, program)) => launch(options, move || run_program(&program)),
        Err(Stop::Information(text)) => {
            _ = writeln!(std::io::stdout(), "{}", text.trim_end());
            0
        }
        Err(Stop::Misuse(text)) => {
            _ = writeln!(std::io::stderr(), "minipy: {text}");
            2
        }
    }
}

fn parse(mut arguments: impl Iterator<Item = OsString>) -> Result<(Options, Program), Stop> {
    let mut options = Options::from_env()?;
    let mut program = loop {
        let argument =
            arguments.next().ok_or_else(|| Stop::Misuse("no program given; see --help".to_owned()))?;
        let text = argument.to_string_lossy();
        let mut operand =
            || arguments.next().ok_or_else(|| Stop::Misuse(format!("{text} needs an argument")));
        match &*text {
            "-h" | "--help" => return Err(Stop::Information(USAGE.to_owned())),
            "-V" | "--version" => {
                return Err(Stop::Information(format!("minipy {} (Python 3.14)", env!("CARGO_PKG_VERSION"))));
            }
            "--jit" => options.parse(&operand()?.to_string_lossy())?,
            _ if text.starts_with("--jit=") => options.parse(&text["--jit=".len()..])?,
            "-c" => break from_text(operand()?.into_encoded_bytes(), "<string>", "-c"),
            "-" => break from_standard_input()?,
            "--" => break from_file(Path::new(&operand()?))?,
            _ if text.starts_with('-') => {
                return Err(Stop::Misuse(format!("unknown option {text}; see --help")));
            }
            _ => break from_file(Path::new(&argument))?,
        }
    };
    program.arguments.extend(arguments.map(|argument| argument.to_string_lossy().into_owned()));
    Ok((options, program))
}

fn from_text(source: Vec<u8>, file: &str, first_argument: &str) -> Program {
    let arguments = vec![first_argument.to_owned()];
    Program { source, file: file.to_owned(), is_file: false, arguments, folder: String::new() }
}

fn from_standard_input() -> Result<Program, Stop> {
    let mut source = Vec::new();
    let read = std::io::stdin().read_to_end(&mut source);
    read.map_err(|error| Stop::Misuse(format!("can't read standard input: {}", describe_os_error(&error))))?;
    Ok(from_text(source, "<stdin>", "-"))
}

fn from_file(path: &Path) -> Result<Program, Stop> {
    let refusal =
        |error| Stop::Misuse(format!("can't open file '{}': {}", path.display(), describe_os_error(&error)));
    let text = |path: &Path| path.to_string_lossy().into_owned();
    Ok(Program {
        source: std::fs::read(path).map_err(refusal)?,
        file: text(&std::path::absolute(path).map_err(refusal)?),
        is_file: true,
        arguments: vec![text(path)],
        folder: path.canonicalize().ok().and_then(|real| real.parent().map(text)).unwrap_or_default(),
    })
}

fn run_program(program: &Program) -> i32 {
    set_depth_limit(DEFAULT_RECURSION_LIMIT.into());
    catch_interrupts();
    let outcome = run_main_module(program);
    let failure = outcome.err().map(|error| status_after(error, program));
    if let Err(error) = run_exit_hooks() {
        status_after(error, program);
    }
    match (failure, flush_stdout()) {
        (Some(status), _) => status,
        (None, Err(error)) => {
            status_after(error, program);
            OUTPUT_LOST
        }
        (None, Ok(())) => 0,
    }
}

/// Runs what `atexit` has registered, which includes flushing the files that are still open.
fn run_exit_hooks() -> PyResult<()> {
    match vm().modules.get(new_str("atexit"))?.filter(|&module| module != NONE) {
        Some(module) => call_method(module, "_run_exitfuncs", &[]).map(drop),
        None => Ok(()),
    }
}

fn run_main_module(program: &Program) -> PyResult {
    let mut path = vec![program.folder.clone()];
    if let Some(extra) = std::env::var_os("PYTHONPATH").filter(|extra| !extra.is_empty()) {
        path.extend(std::env::split_paths(&extra).map(|folder| folder.to_string_lossy().into_owned()));
    }
    start_vm(&program.arguments, &path)?;
    let globals = source_module("__main__", program.is_file.then_some(&program.file))?;
    run_code(compile_source(&program.source, &program.file, Mode::Module, globals)?, Value::EMPTY)
}

/// Reports an uncaught exception, and gives the exit status.
fn status_after(error: Gc<Exception>, program: &Program) -> i32 {
    let (text, status) = if error.is(Exc::SystemExit) {
        let code = attribute(Value::object(error), "code").unwrap_or(NONE);
        match exact_int(code) {
            Some(status) => return status.as_int().map_or(-1, |status| status as i32),
            None if code == NONE => return 0,
            None => (to_str(code).map(text_of).unwrap_or_default() + "\n", 1),
        }
    } else {
        let mut reporter = Reporter::default();
        reporter.add_source(&program.file, &program.source);
        (reporter.report(error), if error.is(Exc::KeyboardInterrupt) { INTERRUPTED } else { 1 })
    };
    // There is nowhere left to report a failure to.
    _ = flush_stdout();
    _ = write_stderr(text.as_bytes());
    status
}
