"""Reads random text and writes random rows in random dialects, and checks that what is written can be read.

    csv_dialects.py SEED ROUNDS [-v]

With `-v` it prints every answer, to compare with what another Python prints.
"""

import csv
import io
import random
import sys
from collections.abc import Callable
from typing import Any

RANDOM = random.Random(int(sys.argv[1]))
PIECES = [*',,,"""\\  \r\n\n\';\t\0éè€😀\ud800', "a", "bcdefghij", "1", "2.5", "\r\n"]
SETTINGS: dict[str, list[Any]] = {
    "delimiter": [";", " ", "\t", "é", "😀", '"', "\n"],
    "quotechar": [None, "'", "€", "è", " ", "\0"],
    "escapechar": ["\\", "\\", "\\", "è", " "],
    "lineterminator": ["\n", "\r", "", "é;"],
    "doublequote": [False],
    "skipinitialspace": [True],
    "strict": [True],
    "quoting": [1, 2, 3, 4, 5],
}


def text(most: int) -> str:
    return "".join(RANDOM.choices(PIECES, k=RANDOM.randint(0, most)))


def attempt(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        answer = function(*arguments)
    except (csv.Error, ValueError, TypeError) as error:
        answer = error
    if "-v" in sys.argv:
        print(ascii([function.__name__, arguments, answer]))
    return answer


def read(lines: list[str], settings: dict[str, Any]) -> list[Any]:
    reader = csv.reader(lines, **settings)
    return [*reader, reader.line_num]


def write(rows: list[list[Any]], settings: dict[str, Any]) -> str:
    file = io.StringIO(newline="")
    csv.writer(file, **settings).writerows(rows)
    return file.getvalue()


def main() -> None:
    for _ in range(int(sys.argv[2])):
        settings = {name: RANDOM.choice(values) for name, values in SETTINGS.items() if RANDOM.random() < 0.3}
        csv.field_size_limit(RANDOM.choice([1000, 1000, 1000, 12, 3, 0]))
        attempt(read, list(io.StringIO(text(25), newline="")), settings)
        attempt(read, [text(4) for _ in range(3)], settings)
        attempt(write, [[RANDOM.choice([text(3), "", None, 1, 2.5, 1j, True, b"a"]) for _ in range(RANDOM.randint(0, 3))]], settings)

        csv.field_size_limit(1000)
        rows = [[text(4) for _ in range(RANDOM.randint(1, 4))] for _ in range(3)]
        settings |= {"lineterminator": "\r\n", "quoting": csv.QUOTE_ALL}
        if isinstance(written := attempt(write, rows, settings), str):
            assert read(list(io.StringIO(written, newline="")), settings)[:-1] == rows, (rows, settings)


main()
