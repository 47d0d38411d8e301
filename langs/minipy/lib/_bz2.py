"""Compression in the format of bzip2, for `bz2`."""

import _bzip2
from _buffers import as_bytes, index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _refuse_pickling(self: Any) -> Any:
    raise TypeError(f"cannot pickle {type(self).__name__!r} instances")


class BZ2Compressor:
    """Compresses data that comes in pieces."""

    __getstate__ = _refuse_pickling

    def __init__(self, compresslevel: int = 9, /) -> None:
        self._stream, self._is_flushed = _bzip2.compressor(compresslevel), False

    def compress(self, data: Any, /) -> bytes:
        if self._is_flushed:
            raise ValueError("Compressor has been flushed")
        data, pieces, at = as_bytes(data), [], 0
        while at < len(data):
            used, piece, _ = _bzip2.compress(self._stream, data, at)
            pieces.append(piece)
            at += used
        return b"".join(pieces)

    def flush(self) -> bytes:
        if self._is_flushed:
            raise ValueError("Repeated call to flush()")
        pieces = []
        while not self._is_flushed:
            _, piece, self._is_flushed = _bzip2.compress(self._stream, b"", 0)
            pieces.append(piece)
        return b"".join(pieces)


class BZ2Decompressor:
    """Decompresses one stream that comes in pieces."""

    __getstate__ = _refuse_pickling

    def __init__(self) -> None:
        self._stream, self._held = _bzip2.decompressor(), b""
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: Any, max_length: int = -1) -> bytes:
        if self.eof:
            raise EOFError("End of stream already reached")
        data, room, pieces, at, is_moving = self._held + as_bytes(data), index(max_length), [], 0, True
        while room and is_moving and not self.eof:
            used, piece, self.eof = _bzip2.decompress(self._stream, data, at, room)
            pieces.append(piece)
            at, room, is_moving = at + used, room - len(piece), used or piece
        self._held, self.unused_data = (b"", data[at:]) if self.eof else (data[at:], b"")
        self.needs_input = bool(room) and not self.eof and not self._held
        return b"".join(pieces)
