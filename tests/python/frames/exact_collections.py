# gc.collect() frees what the program has dropped, and nothing that a variable holds, hot or cold.
import functools
import gc
import weakref


class Thing:
    def touch(self):
        return self


class Collector:
    def __init__(self):
        gc.collect()

    def __call__(self):
        gc.collect()


def collecting():
    while True:
        gc.collect()
        yield


def spread(*arguments, **keywords):
    gc.collect(*arguments, **keywords)


def in_a_loop():
    for _ in collecting():
        break


def rounds(how):
    freed = kept = 0
    for _ in range(40):
        held, dropped = Thing(), Thing()
        references = weakref.ref(held), weakref.ref(dropped.touch().touch())
        del dropped
        how()
        kept += references[0]() is not None
        freed += references[1]() is None
    return kept, freed


ways = [gc.collect, Collector, Collector(), Collector().__call__, spread, in_a_loop, functools.partial(spread, 2)]
print({rounds(how) for how in ways})


def drops_argument(thing):
    reference = weakref.ref(thing)
    del thing
    gc.collect()
    return reference() is None


print({drops_argument(Thing()) for _ in range(40)})


def in_a_generator():
    for _ in range(40):
        thing = Thing()
        reference = weakref.ref(thing)
        yield True
        gc.collect()
        yield reference() is not None
        del thing
        gc.collect()
        yield reference() is None


print(set(in_a_generator()))


def fail(thing):
    raise ValueError


def after_an_exception():
    thing = Thing()
    reference = weakref.ref(thing)
    try:
        fail(thing)
    except ValueError:
        del thing
        gc.collect()
        was_kept = reference() is not None
    gc.collect()
    return was_kept, reference() is None


print({after_an_exception() for _ in range(40)})


def after_a_comprehension():
    references = [weakref.ref(thing) for thing in (Thing(), Thing())]
    gc.collect()
    return [reference() for reference in references] == [None, None]


print({after_a_comprehension() for _ in range(40)})
