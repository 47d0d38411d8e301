"""Functional tools for creating and using iterators.

Those that are written here are not generators, which an exception would end for good.
"""

from _buffers import index as _index
from _itertools import (  # noqa: F401 (they are this module's to export)
    accumulate,
    chain,
    combinations,
    combinations_with_replacement,
    count,
    islice,
    permutations,
    product,
    repeat,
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


class cycle(_Tool):
    """Return the items of the iterable, and then repeat them without end."""

    __slots__ = ("_position", "_saved", "_source")

    def __init__(self, iterable: Iterable[Any], /) -> None:
        self._source: Iterator[Any] | None = iter(iterable)
        self._saved: list[Any] = []
        self._position = 0

    def __next__(self) -> Any:
        if self._source is not None:
            item = next(self._source, _MISSING)
            if item is not _MISSING:
                self._saved.append(item)
                return item
            self._source = None
        if not self._saved:
            raise StopIteration
        position = self._position
        self._position = (position + 1) % len(self._saved)
        return self._saved[position]


class batched(_Tool):
    """Return tuples of n items, of which the last may be shorter."""

    __slots__ = ("_size", "_source", "_strict")

    def __init__(self, iterable: Iterable[Any], n: int, *, strict: bool = False) -> None:
        self._size = _index(n)
        if self._size < 1:
            raise ValueError("n must be at least one")
        self._source = iter(iterable)
        self._strict = strict

    def __next__(self) -> tuple[Any, ...]:
        batch = tuple(islice(self._source, self._size))
        if not batch:
            raise StopIteration
        if self._strict and len(batch) < self._size:
            raise ValueError("batched(): incomplete batch")
        return batch


class compress(_Tool):
    """Return the items whose selectors are true."""

    __slots__ = ("_pairs",)

    def __init__(self, data: Iterable[Any], selectors: Iterable[Any]) -> None:
        self._pairs = zip(data, selectors)

    def __next__(self) -> Any:
        for item, is_selected in self._pairs:
            if is_selected:
                return item
        raise StopIteration


class dropwhile(_Tool):
    """Drop items while the predicate holds, and return all the rest."""

    __slots__ = ("_is_dropping", "_predicate", "_source")

    def __init__(self, predicate: Callable[[Any], Any], iterable: Iterable[Any], /) -> None:
        self._predicate = predicate
        self._source = iter(iterable)
        self._is_dropping = True

    def __next__(self) -> Any:
        item = next(self._source)
        while self._is_dropping and self._predicate(item):
            item = next(self._source)
        self._is_dropping = False
        return item


class takewhile(_Tool):
    """Return items as long as the predicate holds."""

    __slots__ = ("_predicate", "_source")

    def __init__(self, predicate: Callable[[Any], Any], iterable: Iterable[Any], /) -> None:
        self._predicate = predicate
        self._source = iter(iterable)

    def __next__(self) -> Any:
        item = next(self._source)
        if self._predicate(item):
            return item
        self._source = iter(())
        raise StopIteration


class filterfalse(_Tool):
    """Return the items for which the function is false."""

    __slots__ = ("_predicate", "_source")

    def __init__(self, function: Callable[[Any], Any] | None, iterable: Iterable[Any], /) -> None:
        self._predicate = bool if function is None else function
        self._source = iter(iterable)

    def __next__(self) -> Any:
        item = next(self._source)
        while self._predicate(item):
            item = next(self._source)
        return item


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
        if previous is _MISSING:
            previous = next(self._source)
        self._previous = item = next(self._source)
        return previous, item


class starmap(_Tool):
    """Return the results of calling the function with each item as its arguments."""

    __slots__ = ("_function", "_source")

    def __init__(self, function: Callable[..., Any], iterable: Iterable[Any], /) -> None:
        self._function = function
        self._source = iter(iterable)

    def __next__(self) -> Any:
        return self._function(*next(self._source))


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
