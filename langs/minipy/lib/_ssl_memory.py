"""OpenSSL's streams in memory, and its lists."""

import _foreign
import _openssl as c
from _buffers import index
from _ssl_errors import SSLError, check, failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

_GET_CONTENTS, _SET_RESULT_AT_END = 3, 130
_RETRY_READ = 0x09
_MOST = 0x7FFFFFFF


def new_stream(data: bytes = b"") -> Any:
    stream = c.Owned(c.BIO_new(c.BIO_s_mem()), c.BIO_free_all)
    c.BIO_ctrl(stream, _SET_RESULT_AT_END, 0, None)
    _write(stream, data)
    return stream


def _write(stream: Any, data: Any) -> int:
    with c.view_of(data) as view:
        if view.nbytes > _MOST:
            raise OverflowError(f"string longer than {_MOST} bytes")
        return view.nbytes and check(c.BIO_write(stream, view, view.nbytes))


def printed(write: Any, *args: Any) -> bytes:
    """What one of OpenSSL's functions writes to the stream that is its first argument."""
    with new_stream() as stream:
        if write(stream, *args) < 0:
            raise failure()
        start = c.Cell()
        length = c.BIO_ctrl(stream, _GET_CONTENTS, 0, start)
        return _foreign.read(start.word(), length) if length else b""


def members(stack: Any) -> list[int]:
    """The addresses in one of OpenSSL's lists, which may be null."""
    return [c.OPENSSL_sk_value(stack, at) for at in range(c.OPENSSL_sk_num(stack))]


class MemoryBIO(c.Opaque):  # type: ignore[misc]
    """A queue of bytes, through which an `SSLObject` sends or receives."""

    __module__ = "_ssl"
    __slots__ = ("_has_ended", "_room", "_stream")
    _stream: Any
    _has_ended: bool
    # The most that it has held, which is what C keeps for it.
    _room: int

    def __new__(cls) -> Self:
        c.make_room()
        self = object.__new__(cls)
        self._stream, self._has_ended, self._room = new_stream(), False, 0
        # Until `write_eof`, being empty means that more may come.
        c.BIO_set_flags(self._stream, _RETRY_READ)
        c.BIO_ctrl(self._stream, _SET_RESULT_AT_END, -1, None)
        return self

    def _measure(self) -> int:
        count = c.BIO_ctrl_pending(self._stream)
        if count > self._room:
            self._stream.weigh(count - self._room)
            self._room = count
        return count

    @property
    def pending(self) -> int:
        """How many bytes it holds."""
        return self._measure()

    @property
    def eof(self) -> bool:
        """Whether it is empty, and `write_eof` has been called."""
        return self._has_ended and not self._measure()

    def read(self, size: int = -1, /) -> bytes:
        """Takes up to `size` bytes, or all if that is negative."""
        size, count = index(size), min(self._measure(), _MOST)
        count = count if size < 0 else min(size, count)
        if not count:
            return b""
        with memoryview(bytearray(count)) as room:
            count = max(c.BIO_read(self._stream, room, count), 0)
            return _foreign.read(_foreign.address_of_view(room), count)

    def write(self, data: Any, /) -> int:
        """Adds the bytes, and returns their number."""
        if self._has_ended:
            raise SSLError("cannot write() after write_eof()")
        count = _write(self._stream, data)
        self._measure()
        return count

    def write_eof(self) -> None:
        """Marks the end of the data."""
        self._has_ended = True
        c.BIO_clear_flags(self._stream, _RETRY_READ)
        c.BIO_ctrl(self._stream, _SET_RESULT_AT_END, 0, None)
