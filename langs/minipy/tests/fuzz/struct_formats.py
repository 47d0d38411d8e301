"""Packs and unpacks with random formats, and checks that different routes to an answer agree.

    struct_formats.py SEED ROUNDS [-v]

With `-v` it prints every answer, to compare with what another Python prints.
"""

import array
import random
import struct
import sys
from collections.abc import Callable
from typing import Any

RANDOM = random.Random(int(sys.argv[1]))
COUNTS = ["", "", "", "", "", "0", "1", "2", "3", "17"]
WRONG = ["z", "\0", "é", "<", "3 ", "9" * 19, "9" * 30, str(2**62), " ", "\n"]
NUMBERS = [sign * (2**bits + more) for bits in (0, 7, 8, 15, 16, 31, 32, 63, 64, 200) for more in (-1, 0) for sign in (1, -1)]
VALUES = [*NUMBERS, 0.5, -0.0, 65519.0, 65520.0, 1e-8, 3.5e38, 1e300, float("inf"), float("nan"), 1j, True, None, "a"]
VALUES += [b"", b"a", b"abc" * 99, bytearray(b"x"), 10**400]


def attempt(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        answer = function(*arguments)
    except (struct.error, OverflowError, UnicodeEncodeError) as error:
        answer = error
    if "-v" in sys.argv:
        print(ascii([function.__name__, [it for it in arguments if not isinstance(it, memoryview)], answer]))
    return answer


def check(layout: str) -> None:
    size = attempt(struct.calcsize, layout)
    if isinstance(size, Exception) or size > 10_000:
        attempt(struct.unpack, layout, b"abc")
        return
    data, parsed = bytes(RANDOM.choices([0, 1, 0x7C, 0x7F, 0x80, 0xFF, RANDOM.randrange(256)], k=size)), struct.Struct(layout)
    values = attempt(struct.unpack, layout, data)
    for buffer in (bytearray(data), memoryview(b"a" + data)[1:], array.array("B", data)):
        assert repr(parsed.unpack(buffer)) == repr(values)
        assert not size or repr(list(parsed.iter_unpack(buffer))) == repr([values])
    packed, target = attempt(struct.pack, layout, *values), bytearray(size + 2)
    assert repr(struct.unpack_from(layout, b"ab" + packed, 2)) == repr(values)
    parsed.pack_into(target, 1, *values)
    assert target == b"\0" + packed + b"\0"
    offset = RANDOM.choice([-size - 3, -size - 1, -1, 2, 3, sys.maxsize, -sys.maxsize - 1])
    attempt(parsed.unpack_from, target, offset)
    attempt(parsed.pack_into, target, offset, *values)
    for _ in range(4):
        changed, at = list(values), RANDOM.randint(0, max(len(values) - 1, 0))
        changed[at : at + 1] = [RANDOM.choice(VALUES)]
        attempt(parsed.pack, *changed)


def main() -> None:
    for _ in range(int(sys.argv[2])):
        parts = [RANDOM.choice(COUNTS) + RANDOM.choice("xcbB?hHiIlLqQnNefdFDspP") for _ in range(RANDOM.randint(0, 5))]
        if RANDOM.random() < 0.2:
            parts.insert(RANDOM.randint(0, len(parts)), RANDOM.choice(WRONG))
        check(RANDOM.choice(["", "", "@", "=", "<", ">", "!"]) + "".join(parts))


main()
