"""copy rebuilds instances through object.__reduce_ex__."""

import copy


class Pair:
    __slots__ = ("left", "__dict__")


class Name(str):
    pass


class Stack(list):
    pass


pair, name, stack = Pair(), Name("n"), Stack([1, [2]])
pair.left, pair.right, name.size, stack.top = [1], 2, 3, 4
twin = copy.deepcopy(pair)
print(pair.__getstate__(), twin.left, twin.left is pair.left, twin.right, object().__getstate__())
print(type(copy.copy(name)).__name__, copy.copy(name), copy.copy(name).size, copy.deepcopy(stack), copy.copy(stack).top)
try:
    copy.copy(x for x in ())
except TypeError as error:
    print(error)
