"""`io.BytesIO` and `io.StringIO`."""

from _lines import line_at
from _stream_bases import Stream, _BufferedIOBase, contents, fill, integer, size_of
from _text_streams import IncrementalNewlineDecoder, check_newline, line_end

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _InMemory(Stream):  # type: ignore[misc]
    """The fields have defaults, as a subclass need not call `__init__`."""

    _is_closed = False
    _position = 0
    closed = property(lambda self: self._is_closed)
    detach = _BufferedIOBase.detach

    def _is_open(self) -> bool:
        if self._is_closed:
            raise ValueError("I/O operation on closed file" + "." * isinstance(self, BytesIO))
        return True

    readable = writable = seekable = _is_open

    def tell(self) -> int:
        self._is_open()
        return self._position

    def __getstate__(self) -> Any:
        self._is_open()
        return {name: value.copy() if type(value) in (list, bytearray) else value for name, value in vars(self).items()}


class BytesIO(_InMemory):
    """Bytes in memory."""

    __module__ = "_io"
    # It becomes a bytearray when it is first changed.
    _data: Any = b""

    def __init__(self, initial_bytes: Any = b"") -> None:
        self._data, self._position = b"" if initial_bytes is None else contents(initial_bytes), 0

    def _writable_data(self) -> Any:
        self._is_open()
        if type(self._data) is bytes:
            self._data = bytearray(self._data)
        return self._data

    def getvalue(self) -> bytes:
        self._is_open()
        return bytes(self._data)

    def getbuffer(self) -> Any:
        return memoryview(self._writable_data())

    def flush(self) -> None:
        self._is_open()

    def close(self) -> None:
        self._data, self._is_closed = b"", True

    def read(self, size: Any = -1, /) -> bytes:
        size = size_of(size)
        self._is_open()
        data = self._data[self._position : len(self._data) if size < 0 else self._position + size]
        self._position += len(data)
        return data if type(data) is bytes else bytes(data)

    read1 = read

    def readinto(self, buffer: Any, /) -> int:
        return fill(buffer, lambda size: BytesIO.read(self, size))

    readinto1 = readinto

    def readline(self, size: Any = -1, /) -> bytes:
        size, end = size_of(size), self._data.find(b"\n", self._position) + 1
        return BytesIO.read(self, end - self._position if end and not 0 <= size < end - self._position else size)

    def write(self, data: Any, /) -> int:
        data, whole, start = contents(data), self._writable_data(), self._position
        if start == len(whole):
            whole += data
        elif data:
            whole += bytes(max(start - len(whole), 0))
            whole[start : start + len(data)] = data
        self._position = start + len(data)
        return len(data)

    def seek(self, position: int, whence: int = 0, /) -> int:
        position = integer(position)
        self._is_open()
        if whence not in (0, 1, 2):
            raise ValueError(f"invalid whence ({whence}, should be 0, 1 or 2)")
        if position < 0 and not whence:
            raise ValueError(f"negative seek value {position}")
        self._position = max(position + (0, self._position, len(self._data))[whence], 0)
        return self._position

    def truncate(self, size: Any = None, /) -> int:
        size = self._position if size is None else size_of(size)
        if size < 0:
            raise ValueError(f"negative size value {size}")
        del self._writable_data()[size:]
        return size


class StringIO(_InMemory):
    """Text in memory."""

    __module__ = "_io"
    encoding = errors = None
    line_buffering = False
    newlines = property(lambda self: self._decoder and self._decoder.newlines)

    def __init__(self, initial_value: str | None = "", newline: str | None = "\n") -> None:
        check_newline(newline)
        if initial_value is not None and not isinstance(initial_value, str):
            raise TypeError(f"initial_value must be str or None, not {type(initial_value).__name__}")
        # What is appended stays in pieces until it is read.
        self._newline, self._pieces, self._length, self._position, self._is_closed = newline, [""], 0, 0, False
        self._decoder = None if newline else IncrementalNewlineDecoder(None, newline is None)
        if initial_value:
            StringIO.write(self, initial_value)
            self._position = 0

    def _text(self) -> str:
        self._is_open()
        if len(self._pieces) > 1:
            self._pieces = ["".join(self._pieces)]
        return self._pieces[0]

    def getvalue(self) -> str:
        return self._text()

    def close(self) -> None:
        self._pieces, self._is_closed = [""], True

    def write(self, text: str, /) -> int:
        if not isinstance(text, str):
            raise TypeError(f"string argument expected, got {type(text).__name__!r}")
        self._is_open()
        given = len(text)
        if self._decoder is not None:
            text = self._decoder.decode(text, True)
        elif self._newline != "\n":
            text = text.replace("\n", self._newline or "")
        start, end = self._position, self._position + len(text)
        if start == self._length:
            self._pieces.append(text)
            self._length = end
        elif text:
            old = self._text()
            self._pieces, self._length = [old[:start].ljust(start, "\0"), text, old[end:]], max(end, self._length)
        self._position = end
        return given

    def read(self, size: Any = -1, /) -> str:
        size = size_of(size)
        text = self._text()[self._position : self._length if size < 0 else self._position + size]
        self._position += len(text)
        return text

    def readline(self, size: Any = -1, /) -> str:
        size, text = size_of(size), self._text()
        if size < 0 and self._newline == "\n" and (line := line_at(text, self._position)) is not None:
            self._position += len(line)
            return line
        end = line_end(text, self._position, self._newline)
        return StringIO.read(self, end - self._position if end and not 0 <= size < end - self._position else size)

    def seek(self, position: int, whence: int = 0, /) -> int:
        position = integer(position)
        self._is_open()
        if whence not in (0, 1, 2):
            raise ValueError(f"Invalid whence ({whence}, should be 0, 1 or 2)")
        if whence and position:
            raise OSError("Can't do nonzero cur-relative seeks")
        if position < 0:
            raise ValueError(f"Negative seek position {position}")
        self._position = (position, self._position, self._length)[whence]
        return self._position

    def truncate(self, size: Any = None, /) -> int:
        size = self._position if size is None else size_of(size)
        if size < 0:
            raise ValueError(f"Negative size value {size}")
        self._pieces = [self._text()[:size]]
        self._length = len(self._pieces[0])
        return size
