"""`ctypes`' structures and unions. The library's `ctypes._layout` decides where their fields lie."""

import sys

import _foreign
from _c_arrays import Array, write_text
from _c_data import AggregateType, _CData, define, is_complete, settle
from _c_formats import UNSIGNED, WIDE, read_wide_string, type_name, widen
from _foreign import F32, F64, LONG_DOUBLE, U8, U32, U64, Argument, Layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# How a field is read and written.
_WHOLE, _BITS, _CHARS, _WIDE_CHARS = range(4)
# No larger structure is passed in registers, so only its size and alignment matter.
_MOST_IN_REGISTERS = 64
_MOST_PASSED = 128 << 10


def _fill(field: CField, **attributes: Any) -> None:
    for name, value in attributes.items():
        object.__setattr__(field, name, value)


class CField:
    _sort: int
    name: str
    type: Any
    offset: int
    byte_size: int
    is_bitfield: bool
    bit_size: int
    bit_offset: int
    is_anonymous: bool

    def __init__(
        self,
        *,
        name: str,
        type: Any,
        byte_size: int,
        byte_offset: int,
        index: int,
        _internal_use: bool,
        bit_size: int | None = None,
        bit_offset: int | None = None,
    ) -> None:
        if not _internal_use:
            raise TypeError("cannot create ctypes.CField object")
        if not isinstance(name, str):
            raise TypeError(f"CField() argument 'name' must be str, not {type_name(name)}")
        if not is_complete(type):
            raise TypeError(f"type of field {name!r} must be a C type")
        if bit_size is not None:
            if not type._b_code_ or type._b_code_ not in "bBhHiIlLqQ?":
                raise TypeError(f"bit fields not allowed for type {type.__name__}")
            # As in CPython, a `c_bool` uses its whole byte whatever its width.
            sort = _WHOLE if type._b_code_ == "?" else _BITS
        elif issubclass(type, Array):
            sort = {"c": _CHARS, "u": _WIDE_CHARS}.get(type._b_item_._b_code_, _WHOLE)
        else:
            sort = _WHOLE
        _fill(self, _sort=sort, name=name, type=type, offset=byte_offset, byte_size=byte_size, is_anonymous=False)
        _fill(self, is_bitfield=bit_size is not None, bit_size=bit_size or 8 * byte_size, bit_offset=bit_offset or 0)

    def __setattr__(self, name: str, value: Any, /) -> None:
        raise AttributeError("readonly attribute")

    @property
    def byte_offset(self) -> int:
        return self.offset

    @property
    def size(self) -> int:
        return self.bit_size << 16 | self.bit_offset if self.is_bitfield else self.byte_size

    def __repr__(self) -> str:
        size = f"size={self.byte_size}"
        if self.is_bitfield:
            size = f"bit_size={self.bit_size}, bit_offset={self.bit_offset}"
        return f"<ctypes.CField {self.name!r} type={self.type.__name__}, ofs={self.offset}, {size}>"

    def __get__(self, instance: Any, owner: Any = None, /) -> Any:
        if instance is None:
            return self
        if not isinstance(instance, _CData):
            raise TypeError("not a ctypes instance")
        address, sort = instance._b_address_ + self.offset, self._sort
        if sort == _WHOLE:
            return self.type._b_read_(instance, address)
        if sort == _BITS:
            return _read_bits(self, address)
        if sort == _CHARS:
            return _foreign.read_string(address, self.byte_size)
        return read_wide_string(address, self.byte_size // WIDE)

    def __set__(self, instance: Any, value: Any, /) -> None:
        if not isinstance(instance, _CData):
            raise TypeError("not a ctypes instance")
        address, sort = instance._b_address_ + self.offset, self._sort
        if sort == _WHOLE:
            self.type._b_write_(instance, address, value)
        elif sort == _BITS:
            _write_bits(self, address, value)
        elif sort == _CHARS:
            _write_chars(address, self.byte_size, value)
        else:
            _write_wide_chars(address, self.byte_size, value)

    def __delete__(self, instance: Any, /) -> None:
        raise TypeError("can't delete attribute")


def _read_bits(field: CField, address: int) -> int:
    code, width = field.type._b_code_, field.bit_size
    bits = field.type._b_get_(address) >> field.bit_offset & (1 << width) - 1
    return bits - (1 << width) if code.islower() and bits >> width - 1 else bits


def _write_bits(field: CField, address: int, value: Any) -> None:
    cls, mask = field.type, (1 << field.bit_size) - 1 << field.bit_offset
    if isinstance(value, cls):
        value = value.value
    bits = Argument(U64, value, None)._b_value_ << field.bit_offset & mask
    cls._b_set_(address, cls._b_get_(address) & ~mask | bits)


def _write_chars(address: int, size: int, value: Any) -> None:
    if not isinstance(value, bytes):
        raise TypeError(f"expected bytes, {type_name(value)} found")
    data = value.partition(b"\0")[0]
    if len(data) > size:
        raise ValueError(f"bytes too long ({len(data)}, maximum length {size})")
    write_text(address, size, data, U8)


def _write_wide_chars(address: int, size: int, value: Any) -> None:
    if not isinstance(value, str):
        raise TypeError(f"unicode string expected instead of {type_name(value)} instance")
    if len(value) > size // WIDE:
        raise ValueError(f"string too long ({len(value)}, maximum length {size // WIDE})")
    write_text(address, size, widen(value), U32)


def _expose_members(cls: Any, outer: CField, offset: int) -> None:
    """Makes the fields of an anonymous member those of `cls`."""
    for member in outer.type._b_fields_:
        if member.is_anonymous:
            _expose_members(cls, member, offset + member.offset)
            continue
        field = object.__new__(CField)
        _fill(field, **vars(member) | {"offset": member.offset + offset})
        setattr(cls, field.name, field)


def _expose_anonymous(cls: Any) -> None:
    names = getattr(cls, "_anonymous_", ())
    if not hasattr(names, "__iter__"):
        raise TypeError("_anonymous_ must be a sequence")
    for name in names:
        field = getattr(cls, name)
        if type(field) is not CField:
            raise AttributeError(f"'{name}' is specified in _anonymous_ but not in _fields_")
        if not hasattr(field.type, "_b_fields_"):
            raise AttributeError(f"type object '{field.type.__name__}' has no attribute '_fields_'")
        _fill(field, is_anonymous=True)
        _expose_members(cls, field, field.offset)


def _members_for_call(size: int, alignment: int, parts: list[tuple[int, int, Any]]) -> list[Any]:
    """The members of a plain structure that C passes in the same way as one with these parts.

    This is what lets unions and bit fields be passed, of which libffi knows nothing.
    """
    layouts = {layout for _, _, layout in parts}
    if len(layouts) == 1 and layouts <= {F32, F64, LONG_DOUBLE} and alignment == parts[0][1]:
        return [parts[0][2]] * (size // alignment)
    if alignment > 8:
        return [LONG_DOUBLE] + [U64] * (size // 8 - 2) if size > 16 else [U64, U64]

    def member(start: int) -> Any:
        inside = {layout for at, length, layout in parts if at < start + alignment and start < at + length}
        if _foreign.IS_X86_64 and inside and inside <= {F32, F64} and alignment >= 4:
            return F32 if alignment == 4 else F64
        return UNSIGNED[alignment]

    return [member(start) for start in range(0, size, alignment)]


class _RecordType(AggregateType):  # type: ignore[misc]
    _b_fields_: tuple[CField, ...]
    _b_is_final_: bool
    _b_layout_: Any

    def __init__(cls, /, *args: Any, **keywords: Any) -> None:
        super().__init__()
        define(cls, fields=(), layout=None)
        base: Any = cls.__base__
        if base is _CData or "_abstract_" in vars(cls):
            return
        define(cls, size=0)
        if is_complete(base):
            define(cls, size=settle(base), alignment=base._b_alignment_, has_pointers=base._b_has_pointers_)
            define(cls, fields=base._b_fields_, format=base._b_format_)
        if "_fields_" in vars(cls):
            cls._fields_ = vars(cls)["_fields_"]

    def __setattr__(cls, name: str, value: Any, /) -> None:
        if name == "_fields_":
            cls._b_lay_out_(value)
        super().__setattr__(name, value)

    def _b_lay_out_(cls, described: Any) -> None:
        if cls._b_size_ is None:
            raise TypeError("ctypes state is not initialized")
        if cls._b_is_final_:
            raise AttributeError("_fields_ is final")
        base: Any = cls.__base__ if is_complete(cls.__base__) else None
        get_layout = __import__("ctypes._layout")._layout.get_layout
        layout = get_layout(cls, described, is_struct=isinstance(cls, PyCStructType), base=base)
        if layout.size > sys.maxsize:
            raise OverflowError("structure or union is too large")
        for field in layout.fields:
            settle(field.type)
            setattr(cls, field.name, field)
        if cls._b_is_final_:
            raise AttributeError("Structure or union cannot contain itself")
        fields = (*cls._b_fields_, *layout.fields)
        define(cls, size=layout.size, alignment=layout.align, format=layout.format_spec, fields=fields, is_final=True)
        define(cls, has_pointers=any(field.type._b_has_pointers_ for field in fields))
        _expose_anonymous(cls)

    def _b_parts_(cls) -> list[tuple[int, int, Any]]:
        fields = cls._b_fields_
        return [(it.offset + at, size, layout) for it in fields for at, size, layout in it.type._b_parts_()]

    def _b_is_scalar_(cls) -> bool:
        return False

    def _b_passed_as_(cls) -> Any:
        if cls._b_layout_ is None:
            size = settle(cls)
            if size > _MOST_PASSED:
                raise TypeError(f"{cls.__name__} is too large to pass by value")
            parts = cls._b_parts_() if size <= _MOST_IN_REGISTERS else []
            members = _members_for_call(size, cls._b_alignment_ or 1, parts)
            # C returns a structure of one `long double` as that number, which libffi does not know.
            define(cls, layout=LONG_DOUBLE if members == [LONG_DOUBLE] else Layout(tuple(members)))
        return cls._b_layout_


class PyCStructType(_RecordType):
    pass


class UnionType(_RecordType):
    pass


def _initialise(self: Any, /, *values: Any, **named: Any) -> None:
    if values:
        fields = type(self)._b_fields_
        for field, value in zip(fields, values):
            if named and field.name in named:
                raise TypeError(f"duplicate values for field {field.name!r}")
            setattr(self, field.name, value)
        if len(values) > len(fields):
            raise TypeError("too many initializers")
    if named:
        for name, value in named.items():
            setattr(self, name, value)


def _by_value(self: Any) -> Any:
    return Argument(type(self)._b_passed_as_(), self._b_address_, self)


class Structure(_CData, metaclass=PyCStructType):  # type: ignore[misc]
    __slots__ = ()
    __init__ = _initialise
    _b_argument_ = _by_value


class Union(_CData, metaclass=UnionType):  # type: ignore[misc]
    __slots__ = ()
    __init__ = _initialise
    _b_argument_ = _by_value
