//! Random Python programs whose loops branch often, and call nothing that a trace must treat as unknown.
//!
//! Such a loop is peeled and hoists much, so its bridges rejoin it, lose its wagers, or lead to variants of it. Each variable and
//! field may be read on one path and written on another, and the function is called with several kinds of argument.

use super::Grammar;

const PROGRAM: &str = "\
class A:
    def __init__(self, n):
        self.n, self.f, self.link = n, 0.5, self
    def get(self):
        return self.n
class B(A):
    def get(self):
        return self.n * 2 + 1
def check(n):
    if n % 3 == 0:
        raise ValueError(n)
    return n
def down(n, o):
    if n <= 0:
        return o.get()
    return down(n - 1, o.link) + (down(n - 2, o) if n % «2..4» else 1)
def evens(xs):
    for x in xs:
        if x % «2..5»:
            yield x
G = 3
def f(rounds, k, xs, ys, zs, o, q):
    global G
    a, b, c, x, y, v, t, p = «-2..9», k, 0, 0.25, «0..3».5, None, (1, 2), q
    d, s, out = {}, set(), []
    «loop»:
        «statement»
        «branch»
        «statement»
        «branch»
        «statement»
    print(a, b, c, x, y, v, t, p.n, p.f, o.n, o.f, q.n, q.f, o.link.n, xs, ys, zs, d, sorted(s), out, G)
first, second = A(«0..9»), B(«0..9»)
for run in range(«2..7»):
    numbers = [«-3..9», «0..9», «0..90», run]
    if run == «1..5»:
        A.get = lambda self: self.n + 2
    f(«20..90», run * «-1..4», numbers, [numbers, [3, 1, 4, 1]][run % 2], [[1, 2, 3, 4], [0.5, 1.5, 2.5, 3.5]][run // «1..3» % 2],
      first, [first, second, A(run)][run % «1..4»])
";

#[rustfmt::skip]
const RULES: &[(&str, usize, &[&str])] = &[
    ("program", 1, &[PROGRAM]),
    ("loop", 4, &[
        "for i in range(rounds)", "for i in list(range(rounds))", "for i in evens(range(rounds))", "for i, _ in enumerate([0] * rounds)",
    ]),
    ("branch", 3, &[
        "if «test»:\n    «statement»", "if «test»:\n    «statement»\nelse:\n    «statement»",
        "if «test»:\n    «statement»\n    «statement»\nelif «test»:\n    «statement»",
        "if «test»:\n    «branch»\n    «statement»", "if «test»:\n    «statement»\n    continue",
        "try:\n    «integer variable» = check(«integer») % 50\nexcept ValueError as error:\n    «statement»\n    c = error.args[0] % 9",
    ]),
    ("test", 15, &[
        "i % «2..7» == 0", "i % «2..7»", "i & «1..8»", "i > «5..60»", "«term» < «term»", "«term» == «0..4»", "«term» & 1",
        "x < y", "v is None", "v", "p is o", "k > «0..4»", "(«term» % 4, 1) in s", "«term» in (1, 2, 5)", "t < («term», 2)",
    ]),
    ("integer variable", 10, &["a", "b", "c", "a", "b", "k", "o.n", "p.n", "G", "xs[«index»]"]),
    ("index", 3, &["«0..4»", "i % 4", "«term» & 3"]),
    ("term", 16, &[
        "a", "b", "c", "k", "i", "i", "«-3..9»", "o.n", "q.n", "p.get()", "o.link.n", "G", "t[«0..2»]", "xs[«0..4»]", "ys[i % 4]", "len(out)",
    ]),
    ("integer", 9, &[
        "«term»", "«term»", "«term» + «term»", "«term» - «term»", "«term» * «term»", "«term» // «3..8»", "min(«term», «term»)",
        "max(«term», «0..9»)", "«term» * 100000007 % «3..99»",
    ]),
    ("float", 6, &["x", "y", "o.f", "zs[«index»] * 1.0", "«0..4».25", "x * 0.5 + p.f * 0.25"]),
    ("statement", 26, &[
        "«integer variable» = («integer») % «5..1000»", "«integer variable» = («integer») % 64 - 9", "«integer variable» = «term»",
        "«integer variable» += 1", "«integer variable» = «-1..5»", "a, b = b, a", "x = «float»", "y = «float» + 1", "p.f = «float»",
        "v = «term»", "v = None", "v = «term» < «term»", "v = «float»", "t = («term», t[0])", "t = (1, 2)",
        "p = q", "p = o", "p = A(«term»)", "o.link = p", "xs, ys = ys, xs", "out.append(«term»)",
        "d[«term» % 3, 0] = d.get((i % 3, 0), 0) + 1", "s.add((«term» % 4, 1))", "s.discard((i % 4, 1))",
        "c = down(i % 5, o) % 100", "o.link = B(«term»); c = o.link.get() % 77; o.link = q",
    ]),
];

/// Python programs with branchy loops, for minipy.
pub const LOOPS: Grammar = Grammar { extension: "py", rules: RULES };
