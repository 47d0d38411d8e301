//! The guest programs of `tests/python`, in every mode of the JIT.

tracewright::testing::process::test_every_mode!(env!("CARGO_BIN_EXE_minipy"), "../../tests/python");
