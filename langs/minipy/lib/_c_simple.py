"""`ctypes`' simple types: numbers, characters, strings and plain addresses."""

from _c_arrays import Array, _Pointer
from _c_data import MISSING, CDataType, _CData, define, target_of
from _c_formats import FORMATS, lower_string, lower_wide_string, swapped, type_name
from _foreign import POINTER, Argument, Data

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CODES = "cbBhHiIlLdDFGfuzZqQPOv?g"
_POINTER_NAMES = {"z": "c_char_p", "Z": "c_wchar_p", "P": "c_void_p"}


def _adopt(cls: Any, code: str, form: Any, order: str) -> None:
    define(cls, size=form.size, alignment=form.alignment, code=code, form=form, get=form.get, set=form.set)
    define(cls, is_plain=_SimpleCData in cls.__bases__, has_pointers=code in "zZPO", is_final=True)
    define(cls, lower=form.lower, format=order + {"l": "q", "L": "Q"}.get(code, code))


def _add_byte_orders(cls: Any, code: str) -> None:
    other = cls
    if cls._b_size_ > 1:
        other = type.__new__(type(cls), cls.__name__ + "_be", cls.__bases__, {"_type_": code})
        CDataType.__init__(other)
        _adopt(other, code, swapped(FORMATS[code]), ">")
        other.__module__ = cls.__module__
    for each in cls, other:
        type.__setattr__(each, "__ctype_le__", cls)
        type.__setattr__(each, "__ctype_be__", other)


def _string_parameter(value: Any, item_code: str) -> Any:
    """What stands for a `char *` or a `wchar_t *` apart from a string, or else `MISSING`."""
    if isinstance(value, (Array, _Pointer)):
        return value if value._b_item_._b_code_ == item_code else MISSING
    if type(value) is Argument and isinstance(value._obj, Data):
        return value if getattr(value._obj, "_b_code_", "") == item_code else MISSING
    return MISSING


def _pointer_parameter(code: str, value: Any) -> Any:
    if value is None:
        return None
    if isinstance(value, bytes) and code != "Z":
        return lower_string(value)
    if isinstance(value, str) and code != "z":
        return lower_wide_string(value)
    if code != "P":
        return _string_parameter(value, "c" if code == "z" else "u")
    if isinstance(value, int):
        return Argument(POINTER, value, None)
    if type(value) is Argument:
        return value if value._b_layout_ is POINTER else MISSING
    if isinstance(value, Data) and value._b_is_address_:
        return value
    return MISSING


class PyCSimpleType(CDataType):  # type: ignore[misc]
    _b_code_: str
    _b_form_: Any
    _b_lower_: Any
    _b_set_: Any

    def __init__(cls, /, *args: Any, **keywords: Any) -> None:
        super().__init__()
        if cls.__base__ is _CData:
            return
        code = getattr(cls, "_type_", MISSING)
        if code is MISSING:
            raise AttributeError("class must define a '_type_' attribute")
        if not isinstance(code, str):
            raise TypeError("class must define a '_type_' string attribute")
        if len(code) != 1:
            raise ValueError("class must define a '_type_' attribute which must be a string of length 1")
        if code not in FORMATS:
            raise AttributeError(
                f"class must define a '_type_' attribute which must be\n"
                f"a single character string containing one of the\nsupported types: '{_CODES}'."
            )
        _adopt(cls, code, FORMATS[code], "<")
        define(cls, is_address=code in "zZP")
        if code in "bBhHiIlLqQfd?":
            _add_byte_orders(cls, code)

    def from_param(cls, value: Any, /) -> Any:
        if isinstance(value, cls):
            return value
        code = cls._b_code_
        if not code:
            raise TypeError("abstract class")
        if code == "P" or code == "z" or code == "Z":
            converted = _pointer_parameter(code, value)
            if converted is not MISSING:
                return converted
            if not hasattr(value, "_as_parameter_"):
                raise TypeError(f"'{type_name(value)}' object cannot be interpreted as ctypes.{_POINTER_NAMES[code]}")
        else:
            try:
                return cls._b_lower_(value)
            except Exception:
                if not hasattr(value, "_as_parameter_"):
                    raise
        return PyCSimpleType.from_param(cls, value._as_parameter_)

    def _b_write_(cls, base: Any, address: int, value: Any) -> None:
        if isinstance(value, Data):
            CDataType._b_write_(cls, base, address, value)
        elif cls._b_has_pointers_:
            base._b_keep_(address, cls._b_set_(address, value))
        else:
            cls._b_set_(address, value)

    def _b_passed_as_(cls) -> Any:
        return cls._b_form_.layout

    def _b_parts_(cls) -> list[tuple[int, int, Any]]:
        return cls._b_form_.parts

    def _b_is_scalar_(cls) -> bool:
        return cls._b_form_.is_scalar

    def _b_reader_(cls) -> Any:
        return cls._b_form_.lift if cls._b_is_plain_ else super()._b_reader_()


def _assign(data: Any, value: Any) -> None:
    cls = type(data)
    if cls._b_has_pointers_:
        data._b_keep_(data._b_address_, cls._b_set_(data._b_address_, value))
    else:
        cls._b_set_(data._b_address_, value)


def _value_of(data: Any) -> Any:
    return type(data)._b_get_(data._b_address_)


def _refuse_deletion(data: Any) -> None:
    raise TypeError("can't delete attribute")


class _SimpleCData(_CData, metaclass=PyCSimpleType):  # type: ignore[misc]
    __slots__ = ()

    def __init__(self, value: Any = MISSING, /, **keywords: Any) -> None:
        if value is not MISSING:
            _assign(self, value)

    value = property(_value_of, _assign, _refuse_deletion, "current value")

    def __bool__(self) -> bool:
        size: int = self._b_length_
        return POINTER.load(self._b_address_) != 0 if size == 8 else any(bytes(self))

    def __repr__(self) -> str:
        if not self._b_is_plain_:
            return f"<{type_name(self)} object at {id(self):#x}>"
        return f"{type_name(self)}({_value_of(self)!r})"

    def __ctypes_from_outparam__(self) -> Any:
        return _value_of(self) if self._b_is_plain_ else self

    def _b_argument_(self) -> Any:
        form = self._b_form_
        if not form.is_scalar:
            return Argument(form.layout, self._b_address_, self)
        owner = target_of(self) if self._b_has_pointers_ else None
        return Argument(form.layout, form.layout.load(self._b_address_), owner)
