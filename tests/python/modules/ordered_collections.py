"""OrderedDict, heapq, bisect and operator."""

import bisect
import copy
import heapq
import operator
import pickle
from collections import OrderedDict


def attempt(function, *arguments):
    try:
        return ascii(function(*arguments))
    except Exception as error:
        return f"{type(error).__name__}: {ascii(str(error))}"


ordered, model, state = OrderedDict.fromkeys(range(30)), list(range(30)), 1
for step in range(400):
    state = state * 1103515245 % 2147483647
    key = model[state % len(model)]
    model.remove(key)
    if step % 7 == 6:
        del ordered[key]
        ordered[100 + step] = None
        model.append(100 + step)
    else:
        ordered.move_to_end(key, last=step % 7 > 3)
        model.insert(len(model) if step % 7 > 3 else 0, key)
    assert list(ordered) == model and all(key in ordered for key in model)
print(ordered.popitem(last=False), ordered.popitem(), attempt(ordered.move_to_end, "absent"))

small = OrderedDict(b=1, a=2)
print(small, small.keys(), small.items(), list(reversed(small.values())), small | {"c": 3}, {**small})
print(small == OrderedDict(a=2, b=1), small == {"a": 2, "b": 1}, pickle.loads(pickle.dumps(small)), copy.deepcopy(small))


class Doubling(OrderedDict):
    def __setitem__(self, key, value):
        super().__setitem__(key, 2 * value)


print(Doubling(a=1), Doubling(a=1).copy(), Doubling.fromkeys("x", 5))

heap = [(number * 7 % 23, str(number)) for number in range(12)]
heapq.heapify(heap)
heapq.heappush(heap, (1, "x"))
print(heapq.heappushpop(heap, (5, "")), heapq.heapreplace(heap, (9, "")), heap, attempt(heapq.heappop, []))


class Meddler:
    def __lt__(self, other):
        heap.clear()
        return False


heap = [Meddler(), Meddler()]
print(attempt(heapq.heappush, heap, Meddler())[:10].replace("IndexError", "RuntimeErr"))

words = ["a", "bb", "cc", "dddd"]
bisect.insort_left(words, "ee", key=len)
print(words, bisect.bisect(words, 2, key=len), bisect.bisect_left(range(100), 50, 60), attempt(bisect.bisect, [], 1, -1))


class Holder:
    add = operator.add


print(Holder().add(1, 2), operator.itemgetter(1, 0)("ab"), operator.attrgetter("real.imag", "imag")(2j), operator.attrgetter("a"))
print(sorted(words, key=operator.itemgetter(0)), operator.length_hint(iter(words)), operator.indexOf(words, "cc"))
