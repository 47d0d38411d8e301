"""OrderedDict, defaultdict, the fields of named tuples, and counting."""
import copy
import json
import pickle
import random
import weakref
from collections import Counter, OrderedDict, abc, defaultdict, namedtuple


def attempt(function, *args, **kwargs):
    try:
        return function(*args, **kwargs)
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def against_a_list():
    generator, ordered, model = random.Random(2), OrderedDict(), []
    for _ in range(3000):
        key, choice, last = generator.randrange(60), generator.randrange(6), generator.random() < 0.5
        if key not in ordered:
            ordered[key] = None
            model.append(key)
        elif choice == 0:
            assert ordered.popitem(last=last)[0] == model.pop(-last)
        elif choice < 4:
            del ordered[key]
            model.remove(key)
        else:
            ordered.move_to_end(last=last, key=key)
            model.remove(key)
            model.insert(len(model) * last, key)
        assert list(ordered) == model and list(reversed(ordered)) == model[::-1]
    return len(model)


def changed_at(step, view, change):
    ordered, seen = OrderedDict.fromkeys("abc"), []
    for item in view(ordered):
        seen.append(item)
        if len(seen) == step:
            change(ordered)
    return len(seen)


print(against_a_list())
for change in [
    lambda it: it.move_to_end("b"),
    lambda it: it.move_to_end("c"),
    lambda it: it.update(b=1),
    lambda it: it.update(d=it.pop("b")),
    OrderedDict.clear,
]:
    views = [iter, reversed, OrderedDict.values, lambda it: reversed(it.items())]
    print({attempt(changed_at, 1, view, change) for view in views}, attempt(changed_at, 3, iter, change))


class Doubled(OrderedDict):
    def __setitem__(self, key, value):
        super().__setitem__(key, value * 2)


class Recent(OrderedDict):
    def __getitem__(self, key):
        self.move_to_end(key)
        return super().__getitem__(key)


ordered = OrderedDict([("a", 1)], b=2)
ordered.note = 1
print(Doubled(ordered), Doubled.fromkeys("a", value=1), Doubled(a=1) | {"b": 1}, Doubled().setdefault("a", 1))
print(list(Recent(ordered).items()), ordered.keys(), ordered.items() & {("a", 1)}, ordered.values().mapping)
print(ordered == OrderedDict(b=2, a=1), ordered != OrderedDict(b=2, a=1), ordered == {"b": 2, "a": 1}, {"z": 0} | ordered)
print(isinstance(ordered.keys(), abc.KeysView), type(ordered.items()).__mro__, weakref.ref(ordered)() is ordered)
print(attempt(ordered.update, [(1,)]), attempt(ordered.update, ["abc"]), attempt(OrderedDict().popitem))
print(attempt(OrderedDict.move_to_end, {1: 1}, 1)[:9], attempt(ordered.move_to_end, 0), ordered.pop(key=0, default=5))
print(pickle.dumps(ordered, 0), vars(copy.deepcopy(ordered)), list(copy.copy(iter(ordered.items()))), json.dumps(ordered))
ordered["self"] = ordered
print(ordered, {**OrderedDict(a=1)})


class Nested(defaultdict):
    __slots__ = ("first",)

    def __init__(self):
        super().__init__(Nested)
        self.first = 1


groups, tree = defaultdict(list, {"x": [0]}, y=[1]), Nested()
for n in range(300):
    groups[n % 3].append(n)
    assert tree[n][n] == {}
print(len(groups[0]), len(tree), tree.first, tree.default_factory is Nested, hasattr(groups, "__dict__"))
groups.default_factory = None
print(attempt(groups.__getitem__, (1,)), attempt(defaultdict, 1), attempt(weakref.ref, groups).split(":")[0])
counts = defaultdict(int, a=1)
print(counts | {"b": 2}, {"b": 2} | counts, counts.copy(), pickle.dumps(counts, 0), defaultdict[int, str])
counts.default_factory = lambda: counts.setdefault("c", 5) + 1
print(counts["c"])

Point = namedtuple("Point", "x y")
Point.x.__doc__ = "Across"
print(hash(Point(1, 2)) == hash((1, 2)), sum(Point(n, 1)._replace(y=n).y for n in range(300)), Point.x, Point.y.__doc__)
print(attempt(setattr, Point(1, 2), "x", 0), attempt(Point.x.__get__, 1), attempt(Point.y.__get__, (1,)))
print(attempt(tuple.__new__, list), attempt(tuple.__new__, 1), pickle.loads(pickle.dumps(Point.x)))


class Halved(Counter):
    def __setitem__(self, key, value):
        super().__setitem__(key, value / 2)


large = Counter(a=2**63 - 2, b=0.5)
large.update("aaab")
print(Counter(n % 3 for n in range(300)), large, Halved("aa"), attempt(Counter, [[]])[:9])
