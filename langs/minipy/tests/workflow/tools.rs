//! A day's work from an empty folder, with the real pytest and coverage.

use crate::folder::Folder;

const MODULE: &str = "def steps(n):
    count = 0
    while n != 1:
        if n % 2:
            n = 3 * n + 1
        else:
            n //= 2
        count += 1
    return count

def longest(limit):
    try:
        best = max(range(1, limit), key=steps)
    except ValueError:
        return None
    if best > limit:
        pass
    return best
";

const TEST: &str = "from collatz import longest

def test_longest():
    assert longest(3000) == 2919
";

const HOT_LOOP: &str = "def main():
    total = 0
    for i in range(100_000):
        total += i
        if i == 90_000:
            breakpoint()
    print('total', total)

main()
";

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
#[ignore = "it downloads packages; .ci/run includes it"]
fn pytest_runs_under_coverage() {
    let folder = Folder::with_environment("coverage", "");
    folder.run("env/bin/pip install pytest==9.2.0 coverage==7.18.1");
    folder.write("collatz.py", MODULE);
    folder.write("test_collatz.py", TEST);
    for core in ["", "COVERAGE_CORE=sysmon"] {
        let said = folder.run(&format!("{core} env/bin/coverage run --branch -m pytest -q"));
        assert!(said.contains("1 passed") && !said.contains("Warning"), "{said}");
        let report = words(&folder.run("env/bin/coverage report --show-missing"));
        assert!(
            report.contains("collatz.py 16 3 6 1 82% 14-15, 17 test_collatz.py 3 0 0 0 100%"),
            "{report}"
        );
    }
    // A script finds the modules beside it.
    folder.write("inner/script.py", "import sibling");
    folder.write("inner/sibling.py", "print('found')");
    assert_eq!(folder.run("env/bin/python -m coverage run inner/script.py"), "found\n");
}

#[test]
fn a_breakpoint_stops_a_hot_loop() {
    let folder = Folder::new("breakpoint");
    folder.write("hot.py", HOT_LOOP);
    let said = folder.run("printf 'p i, total\\nnext\\nnext\\ntotal = 0\\ncontinue\\n' | minipy hot.py");
    let expected = "> ~/hot.py(6)main() -> breakpoint() (Pdb) (90000, 4050045000) \
        (Pdb) > ~/hot.py(3)main() -> for i in range(100_000): (Pdb) > ~/hot.py(4)main() -> total += i (Pdb) (Pdb) total 949905000";
    assert_eq!(words(&said), words(expected));
}

#[test]
fn a_crash_in_c_shows_the_stack() {
    let folder = Folder::new("fault");
    folder.write("crash.py", "import ctypes\ndef crash():\n    ctypes.CDLL(None).strlen(8)\ncrash()\n");
    let (_, said) = folder.attempt("ulimit -c 0; minipy -X faulthandler crash.py; exit 1");
    assert!(
        said.contains("Fatal Python error: Segmentation fault") && said.contains("line 3 in crash"),
        "{said}"
    );
}
