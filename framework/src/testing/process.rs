//! Tests that run a VM's executable, which must take `--jit OPTIONS` and then a program's file.
//!
//! `vm` is its path: in an integration test, `env!("CARGO_BIN_EXE_name")`. A *case* is a program with a `.out` file
//! beside it, which holds what it must print. Cargo runs tests in their package's folder, so a folder of cases is
//! relative to that.

use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::sync::Mutex;

use super::{LogFile, MODES, Trace};
#[doc(inline)]
pub use crate::__test_every_mode as test_every_mode;

/// A command that starts a VM, through cargo's runner if the tests are cross-built.
pub fn command(vm: &str) -> Command {
    let variable = format!("CARGO_TARGET_{}_UNKNOWN_LINUX_GNU_RUNNER", std::env::consts::ARCH.to_uppercase());
    let runner = std::env::var(variable).unwrap_or_default();
    let mut words = runner.split_whitespace().chain([vm]);
    let mut command = Command::new(words.next().expect("there is at least the VM"));
    command.args(words).env_remove("TRACEWRIGHT_JIT").stdin(Stdio::null());
    command
}

/// Runs a VM to its end.
pub fn output(vm: &str, arguments: &[&str]) -> Output {
    command(vm).args(arguments).output().expect("the VM starts")
}

/// A counter from the line that `--jit stats` ends stderr with.
pub fn counter(output: &Output, name: &str) -> Option<u64> {
    let stderr = String::from_utf8_lossy(&output.stderr);
    stderr.lines().last()?.split_once(&format!("\"{name}\": "))?.1.split([',', '}']).next()?.parse().ok()
}

/// Runs a VM, which must succeed, and gives the traces that it made and what it printed, its counters too.
pub fn traces(vm: &str, arguments: &[&str]) -> (Vec<Trace>, Output) {
    let log = LogFile::new();
    let output = output(vm, &[&["--jit", &format!("stats,{}", log.option())], arguments].concat());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    (log.traces(), output)
}

/// The cases in a folder, and in those below it.
fn cases(folder: &str) -> Vec<PathBuf> {
    let (mut folders, mut cases) = (vec![PathBuf::from(folder)], Vec::new());
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().unwrap_or_else(|error| panic!("{}: {error}", folder.display())) {
            let path = entry.expect("the folder can be read").path();
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|it| it != "out") && path.with_extension("out").exists() {
                cases.push(path);
            }
        }
    }
    cases.sort();
    assert!(!cases.is_empty(), "{folder} has no program with a .out file beside it");
    cases
}

/// Asserts that each case in a folder prints what it should with these options, and gives their outputs.
pub fn check_cases(vm: &str, folder: &str, jit: &str) -> Vec<Output> {
    let (queue, outputs, faults) =
        (Mutex::new(cases(folder)), Mutex::new(Vec::new()), Mutex::new(Vec::new()));
    let next = || queue.lock().expect("no worker panics").pop();
    let work = || {
        while let Some(case) = next() {
            let output = output(vm, &["--jit", jit, "--jit", "stats", &case.to_string_lossy()]);
            let expected = std::fs::read(case.with_extension("out")).expect("the case has an output");
            if !output.status.success() || output.stdout != expected {
                let stderr = String::from_utf8_lossy(&output.stderr);
                let fault = if output.status.success() {
                    first_difference(&expected, &output.stdout)
                } else {
                    format!("{}\n{stderr}", output.status)
                };
                faults.lock().expect("no worker panics").push(format!("{}: {fault}", case.display()));
            }
            outputs.lock().expect("no worker panics").push(output);
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
    });
    let faults = faults.into_inner().expect("no worker panics");
    assert!(faults.is_empty(), "with --jit {jit}:\n{}", faults.join("\n"));
    outputs.into_inner().expect("no worker panics")
}

fn first_difference(expected: &[u8], printed: &[u8]) -> String {
    let same = expected.iter().zip(printed).take_while(|(a, b)| a == b).count();
    let [expected, printed] = [expected, printed].map(|text| crate::support::SourceLine::at(text, same));
    format!("line {} of the output is {:?}, and not {:?}", printed.line, printed.text, expected.text)
}

/// [`check_cases`] in the one of [`MODES`] that has this name. It also asserts that the mode took effect, so
/// some case must have a hot loop, and the cases must allocate.
pub fn check_mode(vm: &str, folder: &str, mode: &str) {
    let jit = MODES.iter().find(|each| each.0 == mode).expect("a known mode").1;
    let outputs = check_cases(vm, folder, jit);
    let total = |name| {
        outputs.iter().map(|output| counter(output, name).expect("the VM prints counters")).sum::<u64>()
    };
    let has_machine_code =
        total("code_bytes") > 0 || !cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));
    let (took_effect, fault) = match mode {
        "off" => (total("loops") == 0, "something was compiled"),
        "eval" => (total("loops") > 0 && total("code_bytes") == 0, "no trace ran in the evaluator"),
        "guards" => (total("forced_deopts") > 0 && has_machine_code, "no guard was made to fail"),
        "gc" => (
            total("collections") > 10 * outputs.len() as u64,
            "they allocate too little to test the collector",
        ),
        _ => (total("loops") > 0 && has_machine_code, "none has a loop that is hot enough to be compiled"),
    };
    assert!(took_effect, "the cases in {folder} pass with --jit {jit:?}, but {fault}");
}

/// Declares a test for each of [`MODES`], named after it, that calls [`check_mode`].
///
/// ```ignore
/// tracewright::testing::process::test_every_mode!(env!("CARGO_BIN_EXE_toy"), "tests/cases");
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __test_every_mode {
    ($vm:expr, $folder:expr) => {
        $crate::__test_every_mode!($vm, $folder, default off eager eval guards gc);
    };
    ($vm:expr, $folder:expr, $($mode:ident)*) => {$(
        #[test]
        fn $mode() {
            $crate::testing::process::check_mode($vm, $folder, stringify!($mode));
        }
    )*};
}
