"""The rarely used half of `sys`, which takes the names in `__all__` from here when they are first asked for."""

import builtins
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

_native: Any = sys


class SimpleNamespace:
    __module__ = "types"
    __hash__: Any = None

    def __init__(self, items: Any = (), /, **kwargs: Any) -> None:
        given = dict(items, **kwargs)
        for key in given:
            if not isinstance(key, str):
                raise TypeError(f"keywords must be strings, not {type(key).__name__!r}")
        self.__dict__.update(given)

    def __repr__(self) -> str:
        name = "namespace" if type(self) is SimpleNamespace else type(self).__name__
        if id(self) in _printing:
            return f"{name}(...)"
        _printing.add(id(self))
        try:
            return f"{name}({', '.join(f'{key}={value!r}' for key, value in vars(self).items() if key)})"
        finally:
            _printing.discard(id(self))

    def __eq__(self, other: object) -> Any:
        return vars(self) == vars(other) if isinstance(other, SimpleNamespace) else NotImplemented

    def __reduce__(self) -> Any:
        return type(self), (), vars(self)

    def __replace__(self, /, **changes: Any) -> Any:
        copy = type(self)()
        vars(copy).update(vars(self), **changes)
        return copy


_printing: set[int] = set()


def _record(name: str, **fields: Any) -> Any:
    """A tuple whose items have names."""

    def describe(self: Any) -> str:
        return f"sys.{name}({', '.join(f'{key}={value!r}' for key, value in zip(fields, self, strict=True))})"

    def getter(index: int) -> property:
        return property(lambda self: self[index])

    body: dict[str, Any] = {key: getter(index) for index, key in enumerate(fields)}
    body.update(__module__="sys", __slots__=(), __repr__=describe, __match_args__=tuple(fields))
    return type(name, (tuple,), body)(fields.values())


version_info = _record("version_info", major=3, minor=14, micro=0, releaselevel="final", serial=0)
hexversion = 0x030E00F0
implementation = SimpleNamespace(name="minipy", cache_tag=None, version=version_info, hexversion=hexversion)
flags = _record(
    "flags", debug=0, inspect=0, interactive=0, optimize=0, dont_write_bytecode=1, no_user_site=1, no_site=1,
    ignore_environment=0, verbose=0, bytes_warning=0, quiet=0, hash_randomization=0, isolated=0, dev_mode=False,
    utf8_mode=1, warn_default_encoding=0, safe_path=False, int_max_str_digits=4300, gil=None,
    thread_inherit_context=0, context_aware_warnings=0,
)  # fmt: skip
float_info = _record(
    "float_info", max=1.7976931348623157e308, max_exp=1024, max_10_exp=308, min=2.2250738585072014e-308,
    min_exp=-1021, min_10_exp=-307, dig=15, mant_dig=53, epsilon=2.220446049250313e-16, radix=2, rounds=1,
)  # fmt: skip
int_info = _record(
    "int_info", bits_per_digit=64, sizeof_digit=8, default_max_str_digits=4300, str_digits_check_threshold=640
)
hash_info = _record(
    "hash_info", width=64, modulus=2**61 - 1, inf=314159, nan=0, imag=1000003, algorithm="foldhash", hash_bits=32,
    seed_bits=0, cutoff=0,
)  # fmt: skip
float_repr_style = "short"
builtin_module_names = tuple(sorted(["builtins", "posix", "sys", *_native._native_modules]))
dont_write_bytecode = True
pycache_prefix = None
abiflags = ""
platlibdir = "lib"
prefix = exec_prefix = base_prefix = base_exec_prefix = "/usr/local"
warnoptions: list[str] = []
_xoptions: dict[str, str] = {}
_framework = ""


def getdefaultencoding() -> str:
    return "utf-8"


getfilesystemencoding = getdefaultencoding


def getfilesystemencodeerrors() -> str:
    return "surrogateescape"


def is_finalizing() -> bool:
    return False


def _getframemodulename(depth: int = 0) -> Any:
    try:
        return sys._getframe(depth + 1).f_globals.get("__name__")
    except ValueError:
        return None


def audit(event: str, /, *args: Any) -> None:
    """No hook can be added, so there is none to call."""


def gettrace() -> None:
    return None


getprofile = gettrace


def _unsupported(feature: str) -> Callable[[Any], None]:
    def install(hook: Any, /) -> None:
        if hook:
            raise NotImplementedError(f"minipy does not support {feature}")

    return install


settrace, setprofile = _unsupported("sys.settrace"), _unsupported("sys.setprofile")
addaudithook = _unsupported("audit hooks")
get_coroutine_origin_tracking_depth = __import__("_collector").get_coroutine_origin_tracking_depth
set_coroutine_origin_tracking_depth = __import__("_collector").set_coroutine_origin_tracking_depth

_asyncgen_hooks = {"firstiter": None, "finalizer": None}


def get_asyncgen_hooks() -> Any:
    return _record("asyncgen_hooks", **_asyncgen_hooks)


def set_asyncgen_hooks(firstiter: Any = ..., finalizer: Any = ...) -> None:
    given = {name: hook for name, hook in [("firstiter", firstiter), ("finalizer", finalizer)] if hook is not ...}
    for name, hook in given.items():
        if hook is not None and not callable(hook):
            raise TypeError(f"callable {name} expected, got {type(hook).__name__}")
    _asyncgen_hooks.update(given)


def displayhook(value: object, /) -> None:
    if value is not None:
        print(repr(value))
        vars(builtins)["_"] = value


def excepthook(kind: type, error: BaseException, traceback: Any, /) -> None:
    sys.stderr.write(_native._format_exception(error))


def unraisablehook(details: Any, /) -> None:
    sys.stderr.write(f"Exception ignored in: {details.object!r}\n{_native._format_exception(details.exc_value)}")


def report_unraisable(error: BaseException, culprit: object) -> None:
    """Reports an exception that has nowhere to go, such as one from `__del__`."""
    _native.unraisablehook(
        SimpleNamespace(
            exc_type=type(error), exc_value=error, exc_traceback=error.__traceback__, err_msg=None, object=culprit
        )
    )


def _clear_type_descriptors(cls: type) -> None:
    """For `dataclass(slots=True)`. The `__dict__` descriptor may stay, as it refuses an object that has none."""
    if "__weakref__" in vars(cls):
        delattr(cls, "__weakref__")


def __getattr__(name: str) -> Any:
    """These need other modules, so each is made on first use."""
    if name == "executable":
        return __import__("posix").readlink("/proc/self/exe")
    if name not in ("stdin", "__stdin__"):
        raise AttributeError(name)
    stream = open(0, closefd=False)  # noqa: SIM115
    globals().update(stdin=stream, __stdin__=stream)
    return stream


__displayhook__, __excepthook__, __unraisablehook__ = displayhook, excepthook, unraisablehook

__all__ = [
    *(name for name in list(globals()) if name[0].islower() and name not in ("builtins", "sys", "report_unraisable")),
    *("executable", "stdin", "__stdin__", "_clear_type_descriptors"),
    *("_xoptions", "_framework", "_getframemodulename", "__displayhook__", "__excepthook__", "__unraisablehook__"),
]
