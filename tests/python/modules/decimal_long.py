"""Long decimals and long ints, checked against each other across the sizes at which the algorithms change."""

import math
import random
import sys
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal, Inexact, setcontext

sys.set_int_max_str_digits(0)
setcontext(Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN, traps=[Inexact]))
chance = random.Random(1)
PRIME = 2**61 - 1


def samples(digits):
    yield chance.randrange(10 ** (digits - 1), 10**digits)
    yield 10**digits - 1
    yield 10 ** (digits - 1) + 1


for long, short in [(19, 18), (37, 19), (700, 600), (2400, 1200), (5500, 5400), (9000, 40), (12000, 5500)]:
    for a, b in zip(samples(long), samples(short)):
        x, y = Decimal(a), Decimal(b)
        assert str(x) == str(a) and int(x) == a == int(str(a)) and hash(x) == hash(a)
        assert (x + y, x - y, x * y, *divmod(x, y)) == (a + b, a - b, a * b, *divmod(a, b))
        assert x * y / y == x and divmod(x * y - 1, y) == (a - 1, b - 1) and (y * y).sqrt() == y
    print(long, short, "agree")

a, b = 7**70000 + 1, -(3**130000)
product = a * b
print(product % PRIME, a % PRIME * (b % PRIME) % PRIME, (product * a).bit_length())
print(divmod(product * a + 5, b) == (a * a - 1, b + 5), (product * a - 1) // (a * a) == b - 1)
print(math.isqrt(b * b - 1) == -b - 1, (-3) ** 300001 % PRIME == pow(-3, 300001, PRIME))
text = str(a)
print(len(text), text[:9], text[30000:30009], int(text) == a, int("0" * 9000 + "12"), int("z" * 9000, 36) % PRIME)
print(pow(3, -1, 2**300) * 3 % 2**300, pow(5, -1, 1), pow(-7, -3, -(10**30)), pow(3, 2**80, -(10**25)))
print(pow(3, 0xF00D, 2**100000 + 1) == 3**0xF00D, round(10**40 // 2 + 1, -40), round(7**30, -200))
print(float("1" + "0" * 700000 + "e-700000"), float("-0." + "0" * 700000 + "25e700001"), math.log(a))

# An exact result takes no more room than it needs, whatever the precision.
print(Decimal(1) / 1024, Decimal("1.44E+100").sqrt(), Decimal(400) ** -2, Decimal("1E+1") ** 10**15)
for operation in (lambda: Decimal(1) / 3, Decimal(2).sqrt, lambda: int(Decimal("1E+999999999999999999"))):
    try:
        operation()
    except MemoryError:
        print("MemoryError")
