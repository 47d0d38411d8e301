"""Packing numbers into bytes, for `struct`."""

import math

from _buffers import as_bytes, index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

__all__ = ["Struct", "calcsize", "error", "iter_unpack", "pack", "pack_into", "unpack", "unpack_from"]

_STANDARD = dict(zip("xcbB?hHiIlLqQefdsp", (1, 1, 1, 1, 1, 2, 2, 4, 4, 4, 4, 8, 8, 2, 4, 8, 1, 1), strict=True))
_NATIVE = {**_STANDARD, **dict.fromkeys("lLnNP", 8)}
# For each size of float: the bits of its exponent and of its fraction.
_FLOATS = {2: (5, 10), 4: (8, 23), 8: (11, 52)}


class error(Exception):
    __module__ = "struct"


def _float_bits(value: float, size: int, code: str) -> int:
    exponent_bits, fraction_bits = _FLOATS[size]
    infinity, least = (1 << exponent_bits) - 1 << fraction_bits, 3 - (1 << exponent_bits - 1)
    sign = (math.copysign(1, value) < 0) << size * 8 - 1
    if not math.isfinite(value):
        return sign | infinity | math.isnan(value) << fraction_bits - 1
    exponent = max(math.frexp(value)[1], least) if value else least
    # The leading bit carries into the exponent, as does rounding up.
    bits = (exponent - least << fraction_bits) + round(math.ldexp(abs(value), fraction_bits + 1 - exponent))
    if bits >= infinity:
        raise OverflowError(f"float too large to pack with {code} format")
    return sign | bits


def _float_value(bits: int, size: int) -> float:
    exponent_bits, fraction_bits = _FLOATS[size]
    exponent, fraction = divmod(bits & (1 << size * 8 - 1) - 1, 1 << fraction_bits)
    if exponent == (1 << exponent_bits) - 1:
        value = math.nan if fraction else math.inf
    else:
        scale = max(exponent, 1) + 1 - (1 << exponent_bits - 1) - fraction_bits
        value = math.ldexp(fraction + (bool(exponent) << fraction_bits), scale)
    return -value if bits >> size * 8 - 1 else value


class Struct:
    def __init__(self, format: str | bytes) -> None:
        if not isinstance(format, (str, bytes)):
            raise TypeError(f"Struct() argument 1 must be a str or bytes object, not {type(format).__name__}")
        self.format = text = format if isinstance(format, str) else format.decode()
        mode = text[0] if text[:1] in tuple("@=<>!") else "@"
        self._order: Any = "big" if mode in ">!" else "little"
        self._fields: list[tuple[str, int, int]] = []
        self.size, digits, sizes = 0, "", _NATIVE if mode == "@" else _STANDARD
        for code in text.removeprefix(mode):
            if code in "0123456789":
                digits += code
            elif digits or not code.isspace():
                if code not in sizes:
                    raise error("bad char in struct format")
                self._add(code, int(digits or 1), sizes[code], mode == "@")
                digits = ""
        if digits:
            raise error("repeat count given without format specifier")

    def _add(self, code: str, count: int, size: int, aligns: bool) -> None:
        start = self.size + (-self.size % size if aligns else 0)
        self.size = start + count * size
        if code in "sp":
            self._fields.append((code, start, count))
        elif code != "x":
            self._fields += [(code, offset, size) for offset in range(start, self.size, size)]

    def _encode(self, code: str, size: int, value: Any) -> bytes:
        if code in "spc":
            if not isinstance(value, (bytes, bytearray)) or code == "c" and len(value) != 1:
                raise error(f"argument for '{code}' must be a bytes object" + " of length 1" * (code == "c"))
            data = bytes([min(len(value), max(size - 1, 0), 255)]) * (code == "p") + as_bytes(value)
            return data[:size].ljust(size, b"\0")
        if code in "efd":
            if not hasattr(value, "__float__") and not hasattr(value, "__index__"):
                raise error("required argument is not a float")
            return _float_bits(float(value), size, code).to_bytes(size, self._order)
        if code != "?" and not hasattr(value, "__index__"):
            raise error("required argument is not an integer")
        number, least = bool(value) if code == "?" else index(value), -code.islower() << size * 8 - 1
        if not 0 <= number - least < 1 << size * 8:
            raise error(f"'{code}' format requires {least} <= number <= {least + (1 << size * 8) - 1}")
        return number.to_bytes(size, self._order, signed=least < 0)

    def _decode(self, code: str, data: bytes) -> Any:
        if code in "spc":
            return data[1 : 1 + data[0]] if code == "p" and data else data
        number = int.from_bytes(data, self._order, signed=code in "bhilqn")
        return _float_value(number, len(data)) if code in "efd" else bool(number) if code == "?" else number

    def pack(self, *values: Any) -> bytes:
        if len(values) != len(self._fields):
            raise error(f"pack expected {len(self._fields)} items for packing (got {len(values)})")
        pieces, end = [], 0
        for (code, offset, size), value in zip(self._fields, values, strict=True):
            pieces.append(bytes(offset - end) + self._encode(code, size, value))
            end = offset + size
        return b"".join(pieces) + bytes(self.size - end)

    def _window(self, buffer: Any, offset: int) -> Any:
        view = memoryview(buffer).cast("B")
        if not -len(view) <= offset <= len(view) or len(view[offset:]) < self.size:
            raise error(f"a buffer of {len(view)} bytes has no {self.size} bytes at offset {offset}")
        return view[offset:][: self.size]

    def pack_into(self, buffer: Any, offset: int, /, *values: Any) -> None:
        self._window(buffer, offset)[:] = self.pack(*values)

    def unpack(self, buffer: Any, /) -> tuple[Any, ...]:
        data = as_bytes(buffer)
        if len(data) != self.size:
            raise error(f"unpack requires a buffer of {self.size} bytes")
        return tuple([self._decode(code, data[offset : offset + size]) for code, offset, size in self._fields])

    def unpack_from(self, buffer: Any, offset: int = 0) -> tuple[Any, ...]:
        return self.unpack(self._window(buffer, offset))

    def iter_unpack(self, buffer: Any, /) -> Iterator[tuple[Any, ...]]:
        data = as_bytes(buffer)
        if not self.size or len(data) % self.size:
            raise error(f"iterative unpacking requires a buffer of a multiple of {self.size} bytes")
        return (self.unpack(data[at : at + self.size]) for at in range(0, len(data), self.size))


_cache: dict[str | bytes, Struct] = {}
_clearcache = _cache.clear


def _compiled(format: str | bytes) -> Struct:
    if format not in _cache:
        if len(_cache) >= 100:
            _cache.clear()
        _cache[format] = Struct(format)
    return _cache[format]


def calcsize(format: str | bytes, /) -> int:
    return _compiled(format).size


def _function(method: Any) -> Any:
    return staticmethod(lambda format, /, *args, **kwargs: method(_compiled(format), *args, **kwargs))


pack, pack_into, unpack = _function(Struct.pack), _function(Struct.pack_into), _function(Struct.unpack)
unpack_from, iter_unpack = _function(Struct.unpack_from), _function(Struct.iter_unpack)
