"""Hands `_sre.compile` corrupt code. It must refuse that, or make a pattern that a signal can interrupt.

    regex_code.py SEED ROUNDS
"""

import _sre
import random
import re
import signal
import sys
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any

RANDOM = random.Random(int(sys.argv[1]))
SOURCES = [
    r"(a|bc|d*)+?e",
    r"(?i)(?P<x>[a-zé€]+)\1",
    r"(a)?(?(1)b|cd)(?(1)e)",
    r"(?<=ab)(?<!c)(?=d+)(?!e|f)",
    r"(?>a|ab)(?:ab)*+c++d{2,5}?",
    r"(?m)^\b\w+\s*$",
    r"(?:(a)|(b)){2,3}.*abc",
    "(?i)[aĀȀ̀\U00010400-\U00010410][^\\d\\s]",
]
TEXTS: list[Any] = ["", "abcde" * 9, "aab é€😀 abd\nab" * 4, b"ab abcd\xff\n" * 5, bytearray(b"aaab abc" * 5)]
WORDS = [0, 1, 2, 3, 127, 128, 255, 256, 0xD800, 0x10FFFF, 0x110000, 2**31, 2**32 - 2, 2**32 - 1]
CODES = [[int(word) for word in _compiler._code(_parser.parse(source), 0)] for source in SOURCES]


def corrupt(code: list[int]) -> None:
    at = RANDOM.randrange(len(code) or 1)
    match RANDOM.randrange(6):
        case 0:
            code[at : at + 1] = [RANDOM.choice(WORDS)]
        case 1 | 2:
            code[at : at + 1] = [RANDOM.randrange(44)]
        case 3:
            code[at : at + 1] = [max(word + RANDOM.choice([-1, 1]), 0) % 2**32 for word in code[at : at + 1]]
        case 4:
            del code[at : at + RANDOM.randint(1, 4)]
        case _:
            other = RANDOM.choice(CODES)
            start = RANDOM.randrange(len(other))
            code[at:at] = other[start : start + RANDOM.randint(1, 20)]


def exercise(pattern: Any) -> None:
    for text in TEXTS:
        for found in (pattern.match(text, 2), pattern.fullmatch(text), *pattern.finditer(text)):
            if found:
                repr((found, found.regs, found.groups(), found.lastgroup, found.lastindex))
        pattern.findall(text, 1, 30)
        pattern.split(text)
        pattern.sub(text[:1], text)


def ring(number: int, frame: Any) -> None:
    raise TimeoutError


def main() -> None:
    signal.signal(signal.SIGALRM, ring)
    for _ in range(int(sys.argv[2])):
        code = RANDOM.choice(CODES).copy()
        for _ in range(RANDOM.choice([1, 1, 2, 4])):
            corrupt(code)
        try:
            pattern = _sre.compile(None, re.UNICODE, code, RANDOM.choice([2, 2, 2, 0, 9]), {}, ())  # type: ignore[attr-defined]
        except RuntimeError:
            continue
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            exercise(pattern)
            signal.setitimer(signal.ITIMER_REAL, 0)
        except TimeoutError:
            pass


main()
