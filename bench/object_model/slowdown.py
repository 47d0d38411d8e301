#!/usr/bin/env python3
"""Prints a Markdown table of how much slower minipy is without maps, versions or cells.

    bench/object_model/slowdown.py target/release/minipy
    bench/object_model/slowdown.py target/release/minipy other/program.py

Each figure is the least CPU time of the whole process over several runs.
"""

import argparse
import resource
import subprocess
import sys
from pathlib import Path

WORKLOADS = Path(__file__).resolve().parent / "workloads.py"
RICHARDS = WORKLOADS.parent.parent / "comparison/programs/richards.py"
PARTS = ("maps", "versions", "cells")


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def output_of(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(command)} exited {done.returncode}:\n{done.stderr}")
    return done.stdout


def measure(command: list[str], repeat: int) -> tuple[float, str]:
    """Returns the least CPU time and what the last run printed."""
    times, printed = [], ""
    for _ in range(repeat):
        start = cpu_seconds()
        printed = output_of(command)
        times.append(cpu_seconds() - start)
    return min(times), printed


def row(vm: str, name: str, program: list[str], repeat: int) -> str:
    base, expected = measure([vm, *program], repeat)
    cells = [name, f"{base * 1000:.0f} ms"]
    for part in PARTS:
        seconds, printed = measure([vm, "--jit", f"disable={part}", *program], repeat)
        if printed != expected:
            sys.exit(f"{name} prints something else with disable={part}")
        cells.append(f"{seconds / base:.1f}×")
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("vm", help="the minipy executable")
    parser.add_argument("programs", nargs="*", type=Path, help="further programs; each must print the same every time")
    parser.add_argument("--repeat", type=int, default=3, help="default: %(default)s")
    options = parser.parse_args()
    programs = {name: [str(WORKLOADS), name] for name in output_of([options.vm, str(WORKLOADS)]).split()}
    programs["richards"] = [str(RICHARDS), "40"]
    programs.update({path.stem: [str(path)] for path in options.programs})
    print(f"| Program | Default | {' | '.join(f'Without {part}' for part in PARTS)} |")
    print("|---|" + "--:|" * (len(PARTS) + 1))
    for name, program in programs.items():
        print(row(options.vm, name, program, options.repeat), flush=True)


if __name__ == "__main__":
    main()
