"""The built-in functions and iterators."""


def show(*actions):
    for action in actions:
        try:
            print(repr(action()))
        except Exception as error:
            print(type(error).__name__, error)


print(list(enumerate("ab")), list(enumerate("ab", start=(1 << 63) - 1)), list(zip()), list(zip("ab", [1, 2, 3], (4, 5))))
print(list(map(abs, [-1, -2.5])), list(map(divmod, [7, 8], [2, 3])), list(filter(None, [0, 1, ""])), list(filter(len, ["", "a"])))
print(list(reversed([1, 2])), list(reversed((1, 2))), list(reversed("ab")), next(iter([]), "end"), list(iter([3, 2, 1].pop, 3)))
print(sum([1, 2]), sum([0.1] * 10), sum([1, 0.5, 1 << 70]), sum([[1], [2]], []), sum((), start=5), sum([1e100, 1.0, -1e100]))
print(sum(0.1 for _ in range(5000)), sum(1 << 62 for _ in range(5000)), sum(n % 3 == 0 for n in range(5000)), sum([-0.0]))
print(min(2, 1), max(1, 1.0), min(1.0, 1), max("ab", "b"), min([3, 1, 2]), max(1, 5, 3), min([], default=7), max(["a", "bb"], key=len))
print(max(n * 7 % 1001 for n in range(5000)), min(range(5000), key=lambda n: abs(n - 4000)), min(-1, 2, key=abs))
print(any([]), all([]), any(n > 4000 for n in range(5000)), all(n < 4000 for n in range(5000)), len("é"), callable(len), callable(1))
print(abs(-(1 << 63)), abs(True), divmod(-7, 2), divmod(7.5, 2), round(2.5), round(1.2345, 2), round(1250, -2), pow(2, 10, 1000), pow(2, -1))
print(hash(-1), hash(1.0), hash(1 << 61), id(print) == id(print), repr("a"), ascii("é"), chr(233), ord("é"), bin(5), oct(-8), hex(255))
print(1, 2, sep="-", end="!\n"); print(1, 2, sep=None, end=None, flush=True); print()
show(lambda: len(1), lambda: len(), lambda: abs("a"), lambda: sum(["a"], ""), lambda: sum(["a"]), lambda: sum(1))
show(lambda: min(), lambda: min([]), lambda: max(1), lambda: max(1, "a"), lambda: max(1, 2, default=0), lambda: min([1], bad=1))
show(lambda: next([]), lambda: next(iter([])), lambda: iter(1), lambda: iter(1, 2), lambda: reversed({1}), lambda: enumerate([], "a"))
show(lambda: list(zip([1], [1, 2], strict=True)), lambda: list(zip([1], [1], [], strict=True)), lambda: zip(1), lambda: map(abs))
show(lambda: list(map(max, [1], [], strict=True)), lambda: round("a"), lambda: divmod("a", 1), lambda: print(sep=1), lambda: chr(-1), lambda: ord("ab"))


class Squares:
    def __len__(self):
        return 3

    def __getitem__(self, index):
        if index >= 3:
            raise IndexError
        return index * index


class Writer:
    def write(self, text):
        pieces.append(text)


pieces = []
print(1, "a", file=Writer())
print(pieces, list(Squares()), list(reversed(Squares())), 4 in Squares())
items = [1]
spent = iter(items)
list(spent)
items.append(2)
print(list(spent), [type(i).__name__ for i in (spent, iter(()), iter(range(1)), iter({}), iter(set()), reversed([]), iter({}.items()))])
