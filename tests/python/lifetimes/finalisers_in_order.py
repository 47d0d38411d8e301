# An object is finalised before what it owns, and what it hands on is not finalised at all.
import gc
import weakref

log, pool = [], []


class Node:
    def __init__(self, name, owned=None):
        self.name, self.owned = name, owned

    def __del__(self):
        log.append(self.name)


class Lease(Node):
    def __del__(self):
        pool.append(self.owned)


class Plain:
    pass


def show(make):
    make()
    gc.collect()
    print(make.__name__, log if len(log) < 10 else log == sorted(log, reverse=True))
    log.clear()


@show
def through_containers():
    Node("outer", {"key": [(Node("middle", {Node("inner")}),)]})


@show
def a_long_chain():
    node = None
    for number in range(5000):
        node = Node(number, node)


@show
def a_cycle():
    first, second = Node("first"), Node("second")
    first.owned, second.owned = second, first


@show
def callbacks():
    inner = Node("inner")
    middle = Node("middle", inner)
    weakref.finalize(inner, log.append, "after inner")
    weakref.finalize(middle, log.append, "after middle")
    outer = Node("outer", middle)
    del inner, middle, outer


@show
def callbacks_that_let_go():
    node = Node("last")
    for _ in range(8):
        holder = Plain()
        weakref.finalize(holder, id, node)
        node = holder


@show
def a_lease():
    Lease("lease", Node("connection", Node("socket")))


@show
def an_emptied_pool():
    pool.clear()


class Successor:
    def __init__(self):
        self.cycle = self

    def __del__(self):
        log.append("successor")
        if len(pool) < 3:
            pool.append(None)
            Successor()


gc.disable()
show(Successor)
show(Plain)
