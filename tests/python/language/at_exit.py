"""At exit, handlers run first, and then finalisers, which can still use the globals."""

import atexit
import sys

PREFIX = "finalised"
left = []


class Resource:
    def __init__(self):
        left.append(None)

    def __del__(self):
        done()


def done():
    left.pop()
    if not left:
        print(PREFIX, "all", file=sys.stdout)


def suspended():
    left.append(None)
    try:
        yield
    finally:
        done()


kept, ring, generator = Resource(), Resource(), suspended()
ring.next = ring
next(generator)
atexit.register(lambda: print("handler", len(left)))
print("end")
