"""Patterns with parts, in hot code whose subjects and classes change."""

import array
import collections
import collections.abc
import types


class Point:
    __match_args__ = ("x", "y")

    def __init__(self, x, y):
        self.x, self.y = x, y


class Row:
    def __len__(self):
        return 3

    def __getitem__(self, index):
        return (7, 8, 9)[index]


class Keys:
    first, second = "a", "b"


def describe(subject):
    match subject:
        case []:
            return "empty"
        case [only]:
            return f"only {only}"
        case [7, *_, last]:
            return f"seven to {last}"
        case [first, *middle, last]:
            return f"{first} {middle} {last}"
        case {Keys.first: a, Keys.second: b}:
            return f"both {a} {b}"
        case {"a": a, **rest}:
            return f"a {a} {rest}"
        case Point(0, y):
            return f"axis {y}"
        case Point(x, y=y):
            return f"point {x} {y}"
        case bool(value) | str(value):
            return f"itself {value}"
    return "other"


def attempt(subject):
    try:
        return describe(subject)
    except (TypeError, ValueError) as error:
        return str(error)


SUBJECTS = [
    *((), [1], (1, 2), [1, 2, 3, 4], range(7, 11), array.array("b", [1, 2, 3]), collections.deque([7, 2]), Row()),
    *({"a": 1, "b": 2}, {"a": 1, "c": 3}, collections.defaultdict(int, c=1), types.MappingProxyType({"a": 5})),
    *(Point(0, 1), Point(1, 2), True, "text", b"xy", 5, None),
]


def survey(title, known=set()):
    seen = {attempt(subject) for _ in range(120) for subject in SUBJECTS}
    print(title, sorted(seen - known))
    known |= seen


survey("at first")
collections.abc.Sequence.register(Row)
SUBJECTS[4] = range(7, 12)
survey("registered")
Keys.second = "a"
survey("equal keys")
for Point.__match_args__ in [("y", "x"), ("x",), ["x", "y"], ("x", 1), ("x", "z")]:
    survey(Point.__match_args__)
