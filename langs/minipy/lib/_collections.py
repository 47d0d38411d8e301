"""deque, defaultdict and OrderedDict."""

import sys
from reprlib import recursive_repr

from _ordered import OrderedDict  # noqa: F401 (it is this module's to export)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

MIN_RING = 8


def _index(value: Any) -> int:
    if not hasattr(type(value), "__index__"):
        raise TypeError(f"sequence index must be integer, not '{type(value).__name__}'")
    return int(value.__index__())


class _deque_iterator:
    __slots__ = ("_deque", "_position", "_remaining", "_state")
    _step = 1

    def __init__(self, items: deque, skipped: int = 0) -> None:
        self._deque = items
        self._state = items._state
        self._remaining = max(items._size - skipped, 0)
        self._position = skipped if self._step > 0 else self._remaining - 1

    def __iter__(self) -> _deque_iterator:
        return self

    def __next__(self) -> Any:
        items = self._deque
        if items._state != self._state:
            self._remaining = 0
            raise RuntimeError("deque mutated during iteration")
        if self._remaining == 0:
            raise StopIteration
        position = self._position
        self._position = position + self._step
        self._remaining -= 1
        ring = items._ring
        return ring[(items._head + position) & (len(ring) - 1)]

    def __length_hint__(self) -> int:
        return self._remaining

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._deque, self._deque._size - self._remaining)


class _deque_reverse_iterator(_deque_iterator):
    __slots__ = ()
    _step = -1


class deque:
    """A list-like sequence optimized for data accesses near its endpoints."""

    __module__ = "collections"
    # The ring's length is a power of two. `_state` counts the changes that an iterator must notice.
    __slots__ = ("__weakref__", "_head", "_limit", "_ring", "_size", "_state")
    __hash__ = None  # type: ignore[assignment]
    _head: int
    _limit: int
    _ring: list[Any]
    _size: int
    _state: int

    def __new__(cls, /, *args: Any, **kwargs: Any) -> Any:
        self = object.__new__(cls)
        self._ring = [None] * MIN_RING
        self._head = self._size = self._state = 0
        self._limit = -1
        return self

    def __init__(self, iterable: Iterable[Any] = (), maxlen: int | None = None) -> None:
        if maxlen is not None:
            if not isinstance(maxlen, int):
                raise TypeError("an integer is required")
            if maxlen < 0:
                raise ValueError("maxlen must be non-negative")
        self._limit = -1 if maxlen is None else maxlen
        if self._size:
            self._fill([])
        deque.extend(self, iterable)

    def __class_getitem__(cls, item: Any) -> Any:
        return type(list[int])(cls, item)  # type: ignore[misc]

    @property
    def maxlen(self) -> int | None:
        return None if self._limit < 0 else self._limit

    def _items(self) -> list[Any]:
        ring, end = self._ring, self._head + self._size
        return ring[self._head : end] + ring[: max(end - len(ring), 0)]

    def _fill(self, items: list[Any]) -> None:
        """Takes over the list, and leaves room for at least one more item."""
        size = len(items)
        items += [None] * (max(1 << size.bit_length(), MIN_RING) - size)
        self._ring, self._head, self._size = items, 0, size
        self._state += 1

    def _slot(self, index: Any) -> int:
        position = index if type(index) is int else _index(index)
        if position < 0:
            position += self._size
        if not 0 <= position < self._size:
            raise IndexError("deque index out of range")
        return (self._head + position) & (len(self._ring) - 1)

    def append(self, item: Any, /) -> None:
        if self._size == len(self._ring):
            self._fill(self._items())
        ring, size = self._ring, self._size
        ring[(self._head + size) & (len(ring) - 1)] = item
        self._size = size + 1
        self._state += 1
        if size == self._limit:
            deque.popleft(self)

    def appendleft(self, item: Any, /) -> None:
        if self._size == len(self._ring):
            self._fill(self._items())
        ring, size = self._ring, self._size
        self._head = head = (self._head - 1) & (len(ring) - 1)
        ring[head] = item
        self._size = size + 1
        self._state += 1
        if size == self._limit:
            deque.pop(self)

    def pop(self) -> Any:
        if self._size == 0:
            raise IndexError("pop from an empty deque")
        ring = self._ring
        self._size -= 1
        self._state += 1
        slot = (self._head + self._size) & (len(ring) - 1)
        item, ring[slot] = ring[slot], None
        return item

    def popleft(self) -> Any:
        if self._size == 0:
            raise IndexError("pop from an empty deque")
        ring, head = self._ring, self._head
        self._size -= 1
        self._state += 1
        self._head = (head + 1) & (len(ring) - 1)
        item, ring[head] = ring[head], None
        return item

    def extend(self, iterable: Iterable[Any], /) -> None:
        for item in self._items() if iterable is self else iterable:
            deque.append(self, item)

    def extendleft(self, iterable: Iterable[Any], /) -> None:
        for item in self._items() if iterable is self else iterable:
            deque.appendleft(self, item)

    def clear(self) -> None:
        self._fill([])

    def copy(self) -> Any:
        return type(self)(self) if self._limit < 0 else type(self)(self, self._limit)

    __copy__ = copy

    def count(self, value: Any, /) -> int:
        return sum(1 for item in _deque_iterator(self) if item is value or item == value)

    def index(self, value: Any, start: int = 0, stop: int = sys.maxsize, /) -> int:
        wanted = range(self._size)[start:stop]
        for item, position in zip(_deque_iterator(self, wanted.start), wanted):
            if item is value or item == value:
                return position
        raise ValueError("deque.index(x): x not in deque")

    def insert(self, index: int, item: Any, /) -> None:
        if self._size == self._limit:
            raise IndexError("deque already at its maximum size")
        items = self._items()
        items.insert(index, item)
        self._fill(items)

    def remove(self, value: Any, /) -> None:
        state = self._state
        for position, item in enumerate(_deque_iterator(self)):
            matches = item is value or item == value
            if self._state != state:
                raise IndexError("deque mutated during iteration")
            if matches:
                deque.__delitem__(self, position)
                return
        raise ValueError("deque.remove(x): x not in deque")

    def reverse(self) -> None:
        self._fill(self._items()[::-1])

    def rotate(self, n: int = 1, /) -> None:
        size = self._size
        steps = range(n).stop % max(size, 1)
        if min(steps, size - steps) > max(size // 8, MIN_RING):
            items = self._items()
            self._fill(items[-steps:] + items[:-steps])
        elif steps <= size // 2:
            for _ in range(steps):
                deque.appendleft(self, deque.pop(self))
        else:
            for _ in range(size - steps):
                deque.append(self, deque.popleft(self))

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Any]:
        return _deque_iterator(self)

    def __reversed__(self) -> Iterator[Any]:
        return _deque_reverse_iterator(self)

    def __contains__(self, value: Any) -> bool:
        return value in _deque_iterator(self)

    def __getitem__(self, index: int) -> Any:
        slot = self._slot(index)
        return self._ring[slot]

    def __setitem__(self, index: int, item: Any) -> None:
        slot = self._slot(index)
        self._ring[slot] = item

    def __delitem__(self, index: int) -> None:
        position = (self._slot(index) - self._head) & (len(self._ring) - 1)
        deque.rotate(self, -position)
        deque.popleft(self)
        deque.rotate(self, position)

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, deque):
            raise TypeError(f'can only concatenate deque (not "{type(other).__name__}") to deque')
        return deque.__iadd__(deque.copy(self), other)

    def __iadd__(self, other: Iterable[Any]) -> Any:  # type: ignore[misc]
        deque.extend(self, other)
        return self

    def __mul__(self, times: int) -> Any:
        return deque.__imul__(deque.copy(self), times)

    __rmul__ = __mul__

    def __imul__(self, times: int) -> Any:
        if self._limit < 0:
            self._fill(self._items() * times)
        elif self._limit > 0:
            self._fill((self._items() * min(times, self._limit))[-self._limit :])
        return self

    def __eq__(self, other: object) -> bool:
        return self._items() == other._items() if isinstance(other, deque) else NotImplemented

    def __lt__(self, other: Any) -> bool:
        return self._items() < other._items() if isinstance(other, deque) else NotImplemented

    def __le__(self, other: Any) -> bool:
        return self._items() <= other._items() if isinstance(other, deque) else NotImplemented

    def __gt__(self, other: Any) -> bool:
        return self._items() > other._items() if isinstance(other, deque) else NotImplemented

    def __ge__(self, other: Any) -> bool:
        return self._items() >= other._items() if isinstance(other, deque) else NotImplemented

    def __getstate__(self) -> Any:
        """What a subclass adds. The items are no part of it."""
        state: Any = object.__getstate__(self)
        attributes, members = state
        members = {name: value for name, value in members.items() if name not in deque.__slots__}
        return (attributes, members) if members else attributes

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = () if self._limit < 0 else ((), self._limit)
        return type(self), arguments, self.__getstate__(), iter(self)

    @recursive_repr("[...]")
    def __repr__(self) -> str:
        limit = "" if self._limit < 0 else f", maxlen={self._limit}"
        return f"{type(self).__name__}({list(self)!r}{limit})"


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
