//! A block of Rust in the manual that starts with a file's path is an excerpt of that file, which is compiled
//! and tested. A line `// ...` stands for anything. Links must resolve too.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

/// The Markdown files in `folder` and in the folders below it.
fn pages_in(folder: &Path) -> Vec<PathBuf> {
    let mut pages = Vec::new();
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            pages.extend(pages_in(&path));
        } else if path.extension().is_some_and(|it| it == "md") {
            pages.push(path);
        }
    }
    pages
}

fn squeezed(code: &str) -> String {
    code.split_whitespace().collect()
}

#[test]
fn excerpts_are_in_the_files_that_they_name() {
    let (root, mut excerpts) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), 0);
    for page in pages_in(&root.join("docs")) {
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

/// The fragment that a heading's line can be linked to by.
fn anchor(heading: &str) -> String {
    let kept =
        heading.trim_start_matches('#').trim().chars().filter(|&c| c.is_alphanumeric() || " -_".contains(c));
    kept.collect::<String>().replace(' ', "-").to_lowercase()
}

#[test]
fn links_lead_to_files_and_headings() {
    let (root, mut broken) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), Vec::new());
    let mut pages = pages_in(&root.join("docs"));
    pages.extend([root.join("README.md"), root.join("CHANGELOG.md")]);
    for page in pages {
        let text = read_to_string(&page).unwrap();
        let prose: String =
            text.split("```").step_by(2).flat_map(|part| part.split('`').step_by(2)).collect();
        let links = prose.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        for link in links.filter(|link| !link.contains("://")) {
            let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading =
                |text: String| text.lines().any(|line| line.starts_with('#') && anchor(line) == fragment);
            if !target.exists() || !(fragment.is_empty() || has_heading(read_to_string(&target).unwrap())) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
