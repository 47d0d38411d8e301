//! Every `NAME.cv` under `tests/converge` that has a `NAME.out` prints just that, in every JIT mode.

use std::fs;

use super::*;

fn cases() -> Vec<PathBuf> {
    let entries = |path: PathBuf| fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path());
    let files = entries(repository().join("tests/converge")).flat_map(entries);
    let cases: Vec<_> = files.filter(|path| path.extension().is_some_and(|found| found == "out")).collect();
    assert!(cases.len() > 30);
    cases
}

fn check_cases(jit: &str) {
    for expected in cases() {
        let done = run(miniconverge().args(["--jit", jit]).arg(expected.with_extension("cv")));
        assert_eq!(done.status, Some(0), "{}: {}", expected.display(), done.stderr);
        assert_eq!(done.stdout, fs::read_to_string(&expected).unwrap(), "{}", expected.display());
    }
}

#[test]
fn by_default() {
    check_cases("stats");
}

#[test]
fn with_the_jit_off() {
    check_cases("off");
}

#[test]
fn when_everything_is_hot() {
    check_cases("threshold=1,bridge-threshold=1");
}

#[test]
fn in_the_evaluator_with_hints_checked() {
    check_cases("threshold=3,bridge-threshold=2,backend=eval,check-hints");
}

#[test]
fn when_guards_fail_at_random() {
    check_cases("threshold=20,stress-guards=1");
}

#[test]
fn when_collections_are_frequent() {
    check_cases("threshold=20,stress-gc=1");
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
    let manual = fs::read_to_string(repository().join("docs/converge.md")).unwrap();
    let blocks: Vec<_> =
        manual.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')).collect();
    let first = |language| blocks.iter().find(|block| block.0 == language).unwrap().1;
    assert_eq!(run_source(first("converge")).stdout, first("text"));
}
