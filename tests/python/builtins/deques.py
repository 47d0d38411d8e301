# A deque agrees with a list that models it, and has CPython's errors, copies and pickles.
import collections, copy, gc, pickle, random, weakref
from collections import deque


def attempt(action):
    try:
        return action()
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def modelled(limit, choices):
    items, model = deque(maxlen=limit), []
    for step in range(1400):
        choice, at = choices.randrange(12), choices.randrange(-len(model) - 1, len(model) + 2)
        grows = step % 600 < 300
        if choice < 3 and grows:
            items.append(step), model.append(step)
        elif choice < 5 and grows:
            items.extendleft([step, -step])
            model = ([-step, step] + model)[:limit]
        elif choice < 3 and model:
            assert items.pop() == model.pop()
        elif choice < 5 and model:
            assert items.popleft() == model.pop(0)
        elif choice == 5 and len(model) != limit:
            items.insert(at, step), model.insert(at, step)
        elif choice < 8 and -len(model) <= at < len(model):
            del items[at], model[at]
        elif choice == 8 and model:
            items.rotate(at)
            model = model[-at % len(model) :] + model[: -at % len(model)]
        elif choice == 9:
            items.reverse(), model.reverse()
        elif choice == 10 and -len(model) <= at < len(model):
            items[at] = model[at] = step
            assert items.index(step) == model.index(step) and items.count(step) == model.count(step)
        if limit is not None and len(model) > limit:
            del model[0]
        assert list(items) == model == list(reversed(items))[::-1] and bool(items) == bool(model)
    return len(items)


print([modelled(limit, random.Random(5)) for limit in (None, 0, 1, 8, 50)])

queue = deque(range(5000))
while len(queue) > 2:
    queue.popleft()
print(queue, deque("abc", 7) * 3, 2 * deque("ab"), deque("ab", 3) * 10**15, deque("ab") * -1, deque("ab", 3) + deque("cd"))
queue += queue
queue.extendleft(queue)
queue.append(queue)
print(queue, deque[int], isinstance(queue, collections.abc.MutableSequence))
match deque("abc"):
    case [first, *rest]:
        print(first, rest)


class Meddler:
    def __init__(self, verdict):
        self.verdict = verdict

    def __eq__(self, other):
        victim.clear()
        return self.verdict


for verdict in (False, True):
    for search in (deque.__contains__, deque.count, deque.index, deque.remove, lambda it, _: it == deque([0, 0])):
        victim = deque([Meddler(verdict), 1])
        print(attempt(lambda: search(victim, 0)))

for action in (
    lambda: deque().pop(), lambda: deque([1])[1], lambda: deque([1])[:1], lambda: deque([1])[2**70], lambda: deque([], -1),
    lambda: deque([], "a"), lambda: deque([1], 1).insert(0, 1), lambda: deque() + [], lambda: deque.__hash__,
    lambda: deque([1, 2]) * 2**62, lambda: [victim.pop() for _ in victim.extend("ab") or victim], lambda: deque() == [],
    lambda: deque("abcb").index("b", -2, 9), lambda: deque([1]).remove(2), lambda: deque([1, 2]) < deque([1, 3]),
):
    print(attempt(action))


class Tagged(deque):
    __slots__ = ("tag", "__dict__")


tagged = Tagged([1, [2]], 5)
tagged.tag, tagged.note = "t", "n"
iterator = iter(tagged)
next(iterator)
for twin in (copy.deepcopy(tagged), *[pickle.loads(pickle.dumps(tagged, protocol)) for protocol in (0, 2, 5)]):
    print(twin, twin.tag, twin.note, twin == tagged, twin[1] is tagged[1])
print(tagged.copy(), tagged * 2, list(pickle.loads(pickle.dumps(iterator))), iterator.__length_hint__())


class Item:
    pass


def popped():
    items = deque([Item(), Item(), Item()], 3)
    watches = [weakref.ref(item) for item in items]
    items.append(0), items.popleft(), items.rotate(1), items.pop()
    return items, watches + [weakref.ref(deque())]


items, watches = popped()
gc.collect()
print(items, [watch() for watch in watches])
