//! The format of `corrections/`, and that each fault there has a test.

#[path = "../build/corrections.rs"]
mod corrections;

use std::fs;
use std::path::Path;

const SOURCE: &str = "def f(x):\n    a = g(x)\n    b = g(x)\n    return a + b\n";

fn corrected(commands: &str) -> Result<String, String> {
    corrections::apply(SOURCE, &format!("checksum {:08x}\n{commands}", crc32fast::hash(SOURCE.as_bytes())))
}

/// The text of all the files under the folder that have the extension.
fn text_under(folder: &Path, extension: &str) -> String {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let texts = paths.map(|path| match path.extension() {
        _ if path.is_dir() => text_under(&path, extension),
        Some(own) if own == extension => String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned(),
        _ => String::new(),
    });
    texts.collect()
}

#[test]
fn anchors_are_sought_in_order() {
    let expected = "def f(y):\n    a = g(x)\n    b = h(x)\n    return a + b\n";
    assert_eq!(corrected("find b =\nchange g( => h(\nfault next\nchange x => y").unwrap(), expected);
}

#[test]
fn new_lines_may_enclose_the_old() {
    let expected = "def f(x):\n    with lock:\n        a = g(x)\n        b = g(x)\n";
    assert_eq!(corrected("replace a = ... b =\n| with lock:\n|     @\nreplace return").unwrap(), expected);
}

#[test]
fn a_changed_module_is_refused() {
    assert!(corrections::apply(SOURCE, "checksum 00000000").unwrap_err().contains("not the one"));
}

#[test]
fn a_lost_anchor_is_refused() {
    assert_eq!(corrected("find return\nfind def").unwrap_err(), "no line holds `def`");
}

#[test]
fn each_fault_has_a_test() {
    let cases = ["python", "python_processes"]
        .map(|it| text_under(&Path::new("../../tests").join(it), "py"))
        .concat();
    for line in text_under(Path::new("corrections"), "fix").lines() {
        if let Some(name) = line.strip_prefix("fault ") {
            assert!(cases.contains(&format!("def {name}(")), "no case has a function `{name}`");
        }
    }
}
