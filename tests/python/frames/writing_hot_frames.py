# A write through f_locals reaches its variable, however the frame is running.
import sys


def poke(depth, name, value):
    sys._getframe(depth + 1).f_locals[name] = value


def inner(i, every):
    bonus = 0
    if i % every == every - 1:
        poke(0, "bonus", 100)
        poke(1, "total", sys._getframe(1).f_locals["total"] + 0.5)
    return bonus


def outer(every):
    total = 0
    for i in range(3000):
        step = inner(i, every)
        total += step
    return total


print([outer(every) for every in (1500, 100, 1)])


def ends_by_force():
    going, rounds = True, 0
    while going:
        rounds += 1
        sorted([1], key=lambda _: rounds == 4000 and poke(1, "going", False))
    return rounds


print(ends_by_force())


def counter():
    count = 0
    while True:
        count += 1
        yield count


def suspended():
    source, total = counter(), 0
    for i in range(3000):
        total += next(source)
        if i % 1000 == 500:
            source.gi_frame.f_locals["count"] = 0
    return total


print(suspended())


def recurse(n, target):
    mine = n
    if n:
        return recurse(n - 1, target) + mine
    if target:
        poke(target, "mine", 1000)
    return 0


print([sum(recurse(20, target if i % 100 == 99 else 0) for i in range(300)) for target in (1, 7, 20)])


def cell():
    shared = 0

    def read(i):
        if i == 2500:
            poke(0, "shared", 2)
        return shared

    return sum(read(i) for i in range(3000))


print(cell())
