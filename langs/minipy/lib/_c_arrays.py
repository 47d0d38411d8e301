"""`ctypes`' arrays and pointers."""

import sys
from _weakref import ref

import _foreign
from _buffers import as_bytes, index
from _c_data import MISSING, AggregateType, CDataType, _CData, byref, define, is_complete, settle, target_of
from _c_formats import WIDE, read_wide, read_wide_string, type_name, widen
from _foreign import POINTER, U8, U32, Argument, Data, overlay
from _generic_alias import GenericAlias

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def write_text(address: int, size: int, data: bytes, unit: Any) -> None:
    """Stores characters that fit, and a zero of their layout if there is room."""
    _foreign.write(address, data)
    if len(data) + (1 if unit is U8 else WIDE) <= size:
        unit.store(address + len(data), 0)


def _set_raw(array: Any, value: Any) -> None:
    data = as_bytes(value)
    if len(data) > array._b_length_:
        raise ValueError("byte string too long")
    _foreign.write(array._b_address_, data)


def _set_chars(array: Any, value: Any) -> None:
    if not isinstance(value, bytes):
        raise TypeError(f"bytes expected instead of {type_name(value)} instance")
    if len(value) > array._b_length_:
        raise ValueError("byte string too long")
    write_text(array._b_address_, array._b_length_, value, U8)


def _set_wide_chars(array: Any, value: Any) -> None:
    if not isinstance(value, str):
        raise TypeError(f"unicode string expected instead of {type_name(value)} instance")
    if len(value) > array._b_length_ // WIDE:
        raise ValueError("string too long")
    write_text(array._b_address_, array._b_length_, widen(value), U32)


_TEXT_ATTRIBUTES = {
    "c": {
        "raw": property(lambda array: _foreign.read(array._b_address_, array._b_length_), _set_raw),
        "value": property(lambda array: _foreign.read_string(array._b_address_, array._b_length_), _set_chars),
    },
    "u": {
        "value": property(lambda array: read_wide_string(array._b_address_, array._b_length_ // WIDE), _set_wide_chars)
    },
}


def _read_items(item: Any, base: Any, start: int, positions: range) -> Any:
    """A slice of the items from the address `start` on."""
    code, size = item._b_code_, item._b_size_
    if code == "c":
        if positions.step == 1:
            return _foreign.read(start + positions.start, len(positions))
        return bytes([U8.load(start + at) for at in positions])
    if code == "u":
        if positions.step == 1:
            return read_wide(start + positions.start * WIDE, len(positions))
        return "".join([item._b_get_(start + at * WIDE) for at in positions])
    return [item._b_read_(base, start + at * size) for at in positions]


class PyCArrayType(AggregateType):  # type: ignore[misc]
    _b_item_: Any
    _b_count_: int

    def __init__(cls, /, *args: Any, **keywords: Any) -> None:
        super().__init__()
        if cls.__base__ is _CData:
            return
        length, item = getattr(cls, "_length_", MISSING), getattr(cls, "_type_", MISSING)
        if length is MISSING:
            raise AttributeError("class must define a '_length_' attribute")
        if not isinstance(length, int):
            raise TypeError("The '_length_' attribute must be an integer")
        if length < 0:
            raise ValueError("The '_length_' attribute must not be negative")
        if length > sys.maxsize:
            raise OverflowError("The '_length_' attribute is too large")
        if item is MISSING:
            raise AttributeError("class must define a '_type_' attribute")
        if not is_complete(item):
            raise TypeError("_type_ must have storage info")
        size = length * settle(item)
        if size > sys.maxsize:
            raise OverflowError("array too large")
        define(cls, size=size, alignment=item._b_alignment_, item=item, count=int(length), is_final=True)
        define(cls, has_pointers=item._b_has_pointers_, is_address=True)
        define(cls, format=item._b_format_, shape=(length, *item._b_shape_))
        for name, attribute in _TEXT_ATTRIBUTES.get(item._b_code_, {}).items():
            if name not in vars(cls):
                type.__setattr__(cls, name, attribute)

    def _b_parts_(cls) -> list[tuple[int, int, Any]]:
        step, parts = cls._b_item_._b_size_, cls._b_item_._b_parts_()
        count = cls._b_count_ if parts else 0
        return [(nth * step + at, size, layout) for nth in range(count) for at, size, layout in parts]

    def _b_reader_(cls) -> Any:
        return lambda address: overlay(cls, address, cls._b_size_, None)


def _array_of(item: Any, length: int) -> Any:
    """`item * length`, if there is no such class yet. The item's class does not keep it alive."""
    if length < 0:
        raise ValueError(f"Array length must be >= 0, not {length}")
    if length > sys.maxsize:
        raise OverflowError("cannot fit 'int' into an index-sized integer")
    # The class belongs to the module that has multiplied, which is beyond this frame and that of `__mul__`.
    body = {"_type_": item, "_length_": length, "__module__": sys._getframemodulename(2)}
    array, known = PyCArrayType(f"{item.__name__}_Array_{length}", (Array,), body), item._b_arrays_

    def forget(reference: Any) -> None:
        if known.get(length) is reference:
            del known[length]

    known[length] = ref(array, forget)
    return array


CDataType._b_array_of_ = staticmethod(_array_of)


def _item_address(array: Any, key: Any) -> int:
    if type(key) is not int:
        if not hasattr(key, "__index__"):
            raise TypeError("indices must be integers")
        key = index(key)
    cls = type(array)
    if key < 0:
        key += cls._b_count_
    if not 0 <= key < cls._b_count_:
        raise IndexError("invalid index")
    return array._b_address_ + key * cls._b_item_._b_size_


class Array(_CData, metaclass=PyCArrayType):  # type: ignore[misc]
    __slots__ = ()
    __class_getitem__: Any = classmethod(GenericAlias)

    def __init__(self, /, *items: Any, **keywords: Any) -> None:
        if items:
            for position, item in enumerate(items):
                self[position] = item

    def __len__(self) -> int:
        return self._b_count_

    def __getitem__(self, key: Any, /) -> Any:
        cls: Any = type(self)
        if type(key) is slice:
            return _read_items(cls._b_item_, self, self._b_address_, range(cls._b_count_)[key])
        return cls._b_item_._b_read_(self, _item_address(self, key))

    def __setitem__(self, key: Any, value: Any, /) -> None:
        cls: Any = type(self)
        item = cls._b_item_
        if type(key) is not slice:
            item._b_write_(self, _item_address(self, key), value)
            return
        positions = range(cls._b_count_)[key]
        if not hasattr(value, "__len__") or len(value) != len(positions):
            raise ValueError("Can only assign sequence of same size")
        if type(value) is bytes and positions.step == 1 and item._b_code_ in ("c", "b", "B"):
            _foreign.write(self._b_address_ + positions.start, value)
            return
        for nth, position in enumerate(positions):
            item._b_write_(self, self._b_address_ + position * item._b_size_, value[nth])

    def __delitem__(self, key: Any, /) -> None:
        raise TypeError("Array does not support item deletion")

    def _b_argument_(self) -> Any:
        return Argument(POINTER, self._b_address_, self)


class PyCPointerType(CDataType):  # type: ignore[misc]
    _b_item_: Any

    def __init__(cls, /, *args: Any, **keywords: Any) -> None:
        super().__init__()
        if cls.__base__ is _CData:
            return
        define(cls, size=8, alignment=8, has_pointers=True, is_address=True, is_final=True)
        item = getattr(cls, "_type_", MISSING)
        if item is MISSING:
            define(cls, item=None)
        else:
            cls._b_point_to_(item)

    def _b_point_to_(cls, item: Any) -> None:
        if not isinstance(item, type):
            raise TypeError("_type_ must be a type")
        if not is_complete(item):
            raise TypeError(f"{item!r} must have storage info")
        target: Any = item
        shape = f"({','.join(map(str, target._b_shape_))})" if target._b_shape_ else ""
        define(cls, item=target, format=f"&{shape}{target._b_format_}")
        if target._b_pointer_ is None:
            define(target, pointer=cls)

    def set_type(cls, item: Any, /) -> None:
        if cls._b_size_ is None:
            raise TypeError("abstract class")
        cls._b_point_to_(item)
        type.__setattr__(cls, "_type_", item)

    def from_param(cls, value: Any, /) -> Any:
        if value is None:
            return None
        if cls._b_size_ is None or cls._b_item_ is None:
            raise TypeError("abstract class")
        if isinstance(value, cls._b_item_):
            return byref(value)
        if isinstance(value, (Array, _Pointer)) and issubclass(value._b_item_, cls._b_item_):
            return value
        return CDataType.from_param(cls, value)

    def _b_write_(cls, base: Any, address: int, value: Any) -> None:
        if value is None:
            POINTER.store(address, 0)
            base._b_keep_(address, None)
        elif isinstance(value, Array) and value._b_item_ is cls._b_item_:
            POINTER.store(address, value._b_address_)
            base._b_keep_(address, value)
        elif isinstance(value, cls):
            source: Any = value
            POINTER.store(address, POINTER.load(source._b_address_))
            base._b_keep_(address, target_of(source))
        else:
            CDataType._b_write_(cls, base, address, value)


def _pointee(pointer: Any) -> int:
    address = POINTER.load(pointer._b_address_)
    if not address:
        raise ValueError("NULL pointer access")
    return address


def _holder(pointer: Any) -> Any:
    """The base of what is read through a pointer. It outlasts a change of the pointer, where that can be had."""
    target = pointer._b_kept_(pointer._b_address_)
    return target if isinstance(target, _CData) else pointer


def _point_at(pointer: Any, target: Any) -> None:
    item = type(pointer)._b_item_
    if not isinstance(target, item) and not isinstance(target, Data):
        raise TypeError(f"expected {item.__name__} instead of {type_name(target)}")
    POINTER.store(pointer._b_address_, target._b_address_)
    pointer._b_keep_(pointer._b_address_, target)


def _contents(pointer: Any) -> Any:
    item = type(pointer)._b_item_
    return overlay(item, _pointee(pointer), settle(item), _holder(pointer))


def _refuse_deletion(pointer: Any, key: Any = None) -> None:
    raise TypeError("Pointer does not support item deletion")


def _unbounded_range(key: slice) -> range:
    step = 1 if key.step is None else index(key.step)
    if step == 0:
        raise ValueError("slice step cannot be zero")
    if key.start is None and step < 0:
        raise ValueError("slice start is required for step < 0")
    if key.stop is None:
        raise ValueError("slice stop is required")
    return range(0 if key.start is None else key.start, key.stop, step)


class _Pointer(_CData, metaclass=PyCPointerType):  # type: ignore[misc]
    __slots__ = ()
    __class_getitem__: Any = classmethod(GenericAlias)

    def __new__(cls, /, *args: Any, **keywords: Any) -> Any:
        if cls._b_size_ is None or cls._b_item_ is None:
            raise TypeError("Cannot create instance: has no _type_")
        return _foreign.allocate(cls, 8, 8)

    def __init__(self, target: Any = MISSING, /) -> None:
        if target is not MISSING:
            _point_at(self, target)

    contents = property(_contents, _point_at, _refuse_deletion, "the object this pointer points to (read-write)")

    def __bool__(self) -> bool:
        return POINTER.load(self._b_address_) != 0

    def __getitem__(self, key: Any, /) -> Any:
        item = type(self)._b_item_
        if type(key) is not int:
            if type(key) is slice:
                positions = _unbounded_range(key)
                return _read_items(item, _holder(self), _pointee(self) if positions else 0, positions)
            if not hasattr(key, "__index__"):
                raise TypeError("Pointer indices must be integer")
            key = index(key)
        address = _pointee(self) + key * item._b_size_
        return item._b_get_(address) if item._b_is_plain_ else item._b_read_(_holder(self), address)

    def __setitem__(self, key: Any, value: Any, /) -> None:
        item = type(self)._b_item_
        if type(key) is not int:
            if not hasattr(key, "__index__"):
                raise TypeError(f"sequence index must be integer, not '{type_name(key)}'")
            key = index(key)
        item._b_write_(_holder(self) if item._b_has_pointers_ else self, _pointee(self) + key * item._b_size_, value)

    __delitem__ = _refuse_deletion
