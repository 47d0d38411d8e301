"""The corners of the generator protocol."""

import sys


def attempt(action):
    try:
        print(repr(action()))
    except BaseException as error:
        print(repr(error), repr(error.__context__))


def simple():
    received = yield 1
    return received


generator = simple()
attempt(lambda: generator.send(1))
attempt(generator.__next__)
attempt(lambda: generator.send("result"))
attempt(generator.__next__)
attempt(lambda: generator.throw(KeyError))
attempt(lambda: simple().throw(KeyError("early")))
attempt(lambda: simple().throw(5))


def returns_at_once():
    return 7
    yield


attempt(lambda: next(returns_at_once()))


def reenters():
    yield next(generator)


generator = reenters()
attempt(generator.__next__)


def leaks():
    yield next(iter([]))


attempt(lambda: list(leaks()))


def stubborn():
    try:
        yield
    except GeneratorExit:
        yield


def polite():
    try:
        yield
    except GeneratorExit:
        return "bye"


for function in (stubborn, polite):
    generator = function()
    next(generator)
    attempt(generator.close)


def handling():
    try:
        raise KeyError("inside")
    except KeyError:
        yield sys.exception()
        yield sys.exception()
    yield sys.exception()


generator = handling()
print(repr(next(generator)), sys.exception())
try:
    raise ValueError("outside")
except ValueError:
    print([repr(item) for item in generator], repr(sys.exception()))
generator = handling()
next(generator)
attempt(lambda: generator.throw(IndexError()))
print(sys.exception())


class Delegate:
    def __iter__(self):
        return self

    def __next__(self):
        return "next"

    def send(self, value):
        return "sent", value

    def throw(self, error):
        raise StopIteration("thrown")

    def close(self):
        print("closed")


def delegating():
    kept = "kept"
    while True:
        yield kept, (yield from Delegate())


generator = delegating()
print(next(generator), generator.send(1), type(generator.gi_yieldfrom).__name__)
print(generator.throw(KeyError()), next(generator), generator.gi_suspended)
generator.close()


def over_a_list():
    print((yield from [1, 2]))


print(list(over_a_list()))
generator = over_a_list()
next(generator)
attempt(lambda: generator.send(1))


def catches():
    value = "before"
    try:
        value = yield
    except KeyError:
        yield value


generator = catches()
next(generator)
print(generator.throw(KeyError()))
