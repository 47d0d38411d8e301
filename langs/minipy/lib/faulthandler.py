"""Printing the stack. No program can make the VM fault, so `enable` is remembered but installs no handler."""

import _thread
import posix
import signal
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_state = {"is_enabled": False}
_replaced_handlers: dict[int, Any] = {}
# A held lock for the pending `dump_traceback_later`, which releasing it cancels.
_timers: list[Any] = []


def enable(file: Any = None, all_threads: bool = True, c_stack: bool = True) -> None:
    _state["is_enabled"] = True


def disable() -> bool:
    was_enabled, _state["is_enabled"] = _state["is_enabled"], False
    return was_enabled


def is_enabled() -> bool:
    return _state["is_enabled"]


def _descriptor(file: Any) -> int:
    file = sys.stderr if file is None else file
    if isinstance(file, int):
        return file
    file.flush()
    return int(file.fileno())


def _stack(title: str, frame: Any) -> str:
    lines = [f"{title} (most recent call first):\n"]
    while frame is not None:
        lines.append(f'  File "{frame.f_code.co_filename}", line {frame.f_lineno} in {frame.f_code.co_name}\n')
        frame = frame.f_back
    return "".join(lines)


def _dump(file: Any, all_threads: bool, heading: str = "") -> None:
    frames, own = sys._current_frames(), _thread.get_ident()
    if all_threads:
        titles = {ident: f"{'Current thread' if ident == own else 'Thread'} {ident:#018x}" for ident in reversed(frames)}
    else:
        titles = {own: "Stack"}
    text = "\n".join([_stack(title, frames.get(ident)) for ident, title in titles.items()])
    posix.write(_descriptor(file), (heading + text).encode(errors="backslashreplace"))


def dump_traceback(file: Any = None, all_threads: bool = True) -> None:
    _dump(file, all_threads)


def register(signum: int, file: Any = None, all_threads: bool = True, chain: bool = False) -> None:
    def handle(number: int, frame: Any) -> None:
        _dump(file, all_threads)
        if chain and callable(previous := _replaced_handlers[number]):
            previous(number, frame)

    _replaced_handlers.setdefault(signum, signal.signal(signum, handle))


def unregister(signum: int, /) -> bool:
    is_registered = signum in _replaced_handlers
    if is_registered:
        signal.signal(signum, _replaced_handlers.pop(signum))
    return is_registered


def dump_traceback_later(timeout: float, repeat: bool = False, file: Any = None, exit: bool = False) -> None:
    if timeout <= 0:
        raise ValueError("timeout must be greater than 0")
    descriptor, timer = _descriptor(file), _thread.allocate_lock()
    heading = f"Timeout ({__import__('datetime').timedelta(seconds=timeout)})!\n"

    def watch() -> None:
        while not timer.acquire(timeout=timeout):
            _dump(descriptor, True, heading)
            if exit:
                posix._exit(1)
            if not repeat:
                return

    cancel_dump_traceback_later()
    timer.acquire()
    _timers.append(timer)
    _thread.start_new_thread(watch, ())


def cancel_dump_traceback_later() -> None:
    if _timers:
        _timers.pop().release()
