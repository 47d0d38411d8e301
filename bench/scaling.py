#!/usr/bin/env python3
"""Measures how minipy's time and memory grow when one dimension of a program grows tenfold.

    bench/scaling.py target/release/minipy

It prints a Markdown table. Time is processor time, the least of three runs.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path


def source_size(count: int) -> str:
    return "".join(f"def f{n}(a, b):\n    return [a + {n}, b * 2] if a else None\n" for n in range(count))


def heap(count: int) -> str:
    return f"kept = [(n, [n]) for n in range({count})]\n"


def trace_length(count: int) -> str:
    body = "".join(f"        x = (x * 3 + i + {n}) % 1009\n" for n in range(count))
    return f"def f():\n    x = 0\n    for i in range(2000):\n{body}f()\n"


def hot_loops(count: int) -> str:
    loop = "def f(x):\n    for i in range(1000):\n        x += i % {0}\nf({0})\n"
    return "".join(loop.format(n + 1) for n in range(count))


def churn(count: int) -> str:
    made = (
        "class C:\n    def m(self, i):\n        return i + 1\n"
        "def f(c):\n    for i in range(500):\n        c.m(i)\nf(C())"
    )
    return f"for n in range({count}):\n    exec({made!r}, {{}})\n"


DIMENSIONS: list[tuple[str, Callable[[int], str], int]] = [
    ("Functions in the source", source_size, 5_000),
    ("Live tuples with a list", heap, 1_000_000),
    ("Statements in one hot loop", trace_length, 1_000),
    ("Hot loops", hot_loops, 1_000),
    ("Functions and classes made, heated and dropped", churn, 10_000),
]


def measure(vm: str, source: str) -> tuple[float, float]:
    """Returns seconds and peak megabytes."""
    runs = []
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "program.py"
        program.write_text(source)
        for _ in range(3):
            with subprocess.Popen([vm, program]) as process:
                _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit(f"{vm} failed")
            runs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(runs)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print("| Dimension | Count | Seconds | Ratio | Peak MB | Ratio |\n|---|--:|--:|--:|--:|--:|")
    for name, generate, count in DIMENSIONS:
        (time, memory), (time10, memory10) = (measure(sys.argv[1], generate(n)) for n in (count, 10 * count))
        print(
            f"| {name} | {count:,}, {10 * count:,} | {time:.2f}, {time10:.2f} | {time10 / time:.1f} "
            f"| {memory:.0f}, {memory10:.0f} | {memory10 / memory:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
