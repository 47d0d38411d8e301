"""Functions to call when the program ends, last registered first."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_calls: list[Any] = []


def register(func: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not callable(func):
        raise TypeError("the first argument must be callable")
    _calls.append((func, args, kwargs))
    return func


def unregister(func: Any, /) -> None:
    _calls[:] = [call for call in _calls if call[0] != func]


def _clear() -> None:
    _calls.clear()


def _ncallbacks() -> int:
    return len(_calls)


def _run_exitfuncs() -> None:
    while _calls:
        func, args, kwargs = _calls.pop()
        try:
            func(*args, **kwargs)
        except BaseException as error:  # noqa: BLE001 (nothing is left to catch it)
            __import__("_sys").report_unraisable(error, None, f"Exception ignored in atexit callback {func!r}")
