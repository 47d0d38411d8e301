"""The Unicode character database."""

import sys
from _bisect import bisect_right

from _unicodedata import (  # noqa: F401 (most are to export)
    bidirectional,
    category,
    code_of,
    combining,
    decimal,
    is_normalized,
    lookup,
    name,
    normalize,
    unidata_version,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = [
    *("UCD", "bidirectional", "category", "combining", "decimal", "decomposition", "digit", "east_asian_width"),
    *("is_normalized", "lookup", "mirrored", "name", "normalize", "numeric", "ucd_3_2_0", "unidata_version"),
]

_MISSING: Any = object()
_tables: dict[str, tuple[list[int], list[str]]] = {}


def _property(table: str, character: str) -> str:
    if table not in _tables:
        runs = [run.split(":") for run in getattr(__import__("_unicode_tables"), table).split()]
        _tables[table] = [int(start, 16) for start, _ in runs], [value for _, value in runs]
    starts, values = _tables[table]
    return values[bisect_right(starts, code_of(character)) - 1]


def _or_default(default: Any, complaint: str) -> Any:
    if default is _MISSING:
        raise ValueError(complaint)
    return default


def east_asian_width(character: str, /) -> str:
    return _property("WIDTH", character)


def mirrored(character: str, /) -> int:
    return int(_property("MIRRORED", character))


def numeric(character: str, default: Any = _MISSING, /) -> Any:
    value = _property("NUMERIC", character)
    if character.isdecimal():
        return float(decimal(character))
    if value == "-":
        return _or_default(default, "not a numeric character")
    if value[0] == "@":
        return float(ord(character) - int(value[1:], 16))
    numerator, _, denominator = value.partition("/")
    return int(numerator) / int(denominator or 1)


def digit(character: str, default: Any = _MISSING, /) -> Any:
    value = numeric(character, None)
    return int(value) if character.isdigit() else _or_default(default, "not a digit")


def decomposition(character: str, /) -> str:
    tag, slash, listed = _property("DECOMPOSITION", character).partition("/")
    if not slash:
        return ""
    codes = listed.split(",") if listed else [f"{ord(each):04X}" for each in normalize("NFKD", character)]
    return " ".join([f"<{tag}>", *codes] if tag else codes)


class UCD:
    """What IDNA takes for Unicode 3.2. It answers from the present version, which has more characters."""

    unidata_version = "3.2.0"

    def __getattr__(self, function: str) -> Any:
        return getattr(sys.modules[__name__], function)


ucd_3_2_0 = UCD()
