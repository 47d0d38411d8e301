# A loop that is still running keeps nothing alive that it has dropped, and all that it has not.
import collections
import gc
import types
import weakref


class Thing:
    def method(self):
        return 1


def survivors(make, use):
    count, made = 0, make()
    for number in range(6000):
        use(made)
        if number % 2000 == 1999:
            reference, made = weakref.ref(made), make()
            gc.collect()
            count += reference() is not None
    return count


print(survivors(lambda: lambda: 1, lambda function: function()))
print(survivors(lambda: eval("lambda: 1", {}), lambda function: function()))
print(survivors(lambda: type("Made", (Thing,), {}), lambda made: made().method()))
print(survivors(lambda: types.ModuleType("made"), lambda module: module.__name__))
print(survivors(lambda: collections.namedtuple("Point", "x y"), lambda made: made(1, y=2).x))


def holds_a_constant():
    global shared
    for number in range(3000):
        local, fresh = shared, Thing()
        if number == 2500:
            reference, shared = weakref.ref(local), None
            gc.collect()
            print(reference() is local, sum(type(each) is Thing for each in gc.get_objects()), fresh.method())


shared = Thing()
holds_a_constant()
