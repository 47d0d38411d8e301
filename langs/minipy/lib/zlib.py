"""Compression in the formats of zlib and gzip."""

import _functions
import _zlib
from _zlib import adler32, crc32  # noqa: F401

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DEFLATED, MAX_WBITS, DEF_MEM_LEVEL, DEF_BUF_SIZE = 8, 15, 8, 16384
Z_DEFAULT_COMPRESSION, Z_NO_COMPRESSION, Z_BEST_SPEED, Z_BEST_COMPRESSION = -1, 0, 1, 9
Z_DEFAULT_STRATEGY, Z_FILTERED, Z_HUFFMAN_ONLY, Z_RLE, Z_FIXED = range(5)
Z_NO_FLUSH, Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH, Z_FINISH, Z_BLOCK, Z_TREES = range(7)
ZLIB_VERSION = ZLIB_RUNTIME_VERSION = "1.3.0-zlib-rs"
_STREAM_END, _NEEDS_DICTIONARY = 1, 2


class error(Exception):
    pass


def _contents(data: Any) -> bytes:
    if isinstance(data, str):
        raise TypeError("a bytes-like object is required, not 'str'")
    return data if type(data) is bytes else bytes(memoryview(data))


class _Stream:
    def copy(self, *memo: Any) -> Any:
        raise NotImplementedError("minipy cannot copy a compression stream")

    __copy__ = __deepcopy__ = copy


class _Compress(_Stream):
    def __init__(self, level: int, method: int, wbits: int, memory: int, strategy: int, zdict: Any) -> None:
        if method != DEFLATED:
            raise ValueError("Invalid initialization option")
        self._stream = _zlib.deflater(level, wbits, memory, strategy, zdict)

    def _run(self, data: bytes, mode: int) -> bytes:
        pieces, at, is_full, status = [], 0, True, 0
        while (at < len(data) or is_full) and status != _STREAM_END:
            if self._stream is not None:
                status, used, piece, is_full, _ = _zlib.deflate(self._stream, data, at, mode)
            if self._stream is None or status < 0:
                raise error(f"Error -2 while {'flushing' if mode else 'compressing data'}: inconsistent stream state")
            pieces.append(piece)
            at += used
        if status == _STREAM_END:
            self._stream = None
        return b"".join(pieces)

    def compress(self, data: Any, /) -> bytes:
        return self._run(_contents(data), Z_NO_FLUSH)

    def flush(self, mode: int = Z_FINISH, /) -> bytes:
        return self._run(b"", mode) if mode else b""


class _Decompress(_Stream):
    def __init__(self, wbits: int = MAX_WBITS, zdict: Any = b"") -> None:
        self._stream, self._dictionary = _zlib.inflater(wbits), _contents(zdict)
        self.eof, self.unused_data, self.unconsumed_tail = False, b"", b""
        if wbits < 0 and zdict:
            _zlib.set_dictionary(self._stream, zdict)

    def _run(self, data: bytes, room: int) -> bytes:
        """Negative room has no limit."""
        pieces, at, is_full = [], 0, True
        while room and not self.eof and (at < len(data) or is_full):
            status, used, piece, is_full, message = _zlib.inflate(self._stream, data, at, room)
            if status == _NEEDS_DICTIONARY and self._dictionary:
                if not _zlib.set_dictionary(self._stream, self._dictionary):
                    raise error("Error -3 while setting zdict: invalid input data")
            elif status not in (0, _STREAM_END):
                raise error(f"Error {status} while decompressing data{f': {message}' if message else ''}")
            pieces.append(piece)
            at, room, self.eof = at + used, room - len(piece), status == _STREAM_END
        self.unconsumed_tail = b"" if self.eof else data[at:]
        if self.eof:
            self.unused_data += data[at:]
        return b"".join(pieces)

    def decompress(self, data: Any, /, max_length: int = 0) -> bytes:
        if (max_length := range(max_length).stop) < 0:
            raise ValueError("max_length must be non-negative")
        return self._run(_contents(data), max_length or -1)

    def flush(self, length: int = DEF_BUF_SIZE, /) -> bytes:
        if range(length).stop <= 0:
            raise ValueError("length must be greater than zero")
        return self._run(self.unconsumed_tail, -1)


class _ZlibDecompressor(_Decompress):
    """It keeps the input that it has not used, as the decompressors of `bz2` and `lzma` do."""

    needs_input = True

    def decompress(self, data: Any, max_length: int = -1) -> bytes:
        if self.eof:
            raise EOFError("End of stream already reached")
        output = self._run(self.unconsumed_tail + _contents(data), max_length)
        self.needs_input = not self.eof and not self.unconsumed_tail and len(output) != max_length
        return output


def compressobj(
    level: int = -1, method: int = DEFLATED, wbits: int = MAX_WBITS, memLevel: int = DEF_MEM_LEVEL, strategy: int = 0,
    zdict: Any = b"",
) -> _Compress:  # fmt: skip
    return _Compress(level, method, wbits, memLevel, strategy, zdict)


def decompressobj(wbits: int = MAX_WBITS, zdict: Any = b"") -> _Decompress:
    return _Decompress(wbits, zdict)


def compress(data: Any, /, level: int = -1, wbits: int = MAX_WBITS) -> bytes:
    try:
        stream = compressobj(level, wbits=wbits)
    except ValueError:
        raise error("Bad compression level") from None
    return stream._run(_contents(data), Z_FINISH)


def decompress(data: Any, /, wbits: int = MAX_WBITS, bufsize: int = DEF_BUF_SIZE) -> bytes:
    if range(bufsize).stop < 0:
        raise ValueError("bufsize must be non-negative")
    try:
        stream = _Decompress(wbits)
    except ValueError:
        raise error("Error -2 while preparing to decompress data: inconsistent stream state") from None
    output = stream.decompress(data)
    if not stream.eof:
        raise error("Error -5 while decompressing data: incomplete or truncated stream")
    return output


_functions.publish(globals())
