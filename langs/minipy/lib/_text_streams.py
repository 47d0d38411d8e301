"""`io.StringIO`, which `_pyio` builds slowly on bytes."""

from _pyio import TextIOBase
from operator import index


class StringIO(TextIOBase):  # type: ignore[misc]
    """Text in memory. What is appended stays in pieces until it is read."""

    __module__ = "_io"

    def __init__(self, initial_value: str | None = "", newline: str | None = "\n") -> None:
        if newline not in (None, "", "\n", "\r", "\r\n"):
            raise (ValueError if isinstance(newline, str) else TypeError)(f"illegal newline value: {newline!r}")
        self._newline, self._pieces, self._length, self._position = newline, [""], 0, 0
        if initial_value is not None:
            StringIO.write(self, initial_value)
            self._position = 0

    def _is_open(self) -> bool:
        if self.closed:
            raise ValueError("I/O operation on closed file")
        return True

    readable = writable = seekable = _is_open
    line_buffering = False

    def _text(self) -> str:
        self._is_open()
        if len(self._pieces) > 1:
            self._pieces = ["".join(self._pieces)]
        return self._pieces[0]

    getvalue = _text

    def write(self, text: str, /) -> int:
        if not isinstance(text, str):
            raise TypeError(f"string argument expected, got {type(text).__name__!r}")
        self._is_open()
        given = len(text)
        if self._newline is None:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        elif self._newline not in ("", "\n"):
            text = text.replace("\n", self._newline)
        start, end = self._position, self._position + len(text)
        if start == self._length:
            self._pieces.append(text)
        elif text:
            old = self._text()
            self._pieces = [old[:start].ljust(start, "\0"), text, old[end:]]
        if text:
            self._position, self._length = end, max(end, self._length)
        return given

    def read(self, size: int | None = -1, /) -> str:
        size = -1 if size is None else index(size)
        text = self._text()[self._position : None if size < 0 else self._position + size]
        self._position += len(text)
        return text

    def readline(self, size: int | None = -1, /) -> str:
        text, start, ending = self._text(), self._position, self._newline or "\n"
        found = text.find(ending, start)
        end = len(text) if found < 0 else found + len(ending)
        if self._newline == "" and (found := text.find("\r", start, end)) >= 0 and text[found + 1 : end] != "\n":
            end = found + 1
        length = max(end - start, 0)
        return StringIO.read(self, length if size is None or index(size) < 0 else min(length, size))

    def tell(self) -> int:
        self._is_open()
        return self._position

    def seek(self, position: int, whence: int = 0, /) -> int:
        self._is_open()
        if whence not in (0, 1, 2):
            raise ValueError(f"Invalid whence ({whence}, should be 0, 1 or 2)")
        if whence and position:
            raise OSError("Can't do nonzero cur-relative seeks")
        if index(position) < 0:
            raise ValueError(f"Negative seek position {position}")
        self._position = (position, self._position, self._length)[whence]
        return self._position

    def truncate(self, size: int | None = None, /) -> int:
        size = self._position if size is None else index(size)
        if size < 0:
            raise ValueError(f"Negative size value {size}")
        self._pieces = [self._text()[:size]]
        self._length = len(self._pieces[0])
        return size
