"""`gc.collect` frees what a running function has just let go of."""

import gc
import weakref


class Thing:
    def method(self):
        pass


def gc_collect():
    gc.collect()


def dropped():
    thing, order = Thing(), []
    references = [weakref.ref(thing, lambda _, n=n: order.append(n)) for n in range(3)]
    method = weakref.WeakMethod(thing.method)
    del thing
    gc.collect()
    return order, references[0](), method()


def raised():
    thing = Thing()
    reference = weakref.ref(thing)
    try:
        raise ValueError(thing)
    except ValueError:
        pass
    thing = None
    gc_collect()
    return reference()


def comprehended():
    things = [Thing(), Thing()]
    references = [weakref.ref(thing) for thing in things]
    del things
    gc.collect()
    return [reference() for reference in references]


def resumed():
    thing = Thing()
    reference = weakref.ref(thing)
    yield
    del thing
    gc.collect()
    yield reference()


# An old word in a caller's native frame can chance to name the cell that the first run's object is given.
print(comprehended(), [list(resumed()) for _ in range(2)][-1], {str((dropped(), raised())) for _ in range(8)})
