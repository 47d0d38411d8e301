"""What all of `ctypes`' types and instances share.

Each class has its own copy of the facts below, as attributes named `_b_…_`, which are constants in a trace.

| Attribute | Holds |
|---|---|
| `_b_size_`, `_b_alignment_` | In bytes. The size of an abstract class is None |
| `_b_code_` | The `_type_` of a simple type, or else the empty string |
| `_b_is_plain_` | Whether reading one gives a Python value, by `_b_get_`, and not an instance |
| `_b_has_pointers_` | Whether an instance may need other objects kept alive |
| `_b_is_address_` | Whether an instance may be passed as a `void *` |
| `_b_is_final_` | Whether it is too late to give it fields |
| `_b_format_`, `_b_shape_` | How a buffer describes it |
"""

import sys

import _foreign
from _buffers import index
from _c_formats import type_name
from _foreign import POINTER, Argument, Data, allocate, overlay

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MISSING: Any = object()


def define(cls: Any, **facts: Any) -> None:
    """Sets a class's `_b_…_` attributes, past any `__setattr__` of its metaclass."""
    for name, value in facts.items():
        type.__setattr__(cls, f"_b_{name}_", value)


def is_complete(cls: Any) -> bool:
    return isinstance(cls, CDataType) and cls._b_size_ is not None


def settle(cls: Any) -> int:
    """The size of a class that is about to have an instance."""
    if not cls._b_is_final_:
        if cls._b_size_ is None:
            raise TypeError("abstract class")
        define(cls, is_final=True)
    return cls._b_size_


def target_of(data: Any) -> Any:
    """What keeps alive the memory that an instance points to."""
    target = data._b_kept_(data._b_address_)
    return data if target is None else target


def find_symbol(library: Any, name: str | bytes, error: type[Exception]) -> int:
    handle = library._handle
    if not isinstance(handle, int):
        raise TypeError("the _handle attribute of the DLL object must be an integer")
    encoded = name.encode() if isinstance(name, str) else name
    try:
        return _foreign.symbol(handle, encoded)
    except OSError as failure:
        reason = str(failure)
    if encoded.startswith((b"Py", b"_Py")):
        reason = f"minipy does not support the C API's {encoded.decode(errors='replace')}"
    raise error(reason)


def _check_room(view: memoryview, offset: int, size: int) -> None:
    if offset < 0:
        raise ValueError("offset cannot be negative")
    if size > view.nbytes - offset:
        raise ValueError(f"Buffer size too small ({view.nbytes} instead of at least {size + offset} bytes)")


class CDataType(type):
    _b_size_: Any
    _b_alignment_: int
    _b_is_plain_: bool
    _b_has_pointers_: bool
    _b_get_: Any
    _b_arrays_: Any
    _b_pointer_: Any
    _b_array_of_: Any

    def __init__(cls, /, *args: Any, **keywords: Any) -> None:
        define(cls, size=None, alignment=0, code="", is_plain=False, has_pointers=False, is_final=False)
        define(cls, is_address=False, format="B", shape=(), pointer=None, arrays={})

    @property
    def __pointer_type__(cls) -> Any:
        if cls._b_pointer_ is None:
            raise AttributeError(f"{cls!r} has no attribute '__pointer_type__'")
        return cls._b_pointer_

    @__pointer_type__.setter
    def __pointer_type__(cls, pointer: Any) -> None:
        define(cls, pointer=pointer)

    @__pointer_type__.deleter
    def __pointer_type__(cls) -> None:
        define(cls, pointer=None)

    def __mul__(cls, length: int) -> Any:
        if type(length) is not int:
            if not hasattr(length, "__index__"):
                raise TypeError(f"can't multiply sequence by non-int of type '{type_name(length)}'")
            length = index(length)
        known = cls._b_arrays_.get(length)
        array = None if known is None else known()
        return CDataType._b_array_of_(cls, length) if array is None else array

    __rmul__ = __mul__

    def from_address(cls, address: int, /) -> Any:
        if not isinstance(address, int):
            raise TypeError("integer expected")
        return overlay(cls, address, settle(cls), None)

    def from_buffer(cls, source: Any, offset: int = 0, /) -> Any:
        size, view = settle(cls), memoryview(source)
        if view.readonly:
            raise TypeError("underlying buffer is not writable")
        if not view.c_contiguous:
            raise TypeError("underlying buffer is not C contiguous")
        _check_room(view, offset, size)
        return overlay(cls, _foreign.address_of_view(view) + offset, size, view)

    def from_buffer_copy(cls, source: Any, offset: int = 0, /) -> Any:
        size = settle(cls)
        if type(source) is bytes and 0 <= offset <= len(source) - size:
            copy = allocate(cls, size, cls._b_alignment_)
            _foreign.write(copy._b_address_, source[offset : offset + size])
            return copy
        if not hasattr(source, "__buffer__"):
            raise TypeError(f"a bytes-like object is required, not '{type_name(source)}'")
        with memoryview(source) as view:
            if not view.c_contiguous:
                raise BufferError("memoryview: underlying buffer is not C-contiguous")
            _check_room(view, offset, size)
            copy = allocate(cls, size, cls._b_alignment_)
            _foreign.copy(copy._b_address_, _foreign.address_of_view(view) + offset, size)
        return copy

    def in_dll(cls, library: Any, name: str, /) -> Any:
        return overlay(cls, find_symbol(library, name, ValueError), settle(cls), None)

    def from_param(cls, value: Any, /) -> Any:
        if isinstance(value, cls):
            return value
        if type(value) is Argument:
            item = getattr(cls, "_type_", None)
            if isinstance(item, CDataType) and isinstance(value._obj, item):
                return value
            raise TypeError(f"expected {cls.__name__} instance instead of pointer to {type_name(value._obj)}")
        stand_in = getattr(value, "_as_parameter_", MISSING)
        if stand_in is MISSING:
            raise TypeError(f"expected {cls.__name__} instance instead of {type_name(value)}")
        return CDataType.from_param(cls, stand_in)

    def _b_read_(cls, base: Any, address: int) -> Any:
        """What a field or an item of this type gives."""
        if cls._b_is_plain_:
            return cls._b_get_(address)
        return overlay(cls, address, settle(cls), base)

    def _b_write_(cls, base: Any, address: int, value: Any) -> None:
        """Assigns to a field or an item of this type."""
        if not isinstance(value, Data):
            if not isinstance(value, tuple):
                raise TypeError(f"expected {cls.__name__} instance, got {type_name(value)}")
            try:
                value = cls(*value)
            except Exception as error:  # noqa: BLE001
                raise RuntimeError(f"({cls.__name__}) {type_name(error)}: {error}") from None
        if not isinstance(value, cls):
            raise TypeError(f"incompatible types, {type_name(value)} instance instead of {cls.__name__} instance")
        source: Any = value
        if cls._b_has_pointers_:
            cls._b_share_targets_(base, address, source)
        _foreign.copy(address, source._b_address_, min(cls._b_size_, source._b_length_))

    def _b_share_targets_(cls, base: Any, address: int, source: Any) -> None:
        """Makes the copy of `source` at `address` keep alive what `source` does."""
        base._b_keep_(address, target_of(source))

    def _b_passed_as_(cls) -> Any:
        """Its `Layout` in a call."""
        return POINTER

    def _b_parts_(cls) -> list[tuple[int, int, Any]]:
        """The offset, size and layout of each number in it."""
        return [(0, 8, POINTER)]

    def _b_is_scalar_(cls) -> bool:
        """Whether a call has it as a number, and not by the address of its bytes."""
        return True

    def _b_reader_(cls) -> Any:
        """What makes the guest's value of one that C passes, or None if that needs nothing."""
        size, alignment, layout = settle(cls), cls._b_alignment_, cls._b_passed_as_()

        def from_number(number: Any) -> Any:
            made = allocate(cls, size, alignment)
            layout.store(made._b_address_, number)
            return made

        def from_address(address: int) -> Any:
            made = allocate(cls, size, alignment)
            _foreign.copy(made._b_address_, address, size)
            return made

        return from_number if cls._b_is_scalar_() else from_address


class AggregateType(CDataType):
    """The metaclass of those types that may hold many pointers."""

    def _b_share_targets_(cls, base: Any, address: int, source: Any) -> None:
        # The source keeps whatever is not found below. No pointer has this key.
        base._b_keep_(~address, source)
        for offset in range(0, cls._b_size_, min(8, cls._b_alignment_)):
            target = source._b_kept_(source._b_address_ + offset)
            if target is not None:
                base._b_keep_(address + offset, target)


class _CData(Data):  # type: ignore[misc]
    __slots__ = ()

    def __new__(cls, /, *args: Any, **keywords: Any) -> Any:
        return allocate(cls, settle(cls), cls._b_alignment_)

    def __hash__(self) -> int:
        raise TypeError("unhashable type")

    def __ctypes_from_outparam__(self) -> Any:
        return self

    def _b_argument_(self) -> Any:
        """How it is passed to C. This suits any pointer."""
        return Argument(POINTER, POINTER.load(self._b_address_), target_of(self))

    @property
    def _objects(self) -> Any:
        if self._b_base_ is not None:
            return None
        targets = {0: self._b_kept_(self._b_address_)}
        targets.update({address - self._b_address_: it for address, it in (self._b_targets_ or {}).items()})
        shown = {f"{at:x}": it._obj if type(it) is Argument else it for at, it in targets.items() if it is not None}
        return shown.get("0") if type(self)._b_code_ else shown or None

    def __buffer__(self, flags: int, /) -> memoryview:
        cls: Any = type(self)
        if cls._b_format_ in _VIEW_FORMATS and self._b_length_ == cls._b_size_:
            return _foreign.view_at(self, self._b_address_, cls._b_format_, cls._b_shape_, False)
        return _foreign.view_at(self, self._b_address_, "B", (self._b_length_,), False)

    def __reduce__(self) -> Any:
        if self._b_has_pointers_:
            raise ValueError("ctypes objects containing pointers cannot be pickled")
        state = (self.__dict__, _foreign.read(self._b_address_, self._b_length_))
        return sys.modules["_ctypes"]._unpickle, (type(self), state)

    def __setstate__(self, attributes: dict[str, Any], data: bytes, /) -> None:
        _foreign.write(self._b_address_, data[: self._b_length_])
        self.__dict__.update(attributes)


# The formats whose items a `memoryview` can have. Any other instance is seen as its bytes.
_VIEW_FORMATS = frozenset(["<" + code for code in "bBhHiIqQfd?cuP"])


def sizeof(subject: Any, /) -> int:
    if isinstance(subject, Data):
        return subject._b_length_
    if not is_complete(subject):
        raise TypeError("this type has no size")
    return subject._b_size_


def alignment(subject: Any, /) -> int:
    if not isinstance(subject, Data) and not is_complete(subject):
        raise TypeError("no alignment info")
    return subject._b_alignment_


def addressof(data: Any, /) -> int:
    if not isinstance(data, Data):
        raise TypeError(f"addressof() argument must be _ctypes._CData, not {type_name(data)}")
    return data._b_address_


def byref(data: Any, offset: int = 0, /) -> Any:
    if not isinstance(data, Data):
        raise TypeError(f"byref() argument 1 must be _ctypes._CData, not {type_name(data)}")
    return Argument(POINTER, data._b_address_ + index(offset), data)


def resize(data: Any, size: int, /) -> None:
    if not isinstance(data, Data):
        raise TypeError(f"resize() argument 1 must be _ctypes._CData, not {type_name(data)}")
    if size < data._b_size_:
        raise ValueError(f"minimum size is {data._b_size_}")
    if not data._b_needsfree_:
        raise ValueError("Memory cannot be resized because this object doesn't own it")
    _foreign.resize(data, size, data._b_alignment_)


def buffer_info(subject: Any, /) -> tuple[str, int, tuple[int, ...]]:
    if not isinstance(subject, Data) and not is_complete(subject):
        raise TypeError("not a ctypes type or object")
    return subject._b_format_, len(subject._b_shape_), subject._b_shape_
