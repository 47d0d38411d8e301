"""itertools, deque, defaultdict and array."""

from array import array
from collections import defaultdict, deque
from itertools import *

for r in range(5):
    for tool in (permutations, combinations, combinations_with_replacement):
        print(list(map("".join, tool("abc", r))), list(tool("", r)))
print(list(product("ab", [1, 2], repeat=2))[3:9], list(product()), list(product("a", "")), sum(1 for _ in permutations(range(7))))
print(list(islice(count(5, 2), 1, 8, 3)), count(1.5), repeat(1, 2), list(islice(cycle("ab"), 5)), list(chain("a", [], "bc")))
print(list(accumulate([1, 2, 3], initial=9)), list(batched("abcde", 2)), list(compress("abc", [1, 0, 1])), list(pairwise("abc")))
print(list(dropwhile(bool, [1, 0, 1])), list(takewhile(bool, [1, 0, 1])), list(filterfalse(None, [1, 0])), list(starmap(pow, [(2, 3)])))
print([(k, list(g)) for k, g in groupby("aAbbc", str.lower)], [list(t) for t in tee(iter("ab"), 3)], list(zip_longest("ab", "c")))

d = deque("abc", 4)
d.append("d"); d.append("e"); d.appendleft("z"); d.rotate(1); d[1] = "y"; del d[2]; d.insert(1, "q")
print(d, d * 2, d + d, list(reversed(d)), d.index("y"), "q" in d, d == deque(d), d.pop(), d.popleft(), d.maxlen)
queue = deque()
for n in range(5000):
    queue.extend((n, -n))
    queue.rotate(n % 5 - 2)
    queue.popleft()
print(len(queue), sum(queue), queue[2500])
groups = defaultdict(list)
groups["a"].append(1)
print(groups, groups | {"b": 2}, groups.copy() == groups, groups.get("c"))
numbers = array("h", [1, -2])
numbers.extend(range(3))
print(numbers, numbers[::2] * 2, array("d", [1]), numbers.itemsize, numbers == array("d", numbers), array("b"))
for action in (deque().pop, lambda: [d.append(1) for _ in d], lambda: numbers.append(1 << 15), lambda: islice("a", -1)):
    try:
        action()
    except Exception as error:
        print(type(error).__name__)
