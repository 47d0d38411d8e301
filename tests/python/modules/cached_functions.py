import copy
import functools
import inspect
import pickle


@functools.cache
def depth(n):
    """Counts down."""
    return n and depth(n - 1) + 1


print(depth(900), depth.cache_info(), depth.__doc__, inspect.signature(depth))
print(pickle.loads(pickle.dumps(depth)) is depth is copy.deepcopy(depth))

calls = []


def note(*args, **kwargs):
    calls.append((args, kwargs))
    return len(calls)


for size, typed in [(2, False), (None, False), (None, True), (0, False)]:
    calls.clear()
    cached = functools.lru_cache(size, typed)(note)
    results = [cached(), cached(1, 2), cached(1.0, 2), cached((1, 2)), cached(), cached(1, b=2), cached(1, 2)]
    results += [cached(1, 2, 3), cached(1, 2, 3), cached(1, b=2), cached(1, c=2), cached("a"), cached("a")]
    print(results, cached.cache_info(), cached.cache_parameters())
    cached.cache_clear()
    print(cached.cache_info())

square = functools.lru_cache(16)(lambda n: n * n)
print(sum(square(n * n % 41) for n in range(5000)), square.cache_info())
try:
    square([])
except TypeError as error:
    print(error)


class Grid:
    @functools.cache
    def paths(self, x, y):
        return 1 if not x or not y else self.paths(x - 1, y) + self.paths(x, y - 1)


print(Grid().paths(30, 30), Grid.paths.cache_info())
