"""Locals are used as operands in place, which must not show in the order of evaluation or after an error."""


def note(value):
    print("note", value)
    return value


def rebinding(x):
    print(x + (x := 10), [x, (x := 20), x], x < (x := 30) < 40)
    x += (x := 1)
    print(x, [(x := x + n) for n in range(3)], x)
    a, b = 1, 2
    a, b = b, a + b
    a, b, a = b, a, b + 1
    print(a, b)
    items, index = [0, 0, 0], 0
    index, items[index] = 2, index + 5
    pair = (1, 2)
    pair, other = both = pair
    print(items, pair, other, both)
    x = x and 0 or x
    x = [x, *[x]]
    x = {1: x, **{2: x}}
    x = f"{x}{x}"
    print(x)


def failures():
    for make in range(5):
        x = "old"
        try:
            if make == 0:
                x = 1 and 1 / 0
            elif make == 1:
                x = [1 / n for n in (1, 0)]
            elif make == 2:
                x = [1, *None]
            elif make == 3:
                x = 0 < 1 < None
            else:
                x, y = 1, 2, 3
        except (ZeroDivisionError, TypeError, ValueError):
            print(x)


def unbound(flag):
    if flag:
        x = 1
    for _ in range(2):
        try:
            print(x)
            del x
        except UnboundLocalError as error:
            print(error)
    try:
        error
    except NameError:
        print("error is gone")


def leaving():
    for n in range(4):
        try:
            try:
                if n == 0:
                    continue
                if n == 1:
                    raise KeyError(n)
                return n
            finally:
                n = note(-n)
        except KeyError:
            continue
        finally:
            note("outer")


def scopes():
    x = "function"
    late = [lambda: x for x in range(2)]

    class Inner:
        x = "class"
        seen = [x for _ in range(1)], x
        __private = 1

    print([f() for f in late], x, Inner.seen, Inner._Inner__private)


rebinding(1)
failures()
unbound(True)
unbound(False)
print(leaving())
scopes()
target = {}
note(target)[note("key")] = note("value")
print({note(1): note(2), note(3): note(4)}, dict(**{"a": note(5)}, b=note(6)))
