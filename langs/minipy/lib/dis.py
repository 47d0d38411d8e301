"""The part of `dis` that `inspect` needs. minipy does not run CPython's bytecode, so there is none to show."""

from collections import namedtuple

COMPILER_FLAG_NAMES = {
    1: "OPTIMIZED",
    2: "NEWLOCALS",
    4: "VARARGS",
    8: "VARKEYWORDS",
    16: "NESTED",
    32: "GENERATOR",
    64: "NOFREE",
    128: "COROUTINE",
    256: "ITERABLE_COROUTINE",
    512: "ASYNC_GENERATOR",
    0x4000000: "HAS_DOCSTRING",
    0x8000000: "METHOD",
}

Positions = namedtuple(
    "Positions", ["lineno", "end_lineno", "col_offset", "end_col_offset"], defaults=[None, None, None, None]
)


def __getattr__(name: str) -> object:
    raise AttributeError(f"minipy has no CPython bytecode, and so no dis.{name}")
