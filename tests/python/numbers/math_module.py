"""The math and time modules. Results that the C library rounds are compared to 12 digits."""

import sys


def attempt(function, *arguments):
    try:
        return ascii(function(*arguments))
    except Exception as error:
        return f"{type(error).__name__}: {ascii(str(error))}"


def grid(title, function, *axes):
    """Prints a checksum of the outcomes of all combinations, or each one if the program has an argument."""
    rows = [()]
    for axis in axes:
        rows = [(*row, item) for row in rows for item in axis]
    outcomes = [attempt(function, *row) for row in rows]
    if sys.argv[1:]:
        for row, outcome in zip(rows, outcomes):
            print(title, ascii(row), outcome)
    print(title, len(rows), int.from_bytes("\n".join(outcomes).encode()) % 1000000007)


import math
import time

FLOATS = [0.0, -0.0, 0.3, -0.5, 1.0, -1.0, 2, -3, 10.5, 1000.0, 1e300, math.inf, -math.inf, math.nan]
INTS = [0, 1, 5, 12, -18, 20, 21, 100, 2**63, -(2**63), 6**60, 1.0]

for name in """sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh
        cbrt erf erfc gamma lgamma fabs degrees radians ulp""".split():
    grid(name, lambda x: format(getattr(math, name)(x), ".12g"), FLOATS + [10**400, "1"])
for name in "floor ceil trunc frexp modf isnan isinf isfinite".split():
    grid(name, getattr(math, name), FLOATS + [True, 2**70, None])
for name in "pow atan2 copysign fmod remainder hypot nextafter isclose".split():
    grid(name, getattr(math, name), FLOATS, FLOATS)
grid("log", math.log, [8, 0.5, 0, -(10**30), 10**30, 7**500], [2, 10, 1, 0.0])
grid("ldexp", math.ldexp, FLOATS, [0, 3, -1074, 2000, 10**30, -(10**30), 1.0])
grid("steps", lambda x, y, steps: math.nextafter(x, y, steps=steps), [0.0, -5e-324, 1.0], [-1.0, 2.0], [0, 1, 3, 10**30, -1])
grid("gcd", lambda a, b: (math.gcd(a, b), math.lcm(a, b), math.gcd(a, b, 6), math.gcd(a)), INTS, INTS)
grid("choose", lambda n, k: (math.comb(n, k), math.perm(n, k)), INTS, [0, 1, 3, 20, -1])
grid("isqrt", math.isqrt, INTS)
grid("factorial", math.factorial, [0, 1, 20, 21, 200, -1, 2.0, 10**30])
grid("fsum", math.fsum, [[], [0.1] * 10, [1e100, 1.0, -1e100], [2.0**53, 1.0, 2.0**-100], [2.0**53, 1.0, -(2.0**-100)],
                         [math.inf, -math.inf], [math.inf, 1], [math.nan], [1.7e308, 1.7e308], ["a"]])
print(math.prod([1, 2, 3], start=2), math.prod([]), math.sumprod([1, 2], [3, 4]), math.sumprod([0.1] * 10, [1] * 10))
print(math.dist((1, 2, 3), [4, 6, 15]), math.hypot(), math.hypot(1, 2, 2), math.fma(0.1, 10, -1), math.tau, math.e)

before = time.perf_counter()
time.sleep(0)
print(time.perf_counter() >= before, time.time() > 1e9, type(time.monotonic_ns()), time.process_time() > 0, attempt(time.sleep, -1))
