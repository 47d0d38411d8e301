"""Arrays of numbers or characters of one C type."""

from _collections_abc import MutableSequence

from _array import array, reconstruct, typecodes

__all__ = ["ArrayType", "array", "typecodes"]

ArrayType = array
MutableSequence.register(array)


def _array_reconstructor(cls: type, typecode: str, layout: int, items: bytes, /) -> object:
    return reconstruct(cls, typecode, layout, items)
