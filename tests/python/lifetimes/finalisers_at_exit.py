# At exit every object is finalised: the dropped ones first, owners before what they own, with globals intact.
import atexit
import sys
import types

log = []


def note(name):
    log.append(name)
    if name == "dropped":
        print(name)
    if len(log) == 6:
        print(sorted(log), log.index("owner") < log.index("owned"), sys.is_finalizing())


class Node:
    def __init__(self, name, owned=None):
        self.name, self.owned = name, owned

    def __del__(self):
        note(self.name)


class Parent(Node):
    def __del__(self):
        Node("child of a finaliser")


def suspended():
    try:
        yield
    finally:
        note("generator")


module = sys.modules["other"] = types.ModuleType("other")
owner = Node("owner")
owner.owned = [Node("owned")]
generator = suspended()
next(generator)
module.held = Node("of another module")
module.parent = Parent("parent")
del module
atexit.register(print, "exit handler")
Node("dropped")
