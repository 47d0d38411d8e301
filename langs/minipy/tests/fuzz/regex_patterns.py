"""Matches random patterns, and checks that different routes to an answer agree.

    regex_patterns.py SEED ROUNDS [-v]

With `-v` it prints every answer, to compare with what another Python prints.
"""

import array
import random
import re
import sys
import warnings
from typing import Any

RANDOM = random.Random(int(sys.argv[1]))
ALPHABETS = ["ab", "abc ", "ab1 \n_", "aAbBkKsS-", "aé€😀 b\n", "kK\u212asSſİiıß\ud800"]
CLASSES = [".", r"\w", r"\W", r"\d", r"\D", r"\s", r"\S", "[a-c]", "[^a]", "[^ab\n]", r"[^\W\d]", "[A-Z]", r"[\s\S]"]
WIDE_CLASSES = ["[é-€]", "[^é]", "[aéĀ€😀]", "[\U00010400-\U0001f700]"]
ANCHORS = ["^", "$", r"\b", r"\B", r"\A", r"\Z"]
COUNTS = ["?", "*", "+", "{2}", "{0,2}", "{1,3}", "{2,}", "{0}"]
FLAGS = [0, 0, 0, re.I, re.M, re.S, re.A, re.I | re.M | re.S, re.I | re.A]


class Maker:
    """Makes one pattern, and notes how much it could backtrack."""

    def __init__(self, alphabet: str) -> None:
        self.alphabet = alphabet
        self.opened = 0
        self.closed: list[int] = []
        self.cost = 0

    def character(self) -> str:
        if RANDOM.random() < 0.6:
            return re.escape(RANDOM.choice(self.alphabet))
        return RANDOM.choice(CLASSES if self.alphabet.isascii() else CLASSES + WIDE_CLASSES)

    def count(self) -> str:
        self.cost += 1
        return RANDOM.choice(COUNTS) + RANDOM.choice(["", "", "", "?", "?", "+"])

    def group(self, depth: int) -> str:
        kind = RANDOM.choice(["(", "(", "(", "(?:", "(?:", "(?>", "(?=", "(?!", "(?i:"])
        self.opened += kind == "("
        number = self.opened
        body = "|".join(self.sequence(depth - 1) for _ in range(RANDOM.choice([1, 1, 2, 3])))
        if kind == "(":
            self.closed.append(number)
        if RANDOM.random() < 0.5:
            return f"{kind}{body})"
        self.cost += 4 if depth == 1 else 8
        return f"{kind}{body}){self.count()}"

    def item(self, depth: int) -> str:
        roll = RANDOM.random()
        if roll < 0.25 and depth > 0:
            return self.group(depth)
        if roll < 0.32:
            return RANDOM.choice(ANCHORS)
        if roll < 0.36:
            return RANDOM.choice(["(?<=%s)", "(?<!%s)"]) % "".join(self.character() for _ in range(RANDOM.randint(1, 2)))
        if roll < 0.42 and self.closed:
            number = RANDOM.choice(self.closed)
            return RANDOM.choice([f"(?:\\{number})", f"(?({number}){self.character()}|{self.character()})"])
        if roll < 0.44:
            words = ["".join(RANDOM.choices(self.alphabet, k=RANDOM.randint(2, 5))) for _ in range(RANDOM.choice([3, 70]))]
            return "(?:%s)" % "|".join(map(re.escape, words))
        return self.character() + (self.count() if RANDOM.random() < 0.4 else "")

    def sequence(self, depth: int) -> str:
        return "".join(self.item(depth) for _ in range(RANDOM.choice([0, 1, 1, 2, 2, 3, 4])))


def summary(found: re.Match[Any] | None) -> Any:
    return found and (found.regs, found.lastindex)


def answers(pattern: re.Pattern[Any], text: Any, start: int, end: int) -> list[Any]:
    return [summary(method(text, start, end)) for method in (pattern.search, pattern.match, pattern.fullmatch)] + [
        [summary(found) for found in pattern.finditer(text, start, end)]
    ]


def check(pattern: re.Pattern[str], text: str) -> None:
    start, end = RANDOM.choice([0, 0, len(text) // 3]), RANDOM.choice([len(text), len(text), len(text) * 3 // 4])
    found = answers(pattern, text, start, end)
    if "-v" in sys.argv:
        print(ascii([pattern.pattern, pattern.flags, text, start, end, found, pattern.findall(text), pattern.split(text)]))
        return
    first = next(filter(None, (pattern.match(text, at, end) for at in range(start, end + 1))), None)
    assert summary(first) == found[0], "a search skipped a match"
    assert first is None or first[0] == text[first.start() : first.end()]
    assert pattern.sub(r"<\g<0>>", text) == pattern.sub(lambda it: f"<{it[0]}>", text)
    assert len(pattern.findall(text, start, end)) == len(found[3])
    assert answers(pattern, text + "é", start, end) == found, "text beyond the end made a difference"
    if text.isascii() and pattern.pattern.isascii():
        for_bytes, data = re.compile(pattern.pattern.encode(), pattern.flags & ~re.U), text.encode()
        for buffer in (data, bytearray(data), memoryview(b"a" + data)[1:], array.array("H", (data + b"a")[: len(data) + 1 & ~1])):
            assert answers(for_bytes, buffer, start, end) == found, type(buffer)


def main() -> None:
    warnings.simplefilter("ignore")
    for _ in range(int(sys.argv[2])):
        maker = Maker(RANDOM.choice(ALPHABETS))
        source = maker.sequence(2) + maker.sequence(1)
        pattern = re.compile(source, RANDOM.choice(FLAGS))
        longest = 5 if maker.cost > 12 else 9 if maker.cost > 3 else 50 if maker.cost > 1 else 150
        for _ in range(3):
            text = "".join(RANDOM.choices(maker.alphabet + "z", k=RANDOM.randint(0, longest)))
            try:
                check(pattern, text)
            except BaseException as error:
                error.add_note(f"with {source!a}, flags {pattern.flags}, on {text!a}")
                raise


main()
