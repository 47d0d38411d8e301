//! `--jit coverage` counts each line, in hot code too.

use std::fs;

use tracewright::testing::process::output;

const PROGRAM: &str = "fn rare(n) {
  return n;
}
fn never() {
  return 0;
}
let i = 0;
while i < 3000 {
  if i % 1000 == 999 {
    rare(i); }
  i = i + 1; }
";

#[test]
fn lines_are_counted_however_they_run() {
    let [file, counts] =
        ["toy", "info"].map(|extension| format!("{}/covered.{extension}", env!("CARGO_TARGET_TMPDIR")));
    fs::write(&file, PROGRAM).unwrap();
    for jit in ["off", "on", "threshold=2,bridge-threshold=1,stress-guards=5"] {
        let output =
            output(env!("CARGO_BIN_EXE_toy"), &["--jit", &format!("{jit},coverage={counts}"), &file]);
        assert!(output.status.success(), "{output:?}");
        let expected = "DA:2,3 DA:3,1 DA:5,0 DA:6,1 DA:7,1 DA:8,3001 DA:9,3000 DA:10,3 DA:11,3001 LF:9 LH:8 end_of_record";
        let path = fs::canonicalize(&file).unwrap();
        assert_eq!(
            fs::read_to_string(&counts).unwrap(),
            format!("SF:{}\n{}\n", path.display(), expected.replace(' ', "\n"))
        );
    }
}
