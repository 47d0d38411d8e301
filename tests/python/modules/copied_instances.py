"""Copies of instances and deques hold their state once, and codecs agree on long texts."""
import base64
import collections
import copy
import json
import pickle
import sys


class Plain:
    pass


class Tagged(collections.deque):
    __slots__ = ("__dict__", "mark")


plain, tagged = Plain(), Tagged([[1], 2], 9)
print(plain.__reduce_ex__(2)[1:])
plain.items = tagged.items = tagged.mark = [3]
print(plain.__reduce_ex__(4)[1:], copy.copy(plain).items is plain.items, copy.deepcopy(plain).items is plain.items)
for twin in copy.deepcopy(tagged), pickle.loads(pickle.dumps(tagged)):
    print(twin, twin.items, twin.mark is twin.items)
print(copy.deepcopy(collections.deque([[1], 2])), collections.deque([1]).__reduce__()[2])
ring = collections.deque(range(100))
for steps in 40, -55, 3, 99:
    ring.rotate(steps)
    print(ring[0], ring[-1], len(ring))
print(sys.getsizeof([0] * 1000) > 8000 > sys.getsizeof([]), sys.getsizeof("a" * 500) > 500, sys.getsizeof(plain) > 0)

for name in "utf-16", "utf-16-be", "utf-32-be", "cp1252", "koi8-r":
    data = ("plain text, é€ and 😀 " * 2).encode(name, "replace")
    print(data.hex()[:60], ascii(data.decode(name)), len(("déjà" * 9).encode(name, "ignore")))
print(ascii((b"a" * 20 + b"\x81b").decode("cp1252", "replace")))
print([base64.b64decode(base64.b64encode(b"\xfa\x01bcdefg"[:size])) for size in range(9)])


class Wrapper(json.JSONEncoder):
    def default(self, value):
        return [value]


try:
    Wrapper().encode(plain)
except ValueError as error:
    print(error)
