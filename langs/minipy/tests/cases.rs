//! The guest programs of `tests/python`, in every mode of the JIT.

tracewright::testing::process::test_every_mode!(env!("CARGO_BIN_EXE_minipy"), "../../tests/python");

#[test]
fn the_hints_keep_their_promises() {
    let vm = env!("CARGO_BIN_EXE_minipy");
    tracewright::testing::process::check_cases(vm, "../../tests/python", "threshold=5,check-hints");
}

#[test]
fn traces_may_be_compiled_in_the_background() {
    let vm = env!("CARGO_BIN_EXE_minipy");
    let jit = "threshold=3,bridge-threshold=2,background,check-hints=off";
    tracewright::testing::process::check_cases(vm, "../../tests/python", jit);
}

/// Most of these need the system's ncurses or `localedef`, and start the VM again.
#[test]
fn terminals_and_locales_work() {
    tracewright::testing::process::check_cases(
        env!("CARGO_BIN_EXE_minipy"),
        "../../tests/python_terminal",
        "on",
    );
}

/// These need the system's OpenSSL, which a cross-built VM lacks.
#[test]
fn tls_works_on_loopback() {
    let vm = env!("CARGO_BIN_EXE_minipy");
    for jit in ["on", "threshold=3,stress-threads=1"] {
        tracewright::testing::process::check_cases(vm, "../../tests/python_tls", jit);
    }
}

/// These start many processes, most of which would not share the options.
#[test]
fn processes_work_together() {
    let vm = env!("CARGO_BIN_EXE_minipy");
    for jit in ["on", "threshold=20,background"] {
        tracewright::testing::process::check_cases(vm, "../../tests/python_processes", jit);
    }
}
