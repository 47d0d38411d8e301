"""Frames keep their identity and show their variables, however hot their code is."""

import sys


def caller():
    return sys._getframe(1)


def identity(n):
    frame = sys._getframe()
    first = frame.f_lineno
    same = frame is caller() and frame.f_back is sys._getframe(1)
    return same, frame.f_lineno - first, frame


frames = [identity(n) for n in range(60)]
print({(same, lines) for same, lines, _ in frames}, len({id(frame) for *_, frame in frames}))
print(frames[-1][2].f_locals["n"], frames[-1][2].f_back.f_code.co_name, frames[-1][2].f_lineno)


def peek(name):
    return sys._getframe(1).f_locals[name]


def poke(name, value):
    sys._getframe(1).f_locals[name] = value


def often():
    total = 0
    for i in range(200):
        unused = i * 2
        total += peek("unused")
    return total


def seldom():
    total = 0
    for i in range(3000):
        unused = i * 2
        if i == 2900:
            poke("total", -peek("unused"))
        total += 1
    return total


def enclosing(free):
    def inner():
        poke("free", free + 1)
        return sorted(sys._getframe().f_locals.items())

    return inner(), free


print(often(), seldom(), enclosing(1))


def counter(start):
    step = 2
    while True:
        yield sys._getframe()
        start += step


generator = counter(1)
frame = generator.gi_frame
print(frame.f_locals["start"], all(next(generator) is frame for _ in range(50)), frame.f_back, frame.f_locals["start"])
frame.f_locals["step"] = 100
print(next(generator).f_locals["start"])


def fail(n):
    doubled = n * 2
    raise ValueError


seen = set()
for n in range(60):
    try:
        fail(n)
    except ValueError as error:
        entry = error.__traceback__
        inner = entry.tb_next.tb_frame
        seen.add((entry.tb_frame is sys._getframe(), inner.f_back is entry.tb_frame, inner.f_locals["doubled"] - 2 * n))
print(seen)


def indirect(x):
    alias = locals
    return list(map(eval, ["x + 1"])), sorted(alias())


print({str(indirect(1)) for _ in range(60)}, [eval("item") for item in "ab"])


class Body:
    field = 1
    names = [name for name in caller().f_locals if name == "field"]


print(Body.names, Body.__firstlineno__ - fail.__code__.co_firstlineno)
