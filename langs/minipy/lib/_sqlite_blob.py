"""`sqlite3.Blob`."""

import _sqlite
from _buffers import as_bytes, index
from _sqlite_errors import ProgrammingError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn, Self

_LARGEST = 0x7FFFFFFF


def _c_int(value: int) -> int:
    if not -_LARGEST - 1 <= (number := index(value)) <= _LARGEST:
        raise OverflowError("Python int too large to convert to C int")
    return number


def _contents(data: Any) -> bytes:
    if isinstance(data, memoryview) and not data.c_contiguous:
        raise BufferError("memoryview: underlying buffer is not C-contiguous")
    return as_bytes(data)


class Blob:
    """One value of a table, which is read and written in place like a file whose length is fixed."""

    __module__ = "sqlite3"
    __slots__ = ("__weakref__", "_connection", "_handle", "_length", "_position")
    _connection: Any
    # Zero once it is closed.
    _handle: int
    _length: int
    _position: int
    __iter__ = __contains__ = None

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        raise TypeError("cannot create 'sqlite3.Blob' instances")

    def __reduce__(self) -> NoReturn:
        raise TypeError("cannot pickle 'sqlite3.Blob' object")

    def _check(self) -> None:
        _sqlite.check(self._connection)
        if not self._handle:
            raise ProgrammingError("Cannot operate on a closed blob.")

    def _release(self) -> None:
        handle, self._handle = self._handle, 0
        if handle:
            _sqlite.close_blob(self._connection, self, handle)

    def _read(self, start: int, length: int) -> bytes:
        return _sqlite.read_blob(self._connection, self._handle, start, length)

    def _write(self, start: int, data: bytes) -> None:
        if len(data) > self._length - start:
            raise ValueError("data longer than blob length")
        _sqlite.write_blob(self._connection, self._handle, start, data)

    def _places(self, key: Any) -> Any:
        """A position, or a range of them for a slice."""
        self._check()
        if not isinstance(key, slice) and not hasattr(type(key), "__index__"):
            raise TypeError("Blob indices must be integers")
        if not isinstance(key, slice) and not -(1 << 63) <= index(key) < 1 << 63:
            raise IndexError("cannot fit 'int' into an index-sized integer")
        try:
            return range(self._length)[key]
        except IndexError:
            raise IndexError("Blob index out of range") from None

    def close(self) -> None:
        _sqlite.check(self._connection)
        self._release()

    def __del__(self) -> None:
        if self._handle and not _sqlite.postpones(self._connection, self):
            self._release()

    def __enter__(self) -> Self:
        self._check()
        return self

    def __exit__(self, *details: object) -> bool:  # type: ignore[exit-return]
        self._check()
        self._release()
        return False

    def __len__(self) -> int:
        self._check()
        return self._length

    def tell(self) -> int:
        self._check()
        return self._position

    def seek(self, offset: int, origin: int = 0, /) -> None:
        offset, origin = _c_int(offset), _c_int(origin)
        self._check()
        if origin not in (0, 1, 2):
            raise ValueError("'origin' should be os.SEEK_SET, os.SEEK_CUR, or os.SEEK_END")
        position = offset + (0, self._position, self._length)[origin]
        if position > _LARGEST:
            raise OverflowError("seek offset results in overflow")
        if not 0 <= position <= self._length:
            raise ValueError("offset out of blob range")
        self._position = position

    def read(self, length: int = -1, /) -> bytes:
        length = _c_int(length)
        self._check()
        left = self._length - self._position
        data = self._read(self._position, left if length < 0 else min(length, left))
        self._position += len(data)
        return data

    def write(self, data: Any, /) -> None:
        data = _contents(data)
        self._check()
        self._write(self._position, data)
        self._position += len(data)

    def __getitem__(self, key: Any, /) -> Any:
        places = self._places(key)
        if isinstance(places, int):
            return self._read(places, 1)[0]
        if not places:
            return b""
        first, last = sorted((places[0], places[-1]))
        return self._read(first, last + 1 - first)[:: places.step]

    def __setitem__(self, key: Any, value: Any, /) -> None:
        places = self._places(key)
        if isinstance(places, int):
            if not isinstance(value, int):
                raise TypeError(f"'{type(value).__name__}' object cannot be interpreted as an integer")
            if not 0 <= value <= 255:
                raise ValueError("byte must be in range(0, 256)")
            return self._write(places, bytes([value]))
        data = _contents(value)
        if len(data) != len(places):
            raise IndexError("Blob slice assignment is wrong size")
        if places:
            first, last = sorted((places[0], places[-1]))
            if places.step != 1:
                span = bytearray(self._read(first, last + 1 - first))
                span[:: places.step] = data
                data = bytes(span)
            self._write(first, data)

    def __delitem__(self, key: Any, /) -> NoReturn:
        self._check()
        if not isinstance(key, slice) and not hasattr(type(key), "__index__"):
            raise TypeError("Blob indices must be integers")
        raise TypeError(f"Blob doesn't support {'slice' if isinstance(key, slice) else 'item'} deletion")


def open_blob(connection: Any, database: str, table: str, column: str, row: int, is_writable: bool) -> Blob:
    blob = object.__new__(Blob)
    blob._connection, blob._handle, blob._position = connection, 0, 0
    blob._handle, blob._length = _sqlite.open_blob(connection, blob, database, table, column, row, is_writable)
    return blob
