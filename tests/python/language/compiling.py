"""`compile`: modes, flags, encodings, warnings and the wording of errors."""

import warnings


def attempt(source, mode="exec", flags=0, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            exec(compile(source, "text", mode, flags, **options), {})
        except SyntaxError as error:
            print(type(error).__name__, error.lineno, error.msg)
    for warning in caught:
        print(warning.category.__name__, warning.lineno, warning.message)


attempt("for n in 1, None: n\n", "single")
attempt("1\n2\n", "single")
attempt("assert False\nprint(__debug__)", optimize=1)
attempt("x: list[ int|None ]\nprint(__annotations__)", flags=0x1000000)
attempt(b"# coding: latin-1\nprint(ascii('\xe9'))")
for source in ["if x:", "if x:\n  y", "(1,", "'''a", "x = 1 +\n", "try: x\n"]:
    attempt(source, "single", 0x4200)
for source in r"""print 'a'
f() = 1
del 1
[1 2]
f'{}'
f'{a!x}'
0b12
012
(]
'\N{nothing}'
[i := 0 for i in x]
def f(a=1, b): pass
x = 1; from __future__ import annotations
if 0: '\d'
if 0: x is 1
if 0: [(1, 2) (3, 4)]
if 0: assert (x, y)""".splitlines():
    attempt(source)

namespace = {}
exec("def f():\n  global shared\n  return shared\nshared = 1\nprint(f())", namespace, {})
print(eval("a + b", {"__builtins__": type(type.__dict__)({"a": 1, "b": 2})}))
