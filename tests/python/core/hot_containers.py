"""The quick paths of containers give what the general ones do, whatever the keys turn into."""


class Like:
    """Equal to a number, with its hash."""

    def __init__(self, number):
        self.number = number

    def __hash__(self):
        return hash(self.number)

    def __eq__(self, other):
        return self.number == other


def tuple_keys():
    table = {(x, y): x * y for x in range(4) for y in range(4)}
    table[Like(7), 1] = 100
    table["a", 2.5] = 1000
    members = set(table)
    firsts = [1, 2, 3, -1, 7, 2.0, True, "a", 2**70, None, Like(3), (1, 2)]
    total = 0
    for i in range(1200):
        first = firsts[i // 100]
        for second in (1, 2.5, 3):
            total += table.get((first, second), -1) + ((first, second) in members) + ((first, second) in table)
    return total


def missing_key():
    table, seen = {(1, 1): 0}, None
    for i in range(300):
        try:
            table[1, i // 299 + 1]
        except KeyError as error:
            seen = error.args
    return seen


def displays():
    for i in range(300):
        key = i if i < 200 else Like(1) if i < 250 else "b"
        made = {1: "one", key: i, "b": None, 1.0: "again"}
        if i in (0, 1, 199, 249, 299):
            print(list(made.values()))
    try:
        {1: 2, []: 3}
    except TypeError:
        print("unhashable")


def sparse_sets():
    numbers, log = set(range(0, 2000, 3)), []
    while len(numbers) > 1:
        numbers.discard(min(numbers))
        numbers.remove(max(numbers))
        if len(numbers) % 111 == 1:
            log.append((min(numbers), max(numbers), sum(numbers), numbers <= frozenset(range(0, 2000, 3))))
    return log, min({3, 2.5, True}), max({2**70, 5, -1}), {1, 2} - {2.0}, {Like(1)} <= {1}


def range_slices():
    total = 0
    bounds = [None, 0, 2, -2, 50, -50, 2**70]
    for numbers in range(10), range(20, 3, -3), range(0), range(2**62, 2**63 - 1, 2**60):
        for start in bounds:
            for stop in bounds:
                for step in None, 1, -1, 3, -4:
                    assert list(numbers[start:stop:step]) == list(numbers)[start:stop:step]
                    total += len(numbers[start:stop:step])
    return total


def ordering():
    rows = [(i * 7 % 5, i % 2 == 0, str(i)) for i in range(100)] + [(2.5, False, ""), (True, True, "t")]
    wins = sum(a < b for a in rows for b in rows[::9]) + sum(row[0] in (1, 2.5, "x") for row in rows)
    return wins, sorted(rows)[::25], (1, 2) < (1, 2, 0), () < (0,)


def names_of_executed_code():
    source = "total = 0\nfor i in range(300):\n    total += len(str(i))\n    if i == 200: len = bool\n"
    own, separate = {}, {}
    exec(source, own)
    exec(source, {"total": None}, separate)
    return own["total"], separate["total"]


print(tuple_keys())
print(missing_key())
displays()
print(sparse_sets())
print(range_slices())
print(ordering())
print(names_of_executed_code())
print([max(*(i * j % 7 for j in range(5))) for i in range(200)][-7:])
