//! Rust outside the traced subset is refused at the author's line, with advice.
//!
//! Each file in `refused/` stands for one stage of rustc, and its `.stderr` holds the messages. After a change,
//! run this with `TRYBUILD=overwrite` and read the difference.

use std::collections::BTreeSet;
use std::path::Path;

#[test]
fn each_error_is_at_a_marked_line_and_reads_as_recorded() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("tests/refused/*.rs");
    // With a case that passes, trybuild builds in place of checking, which `instantiated.rs` needs.
    cases.pass("tests/refused/accepted/lookalikes.rs");
    drop(cases);

    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/refused");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "rs")) {
        let [source, messages] =
            ["rs", "stderr"].map(|it| std::fs::read_to_string(path.with_extension(it)).unwrap());
        let marked = (1..).zip(source.lines()).filter(|line| line.1.ends_with("// error"));
        let first_line = |message: &str| {
            let place = message.split_once("--> tests/refused/")?.1;
            place.split(':').nth(1)?.parse::<usize>().ok()
        };
        let messages =
            format!("\n{messages}").replace("\nnote: the above error was encountered while", "\nerror");
        let blamed: BTreeSet<usize> = messages.split("\nerror").skip(1).filter_map(first_line).collect();
        assert_eq!(blamed, marked.map(|line| line.0).collect(), "in {}", path.display());
    }
}
