"""Compiles mutated source text and mutated syntax trees. Each must give code or a proper exception.

Usage: source_text.py SEED ROUNDS [-v]. With -v it prints each outcome, to compare with another Python's.
"""

import ast
import random
import re
import sys
import warnings
from collections.abc import Callable
from typing import Any

PROGRAMS = [
    "def f(a, /, b=1, *c, d: int = 2, **e) -> list[int]:\n    'doc'\n    global g\n    g = yield a\n    return b\n",
    "@d(1)\nclass C[T: int = str, *U, **V](B, k=1):\n    x: T = 1\n    def m(self): return super().m(__y)\n",
    "async def f():\n    async with a as b, c:\n        async for x in y: await x\n    return [i async for i in z]\n",
    "for i, *j in k:\n    try: continue\n    except (A, B) as e: break\n    else: pass\n    finally: del i\nelse: j += 1\n",
    "try: raise A from b\nexcept* C as d: assert d, 'e'\nwhile not x < y <= z: x = y = z\n",
    "match p:\n    case [1, *a] | (-2+3j, *a) if a: pass\n    case {'k': b.c, **r}: pass\n    case C(None, d=_ as e): pass\n",
    "x = f'{a!r:>{w}} {b=}' 'c' f\"{'d'}\"\ny = t'{e:{f}}g'\nz = rb'\\x' b'\\x00', '\\N{EM DASH}\\ud800', u'\xe9'\n",
    "import a.b as c, d\nfrom ..e import f as g, h\nfrom i import *\ntype A[T] = T | None\n",
    "def f():\n    n = 0\n    def g():\n        nonlocal n\n        return lambda a=n, *, b: (n := a if b else ...)\n",
    "r = {k: v for k, v in d if k}, {*s}, {**d, 1: 2}, (y for x in a for y in x), a[1:2, ::3], f(*a, b=1, **c)\n",
    "from __future__ import annotations\nx: f'{a}' | (lambda b=1: [c for c in d])\ndef f(y: a.b[-1 ** 2]): pass\n",
    "if a and b or c:\n\tx = 0x_f + 1_0.5e3 // ~2 ** 70 @ 1j  # note\nelif \\\n  d: x.y[0] <<= 1; pass\nelse: [a, (b, c)] = d\n",
]
TOKENS = re.compile(r"\w+|\s+|.")
PIECES = sorted({piece for program in PROGRAMS for piece in TOKENS.findall(program)})
PIECES += ["'''", "\r", "\f", "\0", "\ufeff", "\u0558", "\uff58", "\\N{", "__class__", "__debug__", "(" * 99, "9" * 99]
NAMES = ["", "_", "*", "a", "x", "T", ".0", ".format", "<lambda>", "a.b", "a b", "None", "__class__", "__p", "super"]
VALUES = [None, True, -1, 114, 2**70, -0.0, 1j, b"", "\ud800", (), (1, (...,)), frozenset([1]), [], *NAMES]
REFUSALS = SyntaxError, ValueError, TypeError, RecursionError, OverflowError


def mutated_text(chance: random.Random) -> str:
    pieces = TOKENS.findall(chance.choice(PROGRAMS))
    for _ in range(chance.randint(1, 3)):
        at, other = chance.randrange(len(pieces) + 1), TOKENS.findall(chance.choice(PROGRAMS))
        start = chance.randrange(len(other))
        new = chance.choice([[], [chance.choice(PIECES)], other[start : start + chance.randint(1, 9)]])
        pieces[at : at + chance.choice([0, 1, 1, 4])] = new
    return "".join(pieces)


def mutated_tree(chance: random.Random) -> ast.AST:
    tree = ast.parse(chance.choice(PROGRAMS))
    for _ in range(chance.randint(1, 2)):
        node = chance.choice([node for node in ast.walk(tree) if node._fields])
        field = chance.choice(node._fields)
        old = getattr(node, field)
        sample = chance.choice(old) if isinstance(old, list) and old else old
        # A part of the same sort gets further than the first checks.
        donors = list(ast.walk(ast.parse(chance.choice(PROGRAMS))))
        alike = [donor for donor in donors if type(donor).__base__ is type(sample).__base__]
        plain: list[Any] = NAMES if isinstance(sample, str) else VALUES
        new = chance.choice(chance.choice([alike or plain] * 6 + [donors, VALUES]))
        if isinstance(old, list):
            at = chance.randrange(len(old) + 1)
            new = old[:at] + [new] * chance.randint(0, 2) + old[at + chance.randint(0, 1) :]
        setattr(node, field, new)
    return tree


def outcome(action: Callable[..., object], *arguments: Any) -> str:
    try:
        action(*arguments)
    except REFUSALS as error:
        return type(error).__name__
    except (SystemError, KeyError):
        # CPython has these for a few trees that its checks let through.
        if sys.implementation.name == "minipy":
            raise
        return "SystemError"
    return "code"


def compile_through_tree(text: str) -> None:
    compile(ast.parse(text, type_comments=True), "<fuzz>", "exec")


def main() -> None:
    chance, is_verbose = random.Random(int(sys.argv[1])), "-v" in sys.argv
    warnings.simplefilter("ignore")
    for _ in range(int(sys.argv[2])):
        text, tree = mutated_text(chance), mutated_tree(chance)
        direct = outcome(compile, text, "<fuzz>", "exec")
        assert (direct == "code") == (outcome(compile_through_tree, text) == "code"), text
        outcome(compile, text, "<fuzz>", chance.choice(["eval", "single"]), chance.choice([0, 0x2000, 0x4200]))
        outcome(compile, text.encode(errors="replace").replace(b"\xc3", b"\xe9"), "<fuzz>", "exec")
        from_tree = outcome(compile, tree, "<fuzz>", "exec")
        if is_verbose:
            print(direct, ascii(text))
            print(from_tree, ascii(ast.dump(tree)))


main()
