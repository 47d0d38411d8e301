//! Running a VM as a process, and running folders of guest programs on it in every mode.
//!
//! A case is a program with a `.out` file beside it, which holds what it must print.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Mutex;

use crate::harness::{LogFile, Logged, MODES};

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
pub fn traces(vm: &str, arguments: &[&str]) -> (Vec<Logged>, Output) {
    let log = LogFile::default();
    let output = output(vm, &[&["--jit", &format!("stats,{}", log.option())], arguments].concat());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    (log.traces(), output)
}

/// The cases in a folder of `tests/`, and in those below it.
pub fn cases(folder: &str) -> Vec<PathBuf> {
    let (mut folders, mut cases) = (vec![Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)], Vec::new());
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().expect("the folder exists") {
            let path = entry.expect("the folder can be read").path();
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|it| it != "out") && path.with_extension("out").exists() {
                cases.push(path);
            }
        }
    }
    cases.sort();
    assert!(!cases.is_empty(), "{folder} has no cases");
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
                    "wrong output".to_owned()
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

/// [`check_cases`] in one of [`MODES`]. It also asserts that the mode took effect.
pub fn check_mode(vm: &str, folder: &str, mode: &str) {
    let jit = MODES.iter().find(|each| each.0 == mode).expect("a known mode").1;
    let outputs = check_cases(vm, folder, jit);
    let total = |name| {
        outputs.iter().map(|output| counter(output, name).expect("the VM prints counters")).sum::<u64>()
    };
    match mode {
        "off" => assert_eq!(total("loops"), 0),
        "eval" => assert!(total("loops") > 0 && total("code_bytes") == 0),
        "guards" => assert!(total("forced_deopts") > 0 && total("code_bytes") > 0),
        "gc" => assert!(total("collections") > 10 * outputs.len() as u64),
        _ => assert!(total("code_bytes") > 0),
    }
}

/// Declares a test for each mode, named after it, that runs a folder of cases on a VM.
#[macro_export]
macro_rules! test_every_mode {
    ($vm:expr, $folder:expr) => {
        $crate::test_every_mode!($vm, $folder, default off eager eval guards gc);
    };
    ($vm:expr, $folder:expr, $($mode:ident)*) => {$(
        #[test]
        fn $mode() {
            $crate::process::check_mode($vm, $folder, stringify!($mode));
        }
    )*};
}

/// Runs a program, given as text, with 2 GB of address space. It gives the exit status, all that was printed,
/// and the last line of stderr.
pub fn run_confined(vm: &str, extension: &str, source: &str) -> (Option<i32>, String, String) {
    let name = format!("tracewright_{}_{:?}.{extension}", std::process::id(), std::thread::current().id());
    let file = std::env::temp_dir().join(name.replace(['(', ')'], ""));
    std::fs::write(&file, source).expect("the program can be written");
    let script = r#"ulimit -v 2097152 && exec "$0" "$1""#;
    let output = Command::new("sh").args(["-c", script, vm]).arg(&file).output().expect("the shell starts");
    let _ = std::fs::remove_file(file);
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    (output.status.code(), stdout, stderr.lines().last().unwrap_or_default().to_owned())
}
