#!/usr/bin/env python3
"""Times the programs that are written alike in Python and JavaScript, on a VM and on Node.

usage: compare.py VM

Each figure is the best of three runs of the whole process. The two must print the same.
"""

import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent / "programs"
RUNS = 3


def run(command: list[str]) -> tuple[float, bytes]:
    start = time.perf_counter()
    output = subprocess.check_output(command)
    return time.perf_counter() - start, output


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    ratios = []
    print("| Program | Seconds | Node's | Ratio |\n|---|--:|--:|--:|")
    for program in sorted(PROGRAMS.glob("*.py")):
        ours, output = min(run([*shlex.split(sys.argv[1]), str(program)]) for _ in range(RUNS))
        theirs, expected = min(run(["node", str(program.with_suffix(".js"))]) for _ in range(RUNS))
        if output != expected:
            sys.exit(f"{program.name} prints {output!r}, and its JavaScript prints {expected!r}")
        ratios.append(ours / theirs)
        print(f"| {program.stem} | {ours:.2f} | {theirs:.2f} | {ratios[-1]:.2f} |", flush=True)
    print(f"| **Geometric mean** | | | {statistics.geometric_mean(ratios):.2f} |")


if __name__ == "__main__":
    main()
