"""Feeds damaged format strings to `%`, `str.format`, `format` and `_string`: `format_strings.py SEED ROUNDS`.

With `--show` after those it prints every answer, to be compared with CPython's.
"""

import _string
import random
import re
import sys
import warnings
from collections.abc import Callable
from decimal import Decimal
from typing import Any

REFUSALS = (ValueError, TypeError, OverflowError, MemoryError, LookupError, AttributeError)
INTS = [0, 1, -1, 65, 255, 1234567, -(2**63), 10**30, -(7**200), 10**400, True, 0xD800, 0x110000]
FLOATS = [0.0, -0.0, 0.5, 2.5, -0.004, 999.9996, 1e16, 1e-5, 1234567.891, 1e300, 5e-324, float("inf"), float("nan")]
COMPLEXES = [0j, -0.0j, 1 + 2j, complex(-0.0, 1e20), complex(12345.678, -0.001), complex("nan+infj")]
DECIMALS = "0 -0 0E+3 0E-9 1.5 -0.004 999.9996 1234567.891 1E+30 1.20E-7 12E+2 -Inf NaN -sNaN12".split()
TEXTS = ["", "a", "text", "é€😀", "\ud800"]
VALUES = [*INTS, *FLOATS, *COMPLEXES, *map(Decimal, DECIMALS), *TEXTS, None, b"by", [1, "é"], {"a": 1, 0: 2}]
NOISE = [*"{}[]!:.,_%()*#+- <>=^0159zneEfgdsrcxL\0\né😀٣\ud800", "9" * 25]

chance = random.Random(int(sys.argv[1]))
is_shown = "--show" in sys.argv


def maybe(*choices: str, odds: float = 0.35) -> str:
    return chance.choice(choices) if chance.random() < odds else ""


def damaged(text: str) -> str:
    while chance.random() < 0.25:
        at = chance.randrange(len(text) + 1)
        text = text[:at] + maybe(*NOISE, odds=0.7) + text[at + chance.randrange(2) :]
    return text


def specification() -> str:
    return "".join(
        [
            maybe("<", ">", "=", "^", "*<", "0>", "0=", "é^", "😀=", "<<"),
            maybe("+", "-", " "),
            maybe("z", odds=0.1),
            maybe("#", odds=0.15),
            maybe("0", odds=0.2),
            maybe("1", "7", "12", "13", "40", odds=0.6),
            maybe(",", "_", odds=0.25),
            maybe(".0", ".1", ".3", ".17", ".60", ".,", ".7_", ".4,"),
            maybe(*"bcdeEfffFgGnosxX%", odds=0.7),
        ]
    )


def field() -> str:
    name = maybe("0", "1", "a", "7", odds=0.6) + maybe(".real", "[0]", "[a]", ".imag.real", "[1][0]", odds=0.2)
    spec = maybe(":" + specification(), ":{}", ":{w}", ":>{w}.{w}", ":{w:{w}}", odds=0.5)
    return maybe("x", "{{", "}}", "é") + "{" + name + maybe("!r", "!s", "!a", odds=0.2) + spec + "}"


def conversion() -> str:
    flags = maybe("(a)", "(a(b))", odds=0.1) + maybe(*"-+ #0") + maybe(*"-+ #0")
    sizes = maybe("1", "9", "30") + maybe(".", ".0", ".3", ".25") + maybe("*", ".*", "l", odds=0.05)
    return maybe("x", "%%", "é") + "%" + flags + sizes + chance.choice("abcdeEfFgGiorsssuxX")


def attempt(text: str, operation: Callable[..., Any], *operands: Any) -> Any:
    # A size that can be allocated, but only slowly, would test nothing more.
    if re.search(r"(?<!\d)\d{5,19}(?!\d)", text):
        return None
    try:
        answer = operation(*operands)
    except REFUSALS as error:
        answer = error
    if is_shown:
        shown = f"{type(answer).__name__}: {answer}" if isinstance(answer, Exception) else answer
        print(ascii(operands), "->", ascii(shown))
    return answer


def split_name(name: str) -> tuple[Any, list[Any]]:
    first, rest = _string.formatter_field_name_split(name)
    return first, list(rest)


def one_round() -> None:
    value, other = chance.choice(VALUES), chance.choice(VALUES)
    spec = damaged(specification())
    direct = attempt(spec, format, value, spec)
    if isinstance(direct, str):
        assert "{:{}}".format(value, spec) == direct, (value, spec)

    template = damaged(field() + maybe(field()))
    # A field within a specification makes a size of its value.
    sizes = template + (f" {value} {other}" if re.search(":[^}]*{", template) else "")
    rendered = attempt(sizes, lambda text, *both: text.format(*both, a=value, w=4), template, value, other)
    pieces = attempt(template, lambda text: list(_string.formatter_parser(text)), template)
    assert not (isinstance(rendered, str) and isinstance(pieces, Exception)), template
    attempt("", split_name, damaged(maybe("a", "0") + maybe(".b", "[1]") + maybe(".c", "[k]")))

    pattern = damaged(conversion() + maybe(conversion(), odds=0.2))
    operand = chance.choice([value, value, (value,), (-6, value), {"a": value, b"a": value}])
    if "*" not in pattern or not isinstance(value, int):
        attempt(pattern, str.__mod__, pattern, operand)
        attempt(pattern, bytes.__mod__, pattern.encode(errors="replace"), operand)


warnings.simplefilter("ignore")
for _ in range(int(sys.argv[2])):
    one_round()
