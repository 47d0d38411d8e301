"""The methods of `sqlite3.Connection` that no query goes through."""

import sys
from os import fsencode

import _sqlite
from _buffers import index
from _sqlite_blob import open_blob
from _sqlite_errors import OperationalError, ProgrammingError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FUNCTION_ARG_LIMIT = 6


def _deprecated(message: str) -> None:
    __import__("warnings").warn(message, DeprecationWarning)


def _positional(*names: str) -> Any:
    """Decorates a method whose parameters of these names will cease to be keywords."""

    def decorate(method: Any) -> Any:
        def checking(self: Any, /, *args: Any, **keywords: Any) -> Any:
            if any(name in keywords for name in names):
                *others, last = map(repr, names)
                listed = f"{', '.join(others)} and {last}" if others else last
                plural = "s" if others else ""
                _deprecated(
                    f"Passing keyword argument{plural} {listed} to _sqlite3.Connection.{method.__name__}() is "
                    f"deprecated. Parameter{plural} {listed} will become positional-only in Python 3.15."
                )
            return method(self, *args, **keywords)

        return checking

    return decorate


def interrupts_by_default() -> bool:
    signals = __import__("_signal")
    return signals.getsignal(signals.SIGINT) is signals.default_int_handler


def _open(
    self: Any,
    /,
    database: Any,
    timeout: float = 5.0,
    detect_types: int = 0,
    isolation_level: str | None = "",
    check_same_thread: bool = True,
    factory: Any = None,
    cached_statements: int = 128,
    uri: bool = False,
    *,
    autocommit: Any = -1,
) -> None:
    _sqlite.check_transactions(isolation_level, autocommit)
    if isinstance(timeout, (str, bytes)):
        raise TypeError(f"must be real number, not {type(timeout).__name__}")
    patience = int(max(0.0, min(float(timeout) * 1000, 2.0**31)))
    sys.audit("sqlite3.connect", database)
    name = fsencode(database)
    _sqlite.open(self, name, uri, patience, detect_types, check_same_thread, cached_statements)
    sys.audit("sqlite3.connect/handle", self)
    _sqlite.start_transactions(self, isolation_level, autocommit)


_open.__qualname__ = "Connection"


def initialise(self: Any, /, *args: Any, **keywords: Any) -> None:
    if len(args) > 1:
        _deprecated(
            "Passing more than 1 positional argument to _sqlite3.Connection() is deprecated. Parameters 'timeout', "
            "'detect_types', 'isolation_level', 'check_same_thread', 'factory', 'cached_statements' and 'uri' will "
            "become keyword-only parameters in Python 3.15."
        )
    sys.audit("sqlite3.connect", args[0] if args else keywords.get("database"))
    _open(self, *args, **keywords)
    sys.audit("sqlite3.connect/handle", self)


def _define(self: Any, name: str, count: int, kind: str, routine: Any, parameter: str, is_fixed: bool = False) -> None:
    most = getlimit(self, _FUNCTION_ARG_LIMIT)
    if not -1 <= index(count) <= most:
        raise ProgrammingError(f"'{parameter}' must be between -1 and {most}, not {count}")
    _sqlite.define_function(self, name, count, kind, routine, is_fixed)


@_positional("name", "narg", "func")  # type: ignore[untyped-decorator]
def create_function(self: Any, /, name: str, narg: int, func: Any, *, deterministic: bool = False) -> None:
    _define(self, name, narg, "scalar", func, "narg", deterministic)


@_positional("name", "n_arg", "aggregate_class")  # type: ignore[untyped-decorator]
def create_aggregate(self: Any, /, name: str, n_arg: int, aggregate_class: Any) -> None:
    _define(self, name, n_arg, "aggregate", aggregate_class, "n_arg")


def create_window_function(self: Any, name: str, num_params: int, aggregate_class: Any, /) -> None:
    _define(self, name, num_params, "none" if aggregate_class is None else "window", aggregate_class, "num_params")


def create_collation(self: Any, name: str, callback: Any, /) -> None:
    if callback is not None and not callable(callback):
        raise TypeError("parameter must be callable")
    _sqlite.define_collation(self, name, callback)


@_positional("authorizer_callback")  # type: ignore[untyped-decorator]
def set_authorizer(self: Any, /, authorizer_callback: Any) -> None:
    _sqlite.set_hook(self, "authorizer", authorizer_callback)


@_positional("progress_handler")  # type: ignore[untyped-decorator]
def set_progress_handler(self: Any, /, progress_handler: Any, n: int) -> None:
    _sqlite.set_hook(self, "progress", progress_handler, n)


@_positional("trace_callback")  # type: ignore[untyped-decorator]
def set_trace_callback(self: Any, /, trace_callback: Any) -> None:
    _sqlite.set_hook(self, "trace", trace_callback)


def setlimit(self: Any, category: int, limit: int, /) -> int:
    if (before := _sqlite.limit(self, category, limit)) is None:
        raise ProgrammingError("'category' is out of bounds")
    return before


def getlimit(self: Any, category: int, /) -> int:
    return setlimit(self, category, -1)


def setconfig(self: Any, op: int, enable: bool = True, /) -> None:
    if _sqlite.configure(self, op, enable) != bool(enable):
        raise OperationalError("Unable to set config")


def getconfig(self: Any, op: int, /) -> bool:
    return _sqlite.configure(self, op)


def serialize(self: Any, /, *, name: str = "main") -> bytes:
    if (contents := _sqlite.serialize(self, name)) is None:
        raise OperationalError(f"unable to serialize '{name}'")
    return contents


def deserialize(self: Any, data: Any, /, *, name: str = "main") -> None:
    _sqlite.deserialize(self, data, name)


def enable_load_extension(self: Any, enable: bool, /) -> None:
    sys.audit("sqlite3.enable_load_extension", self, bool(enable))
    _sqlite.allow_extensions(self, enable)


def load_extension(self: Any, name: str, /, *, entrypoint: str | None = None) -> None:
    sys.audit("sqlite3.load_extension", self, name)
    _sqlite.load_extension(self, name, *(() if entrypoint is None else (entrypoint,)))


def iterdump(self: Any, /, *, filter: str | None = None) -> Any:
    _sqlite.check_open(self)
    return __import__("sqlite3.dump").dump._iterdump(self, filter=filter)


def backup(
    self: Any, /, target: Any, *, pages: int = -1, progress: Any = None, name: str = "main", sleep: float = 0.25
) -> None:
    def report(code: int, remaining: int, total: int, is_blocked: bool) -> None:
        if progress is not None:
            progress(code, remaining, total)
        if is_blocked:
            __import__("time").sleep(max(sleep, 0))

    if progress is not None and not callable(progress):
        raise TypeError("progress argument must be a callable")
    _sqlite.back_up(self, target, name, index(pages) or -1, report)


def blobopen(self: Any, table: str, column: str, rowid: int, /, *, readonly: bool = False, name: str = "main") -> Any:
    return open_blob(self, name, table, column, rowid, not readonly)
