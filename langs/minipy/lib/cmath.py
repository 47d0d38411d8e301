"""Mathematical functions of complex numbers, with the branch cuts and special values of C's Annex G.

The inverse functions follow Kahan, "Branch Cuts for Complex Elementary Functions".
"""

import math
from math import copysign, e, inf, nan, pi, tau  # noqa: F401 (e and tau are to export)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

__all__ = [
    *("acos", "acosh", "asin", "asinh", "atan", "atanh", "cos", "cosh", "e", "exp", "inf", "infj", "isclose"),
    *("isfinite", "isinf", "isnan", "log", "log10", "nan", "nanj", "phase", "pi", "polar", "rect", "sin", "sinh"),
    *("sqrt", "tan", "tanh", "tau"),
]

infj = complex(0.0, inf)
nanj = complex(0.0, nan)

# Squares of parts between these neither overflow nor vanish.
_HUGE = 2.0**500
_TINY = 2.0**-500
# `math.exp` of no more than this is finite, and a hyperbolic function of more is half an exponential.
_LARGEST_EXPONENT = 700.0
_LOG_2 = math.log(2)

_convert: Callable[[Any], complex] = complex.from_number


def _domain_error() -> ValueError:
    return ValueError("math domain error")


def _turned(z: complex) -> complex:
    """The product with 1j, exactly."""
    return complex(-z.imag, z.real)


def _turned_back(z: complex) -> complex:
    return complex(z.imag, -z.real)


def isfinite(z: Any, /) -> bool:
    z = _convert(z)
    return math.isfinite(z.real) and math.isfinite(z.imag)


def isinf(z: Any, /) -> bool:
    z = _convert(z)
    return math.isinf(z.real) or math.isinf(z.imag)


def isnan(z: Any, /) -> bool:
    z = _convert(z)
    return math.isnan(z.real) or math.isnan(z.imag)


def isclose(a: Any, b: Any, *, rel_tol: float = 1e-09, abs_tol: float = 0.0) -> bool:
    a, b = _convert(a), _convert(b)
    if rel_tol < 0 or abs_tol < 0:
        raise ValueError("tolerances must be non-negative")
    return a == b or not isinf(a) and not isinf(b) and abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol)


def phase(z: Any, /) -> float:
    z = _convert(z)
    return math.atan2(z.imag, z.real)


def polar(z: Any, /) -> tuple[float, float]:
    z = _convert(z)
    return abs(z), phase(z)


def rect(r: float, phi: float, /) -> complex:
    if math.isfinite(phi):
        return complex(r * math.cos(phi), r * math.sin(phi) if phi else copysign(1.0, r) * phi)
    if math.isinf(phi) and r and not math.isnan(r):
        raise _domain_error()
    return complex(inf if math.isinf(r) else nan, nan) if r else 0j


def sqrt(z: Any, /) -> complex:
    z = _convert(z)
    x, y = z.real, z.imag
    if math.isinf(y):
        return complex(inf, y)
    if math.isinf(x):
        return complex(inf, 0.0 * y) if x > 0 else complex(abs(0.0 * y), copysign(inf, y))
    if not z:
        return complex(0.0, y)
    if abs(x) < _TINY and abs(y) < _TINY:
        large = math.sqrt((abs(x) * 2.0**200 + math.hypot(x * 2.0**200, y * 2.0**200)) / 2) / 2.0**100
    else:
        large = 2 * math.sqrt(abs(x) / 8 + math.hypot(x / 8, y / 8))
    small = abs(y) / (2 * large)
    return complex(large, copysign(small, y)) if x >= 0 else complex(small, copysign(large, y))


def _log_abs(z: complex) -> float:
    small, large = sorted((abs(z.real), abs(z.imag)))
    if not isfinite(z):
        return inf if isinf(z) else nan
    if large > _HUGE or large < _TINY:
        shift = -2 if large > 1 else 100
        return math.log(math.hypot(math.ldexp(small, shift), math.ldexp(large, shift))) - shift * _LOG_2
    length = math.hypot(small, large)
    return math.log1p((large - 1) * (large + 1) + small * small) / 2 if 0.71 <= length <= 1.73 else math.log(length)


def _log(z: complex) -> complex:
    if not z:
        raise _domain_error()
    return complex(_log_abs(z), phase(z))


def log(z: Any, /, *base: Any) -> complex:
    if len(base) > 1:
        raise TypeError(f"log expected at most 2 arguments, got {len(base) + 1}")
    natural = _log(_convert(z))
    if not base:
        return natural
    divisor = _log(_convert(base[0]))
    if not divisor:
        raise _domain_error()
    return natural / divisor


def log10(z: Any, /) -> complex:
    return _log(_convert(z)) / math.log(10)


def _grown(function: Callable[[float], float], x: float, factor: float) -> float:
    """`function(x) * factor` for exp, sinh or cosh, where the first alone may overflow."""
    if math.isinf(x):
        return function(x) * factor if factor else copysign(1.0, function(x)) * factor
    excess = min(abs(x) - _LARGEST_EXPONENT, 2 * _LARGEST_EXPONENT)
    if not excess > 0 or function is math.exp and x < 0:
        return function(x) * factor
    result = function(copysign(_LARGEST_EXPONENT, x)) * factor * math.exp(excess / 2) * math.exp(excess / 2)
    if math.isinf(result):
        raise OverflowError("math range error")
    return result


def _exponential(z: complex, even: Callable[[float], float], odd: Callable[[float], float]) -> complex:
    """`even(x) * cos(y) + odd(x) * sin(y) * 1j`."""
    x, y = z.real, z.imag
    if math.isnan(x):
        return complex(nan, nan if y else y)
    if math.isfinite(y):
        return complex(_grown(even, x, math.cos(y)), _grown(odd, x, math.sin(y)))
    if even is math.exp and x == -inf:
        return 0j
    if math.isinf(y):
        raise _domain_error()
    if math.isinf(x):
        return complex(inf, nan)
    return complex(0.0 if not x and even is math.sinh else nan, 0.0 if not x and odd is math.sinh else nan)


def exp(z: Any, /) -> complex:
    return _exponential(_convert(z), math.exp, math.exp)


def cosh(z: Any, /) -> complex:
    return _exponential(_convert(z), math.cosh, math.sinh)


def sinh(z: Any, /) -> complex:
    return _exponential(_convert(z), math.sinh, math.cosh)


def tanh(z: Any, /) -> complex:
    z = _convert(z)
    x, y = z.real, z.imag
    if math.isinf(y) and math.isfinite(x):
        raise _domain_error()
    if not math.isfinite(y):
        return complex(copysign(1.0, x), 0.0) if math.isinf(x) else complex(nan if x else x, nan)
    if math.isnan(x):
        return complex(nan, nan if y else y)
    if abs(x) > _LARGEST_EXPONENT:
        return complex(copysign(1.0, x), 4 * math.sin(y) * math.cos(y) * math.exp(-2 * abs(x)))
    hyperbolic, circular, secant = math.tanh(x), math.tan(y), 1 / math.cosh(x)
    product = hyperbolic * circular
    divisor = 1 + product * product
    return complex(hyperbolic * (1 + circular * circular) / divisor, circular / divisor * secant * secant)


def cos(z: Any, /) -> complex:
    return cosh(_turned(_convert(z)))


def sin(z: Any, /) -> complex:
    return _turned_back(sinh(_turned(_convert(z))))


def tan(z: Any, /) -> complex:
    return _turned_back(tanh(_turned(_convert(z))))


def _is_far(z: complex) -> bool:
    """Whether 1 is nothing beside it."""
    return abs(z.real) > _HUGE or abs(z.imag) > _HUGE


def acos(z: Any, /) -> complex:
    z = _convert(z)
    if isnan(z):
        return complex(nan if z.real else pi / 2, copysign(inf, -z.imag) if isinf(z) else nan)
    if _is_far(z):
        return complex(abs(phase(z)), copysign(_log_abs(z) + _LOG_2, -z.imag))
    below, above = sqrt(1 - z), sqrt(1 + z)
    return complex(2 * math.atan2(below.real, above.real), math.asinh(above.real * below.imag - above.imag * below.real))


def acosh(z: Any, /) -> complex:
    z = _convert(z)
    angle = acos(z)
    return complex(abs(angle.imag), copysign(angle.real, z.imag))


def asinh(z: Any, /) -> complex:
    z = _convert(z)
    x, y = z.real, z.imag
    if isnan(z):
        return complex(copysign(inf, x) if isinf(z) else nan, nan if y else y)
    if _is_far(z):
        return complex(copysign(_log_abs(z) + _LOG_2, x), math.atan2(y, abs(x)))
    a, b = sqrt(complex(1 + y, -x)), sqrt(complex(1 - y, x))
    return complex(math.asinh(a.real * b.imag - b.real * a.imag), math.atan2(y, a.real * b.real - a.imag * b.imag))


def asin(z: Any, /) -> complex:
    return _turned_back(asinh(_turned(_convert(z))))


def atanh(z: Any, /) -> complex:
    z = _convert(z)
    x, y = abs(z.real), z.imag
    if isinf(z):
        real, imag = 0.0, y if math.isnan(y) else copysign(pi / 2, y)
    elif isnan(z):
        real, imag = nan if x else 0.0, nan
    elif _is_far(z):
        half = math.hypot(x / 2, y / 2)
        real, imag = x / 4 / half / half, copysign(pi / 2, y)
    elif x == 1 and not y:
        raise _domain_error()
    elif x == 1 and abs(y) < _TINY:
        real, imag = (_LOG_2 - math.log(abs(y))) / 2, copysign(pi / 4, y)
    else:
        real = math.log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4
        imag = math.atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2
    return complex(copysign(real, z.real), imag)


def atan(z: Any, /) -> complex:
    return _turned_back(atanh(_turned(_convert(z))))
