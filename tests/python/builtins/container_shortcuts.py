"""Operations that walk the smaller operand, stop early or remember a result still give the right one."""
import itertools
import sys
import types


class Counted:
    hashes = 0

    def __hash__(self):
        Counted.hashes += 1
        return 1


print({0, 1, 2}.intersection(itertools.count()), {3, 4}.issubset(itertools.count()), {1}.issubset([2]))
large, small = dict.fromkeys(range(100), []), {5: [], 200: []}
print({5, 200}.difference(large), small.keys() & large.keys(), large.keys() & {7, -1}, small.keys() - set(large))
print(small.keys().isdisjoint(large.keys()), large.keys().isdisjoint({-1}), sorted(small.keys() ^ [5, 6, 6]))
print({1: [], 2: 0}.items() ^ {1: [], 3: 0}.items() == {(2, 0), (3, 0)}, sorted([1] | small.keys()), [5, 1] - small.keys())
print(range(10**18).count(True), frozenset([1]) == frozenset([1.0]), {1}.issuperset({1, 2}))

long, chain = (Counted(), *range(1000)), ()
print(len({hash(long) for _ in range(5)}), Counted.hashes, {long: 1} == {long: 1}, Counted.hashes)
for n in range(600):
    chain = (n, chain)
    code = hash(chain)
print(code, hash(tuple(range(1000))), long + () is long)

numbers = iter({1, 2, 3})
print(numbers.__length_hint__(), next(numbers), numbers.__length_hint__())
module = types.ModuleType("m")
vars(module).clear()
vars(module).update(dict.fromkeys("abcdef"))
del module.c, module.d, module.f
print(list(reversed(vars(module))))

items = list(range(5000))
before = sys.getsizeof(items)
del items[2:]
items.insert(1, "a")
items *= 1
print(items, sys.getsizeof(items) < before // 8, sorted([*range(50), 7])[6:10])


class Ranked:
    def __init__(self, rank, place):
        self.rank, self.place = rank, place

    def __lt__(self, other):
        return self.rank < other.rank


for ranks in [[n * 7 % 31 for n in range(200)], range(100, 0, -1), [*range(100), 50], [1] * 64, [2, 1] * 40]:
    for reverse in (False, True):
        rows = [Ranked(rank, place) for place, rank in enumerate(ranks)]
        expected = sorted(rows, key=lambda row: row.rank, reverse=reverse)
        assert sorted(rows, reverse=reverse) == expected
        assert sorted(rows, key=lambda row: (float(row.rank), "same"), reverse=reverse) == expected
        assert sorted(rows, key=lambda row: (f"a long prefix {row.rank:03}", 0), reverse=reverse) == expected
rows[70].rank = None
try:
    rows.sort()
except TypeError:
    print(len(set(rows)), sorted([(0.0, 2), (-0.0, 1), (-1.5, 3)]), sorted([(2**63 - 1,), (-(2**63),), (0,)]))
print(list(enumerate(start=1, iterable="a")), round(number=1.26, ndigits=1))
