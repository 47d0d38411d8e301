"""Prints lib/_unicode_tables.py: the character properties that none of minipy's crates has.

Run it on the CPython whose version of Unicode minipy follows.
"""

import sys
import textwrap
import unicodedata
from collections.abc import Callable
from fractions import Fraction
from itertools import groupby


def numeric(character: str) -> str:
    """A whole value is given as its distance from the code point, so that counting characters make one run."""
    if character.isdecimal() or not character.isnumeric():
        return "-"
    value = Fraction(unicodedata.numeric(character)).limit_denominator(1000)
    return f"@{ord(character) - int(value):x}" if value.denominator == 1 and value < 100 else str(value)


def decomposition(character: str) -> str:
    """The tag, or else the mapping if normalisation does not show it."""
    text = unicodedata.decomposition(character)
    tag, _, codes = text.rpartition(">")
    is_whole = "".join(chr(int(code, 16)) for code in codes.split()) == unicodedata.normalize("NFKD", character)
    return "-" if not text else f"{tag[1:]}/{'' if is_whole else ','.join(codes.split())}"


def print_table(name: str, property_of: Callable[[str], object]) -> None:
    runs = groupby(range(sys.maxunicode + 1), lambda code: property_of(chr(code)))
    text = " ".join(f"{next(codes):x}:{value}" for value, codes in runs)
    print(f'\n{name} = """\n{textwrap.fill(text, 120, break_on_hyphens=False)}\n"""')


print(f'"""Properties from Unicode {unicodedata.unidata_version}, as runs of `start:value`. tools/unicode_tables.py wrote this."""')
print_table("WIDTH", unicodedata.east_asian_width)
print_table("MIRRORED", unicodedata.mirrored)
print_table("NUMERIC", numeric)
print_table("DECOMPOSITION", decomposition)
