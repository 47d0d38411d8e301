"""A proxy passes every operation on, and each object has one shared reference and one shared proxy."""
import gc
import operator
import weakref


def attempt(function, *args):
    try:
        return function(*args)
    except Exception as error:
        return type(error).__name__


class Number(float):
    def __call__(self, *args, **kwargs):
        return args, kwargs


class Items(list):
    pass


number, items, deaths = Number(4), Items([1, 2]), []
near, listed = weakref.proxy(number), weakref.proxy(items)
print(type(near), type(listed), near + 1, 1 - near, near**near, divmod(9, near), -near, int(near), near < 5, near(1, a=2))
for n in range(200):
    listed.note = n
    assert listed.note == items.note
listed[0] = 3
del listed.note
print(len(listed), 3 in listed, list(reversed(listed)), str(listed), isinstance(listed, Items), listed == [3, 2])
print(attempt(hash, near), attempt(next, listed), attempt(weakref.ref, near), attempt(type(near)), callable(listed))
print(weakref.ref(items) == listed, attempt(operator.index, near), attempt(weakref.proxy, 1))

watcher = weakref.proxy(items, lambda dead: deaths.append(type(dead).__name__))
others = [weakref.ref(items, lambda _, n=n: deaths.append(n)) for n in range(2)]
shared = weakref.ref(items)
print(weakref.ref(items) is shared, weakref.proxy(items) is listed, weakref.getweakrefcount(items))
print([*map(id, weakref.getweakrefs(items))] == [*map(id, [shared, listed, others[1], others[0], watcher])])
del items
gc.collect()
print(deaths, attempt(len, listed), attempt(bool, watcher), attempt(getattr, listed, "append"), "dead" in repr(listed))
