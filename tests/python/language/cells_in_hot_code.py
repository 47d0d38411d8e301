# A free variable that hot code has taken for a constant changes, in each way that it can.
import gc
import weakref


class Box:
    def __init__(self, n):
        self.n = n


def make():
    box = Box(1)

    def read():
        try:
            return box.n
        except NameError:
            return -1

    def write(n):
        nonlocal box
        box = Box(n)

    def unbind():
        nonlocal box
        del box

    return read, write, unbind


def by_nonlocal():
    write(2)


def by_del():
    unbind()


def by_cell():
    read.__closure__[0].cell_contents = Box(3)


def by_deleting_the_cell():
    del read.__closure__[0].cell_contents


def hot(change):
    total = 0
    for i in range(3000):
        if i == 2000:
            change()
        total += read()
    return total


for change in by_nonlocal, by_del, by_cell, by_deleting_the_cell:
    read, write, unbind = make()
    first = weakref.ref(read.__closure__[0].cell_contents)
    print(hot(int), len(gc.get_referents(read.__closure__[0])), hot(change))
    write(5)
    gc.collect()
    print(hot(int), first() is None)
