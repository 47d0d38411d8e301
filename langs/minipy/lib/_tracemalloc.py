"""How much the heap has grown. No record is kept of single objects, so nothing tells where one was made."""

import os
import sys

import _collector
from _buffers import index as _index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

__all__ = [
    "clear_traces",
    "get_traceback_limit",
    "get_traced_memory",
    "get_tracemalloc_memory",
    "is_tracing",
    "reset_peak",
    "start",
    "stop",
]
_MOST_FRAMES = 65535


class _State:
    # The bytes that were alive when the count began, or None while there is no count.
    base: int | None = None
    frames = 1


def is_tracing() -> bool:
    """Whether memory is being counted."""
    return _State.base is not None


def start(nframe: int = 1, /) -> None:
    """Starts to count the memory that objects take."""
    if not 1 <= (nframe := _index(nframe)) <= _MOST_FRAMES:
        raise ValueError(f"the number of frames must be in range [1; {_MOST_FRAMES}]")
    if _State.base is None:
        _State.base, _State.frames = _collector.measure(True)[0], nframe


def stop() -> None:
    """Ends the count."""
    _State.base = None


def clear_traces() -> None:
    """Starts the count again from zero."""
    if _State.base is not None:
        _State.base = _collector.measure(True)[0]


def get_traced_memory() -> tuple[int, int]:
    """How many more bytes are alive than at the start, and the most by which the heap has grown. It collects."""
    if _State.base is None:
        return 0, 0
    alive, peak = _collector.measure(False)
    # Older objects have died. What is made from now on must count in full.
    _State.base = min(_State.base, alive)
    return alive - _State.base, peak - _State.base


def reset_peak() -> None:
    """Sets the peak to the present size."""
    if _State.base is not None:
        _collector.measure(True)


def get_traceback_limit() -> int:
    """The number of frames that `start` was given."""
    return _State.frames


def get_tracemalloc_memory() -> int:
    """The bytes that records of objects take: none, as none are kept."""
    return 0


def _get_object_traceback(obj: object, /) -> None:
    """None stands for an object whose origin is not known."""


def _get_traces() -> NoReturn:
    raise NotImplementedError("minipy does not support tracemalloc.take_snapshot: it does not record each allocation")


def _start_if_asked() -> None:
    """The command line may ask for a count from the start of the process, when the heap was empty."""
    setting = sys._xoptions.get("tracemalloc") or not sys.flags.ignore_environment and os.getenv("PYTHONTRACEMALLOC")
    frames = int(setting) if setting is True or str(setting).isdecimal() else 0  # type: ignore[arg-type]
    if 1 <= frames <= _MOST_FRAMES:
        _State.base, _State.frames = 0, frames


_start_if_asked()
