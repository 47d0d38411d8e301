"""Arrays of numbers or characters of one C type.

The items are in a list, which minipy keeps unboxed, and become bytes only on request.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any, Self

typecodes = "bBuwhHiIlLqQfd"

SIZES = dict(zip(typecodes, (1, 1, 4, 4, 2, 2, 4, 4, 8, 8, 8, 8, 4, 8)))
CHARACTER_CODEC = "utf-32-le" if sys.byteorder == "little" else "utf-32-be"
LARGEST_SINGLE = 2.0**128 - 2.0**103


def _pack(code: str, items: list[Any]) -> bytes:
    if code in "uw":
        return "".join(items).encode(CHARACTER_CODEC, "surrogatepass")
    import _struct

    return _struct.pack(f"{len(items)}{code}", *items)


def _unpack(code: str, data: bytes) -> list[Any]:
    if code in "uw":
        return list(data.decode(CHARACTER_CODEC, "surrogatepass"))
    import _struct

    return list(_struct.unpack(f"{len(data) // SIZES[code]}{code}", data))


class array:
    """A mutable sequence whose items all have the C type that `typecode` names."""

    # Ints from `_low` up to `_high` fit as they are. For other types that range is empty.
    __slots__ = ("__weakref__", "_code", "_high", "_is_double", "_items", "_low")
    __hash__ = None  # type: ignore[assignment]
    _code: str
    _high: int
    _is_double: bool
    _items: list[Any]
    _low: int

    def __new__(cls, typecode: Any, initializer: Any = (), /, **kwargs: Any) -> Self:
        if kwargs and cls.__init__ is object.__init__:
            raise TypeError("array.array() takes no keyword arguments")
        if not isinstance(typecode, str) or len(typecode) != 1:
            raise TypeError(f"array() argument 1 must be a unicode character, not {type(typecode).__name__}")
        if typecode not in SIZES:
            raise ValueError("bad typecode (must be b, B, u, w, h, H, i, I, l, L, q, Q, f or d)")
        self = object.__new__(cls)
        span = 0 if typecode in "uwfd" else 1 << 8 * SIZES[typecode]
        self._items = []
        self._is_double = typecode == "d"
        self._low = -span // 2 if typecode.islower() else 0
        self._high = self._low + span
        self._code = typecode
        if isinstance(initializer, str) and typecode not in "uw":
            raise TypeError(f"cannot use a str to initialize an array with typecode '{typecode}'")
        if isinstance(initializer, (bytes, bytearray)):
            array.frombytes(self, initializer)
        else:
            self._items = [self._fitted(item) for item in initializer]
        return self

    def __class_getitem__(cls, item: Any) -> Any:
        return type(list[int])(cls, item)  # type: ignore[misc]

    def _fitted(self, item: Any) -> Any:
        if type(item) is float and self._is_double:
            return item
        if type(item) is int and self._low <= item < self._high:
            return item
        code = self._code
        if code in "uw":
            if not isinstance(item, str) or len(item) != 1:
                raise TypeError(f"array item must be a unicode character, not {type(item).__name__}")
            return item
        if code in "fd":
            if not hasattr(type(item), "__float__") and not hasattr(type(item), "__index__"):
                raise TypeError(f"must be real number, not {type(item).__name__}")
            number = float(item)
            if code == "d":
                return number
            return number * float("inf") if abs(number) >= LARGEST_SINGLE else _unpack("f", _pack("f", [number]))[0]
        whole = range(item).stop
        if not self._low <= whole < self._high:
            side = "less than minimum" if whole < self._low else "greater than maximum"
            raise OverflowError(f"{'un' * code.isupper()}signed integer is {side}")
        return whole

    def _holding(self, items: list[Any]) -> array:
        result = array(self._code)
        result._items = items
        return result

    def _items_of(self, other: Any, complaint: str) -> list[Any]:
        if not isinstance(other, array):
            raise TypeError(complaint.format(type(other).__name__))
        if other._code != self._code:
            raise TypeError("bad argument type for built-in operation")
        return other._items

    @property
    def typecode(self) -> str:
        return self._code

    @property
    def itemsize(self) -> int:
        return SIZES[self._code]

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items)

    def __contains__(self, value: Any) -> bool:
        return value in self._items

    def __getitem__(self, key: Any) -> Any:
        if type(key) is slice:
            return self._holding(self._items[key])
        try:
            return self._items[key]
        except IndexError:
            pass
        raise IndexError("array index out of range")

    def __setitem__(self, key: Any, value: Any) -> None:
        if type(key) is slice:
            self._items[key] = self._items_of(value, 'can only assign array (not "{}") to array slice')
            return
        item = self._fitted(value)
        try:
            self._items[key] = item
        except IndexError:
            raise IndexError("array assignment index out of range") from None

    def __delitem__(self, key: Any) -> None:
        del self._items[key]

    def append(self, value: Any, /) -> None:
        self._items.append(self._fitted(value))

    def extend(self, iterable: Iterable[Any], /) -> None:
        if not isinstance(iterable, array):
            self._items.extend(map(self._fitted, iterable))
        elif iterable._code == self._code:
            self._items.extend(iterable._items)
        else:
            raise TypeError("can only extend with array of same kind")

    def insert(self, index: int, value: Any, /) -> None:
        self._items.insert(index, self._fitted(value))

    def pop(self, index: int = -1, /) -> Any:
        if not self._items:
            raise IndexError("pop from empty array")
        return self._items.pop(index)

    def index(self, value: Any, start: int = 0, stop: int = sys.maxsize, /) -> int:
        try:
            return self._items.index(value, start, stop)
        except ValueError:
            raise ValueError("array.index(x): x not in array") from None

    def remove(self, value: Any, /) -> None:
        if value not in self._items:
            raise ValueError("array.remove(x): x not in array")
        self._items.remove(value)

    def count(self, value: Any, /) -> int:
        return self._items.count(value)

    def reverse(self) -> None:
        self._items.reverse()

    def clear(self) -> None:
        self._items.clear()

    def byteswap(self) -> None:
        self._items[:] = _unpack(self._code, array.tobytes(self)[::-1])[::-1]

    def buffer_info(self) -> tuple[int, int]:
        raise NotImplementedError("minipy's arrays have no address, so buffer_info() is not supported")

    def tolist(self) -> list[Any]:
        return self._items.copy()

    def fromlist(self, items: Any, /) -> None:
        if not isinstance(items, list):
            raise TypeError("arg must be list")
        self._items += [self._fitted(item) for item in items]

    def tobytes(self) -> bytes:
        return _pack(self._code, self._items)

    def frombytes(self, buffer: Any, /) -> None:
        data = buffer if type(buffer) is bytes else bytes(memoryview(buffer))
        if len(data) % SIZES[self._code]:
            raise ValueError("bytes length not a multiple of item size")
        self._items += _unpack(self._code, data)

    def tofile(self, file: Any, /) -> None:
        file.write(array.tobytes(self))

    def fromfile(self, file: Any, count: int, /) -> None:
        if count < 0:
            raise ValueError("negative count")
        data = file.read(count * SIZES[self._code])
        array.frombytes(self, data)
        if len(data) < count * SIZES[self._code]:
            raise EOFError("read() didn't return enough bytes")

    def tounicode(self) -> str:
        if self._code not in "uw":
            raise ValueError("tounicode() may only be called on unicode type arrays ('u' or 'w')")
        return "".join(self._items)

    def fromunicode(self, text: str, /) -> None:
        if self._code not in "uw":
            raise ValueError("fromunicode() may only be called on unicode type arrays ('u' or 'w')")
        self._items.extend(str.__iter__(text))

    def __buffer__(self, flags: int, /) -> Any:
        return memoryview(self)

    def __add__(self, other: Any) -> array:
        return self._holding(self._items + self._items_of(other, 'can only append array (not "{}") to array'))

    def __iadd__(self, other: Any) -> Self:
        self._items += self._items_of(other, 'can only extend array with array (not "{}")')
        return self

    def __mul__(self, times: int) -> array:
        return self._holding(self._items * times)

    __rmul__ = __mul__

    def __imul__(self, times: int) -> Self:
        self._items *= times
        return self

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, array):
            return NotImplemented
        # Unlike a list, an array does not take a NaN to equal itself.
        return len(self._items) == len(other._items) and all(a == b for a, b in zip(self._items, other._items))

    def __lt__(self, other: Any) -> bool:
        return self._items < other._items if isinstance(other, array) else NotImplemented

    def __le__(self, other: Any) -> bool:
        return self._items <= other._items if isinstance(other, array) else NotImplemented

    def __gt__(self, other: Any) -> bool:
        return self._items > other._items if isinstance(other, array) else NotImplemented

    def __ge__(self, other: Any) -> bool:
        return self._items >= other._items if isinstance(other, array) else NotImplemented

    def __copy__(self) -> array:
        return self._holding(self._items.copy())

    def __deepcopy__(self, memo: Any, /) -> array:
        return array.__copy__(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), self._code, self._items), getattr(self, "__dict__", None)

    def __repr__(self) -> str:
        items = "".join(self._items) if self._code in "uw" else self._items
        return f"{type(self).__name__}({self._code!r}{f', {items!r}' if items else ''})"


def _rebuild(cls: type[array], code: str, items: list[Any]) -> array:
    return array.__new__(cls, code, items)


ArrayType = array
