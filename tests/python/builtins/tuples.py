"""Tuples, ranges and slices."""


def show(*actions):
    for action in actions:
        try:
            print(repr(action()))
        except Exception as error:
            print(type(error).__name__, error)


t = (1, 2.5, "a", 1)
print(t, (), (1,), t[1:], t[::-2], t[-1], t + t, t * 2, -1 * t, t.count(1), t.index(1, 1), "a" in t)
print(tuple(t) is t, tuple("ab"), tuple([1.5]), tuple(), t < t + (0,), (1, 2) > (1, 1, 5), t == (1.0, 2.5, "a", True))
print(hash(()), hash((1, 2)), hash((1.0, (2, -1))), hash((1, 2)) == hash((True, 2.0)))
show(lambda: t[4], lambda: t["a"], lambda: t + [1], lambda: t.index(7), lambda: hash((1, [])), lambda: t * 10**12)

for r in (range(0), range(5), range(2, 20, 3), range(10, -10, -7), range(5, 1), range(1 << 70, (1 << 70) + 6, 2)):
    print(r, list(r), len(r), bool(r), list(reversed(r)), r[1:], r[::-1], 5 in r, 3.0 in r, r.count(2))
    show(lambda: r[-1], lambda: r.index(3), lambda: (r.start, r.stop, r.step))
top = (1 << 63) - 1
print(list(range(top - 2, top)), list(range(top - 3, top, 2)), list(reversed(range(-top - 1, -top + 1))))
print(range(0) == range(3, 1), range(1, 2, 5) == range(1, 3, 7), hash(range(0, 3)) == hash(range(3)), range(2) == [0, 1])
print(10**20 in range(10**30), range(10**30)[10**25], next(iter(range(-top, top))), range(True))
show(lambda: range(), lambda: range(1.5), lambda: range(1, 2, 0), lambda: range(1, 2, 3, 4), lambda: len(range(10**30)))
show(lambda: range(3)["a"], lambda: range(3) < range(4))

s = slice(1, None, -2)
print(s, slice(3), s.start, s.stop, s.step, s.indices(10), slice(None).indices(0), s == slice(1, None, -2))
show(lambda: slice(), lambda: s.indices(-1), lambda: slice(1, 2) < slice(1, 3), lambda: {s: 1}[slice(1, None, -2)])
