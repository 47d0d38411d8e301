"""Chaining, tracebacks, the exception being handled, and the fields of built-in exceptions."""

import sys


def chain(error):
    names = []
    while error is not None:
        names.append((repr(error), error.__cause__ is not None, error.__suppress_context__))
        error = error.__context__
    return names


def lines(error):
    found, entry = [], error.__traceback__
    while entry is not None:
        found.append((entry.tb_frame.f_code.co_name, entry.tb_lineno))
        entry = entry.tb_next
    return found


def implicit():
    try:
        1 / 0
    except ZeroDivisionError:
        [][0]


def explicit():
    try:
        implicit()
    except IndexError as error:
        raise KeyError("k") from error


def suppressed():
    try:
        implicit()
    finally:
        raise ValueError from None


def again():
    try:
        implicit()
    except IndexError:
        raise


def cycle():
    try:
        raise ValueError("first")
    except ValueError as first:
        try:
            raise KeyError("second")
        except KeyError:
            raise first


def bad_clause():
    try:
        raise ValueError
    except (ValueError, 5):
        pass


def bad_raise():
    raise 5


def bad_cause():
    raise ValueError from 5


def nothing_to_raise():
    raise


def unbound():
    if False:
        x = 1
    return x


def unbound_free():
    def inner():
        return x

    inner()
    x = 1


def asserting():
    assert 1 > 2, ("why", 1)


for action in (
    implicit, explicit, suppressed, again, cycle, bad_clause, bad_raise, bad_cause, nothing_to_raise,
    unbound, unbound_free, asserting, lambda: missing,
):  # fmt: skip
    try:
        action()
    except Exception as error:
        print(chain(error), lines(error), sys.exception() is error)
print(sys.exc_info())

for i in range(3000):
    try:
        explicit()
    except KeyError as error:
        last = lines(error), chain(error)
print(last)


class Custom(Exception):
    def __init__(self, code, *, detail=None):
        super().__init__(f"code {code}")
        self.detail = detail


error = Custom(3, detail="d")
error.add_note("a note")
print(repr(error), error, error.args, error.__dict__)
print(StopIteration(4).value, SystemExit(1, 2).code, KeyError("a"), KeyError("a", "b"), ValueError())
error = OSError(2, "No such file", "name")
print(type(error).__name__, error, error.errno, error.filename, error.args)
print(ImportError("m", name="n").name, SyntaxError("bad", ("dir/f.py", 3, 1, "x")))


def runaway(n):
    return runaway(n + 1) + 1


class Loop:
    def __repr__(self):
        return repr(self)


class Relay:
    pass


Relay.__call__ = Relay()
for action in (lambda: runaway(0), lambda: repr(Loop()), Relay()):
    try:
        action()
    except RecursionError:
        print("too deep")
