#!/usr/bin/env python3
"""Lists the functions of a release build of minipy that programs run, for the linker to put side by side.

    hot_functions.py target/release/minipy > langs/minipy/build/hot-functions.txt

It runs the small programs and the applications with a breakpoint in every function, which needs `nm` and Linux on
x86-64. The functions that most of them use come first.
"""

import ctypes
import os
import re
import signal
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from compare import HERE, install_packages, stage

SUITES = {HERE / "suite.toml": 4, HERE / "applications" / "suite.toml": 2}
TRACEME, PEEKUSER, POKEUSER, CONT, SETOPTIONS = 0, 3, 6, 7, 0x4200
FOLLOW_THREADS, ALL_THREADS, PROGRAM_COUNTER, BREAKPOINT = 8, 0x40000000, 128, b"\xcc"

ptrace = ctypes.CDLL(None).ptrace
ptrace.argtypes, ptrace.restype = [ctypes.c_long] * 4, ctypes.c_long


def functions_of(vm: Path) -> dict[int, list[str]]:
    """The names of the functions, by address. Identical ones have been merged."""
    names = defaultdict(list)
    symbols = subprocess.check_output(["nm", "-S", vm], text=True)
    for address, name in re.findall(r"^(\w+) \w+ [tT] (\S+?)(?:\.llvm\.\d+)?$", symbols, re.MULTILINE):
        names[int(address, 16)].append(name)
    return names


def addresses_run(vm: Path, script: Path, addresses: list[int]) -> set[int]:
    null = os.open(os.devnull, os.O_WRONLY)
    if not (child := os.fork()):
        os.dup2(null, 1)
        ptrace(TRACEME, 0, 0, 0)
        os.execv(vm, [vm, script])
    os.waitpid(child, 0)
    ptrace(SETOPTIONS, child, 0, FOLLOW_THREADS)
    base = int(Path(f"/proc/{child}/maps").read_text().partition("-")[0], 16)
    memory = os.open(f"/proc/{child}/mem", os.O_RDWR)
    covered = {address: os.pread(memory, 1, base + address) for address in addresses}
    for address in addresses:
        os.pwrite(memory, BREAKPOINT, base + address)
    ptrace(CONT, child, 0, 0)
    run = set()
    while True:
        thread, status = os.waitpid(-1, ALL_THREADS)
        if os.WIFSTOPPED(status):
            cause = os.WSTOPSIG(status)
            if cause == signal.SIGTRAP and (address := ptrace(PEEKUSER, thread, PROGRAM_COUNTER, 0) - base - 1) in covered:
                run.add(address)
                os.pwrite(memory, covered[address], base + address)
                ptrace(POKEUSER, thread, PROGRAM_COUNTER, base + address)
            ptrace(CONT, thread, 0, 0 if cause in (signal.SIGTRAP, signal.SIGSTOP) else cause)
        elif thread == child:
            break
    os.close(memory)
    os.close(null)
    if status:
        sys.exit(f"{script} failed")
    return run


def scripts() -> Iterator[Path]:
    peers = Path(subprocess.check_output([HERE / "install-peers"], text=True).strip())
    programs = peers / "pyperformance/pyperformance/data-files/benchmarks"
    for suite, rounds in SUITES.items():
        if (requirements := suite.with_name("requirements.txt")).exists():
            os.environ["PYTHONPATH"] = str(install_packages(requirements, peers))
        for entries in tomllib.loads(suite.read_text()).values():
            for name, entry in entries.items():
                with tempfile.TemporaryDirectory() as folder:
                    yield stage(name, entry, rounds, suite, programs, Path(folder))


def without_hashes(name: str) -> str:
    """A pattern that also matches the function when the compiler or a dependency has changed."""
    if name.startswith("_R"):
        return re.sub(r"Cs[0-9A-Za-z]+_", "Cs*_", name)
    return re.sub(r"17h[0-9a-f]{16}E$", "17h", name)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    vm = Path(sys.argv[1]).resolve()
    functions = functions_of(vm)
    users: defaultdict[int, list[int]] = defaultdict(list)
    for number, script in enumerate(scripts()):
        for address in addresses_run(vm, script, list(functions)):
            users[address].append(number)
    shared = [address for address in users if len(users[address]) > 1]
    shared.sort(key=lambda address: (-len(users[address]), users[address], functions[address]))
    names = [name for address in shared for name in functions[address]]
    # Only their hashes tell the instances of a generic function apart. In case those change, all its instances come last.
    instances = Counter(without_hashes(name) for names in functions.values() for name in names)
    first = [name if instances[without_hashes(name)] > 3 else without_hashes(name) for name in names]
    print(*dict.fromkeys(first + [without_hashes(name) for name in names]), sep="\n")


if __name__ == "__main__":
    main()
