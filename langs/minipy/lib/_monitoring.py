"""`sys.monitoring`: events for debuggers, profilers and coverage tools."""

import sys

import _tracing
from _sys import SimpleNamespace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NAMES = [
    *("PY_START", "PY_RESUME", "PY_RETURN", "PY_YIELD", "CALL", "LINE", "INSTRUCTION", "JUMP", "BRANCH_LEFT"),
    *("BRANCH_RIGHT", "STOP_ITERATION", "RAISE", "EXCEPTION_HANDLED", "PY_UNWIND", "PY_THROW", "RERAISE", "C_RETURN"),
    *("C_RAISE", "BRANCH"),
]
events: Any = SimpleNamespace({name: 1 << bit for bit, name in enumerate(_NAMES)}, NO_EVENTS=0)
DEBUGGER_ID, COVERAGE_ID, PROFILER_ID, OPTIMIZER_ID = 0, 1, 2, 5
DISABLE, MISSING = object(), object()

_ENDS_OF_CALLS = events.C_RETURN | events.C_RAISE
_tools: list[str | None] = [None] * 6


def _name_of(event: int) -> str:
    return _NAMES[event.bit_length() - 1]


def _checked(tool_id: int, *, is_in_use: bool = False) -> int:
    number = range(tool_id).stop
    if not 0 <= number < len(_tools):
        raise ValueError(f"invalid tool {number} (must be between 0 and 5)")
    if is_in_use and _tools[number] is None:
        raise ValueError(f"tool {number} is not in use")
    return number


def _checked_code(code: Any) -> Any:
    if not isinstance(code, type((lambda: None).__code__)):
        raise TypeError("code must be a code object")
    return code


def _plain(event_set: int) -> int:
    """The set without the events that stand for others, or go with others."""
    if event_set & _ENDS_OF_CALLS and ~event_set & (_ENDS_OF_CALLS | events.CALL):
        raise ValueError("cannot set C_RETURN or C_RAISE events independently")
    if event_set & events.BRANCH:
        event_set |= events.BRANCH_LEFT | events.BRANCH_RIGHT
    return int(event_set & ~(_ENDS_OF_CALLS | events.BRANCH))


def use_tool_id(tool_id: int, name: str, /) -> None:
    """Claims a tool's number."""
    if not isinstance(name, str):
        raise ValueError("tool name must be a str")  # noqa: TRY004
    if _tools[_checked(tool_id)] is not None:
        raise ValueError(f"tool {tool_id} is already in use")
    _tools[tool_id] = name


def clear_tool_id(tool_id: int, /) -> None:
    """Removes all the tool's events and callbacks."""
    _tracing.clear(_checked(tool_id))


def free_tool_id(tool_id: int, /) -> None:
    """Clears the tool, and gives up its number."""
    _tracing.clear(_checked(tool_id))
    _tools[tool_id] = None


def get_tool(tool_id: int, /) -> str | None:
    """The name of the tool that has this number."""
    return _tools[_checked(tool_id)]


def register_callback(tool_id: int, event: int, func: Any, /) -> Any:
    """Sets what the tool has called for one event, and gives what that was."""
    _checked(tool_id)
    if event.bit_count() != 1:
        raise ValueError("The callback can only be set for one event at a time")
    if not 0 < event <= events.BRANCH:
        raise ValueError(f"invalid event {event}")
    sys.audit("sys.monitoring.register_callback", func)
    if event == events.BRANCH:
        _tracing.set_callback(tool_id, events.BRANCH_RIGHT, func)
        event = events.BRANCH_LEFT
    return _tracing.set_callback(tool_id, event, func)


def get_events(tool_id: int, /) -> int:
    """The events that the tool is told of in all code."""
    return int(_tracing.events(_checked(tool_id), None))


def set_events(tool_id: int, event_set: int, /) -> None:
    """Chooses the events that the tool is told of in all code."""
    _checked(tool_id)
    if not 0 <= event_set < 1 << len(_NAMES):
        raise ValueError(f"invalid event set {event_set:#x}")
    _tracing.set_events(_checked(tool_id, is_in_use=True), None, _plain(event_set))


def get_local_events(tool_id: int, code: Any, /) -> int:
    """The events that the tool is told of in this code alone."""
    return int(_tracing.events(_checked(tool_id), _checked_code(code)))


def set_local_events(tool_id: int, code: Any, event_set: int, /) -> None:
    """Chooses the events that the tool is told of in this code alone."""
    _checked_code(code)
    _checked(tool_id)
    if not 0 <= _plain(event_set) < events.RAISE:
        raise ValueError(f"invalid local event set {event_set:#x}")
    _tracing.set_events(_checked(tool_id, is_in_use=True), code, _plain(event_set))


def restart_events() -> None:
    """Turns on each event that a callback has turned off by returning DISABLE."""
    _tracing.restart_events()


def _all_events() -> dict[str, int]:
    sets = [_tracing.events(tool, None) for tool in range(len(_tools))]
    tools = {name: sum((it >> bit & 1) << tool for tool, it in enumerate(sets)) for bit, name in enumerate(_NAMES)}
    return {name: mask for name, mask in tools.items() if mask}
