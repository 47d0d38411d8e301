//! The command: running the main program, and the exit status. What is less common is in `lib/_main.py`.

mod exit;
mod installation;
mod options;
pub(crate) mod report;

use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use minipy_compiler::Mode;
use minipy_core::containers::list::List;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::{Exc, describe_os_error};
use minipy_core::protocol::calls::{attribute, call_method, call0, call1, call2, call3};
use minipy_core::protocol::conversions::exact_int;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::import::{import_module, source_module};
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::load::{compile_source, default_options, run_code};
use minipy_core::runtime::settings::{Settings, from_os_string, has_flag, python_path};
use minipy_core::runtime::state::vm;
use minipy_core::runtime::values::{FALSE, NONE, TRUE, new_str};
use minipy_core::runtime::{code_cache, embedded};
use minipy_core::text::bytes::new_bytes;
use minipy_io::standard::flush_stdout;
use nix::sys::signal::Signal;
use tracewright::object::Namespace;
use tracewright::{
    Gc, SignalAction, Value, heap, intern, launch_and_exit, set_depth_limit, set_signal_action,
};

use crate::cli::installation::Installation;
use crate::cli::options::{Command, Program, Stop};
use crate::cli::report::Reporter;
use crate::setup::{LIBRARY, start_python};

const DEFAULT_RECURSION_LIMIT: u16 = 1000;
const MISUSE: i32 = 2;
const INTERRUPTED: i32 = 130;
/// The status when output cannot be written at exit, which is CPython's for standard output.
const OUTPUT_LOST: i32 = 120;
/// How a zip archive ends, unless it has a comment.
const ARCHIVE_END: (&[u8], usize) = (b"PK\x05\x06", 22);

/// A program that is ready to run.
enum Main {
    Source {
        text: Vec<u8>,
        file: PathBuf,
    },
    /// A module's name, or a folder or archive that has `__main__`.
    Module(Option<OsString>),
    Prompt,
}

/// Does what the `minipy` command does with these arguments. Once a program has run it ends the process, and
/// otherwise it gives the exit status.
pub fn main(arguments: impl Iterator<Item = OsString>) -> i32 {
    minipy_sys::restore_closed_streams();
    // A reader that has gone away is no reason to fail here.
    match options::parse(arguments).and_then(|(options, command)| Ok((options, prepare(&command)?, command)))
    {
        Ok((options, (main, folder), command)) => {
            if let Some(seed) = command.hash_seed {
                heap::set_hash_seed(seed.into());
            }
            launch_and_exit(options, move || run_program(command, &main, folder))
        }
        Err(Stop::Information(text)) => {
            _ = writeln!(io::stdout(), "{}", text.trim_end());
            0
        }
        Err(Stop::Misuse(text)) => {
            _ = writeln!(io::stderr(), "minipy: {text}");
            MISUSE
        }
    }
}

/// Reads the program, and gives the first entry of `sys.path` too.
fn prepare(command: &Command) -> Result<(Main, Option<PathBuf>), Stop> {
    let has_flag = |letter| command.settings.flags.contains(&letter);
    let (main, folder) = match &command.program {
        Program::Text(text) => {
            (Main::Source { text: dedent(text.as_bytes()), file: "<string>".into() }, PathBuf::new())
        }
        Program::Module(name) => {
            (Main::Module(Some(name.clone())), std::env::current_dir().unwrap_or_default())
        }
        Program::Input if has_flag(b'i') || io::stdin().is_terminal() => (Main::Prompt, PathBuf::new()),
        Program::Input => {
            let mut text = Vec::new();
            let refusal =
                |error| Stop::Misuse(format!("can't read standard input: {}", describe_os_error(&error)));
            io::stdin().read_to_end(&mut text).map_err(refusal)?;
            (Main::Source { text, file: "<stdin>".into() }, PathBuf::new())
        }
        Program::Path(path) => {
            let refusal = |error| {
                Stop::Misuse(format!("can't open file '{}': {}", path.display(), describe_os_error(&error)))
            };
            let file = std::path::absolute(path).map_err(refusal)?;
            let text = match LIBRARY.parts(&file) {
                Some((source, _)) => Some(source.to_vec()),
                None if path.is_dir() => None,
                None => Some(std::fs::read(path).map_err(refusal)?),
            };
            let is_archive =
                |text: &Vec<u8>| text[text.len().saturating_sub(ARCHIVE_END.1)..].starts_with(ARCHIVE_END.0);
            let Some(mut text) = text.filter(|text| !is_archive(text)) else {
                return Ok((Main::Module(None), Some(file)));
            };
            if has_flag(b'x') {
                text.drain(..text.iter().position(|&byte| byte == b'\n').unwrap_or(text.len()));
            }
            let folder = path.canonicalize().as_deref().unwrap_or(&file).parent().map(Path::to_owned);
            (Main::Source { text, file }, folder.unwrap_or_default())
        }
    };
    Ok((main, Some(folder).filter(|_| !has_flag(b'P'))))
}

/// Removes the indentation that all lines but the blank ones share.
fn dedent(text: &[u8]) -> Vec<u8> {
    let lines = || text.split_inclusive(|&byte| byte == b'\n');
    let indents = lines().filter(|line| !line.trim_ascii().is_empty());
    let indents = indents.map(|line| &line[..line.iter().take_while(|byte| b" \t".contains(byte)).count()]);
    let shared = indents.reduce(|a, b| &a[..a.iter().zip(b).take_while(|(a, b)| a == b).count()]);
    lines().flat_map(|line| line.strip_prefix(shared.unwrap_or_default()).unwrap_or(line)).copied().collect()
}

/// Ends the process as Ctrl-C would have, so that a shell stops the script that started it.
fn die_of_interrupt() {
    if set_signal_action(Signal::SIGINT as _, SignalAction::Default).is_ok() {
        _ = nix::sys::signal::raise(Signal::SIGINT);
    }
}

fn run_program(mut command: Command, main: &Main, folder: Option<PathBuf>) -> i32 {
    set_depth_limit(DEFAULT_RECURSION_LIMIT.into());
    minipy_os::prepare_signals();
    let settings = std::mem::take(&mut command.settings);
    let mut outcome = start(&command, settings, folder).and_then(|globals| run_main(&command, main, globals));
    if has_flag(b'i') && !matches!(main, Main::Prompt) {
        if let Err(error) = outcome {
            report(error, main);
        }
        outcome = library("_interactive", "interact").and_then(call0);
    }
    let is_interrupted = outcome.is_err_and(|error| error.is(Exc::KeyboardInterrupt));
    let status = outcome.err().map_or(0, |error| status_after(error, main));
    if !exit::finish() {
        return OUTPUT_LOST;
    }
    if is_interrupted {
        die_of_interrupt();
    }
    status
}

fn os_strings(strings: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Value {
    let list = List::new();
    strings.into_iter().for_each(|string| list.push(from_os_string(string)));
    Value::object(list)
}

/// Starts the VM, and gives the namespace of `__main__`.
fn start(command: &Command, settings: Settings, folder: Option<PathBuf>) -> PyResult<Gc<Namespace>> {
    start_python(Settings { program_folder: folder.clone(), ..settings })?;
    let set = |name, strings| vm().sys.set(intern(name), strings);
    set("argv", os_strings(&command.arguments));
    set("orig_argv", os_strings(std::env::args_os()));
    set("warnoptions", os_strings(&command.warning_filters));

    let installation = Installation::find(command.home.as_deref());
    set("executable", from_os_string(&installation.executable));
    set("_base_executable", from_os_string(&installation.base_executable));
    for (name, base) in [("prefix", "base_prefix"), ("exec_prefix", "base_exec_prefix")] {
        set(name, from_os_string(installation.prefix()));
        set(base, from_os_string(&installation.base_prefix));
    }
    let mut path = python_path();
    path.push(embedded::FOLDER.into());
    let whole =
        if has_flag(b'S') { Some(path.clone()) } else { installation.with_packages(&path, !has_flag(b's')) };
    set("path", os_strings(whole.as_ref().unwrap_or(&path)));

    let globals = source_module("__main__", None)?;
    let Command { warning_filters, extras, implied_extras, hash_check, .. } = command;
    if hash_check.is_some() || [warning_filters, extras, implied_extras].iter().any(|list| !list.is_empty()) {
        let hash_check = hash_check.as_ref().map_or(NONE, from_os_string);
        call3(
            library("_main", "apply_options")?,
            os_strings(extras),
            os_strings(implied_extras),
            hash_check,
        )?;
    }
    if whole.is_none() {
        set("_site_is_pending", TRUE);
        import_module("site")?;
    }
    // What `site` runs must not find its modules beside the program.
    if let Some(folder) = folder {
        call_method(vm().sys.get(intern("path")), "insert", &[Value::int(0), from_os_string(folder)])?;
    }
    Ok(globals)
}

fn run_main(command: &Command, main: &Main, globals: Gc<Namespace>) -> PyResult {
    match main {
        Main::Source { text, file } => {
            if !matches!(command.program, Program::Text(_)) {
                globals.set(intern("__file__"), from_os_string(file));
                globals.set(intern("__cached__"), NONE);
            }
            if file.extension() == Some(OsStr::new("pyc"))
                || text.starts_with(&code_cache::MAGIC.to_le_bytes())
            {
                return call1(library("_main", "run_compiled")?, new_bytes(text));
            }
            let options = default_options(Mode::Module);
            run_code(compile_source(text, file, options, globals)?, Value::EMPTY)
        }
        Main::Module(name) => {
            let (name, sets_argv) =
                name.as_ref().map_or((new_str("__main__"), FALSE), |name| (from_os_string(name), TRUE));
            call2(library("_main", "run_module")?, name, sets_argv)
        }
        Main::Prompt => call1(library("_interactive", "interact")?, TRUE),
    }
}

/// Shows an uncaught exception through `sys.excepthook`, or as well as can be done without running Python.
fn report(error: Gc<Exception>, main: &Main) {
    let mut reporter = Reporter::default();
    let mut source = NONE;
    if let Main::Source { text, file } = main {
        reporter.add_source(&file.to_string_lossy(), text);
        source = if file == Path::new("<string>") { new_bytes(text) } else { NONE };
    }
    // There is nowhere left to report a failure to.
    _ = flush_stdout();
    if library("_reports", "report_uncaught")
        .and_then(|report| call2(report, Value::object(error), source))
        .is_err()
    {
        _ = io::stderr().write_all(reporter.report(error).as_bytes());
    }
}

fn status_after(error: Gc<Exception>, main: &Main) -> i32 {
    if !error.is(Exc::SystemExit) {
        report(error, main);
        return if error.is(Exc::KeyboardInterrupt) { INTERRUPTED } else { 1 };
    }
    let code = attribute(Value::object(error), "code").unwrap_or(NONE);
    match exact_int(code) {
        Some(status) => status.as_int().map_or(-1, |status| status as i32),
        None if code == NONE => 0,
        None => {
            _ = flush_stdout();
            _ = library("_reports", "report_exit").and_then(|report| call1(report, code));
            1
        }
    }
}
