# A traceback's frames show their variables and lines, running or finished, hot or cold.
import sys


def shown(frame):
    return frame.f_code.co_name, frame.f_lineno, tuple(sorted(frame.f_locals))


def fail(i):
    pair = (i, i + 1)
    raise ValueError(pair)


def through(i):
    first = i
    try:
        fail(i)
    finally:
        second = i


def catch(i):
    before = i
    try:
        through(i)
    except ValueError as error:
        if i % 300 == 299:
            assert error.__traceback__.tb_frame is sys._getframe()
        kept = error
    after = i
    return kept


def entries(error):
    entry = error.__traceback__
    while entry:
        yield entry.tb_lineno, *shown(entry.tb_frame)
        assert not entry.tb_next or entry.tb_next.tb_frame.f_back is entry.tb_frame
        entry = entry.tb_next


print(*{tuple(entries(catch(i))) for i in range(1500)})


def running():
    errors = []
    for i in range(2000):
        try:
            fail(i)
        except ValueError as error:
            if i % 500 == 0:
                errors.append(error)
        if errors and i % 500 == 250:
            assert errors[-1].__traceback__.tb_frame.f_locals["i"] == i
    return {id(error.__traceback__.tb_frame) for error in errors} == {id(sys._getframe())}


print(running())


def generator(i):
    held = [i]
    yield
    raise KeyError(i)


def from_generator(i):
    try:
        for _ in generator(i):
            pass
    except KeyError as error:
        return error.__traceback__.tb_next.tb_frame.f_locals["held"] == [i]


print({from_generator(i) for i in range(1500)})


def innermost():
    try:
        yield
    except KeyError:
        yield [shown(sys._getframe(depth)) for depth in (1, 2)]


def middle():
    waiting = 1
    yield from innermost()


def outermost():
    yield from middle()


thrown = outermost()
next(thrown)
print(thrown.throw(KeyError), thrown.gi_frame.f_back)
