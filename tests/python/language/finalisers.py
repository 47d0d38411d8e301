"""Weak references, __del__, abandoned generators, and looking at the call stack."""

import gc
import sys
import weakref

log = []


class Resource:
    def __del__(self):
        log.append("del")


def suspended():
    try:
        yield
    finally:
        log.append("closed")


def abandon():
    for _ in range(100):
        Resource()
        next(suspended())


abandon()
gc.collect()
# A stale word on the stack may keep the last few alive.
print(log.count("del") > 90, log.count("closed") > 90)


class Node:
    size = 3


kept = Node()
references = [weakref.ref(Node(), lambda _: log.append("cleared")) for _ in range(100)]
table = weakref.WeakValueDictionary((n, Node()) for n in range(100))
table["kept"] = kept
gc.collect()
print(sum(reference() is None for reference in references) > 90, log.count("cleared") > 90, len(table) < 10)
print(table["kept"] is kept, weakref.ref(kept) == weakref.ref(kept), weakref.proxy(kept).size)
try:
    weakref.ref(5)
except TypeError as error:
    print(error)


def stack():
    frame, found = sys._getframe(1), []
    while frame is not None:
        found.append((frame.f_code.co_name, frame.f_lineno))
        frame = frame.f_back
    return found


def middle():
    return stack()


print({tuple(middle()) for _ in range(3000)})
