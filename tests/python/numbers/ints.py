"""Integers on both sides of each size at which their representation changes."""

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


EDGES = [0, 1, 2, 7, 2**31, 2**53 + 1, 2**62, 2**63 - 1, 2**63, 2**64 - 1, 2**127, 2**128 - 1, 2**128, 3**200]
INTS = EDGES + [-n for n in EDGES[1:]] + [True, False]
COUNTS = [-1, 0, 1, 2, 31, 62, 63, 64, 65, 127, 128, 200]

grid("+ - *", lambda a, b: (a + b, a - b, a * b), INTS, INTS)
grid("/ // %", lambda a, b: (a / b, a // b, a % b, divmod(a, b)), INTS, INTS)
grid("& | ^", lambda a, b: (a & b, a | b, a ^ b), INTS, INTS)
grid("compare", lambda a, b: (a < b, a <= b, a == b, a != b, a > b, a >= b), INTS, INTS)
grid("shift", lambda a, b: (a << b, a >> b), INTS, COUNTS)
grid("power", lambda a, b: a**b, INTS, [-2, -1, 0, 1, 2, 3, 5])
grid("modular power", pow, [0, 3, -5, 2**63 - 1, 3**90], [-1, 0, 5, 2**70], [0, 1, -1, 7, -7, 2**63 - 25, 2**89 - 1])
grid("constants", lambda a: (a + 1, a - 1, a * -3, a // 4, a % 10, a & -2, a << 3, a >> 63, a < 5), INTS)
grid("unary", lambda a: (-a, +a, ~a, abs(a), bool(a), hash(a), float(a), a.bit_length(), a.bit_count()), INTS)
grid("text", lambda a: (str(a), hex(a), oct(a), bin(a), int(str(+a)), int(hex(a), 0)), INTS)
grid("round", round, INTS + [15, 25, -25, 250], [None, 2, -1, -2, -19, -500, 1.0])
grid("bytes", lambda a, n, signed: a.to_bytes(n, "little", signed=signed), INTS + [127, 128, -128], [1, 8, 17], [0, 1])
grid("from bytes", lambda b, order, signed: int.from_bytes(b, order, signed=signed),
     [b"", b"\xff", b"\x80" + bytes(8), [1, 2], "a"], ["big", "little", "x"], [0, 1])
grid("parse", int, ["", " 12 ", "+1_0", "1__0", "_1", "1_", "-0x_1f", "0b2", "010", "00", "- 1", "zZ", "١٢",
                    "\u20031", "1.0", b"17", b"\xe9", "9" * 40, 5], [0, 2, 10, 16, 36, 1])
grid("convert", int, [1.9, -1.9, 1e30, 2.0**63, -(2.0**63), float("inf"), float("nan"), None, [], True, "1" * 4301])
grid("far quotients", lambda a, b: a / b, [1, 3, 2**1024 - 2**970, 2**1024 - 2**971, 10**400], [1, 2**1074, 2**1075, 3 * 2**1073])
grid("huge counts", lambda a: (a >> 10**30, 0 << 10**30, 1 ** 10**30, (-1) ** (10**30 + 1)), INTS)
grid("digit limit", lambda n: len(str(10**n)), [4299, 4300, 20000])
print(attempt(lambda: 1 << 10**30), attempt(lambda: 1 << 10**15), attempt(lambda: 1 @ 2))


class Number(int):
    def __radd__(self, other):
        return "reflected"


class Index:
    def __index__(self):
        return 7


print(1 + Number(2), Number(2) + 1, 3 - Number(2), type(+Number(2)), Number("12"), Number.from_bytes(b"a"), Number(2**70) >> 68)
print(int(Index()), float(Index()), hex(Index()), "ab" * Index(), (5).real, True.imag, (6).as_integer_ratio(), True + True)

LONG = [2**192 - 1, 2**192, 2**640 - 2**64, 7**300, 2**2100 + 1, 11**700, 2**64 - 1, 10, 0]
LONG += [-n for n in LONG]
grid("long", lambda a, b: (a + b, a - b, a * b, a & b, a | b, a ^ b, a < b, b and divmod(a, b), a % (b or 1)), LONG, LONG)
LIMBS = [0, 1, 2**63, 2**64 - 1]
PATTERNS = [(a << 128) + (b << 64) + c for a in LIMBS[1:] for b in LIMBS for c in LIMBS]
grid("division", lambda a, b, k: ((a << k) // b, (a << k) % b, (b * a - 1) // -b, -(b * a + 1) % b), PATTERNS, PATTERNS, [64])
grid("long shift", lambda a, b: (a << b, a >> b, a.bit_length()), LONG, COUNTS + [191, 192, 193, 5000])

state = 1
for _ in range(3000):
    state = (state * 0xBF58476D1CE4E5B9 + 0x9E3779B97F4A7C15) & 0xFFFFFFFFFFFFFFFF
    state ^= state >> 31
print(state)
