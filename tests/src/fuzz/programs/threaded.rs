//! Random Python programs with threads.
//!
//! Several threads run the `main` of one of [`PYTHON`]'s programs, and so share its compiled code. One of them, the leader,
//! changes classes and globals under the rest, once all have begun. What it computes is checked, and so is what all do to
//! some shared objects, which must not depend on the order of their turns.
//!
//! A leftover pointer on another thread's native stack may delay a finaliser, so deaths are counted only at the end.

use std::sync::LazyLock;

use super::python::definitions;
use super::{Grammar, PYTHON};

const PROGRAM: &str = concat!(
    definitions!("finally:\n            if i == 0: meet()\n            «sharing»\n            «sharing»\n        «cut back»"),
    "\
import _thread, builtins
from _queue import SimpleQueue
own, lock, nested, results, messages = _thread._local(), _thread.allocate_lock(), _thread.RLock(), [], SimpleQueue()
total, items, table = [0, 0], [], {}
def leads():
    return own.number == 0
def note(v, checked=note):
    return checked(v) if leads() else v
def print(*values):
    if leads(): builtins.print(*values)
def census(*references):
    return gc.collect() * 0
def born(self, x):
    self.x = x
    living.append(None)
living, Mortal.__init__, Mortal.__del__ = [], born, lambda self: living.pop()
def meet():
    arrivals.append(own.number)
    if len(arrivals) > len(numbers): gate.release()
    with gate: pass
arrivals, gate = [], _thread.allocate_lock()
gate.acquire()
def work(number):
    own.number, own.sum = number, 0
    main()
    results.append((number, own.sum))
def spy():
    for frame in sys._current_frames().values():
        while frame:
            frame.f_lineno, list(frame.f_locals.values() if frame.f_code.co_name == 'f' else ())
            frame = frame.f_back
numbers = list(range(«2..5»))
kept = numbers.pop(«0..2»)
handles = [_thread.start_joinable_thread(lambda number=number: work(number)) for number in numbers]
work(kept)
for handle in handles:
    handle.join()
gc.collect()
builtins.print(living, total, sorted(results), sorted(items), sorted(table.items()), sum(messages.get() for _ in range(messages.qsize())))
"
);

/// They take the place of [`PYTHON`]'s rules of the same names.
#[rustfmt::skip]
const RULES: &[(&str, usize, &[&str])] = &[
    ("program", 1, &[PROGRAM]),
    ("change", 1, &["if i == «10..24» and leads():\n    «late»"]),
    ("sharing", 9, &[
        "with lock:\n    total[0] = sum(z for z in (total[0], i))",
        "with nested, nested:\n    total[1] = (lambda z: z + i)(total[1])",
        "items.append(i * «1..9» + own.number)", "table[own.number, i % «1..9»] = i", "table.setdefault((-1, i), i)",
        "messages.put(i)", "own.sum += i", "if i % «5..20» == 0: spy()",
        "try:\n    raise KeyError(own.number)\nexcept KeyError:\n    own.sum += (lambda: sys.exception().args[0])()",
    ]),
];

/// How the statements start that change what all threads see, other than those of `late`.
const SHARED_STORES: &[&str] = &["A.k = ", "exec(\"global G"];

/// Python programs with threads, for minipy.
pub static THREADED: LazyLock<Grammar> = LazyLock::new(|| {
    let guarded = |template: &&'static str| -> &'static str {
        let is_shared = SHARED_STORES.iter().any(|store| template.starts_with(store));
        if is_shared { format!("if leads(): {template}").leak() } else { template }
    };
    let inherited = PYTHON.rules.iter().map(|&(name, plain, templates)| {
        (name, plain, &*templates.iter().map(guarded).collect::<Vec<_>>().leak())
    });
    Grammar { extension: "py", rules: RULES.iter().copied().chain(inherited).collect::<Vec<_>>().leak() }
});
