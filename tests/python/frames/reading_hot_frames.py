# Variables are the same whether their frame is interpreted, compiled or inlined.
import sys


class Point:
    def __init__(self, x):
        self.x = x


def look(depth):
    return dict(sys._getframe(depth + 1).f_locals)


def inner(i, every):
    point, ratio, pair = Point(i), i / 4, (i, [i])
    unused = i * 3
    if i % every == every - 1:
        seen, outer = look(0), look(1)
        assert seen["point"] is point and seen["pair"] is pair and seen["ratio"] == ratio, i
        assert seen["unused"] == i * 3 and outer["box"].x == i and outer["early"] == "kept", i
        # A change to an object that the optimiser had removed must last.
        seen["point"].x += 1
        outer["box"].x = -1
    return point.x - i


def outer(every):
    early, changes, boxes = "kept", 0, 0
    for i in range(3000):
        box = Point(i)
        changes += inner(i, every)
        boxes += box.x == -1
    return changes, boxes


print([outer(every) for every in (1500, 100, 7, 1)])


def by_key(count):
    found = set()
    for k in range(count):
        held = Point(k)
        sorted([k, 1], key=lambda value: found.add(look(1)["held"].x - k) or 0)
    return found


print(by_key(1500))


def with_closure():
    free = Point(0)

    def use(i):
        local = free.x + i
        return sorted(look(0)) if i % 500 == 499 else None

    return {tuple(names) for i in range(2000) if (names := use(i))}


print(with_closure())


def producer():
    for n in range(2000):
        doubled = Point(2 * n)
        yield sys._getframe() if n % 400 == 399 else None


def consumer():
    total = 0
    for frame in producer():
        if frame:
            total += frame.f_locals["doubled"].x
            assert frame.f_back is None
    return total


print(consumer())


def recurse(n):
    mine = Point(n)
    if n == 0:
        return [look(depth)["mine"].x for depth in range(0, 40, 13)]
    return recurse(n - 1)


print({tuple(recurse(40)) for _ in range(200)})


def scopes():
    seen, peek = set(), locals
    for i in range(2000):
        squares = [j * j for j in range(2)]
        seen.add((tuple(sorted(peek())), eval("squares[1] + i") - i))
    return seen


print(scopes())
