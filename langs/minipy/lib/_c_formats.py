"""How the values of `ctypes`' simple types are kept in memory and passed to C, by their `_type_` codes."""

from math import copysign, frexp, inf, isinf, isnan, nan

import _foreign
from _foreign import F32, F64, I8, I16, I32, I64, LONG_DOUBLE, POINTER, U8, U16, U32, U64, Argument, Layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

UNSIGNED = {1: U8, 2: U16, 4: U32, 8: U64}
WIDE = 4


class Format:
    """`get` and `set` take an address, and `set` gives what must then be kept alive, or None.

    `lower` makes an `Argument` of a value. `lift` makes a value of the number that C gives, unless it is None.
    """

    get: Any
    set: Any
    lower: Any
    lift: Any = None
    is_scalar = True

    def __init__(self, layout: Any, size: int) -> None:
        self.layout, self.size, self.alignment = layout, size, size
        self.parts = [(0, size, layout)]


def number(layout: Any, size: int) -> Format:
    made = Format(layout, size)
    made.get, made.set = layout.load, layout.store
    made.lower = lambda value: Argument(layout, value, None)
    return made


def coded(layout: Any, size: int, encode: Any, decode: Any) -> Format:
    """A format whose values stand for numbers."""
    made = Format(layout, size)
    made.get = lambda address: decode(layout.load(address))
    made.set = lambda address, value: layout.store(address, encode(value))
    made.lower = lambda value: Argument(layout, encode(value), None)
    made.lift = decode
    return made


def pointing(lower: Any, decode: Any) -> Format:
    """A format whose values stand for addresses."""

    def store(address: int, value: Any) -> Any:
        argument = lower(value)
        POINTER.store(address, argument._b_value_)
        return None if argument._obj is None else argument

    made = Format(POINTER, 8)
    made.get = lambda address: decode(POINTER.load(address))
    made.set, made.lower, made.lift = store, lower, decode
    return made


def in_memory(layout: Any, size: int, get: Any, store: Any) -> Format:
    """A format that is no scalar, so that its values are passed by their addresses."""

    def lower(value: Any) -> Any:
        room = scratch(size)
        store(room._b_address_, value)
        return Argument(layout, room._b_address_, room)

    made = Format(layout, size)
    made.get, made.set, made.lower, made.lift, made.is_scalar = get, store, lower, get, False
    return made


class _Scratch(_foreign.Data):  # type: ignore[misc]
    __slots__ = ()


def scratch(size: int) -> Any:
    return _foreign.allocate(_Scratch, size, 8)


def swapped(native: Format) -> Format:
    """The same numbers, with their bytes in the other order."""
    size, bits = native.size, UNSIGNED[native.size]

    def turn(word: int) -> int:
        return int.from_bytes(word.to_bytes(size, "little"))

    def encode(value: Any) -> int:
        room = scratch(size)
        native.set(room._b_address_, value)
        return turn(bits.load(room._b_address_))

    def decode(word: int) -> Any:
        room = scratch(size)
        bits.store(room._b_address_, turn(word))
        return native.get(room._b_address_)

    return coded(bits, size, encode, decode)


def type_name(value: object) -> str:
    return type(value).__name__


def _encode_char(value: Any) -> int:
    if isinstance(value, (bytes, bytearray)):
        if len(value) == 1:
            return value[0]
        found = f"{'bytes' if isinstance(value, bytes) else 'bytearray'} of length {len(value)}"
    elif isinstance(value, int):
        if 0 <= value < 256:
            return value
        raise TypeError("integer not in range(256)")
    else:
        found = type_name(value)
    raise TypeError(f"one character bytes, bytearray, or an integer in range(256) expected, not {found}")


def _encode_wide_char(value: Any) -> int:
    if not isinstance(value, str):
        raise TypeError(f"a unicode character expected, not instance of {type_name(value)}")
    if len(value) != 1:
        raise TypeError(f"a unicode character expected, not a string of length {len(value)}")
    return ord(value)


def widen(text: str) -> bytes:
    return str.encode(text, "utf-32-le", "surrogatepass")


def read_wide(address: int, count: int) -> str:
    return _foreign.read(address, count * WIDE).decode("utf-32-le", "surrogatepass")


def read_wide_string(address: int, limit: int = -1) -> str:
    """The characters before the first zero, or `limit` of them."""
    count = 0
    while count != limit and U32.load(address + count * WIDE):
        count += 1
    return read_wide(address, count)


def _lower_address(value: Any) -> Any:
    if value is not None and not isinstance(value, int):
        raise TypeError("cannot be converted to pointer")
    return Argument(POINTER, value or 0, None)


def lower_string(value: Any) -> Any:
    if isinstance(value, bytes):
        return Argument(POINTER, _foreign.terminated(value), value)
    if value is None or isinstance(value, int):
        return _lower_address(value)
    raise TypeError(f"bytes or integer address expected instead of {type_name(value)} instance")


def lower_wide_string(value: Any) -> Any:
    if isinstance(value, str):
        data = widen(value)
        room = scratch(len(data) + WIDE)
        _foreign.write(room._b_address_, data)
        return Argument(POINTER, room._b_address_, room)
    if value is None or isinstance(value, int):
        return _lower_address(value)
    raise TypeError(f"unicode string or integer address expected instead of {type_name(value)} instance")


def _store_object(address: int, value: Any) -> Any:
    argument = _foreign.identify(POINTER, value)
    POINTER.store(address, argument._b_value_)
    return argument


# A `long double` has 15 bits of exponent after these. The x87's include the leading one, and IEEE's do not.
_FRACTION_BITS, _PRECISION = (64, 64) if _foreign.IS_X86_64 else (112, 113)
_BIAS, _TOP = 0x3FFF, 0x7FFF
_LEADING_ONE = 1 << _PRECISION - 1


def _get_long_double(address: int) -> float:
    bits = int.from_bytes(_foreign.read(address, _FRACTION_BITS // 8 + 2), "little")
    exponent, fraction = bits >> _FRACTION_BITS & _TOP, bits & _LEADING_ONE - 1
    if exponent == _TOP:
        magnitude = nan if fraction else inf
    else:
        try:
            magnitude = ((fraction | _LEADING_ONE) << exponent) / (_LEADING_ONE << _BIAS)
        except OverflowError:
            magnitude = inf
    return -magnitude if bits >> _FRACTION_BITS + 15 else magnitude


def _set_long_double(address: int, value: Any) -> None:
    value = Argument(F64, value, None)._b_value_
    if isnan(value) or isinf(value):
        exponent, digits = _TOP, _LEADING_ONE | (_LEADING_ONE >> 1 if isnan(value) else 0)
    else:
        fraction, power = frexp(abs(value))
        exponent, digits = power - 1 + _BIAS if value else 0, int(fraction * 2**53) << _PRECISION - 53
    head = (copysign(1, value) < 0) << 15 | exponent
    _foreign.write(address, (head << _FRACTION_BITS | digits % (1 << _FRACTION_BITS)).to_bytes(16, "little"))


def _complex(part: Format) -> Format:
    def get(address: int) -> complex:
        return complex(part.get(address), part.get(address + part.size))

    def store(address: int, value: Any) -> None:
        value = complex(value) if hasattr(value, "__complex__") else Argument(F64, value, None)._b_value_
        part.set(address, value.real)
        part.set(address + part.size, value.imag)

    made = in_memory(Layout((part.layout, part.layout)), 2 * part.size, get, store)
    made.alignment, made.parts = part.size, [(0, part.size, part.layout), (part.size, part.size, part.layout)]
    return made


_BYTES = [bytes([code]) for code in range(256)]

FORMATS = {
    "b": number(I8, 1),
    "B": number(U8, 1),
    "h": number(I16, 2),
    "H": number(U16, 2),
    "i": number(I32, 4),
    "I": number(U32, 4),
    "l": number(I64, 8),
    "L": number(U64, 8),
    "q": number(I64, 8),
    "Q": number(U64, 8),
    "f": number(F32, 4),
    "d": number(F64, 8),
    "g": in_memory(LONG_DOUBLE, 16, _get_long_double, _set_long_double),
    "?": coded(U8, 1, lambda value: 1 if value else 0, bool),
    "v": coded(I16, 2, lambda value: -1 if value else 0, bool),
    "c": coded(U8, 1, _encode_char, _BYTES.__getitem__),
    "u": coded(I32, WIDE, _encode_wide_char, chr),
    "P": pointing(_lower_address, lambda address: address or None),
    "z": pointing(lower_string, lambda address: _foreign.read_string(address) if address else None),
    "Z": pointing(lower_wide_string, lambda address: read_wide_string(address) if address else None),
    "O": pointing(lambda value: _foreign.identify(POINTER, value), _foreign.object_at),
}
FORMATS["O"].set = _store_object
FORMATS.update({code.upper(): _complex(FORMATS[code]) for code in "fdg"})
