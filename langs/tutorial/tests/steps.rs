//! Each step of the tutorial leaves in the hot loop what its table says.

use tracewright::testing::loop_named;
use tracewright::testing::process::{output, traces};

const STEPS: &str = env!("CARGO_BIN_EXE_toy-steps");
const NAMES: [&str; 6] = ["plain", "driver", "promotion", "elidables", "maps", "cells"];

#[test]
fn each_step_leaves_the_calls_and_allocations_that_the_tutorial_lists() {
    let tutorial = std::fs::read_to_string("../../docs/authors/tutorial.md").unwrap();
    let file = concat!(env!("CARGO_TARGET_TMPDIR"), "/steps.toy");
    std::fs::write(file, include_str!("../programs/walk.toy").replace("2000000", "2000")).unwrap();
    let total: i64 = (0..2000).map(|i| (i + 2 * (i % 7) + 4) % 10).sum();
    for step in NAMES {
        let (traces, output) = traces(STEPS, &[step, file]);
        assert_eq!(String::from_utf8_lossy(&output.stdout), format!("{total}\n2000\n"), "{step}");
        if step == "plain" {
            assert!(traces.is_empty());
            continue;
        }
        let hot = loop_named(&traces, "walk");
        let row = format!("| `{step}` | {} | {} |", hot.count(&["call"]), hot.count(&["new", "new_array"]));
        assert!(tutorial.contains(&row), "the tutorial lacks {row}");
    }
}

#[test]
fn the_last_step_leaves_only_arithmetic() {
    let (traces, _) = traces(env!("CARGO_BIN_EXE_toy"), &["programs/walk.toy"]);
    let hot = loop_named(&traces, "walk");
    hot.assert_no_call_or_allocation();
    hot.assert_guards_at_most(5);
}

#[test]
fn every_step_runs_the_same_language() {
    for step in NAMES {
        let output = output(STEPS, &["--jit", "threshold=3,check-hints", step, "tests/cases/changes.toy"]);
        assert!(output.status.success(), "{step}: {output:?}");
        assert_eq!(output.stdout, include_bytes!("cases/changes.out"), "{step}");
    }
}
