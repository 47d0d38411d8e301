"""Subclasses of built-in types that split their arguments between `__new__` and `__init__`, and copies of aliases."""

import copy


class ByNew(OSError):
    def __new__(cls, number, extra):
        return super().__new__(cls, number, "by new")


class ByInit(OSError):
    def __init__(self, extra):
        super().__init__(2, "by init", extra)


class ByBoth(ByNew):
    def __init__(self, number, extra):
        super().__init__("ignored")


for error in ByNew(1, extra=2), ByInit("file"), ByBoth(3, 4), OSError(2, "plain", "a", None, "b"):
    print(type(error).__name__, error.args, error.errno, error)


class Parent(super):
    def __init__(self, instance):
        super().__init__(type(instance), instance)


print(Parent(True).__repr__(), Parent(True).bit_length())
starred = next(iter(tuple[int, str]))
print(copy.copy(starred), copy.deepcopy(starred) == starred, list(copy.copy(iter(list[int]))))


def closure(zebra, apple):
    return lambda: (zebra, apple)


print(closure(1, 2).__code__.co_freevars, [cell.cell_contents for cell in closure(1, 2).__closure__])
__name__ = "renamed"
print(closure.__module__)
