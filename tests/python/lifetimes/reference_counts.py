"""`sys.getrefcount` rises and falls with the objects and variables that refer to an object."""
import sys


class Holder:
    pass


def in_variables(target):
    before = sys.getrefcount(target)
    first = second = target
    during = sys.getrefcount(target)
    del first, second
    return during - before, sys.getrefcount(target) - before


target = Holder()
start = sys.getrefcount(target)
items, holder = [target] * 3, Holder()
holder.field = target
print(sys.getrefcount(target) - start)
del items, holder
print(sys.getrefcount(target) - start, in_variables(target))
