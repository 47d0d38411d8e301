"""What the library's `ctypes` is built on. The types are in the modules `_c_…`, and the native parts in `_foreign`."""

import sys

import _foreign
from _buffers import index
from _c_arrays import Array, PyCArrayType, PyCPointerType, _Pointer
from _c_data import _CData, addressof, alignment, buffer_info, byref, is_complete, resize, sizeof
from _c_formats import read_wide, read_wide_string, type_name
from _c_functions import (
    FUNCFLAG_CDECL,
    FUNCFLAG_PYTHONAPI,
    FUNCFLAG_USE_ERRNO,
    FUNCFLAG_USE_LASTERROR,
    ArgumentError,
    CFuncPtr,
    Intrinsic,
    PyCFuncPtrType,
    bad_argument,
    to_argument,
)
from _c_simple import PyCSimpleType, _SimpleCData
from _c_structures import CField, PyCStructType, Structure, Union, UnionType
from _foreign import POINTER, get_errno
from _foreign import close as dlclose

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = [
    "CTYPES_MAX_ARGCOUNT",
    "FUNCFLAG_CDECL",
    "FUNCFLAG_PYTHONAPI",
    "FUNCFLAG_USE_ERRNO",
    "FUNCFLAG_USE_LASTERROR",
    "RTLD_GLOBAL",
    "RTLD_LOCAL",
    "SIZEOF_TIME_T",
    "ArgumentError",
    "Array",
    "CField",
    "CFuncPtr",
    "PyObj_FromPtr",
    "Structure",
    "Union",
    "addressof",
    "alignment",
    "buffer_info",
    "byref",
    "dlclose",
    "dlopen",
    "dlsym",
    "get_errno",
    "resize",
    "set_errno",
    "sizeof",
]
__version__ = "1.1.0"

RTLD_LOCAL, RTLD_GLOBAL, _RTLD_NOW = 0, 0x100, 2
SIZEOF_TIME_T = 8
CTYPES_MAX_ARGCOUNT = 1024

for _class in (
    *(_CData, _SimpleCData, Array, _Pointer, Structure, Union, CFuncPtr),
    *(PyCSimpleType, PyCArrayType, PyCPointerType, PyCStructType, UnionType, PyCFuncPtrType),
):
    _class.__module__ = __name__
CField.__module__ = "ctypes"

PyObj_FromPtr = _foreign.object_at


def dlopen(name: Any, mode: int = RTLD_LOCAL, /) -> int:
    sys.audit("ctypes.dlopen", name)
    return _foreign.open(None if name is None else __import__("os").fsencode(name), mode | _RTLD_NOW)


def dlsym(handle: int, name: str, /) -> int:
    return _foreign.symbol(handle, name.encode())


def set_errno(code: int, /) -> int:
    before = get_errno()
    _foreign.set_errno(code)
    return before


def _unpickle(cls: Any, state: tuple[Any, ...], /) -> Any:
    made = cls.__new__(cls)
    made.__setstate__(*state)
    return made


class _Address(_SimpleCData):  # type: ignore[misc]
    _type_ = "P"


def _as_address(value: Any) -> Any:
    """The argument that `value` would be for a `void *`. It keeps the memory alive."""
    try:
        return to_argument(_Address.from_param(value))
    except Exception as error:  # noqa: BLE001
        bad_argument(1, error)


def _cast(value: Any, source: Any, cls: Any) -> Any:
    argument = _as_address(value)
    if not is_complete(cls) or issubclass(cls, Array) or not (cls._b_is_address_ or cls._b_code_ == "O"):
        name = cls.__name__ if isinstance(cls, type) else type_name(cls)
        raise TypeError(f"cast() argument 2 must be a pointer type, not {name}")
    made = cls()
    POINTER.store(made._b_address_, argument._b_value_)
    made._b_keep_(made._b_address_, argument._obj)
    return made


def _string_at(value: Any, size: int) -> bytes:
    argument, size = _as_address(value), index(size)
    if size < -1:
        raise SystemError("Negative size passed to PyBytes_FromStringAndSize")
    return _foreign.read_string(argument._b_value_) if size == -1 else _foreign.read(argument._b_value_, size)


def _wstring_at(value: Any, size: int) -> str:
    argument, size = _as_address(value), index(size)
    return read_wide_string(argument._b_value_) if size == -1 else read_wide(argument._b_value_, size)


def _memoryview_at(value: Any, size: int, is_read_only: bool) -> memoryview:
    argument = _as_address(value)
    if size < 0:
        raise ValueError(f"memoryview_at: size is negative (or overflowed): {size}")
    return _foreign.view_at(argument._obj, argument._b_value_, "B", (size,), is_read_only)


_cast_addr, _memoryview_at_addr = Intrinsic(_cast), Intrinsic(_memoryview_at)
_string_at_addr, _wstring_at_addr = Intrinsic(_string_at), Intrinsic(_wstring_at)
_memmove_addr, _memset_addr = dlsym(dlopen(None), "memmove"), dlsym(dlopen(None), "memset")
