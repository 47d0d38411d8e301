"""Printing the stack: on request, on a signal, after a time, or when a call to C has crashed."""

import _thread
import posix
import signal
import sys

import _tracing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The most frames of a stack, and characters of a name, that are shown.
_DEEPEST, _LONGEST = 100, 500
# While it is enabled: the file, which this keeps open, its descriptor, and whether to show all threads.
_on_fault: list[tuple[Any, int, bool]] = []
_replaced_handlers: dict[int, Any] = {}
# A held lock for the pending `dump_traceback_later`, which releasing it cancels.
_timers: list[Any] = []


def enable(file: Any = None, all_threads: bool = True, c_stack: bool = True) -> None:
    _on_fault[:] = [(file or sys.stderr, _descriptor(file), all_threads)]
    _tracing.catch_faults(True)


def disable() -> bool:
    was_enabled = is_enabled()
    _tracing.catch_faults(False)
    _on_fault.clear()
    return was_enabled


def is_enabled() -> bool:
    return bool(_on_fault)


def _report_fault(number: int) -> None:
    _, descriptor, all_threads = _on_fault[0]
    _dump(descriptor, all_threads, f"Fatal Python error: {signal.strsignal(number)}\n\n")


def _descriptor(file: Any) -> int:
    if file is None and (file := sys.stderr) is None:
        raise RuntimeError("sys.stderr is None")
    if isinstance(file, int):
        if file < 0:
            raise ValueError("file is not a valid file descriptor")
        return file
    descriptor = int(file.fileno())
    file.flush()
    return descriptor


def _stack(title: str, frame: Any) -> str:
    lines = [f"{title} (most recent call first):\n"]
    while frame is not None and len(lines) <= _DEEPEST:
        file, name = (it if len(it) <= _LONGEST else it[:_LONGEST] + "..." for it in (frame.f_code.co_filename, frame.f_code.co_name))
        lines.append(f'  File "{file}", line {frame.f_lineno} in {name}\n')
        frame = frame.f_back
    if frame is not None:
        lines.append("  ...\n")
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
    descriptor = _descriptor(file)

    def handle(number: int, frame: Any) -> None:
        _dump(file or descriptor, all_threads)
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


def _sigsegv(release_gil: bool = False, /) -> None:
    """Ends the process as a fault would, for tests of what watches it."""
    signal.raise_signal(signal.SIGSEGV)


def _sigabrt() -> None:
    signal.raise_signal(signal.SIGABRT)
