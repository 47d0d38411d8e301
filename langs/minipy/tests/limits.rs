//! Programs that ask for too much, run with 2 GB of address space, and random programs.

use tracewright::testing::process::{counter, output};
use tracewright_tests::confined::{run_confined, run_within};
use tracewright_tests::fuzz::programs::{self, LOOPS, PYTHON, Reference, THREADED};

const VM: &str = env!("CARGO_BIN_EXE_minipy");

const EXCESSES: [(&str, &str); 12] = [
    ("MemoryError", "[0] * 10**12"),
    ("MemoryError", "1 << 10**12"),
    ("MemoryError", "x = []\nwhile True: x.append([1] * 1000)"),
    ("MemoryError", "x = 'a'\nwhile True: x += x"),
    ("MemoryError", "x = [0] * 10**8\nwhile True: x.append(0)"),
    ("MemoryError", "x = [[0] * 10**8]\nwhile True: x.append(x[0][:])"),
    ("MemoryError", "x = ['a' * 10**8]\nwhile True: x.append(x[0][1:].upper())"),
    ("MemoryError", "'a'.center(2**31)"),
    ("MemoryError", "'%.2000000000f' % 1"),
    ("RecursionError", "def f(): f()\nf()"),
    ("RecursionError", "import sys\nsys.setrecursionlimit(10**9)\ndef f(n): return f(n + 1) + 1\nf(0)"),
    ("RecursionError", "x = []\nfor _ in range(10**6): x = [x]\nrepr(x)"),
];

#[test]
fn an_excess_ends_in_its_error() {
    let brackets = "(".repeat(1_000_000);
    for (error, source) in EXCESSES.into_iter().chain([("SyntaxError", brackets.as_str())]) {
        let (status, _, message) = run_confined(VM, "py", source);
        assert!(status == Some(1) && message.starts_with(error), "{source:.80}\n{status:?}: {message}");
    }
}

#[test]
fn a_program_that_catches_the_error_goes_on() {
    let small_objects = ("MemoryError", "x = None\nwhile True: x = (x,) + (1,) * 50");
    for (error, source) in EXCESSES.into_iter().chain([small_objects]) {
        let source = source.replace('\n', "\n  ");
        let program =
            format!("try:\n  {source}\nexcept {error}:\n  x = 0\n  print(len([[n] for n in range(10**6)]))");
        assert_eq!(
            run_confined(VM, "py", &program),
            (Some(0), "1000000\n".to_owned(), String::new()),
            "{source}"
        );
    }
}

#[test]
fn a_file_that_is_truncated_under_a_map_gives_an_error() {
    let program = "
import mmap, tempfile
for use in ['m[-1]', 'm[:]', 'm[9000] = 1', 'm.find(bytes([1]))', 'm.move(9000, 0, 9)', 'memoryview(m)[9000]', 'bytes(m)']:
    with tempfile.TemporaryFile() as file:
        file.truncate(20000)
        m = mmap.mmap(file.fileno(), 0)
        file.truncate(10)
        for _ in range(2):
            try:
                exec(use)
            except OSError as error:
                print(error.errno, m[0], end=' ')
";
    assert_eq!(run_confined(VM, "py", program), (Some(0), "14 0 ".repeat(14), String::new()));
}

#[test]
fn a_quarter_of_a_gigabyte_is_room_to_work_in() {
    let program = "
import asyncio, json, sys
print(sum(n * n for n in range(10**6)))
sys.setrecursionlimit(10**8)
def deeper():
    deeper()
try:
    deeper()
except RecursionError:
    print('deep')
# The interpreter's native frame may still point to the traceback, even after this.
import gc
gc.collect()
rows = []
try:
    while True:
        rows.append([0] * 100)
except MemoryError:
    print(len(rows) > 50_000)
";
    let expected = "333332833333500000\ndeep\nTrue\n";
    assert_eq!(run_within(256, VM, "py", program), (Some(0), expected.to_owned(), String::new()));
}

#[test]
fn a_traceback_that_does_not_fit_in_memory_is_cut_short() {
    let program = "
import sys
sys.setrecursionlimit(10**8)
def deeper():
    deeper()
rows = []
try:
    while True:
        rows.append([0] * 100)
except MemoryError:
    del rows[-20_000:]
try:
    try:
        deeper()
    except RecursionError:
        pass
except MemoryError:
    pass
print('alive')
";
    assert_eq!(run_within(256, VM, "py", program), (Some(0), "alive\n".to_owned(), String::new()));
}

/// Each would run out of memory if its garbage were kept until it ends.
#[test]
fn the_garbage_of_a_built_in_is_collected_as_it_goes() {
    let program = "
import math, os
math.sumprod([10**4000] * 150_000, [7] * 150_000)
math.lcm(*range(1, 18_000), *[1] * 150_000)
{1: 0}.keys().isdisjoint(map(str.upper, ['x' * 4000] * 250_000))
print('done')
";
    assert_eq!(run_within(256, VM, "py", program), (Some(0), "done\n".to_owned(), String::new()));
}

/// If the variable `CPYTHON` names CPython 3.14, they must also agree with that.
#[test]
fn random_programs_agree_with_the_jit_off_and_on() {
    let reference =
        std::env::var("CPYTHON").ok().map(|python| Reference::start(&python).expect("CPython starts"));
    let reach = programs::run(&PYTHON, VM, reference, 0..300).unwrap_or_else(|failure| panic!("{failure}"));
    assert!(reach.is_enough(), "{reach}");
}

#[test]
fn random_loops_whose_rare_paths_upset_what_the_usual_one_assumes_agree_with_the_jit_off() {
    let reach = programs::run(&LOOPS, VM, None, 0..100).unwrap_or_else(|failure| panic!("{failure}"));
    assert!(reach.is_enough(), "{reach}");
}

#[test]
fn random_programs_agree_however_their_threads_take_turns() {
    let reach = programs::run(&THREADED, VM, None, 1000..1060).unwrap_or_else(|failure| panic!("{failure}"));
    assert!(reach.is_enough(), "{reach}");
}

/// It prints the most memory that the process has held after each quarter of the functions.
const SHORT_LIVED_FUNCTIONS: &str = "
def peak():
    with open('/proc/self/status') as status:
        return next(int(line.split()[1]) for line in status if line.startswith('VmHWM'))

for n in range(1, 100_001):
    names = {}
    exec(f'def f{n}(k):\\n  while k < 12: k += 1\\n  return k + {n}', names)
    assert names[f'f{n}'](0) == 12 + n
    if n % 25_000 == 0:
        print(peak())
";

#[test]
fn functions_that_are_made_heated_and_dropped_level_off_in_memory() {
    let run = output(VM, &["--jit", "stats,threshold=3", "-c", SHORT_LIVED_FUNCTIONS]);
    let peaks: Vec<u64> =
        String::from_utf8_lossy(&run.stdout).lines().map(|it| it.parse().unwrap()).collect();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    assert!(counter(&run, "loops").is_some_and(|loops| loops > 20_000), "too few were compiled");
    assert!(peaks[3] <= peaks[1] + peaks[1] / 8, "the peaks were {peaks:?} KB");
}
