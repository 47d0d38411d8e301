//! A brief run of every fuzzer.

use tracewright_tests::fuzz::FUZZERS;

#[test]
fn the_first_seeds_pass() {
    for fuzzer in FUZZERS {
        if let Err(failure) = (fuzzer.run)(0..fuzzer.brief) {
            panic!("fuzz {}: {failure}", fuzzer.name);
        }
    }
}
