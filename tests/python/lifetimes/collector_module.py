# The count of gc.collect, gc.disable, callbacks and statistics.
import gc
import weakref


class Node:
    def __del__(self):
        log.append(self.name)


def make(name, is_cyclic):
    node = Node()
    node.name = name
    vars(node)["next"] = node if is_cyclic else None
    return weakref.ref(node)


def hang(name):
    cycle = [make.__call__, Node()]
    cycle[1].name = name
    cycle.append(cycle)


def lists(count):
    for _ in range(count):
        cycle = []
        cycle.append(cycle)


def churn():
    recent = [None] * 16
    for number in range(6000):
        recent[number % 16] = [str(number)] * 200


log = []
gc.collect()
print(gc.collect())
gc.disable()
lists(1)
print(gc.collect(), gc.collect())
make("plain", False)
print(gc.collect(), log)

references = [make("cyclic", True), make("acyclic", False)]
hang("hanging")
before = gc.get_stats()
churn()
print(gc.isenabled(), log, [reference() is None for reference in references], gc.get_stats() == before)

phases = []
gc.callbacks.append(lambda phase, details: phases.append((phase, details["generation"], details["collected"] > 0)))
count = gc.collect()
gc.callbacks.clear()
after = gc.get_stats()[2]
print(count > 0, sorted(log), references[0](), phases)
print(after["collections"] - before[2]["collections"], after["collected"] - before[2]["collected"] == count)
gc.enable()


class Lazarus:
    def __del__(self):
        log.append(self)


def raise_one():
    print(gc.is_finalized(Lazarus()), gc.is_finalized([]))


raise_one()
gc.collect()
print(gc.is_finalized(log[-1]))
for call in (lambda: gc.collect(3), lambda: gc.get_objects(3), lambda: gc.get_objects(-2), gc.set_threshold):
    try:
        call()
    except (TypeError, ValueError) as error:
        print(type(error).__name__, error)
