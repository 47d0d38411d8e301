"""Dicts, their views, and keys that misbehave."""


def show(*actions):
    for action in actions:
        try:
            print(repr(action()))
        except Exception as error:
            print(type(error).__name__, error)


d = dict([("a", 1), (2, 2)], b=3)
d[2.0] = 4; d[True] = 5; d[1] = 6; d[(1, "x")] = 7; d[None] = 8
print(d, len(d), d.get("z"), d.get("z", 0), d.pop("a"), d.pop("a", 9), d.setdefault("q"), d.popitem(), d[1.0, "x"])
print(d.keys(), d.values(), d.items(), list(reversed(d)), list(reversed(d.items())), len(d.values()))
print(2 in d.keys(), (2, 4) in d.items(), (2, 5) in d.items(), 1 in d.items(), 8 in d.values())
print(dict.fromkeys("ab"), dict.fromkeys([1], 0), {1: 2} | {1: 3, 4: 5}, {**d, "b": 0}, d == d.copy(), d != {})
n = {1: 1, 2: 2}
print(n.keys() & {2, 3}, n.keys() | [7], n.keys() - {1}, n.keys() ^ {1, 5}, {1, 9} - n.keys(), n.keys() == {1, 2})
print(n.keys() <= {1, 2, 3}, n.items() == {(1, 1), (2, 2)}, n.keys().isdisjoint([3]), n == {2: 2.0, 1: True})
n |= [(3, 3)]
n.update({4: 4}, x=5)
n["self"] = n
print(n, n.values())
show(lambda: d["no"], lambda: d[(1, 2)], lambda: d[[]], lambda: d.pop(7), lambda: {}.popitem(), lambda: {[]: 1})
show(lambda: dict(1), lambda: dict([1]), lambda: dict([(1, 2, 3)]), lambda: dict({}, {}), lambda: d < d, lambda: d.get())
show(lambda: d | [1], lambda: hash(d), lambda: hash(d.keys()), lambda: d.get((1, {})))


class Mapping:
    def keys(self):
        return "xy"

    def __getitem__(self, key):
        return key * 2


class Default(dict):
    def __missing__(self, key):
        return [key]


class Wrecker:
    def __hash__(self):
        return 1

    def __eq__(self, other):
        table.clear()
        return False


print(dict(Mapping()), Default(a=1)["b"], Default(a=1).get("b"), Default(a=1), type(Default.fromkeys("a")).__name__)
table = {Wrecker(): 1}
table[Wrecker()] = 2
print(len(table))
nan = float("nan")
print({nan: 1}[nan], {1 << 70: 1}[2.0**70], {-1: "a", -2: "b"}, {(1 << 61) - 1: 1, 0: 2})


def grow():
    table = {1: 1}
    for key in table:
        table[key + 1] = 1


def replace():
    table = {1: 1, 2: 2}
    for key in table:
        del table[key]
        table[key + 2] = 1


show(grow, replace)
seen = {}
for i in range(20000):
    key = (i % 31, "k%d" % (i % 7))
    seen[key] = seen.get(key, 0) + 1
    if i % 11 == 0:
        del seen[key]
print(len(seen), sum(seen.values()), list(seen)[:3])
