"""`open`, and the classes that `io` gathers."""

import _functions
from _buffered_streams import BufferedRandom, BufferedReader, BufferedRWPair, BufferedWriter
from _memory_streams import BytesIO, StringIO
from _stream_bases import (
    DEFAULT_BUFFER_SIZE,
    FileIO,
    UnsupportedOperation,
    _BufferedIOBase,
    _IOBase,
    _RawIOBase,
    _TextIOBase,
    integer,
)
from _text_streams import IncrementalNewlineDecoder, TextIOWrapper

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = [
    "DEFAULT_BUFFER_SIZE", "BlockingIOError", "BufferedRWPair", "BufferedRandom", "BufferedReader", "BufferedWriter",
    "BytesIO", "FileIO", "IncrementalNewlineDecoder", "StringIO", "TextIOWrapper", "UnsupportedOperation",
    "_BufferedIOBase", "_IOBase", "_RawIOBase", "_TextIOBase", "open", "open_code", "text_encoding",
]  # fmt: skip

BlockingIOError = BlockingIOError  # noqa: PLW0127 (a built-in that this module exports)


def open(
    file: Any,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    closefd: bool = True,
    opener: Any = None,
) -> Any:
    """Opens a file, given its path or its descriptor, and returns a stream."""
    if not isinstance(mode, str):
        raise TypeError(f"open() argument 'mode' must be str, not {type(mode).__name__}")
    if not isinstance(file, (str, bytes)) and not hasattr(file, "__index__"):
        file = __import__("posix").fspath(file)
    buffering, is_binary = integer(buffering), "b" in mode
    if mode.strip("rwxabt+") or len(set(mode)) < len(mode):
        raise ValueError(f"invalid mode: {mode!r}")
    if is_binary and "t" in mode:
        raise ValueError("can't have text and binary mode at once")
    if len(set(mode) & set("rwxa")) > 1:
        raise ValueError("must have exactly one of create/read/write/append mode")
    for name, given in [("an encoding", encoding), ("an errors", errors), ("a newline", newline)]:
        if is_binary and given is not None:
            raise ValueError(f"binary mode doesn't take {name} argument")
    if buffering == 1 and is_binary:
        message = "line buffering (buffering=1) isn't supported in binary mode, the default buffer size will be used"
        __import__("warnings").warn(message, RuntimeWarning, 3)
    if not buffering and not is_binary:
        raise ValueError("can't have unbuffered text I/O")
    stream = raw = FileIO(file, mode.replace("t", ""), closefd, opener)
    try:
        if buffering:
            kind = BufferedRandom if "+" in mode else BufferedReader if "r" in mode else BufferedWriter
            stream = kind(raw, buffering if buffering > 1 else DEFAULT_BUFFER_SIZE)
        if not is_binary:
            by_line = buffering == 1 or buffering < 0 and not raw._is_regular and raw.isatty()
            stream = TextIOWrapper(stream, encoding, errors, newline, by_line)
            stream.mode = mode
    except BaseException:
        stream.close()
        raise
    return stream


def open_code(path: str) -> Any:
    return open(path, "rb")


def text_encoding(encoding: str | None, stacklevel: int = 2, /) -> str:
    return "utf-8" if encoding is None else encoding


_functions.publish(globals())
