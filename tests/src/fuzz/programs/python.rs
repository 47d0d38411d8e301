//! Random Python programs, and CPython as their reference.
//!
//! Their output does not depend on addresses, hashes or the wording of errors, and each round of the main
//! loop cuts its values back, so that none grows without bound. They look at their own frames and tracebacks, and
//! after `gc.collect()` at weak references and finalisers. They write to a frame only between its statements.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use super::Grammar;

/// A CPython process that runs one file after another, since starting it takes longer than a case.
pub struct Reference(Child, BufReader<std::process::ChildStdout>);

const WORKER: &str = "
import contextlib, io, sys, warnings
warnings.simplefilter('ignore')
for path in sys.stdin:
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.suppress(Exception), open(path.strip()) as file:
        exec(file.read(), {'__name__': '__main__'})
    data = out.getvalue().encode()
    sys.stdout.buffer.write(b'%d\\n' % len(data) + data)
    sys.stdout.flush()
";

impl Reference {
    /// Starts the interpreter with this name or path.
    pub fn start(python: &str) -> std::io::Result<Reference> {
        let mut child =
            Command::new(python).args(["-c", WORKER]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(child.stdout.take().expect("it is piped"));
        Ok(Reference(child, output))
    }

    /// What a program prints.
    pub(super) fn run(&mut self, file: &Path) -> Vec<u8> {
        writeln!(self.0.stdin.as_ref().expect("it is piped"), "{}", file.display())
            .expect("the reference is running");
        let mut length = String::new();
        self.1.read_line(&mut length).expect("the reference answers");
        let mut printed = vec![0; length.trim().parse().expect("the reference gives a length")];
        self.1.read_exact(&mut printed).expect("the reference answers");
        printed
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}

/// All of a program but its call of `main`, with what ends each round of its loop.
macro_rules! definitions {
    ($ending:literal) => {
        concat!("\
import gc, sys
from _weakref import ref
G = «small»
check = deaths = 0
def note(v):
    global check
    check = (check * 31 + (v if type(v) is int else sum(map(ord, repr(v))))) % 1000003
    return v
def shown(v):
    return v if type(v) in (int, float, str) else vars(v).get('x') if type(v) in (A, B, Mortal) else type(v).__name__
def show(frame):
    if frame.f_code.co_name != '<module>':
        note([(k, shown(v)) for k, v in sorted(frame.f_locals.items()) if len(k) == 1])
    return note(len(frame.f_code.co_name))
def look(depth):
    return show(sys._getframe(depth + 1))
def poke(depth, name, v):
    sys._getframe(depth + 1).f_locals[name] = v
def trace(error):
    entry = error.__traceback__
    while entry:
        note(entry.tb_lineno + show(entry.tb_frame))
        entry = entry.tb_next
def census(*references):
    gc.collect()
    return note(2 * deaths + sum(reference() is None for reference in references))
class Mortal:
    def __init__(self, x):
        self.x = x
    def __del__(self):
        global deaths
        deaths += 1
class A:
    k = «small»
    __match_args__ = ('x', 'y')
    def __init__(self, x):
        self.x = x
        «more fields»
    def m(self, a):
        return «inner» + self.x
    def __add__(self, a):
        return self.x + «inner»
    def __enter__(self):
        return note(self.k)
    def __exit__(self, kind, error, trace):
        return note(kind is ValueError)
    def __await__(self):
        return (yield self.k)
    async def __aenter__(self):
        return await self
    async def __aexit__(self, kind, error, trace):
        return note(kind is KeyError)
class B(A):
    def m(self, a):
        return super().m(a) - «inner»
def f(a, b=«small»):
    «variables»
    «function body»
    «inner observation»
    return «inner»
def g(a):
    «variables»
    «generator body»
async def co(a, b=«small»):
    «coroutine body»
    return «inner»
async def ag(a):
    «async generator body»
def drive(task):
    try:
        for z in (None, 1, 2, 3, 4, 5):
            note(task.send(z))
        return task.throw(KeyError)
    except StopIteration as stop:
        return stop.value
    finally:
        task.close()
def forward(*args, **keywords):
    return f(*args, **keywords)
def main():
    a, b, c, i, j = «constant», «small», «small», 0, 0
    o, p, l, t, d, s, it = A(1), B(2), [«small», «small», «constant»], (1, 2), {1: 2}, 'ab', g(5)
    buffer, m, u = bytearray(b'abc'), Mortal(0), A(0)
    w = ref(m)
    def h(x):
        nonlocal c
        c = x + «leaf»
        return c
    for i in range(«25..60»):
        try:
            «statement»
            «change»
            «statement»
            «statement»
            «rich statement»
            «observation»
            «change»
        except Exception as e:
            note(len(type(e).__name__))
            if «sometimes» and type(e) is not ExceptionGroup: trace(e)
        ", $ending, "
    print(check, buffer, a, b, c, l, t, d, s, G, [(list(vars(z)), vars(z).get('x'), vars(z).get('y')) for z in (o, p)])
")
    };
}
pub(super) use definitions;

/// Python programs for minipy.
#[rustfmt::skip]
pub const PYTHON: Grammar = Grammar {
    extension: "py",
    rules: &[
        ("program", 1, &[concat!(definitions!("«cut back»"), "main()\n")]),
        ("cut back", 1, &["if not -1e30 < a < 1e30: a = i\nif not -1e30 < b < 1e30: b = 1\nif not -1e30 < c < 1e30: c = 2\n\
                           if len(l) > 6 or len(s) > 6 or len(t) > 6: l, s, t = l[:3], s[:2], t[:2]\ndel buffer[6:]"]),
        ("small", 2, &["«0..9»", "«-5..100»"]),
        ("constant", 12, &[
            "«small»", "«small»", "«small»", "«small»", "0.5", "(-2.25)", "True", "(2**62 - «0..40»)", "(2**63 - «0..40»)",
            "(«0..40» - 2**63)", "(2**53 + «0..3»)", "«rare float»",
        ]),
        ("rare float", 4, &["1e300", "1e-300", "(-0.0)", "float('nan')"]),
        ("variable", 3, &["a", "b", "c"]),
        ("object", 4, &["o", "p", "o", "(o if «test» else p)"]),
        ("field", 4, &["x", "x", "x", "y"]),
        ("leaf", 6, &["«variable»", "«variable»", "i", "j", "«constant»", "G"]),
        ("operator", 8, &["+", "+", "-", "-", "&", "|", "^", "/"]),
        ("comparison", 6, &["<", "<=", "==", "!=", ">", ">="]),
        ("test", 3, &[
            "i % «2..6» == «0..2»", "i > «8..30»", "«leaf» «comparison» «leaf»", "«number» «comparison» «number»", "«number»",
            "(«test» and «test»)", "(«test» or not «test»)", "(«leaf» in l)", "«leaf» < «leaf» <= «leaf»", "isinstance(«object», B)",
        ]),
        ("inner", 3, &["a", "G", "«constant»", "(«inner» «operator» «inner»)", "(a * «small»)", "(«inner» if a > «small» else «inner»)"]),
        ("number", 2, &[
            "«leaf»", "«leaf»", "(«number» «operator» «number»)", "(«number» + «leaf»)", "(«number» * «constant»)",
            "(«number» % 1009 * «leaf»)", "(«number» // «leaf»)", "(«number» % «leaf»)", "(«number» // «1..12»)",
            "(«number» % «1..300»)", "(«number» << i % «1..70»)", "(«number» >> «0..70»)", "(-«number»)", "abs(«number»)",
            "int(«number»)", "min(«number», «number»)", "max(«number», «leaf»)", "(«number» if «test» else «number»)",
            "«object».«field»", "«object».k", "«object».m(«number»)", "A(«number»).m(«leaf»)", "(«object» + «leaf»)",
            "f(«number»)", "f(b=«leaf», a=«number»)", "f(*t[:2])", "h(«number»)", "l[«index»]", "t[«index»]", "len(«sequence»)",
            "d.get(«key», «leaf»)", "next(it, «leaf»)", "sum(«iterable»)", "(lambda z: z + «leaf»)(«number»)", "note(«number»)",
            "ord(s[«index»])", "(«number», «number»)[i & 1]", "(«test» or 0)", "«rich number»", "«rich number»",
        ]),
        ("index", 4, &["0", "-1", "i % 2", "i % «2..5» - 1"]),
        ("key", 4, &["i % «2..7»", "s[:1]", "(i & 1, 2)", "«1..3».0"]),
        ("sequence", 3, &["l", "t", "s", "l[«index»:]", "d"]),
        ("iterable", 4, &[
            "range(i % «2..5»)", "l[:4]", "t", "g(i % «2..5»)", "(z + «leaf» for z in «iterable»)", "reversed(t)",
            "[z for z in «iterable» if «test»]", "list(d.values())[:3]", "range(«0..9», 0, -3)", "(z for z, _ in enumerate(«iterable»))",
        ]),
        ("statement", 9, &[
            "«variable» = «number»", "«variable» = «number»", "«variable» «operator»= «number»", "note(«number»)",
            "«object».«field» = «number» % 1000", "a, b, c = «leaf», a, b", "l[«index»] = «leaf»", "l.append(«leaf»)",
            "d[«key»] = «leaf»", "o, p = p, o", "o = «class»(«leaf»)", "t = («number» % 99, «leaf»)", "a, b = t", "s += str(i)",
            "l = [«leaf», «leaf»]", "«statement»\n«statement»", "«statement»\n«statement»", "if «test»:\n    «statement»",
            "if «test»:\n    «statement»\nelse:\n    «statement»", "if «test»:\n    «jump»",
            "for j in «iterable»:\n    «statement»", "for j in «iterable»:\n    if «test»:\n        break\nelse:\n    «statement»",
            "try:\n    «statement»\nexcept (ArithmeticError, LookupError, TypeError):\n    «statement»",
            "try:\n    «statement»\nfinally:\n    note(i)", "with «object» as j:\n    «statement»", "it = g(i % 7)",
            "note(it.send(«leaf»))", "if l:\n    note(l.pop())", "A.k = i", "vars(«object»)['x'] = «leaf»",
            "«rich statement»", "«rich statement»", "«observation»", "u = «class»(«leaf»)", "m = Mortal(i)\nw = ref(m)",
        ]),
        ("sometimes", 4, &["i % «2..9» == 1", "i == «12..25»", "i > «12..25»", "i % «9..14» == 8"]),
        ("observation", 14, &[
            "if «sometimes»: look(0)", "u = A(«leaf»)\nif «sometimes»: look(0)", "sorted((i, 0), key=lambda z: z and «sometimes» and look(1))",
            "if «sometimes»: poke(0, '«variable»', «leaf»)", "u = A(i)\nif «sometimes»: poke(0, 'u', B(«leaf»))\nnote(u.x)",
            "min((i, 0), key=lambda z: z and «sometimes» and poke(1, '«variable»', z) or 0)",
            "u = A(i)\nif «sometimes»: sys._getframe().f_locals['u'].x += 1\nnote(u.x)",
            "if it.gi_frame and «sometimes»: show(it.gi_frame)", "if it.gi_frame and «sometimes»: it.gi_frame.f_locals['a'] = «0..4»",
            "m = Mortal(i)\nw = ref(m)\nif i % «9..14» == 8: census(w)", "m = None\nif i % «9..14» == 8: census(w)",
            "w = ref(Mortal(i))\nif i % «9..14» == 8: census(w)", "note(«identity»)", "note(«identity»)",
        ]),
        ("identity", 12, &[
            "o is p", "id(«object») == id(«object»)", "[a][0] is a", "(lambda z: z)(l) is l", "t is (t, 1)[0]",
            "{1: s}[1] is s", "l[:] is l", "A(1) is A(1)",
            "[a] == [a]", "(a * 1.0 in [a * 1.0], l.count(b), len({a, b, a}))", "id(l[0]) == id(l[0])", "(s + 'xy') is (s + 'xy')",
        ]),
        ("variables", 4, &["pass", "k = A(a)", "k = (a, 0.5)\nq = a", "k = Mortal(0)\nr = ref(k)"]),
        ("inner observation", 6, &[
            "pass", "if a == «0..30»: look(«0..2»)", "if a == «0..30»: look(«0..2»)", "if a == «0..30»: poke(0, 'a', «small»)",
            "if a == «0..30»: census()", "k = None\nif a == «0..30»: census()",
        ]),
        ("rich statement", 9, &[
            "note(«rich number»)", "«variable» = «rich number»", "note(«bytes»)", "note(«complex»)", "note(«text»)",
            "buffer.append(i)", "buffer[«index»] = «leaf» % 256", "buffer[«index»:] = «bytes»",
            "exec(\"G = «inner»\", globals(), {'a': «leaf»})", "exec(\"global G; G = «leaf»\")",
            "«match»", "«match»", "«match»", "«match»", "«match»", "note(drive(co(«leaf»)))", "note(drive(co(i % 4)))",
            "try:\n    «statement»\n    if «test»: raise «group»\nexcept* ValueError as error:\n    note(len(error.exceptions))\n    \
             «handling»\nexcept* (KeyError, TypeError):\n    «handling»",
        ]),
        ("rich number", 13, &[
            "eval('«variable» «operator» «small»')", "locals()['«variable»']", "ref(«object»)().x", "(ref(o) is ref(p))",
            "buffer[«index»]", "drive(co(«leaf»))", "forward(«leaf», b=«leaf»)", "f(**{'«variable»': «leaf», 'a': i})",
            "f(*l[:1], **{'b': «leaf»})", "forward(*t)", "len(«frozen set»)", "(«leaf» in «frozen set»)", "len(«text»)",
            "eval(\"(lambda z: z)(«leaf») + sum([z * «leaf» for z in t])\")", "sum(«bytes»)", "int.from_bytes(«bytes»[:3])",
            "«complex».imag", "min(«frozen set»)",
        ]),
        ("match", 1, &["match «subject»:\n    «case»\n    «case»\n    «case»"]),
        ("subject", 8, &[
            "«leaf»", "l", "t", "d", "«object»", "(o, l, t, d, a, s, None)[i % «2..8»]", "(«leaf», «object», l)", "range(i % 4)",
        ]),
        ("case", 3, &[
            "case «pattern»:\n    note(«0..99»)", "case «capturing pattern»:\n    note(y if type(y) is not list else len(y))",
            "case «capturing pattern» if «test»:\n    «variable» = «leaf»", "case «pattern»:\n    «statement»",
        ]),
        ("pattern", 9, &[
            "«0..4»", "'ab'", "None", "int()", "float()", "B()", "[]", "[_, *_]", "A.k", "[«pattern», _]", "[*_, «pattern»]",
            "{1: «pattern»}", "A(«pattern»)", "A(_, k=«pattern»)", "(«pattern» | «pattern»)", "(_, «pattern», «pattern»)",
        ]),
        ("capturing pattern", 10, &[
            "int(y)", "[y, _]", "[_, *y]", "[int(y), *_]", "[*y, _, _]", "{1: y}", "{1: _, **y}", "A(y)", "B(_, y)", "A(x=y)",
            "([int(y), «pattern»] | A(y, «pattern»))", "(_, A(y), [«pattern», *_])",
        ]),
        ("group", 3, &[
            "ValueError(i)", "ExceptionGroup('', [ValueError(i), KeyError()])", "ExceptionGroup('', [OSError(), TypeError()])",
            "ExceptionGroup('', [«group», «group»])",
        ]),
        ("handling", 4, &["note(i)", "«variable» = «leaf»", "if «test»: raise", "if «test»: raise OSError"]),
        ("bytes", 4, &[
            "b'ab'", "bytes(buffer)", "s.encode()", "bytes([i, «0..256»])", "(«bytes» + «bytes»)", "«bytes»[«index»:]",
            "«bytes».upper()", "(i * «0..900»).to_bytes(2)", "bytes(memoryview(«bytes»)[::2])", "«bytes».replace(b'a', b'')",
        ]),
        ("complex", 3, &[
            "complex(«leaf», i)", "(«leaf» + 2j)", "0.5j", "(«complex» + «complex»)", "(«complex» * (i - 1j))", "(-«complex»)",
            "«complex».conjugate()", "(«complex» - «leaf»)",
        ]),
        ("frozen set", 2, &[
            "frozenset(range(i % «2..6»))", "frozenset((i, «small»))", "(«frozen set» | «frozen set»)",
            "(«frozen set» & «frozen set»)", "(«frozen set» ^ {i % 3})",
        ]),
        ("text", 5, &[
            "f'{«leaf»:«spec»}'", "format(«leaf», '«spec»')", "f'{«leaf»!r:>{i % 9}}'", "('%«0..9»d %.«0..4»f' % («leaf», i))",
            "'{0:«spec»}{1:^5}'.format(«leaf», s)",
        ]),
        ("spec", 8, &["", ">«1..12»", "0«1..12»", "+,", "#x", "_b", ".«0..6»f", "*^«1..12».«1..5»g"]),
        ("coroutine body", 7, &[
            "a = await A(a) + b", "if 0 < a < 4:\n    a += await co(a - 1)", "async for z in ag(«0..4»):\n    a += z",
            "async with A(a) as b:\n    if a > «small»:\n        raise KeyError", "a = sum([z async for z in ag(«0..4»)])",
            "try:\n    while a > «0..3»:\n        a = await A(a) % 3\nfinally:\n    note(b)",
            "z = ag(3)\ntry:\n    a += await anext(z, 0) + await z.asend(b)\nfinally:\n    await z.aclose()",
        ]),
        ("async generator body", 4, &[
            "for a in range(a):\n    yield «inner»", "yield await A(a)\nyield «inner»", "b = yield a\nyield b or «inner»",
            "if a > 0:\n    async for z in ag(a - 1):\n        yield z + 1\nyield a",
        ]),
        ("jump", 3, &["continue", "raise ValueError(«leaf»)", "raise KeyError"]),
        ("class", 2, &["A", "B"]),
        ("change", 1, &["if i == «10..24»:\n    «late»"]),
        ("late", 14, &[
            "«variable» = «constant»", "globals()['G'] = «constant»", "globals()['G'] = «constant»", "«class».k = «constant»",
            "«class».m = lambda self, a: «inner»", "globals()['f'] = lambda a, b=1: «inner»", "f.__defaults__ = («constant»,)",
            "o.__class__ = «class»", "o.m = lambda a: «inner»", "l[0] = «constant»", "A.y = property(lambda self: G)",
            "p.__dict__ = {'y': 3, 'x': «constant»}", "del o.x", "A.__getattr__ = lambda self, name: len(name)",
        ]),
        ("more fields", 3, &["self.y = x", "self.y = «small»", "self.p = self.q = self.r = self.s = self.t = self.y = x"]),
        ("function body", 6, &[
            "a = «inner» + b", "if a > «small»:\n    return b", "if a == «small»:\n    raise ValueError(a)",
            "for z in range(«0..4»):\n    a += z", "if 0 < a < 4:\n    return f(a - 1) + 1", "a = A(a).m(b)",
        ]),
        ("generator body", 5, &[
            "for a in range(a):\n    yield «inner»", "while a > 0:\n    a -= 1\n    if a % «2..4»:\n        yield a",
            "b = yield a\nyield «inner» if b is None else b", "yield from range(a)\nif 0 < a < 3:\n    yield from g(a - 1)",
            "for z in range(a):\n    try:\n        yield «inner» // (z - 1)\n    except ZeroDivisionError:\n        yield 0",
        ]),
    ],
};
