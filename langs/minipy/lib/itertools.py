"""Functional tools for creating and using iterators.

Those that are written here are not generators, which an exception would end for good.
"""

from _buffers import index as _index
from _itertools import (  # noqa: F401 (they are this module's to export)
    accumulate,
    batched,
    chain,
    combinations,
    combinations_with_replacement,
    compress,
    count,
    cycle,
    dropwhile,
    filterfalse,
    islice,
    permutations,
    product,
    repeat,
    starmap,
    takewhile,
    zip_longest,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any, Self

_MISSING: Any = object()


class _Tool:
    __slots__ = ()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        raise StopIteration

    def __reduce__(self) -> Any:
        raise TypeError(f"cannot pickle 'itertools.{type(self).__name__}' object")


class groupby(_Tool):
    """Return each key with an iterator over the consecutive items that have it."""

    __slots__ = ("_function", "_group", "_item", "_key", "_source", "_target")

    def __init__(self, iterable: Iterable[Any], key: Callable[[Any], Any] | None = None) -> None:
        self._source = iter(iterable)
        self._function = key
        self._target = self._key = self._item = _MISSING
        self._group: _grouper | None = None

    def _step(self) -> None:
        item = next(self._source)
        self._key = item if self._function is None else self._function(item)
        self._item = item

    def _is_in_group(self) -> Any:
        return self._target is self._key or self._target == self._key

    def __next__(self) -> tuple[Any, _grouper]:
        self._group = None
        while self._key is _MISSING or (self._target is not _MISSING and self._is_in_group()):
            self._step()
        self._target = self._key
        self._group = _grouper(self)
        return self._key, self._group


class _grouper(_Tool):
    __slots__ = ("_parent",)

    def __init__(self, parent: groupby) -> None:
        self._parent = parent

    def __next__(self) -> Any:
        parent = self._parent
        if parent._group is not self:
            raise StopIteration
        if parent._item is _MISSING:
            parent._step()
        if not parent._is_in_group():
            raise StopIteration
        item = parent._item
        parent._item = parent._key = _MISSING
        return item


class pairwise(_Tool):
    """Return overlapping pairs of consecutive items."""

    __slots__ = ("_previous", "_source")

    def __init__(self, iterable: Iterable[Any], /) -> None:
        self._source = iter(iterable)
        self._previous = _MISSING

    def __next__(self) -> tuple[Any, Any]:
        previous = self._previous
        try:
            if previous is _MISSING:
                previous = next(self._source)
            self._previous = item = next(self._source)
        except BaseException:
            # The end or an error leaves it spent, and holding nothing.
            self._source, self._previous = iter(()), _MISSING
            raise
        return previous, item


class _tee(_Tool):
    """One reader of a linked list of items, which the foremost reader extends."""

    __slots__ = ("__weakref__", "_link", "_source")
    _link: list[Any]
    _source: Iterator[Any]

    def __init__(self, iterable: Iterable[Any], /) -> None:
        source = iter(iterable)
        if isinstance(source, _tee):
            self._source, self._link = source._source, source._link
        else:
            self._source, self._link = source, [None, None]

    def __next__(self) -> Any:
        link = self._link
        if link[1] is None:
            if link[0] is _MISSING:
                raise RuntimeError("cannot re-enter the tee iterator")
            item, link[0] = None, _MISSING
            try:
                item = next(self._source)
            finally:
                link[0] = item
            link[1] = [None, None]
        item, self._link = link
        return item

    def __copy__(self) -> _tee:
        return _tee(self)


def tee(iterable: Iterable[Any], n: int = 2, /) -> tuple[_tee, ...]:
    """Return n independent iterators."""
    if _index(n) < 0:
        raise ValueError("n must be >= 0")
    if n == 0:
        return ()
    first = _tee(iterable)
    return (first, *[_tee(first) for _ in [None] * (n - 1)])
