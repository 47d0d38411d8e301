"""The tools of itertools that drop or regroup items, in loops long enough to be compiled."""
import operator
from itertools import batched, compress, cycle, dropwhile, filterfalse, islice, starmap, takewhile

numbers = range(3000)
print(sum(filterfalse(lambda n: n % 7, numbers)), list(filterfalse(None, [0, 1, "", "a"])))
print(sum(dropwhile(lambda n: n % 1000 < 500, numbers)), sum(takewhile(lambda n: n < 2500, numbers)))
print(sum(compress(numbers, cycle([0, 0, 1, 1, 1]))), list(cycle([])), "".join(islice(cycle("abc"), 7)))
print(sum(starmap(operator.mul, zip(numbers, numbers))), list(starmap(max, [[1, 2, 3], "abcd", ([4],)])))
print(sum(map(len, batched(numbers, 7))), list(batched("abcde", 2)))


def picky(n):
    if n == 2:
        raise KeyError(n)
    if n == 4:
        raise StopIteration
    return n == 0


for tool in filterfalse(picky, range(6)), starmap(picky, zip(range(6))), batched("abc", 2, strict=True):
    for _ in range(5):
        try:
            print(next(tool, "end"), end=" ")
        except Exception as error:
            print(repr(error), end=" ")
    print()
