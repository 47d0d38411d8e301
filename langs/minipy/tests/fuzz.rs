//! A quick, seeded run of each fuzzer in `tests/fuzz`. A fuzzer fails by raising, and a panic or a hang fails it too.

use tracewright::testing::process::output;

macro_rules! fuzzers {
    ($($name:ident: $rounds:literal,)*) => {$(
        #[test]
        fn $name() {
            let script = concat!("tests/fuzz/", stringify!($name), ".py");
            let run = output(env!("CARGO_BIN_EXE_minipy"), &[script, "1", stringify!($rounds)]);
            assert!(run.status.success(), "{}: {}", run.status, String::from_utf8_lossy(&run.stderr));
        }
    )*};
}

fuzzers! {
    csv_dialects: 1000,
    dates: 1000,
    format_strings: 1000,
    pickles: 1000,
    regex_code: 300,
    regex_patterns: 300,
    source_text: 300,
    struct_formats: 1000,
    xml_parser: 300,
}
