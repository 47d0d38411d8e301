# gc.get_objects, get_referrers and get_referents show the program's objects, and none of the VM's own.
import abc
import collections
import functools
import gc
import itertools
import re
import weakref


class Thing:
    def __init__(self, held=None):
        self.held = held


class Slotted:
    __slots__ = ("held",)


class Items(list):
    pass


def closure_of(held):
    return lambda: held


def suspended(held):
    yield held


def names(objects):
    return sorted(type(each).__name__ for each in objects)


def holds(owner, wanted):
    return any(each is wanted for each in gc.get_referents(owner))


def main():
    target = Thing()
    slotted = Slotted()
    slotted.held = target
    owners = [[target], (target, 1), {"key": target}, {target}, frozenset([target]), Thing(target), slotted]
    owners += [Items([target]), ValueError(target).args, target.__init__, closure_of(target).__closure__[0]]
    owners += [suspended(target), type("Holder", (), {})]
    print([holds(owner, target) for owner in owners])
    found = {id(each) for each in gc.get_referrers(target)}
    print([id(owner) in found for owner in owners])

    print(sorted(gc.get_referents([1, 2, 3], (4,))), gc.get_referents(1, "text", b"", 2.5, None))
    print(names(gc.get_referents(Thing(7))), names(gc.get_referents({1: 2.5})), holds(Items(), Items))
    print(holds(main, globals()), holds(abc, vars(abc)), holds(weakref.ref(target), target))

    others = [re.compile("a+").finditer("aa"), itertools.product("ab", "cd"), functools.cache(abs), iter({1: 2})]
    others += [collections.deque("ab"), collections.OrderedDict(a=1), memoryview(b"\xff"), iter(b"\xff")]
    others[2](1), isinstance(target, collections.abc.Mapping)
    everything = gc.get_objects()
    print(sum(type(each) is Thing for each in everything), len(everything) == len(set(map(id, everything))))
    print(all(map(gc.is_tracked, everything)), [gc.is_tracked(each) for each in (1, "", b"", [], target, Thing)])
    for each in itertools.chain(everything, gc.get_referents(*others)):
        assert isinstance(type(each), type)
        if type(each) in (list, tuple, set, frozenset, dict):
            assert all(isinstance(type(item), type) for item in (each.values() if type(each) is dict else each))


main()
