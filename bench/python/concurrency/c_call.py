"""A hot call through ctypes. It prints the nanoseconds that one round of each loop takes."""

import ctypes
import ctypes.util
import time
from collections.abc import Callable

CALLS = 2_000_000
REPEATS = 5

libc = ctypes.CDLL(ctypes.util.find_library("c"))
libm = ctypes.CDLL(ctypes.util.find_library("m"))
libc.labs.argtypes, libc.labs.restype = [ctypes.c_long], ctypes.c_long
libm.fmax.argtypes, libm.fmax.restype = [ctypes.c_double, ctypes.c_double], ctypes.c_double


def integers(count: int) -> None:
    total = 0
    for i in range(count):
        total += libc.labs(-i)
    assert total == count * (count - 1) // 2


def floats(count: int) -> None:
    total = 0.0
    for i in range(count):
        total += libm.fmax(i * 0.5, 0.0)
    assert total == count * (count - 1) / 4


def undeclared(count: int) -> None:
    total = 0
    for i in range(count):
        total += libc.abs(-i)
    assert total == count * (count - 1) // 2


def nanoseconds(loop: Callable[[int], None]) -> float:
    start = time.perf_counter_ns()
    loop(CALLS)
    return (time.perf_counter_ns() - start) / CALLS


for each in integers, floats, undeclared:
    print(f"{each.__name__}: {min(nanoseconds(each) for _ in range(REPEATS)):.2f} ns per call")
