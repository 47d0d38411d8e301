"""Functional tools for creating and using iterators.

They are Python so that traces inline them. Those that call the program's functions are not generators,
which an exception would end for good.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any, Self

_MISSING: Any = object()


def _index(value: Any) -> int:
    return range(value).stop


def _length(r: Any) -> int:
    length = _index(r)
    if length < 0:
        raise ValueError("r must be non-negative")
    if length > sys.maxsize:
        raise OverflowError("Python int too large to convert to C ssize_t")
    return length


class _Tool:
    __slots__ = ()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        raise StopIteration

    def __reduce__(self) -> Any:
        raise TypeError(f"cannot pickle 'itertools.{type(self).__name__}' object")


class _Generated(_Tool):
    __slots__ = ("_items",)
    _items: Iterator[Any]

    def __next__(self) -> Any:
        return next(self._items)


class count(_Tool):
    """Return evenly spaced values, without end."""

    __slots__ = ("_step", "_upcoming")

    def __init__(self, start: Any = 0, step: Any = 1) -> None:
        for number in (start, step):
            kind = type(number)
            if kind is not int and not any(hasattr(kind, name) for name in ("__index__", "__float__", "__complex__")):
                raise TypeError("a number is required")
        self._upcoming = start
        self._step = step

    def __next__(self) -> Any:
        number = self._upcoming
        self._upcoming = number + self._step
        return number

    def __repr__(self) -> str:
        step = "" if isinstance(self._step, int) and self._step == 1 else f", {self._step!r}"
        return f"{type(self).__name__}({self._upcoming!r}{step})"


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


class repeat(_Tool):
    """Return the object so many times, or without end."""

    __slots__ = ("_item", "_left")

    def __init__(self, object: Any, times: int = _MISSING) -> None:
        self._item = object
        self._left = -1 if times is _MISSING else max(_index(times), 0)

    def __next__(self) -> Any:
        if self._left > 0:
            self._left -= 1
        elif self._left == 0:
            raise StopIteration
        return self._item

    def __length_hint__(self) -> int:
        if self._left < 0:
            raise TypeError("len() of unsized object")
        return self._left

    def __repr__(self) -> str:
        times = "" if self._left < 0 else f", {self._left}"
        return f"{type(self).__name__}({self._item!r}{times})"


class accumulate(_Tool):
    """Return running totals, or the running results of another function of two arguments."""

    __slots__ = ("_function", "_initial", "_source", "_total")

    def __init__(self, iterable: Iterable[Any], func: Callable[..., Any] | None = None, *, initial: Any = None) -> None:
        self._source = iter(iterable)
        self._function = func
        self._initial = initial
        self._total = _MISSING

    def __next__(self) -> Any:
        if self._initial is not None:
            total, self._initial = self._initial, None
        elif self._total is _MISSING:
            total = next(self._source)
        elif self._function is None:
            total = self._total + next(self._source)
        else:
            total = self._function(self._total, next(self._source))
        self._total = total
        return total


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
        batch = tuple([item for _, item in zip(range(self._size), self._source)])
        if not batch:
            raise StopIteration
        if self._strict and len(batch) < self._size:
            raise ValueError("batched(): incomplete batch")
        return batch


class chain(_Tool):
    """Return the items of each iterable in turn."""

    __slots__ = ("_current", "_sources")

    def __init__(self, *iterables: Iterable[Any]) -> None:
        self._sources = iter(iterables)
        self._current: Iterator[Any] = iter(())

    @classmethod
    def from_iterable(cls, iterable: Iterable[Iterable[Any]], /) -> Self:
        """Like chain(*iterable), but it takes each iterable only when that is needed."""
        self = cls.__new__(cls)
        self._sources = iter(iterable)
        self._current = iter(())
        return self

    def __class_getitem__(cls, item: Any) -> Any:
        return type(list[int])(cls, item)  # type: ignore[misc]

    def __next__(self) -> Any:
        item = next(self._current, _MISSING)
        while item is _MISSING:
            sources, self._sources = self._sources, iter(())
            self._current = iter(())
            self._current = iter(next(sources))
            self._sources = sources
            item = next(self._current, _MISSING)
        return item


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


def _bound(value: Any, default: int, least: int, complaint: str) -> int:
    if value is None:
        return default
    if hasattr(type(value), "__index__") and least <= _index(value) <= sys.maxsize:
        return _index(value)
    raise ValueError(complaint)


class islice(_Tool):
    """Return the items that a slice selects: islice(iterable, stop) or islice(iterable, start, stop[, step])."""

    __slots__ = ("_source", "_step", "_stop", "_taken", "_wanted")

    def __init__(self, iterable: Iterable[Any], start: Any, stop: Any = _MISSING, step: Any = None, /) -> None:
        if stop is _MISSING:
            start, stop = None, start
        complaint = "Stop argument for islice() must be None or an integer: 0 <= x <= sys.maxsize."
        self._stop = _bound(stop, sys.maxsize, 0, complaint)
        complaint = "Indices for islice() must be None or an integer: 0 <= x <= sys.maxsize."
        self._wanted = _bound(start, 0, 0, complaint)
        self._step = _bound(step, 1, 1, "Step for islice() must be a positive integer or None.")
        self._source = iter(iterable)
        self._taken = 0

    def __next__(self) -> Any:
        try:
            while self._taken < self._wanted:
                next(self._source)
                self._taken += 1
            if self._taken >= self._stop:
                raise StopIteration
            item = next(self._source)
        except BaseException:
            self._source = iter(())
            raise
        self._taken += 1
        self._wanted = min(self._wanted + self._step, self._stop)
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


class zip_longest(_Tool):
    """Like zip, but it fills in for the shorter iterables."""

    __slots__ = ("_active", "_filler", "_sources")

    def __init__(self, *iterables: Iterable[Any], fillvalue: Any = None) -> None:
        self._sources = [iter(iterable) for iterable in iterables]
        self._active = len(iterables)
        self._filler = fillvalue

    def __next__(self) -> tuple[Any, ...]:
        if self._active == 0:
            raise StopIteration
        row = []
        for position, source in enumerate(self._sources):
            item = next(source, _MISSING)
            if item is _MISSING:
                self._active -= 1
                if self._active == 0:
                    raise StopIteration
                self._sources[position] = repeat(self._filler)
                item = self._filler
            row.append(item)
        return tuple(row)


def _product(pools: list[tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
    if not all(pools):
        return
    if not pools:
        yield ()
        return
    row = [pool[0] for pool in pools]
    positions = [0] * len(pools)
    last = len(pools) - 1
    while True:
        for row[last] in pools[last]:  # noqa: B020 (it assigns to the row)
            yield tuple(row)
        place = last - 1
        while place >= 0 and positions[place] == len(pools[place]) - 1:
            positions[place] = 0
            row[place] = pools[place][0]
            place -= 1
        if place < 0:
            return
        positions[place] += 1
        row[place] = pools[place][positions[place]]


def _combinations(pool: tuple[Any, ...], r: int, gap: int) -> Iterator[tuple[Any, ...]]:
    """Each position is at least `gap` past the one before it."""
    if r == 0:
        yield ()
        return
    slack = len(pool) - 1 - gap * (r - 1)
    if slack < 0:
        return
    row = [pool[0]] * r
    positions = [0] * r
    place = 0
    while place >= 0:
        position = positions[place]
        for later in range(place, r):
            positions[later] = position
            row[later] = pool[position]
            position += gap
        yield tuple(row)
        place = r - 1
        while place >= 0 and positions[place] == slack + gap * place:
            place -= 1
        positions[place] += 1


def _permutations(row: list[Any], r: int) -> Iterator[tuple[Any, ...]]:
    size = len(row)
    if r > size:
        return
    # The next item to swap into each place. The items after a place are otherwise in their first order.
    sources = list(range(1, r + 1))
    place = 0
    while place >= 0:
        yield tuple(row if r == size else row[:r])
        place = r - 1
        while place >= 0 and sources[place] == size:
            sources[place] = place + 1
            row.append(row.pop(place))
            place -= 1
        if place >= 0:
            source = sources[place]
            sources[place] = source + 1
            row[place], row[source] = row[source], row[place]


class product(_Generated):
    """Return the Cartesian product of the iterables."""

    __slots__ = ()

    def __init__(self, *iterables: Iterable[Any], repeat: int = 1) -> None:
        if _index(repeat) < 0:
            raise ValueError("repeat argument cannot be negative")
        self._items = _product([tuple(iterable) for iterable in iterables] * repeat)


class combinations(_Generated):
    """Return the subsequences of length r."""

    __slots__ = ()

    def __init__(self, iterable: Iterable[Any], r: int) -> None:
        self._items = _combinations(tuple(iterable), _length(r), 1)


class combinations_with_replacement(_Generated):
    """Return the subsequences of length r in which items may repeat."""

    __slots__ = ()

    def __init__(self, iterable: Iterable[Any], r: int) -> None:
        self._items = _combinations(tuple(iterable), _length(r), 0)


class permutations(_Generated):
    """Return the orderings of r of the items."""

    __slots__ = ()

    def __init__(self, iterable: Iterable[Any], r: int | None = None) -> None:
        row = list(iterable)
        self._items = _permutations(row, len(row) if r is None else _length(r))
