class Point:
    __match_args__ = ("x", "y")

    def __init__(self, x, y):
        self.x, self.y = x, y


def describe(subject):
    match subject:
        case None | True:
            return "singleton"
        case 0 | -1 | "zero" as found:
            return f"literal {found}"
        case []:
            return "empty"
        case [x] | [x, 0]:
            return f"one {x}"
        case [1, *middle, 9]:
            return f"middle {middle}"
        case [[a, b], *_, last] if a < b:
            return f"nested {a} {b} {last}"
        case {"kind": kind, **rest}:
            return f"mapping {kind} {rest}"
        case Point(0, y=y):
            return f"axis {y}"
        case Point():
            return "point"
        case str(text) | float(text):
            return f"itself {text}"
        case _:
            return "other"


subjects = [None, True, 1, 0, "zero", (), [5], (6, 0), [1, 9], [1, 2, 3, 9], [(1, 2), 3, 4], [(2, 1), 3], range(1)]
subjects += [{"kind": 1, "size": 2}, {}, Point(0, 3), Point(1, 3), "ab", 2.5, b"a"]
for subject in subjects:
    print(describe(subject))
print(sum(len(describe(subject)) for _ in range(100) for subject in subjects))

kept = "unchanged"
match (1, 2):
    case (kept, 3):
        pass
print(kept)

try:
    match Point(1, 2):
        case Point(1, 2, 3):
            pass
except TypeError as error:
    print(error)
