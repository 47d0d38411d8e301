//! A block of Rust in the manual that starts with a file's path is an excerpt of that file, which is compiled
//! and tested. A line `// ...` stands for anything.

use std::fs::read_to_string;
use std::path::Path;

fn squeezed(code: &str) -> String {
    code.split_whitespace().collect()
}

#[test]
fn excerpts_are_in_the_files_that_they_name() {
    let (root, mut excerpts) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), 0);
    let pages = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    for page in pages.filter(|page| page.extension().is_some_and(|it| it == "md")) {
        for block in read_to_string(&page).unwrap().split("```rust\n// ").skip(1) {
            let (file, code) = block.split_once("```").unwrap().0.split_once('\n').unwrap();
            if !file.ends_with(".rs") {
                continue;
            }
            let source = squeezed(&read_to_string(root.join(file)).expect(file));
            code.split("// ...").fold(&*source, |rest, part| {
                let found = rest.split_once(&squeezed(part));
                found.unwrap_or_else(|| panic!("{} has this, but {file} does not:\n{part}", page.display())).1
            });
            excerpts += 1;
        }
    }
    assert!(excerpts >= 20, "only {excerpts} excerpts were found");
}
