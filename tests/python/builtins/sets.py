"""Sets and frozensets; small ints and their tuples come out in CPython's order."""


def show(*actions):
    for action in actions:
        try:
            print(repr(action()))
        except Exception as error:
            print(type(error).__name__, error)


a, b = set([1, 2, 3, 100, 64, -1]), set(range(2, 40, 5))
print(a, b, a | b, a & b, a - b, a ^ b, set(), frozenset(), frozenset(a), len(a), 2.0 in a)
print(a.union([9], (8,)), a.intersection(range(3), [1]), a.difference([1], [2]), a.symmetric_difference([1, 5]))
print(a <= a, a < a, a >= {1}, a.issubset(range(-1, 101)), a.issuperset([1]), a.isdisjoint([7]), a == frozenset(a))
print({(x, y) for x in range(3) for y in range(3)}, {n * n for n in range(30)}, type(frozenset(a) | a).__name__)
c = a.copy()
c.add(7); c.discard(1); c.discard(55); c.remove(2); c.update([11], [12]); c |= {13}; c -= {3}; c ^= {7, 8}; c &= set(range(70))
print(sorted(c), c.pop(), len(c))
c.intersection_update([8, 11, 12]); c.difference_update([8]); c.symmetric_difference_update([11, 5])
print(sorted(c), c.clear(), c, {1} in {frozenset([1])}, hash(frozenset([1, 2])), {frozenset([1, 2]): 3}[frozenset([2, 1])])
show(lambda: a.remove(9), lambda: set().pop(), lambda: {[]}, lambda: [] in a, lambda: a | [1], lambda: hash(a))
show(lambda: set(1), lambda: set(1, 2), lambda: a < [1], lambda: a == [1], lambda: frozenset().add(1))


class Named(set):
    pass


def grow():
    items = {1}
    for item in items:
        items.add(item + 1)


show(grow, lambda: Named([1]), Named, lambda: Named([1]) | {2})
live = set()
for i in range(20000):
    live.add(i * 7 % 501)
    live.discard(i * 11 % 501)
print(len(live), sum(live), list(live)[:8])
