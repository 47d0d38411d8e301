"""Guest code that changes a container in the middle of an operation on it."""


class Meddler:
    def __init__(self, action, answer=False):
        self.action, self.answer = action, answer

    def __eq__(self, other):
        self.action()
        return self.answer

    def __hash__(self):
        return 3

    def __index__(self):
        self.action()
        return 2

    def __repr__(self):
        self.action()
        return "m"


def assign(key, value):
    items[key] = value


def clearing():
    items.clear()
    yield 9


items = []
clear = items.clear
for action in (
    lambda m: items[m], lambda m: items[m:], lambda m: items.pop(m), lambda m: items.insert(m, 0),
    lambda m: m in items, lambda m: items.count(m), lambda m: items.remove(m), lambda m: items == [m] * 5,
    lambda m: assign(m, 0), lambda m: assign(slice(m, 4), [7]), lambda m: items.append(m) or repr(items),
    lambda m: items * m, lambda m: items.extend(clearing()),
):
    for answer in (False, True):
        items[:] = range(5)
        try:
            print(action(Meddler(clear, answer)), items)
        except (IndexError, ValueError) as error:
            print(error, items)

for answer in (False, True):
    group = set()
    group.add(Meddler(group.clear, answer))
    print(Meddler(group.clear, answer) in group, len(group))
    table = {}
    table[Meddler(table.clear, answer)] = 1
    print(table.get(Meddler(table.clear, answer)), len(table))

chain = range(3)
for _ in range(200):
    chain = map(max, filter(None, zip(map(sum, enumerate(chain)))))
print(list(chain))
