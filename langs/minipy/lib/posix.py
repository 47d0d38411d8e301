"""The operating system, for `os`. What is missing here is missing there, as on a system without it."""

import _functions
import _system
from _records import record as _record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

error = OSError
F_OK, X_OK, W_OK, R_OK = 0, 1, 2, 4
O_RDONLY, O_WRONLY, O_RDWR, O_ACCMODE, O_CREAT, O_EXCL, O_NOCTTY = 0, 1, 2, 3, 0o100, 0o200, 0o400
O_TRUNC, O_APPEND, O_NONBLOCK, O_CLOEXEC = 0o1000, 0o2000, 0o4000, 0o2000000
O_DIRECTORY, O_NOFOLLOW = _system.open_flags()
O_SYNC, O_DSYNC, WNOHANG, WUNTRACED, WCONTINUED, EX_OK = 0o4010000, 0o10000, 1, 2, 8, 0
_STATUSES = "USAGE DATAERR NOINPUT NOUSER NOHOST UNAVAILABLE SOFTWARE OSERR OSFILE CANTCREAT IOERR TEMPFAIL PROTOCOL NOPERM"
globals().update({f"EX_{name}": status for status, name in enumerate([*_STATUSES.split(), "CONFIG"], 64)})
# Descriptors work in place of paths and as `dir_fd` too, but only through /proc, so no library should prefer them.
_have_functions = ["HAVE_LCHOWN", "HAVE_LSTAT", "HAVE_LUTIMES"]
environ: dict[bytes, bytes] = dict(_system.environment())
# What children get. The real environment is never changed, as that is not safe in Rust.
_exported = dict(environ)


terminal_size = _record("os.terminal_size", "columns lines")
uname_result = _record("posix.uname_result", "sysname nodename release version machine")
times_result = _record("posix.times_result", "user system children_user children_system elapsed")
statvfs_result = _record(
    "os.statvfs_result", "f_bsize f_frsize f_blocks f_bfree f_bavail f_files f_ffree f_favail f_flag f_namemax"
)
stat_result = _record(
    "os.stat_result",
    "st_mode st_ino st_dev st_nlink st_uid st_gid st_size st_atime st_mtime st_ctime",
    "st_atime st_mtime st_ctime st_atime_ns st_mtime_ns st_ctime_ns st_blksize st_blocks st_rdev",
)


def _status(numbers: list[int]) -> Any:
    times = numbers[10:]
    seconds, exact = [time // 10**9 for time in times], [time // 10**9 + time % 10**9 * 1e-9 for time in times]
    return stat_result([*numbers[:7], *seconds, *exact, *times, *numbers[7:10]])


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
    return str.encode(path, "utf-8", "surrogateescape") if isinstance(path, str) else path


def _like(path: Any, name: bytes) -> Any:
    return name.decode("utf-8", "surrogateescape") if isinstance(fspath(path), str) else name


def _within(dir_fd: int | None, path: Any) -> Any:
    path = _encode(path)
    return path if dir_fd is None or path[:1] in (b"/", b"") else b"/proc/self/fd/%d/%s" % (dir_fd, path)


def _call(function: Callable[..., Any], paths: list[Any], *arguments: Any, dir_fd: Any = None) -> Any:
    """`dir_fd` is the folder of the last path."""
    try:
        last = _within(dir_fd, paths[-1])
        return function(last, *arguments) if len(paths) == 1 else function(_encode(paths[0]), last, *arguments)
    except OSError as failure:
        failure.filename = fspath(paths[0])
        if len(paths) > 1:
            failure.filename2 = fspath(paths[1])
        raise


def open(path: Any, flags: int, mode: int = 0o777, *, dir_fd: Any = None) -> int:
    return _call(_system.open, [path], flags, mode, dir_fd=dir_fd)


def mkdir(path: Any, mode: int = 0o777, *, dir_fd: Any = None) -> None:
    _call(_system.mkdir, [path], mode, dir_fd=dir_fd)


def mkfifo(path: Any, mode: int = 0o666, *, dir_fd: Any = None) -> None:
    _call(_system.mkfifo, [path], mode, dir_fd=dir_fd)


def rmdir(path: Any, *, dir_fd: Any = None) -> None:
    _call(_system.rmdir, [path], dir_fd=dir_fd)


def unlink(path: Any, *, dir_fd: Any = None) -> None:
    _call(_system.unlink, [path], dir_fd=dir_fd)


def rename(src: Any, dst: Any, *, src_dir_fd: Any = None, dst_dir_fd: Any = None) -> None:
    _call(_system.rename, [src if src_dir_fd is None else _within(src_dir_fd, src), dst], dir_fd=dst_dir_fd)


def _path_of(path: Any) -> Any:
    """A path that leads to the same file as a descriptor does."""
    return f"/proc/self/fd/{path}" if isinstance(path, int) else path


def chdir(path: Any) -> None:
    _call(_system.chdir, [_path_of(path)])


def access(path: Any, mode: int, *, dir_fd: Any = None, effective_ids: bool = False, follow_symlinks: bool = True) -> bool:
    if effective_ids or not follow_symlinks:
        raise NotImplementedError("minipy does not support effective_ids or follow_symlinks in access")
    return _call(_system.access, [path], mode, dir_fd=dir_fd)


def chmod(path: Any, mode: int, *, dir_fd: Any = None, follow_symlinks: bool = True) -> None:
    if not follow_symlinks and lstat(path).st_mode & 0o170000 == 0o120000:
        raise NotImplementedError("chmod: follow_symlinks unavailable on this platform")
    _call(_system.chmod, [_path_of(path)], mode, dir_fd=dir_fd)


def chown(path: Any, uid: int, gid: int, *, dir_fd: Any = None, follow_symlinks: bool = True) -> None:
    _call(_system.chown, [_path_of(path)], uid, gid, follow_symlinks, dir_fd=dir_fd)


def truncate(path: Any, length: int) -> None:
    fd = open(_path_of(path), O_WRONLY)
    try:
        ftruncate(fd, length)
    finally:
        close(fd)


def statvfs(path: Any) -> Any:
    return statvfs_result(_call(_system.statvfs, [_path_of(path)]))


def dup2(fd: int, fd2: int, inheritable: bool = True) -> int:
    _system.dup2(fd, fd2)
    set_inheritable(fd2, inheritable)
    return fd2


def closerange(fd_low: int, fd_high: int, /) -> None:
    for fd in map(int, listdir("/proc/self/fd")):
        if fd_low <= fd < fd_high and access(_path_of(fd), F_OK):
            close(fd)


def pread(fd: int, length: int, offset: int, /) -> bytes:
    return _at_offset(fd, offset, read, length)


def pwrite(fd: int, data: Any, offset: int, /) -> int:
    return _at_offset(fd, offset, write, data)


def _at_offset(fd: int, offset: int, transfer: Any, argument: Any) -> Any:
    position = lseek(fd, 0, 1)
    try:
        lseek(fd, offset, 0)
        return transfer(fd, argument)
    finally:
        lseek(fd, position, 0)


def openpty() -> tuple[int, int]:
    controller, terminal = _system.openpty()
    set_inheritable(controller, False)
    set_inheritable(terminal, False)
    return controller, terminal


def ttyname(fd: int, /) -> str:
    _system.tcgetattr(fd)
    return readlink(_path_of(fd))


def _fields_of(path: str) -> dict[str, list[str]]:
    """The words on each line of one of the kernel's reports, by the line's first word."""
    with __import__("_io").open(path) as file:
        return {words[0]: words[1:] for words in map(str.split, file) if words}


def getloadavg() -> tuple[float, ...]:
    ((first, rest),) = _fields_of("/proc/loadavg").items()
    return tuple(map(float, [first, *rest[:2]]))


def getgroups() -> list[int]:
    return list(map(int, _fields_of("/proc/self/status")["Groups:"]))


def sched_getaffinity(pid: int, /) -> set[int]:
    spans = [span.split("-") for span in _fields_of(f"/proc/{pid or 'self'}/status")["Cpus_allowed_list:"][0].split(",")]
    return {number for span in spans for number in range(int(span[0]), int(span[-1]) + 1)}


def getlogin() -> str:
    return __import__("pwd").getpwuid(getuid()).pw_name


def lchown(path: Any, uid: int, gid: int) -> None:
    chown(path, uid, gid, follow_symlinks=False)


def major(device: int, /) -> int:
    return device >> 8 & 0xFFF | device >> 32 & ~0xFFF


def minor(device: int, /) -> int:
    return device & 0xFF | device >> 12 & 0xFFFFFF00


def get_terminal_size(fd: int = 1, /) -> Any:
    return terminal_size(_system.terminal_size(fd))


def device_encoding(fd: int) -> str | None:
    return "utf-8" if isatty(fd) else None


def times() -> Any:
    used = [time / 1e6 for of_children in (False, True) for time in _system.getrusage(of_children)[:2]]
    return times_result([*used, __import__("time").monotonic()])


def getpgrp() -> int:
    return getpgid(0)


def killpg(pgid: int, signal: int, /) -> None:
    kill(-pgid, signal)


def wait() -> Any:
    return waitpid(-1, 0)


def abort() -> None:
    _system.set_signal(6, 0)
    kill(getpid(), 6)


def execve(path: Any, argv: Any, env: Any) -> None:
    if not argv:
        raise ValueError("execv() arg 2 must not be empty")
    _call(_system.exec, [path], list(map(_encode, argv)), [(_encode(name), _encode(env[name])) for name in env])


def execv(path: Any, argv: Any, /) -> None:
    execve(path, argv, _exported)


remove, replace, fchdir, fchown, fdatasync = unlink, rename, chdir, chown, _system.fsync
close, dup, pipe, read, write, lseek = _system.close, _system.dup, _system.pipe, _system.read, _system.write, _system.lseek
ftruncate, fsync, fchmod, isatty, umask = _system.ftruncate, _system.fsync, _system.fchmod, _system.isatty, _system.umask
get_blocking, set_blocking, strerror = _system.get_blocking, _system.set_blocking, _system.strerror
get_inheritable, set_inheritable, getpid = _system.get_inheritable, _system.set_inheritable, _system.getpid
getcwdb, waitpid, kill, _exit, getpgid = _system.getcwd, _system.waitpid, _system.kill, _system.exit, _system.getpgid


def _identity(index: int) -> Callable[[], Any]:
    return lambda: _system.identity()[index]


getppid, getuid, geteuid, getgid, getegid, cpu_count = map(_identity, range(1, 7))


def stat(path: Any, *, dir_fd: Any = None, follow_symlinks: bool = True) -> Any:
    return fstat(path) if isinstance(path, int) else _status(_call(_system.stat, [path], follow_symlinks, dir_fd=dir_fd))


def lstat(path: Any, *, dir_fd: Any = None) -> Any:
    return stat(path, dir_fd=dir_fd, follow_symlinks=False)


def fstat(fd: int) -> Any:
    return _status(_system.fstat(fd))


def readinto(fd: int, buffer: Any, /) -> int:
    view = memoryview(buffer).cast("B")
    data = read(fd, len(view))
    view[: len(data)] = data
    return len(data)


def getcwd() -> Any:
    return _like("", getcwdb())


def listdir(path: Any = None) -> list[Any]:
    path = "." if path is None else _path_of(path)
    return [_like(path, name) for name, _ in _call(_system.listdir, [path])]


def readlink(path: Any, *, dir_fd: Any = None) -> Any:
    return _like(path, _call(_system.readlink, [path], dir_fd=dir_fd))


def symlink(src: Any, dst: Any, target_is_directory: bool = False, *, dir_fd: Any = None) -> None:
    _call(_system.link, [src, dst], True, dir_fd=dir_fd)


def link(src: Any, dst: Any, *, follow_symlinks: bool = True) -> None:
    is_followed = follow_symlinks and (paths := __import__("posixpath")).islink(src)
    _call(_system.link, [paths.realpath(src) if is_followed else src, dst], False)


def utime(path: Any, times: Any = None, *, ns: Any = None, dir_fd: Any = None, follow_symlinks: bool = True) -> None:
    if times is not None and ns is not None:
        raise ValueError("utime: you may specify either 'times' or 'ns' but not both")
    if times is not None:
        ns = [int(each // 1) * 10**9 + int(each % 1 * 1e9) for each in times]
    accessed, modified = ns or [__import__("time").time_ns()] * 2
    _call(_system.utime, [_path_of(path)], accessed, modified, follow_symlinks, dir_fd=dir_fd)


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
    name, value = _encode(name), _encode(value)
    if b"=" in name or b"\0" in name + value:
        raise ValueError("illegal environment variable name" if b"=" in name else "embedded null byte")
    _exported[name] = value


def unsetenv(name: Any, /) -> None:
    _exported.pop(_encode(name), None)


def system(command: Any) -> Any:
    child = _system.spawn(b"/bin/sh", [b"sh", b"-c", _encode(command)], _exported.items(), None, [-1] * 3, -1)
    return waitpid(child, 0)[1]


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
    __class_getitem__: Any = classmethod(lambda cls, item: type(list[int])(cls, item))  # type: ignore[misc]

    def __init__(self, folder: Any, name: Any, kind: int) -> None:
        self._kind = kind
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
        if self._kind and not (follow_symlinks and self._kind == 0o120000):
            return self._kind == kind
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
        folder = "." if path is None else fspath(_path_of(path))
        self._entries = iter([DirEntry(folder, _like(folder, name), kind) for name, kind in _call(_system.listdir, [folder])])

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


_functions.publish(globals())
__all__ = [name for name in list(globals()) if name[0] != "_" and name != "TYPE_CHECKING"]
