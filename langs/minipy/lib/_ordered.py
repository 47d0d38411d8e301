"""OrderedDict, which keeps the order that any dict has."""

from _collections_abc import ItemsView, KeysView, MutableMapping, ValuesView
from reprlib import recursive_repr

from _containers import move_to_end

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_MISSING: Any = object()


class _View:
    """A subclass that changes how it is read is read through its own methods."""

    __slots__ = ()
    _mapping: Any
    _part: Any

    def _items(self, order: Any) -> Iterator[Any]:
        mapping = self._mapping
        if type(mapping).__getitem__ is dict.__getitem__ or self._part is dict.keys:
            return order(self._part(mapping))
        keys = order(dict.keys(mapping))
        return map(mapping.__getitem__, keys) if self._part is dict.values else ((key, mapping[key]) for key in keys)

    def __iter__(self) -> Iterator[Any]:
        return self._items(iter)

    def __reversed__(self) -> Iterator[Any]:
        return self._items(reversed)

    @recursive_repr()
    def __repr__(self) -> str:
        return f"{type(self).__name__}({list(self)!r})"

    @property
    def mapping(self) -> Any:
        return dict.keys(self._mapping).mapping


class odict_keys(_View, KeysView):  # type: ignore[misc, type-arg]
    __slots__ = ()
    _part = staticmethod(dict.keys)


class odict_values(_View, ValuesView):  # type: ignore[misc, type-arg]
    __slots__ = ()
    _part = staticmethod(dict.values)


class odict_items(_View, ItemsView):  # type: ignore[misc, type-arg]
    __slots__ = ()
    _part = staticmethod(dict.items)


class OrderedDict(dict):  # type: ignore[type-arg]
    """A dict whose keys can be moved to either end, and whose order counts in comparisons."""

    __module__ = "collections"

    def __init__(self, other: Any = _MISSING, /, **kwargs: Any) -> None:
        if other is not _MISSING:
            OrderedDict.update(self, other)
        if kwargs:
            OrderedDict.update(self, kwargs)

    def update(self, other: Any = (), /, **kwargs: Any) -> None:  # type: ignore[override]
        if type(self) is OrderedDict:
            dict.update(self, other, **kwargs)
        else:
            MutableMapping.update(self, other, **kwargs)

    def __iter__(self) -> Iterator[Any]:
        """Being its own method, this makes `dict(self)` read the items through `__getitem__`."""
        return dict.__iter__(self)

    def move_to_end(self, key: Any, last: bool = True) -> None:
        move_to_end(self, key, last)

    def popitem(self, last: bool = True) -> tuple[Any, Any]:
        if not dict.__len__(self):
            raise KeyError("dictionary is empty")
        if last:
            return dict.popitem(self)
        key = next(dict.__iter__(self))
        return key, dict.pop(self, key)

    def pop(self, key: Any, default: Any = _MISSING) -> Any:
        return dict.pop(self, key) if default is _MISSING else dict.pop(self, key, default)

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key in self:
            return self[key]
        self[key] = default
        return default

    @classmethod
    def fromkeys(cls, iterable: Any, value: Any = None) -> Any:  # type: ignore[override]
        return super().fromkeys(iterable, value)

    def keys(self) -> Any:
        return odict_keys(self)

    def values(self) -> Any:
        return odict_values(self)

    def items(self) -> Any:
        return odict_items(self)

    def copy(self) -> Any:
        duplicate = type(self)()
        OrderedDict.update(duplicate, self)
        return duplicate

    def __eq__(self, other: object) -> Any:
        are_equal = dict.__eq__(self, other)
        return list(self) == list(other) if are_equal is True and isinstance(other, OrderedDict) else are_equal

    def __ior__(self, other: Any) -> Any:  # type: ignore[misc, override]
        OrderedDict.update(self, other)
        return self

    def __or__(self, other: Any) -> Any:
        return OrderedDict.__ior__(type(self)(self), other) if isinstance(other, dict) else NotImplemented

    def __ror__(self, other: Any) -> Any:
        return OrderedDict.__ior__(type(self)(other), self) if isinstance(other, dict) else NotImplemented

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (), self.__getstate__(), None, iter(self.items())

    @recursive_repr()
    def __repr__(self) -> str:
        return f"{type(self).__name__}({dict(self)!r})" if self else f"{type(self).__name__}()"
