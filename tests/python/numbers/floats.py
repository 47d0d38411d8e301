"""Float arithmetic, exact comparison with integers, rounding and text."""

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


INF = float("inf")
SIZES = [0.0, 5e-324, 1e-5, 1.5e-5, 0.0001, 0.1, 0.5, 1.0, 2.5, 2.675, 3.0, 2.0**53, 1e16, 2.0**63, 1e22, 1.7e308, INF]
FLOATS = SIZES + [-x for x in SIZES] + [float("nan")]
INTS = [0, 1, -3, True, 2**53 + 1, 2**63 - 1, 2**63, -(2**63), 10**22, 10**400]

grid("+ - *", lambda a, b: (a + b, a - b, b - a, a * b), FLOATS, FLOATS + INTS)
grid("/ // %", lambda a, b: (a / b, a // b, a % b, divmod(a, b)), FLOATS, FLOATS + INTS)
grid("reflected", lambda a, b: (a / b, a // b, a % b, divmod(a, b)), INTS, FLOATS)
grid("compare", lambda a, b: (a < b, a <= b, a == b, a != b, b < a, b <= a, b == a), FLOATS, FLOATS + INTS)
grid("power", lambda a, b: a**b, SIZES, [0.0, 0.5, -1.5, 2, 3, 400, INF, -INF])
grid("negative power", lambda a, b: a**b, [-0.0, -1.0, -2.5, -INF], [0, -1, 2, 3.0, 1001, INF])
grid("hash", hash, FLOATS[:-1])
grid("whole", lambda a: (int(a), round(a), a.as_integer_ratio()), FLOATS)
grid("unary", lambda a: (a, -a, abs(a), bool(a), a.is_integer(), a.hex(), float.fromhex(a.hex())), FLOATS)
grid("round", round, FLOATS + [25.0, 35.0, 25.1, 1.005, 0.125], [0, 1, 2, 5, 17, 30, 400, -1, -22, -308, -400, 10**30])
grid("parse", float, ["", " 1.5\n", "1_0.0_1e1_0", "1_.0", ".5", "5.", ".", "1e", "-iNf", "infinity", "+nan", "0x1",
                      "1e400", "١.٥", b"2", None, 10**400, 2**1024 - 2**970 - 1, 2**64 + 2**11 + 1])
grid("hex", float.fromhex, ["1", "-0x.8p1", "0x1p-1075", "0x3p-1075", "0x1p1024", "0x", "1p", "1.00000000000008", "inf"])
grid("ties", lambda n: 2.0**49 + n / 4, range(8))


def generate(count):
    state = 1
    for _ in range(count):
        state = state * 6364136223846793005 % (2**64 - 59)
        yield state / 2**64 * 10.0 ** (state % 50 - 25)


grid("assorted", lambda x: (x, float(repr(x)) == x, round(x, 3), round(x, 12), hash(x), x % 0.7), generate(400))


class Real(float):
    pass


print(Real(1.5) + 1, 2 - Real("0.5"), type(+Real(1)), Real.fromhex("2"), {1.0: "a"}[1], {2**70: "b"}[2.0**70])
