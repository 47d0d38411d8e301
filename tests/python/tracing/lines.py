"""The events that a tracer is told of, for each kind of statement."""
import contextlib
import sys


def show(function, *arguments):
    events, first = [], function.__code__.co_firstlineno

    def tracer(frame, event, argument):
        if frame.f_code.co_filename != __file__:
            return None
        detail = argument[0].__name__ if event == "exception" else argument
        events.append(f"{event[0]}{frame.f_lineno - first}" + ("" if detail is None else f"={detail}"))
        return tracer

    sys.settrace(tracer)
    try:
        function(*arguments)
    except KeyError:
        pass
    finally:
        sys.settrace(None)
    print(function.__name__, *events)


def empty():
    pass


def choices(x):
    """Not a line."""
    if x == 1:
        y = 1
    elif x == 2:
        pass
    else:
        x
    if x:
        y = 2


def loops():
    for x in range(3):
        if x == 0:
            continue
        if x == 2:
            break
    else:
        pass
    while True:
        x -= 1
        if not x:
            break
    return [y for y in (1, 2)]


def handlers(x):
    try:
        1 / x
    except KeyError:
        pass
    except ZeroDivisionError as error:
        x = error
    else:
        return x
    finally:
        x = None


def blocks():
    with contextlib.suppress(KeyError):
        raise KeyError
    with contextlib.nullcontext():
        return 5


def failing():
    try:
        {}[0]
    finally:
        pass


def matching(x):
    match x:
        case [a]:
            pass
        case {"k": 1} if x:
            pass
        case _:
            pass


def definitions():
    @staticmethod
    def inner():
        pass

    class Inner:
        """Its docstring is stored."""

        x = 1


def generators():
    def inner():
        try:
            yield 1
            yield 2
        except KeyError:
            yield 3

    def outer():
        yield from inner()

    it = outer()
    next(it)
    it.throw(KeyError)
    for _ in it:
        pass


show(empty)
for value in 0, 1, 2:
    show(choices, value)
show(loops)
show(handlers, 0)
show(handlers, 1)
show(blocks)
show(failing)
for value in [1], {"k": 1}, 3:
    show(matching, value)
show(definitions)
show(generators)
