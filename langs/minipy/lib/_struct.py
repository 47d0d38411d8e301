"""Packing numbers into bytes, for `struct`."""

from _packing import calcsize, pack, pack_into, unpack, unpack_from

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn, Self

__all__ = ["Struct", "calcsize", "error", "iter_unpack", "pack", "pack_into", "unpack", "unpack_from"]


class error(Exception):
    __module__ = "struct"


class unpack_iterator:
    __slots__ = ("_buffer", "_format", "_offsets")

    def __init__(self, format: str | bytes, buffer: Any, /) -> None:
        size, length = calcsize(format), memoryview(buffer).nbytes
        if not size:
            raise error("cannot iteratively unpack with a struct of length 0")
        if length % size:
            raise error(f"iterative unpacking requires a buffer of a multiple of {size} bytes")
        self._format, self._buffer, self._offsets = format, buffer, iter(range(0, length, size))

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[Any, ...]:
        offset = next(self._offsets, None)
        if offset is None:
            self._buffer = None
            raise StopIteration
        return unpack_from(self._format, self._buffer, offset)

    def __length_hint__(self) -> int:
        return self._offsets.__length_hint__()  # type: ignore[attr-defined]


iter_unpack = unpack_iterator


class Struct:
    """A format, with the functions of this module as methods."""

    __slots__ = ("__weakref__", "_format", "_size")

    def __init__(self, format: str | bytes) -> None:
        self._size: int = calcsize(format)
        self._format = format if isinstance(format, str) else format.decode()

    @property
    def format(self) -> str:
        return self._format

    @property
    def size(self) -> int:
        return self._size

    def pack(self, /, *values: Any) -> bytes:
        return pack(self._format, *values)

    def pack_into(self, buffer: Any, offset: int, /, *values: Any) -> None:
        pack_into(self._format, buffer, offset, *values)

    def unpack(self, buffer: Any, /) -> tuple[Any, ...]:
        return unpack(self._format, buffer)

    def unpack_from(self, buffer: Any, offset: int = 0) -> tuple[Any, ...]:
        return unpack_from(self._format, buffer, offset)

    def iter_unpack(self, buffer: Any, /) -> unpack_iterator:
        return unpack_iterator(self._format, buffer)

    def __reduce__(self) -> NoReturn:
        raise TypeError("cannot pickle '_struct.Struct' object")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._format!r})"


def _clearcache() -> None:
    """Formats are not cached, so there is nothing to clear."""
