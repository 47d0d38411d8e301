"""Waiting for descriptors."""

import _system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

error = OSError
POLLIN, POLLPRI, POLLOUT, POLLERR, POLLHUP, POLLNVAL = 1, 2, 4, 8, 16, 32
PIPE_BUF = 4096
_EBADF = 9


def _number(file: Any) -> Any:
    return file if isinstance(file, int) else file.fileno()


def select(rlist: Any, wlist: Any, xlist: Any, timeout: float | None = None, /) -> Any:
    if timeout is not None and timeout < 0:
        raise ValueError("timeout must be non-negative")
    groups = [(list(rlist), POLLIN, POLLHUP | POLLERR), (list(wlist), POLLOUT, POLLERR), (list(xlist), POLLPRI, 0)]
    requests = [(_number(file), wanted) for files, wanted, _ in groups for file in files]
    happened = _system.poll(requests, -1 if timeout is None else timeout)
    if POLLNVAL in happened:
        raise OSError(_EBADF, _system.strerror(_EBADF))
    events = iter(happened)
    return tuple([file for file in files if next(events) & (wanted | also)] for files, wanted, also in groups)


class poll:
    def __init__(self) -> None:
        self._wanted: dict[int, int] = {}

    def register(self, file: Any, eventmask: int = POLLIN | POLLPRI | POLLOUT, /) -> None:
        self._wanted[_number(file)] = eventmask

    modify = register

    def unregister(self, file: Any, /) -> None:
        del self._wanted[_number(file)]

    def poll(self, timeout: float | None = None, /) -> list[tuple[int, int]]:
        events = _system.poll(self._wanted.items(), -1 if timeout is None else timeout / 1000)
        return [(number, happened) for number, happened in zip(self._wanted, events, strict=True) if happened]
