"""Context variables, for the one thread that there is."""

from _generic_alias import GenericAlias

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, Self

_ABSENT: Any = object()


class Context:
    __slots__ = ("__weakref__", "_is_entered", "_values")
    __hash__: Any = None

    def __init__(self) -> None:
        self._values: dict[ContextVar, Any] = {}
        self._is_entered = False

    def run(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        global _current
        if self._is_entered:
            raise RuntimeError(f"cannot enter context: {self!r} is already entered")
        outer, _current, self._is_entered = _current, self, True
        try:
            return function(*args, **kwargs)
        finally:
            _current, self._is_entered = outer, False

    def copy(self) -> Context:
        copy = Context()
        copy._values.update(self._values)
        return copy

    def __getitem__(self, variable: ContextVar) -> Any:
        return self._values[_key(variable)]

    def __contains__(self, variable: ContextVar) -> bool:
        return _key(variable) in self._values

    def get(self, variable: ContextVar, default: Any = None, /) -> Any:
        return self._values.get(_key(variable), default)

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[ContextVar]:
        return iter(self.keys())

    def keys(self) -> Any:
        return self._values.copy().keys()

    def values(self) -> Any:
        return self._values.copy().values()

    def items(self) -> Any:
        return self._values.copy().items()

    def __eq__(self, other: object) -> Any:
        return self._values == other._values if isinstance(other, Context) else NotImplemented


def _key(variable: object) -> ContextVar:
    if not isinstance(variable, ContextVar):
        raise TypeError(f"a ContextVar key was expected, got {variable!r}")
    return variable


class ContextVar:
    __slots__ = ("_default", "_name")
    __class_getitem__: Any = classmethod(GenericAlias)
    name = property(lambda self: self._name)

    def __init__(self, name: str, /, *, default: Any = _ABSENT) -> None:
        if not isinstance(name, str):
            raise TypeError("context variable name must be a str")
        self._name, self._default = name, default

    def get(self, default: Any = _ABSENT, /) -> Any:
        value = _current._values.get(self, self._default if default is _ABSENT else default)
        if value is _ABSENT:
            raise LookupError(self)
        return value

    def set(self, value: Any, /) -> Token:
        token = Token(self, _current._values.get(self, Token.MISSING))
        _current._values[self] = value
        return token

    def reset(self, token: Token, /) -> None:
        if not isinstance(token, Token):
            raise TypeError(f"expected an instance of Token, got {token!r}")
        if token._context is None:
            raise RuntimeError(f"{token!r} has already been used once")
        if token.var is not self:
            raise ValueError(f"{token!r} was created by a different ContextVar")
        if token._context is not _current:
            raise ValueError(f"{token!r} was created in a different Context")
        if token.old_value is Token.MISSING:
            del _current._values[self]
        else:
            _current._values[self] = token.old_value
        token._context = None

    def __repr__(self) -> str:
        default = "" if self._default is _ABSENT else f" default={self._default!r}"
        return f"<ContextVar name={self._name!r}{default} at {id(self):#x}>"


class Token:
    __slots__ = ("_context", "old_value", "var")
    __class_getitem__: Any = classmethod(GenericAlias)
    MISSING = object()

    def __init__(self, variable: ContextVar, old_value: Any) -> None:
        self.var, self.old_value = variable, old_value
        self._context: Context | None = _current

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.var.reset(self)


def copy_context() -> Context:
    return _current.copy()


_current = Context()
