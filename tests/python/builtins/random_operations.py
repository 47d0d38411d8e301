"""Long pseudo-random runs of operations on a list, a dict and sets, digested as they go."""

state = 7
check = 0


def pick(limit):
    global state
    state = (state * 1103515245 + 12345) % 2147483648
    return (state >> 8) % limit


def note(value):
    global check
    for byte in repr(value).encode():
        check = (check * 31 + byte) % 1000000007


def some(make):
    return [make(pick(40)) for _ in range(pick(24))]


def change_list(a, make):
    way, i, j, step = pick(12), pick(30) - 15, pick(30) - 15, pick(7) - 3 or None
    if way == 0: a.append(make(i))
    elif way == 1: a.insert(i, make(j))
    elif way == 2: note(a.pop(i))
    elif way == 3: a[i:j] = some(make)
    elif way == 4: del a[i:j:step]
    elif way == 5: a[i:j:step] = a[j:i:step]
    elif way == 6: a.remove(make(j))
    elif way == 7: a.sort(key=repr if i < 0 else None, reverse=j < 0)
    elif way == 8: a[i] = make(j)
    elif way == 9: a[i:j] = a
    elif way == 10: note((a < some(make), a.count(make(i)), a[i::step] + a[:j], tuple(a)[i:j:step]))
    else: note((min(a), max(a), a.index(make(j), i)))
    del a[40:]


def change_dict(d, make):
    way, key = pick(8), make(pick(40))
    if way < 2: d[key] = way
    elif way == 2: del d[key]
    elif way == 3: note(d.setdefault(key, 5))
    elif way == 4: note(d.popitem())
    elif way == 5: d.update(zip(some(make), range(3)))
    elif way == 6: note((d.pop(key, None), next(reversed(d), None)))
    else: note((key in d, d == dict(d), d.get(key)))


def change_set(s, make):
    way, key, other = pick(12), make(pick(40)), set(some(make))
    if way < 2: s.add(key)
    elif way == 2: s.remove(key)
    elif way == 3: note(s.pop())
    elif way == 4: s |= other
    elif way == 5: s -= other
    elif way == 6: s ^= other
    elif way == 7: s.update(some(make))
    elif way == 8: note((s & other, s | other))
    elif way == 9: note((s - other, s ^ other))
    elif way == 10: s &= other
    else: note((s <= other, s.isdisjoint(other), frozenset(s)))


def mixed(n):
    return n if pick(20) else n + 0.5


for change, empty in ((change_list, list), (change_dict, dict), (change_set, set)):
    for make in (lambda n: n * 7 - 20, lambda n: n / 4, mixed, lambda n: (n % 5, n // 5)):
        for round_number in range(400):
            if round_number % 50 == 0:
                container = empty()
            try:
                change(container, make)
            except (LookupError, ValueError) as error:
                note(type(error).__name__)
            note(container)
        print(empty.__name__, check)
