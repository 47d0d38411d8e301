//! Runs the before-and-after cases in passes/, one file for each pass.
//!
//! A case is `=== title`, a trace, `---`, and what all the passes together make of it. The second half
//! leaves out the `entry` and `callee` lines, and may leave out all facts. Unless the title starts with
//! `keeps`, the result must be different without the file's pass.

use tracewright_jit::ir::Returned;
use tracewright_jit::ir::Trace;
use tracewright_jit::mock::Mock;
use tracewright_jit::opt::{Passes, optimise};
use tracewright_jit::runtime::value;
use tracewright_jit::{text, verify};

extern "C" fn divmod(dividend: u64, divisor: u64) -> Returned {
    Returned(dividend / divisor, dividend % divisor)
}

extern "C" fn sum(words: *const u64, count: usize) -> Returned {
    // SAFETY: the cases pass a pack of that many words.
    Returned(unsafe { std::slice::from_raw_parts(words, count) }.iter().sum(), 0)
}

/// The addresses that cases name in capitals.
fn addresses(mock: &Mock) -> [(&'static str, u64); 4] {
    let object = |header: u32, words: &[u64]| {
        let address = mock.object(header.into(), 8 + size_of_val(words));
        // SAFETY: the object has room for the words after its header.
        unsafe { (address as *mut u64).add(1).copy_from(words.as_ptr(), words.len()) };
        address
    };
    [
        ("TUPLE", object(20, &[3, 10, 0xffff_ff80, 30])),
        ("BIG", object(value::INT, &[i64::MAX as u64])),
        ("DIVMOD", divmod as *const () as u64),
        ("SUM", sum as *const () as u64),
    ]
}

fn parse(text: &str, title: &str) -> Trace {
    let trace = text::parse(text).unwrap_or_else(|error| panic!("{title}: {error}"));
    verify(&trace).unwrap_or_else(|error| panic!("{title}: {error}"));
    trace
}

fn check_cases(pass: &str) {
    let path = format!("{}/tests/passes/{pass}.trace", env!("CARGO_MANIFEST_DIR"));
    let mock = Mock::new();
    let mut cases = std::fs::read_to_string(path).unwrap();
    for (name, address) in addresses(&mock) {
        cases = cases.replace(name, &format!("{address:#x}"));
    }
    let mut failures = String::new();
    for case in cases.split("=== ").skip(1) {
        let (title, case) = case.split_once('\n').unwrap();
        let (before, after) = case.split_once("---").unwrap();
        let head = before.lines().filter(|line| line.starts_with("entry ") || line.starts_with("callee "));
        let expected = parse(&head.chain([after]).collect::<Vec<_>>().join("\n"), title).to_string();
        let before = parse(before, title);
        let optimised = |passes| {
            // SAFETY: the cases load only from the objects above, and call only the functions above.
            let mut trace = unsafe { optimise(&before, passes, &mock.runtime(), &mut |_| ()) };
            if !after.contains("knowing") {
                trace.exits.iter_mut().for_each(|exit| exit.facts.clear());
            }
            trace.to_string()
        };
        let actual = optimised(Passes::ALL);
        if actual != expected {
            failures += &format!("=== {title}\nexpected:\n{expected}but got:\n{actual}\n");
        } else if !title.starts_with("keeps") && optimised(Passes::ALL.without(pass).unwrap()) == expected {
            failures += &format!("=== {title}\nis the same without the pass\n");
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

macro_rules! passes {
    ($($pass:ident)*) => {
        $(#[test]
        fn $pass() {
            check_cases(stringify!($pass));
        })*

        #[test]
        fn every_pass_has_cases() {
            assert_eq!(Passes::NAMES, [$(stringify!($pass)),*]);
            assert_eq!(Passes::ALL.without("inline"), None);
        }
    };
}

passes!(fold strength cse ranges guards heap escape peel dce);

#[test]
fn the_objects_that_folded_calls_make_are_kept() {
    extern "C" fn make() -> Returned {
        Returned(0x1000, 0x2000)
    }
    let text =
        format!("callee f {:p} elidable\na = call f()\nb = result a, 1\nfinish a, b", make as *const ());
    let (mock, mut kept) = (Mock::new(), Vec::new());
    // SAFETY: the callee is as declared, and nothing follows its results.
    unsafe { optimise(&parse(&text, "kept"), Passes::ALL, &mock.runtime(), &mut |word| kept.push(word)) };
    kept.sort_unstable();
    assert_eq!(kept, [0x1000, 0x2000]);
}

#[test]
fn a_long_chain_of_virtuals_needs_no_deep_stack() {
    const LINKS: usize = 50_000;
    let mut text = "p0 = input\n".to_owned();
    for link in 0..LINKS {
        text += &format!("p{0} = new shape(16, 16)\nstore p{0}, p{link}, const ref+8#1\n", link + 1);
    }
    text += &format!("guard p0 -> [p{LINKS}]\nfinish p{LINKS}");
    // SAFETY: the trace has no constants.
    let trace = unsafe { optimise(&parse(&text, "chain"), Passes::ALL, &Mock::new().runtime(), &mut |_| ()) };
    assert_eq!((trace.exits[0].virtuals.len(), trace.ops.len()), (LINKS, 2 * LINKS + 3));
}
