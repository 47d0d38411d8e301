//! Every `NAME.cv` under `tests/converge` that has a `NAME.out` prints just that, in every JIT mode.

use std::fs;

use super::*;

tracewright::testing::process::test_every_mode!(VM, "../../tests/converge");

#[test]
fn when_everything_is_hot_at_once() {
    tracewright::testing::process::check_cases(VM, "../../tests/converge", "threshold=1,bridge-threshold=1");
}

#[test]
fn the_hints_keep_their_promises() {
    tracewright::testing::process::check_cases(VM, "../../tests/converge", "threshold=5,check-hints");
}

/// Not in every mode: frequent collections would each scan a stack of 100,000 calls.
#[test]
fn reaching_a_limit_raises_an_exception() {
    for jit in ["off", "on", "threshold=3,bridge-threshold=2,stress-guards=1"] {
        tracewright::testing::process::check_cases(VM, "../../tests/converge_limits", jit);
    }
}

#[test]
fn crlf_a_bom_and_no_final_newline_change_nothing() {
    let path = repository().join("tests/converge/reference/s01_lexical.cv");
    let source = fs::read_to_string(&path).unwrap().trim_end().replace('\n', "\r\n");
    assert_eq!(
        run_source(format!("\u{feff}{source}")).stdout,
        fs::read_to_string(path.with_extension("out")).unwrap()
    );
}

#[test]
fn the_comparisons_programs_print_their_results() {
    let directory = repository().join("bench/comparison");
    let table: toml::Table = fs::read_to_string(directory.join("programs.toml")).unwrap().parse().unwrap();
    assert_eq!(table.len(), 9);
    for (name, sizes) in table {
        let (path, small) = (directory.join(format!("programs/{name}.cv")), &sizes["small"]);
        let done = run(miniconverge().arg(path).arg(small["argument"].as_integer().unwrap().to_string()));
        assert_eq!(done.stdout.trim_end(), small["result"].as_str().unwrap(), "{name}: {}", done.stderr);
    }
}

#[test]
fn the_manuals_first_example_prints_what_it_says() {
    let manual = fs::read_to_string(repository().join("docs/miniconverge/converge.md")).unwrap();
    let blocks: Vec<_> =
        manual.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')).collect();
    let first = |language| blocks.iter().find(|block| block.0 == language).unwrap().1;
    assert_eq!(run_source(first("converge")).stdout, first("text"));
}
