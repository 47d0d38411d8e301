"""`bytearray`, kept as a list of small integers, and one-dimensional `memoryview`."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any


def index(value: Any) -> int:
    """`operator.index`, without that module's weight."""
    return range(value).stop


def as_bytes(data: Any) -> bytes:
    """The contents of a bytes-like object."""
    if isinstance(data, bytes):
        return data
    if isinstance(data, bytearray):
        return bytes(data._items)
    if type(data).__name__ in ("memoryview", "array"):
        return bytes(data.tobytes())
    raise TypeError(f"a bytes-like object is required, not {type(data).__name__!r}")


def _unwrap(value: Any) -> Any:
    return as_bytes(value) if isinstance(value, (bytearray, memoryview)) else value


def _byte(value: Any) -> int:
    number = value if type(value) is int else index(value)
    if not 0 <= number < 256:
        raise ValueError("byte must be in range(0, 256)")
    return number


def _items_of(source: Any) -> list[int]:
    if isinstance(source, (str, int)):
        raise TypeError("can assign only bytes, buffers, or iterables of ints in range(0, 256)")
    return list(bytes(_unwrap(source)))


class bytearray:
    __module__ = "builtins"
    __slots__ = ("_items",)
    __hash__: Any = None
    _items: list[int]

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        self = super().__new__(cls)
        self._items = []
        return self

    def __init__(self, source: Any = b"", *args: Any, **kwargs: Any) -> None:
        self._items = list(bytes(_unwrap(source), *args, **kwargs))

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[int]:
        return iter(self._items)

    def __bytes__(self) -> bytes:
        return bytes(self._items)

    def __getitem__(self, key: Any) -> Any:
        try:
            found = self._items[key]
        except IndexError:
            raise IndexError("bytearray index out of range") from None
        return _holding(found) if type(key) is slice else found

    def __setitem__(self, key: Any, value: Any) -> None:
        try:
            self._items[key] = _items_of(value) if type(key) is slice else _byte(value)
        except IndexError:
            raise IndexError("bytearray index out of range") from None

    def __delitem__(self, key: Any) -> None:
        del self._items[key]

    def __add__(self, other: Any) -> Any:
        return _holding(self._items + list(as_bytes(other)))

    def __radd__(self, other: Any) -> Any:
        return other + as_bytes(self) if isinstance(other, bytes) else NotImplemented

    def __iadd__(self, other: Any) -> Any:
        self._items += as_bytes(other)
        return self

    def __mul__(self, count: int) -> Any:
        return _holding(self._items * count)

    __rmul__ = __mul__

    def __imul__(self, count: int) -> Any:
        self._items *= count
        return self

    def __repr__(self) -> str:
        return f"{type(self).__name__}({as_bytes(self)!r})"

    def __reduce__(self) -> Any:
        return type(self), (as_bytes(self),), getattr(self, "__dict__", None)

    def __buffer__(self, flags: int, /) -> Any:
        return memoryview(self)

    def append(self, item: int, /) -> None:
        self._items.append(_byte(item))

    def extend(self, items: Any, /) -> None:
        self._items += _items_of(items)

    def insert(self, position: int, item: int, /) -> None:
        self._items.insert(position, _byte(item))

    def pop(self, position: int = -1, /) -> int:
        if not self._items:
            raise IndexError("pop from empty bytearray")
        return self._items.pop(position)

    def remove(self, item: int, /) -> None:
        if _byte(item) not in self._items:
            raise ValueError("value not found in bytearray")
        self._items.remove(item)

    def reverse(self) -> None:
        self._items.reverse()

    def clear(self) -> None:
        self._items.clear()

    def copy(self) -> Any:
        return self[:]

    def resize(self, size: int, /) -> None:
        if size < 0:
            raise ValueError(f"Can only resize to positive sizes, got {size}")
        self._items[size:] = [0] * (size - len(self._items))

    def join(self, pieces: Any, /) -> Any:
        return bytearray(as_bytes(self).join(map(_unwrap, pieces)))

    @classmethod
    def fromhex(cls, text: str, /) -> Any:
        return cls(bytes.fromhex(text))

    maketrans = staticmethod(bytes.maketrans)


def _holding(items: Any) -> bytearray:
    result: bytearray = object.__new__(bytearray)
    result._items = items
    return result


def _rewrap(result: Any) -> Any:
    if isinstance(result, (list, tuple)):
        return type(result)(map(_rewrap, result))
    return _holding(list(result)) if isinstance(result, bytes) else result


def _borrow(name: str) -> Callable[..., Any]:
    """A method of `bytes`, applied to a copy."""

    def method(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return _rewrap(getattr(bytes, name)(as_bytes(self), *map(_unwrap, args), **kwargs))

    method.__name__ = name
    return method


for _name in [*vars(bytes), "__ne__"]:
    if _name not in vars(bytearray) and (_name[0] != "_" or _name[2:-2] in ("eq", "ne", "lt", "le", "gt", "ge", "mod", "contains")):
        setattr(bytearray, _name, _borrow(_name))


class memoryview:
    """A view is its object and the range of positions that it shows. It does not lock the object's size."""

    __module__ = "builtins"
    __class_getitem__: Any = classmethod(lambda cls, item: type(list[int])(cls, item))  # type: ignore[misc]
    ndim = 1

    def __init__(self, source: Any) -> None:
        if isinstance(source, memoryview):
            vars(self).update(vars(source))
            return
        if not isinstance(source, (bytes, bytearray)) and not hasattr(type(source), "typecode"):
            raise TypeError(f"memoryview: a bytes-like object is required, not {type(source).__name__!r}")
        self.obj, self._range, self.readonly = source, range(len(source)), isinstance(source, bytes)
        self.format, self.itemsize = getattr(source, "typecode", "B"), getattr(source, "itemsize", 1)

    def _slice(self, key: Any = slice(None)) -> slice:
        if self.obj is None:
            raise ValueError("operation forbidden on released memoryview object")
        positions = self._range[key]
        return slice(positions.start, None if positions.stop < 0 else positions.stop, positions.step) if positions else slice(0)

    def _position(self, key: Any) -> int:
        if not -len(self) <= index(key) < len(self):
            raise IndexError("index out of bounds on dimension 1")
        return self._range[index(key)]

    def __len__(self) -> int:
        self._slice()
        return len(self._range)

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, slice):
            position = self._position(key)
            return self.obj[position]
        view = memoryview(self)
        view._range = self._range[key]
        return view

    def __setitem__(self, key: Any, value: Any) -> None:
        if self.readonly:
            raise TypeError("cannot modify read-only memory")
        if not isinstance(key, slice):
            self.obj[self._position(key)] = value
            return
        source = memoryview(value)
        if (len(source), source.format) != (len(self._range[key]), self.format):
            raise ValueError("memoryview assignment: lvalue and rvalue have different structures")
        self.obj[self._slice(key)] = source.obj[source._slice()]

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __eq__(self, other: object) -> Any:
        is_buffer = isinstance(other, (bytes, bytearray, memoryview))
        return self.tolist() == memoryview(other).tolist() if is_buffer else NotImplemented

    def __hash__(self) -> int:
        if not self.readonly:
            raise ValueError("cannot hash writable memoryview object")
        return hash(self.tobytes())

    def __enter__(self) -> Any:
        return self

    def release(self, *details: object) -> None:
        self.obj = None

    __exit__ = release

    def __buffer__(self, flags: int, /) -> Any:
        return memoryview(self)

    def tobytes(self, order: str = "C") -> bytes:
        key = self._slice()
        return as_bytes(self.obj[key])

    __bytes__ = tobytes

    def tolist(self) -> list[Any]:
        key = self._slice()
        return list(self.obj[key])

    def hex(self, *args: Any) -> str:
        return self.tobytes().hex(*args)

    def toreadonly(self) -> Any:
        view = memoryview(self)
        view.readonly = True
        return view

    def cast(self, format: str) -> Any:
        """A view in another format is a read-only copy, so that a write which would be lost is refused."""
        if format == self.format:
            return memoryview(self)
        if format == "B":
            return memoryview(self.tobytes())
        if len(format) != 1 or format not in "bhHiIlLqQfd":
            raise NotImplementedError(f"minipy cannot cast a memoryview to the format {format!r}")
        items = __import__("array").array(format)
        if self.nbytes % items.itemsize:
            raise TypeError("memoryview: length is not a multiple of itemsize")
        items.frombytes(self.tobytes())
        return memoryview(items).toreadonly()

    nbytes = property(lambda self: len(self) * self.itemsize)
    shape = property(lambda self: (len(self),))
    strides = property(lambda self: (self._range.step * self.itemsize,))
    contiguous = c_contiguous = f_contiguous = property(lambda self: self._range.step == 1)
