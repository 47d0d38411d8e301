//! The report names each planted mistake first, and the guest's text stays text. `scripts/test-report` tries the page in
//! a browser.

use std::fs;

use tracewright::testing::process::output;

const WALK: &str = include_str!("../programs/walk.toy");
const FOLDER: &str = env!("CARGO_TARGET_TMPDIR");

/// Runs a variant of Toy, and gives the path of its page and the findings that it printed.
fn report(name: &str, variant: &str, source: &str) -> (String, String) {
    let [file, page] = ["toy", "html"].map(|extension| format!("{FOLDER}/{name}.{extension}"));
    fs::write(&file, source).unwrap();
    let jit = format!("threshold=200,findings,report={page}");
    let output = output(env!("CARGO_BIN_EXE_toy-steps"), &["--jit", &jit, variant, &file]);
    assert!(output.status.success(), "{output:?}");
    // Remarks on the whole run come first, and some depend on the processor's speed.
    let printed = String::from_utf8(output.stderr).unwrap();
    (page, printed[printed.find("1. ").unwrap_or(0)..].to_owned())
}

/// Asserts that the first finding has this title, this guest line, and the line of a Rust file that has some text.
#[track_caller]
fn assert_first(variant: &str, title: &str, guest_line: u32, (file, source, text): (&str, &str, &str)) {
    let (page, findings) = report(variant, variant, &WALK.replace("2000000", "200000"));
    let rust = format!("{file}:{}", 1 + source.lines().position(|line| line.contains(text)).unwrap());
    let guest = format!("{variant}.toy:{guest_line}");
    let lines: Vec<&str> = findings.lines().collect();
    assert!(lines[0].starts_with(&format!("1. {title}")), "{findings}");
    assert!(lines[1].ends_with(&guest) && lines[2].ends_with(&rust), "{guest} and {rust} in {findings}");

    let page = fs::read_to_string(page).unwrap().replace("<code>", "`").replace("</code>", "`");
    let first = page.split("<li class=finding>").nth(1).unwrap();
    assert!([title, &guest, &rust].iter().all(|part| first.contains(part)), "{first}");
}

#[test]
fn promoting_the_closure_is_found() {
    let place = ("mistakes/calls.rs", include_str!("../steps/mistakes/calls.rs"), "promote(closure)");
    assert_first("promoted_closure", "A promotion sees too many values", 17, place);
}

#[test]
fn an_opaque_lookup_is_found() {
    let place = ("mistakes/objects.rs", include_str!("../steps/mistakes/objects.rs"), ".find(self.name)");
    assert_first("opaque_lookup", "A call of `find` is left in hot code", 17, place);
}

#[test]
fn a_version_without_cells_is_found() {
    let place = ("mistakes/globals.rs", include_str!("../steps/mistakes/globals.rs"), "self.find(name");
    assert_first("no_cells", "Changes of `Versioned::version` keep invalidating code", 16, place);
}

#[test]
fn a_call_on_constants_gets_advice_to_match() {
    let (_, findings) = report("constants", "maps", &WALK.replace("2000000", "200000"));
    let advice = |callee| findings.lines().skip_while(|line| !line.contains(callee)).nth(4).unwrap();
    assert!(advice("A call of `get`").contains("Its arguments are constants"), "{findings}");
    assert!(advice("A call of `set`").contains("It is `#[opaque]`"), "{findings}");
}

#[test]
fn the_finished_vm_has_no_finding() {
    let (_, findings) = report("finished", "cells", WALK);
    assert!(findings.starts_with("Hot code has no calls, allocations or failing guards"), "{findings}");
}

#[test]
fn an_object_that_a_loop_carries_round_is_found_where_it_is_made() {
    let source = "class Link { fn init(self, next) { self.next = next; } }
        fn chain() { let list = nil; let i = 0; while i < 9000 { i = i + 1;
            list = Link(list);
        } }
        chain();";
    let (_, findings) = report("carried", "cells", source);
    assert!(findings.starts_with("1. An allocation of `Instance`"), "{findings}");
    assert!(findings.contains("carried.toy:3\n   interpreter: langs/tutorial/src/objects.rs:"), "{findings}");
}

#[test]
fn a_thousand_traces_of_hostile_text_stay_text() {
    const HOSTILE: &str = "</script></template><img src=x onerror=alert(1)><!-- &amp;";
    let function =
        |n| format!("fn f{n}(i) {{ while i < 300 {{ i = i + 1; let s = \"{HOSTILE}\"; }} }} f{n}(0);\n");
    let (page, _) = report("hostile", "cells", &(0..1000).map(function).collect::<String>());
    let html = fs::read_to_string(&page).unwrap();
    assert_eq!(
        ["<details class=trace", "</script>", "<img"].map(|part| html.matches(part).count()),
        [1000, 1, 0]
    );
}

#[test]
fn perf_learns_the_guest_function_and_line() {
    let mut command = tracewright::testing::process::command(env!("CARGO_BIN_EXE_toy"));
    let command =
        command.args(["--jit", "perf-map", "programs/walk.toy"]).stdout(std::process::Stdio::null());
    let mut vm = command.spawn().unwrap();
    assert!(vm.wait().unwrap().success());
    let path = format!("/tmp/perf-{}.map", vm.id());
    let map = fs::read_to_string(&path).unwrap();
    fs::remove_file(path).unwrap();
    assert!(map.lines().any(|line| line.contains("walk programs/walk.toy:15")), "{map}");
}
