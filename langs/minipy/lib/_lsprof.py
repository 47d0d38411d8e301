"""The profiler behind `cProfile`, which counts and times calls through `sys.monitoring`."""

import sys
import time

from _records import record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

profiler_entry = record("_lsprof.profiler_entry", "code callcount reccallcount totaltime inlinetime calls")
profiler_subentry = record("_lsprof.profiler_subentry", "code callcount reccallcount totaltime inlinetime")
_monitoring = sys.monitoring
_BUILT_IN = (type(len), type(str.join))
_BOUND = type((lambda: None).__get__(0))


class _Tally:
    """The calls of one function, or those of them that one caller made."""

    __slots__ = ("active", "callees", "calls", "code", "own", "recursive", "total")

    def __init__(self, code: Any) -> None:
        self.code = code
        self.callees: dict[_Tally, _Tally] = {}
        self.active = self.calls = self.recursive = 0
        self.total: float = 0
        self.own: float = 0

    def finish(self, total: float, own: float) -> None:
        self.active -= 1
        self.calls += 1
        self.own += own
        if self.active:
            self.recursive += 1
        else:
            self.total += total


class _Call:
    __slots__ = ("caller", "edge", "in_callees", "start", "tally")

    def __init__(self, caller: _Call | None, tally: _Tally, edge: _Tally | None, start: float) -> None:
        self.caller, self.tally, self.edge, self.start = caller, tally, edge, start
        self.in_callees: float = 0


def _label(function: Any) -> str:
    owner = getattr(function, "__objclass__", None) or type(getattr(function, "__self__", None))
    if type(method := getattr(owner, function.__name__, None)) is type(str.join):
        return repr(method)
    module = getattr(function, "__module__", None)
    return f"<built-in method {module}.{function.__name__}>" if module else f"<built-in method {function.__name__}>"


class Profiler:
    """Counts and times calls between `enable` and `disable`."""

    def __init__(
        self, timer: Callable[[], float] | None = None, timeunit: float = 0.0, subcalls: bool = True, builtins: bool = True
    ) -> None:
        self.__timer = timer or time.perf_counter_ns
        self.__unit = timeunit or 1.0 if timer else 1e-9
        self.__has_edges, self.__has_built_ins = subcalls, builtins
        self.__tallies: dict[Any, _Tally] = {}
        self.__call: _Call | None = None
        self.__is_on = False

    def __now(self) -> float:
        try:
            return self.__timer() + 0
        except Exception as error:  # noqa: BLE001
            __import__("_sys").report_unraisable(error, None, f"Exception ignored while calling _lsprof timer {self.__timer!r}")
            return 0

    def __enter(self, tally: _Tally) -> None:
        caller, edge = self.__call, None
        tally.active += 1
        if caller is not None and self.__has_edges:
            edge = caller.tally.callees.get(tally) or caller.tally.callees.setdefault(tally, _Tally(tally.code))
            edge.active += 1
        self.__call = _Call(caller, tally, edge, self.__now())

    def __leave(self, *_: Any) -> None:
        if (call := self.__call) is None:
            return
        total = self.__now() - call.start
        self.__call = call.caller
        call.tally.finish(total, total - call.in_callees)
        if call.edge is not None:
            call.edge.finish(total, total - call.in_callees)
        if call.caller is not None:
            call.caller.in_callees += total

    def __enter_python(self, code: Any, *_: Any) -> None:
        self.__enter(self.__tallies.get(id(code)) or self.__tallies.setdefault(id(code), _Tally(code)))

    def __enter_built_in(self, code: Any, offset: int, function: Any, first: Any) -> None:
        if type(function) in _BUILT_IN:
            key = function.__qualname__, getattr(function, "__module__", None)
            self.__enter(self.__tallies.get(key) or self.__tallies.setdefault(key, _Tally(_label(function))))
        elif self.__is_own(function):
            label = f"<method '{function.__name__}' of '_lsprof.Profiler' objects>"
            self.__enter(self.__tallies.setdefault(label, _Tally(label)))

    def __leave_built_in(self, code: Any, offset: int, function: Any, first: Any) -> None:
        if type(function) in _BUILT_IN or self.__is_own(function):
            self.__leave()

    @staticmethod
    def __is_own(function: Any) -> bool:
        """`pstats` refuses a profile with nothing in it, so one always has the call that ended it."""
        return (function.__func__ if type(function) is _BOUND else function) is Profiler.disable

    def enable(self, subcalls: bool = True, builtins: bool = True) -> None:
        """Starts to count."""
        self.__has_edges &= bool(subcalls)
        self.__has_built_ins &= bool(builtins)
        try:
            _monitoring.use_tool_id(_monitoring.PROFILER_ID, "cProfile")
        except ValueError:
            raise ValueError("Another profiling tool is already active") from None
        callbacks: dict[str, Any] = {
            **dict.fromkeys(["PY_START", "PY_RESUME", "PY_THROW"], self.__enter_python),
            **dict.fromkeys(["PY_RETURN", "PY_YIELD", "PY_UNWIND"], self.__leave),
        }
        if self.__has_built_ins:
            callbacks.update(CALL=self.__enter_built_in, C_RETURN=self.__leave_built_in, C_RAISE=self.__leave_built_in)
        events = vars(_monitoring.events)
        for name, callback in callbacks.items():
            _monitoring.register_callback(_monitoring.PROFILER_ID, events[name], callback)
        self.__is_on = True
        _monitoring.set_events(_monitoring.PROFILER_ID, sum(events[name] for name in callbacks))

    def disable(self) -> None:
        """Stops counting, as if the calls in progress had returned."""
        if self.__is_on:
            self.__is_on = False
            _monitoring.free_tool_id(_monitoring.PROFILER_ID)
        while self.__call is not None:
            self.__leave()

    def clear(self) -> None:
        """Forgets all that has been counted."""
        self.__tallies, self.__call = {}, None

    def getstats(self) -> list[Any]:
        """An entry for each function that has been called."""

        def figures(it: _Tally) -> list[Any]:
            return [it.code, it.calls, it.recursive, it.total * self.__unit, it.own * self.__unit]

        return [
            profiler_entry([*figures(tally), [profiler_subentry(figures(it)) for it in tally.callees.values()] or None])
            for tally in self.__tallies.values()
            if tally.calls
        ]
