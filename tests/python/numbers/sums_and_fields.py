"""Compensated sums of complex numbers, and the corners of format strings that `_string` shares."""

import _string

print(sum([0.1j] * 10), sum([1e100, 1.0, 1j, -1e100, 1.0]), sum([1j, 1e100, 2**70, 1, -1e100]), sum([-0.0], -0j))
try:
    sum([1.0, 10**400])
except OverflowError as error:
    print(error)

print("{٠:>٥.٢f}".format(1.0), "{k99}{k3}{0}".format("!", **{f"k{n}": n for n in range(100)}))
for text in ("a{{b{0[}]!r:>{w}}c", "{a}{b{}", "{:{}", "x}"):
    pieces = []
    try:
        pieces.extend(_string.formatter_parser(text))
    except ValueError as error:
        pieces.append(error)
    print(pieces)
for name in ("0.a[1][k]", "[1", "a[1]b", "a."):
    first, rest = _string.formatter_field_name_split(name)
    try:
        print(repr(first), list(rest))
    except ValueError as error:
        print(error)
