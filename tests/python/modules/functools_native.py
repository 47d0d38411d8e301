"""partial, reduce, cmp_to_key and lru_cache give the same results cold and hot, and add no frames."""
import copy
import functools
import inspect
import operator
import pickle
import sys
import weakref
from functools import Placeholder, cmp_to_key, lru_cache, partial, reduce


def attempt(function, *args, **kwargs):
    try:
        return function(*args, **kwargs)
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def echo(*args, **kwargs):
    return args, kwargs


def hot(function):
    """The result, which must be the same each time."""
    results = [function() for _ in range(120)]
    assert all(result == results[0] for result in results)
    return results[0]


many = partial(echo, *range(40), **dict.fromkeys("abcdefghijklmnop"))
for made in [
    partial(echo),
    partial(echo, 1, a=2),
    partial(echo, Placeholder, 1, Placeholder, 2, z=0),
    partial(partial(echo, Placeholder, 1, Placeholder, 2, a=1), Placeholder, 5, 6, a=2, b=3),
]:
    print(made.args, made.keywords, hot(lambda: made(7, 8, 9)), hot(lambda: made(7, 8, a=9, c=0)), attempt(made))
print(hot(lambda: [len(part) for part in many(1, a=1, q=2)]))
print(attempt(partial, 1), attempt(partial, echo, Placeholder), attempt(partial, echo, a=Placeholder))
print(attempt(partial), type(Placeholder)() is Placeholder, pickle.loads(pickle.dumps(Placeholder)) is Placeholder)

live, seen = partial(echo, a=0), set()
for n in range(300):
    if n == 200:
        live.keywords["b"] = 1
    if n == 250:
        live.__setstate__((echo, (Placeholder, 2), None, {"note": 1}))
    seen.add(repr(live(1)))
print(sorted(seen), vars(live), weakref.ref(live)() is live)


class Tagged(partial):
    def __new__(cls, tag, /, *args):
        self = super().__new__(cls, *args)
        self._args = tag
        return self


class Holder:
    method = partial(echo, 1)

    @lru_cache
    def cached(self, n):
        return n


print(repr(Tagged("t", max, 1)), Tagged("t", max, 1)(5), len(Holder().method(2)[0]), Holder().cached(3))
noted = partial(int, base=2)
noted.note = [1]
for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
    again = pickle.loads(pickle.dumps(noted, protocol))
    assert (again("11"), again.note) == (3, [1])
print(pickle.dumps(noted, 0), copy.deepcopy(noted), inspect.signature(partial(echo, 1)))
circle = partial(echo)
circle.__setstate__((circle, (), {}, None))
print(circle, attempt(circle.__setstate__, (1, 2)))
print(partial(lambda: sys._getframe(1).f_code.co_name)(), reduce(lambda *_: sys._getframe(1).f_code.co_name, "ab"))

print(hot(lambda: reduce(operator.mul, range(1, 25))), reduce(max, [], initial=3), reduce(max, iter([None])))
print(attempt(reduce, max, []), attempt(reduce, max, 1), functools.reduce.__module__)
key = cmp_to_key(mycmp=lambda a, b: b - a)
print(hot(lambda: sorted([2, 3, 1], key=key)), key(obj=1).obj, key(1) >= key(2), key(1) != key(1))
print(attempt(operator.lt, key(1), 1), attempt(operator.lt, key, key), inspect.signature(key))

cached = lru_cache(maxsize=2, typed=True)(echo)
for argument in [1, 1.0, 1, 2, 1.0, 1]:
    cached(argument)
print(cached.cache_info(), cached(a=1), cached.__wrapped__ is echo, copy.deepcopy(cached) is cached)
print(lru_cache(-1)(echo).cache_info(), functools.cache(echo).cache_info(), type(cached))

caller = operator.methodcaller("split", ",", maxsplit=1)
print(caller, hot(lambda: caller("a,b,c")), pickle.loads(pickle.dumps(caller))("x,y,z"), inspect.signature(caller))
print(attempt(operator.methodcaller), attempt(operator.methodcaller, 1), hot(lambda: operator.itemgetter(1, 0)("ab")))
print(operator.attrgetter("real.imag", "real")(2), operator.attrgetter("a.b", "c"), operator.methodcaller("upper")("a"))

# What the earlier minipy wrote, whose partial and methodcaller were the library's own Python.
print(pickle.loads(
    b"\x80\x02cfunctools\npartial\nq\x00coperator\nmethodcaller\nq\x01\x85q\x02Rq\x03(h\x01X\x01\x00\x00\x00aq\x04\x85q"
    b"\x05}q\x06X\x01\x00\x00\x00bq\x07K\x02sNtq\x08bK\x01\x85q\tRq\n."
))
print(pickle.loads(
    b"\x80\x02cfunctools\npartial\nq\x00c__builtin__\nmax\nq\x01\x85q\x02Rq\x03(h\x01cfunctools\nPlaceholder\nq\x04K\x01"
    b"\x86q\x05NNtq\x06b."
))
