//! The guest programs of `tests/python`, in every mode of the JIT.

tracewright::testing::process::test_every_mode!(env!("CARGO_BIN_EXE_minipy"), "../../tests/python");

#[test]
fn the_hints_keep_their_promises() {
    let vm = env!("CARGO_BIN_EXE_minipy");
    tracewright::testing::process::check_cases(vm, "../../tests/python", "threshold=5,check-hints");
}
