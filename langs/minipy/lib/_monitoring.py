"""`sys.monitoring`, as far as `bdb` needs it to load. No tool can register, as compiled code reports no events."""

from _sys import SimpleNamespace

_EVENTS = """PY_START PY_RESUME PY_RETURN PY_YIELD CALL LINE INSTRUCTION JUMP BRANCH_LEFT BRANCH_RIGHT STOP_ITERATION
RAISE EXCEPTION_HANDLED PY_UNWIND PY_THROW RERAISE C_RETURN C_RAISE BRANCH"""
events = SimpleNamespace({name: 1 << bit for bit, name in enumerate(_EVENTS.split())}, NO_EVENTS=0)
DEBUGGER_ID, COVERAGE_ID, PROFILER_ID, OPTIMIZER_ID = 0, 1, 2, 5
DISABLE, MISSING = object(), object()


def get_tool(tool_id: int, /) -> None:
    return None


def use_tool_id(*arguments: object) -> None:
    raise NotImplementedError("minipy does not support sys.monitoring, and so cannot step through a program")


register_callback = set_events = set_local_events = use_tool_id
