"""`io` under the name that its native half has in CPython."""

import io


def __getattr__(name: str) -> object:
    return getattr(io, name[1:] if name.endswith("IOBase") and name[0] == "_" else name)
