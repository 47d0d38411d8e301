"""SIZE rounds of Dhrystone's kind of mix: short calls, records, globals, arrays and string comparisons."""

from __future__ import annotations

import sys

RED, GREEN, BLUE = 0, 1, 2
WORDS = ["DHRYSTONE, FIRST STRING", "DHRYSTONE, SECOND STRING", "WHETSTONE, THIRD STRING"]

counter = 0
letter = "A"


class Record:
    def __init__(self, link: Record | None, colour: int, number: int, text: str) -> None:
        self.link = link
        self.colour = colour
        self.number = number
        self.text = text

    def copy(self) -> Record:
        return Record(self.link, self.colour, self.number, self.text)


def combine(a: int, b: int) -> int:
    return a + b + 2


def next_colour(colour: int) -> int:
    if colour == RED:
        return GREEN
    if colour == GREEN and counter > 100:
        return BLUE
    return RED


def next_letter() -> None:
    global letter
    letter = "B" if letter == "A" else "A"


def follows(first: str, second: str) -> bool:
    i = 2
    while i < 4 and first[i] == second[i]:
        i += 1
    return i == 4 and first > second


def update_record(record: Record) -> None:
    fresh = record.copy()
    fresh.number = combine(record.number, counter) % 1000
    fresh.colour = next_colour(record.colour)
    if fresh.colour == RED:
        assert record.link is not None
        record.link.number = fresh.number
    record.colour = fresh.colour
    record.number = fresh.number


def update_arrays(row: list[int], grid: list[list[int]], at: int, value: int) -> None:
    global counter
    row[at] = value
    row[at + 1] = row[at]
    row[at + 30] = at
    for column in range(at, at + 2):
        grid[at][column] = at
    grid[at][at - 1] += 1
    grid[at + 20][at] = row[at]
    counter = (counter + value) % 211


def main() -> None:
    linked = Record(None, RED, 0, WORDS[0])
    record = Record(linked, BLUE, 40, WORDS[1])
    row = [0] * 50
    grid = [[0] * 50 for _ in range(50)]
    total = 0
    for round_ in range(int(sys.argv[1])):
        next_letter()
        low = 2
        high = 3 + round_ % 2
        value = 0
        if follows(WORDS[round_ % 3], WORDS[0]):
            total += 1
        while low < high:
            value = combine(low, 5 * low - high)
            low += 1
        update_arrays(row, grid, low + 5, value)
        update_record(record)
        for c in "ABC":
            if c == letter:
                total += record.colour
        total += (value * high) // low + record.number % 7
    print(total, counter, linked.number, grid[8][7])


main()
