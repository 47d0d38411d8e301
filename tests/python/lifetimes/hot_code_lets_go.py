# What hot code once used dies as soon as the program has dropped it.
import abc
import collections.abc
import gc
import types
import weakref

ROUNDS = 2500


class Thing:
    shared = None

    def method(self):
        return 1


class Base(abc.ABC):
    pass


def call_often(function):
    return sum(function() for _ in range(ROUNDS))


def use_often(thing):
    for _ in range(ROUNDS):
        thing.field = thing.method()
        isinstance(thing, Base), isinstance(thing, collections.abc.Sized), issubclass(type(thing), Thing)


def read_often(holder):
    for _ in range(ROUNDS):
        _ = holder.shared


def a_class():
    made = type("Made", (Thing,), {})
    use_often(made())
    return weakref.ref(made)


def a_registered_class():
    made = Base.register(type("Made", (Thing,), {}))
    use_often(made())
    return weakref.ref(made)


def a_closure():
    thing = Thing()
    call_often(lambda: thing.method())
    return weakref.ref(thing)


def a_function_and_its_defaults():
    def function(thing=Thing()):
        return thing.method()

    call_often(function)
    return weakref.ref(function.__defaults__[0])


def a_bound_method():
    thing = Thing()
    call_often(thing.method)
    return weakref.ref(thing)


def a_module():
    module = types.ModuleType("made")
    module.shared = Thing()
    exec("def function(): return shared.method()", vars(module))
    call_often(module.function)
    read_often(module)
    return weakref.ref(module.shared)


def a_deleted_field():
    holder = type("Holder", (Thing,), {"shared": {1}, "method": lambda self: 2})
    kept.append(holder)
    use_often(holder())
    reference = weakref.ref(holder.method)
    del holder.method
    return reference


def a_global_of_a_cleared_namespace():
    names = {"thing": Thing()}
    exec("def function(): return thing.method()", names)
    kept.append(names["function"])
    call_often(names["function"])
    reference = weakref.ref(names["thing"])
    names.clear()
    return reference


def a_generator_function():
    names = {"thing": Thing(), "ROUNDS": ROUNDS}
    exec("def function():\n for _ in range(ROUNDS): yield thing.method()", names)
    sum(names["function"]()), list(map(int, names["function"]()))
    return weakref.ref(names["thing"])


kept = []
for make in [function for name, function in globals().items() if name.startswith("a_")]:
    references = [make() for _ in range(3)]
    gc.collect()
    print(make.__name__, [reference() is None for reference in references])
print([made.__name__ for made in Thing.__subclasses__()])
