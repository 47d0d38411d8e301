"""Structures a million deep give RecursionError, not a crash."""


def show(*actions):
    for action in actions:
        try:
            print(repr(action()))
        except Exception as error:
            print(type(error).__name__, error)


def nest(wrap):
    value = ()
    for _ in range(1000000):
        value = wrap(value)
    return value


def overflows(action):
    try:
        action()
    except RecursionError:
        return True
    return False


for wrap in (lambda v: [v], lambda v: (v,), lambda v: {1: v}):
    a, b = nest(wrap), nest(wrap)
    show(lambda: overflows(lambda: repr(a)), lambda: overflows(lambda: a == b))
a, b = [], []
a.append(a); b.append(b)
show(lambda: overflows(lambda: a == b), lambda: overflows(lambda: a < b))
