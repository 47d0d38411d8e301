# A wrapper leaves its generator unfinished, and whatever drains the wrapper closes it.
import collections
import functools
import gc
import heapq
import io
import math
import operator
from itertools import islice

entered = 0


def numbers():
    global entered
    entered += 1
    try:
        yield from (1, 2, 3)
    finally:
        entered -= 1


def first(items):
    return next(items)


def take(count, items):
    yield from islice(items, count)


class Reader:
    def __init__(self, items):
        self.head = next(items)

    def peek(self, *, items):
        return next(items)


STATEMENTS = """
min(islice(numbers(), 2))
max(islice(numbers(), 2), key=abs, default=0)
dict.fromkeys(islice(numbers(), 2))
bytes(islice(numbers(), 2))
bytearray(islice(numbers(), 2))
bytearray().extend(islice(numbers(), 2))
{1}.isdisjoint(numbers())
{0}.issuperset(numbers())
frozenset().union(islice(numbers(), 2))
{1: 0}.keys().isdisjoint(numbers())
collections.deque(islice(numbers(), 2), maxlen=1)
collections.deque().extend(islice(numbers(), 2))
math.fsum(islice(numbers(), 2))
math.prod(islice(numbers(), 2))
operator.contains(numbers(), 1)
operator.indexOf(numbers(), 1)
io.StringIO().writelines(map(str, islice(numbers(), 2)))
[0, *islice(numbers(), 2)]
{*islice(numbers(), 2)}
(*islice(numbers(), 2), *islice(numbers(), 1))
a, b = islice(numbers(), 2)
[a] = islice(numbers(), 1)
a, *b = islice(numbers(), 2)
collections.Counter(islice(numbers(), 2))
functools.reduce(operator.add, islice(numbers(), 2))
heapq.nsmallest(1, islice(numbers(), 2))
set().union([0], islice(numbers(), 2))
set().union(islice(numbers(), 2), islice(numbers(), 1))
math.sumprod([1, 2], islice(numbers(), 2))
first(numbers())
first(n for n in numbers())
Reader(numbers()).peek(items=numbers())
list(take(2, numbers()))
first(take(2, numbers()))
first((lambda items: items)(numbers()))
[n for n in take(2, numbers())]
any(n for n in take(2, numbers()))
"""
for statement in STATEMENTS.strip().splitlines():
    exec(f"def run():\n  for _ in range(150):\n    {statement}\n    if entered: return 'open'\n  return 'closed'")
    print(run(), statement)


def still_owned():
    chosen = max(numbers(), numbers(), key=lambda generator: next(generator))
    a, b = rest = zip("ab", numbers())
    return list(chosen), entered > 0, rest is not None


print(still_owned())


def leave_a_wrapper():
    for _ in take(2, numbers()):
        break
    return entered


def keep(items):
    kept.append(items)
    return next(items)


def lend():
    before = entered
    return keep(numbers()), entered - before, next(kept[0])


kept = []
gc.collect()
print(leave_a_wrapper(), lend())
