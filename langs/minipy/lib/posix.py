"""The operating system, for `os`. What is missing here is missing there, as on a system without it."""

import sys

import _system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

error = OSError
F_OK, X_OK, W_OK, R_OK = 0, 1, 2, 4
O_RDONLY, O_WRONLY, O_RDWR, O_ACCMODE, O_CREAT, O_EXCL, O_NOCTTY = 0, 1, 2, 3, 0o100, 0o200, 0o400
O_TRUNC, O_APPEND, O_NONBLOCK, O_CLOEXEC = 0o1000, 0o2000, 0o4000, 0o2000000
O_DIRECTORY, O_NOFOLLOW = _system.open_flags()
WNOHANG, WUNTRACED, EX_OK = 1, 2, 0
_have_functions: list[str] = []
environ: dict[bytes, bytes] = dict(_system.environment())


def _record(name: str, fields: str) -> Any:
    """A class of tuples whose items have names."""

    def describe(self: Any) -> str:
        return f"os.{name}({', '.join(f'{key}={value!r}' for key, value in zip(fields.split(), self, strict=True))})"

    def getter(index: int) -> property:
        return property(lambda self: self[index])

    body: dict[str, Any] = {key: getter(index) for index, key in enumerate(fields.split())}
    return type(name, (tuple,), {**body, "__module__": "os", "__repr__": describe})


terminal_size = _record("terminal_size", "columns lines")
uname_result = _record("uname_result", "sysname nodename release version machine")
stat_result = _record("stat_result", "st_mode st_ino st_dev st_nlink st_uid st_gid st_size st_atime st_mtime st_ctime")
# As attributes the times are floats, which each result holds by itself.
del stat_result.st_atime, stat_result.st_mtime, stat_result.st_ctime
stat_result.__repr__ = lambda self: f"os.stat_result{tuple(self)}"


def _status(numbers: list[int]) -> Any:
    result = stat_result(numbers[:7] + [time // 10**9 for time in numbers[9:]])
    result.st_blksize, result.st_blocks, result.st_atime_ns, result.st_mtime_ns, result.st_ctime_ns = numbers[7:]
    result.st_atime, result.st_mtime, result.st_ctime = (time / 10**9 for time in numbers[9:])
    return result


def fspath(path: Any) -> Any:
    if isinstance(path, (str, bytes)):
        return path
    kind = type(path).__name__
    if getattr(type(path), "__fspath__", None) is None:
        raise TypeError(f"expected str, bytes or os.PathLike object, not {kind}")
    result = type(path).__fspath__(path)
    if not isinstance(result, (str, bytes)):
        raise TypeError(f"expected {kind}.__fspath__() to return str or bytes, not {type(result).__name__}")
    return result


def _encode(path: Any) -> Any:
    path = fspath(path)
    return path.encode("utf-8", "surrogateescape") if isinstance(path, str) else path


def _like(path: Any, name: bytes) -> Any:
    return name.decode("utf-8", "surrogateescape") if isinstance(fspath(path), str) else name


def _call(function: Callable[..., Any], paths: list[Any], *arguments: Any, dir_fd: Any = None) -> Any:
    if dir_fd is not None:
        raise NotImplementedError("minipy does not support dir_fd")
    try:
        return function(*map(_encode, paths), *arguments)
    except OSError as failure:
        failure.filename = fspath(paths[0])
        if len(paths) > 1:
            failure.filename2 = fspath(paths[1])
        raise failure.with_traceback(None) from None


def _system_call(name: str, paths: int, *defaults: Any) -> Any:
    """A function of that many paths and then some optional numbers, of which the last may be named `mode`."""

    def call(*arguments: Any, mode: Any = None, dir_fd: Any = None) -> Any:
        numbers = arguments[paths:] + (() if mode is None else (mode,))
        numbers += defaults[len(numbers) :]
        return _call(getattr(_system, name), list(arguments[:paths]), *numbers, dir_fd=dir_fd)

    call.__name__ = call.__qualname__ = name
    return call


open, mkdir, chmod = _system_call("open", 1, 0, 0o777), _system_call("mkdir", 1, 0o777), _system_call("chmod", 1)
rmdir, chdir, access = _system_call("rmdir", 1), _system_call("chdir", 1), _system_call("access", 1)
remove = unlink = _system_call("unlink", 1)
replace = rename = _system_call("rename", 2)
close, dup, pipe, read, lseek = _system.close, _system.dup, _system.pipe, _system.read, _system.lseek
ftruncate, fsync, isatty, umask = _system.ftruncate, _system.fsync, _system.isatty, _system.umask
get_blocking, set_blocking, strerror = _system.get_blocking, _system.set_blocking, _system.strerror
getcwdb, waitpid, kill, _exit = _system.getcwd, _system.waitpid, _system.kill, _system.exit


def _identity(index: int) -> Callable[[], Any]:
    return lambda: _system.identity()[index]


getpid, getppid, getuid, geteuid, getgid, getegid, cpu_count = map(_identity, range(7))


def stat(path: Any, *, dir_fd: Any = None, follow_symlinks: bool = True) -> Any:
    return fstat(path) if isinstance(path, int) else _status(_call(_system.stat, [path], follow_symlinks, dir_fd=dir_fd))


def lstat(path: Any, *, dir_fd: Any = None) -> Any:
    return stat(path, dir_fd=dir_fd, follow_symlinks=False)


def fstat(fd: int) -> Any:
    return _status(_system.fstat(fd))


def write(fd: int, data: Any, /) -> Any:
    return _system.write(fd, data if isinstance(data, bytes) else bytes(memoryview(data)))


def readinto(fd: int, buffer: Any, /) -> int:
    view = memoryview(buffer).cast("B")
    data = read(fd, len(view))
    view[: len(data)] = data
    return len(data)


def get_inheritable(fd: int, /) -> bool:
    fstat(fd)
    return fd <= 2


def set_inheritable(fd: int, inheritable: bool, /) -> None:
    if bool(inheritable) != get_inheritable(fd):
        raise NotImplementedError("minipy passes only the standard streams on to other programs")


def getcwd() -> Any:
    return _like("", getcwdb())


def listdir(path: Any = None) -> list[Any]:
    path = "." if path is None else path
    return [_like(path, name) for name in _call(_system.listdir, [path])]


def readlink(path: Any, *, dir_fd: Any = None) -> Any:
    return _like(path, _call(_system.readlink, [path], dir_fd=dir_fd))


def symlink(src: Any, dst: Any, target_is_directory: bool = False, *, dir_fd: Any = None) -> None:
    _call(_system.link, [src, dst], True, dir_fd=dir_fd)


def link(src: Any, dst: Any) -> None:
    _call(_system.link, [src, dst], False)


def utime(path: Any, times: Any = None, *, ns: Any = None, follow_symlinks: bool = True) -> None:
    import time

    if not follow_symlinks:
        raise NotImplementedError("minipy cannot set the times of a link")
    _call(_system.utime, [path], *(ns or [int(each * 10**9) for each in times or (time.time(),) * 2]))


def uname() -> Any:
    return uname_result(name.decode() for name in _system.uname())


def urandom(size: int, /) -> bytes:
    if size < 0:
        raise ValueError("negative argument not allowed")
    fd, data = open("/dev/urandom", O_RDONLY), b""
    try:
        while len(data) < size:
            data += read(fd, size - len(data))
    finally:
        close(fd)
    return data


def putenv(name: Any, value: Any, /) -> None:
    """Children get `environ` as their environment, so there is nothing else to set."""
    name, value = _encode(name), _encode(value)
    if b"=" in name or b"\0" in name + value:
        raise ValueError("illegal environment variable name" if b"=" in name else "embedded null byte")
    environ[name] = value


def unsetenv(name: Any, /) -> None:
    # `os.environ` deletes its own entry after this, from the same dictionary.
    if sys._getframe(1).f_globals.get("__name__") != "os":
        environ.pop(_encode(name), None)


def system(command: Any) -> Any:
    return waitpid(_system.spawn(b"/bin/sh", [b"sh", b"-c", _encode(command)], environ.items(), None, [-1] * 3), 0)[1]


def WIFEXITED(status: int) -> bool:
    return status & 0x7F == 0


def WIFSTOPPED(status: int) -> bool:
    return status & 0xFF == 0x7F


def WIFSIGNALED(status: int) -> bool:
    return not WIFEXITED(status) and not WIFSTOPPED(status)


def WEXITSTATUS(status: int) -> int:
    return status >> 8 & 0xFF


def WTERMSIG(status: int) -> int:
    return status & 0x7F


WSTOPSIG = WEXITSTATUS


def waitstatus_to_exitcode(status: int) -> int:
    if WIFSTOPPED(status):
        raise ValueError(f"process stopped by delivery of signal {WSTOPSIG(status)}")
    return WEXITSTATUS(status) if WIFEXITED(status) else -WTERMSIG(status)


class DirEntry:
    def __init__(self, folder: Any, name: Any) -> None:
        slash = _like(folder, b"/")
        self.name, self.path = name, folder + name if folder.endswith(slash) else folder + slash + name

    def __fspath__(self) -> Any:
        return self.path

    def __repr__(self) -> str:
        return f"<DirEntry {self.name!r}>"

    def stat(self, *, follow_symlinks: bool = True) -> Any:
        return stat(self.path, follow_symlinks=follow_symlinks)

    def inode(self) -> Any:
        return lstat(self.path).st_ino

    def _is(self, kind: int, follow_symlinks: bool) -> bool:
        try:
            return bool(self.stat(follow_symlinks=follow_symlinks).st_mode & 0o170000 == kind)
        except FileNotFoundError:
            return False

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self._is(0o040000, follow_symlinks)

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return self._is(0o100000, follow_symlinks)

    def is_symlink(self) -> bool:
        return self._is(0o120000, False)

    def is_junction(self) -> bool:
        return False


class scandir:
    def __init__(self, path: Any = None) -> None:
        folder = "." if path is None else fspath(path)
        self._entries = iter([DirEntry(folder, name) for name in listdir(folder)])

    def __iter__(self) -> Iterator[DirEntry]:
        return self

    def __next__(self) -> DirEntry:
        return next(self._entries)

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter(())


def fork() -> int:
    raise NotImplementedError("minipy does not support os.fork")


def register_at_fork(**hooks: Any) -> None:
    """There is no fork, so no hook is ever due."""


__all__ = [name for name in list(globals()) if name[0] != "_" and name not in ("sys", "TYPE_CHECKING")]
