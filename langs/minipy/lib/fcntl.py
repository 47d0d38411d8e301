"""Locks on whole files, and the flags of descriptors."""

import _functions
import _system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

F_GETFD, F_SETFD, F_GETFL, F_SETFL, FD_CLOEXEC = 1, 2, 3, 4, 1
LOCK_SH, LOCK_EX, LOCK_NB, LOCK_UN = 1, 2, 4, 8
_EINVAL, _ENOTTY, _TIOCGWINSZ = 22, 25, 0x5413


def _number(file: Any) -> Any:
    return file if isinstance(file, int) else file.fileno()


def flock(fd: Any, operation: int, /) -> None:
    _system.lock(_number(fd), operation, False)


def lockf(fd: Any, cmd: int, len: int = 0, start: int = 0, whence: int = 0, /) -> None:
    if len or start or whence:
        raise OSError(_EINVAL, "minipy cannot lock a part of a file")
    _system.lock(_number(fd), cmd, True)


def fcntl(fd: Any, cmd: int, arg: int = 0, /) -> int:
    if cmd == F_GETFD:
        return int(not _system.get_inheritable(_number(fd)))
    if cmd == F_GETFL:
        return _system.status_flags(_number(fd))
    if cmd == F_SETFD:
        _system.set_inheritable(_number(fd), not arg & FD_CLOEXEC)
    elif cmd == F_SETFL:
        _system.status_flags(_number(fd), arg)
    else:
        raise OSError(_EINVAL, f"minipy does not support the fcntl command {cmd}")
    return 0


def ioctl(fd: Any, request: int, arg: Any = 0, mutate_flag: bool = True, /) -> Any:
    if request != _TIOCGWINSZ or not isinstance(arg, (bytes, str)):
        raise OSError(_ENOTTY, "minipy supports no ioctl but TIOCGWINSZ, with bytes")
    columns, lines = _system.terminal_size(_number(fd))
    return (lines + (columns << 16)).to_bytes(max(len(arg), 4), "little")[: len(arg)]


_functions.publish(globals())
