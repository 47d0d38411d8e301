"""Builds and walks many short-lived binary trees, up to depth SIZE, beside a long-lived one.

Prints the nodes seen.
"""

from __future__ import annotations

import sys


class Node:
    def __init__(self, left: Node | None, right: Node | None) -> None:
        self.left = left
        self.right = right

    def size(self) -> int:
        if self.left is None or self.right is None:
            return 1
        return 1 + self.left.size() + self.right.size()


def build(depth: int) -> Node:
    if depth == 0:
        return Node(None, None)
    return Node(build(depth - 1), build(depth - 1))


def main() -> None:
    deepest = int(sys.argv[1])
    total = build(deepest + 1).size()
    lasting = build(deepest)
    for depth in range(4, deepest + 1, 2):
        for _ in range(1 << (deepest - depth + 4)):
            total += build(depth).size()
    print(total + lasting.size())


main()
