"""deque, defaultdict and OrderedDict."""

from reprlib import recursive_repr

from _containers import _deque_iterator, _deque_reverse_iterator, deque  # noqa: F401 (they are this module's to export)
from _ordered import OrderedDict  # noqa: F401 (it is this module's to export)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class defaultdict(dict):  # type: ignore[type-arg]
    """A dict that calls a factory for the value of a missing key."""

    __module__ = "collections"
    __slots__ = ("default_factory",)
    default_factory: Callable[[], Any] | None

    def __new__(cls, /, *args: Any, **kwargs: Any) -> Any:
        self = dict.__new__(cls)
        self.default_factory = None
        return self

    def __init__(self, default_factory: Callable[[], Any] | None = None, /, *args: Any, **kwargs: Any) -> None:
        if default_factory is not None and not callable(default_factory):
            raise TypeError("first argument must be callable or None")
        self.default_factory = default_factory
        if args or kwargs:
            dict.__init__(self, *args, **kwargs)

    def __missing__(self, key: Any) -> Any:
        if self.default_factory is None:
            raise KeyError(key)
        value = self[key] = self.default_factory()
        return value

    def copy(self) -> Any:
        return type(self)(self.default_factory, self)

    __copy__ = copy

    def __or__(self, other: Any) -> Any:
        if not isinstance(other, dict):
            return NotImplemented
        return dict.__ior__(defaultdict.copy(self), other)

    def __ror__(self, other: Any) -> Any:
        if not isinstance(other, dict):
            return NotImplemented
        return dict.__ior__(type(self)(self.default_factory, other), self)

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = () if self.default_factory is None else (self.default_factory,)
        return type(self), arguments, None, None, iter(self.items())

    @recursive_repr()
    def _describe_factory(self) -> str:
        return repr(self.default_factory)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._describe_factory()}, {dict.__repr__(self)})"
