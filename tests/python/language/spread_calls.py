"""Calls with * and ** in hot code, as the number, names and order of their arguments change."""

import collections


def target(a, b=10, *rest, c=100, **others):
    others["mine"] = 0
    return a, b, rest, c, list(others)


def forward(*args, **keywords):
    return target(*args, **keywords)


class Name(str):
    pass


class Settings:
    def __init__(self):
        self.c = 3


CALLS = [
    ((1,), {}),
    ([1, 2], {"c": 3}),
    ((1,), {"b": 2, "c": 3}),
    ((1,), {"c": 2, "b": 3}),
    ((), {"".join(["a"]): 1, "x" * 2: 2}),
    (range(3), {Name("c"): 4}),
    ((1,), collections.UserDict(b=5)),
    ((1,), vars(Settings())),
    (tuple(range(14)), {f"k{n}": n for n in range(14)}),
    ((1,), {"a": 2}),
    ((1,), {1: 2}),
    ((1,), [("b", 2)]),
    (5, {}),
]


def outcome(callee, args, keywords):
    try:
        return str(callee(*args, **keywords))
    except TypeError as error:
        return str(error)


for args, keywords in CALLS:
    print({outcome(target, args, keywords) for _ in range(1500)}, "mine" in keywords)
print(len({outcome(forward, args, keywords) for _ in range(200) for args, keywords in CALLS}))


def paint(colour, *, line_width=1):
    pass


for keyword in "color", "Line_Width", "linewidth", "size":
    print(outcome(paint, (), {keyword: 1}))
