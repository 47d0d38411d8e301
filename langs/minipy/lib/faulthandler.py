"""Printing the stack. No program can make the VM fault, so `enable` is remembered but installs no handler."""

import posix
import signal
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_state = {"is_enabled": False}
_replaced_handlers: dict[int, Any] = {}


def enable(file: Any = None, all_threads: bool = True, c_stack: bool = True) -> None:
    _state["is_enabled"] = True


def disable() -> bool:
    was_enabled, _state["is_enabled"] = _state["is_enabled"], False
    return was_enabled


def is_enabled() -> bool:
    return _state["is_enabled"]


def _dump(file: Any, frame: Any) -> None:
    file = sys.stderr if file is None else file
    lines = ["Stack (most recent call first):\n"]
    while frame is not None:
        lines.append(f'  File "{frame.f_code.co_filename}", line {frame.f_lineno} in {frame.f_code.co_name}\n')
        frame = frame.f_back
    if not isinstance(file, int):
        file.flush()
        file = file.fileno()
    posix.write(file, "".join(lines).encode(errors="backslashreplace"))


def dump_traceback(file: Any = None, all_threads: bool = True) -> None:
    _dump(file, sys._getframe(1))


def register(signum: int, file: Any = None, all_threads: bool = True, chain: bool = False) -> None:
    def handle(number: int, frame: Any) -> None:
        _dump(file, frame)
        if chain and callable(previous := _replaced_handlers[number]):
            previous(number, frame)

    _replaced_handlers.setdefault(signum, signal.signal(signum, handle))


def unregister(signum: int, /) -> bool:
    is_registered = signum in _replaced_handlers
    if is_registered:
        signal.signal(signum, _replaced_handlers.pop(signum))
    return is_registered


def dump_traceback_later(*arguments: Any, **keywords: Any) -> None:
    raise RuntimeError("minipy does not support starting threads, and dump_traceback_later needs one")


def cancel_dump_traceback_later() -> None:
    """None can be pending."""
