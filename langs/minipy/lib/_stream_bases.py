"""The base classes of `io`, and `FileIO`."""

import _system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

DEFAULT_BUFFER_SIZE = 128 * 1024
_O_WRONLY, _O_RDWR, _O_CREAT, _O_EXCL, _O_TRUNC, _O_APPEND = 1, 2, 0o100, 0o200, 0o1000, 0o2000
_OPEN_FLAGS = {"r": 0, "w": _O_CREAT | _O_TRUNC, "x": _O_CREAT | _O_EXCL, "a": _O_CREAT | _O_APPEND}
_EISDIR, _EMFILE = 21, 24

# Files with output in their buffers. CPython closes a file as soon as it is dropped, and programs count on finding
# what they wrote. Here that takes a collection, so these are flushed before anything else could look.
unflushed: dict[int, Any] = {}


def flush_files() -> None:
    while unflushed:
        try:
            unflushed.popitem()[1].flush()
        except (OSError, ValueError):
            continue  # The file's owner meets the error again, if it still has one.


class UnsupportedOperation(OSError, ValueError):
    __module__ = "io"


def integer(value: Any) -> int:
    return value if type(value) is int else range(value).stop


def size_of(size: Any) -> int:
    """An optional size, which is negative if there is none."""
    if type(size) is int:
        return size
    if size is not None and not hasattr(size, "__index__"):
        raise TypeError(f"argument should be integer or None, not {type(size).__name__!r}")
    return -1 if size is None else integer(size)


def contents(data: Any) -> bytes:
    if type(data) is bytes:
        return data
    try:
        view = memoryview(data)
    except TypeError:
        raise TypeError(f"a bytes-like object is required, not {type(data).__name__!r}") from None
    with view:
        return view.tobytes()


def fill(buffer: Any, read: Any) -> Any:
    """`readinto`, given a function that reads up to so many bytes."""
    with memoryview(buffer) as whole, whole.cast("B") as view:
        if view.readonly:
            raise TypeError(f"readinto() argument must be read-write bytes-like object, not {type(buffer).__name__}")
        data = read(len(view))
        if data is None:
            return None
        view[: len(data)] = data
        return len(data)


def _unsupported(name: str) -> Any:
    def refuse(self: Any, *args: Any) -> None:
        raise UnsupportedOperation(name)

    return refuse


class Stream:
    """`IOBase` without `__del__`, which a stream in memory has no use for and would be slowed by."""

    __is_closed = False
    seek, truncate, fileno = map(_unsupported, ["seek", "truncate", "fileno"])
    read: Any
    write: Any

    @property
    def closed(self) -> bool:
        return self.__is_closed

    def _checkClosed(self, message: str = "I/O operation on closed file.") -> None:
        if self.closed:
            raise ValueError(message)

    def _checkReadable(self) -> None:
        if not self.readable():
            raise UnsupportedOperation("File or stream is not readable.")

    def _checkWritable(self) -> None:
        if not self.writable():
            raise UnsupportedOperation("File or stream is not writable.")

    def _checkSeekable(self) -> None:
        if not self.seekable():
            raise UnsupportedOperation("File or stream is not seekable.")

    def readable(self) -> bool:
        return False

    writable = seekable = readable

    def isatty(self) -> bool:
        self._checkClosed()
        return False

    def tell(self) -> int:
        return self.seek(0, 1)

    def flush(self) -> None:
        if self.__is_closed:
            raise ValueError("I/O operation on closed file.")

    def close(self) -> None:
        if not self.__is_closed:
            try:
                self.flush()
            finally:
                self.__is_closed = True

    def __enter__(self) -> Self:
        self._checkClosed()
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def __iter__(self) -> Self:
        self._checkClosed()
        return self

    def __next__(self) -> Any:
        line = self.readline()
        if not line:
            raise StopIteration
        return line

    def readline(self, size: Any = -1, /) -> Any:
        size, pieces = size_of(size), []
        while size:
            ahead = self.peek(1) if hasattr(self, "peek") else b""
            wanted = ahead.find(b"\n") + 1 or len(ahead) or 1
            piece = self.read(wanted if size < 0 else min(wanted, size))
            if not isinstance(piece, bytes):
                raise OSError(f"read() should have returned a bytes object, not {type(piece).__name__!r}")
            pieces.append(piece)
            size -= len(piece)
            if not piece or piece.endswith(b"\n"):
                break
        return b"".join(pieces)

    def readlines(self, hint: Any = -1, /) -> list[Any]:
        hint, lines = size_of(hint), []
        if hint <= 0:
            return [line for line in self]
        for line in self:
            lines.append(line)
            hint -= len(line)
            if hint < 0:
                break
        return lines

    def writelines(self, lines: Any, /) -> None:
        self._checkClosed()
        for line in lines:
            self.write(line)


class _IOBase(Stream):
    """The base class of all streams."""

    __module__ = "_io"

    def __del__(self) -> None:
        try:
            is_closed = self.closed
        except Exception:  # noqa: BLE001 (one that was never set up, or was detached, has nothing to close)
            return
        if not is_closed:
            self.close()


def refuse_pickling(self: Any) -> Any:
    raise TypeError(f"cannot pickle {type(self).__name__!r} instances")


class _RawIOBase(_IOBase):
    """The base class of unbuffered binary streams."""

    __module__ = "_io"

    def read(self, size: Any = -1, /) -> Any:
        size = size_of(size)
        if size < 0:
            return self.readall()
        buffer = bytearray(size)
        count = self.readinto(buffer)
        if count is not None and not 0 <= count <= size:
            raise ValueError(f"readinto returned {count} outside buffer size {size}")
        return None if count is None else bytes(buffer[:count])

    def readall(self) -> Any:
        pieces = []
        while piece := self.read(DEFAULT_BUFFER_SIZE):
            pieces.append(piece)
        return b"".join(pieces) if pieces else piece

    def readinto(self, buffer: Any, /) -> Any:
        raise NotImplementedError

    write = readinto


class _BufferedIOBase(_IOBase):
    """The base class of buffered binary streams."""

    __module__ = "_io"
    read, read1, write, detach = map(_unsupported, ["read", "read1", "write", "detach"])

    def readinto(self, buffer: Any, /) -> Any:
        return fill(buffer, self.read)

    def readinto1(self, buffer: Any, /) -> Any:
        return fill(buffer, self.read1)


class _TextIOBase(_IOBase):
    """The base class of text streams."""

    __module__ = "_io"
    read, readline, write, detach = map(_unsupported, ["read", "readline", "write", "detach"])
    encoding: Any = None
    errors: Any = None
    newlines: Any = None


def _open_path(path: Any, flags: int, opener: Any) -> int:
    flush_files()
    if opener is None:
        opener = __import__("posix").open
        try:
            return opener(path, flags, 0o666)
        except OSError as error:
            if error.errno != _EMFILE:
                raise
        # Files that were dropped without being closed still have their descriptors.
        __import__("gc").collect()
        return opener(path, flags, 0o666)
    fd = opener(path, flags | 0o2000000)
    if not isinstance(fd, int):
        raise TypeError("expected integer from opener")
    if fd < 0:
        raise ValueError(f"opener returned {fd}")
    return fd


class FileIO(_RawIOBase):
    """A file of the system, with no buffer."""

    __module__ = "_io"
    __getstate__ = refuse_pickling
    _fd = -1

    def __init__(self, file: Any, mode: str = "r", closefd: bool = True, opener: Any = None) -> None:
        if not isinstance(mode, str):
            raise TypeError(f"FileIO() argument 'mode' must be str, not {type(mode).__name__}")
        if mode.strip("rwxab+"):
            raise ValueError(f"invalid mode: {mode}")
        kind = mode.replace("b", "").replace("+", "", 1)
        if kind not in _OPEN_FLAGS:
            raise ValueError("Must have exactly one of create/read/write/append mode and at most one plus")
        self._kind, self._closefd = kind, bool(closefd)
        self._reads, self._writes = kind == "r" or "+" in mode, kind != "r" or "+" in mode
        is_number = hasattr(file, "__index__")
        if is_number and file < 0:
            raise ValueError("negative file descriptor")
        if not is_number and not closefd:
            raise ValueError("Cannot use closefd=False with file name")
        flags = _OPEN_FLAGS[kind] | (_O_RDWR if "+" in mode else _O_WRONLY * self._writes)
        fd = integer(file) if is_number else _open_path(file, flags, opener)
        file_type = _system.fstat(fd)[0] & 0o170000
        if file_type == 0o040000:
            if not is_number:
                _system.close(fd)
            raise OSError(_EISDIR, _system.strerror(_EISDIR), file)
        self._fd, self.name, self._is_regular = fd, file, file_type == 0o100000
        if kind == "a" and self.seekable():
            _system.lseek(fd, 0, 2)

    closefd = property(lambda self: self._closefd)

    @property
    def closed(self) -> bool:
        return self._fd < 0

    @property
    def mode(self) -> str:
        is_both = self._reads and self._writes
        return ("r" if is_both and self._kind == "w" else self._kind) + ("b+" if is_both else "b")

    def _number(self, is_allowed: bool = True, activity: str = "") -> int:
        if self._fd < 0:
            raise ValueError("I/O operation on closed file")
        if not is_allowed:
            raise UnsupportedOperation(f"File not open for {activity}")
        return self._fd

    def fileno(self) -> int:
        return self._number()

    def readable(self) -> bool:
        self._number()
        return self._reads

    def writable(self) -> bool:
        self._number()
        return self._writes

    def seekable(self) -> bool:
        try:
            _system.lseek(self._number(), 0, 1)
        except OSError:
            return False
        return True

    def isatty(self) -> bool:
        return _system.isatty(self._number())

    def read(self, size: Any = -1, /) -> Any:
        size = size_of(size)
        if size < 0:
            return self.readall()
        try:
            return _system.read(self._number(self._reads, "reading"), size)
        except BlockingIOError:
            return None

    def readall(self) -> Any:
        pieces: list[bytes] = []
        while piece := FileIO.read(self, DEFAULT_BUFFER_SIZE << min(len(pieces), 6)):
            pieces.append(piece)
        return b"".join(pieces) if pieces else piece

    def readinto(self, buffer: Any, /) -> Any:
        return fill(buffer, lambda size: FileIO.read(self, size))

    def write(self, data: Any, /) -> Any:
        try:
            return _system.write(self._number(self._writes, "writing"), data)
        except BlockingIOError:
            return None

    def seek(self, position: int, whence: int = 0, /) -> int:
        return _system.lseek(self._number(), position, whence)

    def tell(self) -> int:
        return _system.lseek(self._number(), 0, 1)

    def truncate(self, size: Any = None, /) -> int:
        size = self.tell() if size is None else size
        _system.ftruncate(self._number(self._writes, "writing"), size)
        return size

    def close(self) -> None:
        if self._fd >= 0:
            try:
                super().close()
            finally:
                fd, self._fd = self._fd, -1
                if self._closefd:
                    _system.close(fd)

    def __repr__(self) -> str:
        kind = "_io.FileIO" if type(self).__module__ == "_io" else type(self).__name__
        if self._fd < 0:
            return f"<{kind} [closed]>"
        return f"<{kind} name={self.name!r} mode={self.mode!r} closefd={self._closefd}>"
