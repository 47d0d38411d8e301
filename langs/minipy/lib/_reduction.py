"""What `object.__reduce_ex__`, `__reduce__` and `__getstate__` do for `copy` and `pickle`."""

import copyreg

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MADE_AT_RUN_TIME = 1 << 9
# Instances of their subclasses are rebuilt from a value of the type itself.
IMMUTABLE_VALUES = (int, float, str, bytes, tuple)


def reduce(instance: Any, protocol: int) -> Any:
    cls: Any = type(instance)
    if cls.__reduce__ is not object.__reduce__:
        return instance.__reduce__()
    return reduce_plainly(instance, protocol)


def reduce_plainly(instance: Any, protocol: int) -> Any:
    cls = type(instance)
    base = next(ancestor for ancestor in cls.__mro__ if not ancestor.__flags__ & MADE_AT_RUN_TIME)
    if base in (set, frozenset):
        return cls, (list(instance),), instance.__getstate__()
    if protocol < 2:
        return copyreg._reduce_ex(instance, protocol)  # type: ignore[attr-defined]
    arguments, keywords = new_arguments(instance, base)
    items = iter(instance) if isinstance(instance, list) else None
    pairs = iter(instance.items()) if isinstance(instance, dict) else None
    if keywords:
        maker, arguments = copyreg.__newobj_ex__, (cls, arguments, keywords)  # type: ignore[attr-defined]
    else:
        maker, arguments = copyreg.__newobj__, (cls, *arguments)  # type: ignore[attr-defined]
    return maker, arguments, instance.__getstate__(), items, pairs


def new_arguments(instance: Any, base: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The arguments and keywords with which `__new__` makes an instance like this one."""
    cls: Any = type(instance)
    if hasattr(cls, "__getnewargs_ex__"):
        both = require(instance.__getnewargs_ex__(), tuple, "__getnewargs_ex__ should return a tuple")
        if len(both) != 2:
            raise ValueError(f"__getnewargs_ex__ should return a tuple of len 2, not {len(both)}")
        item = "item of the tuple returned by __getnewargs_ex__ must be a"
        return require(both[0], tuple, f"first {item} tuple"), require(both[1], dict, f"second {item} dict")
    if hasattr(cls, "__getnewargs__"):
        return require(instance.__getnewargs__(), tuple, "__getnewargs__ should return a tuple"), {}
    if base in IMMUTABLE_VALUES:
        exact = base.__pos__(instance) if base in (int, float) else base.__getitem__(instance, slice(None))
        return (exact,), {}
    if base not in (object, list, dict) and cls.__getstate__ is object.__getstate__:
        raise TypeError(f"cannot pickle {cls.__name__!r} object")
    return (), {}


def require(value: Any, expected: type, message: str) -> Any:
    if not isinstance(value, expected):
        raise TypeError(f"{message}, not {type(value).__name__!r}")
    return value


def state_of(instance: Any) -> Any:
    """A copy of the instance's `__dict__` or None, in a pair with the members of `__slots__` if any is set."""
    try:
        state = dict(object.__getattribute__(instance, "__dict__")) or None
    except AttributeError:
        state = None
    names = copyreg._slotnames(type(instance))  # type: ignore[attr-defined]
    members = {name: getattr(instance, name) for name in names if hasattr(instance, name)}
    return (state, members) if members else state
