"""Showing exceptions that nothing has caught."""

import sys

import _runtime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_sys: Any = sys


def display(error: BaseException) -> None:
    """The library suggests names and lays out groups. The VM's plainer report stands in if that cannot run."""
    if sys.stderr is None:
        return
    try:
        traceback = __import__("traceback")
        has_colour = __import__("_colorize").can_colorize(file=sys.stderr)
        text = "".join(traceback.format_exception(error, limit=traceback.BUILTIN_EXCEPTION_LIMIT, colorize=has_colour))
    except Exception:  # noqa: BLE001 (the program may have shadowed or broken any module)
        text = _runtime.format_exception(error)
    sys.stderr.write(text)
    sys.stderr.flush()


def excepthook(kind: type, error: BaseException, traceback: Any, /) -> None:
    """Prints an exception and its traceback to sys.stderr."""
    if not isinstance(error, BaseException):
        message = f"TypeError: print_exception(): Exception expected for value, {type(error).__name__} found"
        print(message, file=sys.stderr)
        return
    display(error if error.__traceback__ else error.with_traceback(traceback))


def unraisablehook(details: Any, /) -> None:
    """Prints an exception that had nowhere to go."""
    if sys.stderr is None:
        return
    if details.object is not None:
        print(f"{details.err_msg or 'Exception ignored in'}: {details.object!r}", file=sys.stderr)
    elif details.err_msg:
        print(f"{details.err_msg}:", file=sys.stderr)
    display(details.exc_value)


def report_uncaught(error: BaseException, source: bytes | None = None) -> None:
    """`source` is the operand of -c, which is in no file."""
    traceback = error.__traceback__
    if source is not None and traceback is not None:
        __import__("linecache")._register_code(traceback.tb_frame.f_code, source.decode(), "<string>")
    _sys.last_exc = _sys.last_value = error
    _sys.last_type, _sys.last_traceback = type(error), traceback
    if hasattr(vars(sys).get("stdout"), "flush"):
        try:
            sys.stdout.flush()
        except (OSError, ValueError):
            pass  # The exception at hand matters more.
    try:
        sys.audit("sys.excepthook", sys.excepthook, type(error), error, traceback)
        sys.excepthook(type(error), error, traceback)
    except Exception as failure:  # noqa: BLE001 (nothing is left to catch it)
        print("Error in sys.excepthook:", file=sys.stderr)
        display(failure)
        print("\nOriginal exception was:", file=sys.stderr)
        display(error)


def report_exit(message: object) -> None:
    print(message, file=sys.stderr)
