"""The buffered binary streams of `io`."""

from _lines import line_at
from _stream_bases import (
    DEFAULT_BUFFER_SIZE,
    FileIO,
    UnsupportedOperation,
    _BufferedIOBase,
    contents,
    integer,
    refuse_pickling,
    size_of,
    unflushed,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_EAGAIN = 11


class _Buffered(_BufferedIOBase):  # type: ignore[misc]
    """At most one is not empty: the input from `_at` in `_ahead`, or the pieces of output in `_pending`."""

    __getstate__ = refuse_pickling
    _raw: Any = None

    def __init__(self, raw: Any, buffer_size: int = DEFAULT_BUFFER_SIZE) -> None:
        if integer(buffer_size) <= 0:
            raise ValueError("buffer size must be strictly positive")
        self._raw, self._capacity = raw, buffer_size
        self._ahead, self._at = b"", 0
        self._pending: list[bytes] = []
        self._pending_size = 0

    raw = property(lambda self: self._raw)
    name = property(lambda self: self._attached().name)
    mode = property(lambda self: self._attached().mode)

    def _attached(self) -> Any:
        if self._raw is None:
            raise ValueError("raw stream has been detached")
        return self._raw

    @property
    def closed(self) -> bool:
        return self._attached().closed

    def _open(self, activity: str) -> Any:
        if self._attached().closed:
            raise ValueError(f"{activity} closed file")
        return self._raw

    def fileno(self) -> int:
        return self._attached().fileno()

    def isatty(self) -> bool:
        return self._attached().isatty()

    def seekable(self) -> bool:
        return self._attached().seekable()

    def _drain(self) -> None:
        if not self._pending:
            return
        data = b"".join(self._pending)
        try:
            while data:
                count = self._raw.write(data if type(self._raw) is FileIO else memoryview(data))
                if count is None:
                    raise BlockingIOError(_EAGAIN, "write could not complete without blocking", 0)
                if not 0 <= count <= len(data):
                    raise OSError(f"raw write() returned invalid length {count}")
                data = data[count:]
        finally:
            self._pending, self._pending_size = [data] if data else [], len(data)
            unflushed.pop(id(self), None)

    def _unread(self) -> None:
        """Moves the raw stream back to where the program has read to."""
        if self._at < len(self._ahead):
            self._raw.seek(self._at - len(self._ahead), 1)
        self._ahead, self._at = b"", 0

    def flush(self) -> None:
        self._open("flush of").flush()

    def close(self) -> None:
        if not self.closed:
            try:
                self.flush()
            finally:
                self._ahead, self._at = b"", 0
                self._raw.close()

    def detach(self) -> Any:
        self.flush()
        raw, self._raw, self._ahead, self._at = self._raw, None, b"", 0
        return raw

    def tell(self) -> int:
        return max(self._attached().tell() - len(self._ahead) + self._at + self._pending_size, 0)

    def seek(self, target: int, whence: int = 0, /) -> int:
        if whence not in (0, 1, 2):
            raise ValueError(f"whence value {whence} unsupported")
        raw, target = self._open("seek of"), integer(target)
        if self._ahead and whence != 2:
            start = raw.tell() - len(self._ahead)
            at = self._at + target if whence else target - start
            if 0 <= at <= len(self._ahead):
                self._at = at
                return start + at
        self._checkSeekable()
        self._drain()
        position = raw.seek(target - (len(self._ahead) - self._at if whence == 1 else 0), whence)
        self._ahead, self._at = b"", 0
        return position

    def truncate(self, size: Any = None, /) -> int:
        raw = self._open("truncate of")
        if not self.writable():
            raise UnsupportedOperation("truncate")
        self.flush()
        return raw.truncate(size)

    def __repr__(self) -> str:
        kind = f"{type(self).__module__}.{type(self).__name__}"
        return f"<{kind} name={self._raw.name!r}>" if hasattr(self._raw, "name") else f"<{kind}>"


class _Reading(_Buffered):
    def readable(self) -> bool:
        return self._attached().readable()

    def _fetch(self, size: int) -> Any:
        raw = self._open("read of")
        self._drain()
        if type(raw) is FileIO:
            return raw.read(size)
        buffer = bytearray(min(size, 128 * DEFAULT_BUFFER_SIZE))
        count = raw.readinto(memoryview(buffer))
        if count is not None and not 0 <= count <= len(buffer):
            raise OSError(f"raw readinto() returned invalid length {count}")
        return None if count is None else bytes(buffer[:count])

    def _take(self, size: int) -> bytes:
        data = self._ahead[self._at : self._at + size]
        self._at += len(data)
        return data

    def _refill(self, size: int = 0) -> Any:
        data = self._fetch(max(size, self._capacity))
        self._ahead, self._at = data or b"", 0
        return data

    def read(self, size: Any = -1, /) -> Any:
        size = size_of(size)
        if 0 < size <= len(self._ahead) - self._at:
            return self._take(size)
        if size < -1:
            raise ValueError("read length must be non-negative or -1")
        raw = self._open("read of")
        pieces, piece = [self._take(len(self._ahead) if size else 0)], b""
        if size < 0:
            self._drain()
            self._ahead, self._at = b"", 0
            rest = raw.readall() if hasattr(raw, "readall") else b"".join(iter(self.read1, b""))
            return pieces[0] + (rest or b"") if pieces[0] else rest
        size -= len(pieces[0])
        while size > 0 and (piece := self._refill(size)):
            pieces.append(self._take(size))
            size -= len(pieces[-1])
        return b"".join(pieces) or piece

    def peek(self, size: int = 0, /) -> bytes:
        if self._at == len(self._ahead):
            self._refill()
        return self._ahead[self._at :]

    def read1(self, size: int = -1, /) -> bytes:
        size = self._capacity if integer(size) < 0 else size
        if self._at < len(self._ahead):
            return self._take(size)
        self._ahead, self._at = b"", 0
        return self._fetch(size) or b""

    def readline(self, size: Any = -1, /) -> bytes:
        size = size_of(size)
        if size < 0 and (line := line_at(self._ahead, self._at)) is not None:
            self._at += len(line)
            return line
        self._open("readline of")
        pieces = []
        while size and (self._at < len(self._ahead) or self._refill()):
            length = (self._ahead.find(b"\n", self._at) + 1 or len(self._ahead)) - self._at
            pieces.append(self._take(length if size < 0 else min(length, size)))
            size -= len(pieces[-1])
            if pieces[-1].endswith(b"\n"):
                break
        return b"".join(pieces)


class _Writing(_Buffered):
    def writable(self) -> bool:
        return self._attached().writable()

    def write(self, data: Any, /) -> int:
        data, raw = contents(data), self._open("write to")
        if not self._pending:
            self._unread()
            if type(raw) is FileIO and raw._is_regular:
                unflushed[id(self)] = self
        self._pending.append(data)
        self._pending_size += len(data)
        if self._pending_size > self._capacity:
            self._drain()
        return len(data)

    def flush(self) -> None:
        self._open("flush of")
        self._drain()
        self._unread()


class BufferedReader(_Reading):
    """Reads a raw stream in large pieces."""

    __module__ = "_io"

    def __init__(self, raw: Any, buffer_size: int = DEFAULT_BUFFER_SIZE) -> None:
        _BufferedIOBase._checkReadable(raw)
        _Buffered.__init__(self, raw, buffer_size)


class BufferedWriter(_Writing):
    """Writes to a raw stream in large pieces."""

    __module__ = "_io"

    def __init__(self, raw: Any, buffer_size: int = DEFAULT_BUFFER_SIZE) -> None:
        _BufferedIOBase._checkWritable(raw)
        _Buffered.__init__(self, raw, buffer_size)


class BufferedRandom(_Reading, _Writing):
    """Reads and writes a raw stream that can seek, in large pieces."""

    __module__ = "_io"

    def __init__(self, raw: Any, buffer_size: int = DEFAULT_BUFFER_SIZE) -> None:
        _BufferedIOBase._checkSeekable(raw)
        _BufferedIOBase._checkReadable(raw)
        _BufferedIOBase._checkWritable(raw)
        _Buffered.__init__(self, raw, buffer_size)


def _from_half(half: str, method: str) -> Any:
    return lambda self, *args: getattr(getattr(self, half), method)(*args)


class BufferedRWPair(_BufferedIOBase):  # type: ignore[misc]
    """Reads one raw stream and writes to another."""

    __module__ = "_io"
    read, read1, peek, readable = (_from_half("_reader", name) for name in ["read", "read1", "peek", "readable"])
    write, flush, writable = (_from_half("_writer", name) for name in ["write", "flush", "writable"])
    closed = property(lambda self: self._writer.closed)

    def __init__(self, reader: Any, writer: Any, buffer_size: int = DEFAULT_BUFFER_SIZE, /) -> None:
        self._reader, self._writer = BufferedReader(reader, buffer_size), BufferedWriter(writer, buffer_size)

    def isatty(self) -> bool:
        return self._writer.isatty() or self._reader.isatty()

    def close(self) -> None:
        try:
            self._writer.close()
        finally:
            self._reader.close()
