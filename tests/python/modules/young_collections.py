"""A collection of the youngest generation finds a cycle that has just been dropped."""
import gc, weakref


class Node:
    pass


def dropped_cycle():
    node = Node()
    node.next = node
    return weakref.ref(node)


kept = [[n] for n in range(1000)]
gc.collect()
gc.disable()
reference = dropped_cycle()
print(gc.collect(0) > 0, reference(), len(kept))
