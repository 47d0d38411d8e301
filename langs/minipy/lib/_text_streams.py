"""`io.TextIOWrapper`. It reads and writes UTF-8 without loading `codecs`."""

import _runtime
from _lines import line_at, to_utf8
from _stream_bases import UnsupportedOperation, _TextIOBase, integer, refuse_pickling, size_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_UTF_8 = ("utf-8", "utf8", "utf_8")
_STATELESS = (*_UTF_8, "ascii", "latin-1", "latin1", "iso-8859-1")
_SEEN = [None, "\n", "\r", ("\r", "\n"), "\r\n", ("\n", "\r\n"), ("\r", "\r\n"), ("\r", "\n", "\r\n")]
_FIELD = 1 << 64


class _Utf8Decoder:
    def __init__(self, errors: str) -> None:
        self._errors, self._held = errors, b""

    def decode(self, data: bytes, final: bool = False) -> str:
        data, self._held = self._held + data, b""
        for length in range(1, 1 if final else min(len(data), 3) + 1):
            if data[-length] >= (0xC0, 0xE0, 0xF0)[length - 1]:
                data, self._held = data[:-length], data[-length:]
                break
            if data[-length] & 0xC0 != 0x80:
                break
        return data.decode("utf-8", self._errors)

    def getstate(self) -> tuple[bytes, int]:
        return self._held, 0

    def setstate(self, state: tuple[bytes, int]) -> None:
        self._held = state[0]

    def reset(self) -> None:
        self._held = b""


class IncrementalNewlineDecoder:
    """Notes the kinds of line ending, and may translate them. A last \\r is held back until what follows is known."""

    __module__ = "_io"
    newlines = property(lambda self: _SEEN[self._seen])

    def __init__(self, decoder: Any, translate: bool, errors: str = "strict") -> None:
        self._decoder, self._translates, self._holds_return, self._seen = decoder, translate, False, 0

    def decode(self, input: Any, final: bool = False) -> str:
        text = input if self._decoder is None else self._decoder.decode(input, final)
        if not isinstance(text, str):
            raise TypeError(f"decoder should return a string result, not {type(text).__name__!r}")
        if self._holds_return and (text or final):
            text, self._holds_return = "\r" + text, False
        if not final and text.endswith("\r"):
            text, self._holds_return = text[:-1], True
        if "\r" not in text:
            self._seen |= "\n" in text
            return text
        pairs = text.count("\r\n")
        self._seen |= (text.count("\n") > pairs) + 2 * (text.count("\r") > pairs) + 4 * (pairs > 0)
        return text.replace("\r\n", "\n").replace("\r", "\n") if self._translates else text

    def getstate(self) -> tuple[bytes, int]:
        held, flags = (b"", 0) if self._decoder is None else self._decoder.getstate()
        return held, 2 * flags + self._holds_return

    def setstate(self, state: tuple[bytes, int], /) -> None:
        self._holds_return = bool(state[1] & 1)
        if self._decoder is not None:
            self._decoder.setstate((state[0], state[1] >> 1))

    def reset(self) -> None:
        self._holds_return, self._seen = False, 0
        if self._decoder is not None:
            self._decoder.reset()


def check_newline(newline: Any) -> None:
    if newline is not None and not isinstance(newline, str):
        raise TypeError(f"newline must be str or None, not {type(newline).__name__}")
    if newline not in (None, "", "\n", "\r", "\r\n"):
        raise ValueError(f"illegal newline value: {newline!r}")


def line_end(text: str, start: int, newline: str | None) -> int:
    """Where the line that begins at `start` ends, or 0 if it does not."""
    if newline is None or newline == "\n":
        return text.find("\n", start) + 1
    if newline:
        found = text.find(newline, start)
        return 0 if found < 0 else found + len(newline)
    end = text.find("\n", start) + 1
    found = text.find("\r", start, end or len(text)) + 1
    return found if found and found + 1 != end else end


class TextIOWrapper(_TextIOBase):  # type: ignore[misc]
    """Text on a buffered binary stream."""

    # `_text` is what `_chunk` decoded to from the decoder's state `_state`, and has been read up to `_at`.
    __module__ = "_io"
    __getstate__ = refuse_pickling
    _CHUNK_SIZE = 8192
    _buffer: Any = None
    # While the first `sys.stdout` is as it was made, the VM writes for it.
    _is_stdout = False

    def __init__(
        self,
        buffer: Any,
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = None,
        line_buffering: bool = False,
        write_through: bool = False,
    ) -> None:
        self._reads, self._writes = buffer.readable(), buffer.writable()
        self._configure(buffer, "locale" if encoding is None else encoding, "strict" if errors is None else errors, newline)
        self._buffer, self._line_buffering, self._write_through = buffer, bool(line_buffering), bool(write_through)

    def _configure(self, buffer: Any, encoding: Any, errors: Any, newline: Any) -> None:
        for name, value in [("encoding", encoding), ("errors", errors)]:
            if not isinstance(value, str):
                raise TypeError(f"TextIOWrapper() argument {name!r} must be str or None, not {type(value).__name__}")
        check_newline(newline)
        encoding = "utf-8" if encoding == "locale" else encoding
        decoder: Any = _Utf8Decoder(errors)
        encoder, is_utf_8 = None, encoding.lower() in _UTF_8
        if not is_utf_8:
            codec = __import__("codecs").lookup(encoding)
            if not getattr(codec, "_is_text_encoding", True):
                raise LookupError(f"{encoding!r} is not a text encoding")
            decoder = codec.incrementaldecoder(errors) if self._reads else None
            if self._writes and encoding.lower() not in _STATELESS:
                encoder = codec.incrementalencoder(errors)
                if buffer.seekable() and buffer.tell():
                    encoder.setstate(0)
        self._encoding, self._errors, self._newline, self._encoder = encoding, errors, newline, encoder
        self._is_utf_8 = is_utf_8
        self._decoder: Any = decoder if newline else IncrementalNewlineDecoder(decoder, newline is None)
        self._rewrites_newlines, self._splits_at_feeds = newline in ("\r", "\r\n"), newline in (None, "\n")
        self._forget()

    def _forget(self) -> None:
        self._text, self._at, self._chunk, self._state = "", 0, b"", (b"", 0)

    def _leave_vm(self) -> None:
        if self._is_stdout:
            _runtime.set_plain_stdout(None)

    def reconfigure(
        self,
        *,
        encoding: Any = None,
        errors: Any = None,
        newline: Any = ...,
        line_buffering: Any = None,
        write_through: Any = None,
    ) -> None:
        self.flush()
        self._leave_vm()
        if encoding is not None or errors is not None or newline is not ...:
            if self._chunk:
                raise UnsupportedOperation(
                    "It is not possible to set the encoding or newline of stream after the first read"
                )
            errors = errors or ("strict" if encoding else self._errors)
            self._configure(self._buffer, encoding or self._encoding, errors, self._newline if newline is ... else newline)
        self._line_buffering = bool(self._line_buffering if line_buffering is None else line_buffering)
        self._write_through = bool(self._write_through if write_through is None else write_through)

    buffer = property(lambda self: self._buffer)
    encoding = property(lambda self: self._encoding)
    errors = property(lambda self: self._errors)
    line_buffering = property(lambda self: self._line_buffering)
    write_through = property(lambda self: self._write_through)
    newlines = property(lambda self: getattr(self._decoder, "newlines", None))
    name = property(lambda self: self._attached().name)
    closed = property(lambda self: self._attached().closed)

    def _attached(self) -> Any:
        if self._buffer is None:
            raise ValueError("underlying buffer has been detached")
        return self._buffer

    def _open(self, is_allowed: bool = True, refusal: str = "") -> Any:
        if self._attached().closed:
            raise ValueError("I/O operation on closed file.")
        if not is_allowed:
            raise UnsupportedOperation(refusal)
        return self._buffer

    def fileno(self) -> int:
        return self._attached().fileno()

    def isatty(self) -> bool:
        return self._attached().isatty()

    def readable(self) -> bool:
        return self._attached().readable()

    def writable(self) -> bool:
        return self._attached().writable()

    def seekable(self) -> bool:
        return self._attached().seekable()

    def flush(self) -> None:
        self._open().flush()

    def close(self) -> None:
        if not self.closed:
            try:
                self.flush()
            finally:
                self._forget()
                self._buffer.close()

    def detach(self) -> Any:
        self.flush()
        self._forget()
        self._leave_vm()
        buffer, self._buffer = self._buffer, None
        return buffer

    def write(self, text: str, /) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        if self._is_stdout and _runtime.write_plainly(self, text):
            return len(text)
        buffer, length = self._open(self._writes, "not writable"), len(text)
        if self._rewrites_newlines:
            text = text.replace("\n", self._newline)
        if not self._is_utf_8 or (data := to_utf8(text)) is None:
            data = str.encode(text, self._encoding, self._errors) if self._encoder is None else self._encoder.encode(text)
        buffer.write(data)
        if self._line_buffering and ("\n" in text or "\r" in text):
            buffer.flush()
        if self._chunk:
            self._forget()
            self._decoder.reset()
        return length

    def _refill(self) -> bool:
        """Whether there may be more."""
        buffer = self._open(self._reads, "not readable")
        chunk = buffer.read1(self._CHUNK_SIZE) if hasattr(buffer, "read1") else buffer.read(self._CHUNK_SIZE)
        if chunk is None:
            raise BlockingIOError("Read returned None.")
        if isinstance(chunk, str):
            raise TypeError("underlying read() should have returned a bytes-like object, not 'str'")
        state, chunk = self._decoder.getstate(), bytes(chunk)
        self._text = self._decoder.decode(chunk, not chunk)
        self._at, self._chunk, self._state = 0, chunk, state
        return bool(chunk or self._text)

    def _take(self, size: int) -> str:
        text = self._text[self._at : self._at + size]
        self._at += len(text)
        return text

    def read(self, size: Any = -1, /) -> str:
        size = size_of(size)
        if 0 < size <= len(self._text) - self._at:
            return self._take(size)
        buffer = self._open(self._reads, "not readable")
        if size < 0:
            if (data := buffer.read()) is None:
                raise BlockingIOError("Read returned None.")
            text = self._text[self._at :] + self._decoder.decode(data, True)
            self._forget()
            return text
        pieces = []
        while size and (self._at < len(self._text) or self._refill()):
            pieces.append(self._take(size))
            size -= len(pieces[-1])
        return "".join(pieces)

    def readline(self, size: Any = -1, /) -> str:
        size = size_of(size)
        if size < 0 and self._splits_at_feeds and (line := line_at(self._text, self._at)) is not None:
            self._at += len(line)
            return line
        if size < 0 and not self._splits_at_feeds and (end := line_end(self._text, self._at, self._newline)):
            return self._take(end - self._at)
        self._open()
        pieces = [""]
        while size and (self._at < len(self._text) or self._refill()):
            end = line_end(self._text, self._at, self._newline)
            if self._newline == "\r\n" and pieces[-1].endswith("\r") and self._text.startswith("\n", self._at):
                end = self._at + 1
            length = (end or len(self._text)) - self._at
            if piece := self._take(length if size < 0 else min(length, size)):
                pieces.append(piece)
            size -= len(piece)
            if end:
                break
        return "".join(pieces)

    def tell(self) -> int:
        """A byte's offset. Above it are the decoder's flags and a count of characters to skip, which are mostly 0."""
        buffer = self._open(self.seekable(), "underlying stream is not seekable")
        if not self._reads:
            return buffer.tell()
        start, now = buffer.tell() - len(self._chunk), self._decoder.getstate()
        if self._at == len(self._text):
            return start + len(self._chunk) - len(now[0]) + now[1] * _FIELD
        if self._state == now == (b"", 0) and len(self._text) == len(self._chunk) and self._chunk.isascii():
            return start + self._at

        def replay(count: int) -> int:
            self._decoder.setstate(self._state)
            return len(self._decoder.decode(self._chunk[:count]))

        low, high = 0, len(self._chunk)
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if replay(middle) >= self._at else (middle + 1, high)
        count, skipped = (low, 0) if replay(low) == self._at else (0, self._at)
        held, flags = self._state if skipped else self._decoder.getstate()
        self._decoder.setstate(now)
        return start + count - len(held) + (flags + skipped * _FIELD) * _FIELD

    def seek(self, cookie: int, whence: int = 0, /) -> int:
        buffer, cookie = self._open(self.seekable(), "underlying stream is not seekable"), integer(cookie)
        if whence not in (0, 1, 2):
            raise ValueError(f"invalid whence ({whence}, should be 0, 1 or 2)")
        if whence and cookie:
            raise UnsupportedOperation(f"can't do nonzero {'cur' if whence == 1 else 'end'}-relative seeks")
        if cookie < 0:
            raise ValueError(f"negative seek position {cookie}")
        cookie = buffer.seek(0, 2) if whence == 2 else self.tell() if whence else cookie
        self.flush()
        buffer.seek(cookie % _FIELD)
        self._forget()
        for coder, state in [(self._encoder, 0), (self._decoder if self._reads else None, (b"", cookie // _FIELD % _FIELD))]:
            if coder is not None:
                coder.setstate(state) if cookie else coder.reset()
        if skipped := cookie // _FIELD // _FIELD:
            TextIOWrapper.read(self, skipped)
        return cookie

    def truncate(self, size: Any = None, /) -> int:
        self.flush()
        return self._buffer.truncate(self.tell() % _FIELD if size is None else size)

    def __repr__(self) -> str:
        shown = [f" {name}={getattr(self, name)!r}" for name in ("name", "mode") if self._buffer and hasattr(self, name)]
        return f"<{type(self).__module__}.{type(self).__name__}{''.join(shown)} encoding={self._encoding!r}>"
