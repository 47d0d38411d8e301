"""Weak references. `ref` is native; proxies are built on it."""

from _collector import ref, references

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

ReferenceType = ref
_OPERATORS = "eq ne lt le gt ge neg pos abs invert index contains getitem setitem delitem"
_ARITHMETIC = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor"


def _target(item: Any) -> Any:
    """What a proxy stands for. Other objects stand for themselves."""
    if type(item) not in (ProxyType, CallableProxyType):
        return item
    target = object.__getattribute__(item, "_reference")()
    if target is None:
        raise ReferenceError("weakly-referenced object no longer exists")
    return target


def _forward(action: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: action(*map(_target, operands))


def _forward_operator(name: str, is_reflected: bool = False) -> Callable[..., Any]:
    def apply(*operands: Any) -> Any:
        import operator

        return getattr(operator, name)(*map(_target, reversed(operands) if is_reflected else operands))

    return apply


def _next(target: Any) -> Any:
    if not hasattr(type(target), "__next__"):
        raise TypeError(f"Weakref proxy referenced a non-iterator {type(target).__name__!r} object")
    return next(target)


def _describe(self: Any) -> str:
    return repr(object.__getattribute__(self, "_reference")).replace("weakref", "weakproxy", 1)


def _proxy_type(name: str, **extra: Any) -> Any:
    body = {
        "__module__": "weakref",
        "__slots__": ("_reference",),
        "__hash__": None,
        "__repr__": _describe,
        **extra,
    }
    functions: dict[str, Callable[..., Any]] = {"getattribute": getattr}
    for function in (delattr, bool, str, bytes, int, float, len, iter, reversed, divmod):
        functions[function.__name__] = function
    functions["next"] = _next
    body.update({f"__{method}__": _forward(function) for method, function in functions.items()})
    body["__setattr__"] = lambda self, attribute, value: setattr(_target(self), attribute, value)
    for method in _OPERATORS.split():
        body[f"__{method}__"] = _forward_operator(f"__{method}__")
    for method in _ARITHMETIC.split():
        body[f"__{method}__"] = _forward_operator(f"__{method}__")
        body[f"__i{method}__"] = _forward_operator(f"__i{method}__")
        body[f"__r{method}__"] = _forward_operator(f"__{method}__", is_reflected=True)
    return type(name, (), body)


ProxyType = _proxy_type("ProxyType")
CallableProxyType = _proxy_type(
    "CallableProxyType", __call__=lambda self, /, *args, **kwargs: _target(self)(*args, **kwargs)
)


class _ProxyReference(ref):  # type: ignore[misc]
    """The reference behind a proxy, which stands for the proxy in an object's list of references."""

    __slots__ = ("proxy",)


def proxy(target: Any, callback: Any = None, /) -> Any:
    for reference in references(target) if callback is None else ():
        if type(reference) is _ProxyReference and reference.__callback__ is None:
            return reference.proxy
    made = object.__new__(CallableProxyType if callable(target) else ProxyType)
    reference = _ProxyReference(target, None if callback is None else lambda _: callback(made))
    reference.proxy = made
    object.__setattr__(made, "_reference", reference)
    return made


def getweakrefs(target: Any, /) -> list[Any]:
    """The shared reference and the shared proxy come first, and then the others from the newest."""
    found = references(target)
    found.sort(key=lambda each: 2 if each.__callback__ else {ref: 0, _ProxyReference: 1}.get(type(each), 2))
    return [each.proxy if type(each) is _ProxyReference else each for each in found]


def getweakrefcount(target: Any, /) -> int:
    return len(references(target))


def _remove_dead_weakref(table: dict[Any, Any], key: Any, /) -> None:
    if key in table and table[key]() is None:
        del table[key]
