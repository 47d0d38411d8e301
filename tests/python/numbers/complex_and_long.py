"""complex and cmath, and the long integers that have algorithms of their own."""

import cmath
import math


def attempt(function, *arguments):
    try:
        return ascii(function(*arguments))
    except Exception as error:
        return f"{type(error).__name__}: {ascii(str(error))}"


inf, nan = math.inf, math.nan
NUMBERS = [0j, complex(-0.0, 2), 3 - 4j, complex(inf, nan), 2.0, -1]
for a in NUMBERS:
    for b in NUMBERS[:4]:
        print(a + b, a - b, a * b, attempt(lambda: a / b), attempt(lambda: b / a), a == b)
print((1 + 1j) ** 4, 2j**-2, attempt(pow, 0j, -1), attempt(pow, 1e200j, 3), f"{(-8) ** (1 / 3):.9f}", f"{1j**1j:.9f}")
print(hash(2 + 0j) == hash(2), hash(1.5 - 2j), abs(3 + 4j), complex(2**53) == 2**53 + 1, -(1j).conjugate())
print([attempt(complex, text) for text in ["1", " (1-j) ", "-1e-2+1_0J", "infj", "1 + j", "1_", "j1", ""]])
print([attempt(format, 1.5 - 20j, spec) for spec in ["", "12", "*<12", ".1", ".2f", "+,.1E", "#", "010", "d"]], f"{2j:5}")

z, steps = 0j, 0
while abs(z) < 2:
    z, steps = z * z + complex(0.26, 0.001), steps + 1
print(steps)

for name in "sqrt exp log log10 sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh".split():
    function = getattr(cmath, name)
    points = [0.5 - 2j, complex(-3, 0.0), complex(-3, -0.0), complex(inf, 1), complex(1, nan), 1e200 + 1j, 0j]
    print(name, *[attempt(lambda: f"{function(point):.10g}") for point in points])
print(cmath.polar(-2), cmath.rect(2, 0), cmath.isclose(1j, 1e-10 + 1j), cmath.log(8, 2))

total = 0
for size in (1, 2, 3, 9, 30):
    a, b, common = 7 ** (22 * size) + 2, 3 ** (39 * size) + 4, 11 ** (9 * size)
    root = math.isqrt(a * b)
    assert root * root <= a * b < (root + 1) ** 2 and math.isqrt(a * a) == a and math.isqrt(a * a - 1) == a - 1
    for divisor in (3, 10**9, 2**63 + 1, 2**64 - 1):
        total += hash(divmod(-a * b, divisor))
    total += hash(math.gcd(a * common, -b * common)) + hash(-a & b) + hash(b * b & -a) + hash(-a * b) + hash(math.gcd(a * b, 21))
print(total, math.comb(62, 31), math.comb(70, 35), math.factorial(300) % 1000003, hex(-(2**63)), bin(0), int("-zz", 36))
print((255).to_bytes(1), attempt(lambda: (128).to_bytes(1, signed=True)), (2**62).to_bytes(8, "little"), int.from_bytes(b"ab", "little"))
