"""groupby, pairwise and tee, and heaps of instances."""
import copy
import heapq
import random
from itertools import count, groupby, islice, pairwise, tee


def attempt(function, *args):
    try:
        return function(*args)
    except Exception as error:
        return f"{type(error).__name__}: {error}"


print(sum(key * len(list(group)) for key, group in groupby(range(900), key=lambda n: n // 7)))
print([(key, list(group)) for key, group in list(groupby("aabbc"))], [key for key, _ in groupby("aabbca")])
groups = groupby([1, 0, 2], lambda n: 1 // n)
print(next(groups)[0], attempt(next, groups), next(groups)[0], attempt(next, groups))
print(sum(a * b for a, b in pairwise(range(300))), list(pairwise("a")), list(pairwise("")))
pairs = pairwise(1 // n for n in (1, 1, 0, 1))
print(next(pairs), attempt(next, pairs), list(pairs))

first, second, third = tee(count(), 3)
print(sum(islice(first, 200)), sum(islice(second, 58)), next(copy.copy(second)), next(tee(second)[1]), next(third))
print(tee("", 0), attempt(tee, "", -1), attempt(tee, 1), attempt(tee, "", 2**60))
inner, outer = tee(iter(lambda: next(inner), None))
print(attempt(next, outer))


class Task:
    comparisons = 0

    def __init__(self, rank):
        self.rank = rank

    def __lt__(self, other):
        Task.comparisons += 1
        if self.rank is None:
            heap.clear()
            return True
        return self.rank < other.rank


heap, generator = [], random.Random(3)
for _ in range(300):
    heapq.heappush(heap, Task(generator.randrange(100)))
print([heapq.heapreplace(heap, Task(50)).rank, heapq.heappushpop(heap, Task(60)).rank])
ranks = [heapq.heappop(heap).rank for _ in range(290)]
print(ranks == sorted(ranks), Task.comparisons, attempt(heapq.heappush, heap, Task(None)), attempt(heapq.heappop, heap))
