//! Running a VM with little address space.

use std::process::Command;

/// Runs a program, given as text, with 2 GB of address space. It gives the exit status, all that was printed,
/// and the last line of stderr.
pub fn run_confined(vm: &str, extension: &str, source: &str) -> (Option<i32>, String, String) {
    run_within(2048, vm, extension, source)
}

/// As [`run_confined`], with this many megabytes.
pub fn run_within(
    megabytes: usize,
    vm: &str,
    extension: &str,
    source: &str,
) -> (Option<i32>, String, String) {
    let name = format!("tracewright_{}_{:?}.{extension}", std::process::id(), std::thread::current().id());
    let file = std::env::temp_dir().join(name.replace(['(', ')'], ""));
    std::fs::write(&file, source).expect("the program can be written");
    let script = &format!(r#"ulimit -v {} && exec "$0" "$1""#, megabytes << 10);
    let output = Command::new("sh").args(["-c", script, vm]).arg(&file).output().expect("the shell starts");
    let _ = std::fs::remove_file(file);
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    (output.status.code(), stdout, stderr.lines().last().unwrap_or_default().to_owned())
}
