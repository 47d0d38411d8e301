"""Starting and joining threads. No other thread runs in the middle of a function here, unless it blocks or calls out."""

import sys

import _threads
from _thread_locals import Local, forget_locals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

error = RuntimeError
TIMEOUT_MAX = 9223372036.0
_NAME_MAXLEN = 15
_LEAST_STACK = 32768

LockType = lock = _threads.lock
allocate_lock = _threads.allocate_lock
RLock = _threads.RLock
_local = Local
get_ident = _threads.get_ident
get_native_id = _threads.get_native_id
interrupt_main = _threads.interrupt_main
_get_main_thread_ident = _threads.main_ident

_stack_size = 0
_running = 0
# The handles of the threads that are running, oldest first, and whether the end of the program waits for each.
_unfinished: dict[Any, bool] = {}


class _ThreadHandle:
    def __init__(self) -> None:
        self.ident = 0
        self._is_started = self._is_done = False
        self._gate = lock()

    def __repr__(self) -> str:
        return f"<_thread._ThreadHandle object: ident={self.ident}>"

    def _begin(self, ident: int) -> None:
        self.ident, self._is_started = ident, True
        self._gate.acquire()

    def is_done(self) -> bool:
        return self._is_done

    def _set_done(self) -> None:
        if not self._is_started:
            raise RuntimeError("thread not started")
        if not self._is_done:
            self._is_done = True
            _unfinished.pop(self, None)
            self._gate.release()

    def join(self, timeout: float | None = None, /) -> None:
        if not self._is_started:
            raise RuntimeError("thread not started")
        if self._is_done:
            return
        if self.ident == get_ident():
            raise RuntimeError("Cannot join current thread")
        if _threads.are_stopped():
            raise PythonFinalizationError("cannot join thread at interpreter shutdown")
        if self._gate.acquire(timeout=-1 if timeout is None or timeout < 0 else timeout):
            self._gate.release()


def _make_thread_handle(ident: int, /) -> _ThreadHandle:
    if not isinstance(ident, int):
        raise TypeError("ident must be an integer")
    handle = _ThreadHandle()
    handle._begin(ident)
    if ident == _get_main_thread_ident():
        _unfinished[handle] = False
    return handle


def _run(function: Any, args: Any, kwargs: Any) -> None:
    try:
        function(*args, **kwargs)
    except SystemExit:
        pass
    except BaseException as failure:  # noqa: BLE001 (nothing is left to catch it)
        __import__("_sys").report_unraisable(failure, function, "Exception ignored in thread started by")


def _start(handle: _ThreadHandle, *call: Any) -> None:
    # The thread takes the call from here, so that it keeps nothing of it once that has returned.
    calls = [call]

    def serve() -> None:
        global _running
        _running += 1
        try:
            _run(*calls.pop())
            forget_locals()
        finally:
            _running = max(_running - 1, 0)
            handle._set_done()
        # It has forked, and there is no other main thread to end the child.
        if get_ident() == _get_main_thread_ident():
            __import__("_main").end_forked_thread()

    handle._begin(_threads.start(serve, _stack_size))
    _unfinished[handle] = False


def start_joinable_thread(function: Any, handle: _ThreadHandle | None = None, daemon: bool = True) -> _ThreadHandle:
    if not callable(function):
        raise TypeError("thread function must be callable")
    if handle is None:
        handle = _ThreadHandle()
    elif not isinstance(handle, _ThreadHandle):
        raise TypeError("'handle' must be a _ThreadHandle")
    if handle._is_started:
        raise RuntimeError("thread already started")
    _start(handle, function, (), {})
    _unfinished[handle] = not daemon
    return handle


def start_new_thread(function: Any, args: tuple[Any, ...], kwargs: Any = ..., /) -> int:
    if not callable(function):
        raise TypeError("first arg must be callable")
    if not isinstance(args, tuple):
        raise TypeError("2nd arg must be a tuple")
    if kwargs is not ... and not isinstance(kwargs, dict):
        raise TypeError("optional 3rd arg must be a dictionary")
    handle = _ThreadHandle()
    _start(handle, function, args, {} if kwargs is ... else kwargs)
    return handle.ident


def _shutdown() -> None:
    while handles := [handle for handle, is_awaited in _unfinished.items() if is_awaited and handle.ident != get_ident()]:
        for handle in handles:
            handle.join()


def _forget_others() -> None:
    """A child process has only the thread that forked."""
    global _running
    _running = 0
    for handle in list(_unfinished):
        if handle.ident != get_ident():
            handle._set_done()


def exit() -> None:
    raise SystemExit


def _count() -> int:
    return _running


def _is_main_interpreter() -> bool:
    return True


def stack_size(size: int = 0, /) -> int:
    """A thread gets the default size if that is more."""
    global _stack_size
    if not hasattr(type(size), "__index__"):
        raise TypeError(f"{type(size).__name__!r} object cannot be interpreted as an integer")
    size = size.__index__()
    if size < 0:
        raise ValueError("size must be 0 or a positive value")
    if 0 < size < _LEAST_STACK:
        raise ValueError(f"size not valid: {size} bytes")
    previous, _stack_size = _stack_size, size
    return previous


def set_name(name: str) -> None:
    _threads.set_name(name.encode(errors="replace").partition(b"\0")[0][:_NAME_MAXLEN])


def _get_name() -> str:
    return str(_threads.get_name(), errors="surrogateescape")


def _excepthook(args: Any, /) -> None:
    """Prints an exception that has ended a thread."""
    if type(args) is not __getattr__("_ExceptHookArgs"):
        raise TypeError("_thread.excepthook argument type must be ExceptHookArgs")
    if issubclass(args.exc_type, SystemExit):
        return
    file = sys.stderr if sys.stderr is not None or args.thread is None else args.thread._stderr
    if file is not None:
        print(f"Exception in thread {getattr(args.thread, 'name', get_ident())}:", file=file, flush=True)
        __import__("traceback").print_exception(args.exc_type, args.exc_value, args.exc_traceback, file=file)
        file.flush()


def __getattr__(name: str) -> Any:
    if name != "_ExceptHookArgs":
        raise AttributeError(f"module '_thread' has no attribute {name!r}")
    if name not in globals():
        record = __import__("_records").record
        globals()[name] = record("_thread._ExceptHookArgs", "exc_type exc_value exc_traceback thread")
    return globals()[name]


allocate, exit_thread, start_new = allocate_lock, exit, start_new_thread
daemon_threads_allowed = _is_main_interpreter
