"""The rarely used half of `sys`, which takes the names in `__all__` from here when they are first asked for."""

import builtins
import sys

import _runtime
import _threads
import _tracing
from _records import record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_native: Any = sys
_builtins: Any = builtins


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
        return vars(self) == vars(other) if issubclass(type(other), SimpleNamespace) else NotImplemented

    def __reduce__(self) -> Any:
        return type(self), (), vars(self)

    def __replace__(self, /, **changes: Any) -> Any:
        copy = type(self)()
        vars(copy).update(vars(self), **changes)
        return copy


_printing: set[int] = set()
_HAS_OWN_VARIABLES = 0x1


def _record(name: str, /, **fields: Any) -> Any:
    return record(f"sys.{name}", " ".join(fields))(fields.values())


_flag = _runtime.flag
_xoptions = vars(sys).get("_xoptions", {})
_extras = getattr(sys.modules.get("_main"), "extras", {})
version_info = _record("version_info", major=3, minor=14, micro=0, releaselevel="final", serial=0)
hexversion = 0x030E00F0
implementation = SimpleNamespace(
    name="minipy", cache_tag=_runtime.cache_tag, version=version_info, hexversion=hexversion,
    supports_isolated_interpreters=False,
)  # fmt: skip
flags = record(
    "sys.flags",
    """debug inspect interactive optimize dont_write_bytecode no_user_site no_site ignore_environment verbose
    bytes_warning quiet hash_randomization isolated dev_mode utf8_mode warn_default_encoding safe_path int_max_str_digits""",
    "gil thread_inherit_context context_aware_warnings",
)([*map(_flag, "diiOBsSEvbqRI"), "dev" in _extras, 1, _flag("w"), bool(_flag("P")), sys.get_int_max_str_digits(), None, 0, 0])
float_info = _record(
    "float_info", max=1.7976931348623157e308, max_exp=1024, max_10_exp=308, min=2.2250738585072014e-308,
    min_exp=-1021, min_10_exp=-307, dig=15, mant_dig=53, epsilon=2.220446049250313e-16, radix=2, rounds=1,
)  # fmt: skip
int_info = _record(
    "int_info", bits_per_digit=64, sizeof_digit=8, default_max_str_digits=4300, str_digits_check_threshold=640
)
hash_info = _record(
    "hash_info", width=64, modulus=2**61 - 1, inf=314159, nan=0, imag=1000003, algorithm="foldhash", hash_bits=32,
    seed_bits=64, cutoff=0,
)  # fmt: skip
float_repr_style = "short"
builtin_module_names = tuple(_runtime.built_in_names())
copyright = "The standard library is copyright of the Python Software Foundation. See license()."
dont_write_bytecode = bool(_flag("B"))
_stdlib_dir = _runtime.library
pycache_prefix = _runtime.cache_prefix
abiflags = ""
platlibdir = "lib"
_home = None
_framework = ""
# The implementation, and the branch and revision that it was built from, which are not recorded.
_git = ("minipy", "", "")


def getdefaultencoding() -> str:
    return "utf-8"


getfilesystemencoding = getdefaultencoding


def getfilesystemencodeerrors() -> str:
    return "surrogateescape"


def _is_gil_enabled() -> bool:
    """No two threads run at once."""
    return True


def _get_cpu_count_config() -> int:
    """No option overrides the count of processors."""
    return -1


def _getframemodulename(depth: int = 0) -> Any:
    try:
        return sys._getframe(depth + 1).f_globals.get("__name__")
    except ValueError:
        return None


def addaudithook(hook: Any) -> None:
    __import__("_auditing").add_hook(hook)


settrace, gettrace, _settraceallthreads = _tracing.settrace, _tracing.gettrace, _tracing._settraceallthreads
setprofile, getprofile, _setprofileallthreads = _tracing.setprofile, _tracing.getprofile, _tracing._setprofileallthreads
call_tracing = _tracing.call_tracing
is_finalizing = __import__("_collector").is_finalizing
get_coroutine_origin_tracking_depth = __import__("_collector").get_coroutine_origin_tracking_depth
set_coroutine_origin_tracking_depth = __import__("_collector").set_coroutine_origin_tracking_depth
getswitchinterval, setswitchinterval = _threads.getswitchinterval, _threads.setswitchinterval
_current_frames, _current_exceptions = _threads._current_frames, _threads._current_exceptions
_AsyncgenHooks = record("sys.asyncgen_hooks", "firstiter finalizer")


def get_asyncgen_hooks() -> Any:
    return _AsyncgenHooks(__import__("_collector").get_asyncgen_hooks())


def set_asyncgen_hooks(firstiter: Any = ..., finalizer: Any = ...) -> None:
    given = {name: hook for name, hook in [("firstiter", firstiter), ("finalizer", finalizer)] if hook is not ...}
    for name, hook in given.items():
        if hook is not None and not callable(hook):
            raise TypeError(f"callable {name} expected, got {type(hook).__name__}")
    old = get_asyncgen_hooks()
    __import__("_collector").set_asyncgen_hooks(**{"firstiter": old.firstiter, "finalizer": old.finalizer, **given})


def getsizeof(object: Any, default: Any = ...) -> Any:
    """Returns about how many bytes an object takes, without the objects that it refers to."""
    kind = type(object)
    method = next(vars(base)["__sizeof__"] for base in kind.__mro__ if "__sizeof__" in vars(base))
    try:
        size = (type(method).__get__(method, object, kind) if hasattr(type(method), "__get__") else method)()
        if not isinstance(size, int):
            raise TypeError("an integer is required")
    except TypeError:
        if default is ...:
            raise
        return default
    if size < 0:
        raise ValueError("__sizeof__() should return >= 0")
    return size


def getrefcount(object: Any, /) -> int:
    """Returns how many objects and variables refer to an object, and one for the argument.

    No count is kept, so this searches all that the program can reach.
    """
    count: int = 1 + __import__("_collector").count_references(object)
    for frame in _threads._current_frames().values():
        while frame is not None:
            # The variables of a module or a class are in a dict, which has been counted.
            if frame.f_code.co_flags & _HAS_OWN_VARIABLES and frame.f_globals is not globals():
                count += [value is object for value in frame.f_locals.values()].count(True)
            frame = frame.f_back
    return count


def displayhook(value: object, /) -> None:
    if value is not None:
        _builtins._ = None
        text = repr(value)
        try:
            print(text)
        except UnicodeEncodeError:
            print(text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))
        _builtins._ = value


def report_unraisable(error: BaseException, culprit: object, message: str | None = None) -> None:
    """Reports an exception that has nowhere to go, such as one from `__del__`."""
    details = SimpleNamespace(exc_type=type(error), exc_value=error, exc_traceback=error.__traceback__)
    vars(details).update(err_msg=message, object=culprit)
    sys.audit("sys.unraisablehook", _native.unraisablehook, details)
    _native.unraisablehook(details)


def _clear_type_descriptors(cls: type) -> None:
    """For `dataclass(slots=True)`. The `__dict__` descriptor may stay, as it refuses an object that has none."""
    if "__weakref__" in vars(cls):
        delattr(cls, "__weakref__")


# Linters count these as standard too, though only other systems or builds have them.
_ELSEWHERE = ("idlelib", "msvcrt", "nt", "tkinter", "turtle", "turtledemo", "winreg", "winsound", "_tkinter", "_winapi")
_STREAMS = ("stdin", "stdout", "stderr")
_HOOKS = ("excepthook", "unraisablehook", "breakpointhook")
_IMPORTING = ("meta_path", "path_hooks", "path_importer_cache")


def __getattr__(name: str) -> Any:
    """These need other modules, so each is made on first use."""
    bare = name.strip("_")
    if name == "__interactivehook__":
        return __import__("site").register_readline
    if name == "stdlib_module_names":
        files = __import__("posix").listdir(_stdlib_dir)
        names = [*builtin_module_names, *_ELSEWHERE, *(it.removesuffix(".py") for it in files)]
        return frozenset(filter(str.isidentifier, names))
    if name == "thread_info":
        return _record(name, name="pthread", lock=None, version=__import__("posix").confstr("CS_GNU_LIBPTHREAD_VERSION"))
    if name == "monitoring":
        return __import__("_monitoring")
    if name in _IMPORTING:
        __import__("_importing")
        return vars(sys)[name]
    if bare not in _HOOKS:
        raise AttributeError(name)
    value = __import__("_prompt")._breakpointhook if bare == "breakpointhook" else getattr(__import__("_reports"), bare)
    globals().update({bare: value, f"__{bare}__": value})
    vars(sys).setdefault(bare, value)
    return value


def list_names() -> list[str]:
    return list({*vars(sys), *__all__})


__displayhook__ = displayhook
_OWN = ("builtins", "sys", "record", "report_unraisable", "list_names")
__all__ = [
    *(name for name in list(globals()) if name[0].islower() and name not in _OWN),
    *(spelling for name in _STREAMS + _HOOKS for spelling in (name, f"__{name}__")),
    *("stdlib_module_names", "monitoring", "_clear_type_descriptors", *_IMPORTING),
    *("_xoptions", "_framework", "_getframemodulename", "_home", "_stdlib_dir", "__displayhook__"),
    *("_is_gil_enabled", "_get_cpu_count_config", "_current_frames", "_current_exceptions"),
    *("_settraceallthreads", "_setprofileallthreads", "thread_info"),
    *(() if _flag("I") or _flag("S") else ("__interactivehook__",)),
    "_git",
]
