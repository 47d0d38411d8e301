# A wrapper leaves its generator unfinished, and whatever drains the wrapper closes it.
import collections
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
"""
for statement in STATEMENTS.strip().splitlines():
    exec(f"def run():\n  for _ in range(150):\n    {statement}\n    if entered: return 'open'\n  return 'closed'")
    print(run(), statement)


def still_owned():
    chosen = max(numbers(), numbers(), key=lambda generator: next(generator))
    a, b = rest = zip("ab", numbers())
    return list(chosen), entered > 0, rest is not None


print(still_owned())
