"""List methods, slices and operators, on each kind of storage."""


def show(*actions):
    for action in actions:
        try:
            print(repr(action()))
        except Exception as error:
            print(type(error).__name__, error)


def put(items, key, value):
    items[key] = value
    return items


def drop(items, key):
    del items[key]
    return items


class Two:
    def __index__(self):
        return 2


for base in ([3, 1, 2, 1], [0.5, -0.0, 2.0, 0.5], ["b", "a", "c", "a"], [1, 2.5, True, 1 << 70], []):
    a = base.copy()
    a.insert(-100, 9); a.insert(100, 8); a.insert(-1, 7); a.extend(a); a.reverse()
    print(a, a.pop(), a.pop(0), a.pop(-2), a.count(7), a.index(7), a * 2, 0 * a, a + base, base + [None])
    a.remove(9); a *= 2; a += (4,); a += "xy"
    print(a, base == list(base), base < base + [0], base >= base, bool(base), 1 in base, 0.5 in base)
    show(lambda: base[Two()], lambda: base[-1], lambda: base[True], lambda: base[::-1], lambda: base[1:-1])
    show(lambda: put(base[:], slice(1, 3), "xyz"), lambda: put(base[:], slice(None, None, 2), [7, 8]))
    show(lambda: put(base[:], slice(3, 1), [1.5]), lambda: drop(base[:], slice(None, None, -2)))

check = 0
bounds = [None, -9, -3, -1, 0, 1, 4, 9, 1 << 70]
for start in bounds:
    for stop in bounds:
        for step in (None, 1, -1, 2, -3, 1 << 70, -(1 << 70)):
            key, a = slice(start, stop, step), list(range(6))
            for value in a[key] + put(a[:], key, [-v for v in a[key]]) + drop(a[:], key):
                check = (check * 31 + value) % 1000003
print(check)

a = [1, 2, 3]
print(put(a, slice(1, 2), a), put(a, slice(None, None, -1), a))
show(lambda: a[5], lambda: a[1 << 70], lambda: a["x"], lambda: a[1.0], lambda: a[::0], lambda: a["x":])
show(lambda: put(a, 9, 0), lambda: drop(a, 9), lambda: put(a, slice(0, 1), 5), lambda: put(a, slice(0, 4, 2), 5))
show(lambda: [].pop(), lambda: a.pop(9), lambda: a.pop("x"), lambda: a.remove(9), lambda: a.index(9))
show(lambda: a.index(1, -2), lambda: a.index(3, 1, 2), lambda: a + (1,), lambda: a * 1.5, lambda: a < (1,))
show(lambda: list(5), lambda: list(1, 2), lambda: a.append(), lambda: a.extend(1), lambda: hash(a))
show(lambda: [0] * 10**12, lambda: [0, 1] * (1 << 62), lambda: [0] * (1 << 70), lambda: [] * 10**12)
show(lambda: list(range(10**12)), lambda: [1, "a"] < [1, 2], lambda: [1, 2] == [1.0, 2.0])
a.append(a)
print(a, a == a, a in a)
