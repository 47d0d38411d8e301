"""Counts the ways to place SIZE queens, with recursive generators."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def safe(placed: list[int], row: int, column: int) -> bool:
    for earlier in range(row):
        gap = placed[earlier] - column
        if gap == 0 or gap == row - earlier or gap == earlier - row:
            return False
    return True


def solutions(placed: list[int], row: int) -> Iterator[list[int]]:
    if row == len(placed):
        yield placed
        return
    for column in range(len(placed)):
        if safe(placed, row, column):
            placed[row] = column
            yield from solutions(placed, row + 1)


def main() -> None:
    count = 0
    for _ in solutions([0] * int(sys.argv[1]), 0):
        count += 1
    print(count)


main()
