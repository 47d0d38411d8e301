"""Locks and locals for the one thread that there is."""

import _locks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

error = RuntimeError
TIMEOUT_MAX = 9223372036.0


class lock:
    def __init__(self) -> None:
        self._is_held = False

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if timeout != -1 and (timeout < 0 or not blocking):
            raise ValueError("timeout value must be a non-negative number, and needs a blocking call")
        if self._is_held and not _locks.wait_while(self.locked, 0 if not blocking else None if timeout == -1 else timeout):
            return False
        self._is_held = True
        return True

    def release(self) -> None:
        if not self._is_held:
            raise RuntimeError("release unlocked lock")
        self._is_held = False

    def locked(self) -> bool:
        return self._is_held

    def __exit__(self, *details: object) -> None:
        self.release()

    __enter__ = acquire
    _at_fork_reinit = __init__


class RLock:
    def __init__(self) -> None:
        self._count = 0

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        self._count += 1
        return True

    def release(self) -> None:
        if not self._count:
            raise RuntimeError("cannot release un-acquired lock")
        self._count -= 1

    def locked(self) -> bool:
        return self._count > 0

    def __exit__(self, *details: object) -> None:
        self.release()

    def _release_save(self) -> int:
        count, self._count = self._count, 0
        return count

    def _acquire_restore(self, count: int) -> None:
        self._count = count

    def _recursion_count(self) -> int:
        return self._count

    __enter__ = acquire
    _is_owned = locked
    _at_fork_reinit = __init__


class _local:
    pass


class _ThreadHandle:
    def __init__(self, ident: int = 0) -> None:
        self.ident, self._is_done = ident, False

    def is_done(self) -> bool:
        return self._is_done

    def _set_done(self) -> None:
        self._is_done = True


def start_new_thread(*args: Any, **kwargs: Any) -> int:
    raise RuntimeError("minipy does not support starting threads")


def get_ident() -> int:
    return 1


def _is_main_interpreter() -> bool:
    return True


def _count() -> int:
    return 0


def stack_size(size: int = 0, /) -> int:
    return 0


def _shutdown() -> None:
    """There is no other thread to wait for."""


def interrupt_main() -> None:
    raise KeyboardInterrupt


LockType = allocate_lock = lock
start_joinable_thread = start_new_thread
_make_thread_handle = _ThreadHandle
_get_main_thread_ident = get_native_id = get_ident
daemon_threads_allowed = _is_main_interpreter
