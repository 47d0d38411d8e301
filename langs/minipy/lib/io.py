"""Files and streams. The classes come from the library's `_pyio`, which is loaded when one is first needed."""

import atexit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SEEK_SET, SEEK_CUR, SEEK_END = 0, 1, 2
DEFAULT_BUFFER_SIZE = 128 * 1024
BlockingIOError = BlockingIOError  # noqa: PLW0127 (a built-in that this module exports)

_BORROWED = [
    "BufferedIOBase", "BufferedRWPair", "BufferedRandom", "BufferedReader", "BufferedWriter", "BytesIO", "FileIO",
    "IOBase", "IncrementalNewlineDecoder", "RawIOBase", "TextIOBase", "TextIOWrapper", "text_encoding",
]  # fmt: skip
__all__ = [
    *_BORROWED, "BlockingIOError", "DEFAULT_BUFFER_SIZE", "SEEK_CUR", "SEEK_END", "SEEK_SET", "UnsupportedOperation",
    "open", "open_code", *("Reader", "StringIO", "Writer"),
]  # fmt: skip

_written: Any = None


class UnsupportedOperation(OSError, ValueError):
    pass


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'io' has no attribute {name!r}")
    home = "_pyio" if name in _BORROWED else "_text_streams" if name == "StringIO" else "_stream_protocols"
    value = getattr(__import__(home), name)
    globals()[name] = value
    return value


def open(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
    """Opens a file. One that is never closed is flushed when it is collected, or at exit."""
    global _written
    stream = __import__("_pyio").open(file, mode, *args, **kwargs)
    if stream.writable():
        if _written is None:
            _written = __import__("_weakrefset").WeakSet()
            atexit._calls.insert(0, (_flush_all, (), {}))  # type: ignore[attr-defined]
        _written.add(stream)
    return stream


def open_code(path: str) -> Any:
    return open(path, "rb")


def _flush_all() -> None:
    __import__("gc").collect()
    for stream in list(_written):
        try:
            stream.flush()
        except ValueError:
            continue  # It has been closed or detached.
