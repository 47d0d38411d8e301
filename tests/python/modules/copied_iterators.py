"""A copy of an iterator goes on from the same place."""

import copy


class Squares:
    def __getitem__(self, index):
        return range(4)[index] ** 2


table = {1: 2, 3: 4, 5: 6}
for iterator in (
    iter([1, 2, 3]), reversed([1, 2, 3]), iter((1, 2)), reversed("abc"), iter("éab"), iter(range(9, 0, -4)),
    iter(range(1 << 70, (1 << 70) + 2)), iter(table), reversed(table.items()), iter({1, 2}), iter(Squares()),
    enumerate("ab", 5), zip("ab", "cd", strict=True), map(abs, [-1, -2]), filter(None, [1, 0, 2]),
):
    next(iterator)
    print(list(copy.deepcopy(iterator)), list(iterator), list(copy.deepcopy(iterator)))
print(copy.deepcopy([{(1, 2)}, frozenset([3]), slice([1], 2), range(1, 5, 2)]))
