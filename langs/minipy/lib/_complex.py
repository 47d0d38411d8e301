"""`complex`."""

import math

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def _make(real: float, imag: float, cls: Any = None) -> Any:
    result: Any = object.__new__(cls or complex)
    result._real, result._imag = real, imag
    return result


def _parse(text: str) -> tuple[float, float]:
    body = text.strip()
    body = body[1:-1].strip() if body[:1] + body[-1:] == "()" else body
    try:
        if any(character.isspace() for character in body):
            raise ValueError
        if body[-1:] not in ("j", "J"):
            return float(body), 0.0
        signs = [at for at in range(1, len(body)) if body[at] in "+-" and body[at - 1] not in "eE"]
        real, imag = (body[: signs[-1]], body[signs[-1] : -1]) if signs else ("0", body[:-1])
        return float(real), float(imag + "1" if imag in ("", "+", "-") else imag)
    except ValueError:
        raise ValueError("complex() arg is a malformed string") from None


def _number(value: Any) -> Any:
    """A complex or a float."""
    if hasattr(type(value), "__complex__"):
        return value.__complex__()
    if not hasattr(type(value), "__float__") and not hasattr(type(value), "__index__"):
        raise TypeError(f"complex() argument must be a string or a number, not {type(value).__name__}")
    return float(value)


def _divide(a: Any, b: Any) -> Any:
    if not b:
        raise ZeroDivisionError("division by zero")
    if not isinstance(b, complex):
        return _make(a.real / b, a.imag / b)
    if abs(b.real) >= abs(b.imag):
        ratio = b.imag / b.real
        scale = b.real + b.imag * ratio
        return _make((a.real + a.imag * ratio) / scale, (a.imag - a.real * ratio) / scale)
    ratio = b.real / b.imag if b.imag else math.nan
    scale = b.real * ratio + b.imag
    return _make((a.real * ratio + a.imag) / scale, (a.imag * ratio - a.real) / scale)


def _multiply(a: Any, b: Any) -> Any:
    if not isinstance(a, complex) or not isinstance(b, complex):
        whole, factor = (a, b) if isinstance(a, complex) else (b, a)
        return _make(whole.real * factor, whole.imag * factor)
    return _make(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


def _power(a: Any, b: Any) -> Any:
    if not a and (b.imag or b.real < 0):
        raise ZeroDivisionError("zero to a negative or complex power")
    if not b.imag and abs(b.real) <= 100 and b.real == int(b.real):
        result, square, count = _make(1.0, 0.0), complex(a), abs(int(b.real))
        while count:
            result, square, count = result * square if count & 1 else result, square * square, count >> 1
        return result if b.real >= 0 else _make(1.0, 0.0) / result
    if not a:
        return _make(0.0, 0.0)
    radius, angle = math.hypot(a.real, a.imag), math.atan2(a.imag, a.real)
    length, phase = radius**b.real / math.exp(angle * b.imag), angle * b.real + b.imag * math.log(radius)
    return _make(length * math.cos(phase), length * math.sin(phase))


def _add(a: Any, b: Any) -> Any:
    # A real operand has no imaginary part, rather than a zero one, so signs of zeros survive.
    imag = b.imag if not isinstance(a, complex) else a.imag + b.imag if isinstance(b, complex) else a.imag
    return _make(a.real + b.real, imag)


def _operators(operation: Callable[[Any, Any], Any]) -> Any:
    def forward(self: Any, other: Any, /) -> Any:
        if isinstance(other, complex):
            return operation(self, other)
        return operation(self, float(other)) if isinstance(other, (int, float)) else NotImplemented

    def reflected(self: Any, other: Any, /) -> Any:
        if isinstance(other, complex):
            return operation(other, self)
        return operation(float(other), self) if isinstance(other, (int, float)) else NotImplemented

    return forward, reflected


class complex:
    __module__ = "builtins"
    __slots__ = ("_imag", "_real")
    _real: float
    _imag: float

    def __new__(cls, real: Any = 0, imag: Any = None) -> Any:
        if isinstance(real, str) and imag is None:
            return _make(*_parse(real), cls)
        a = real if type(real) is float else _number(real)
        if imag is None:
            return _make(a.real, a.imag, cls)
        b = imag if type(imag) is float else _number(imag)
        return _make(a.real - b.imag, b.real + a.imag if isinstance(a, complex) else b.real, cls)

    @property
    def real(self) -> float:
        return self._real

    @property
    def imag(self) -> float:
        return self._imag

    __add__, __radd__ = _operators(_add)
    __sub__, __rsub__ = _operators(lambda a, b: _add(a, -b))
    __mul__, __rmul__ = _operators(_multiply)
    __truediv__, __rtruediv__ = _operators(_divide)
    __pow__, __rpow__ = _operators(_power)

    def __neg__(self) -> Any:
        return _make(-self._real, -self._imag)

    def __complex__(self) -> Any:
        return _make(self._real, self._imag)

    __pos__ = __complex__

    def conjugate(self) -> Any:
        return _make(self._real, -self._imag)

    def __abs__(self) -> float:
        return math.hypot(self._real, self._imag)

    def __bool__(self) -> bool:
        return bool(self._real or self._imag)

    def __eq__(self, other: object) -> Any:
        if not isinstance(other, (complex, int, float)):
            return NotImplemented
        return self._real == other.real and self._imag == other.imag

    def __hash__(self) -> int:
        combined = (hash(self._real) + 1000003 * hash(self._imag) + 2**63) % 2**64 - 2**63
        return -2 if combined == -1 else combined

    def __getnewargs__(self) -> tuple[float, float]:
        return self._real, self._imag

    def __repr__(self) -> str:
        real, imag = repr(self._real).removesuffix(".0"), repr(self._imag).removesuffix(".0")
        return f"{imag}j" if real == "0" else f"({real}{'' if imag[0] == '-' else '+'}{imag}j)"

    def __format__(self, spec: str) -> str:
        if not spec:
            return str(self)
        if spec[0] != "." and len(spec) > 1 or spec[-1] not in "eEfFgG":
            raise NotImplementedError("minipy formats a complex only with a precision and a type")
        return f"{self._real:{spec}}{self._imag:+{spec}}j"
