"""Every operation of a decimal context, with the flags that it sets, on ordinary and awkward operands."""

import decimal
import zlib
from decimal import Context, Decimal

OPERANDS = [
    *map(Decimal, "0 -0E+7 1 -1.00 2 0.5 -3 7.25 1101 0.99995 12345.678 999999999999999999 -1E+9 4E-12".split()),
    *map(Decimal, "123456789012345678901234567890.1234567895 9.9999E+99 -Inf NaN12 -sNaN".split()),
]
UNARY = """abs exp ln log10 logb logical_invert minus next_minus next_plus normalize plus sqrt to_integral_exact
to_integral_value to_eng_string number_class create_decimal""".split()
BINARY = """add subtract multiply divide divide_int divmod remainder remainder_near compare compare_signal
compare_total compare_total_mag max max_mag min min_mag next_toward quantize rotate shift scaleb logical_and
logical_or logical_xor same_quantum copy_sign power""".split()
CONTEXTS = [Context(traps=[]), Context(prec=4, Emin=-9, Emax=9, clamp=1, rounding=decimal.ROUND_HALF_UP, traps=[])]


def outcome(context, name, *operands):
    context.clear_flags()
    return f"{getattr(context, name)(*operands)} {repr(context).split('flags=')[1].split(']')[0]}]"


def digest(outcomes):
    return zlib.crc32("\n".join(outcomes).encode())


for name in UNARY:
    print(name, digest(outcome(context, name, a) for context in CONTEXTS for a in OPERANDS))
for name in BINARY:
    print(name, *(digest(outcome(context, name, a, b) for a in OPERANDS for b in OPERANDS) for context in CONTEXTS))

wide = Context(prec=60, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN, traps=[])
for name, *operands in [
    ("exp", "1"), ("exp", "-1E+17"), ("exp", "1E+30"), ("exp", "-1E-999999999"), ("ln", "1E+999999999999999999"),
    ("ln", "1." + "0" * 500 + "1"), ("log10", "2"), ("sqrt", "2"), ("power", "1.0001", "1E+6"), ("power", "16", "0.25"),
    ("power", "1." + "0" * 40 + "1", "1E+42"), ("power", "2", "1E+30"), ("power", "-1.0", "100001"),
    ("power", "7E+999999", "12345678901234567890", "1000003"), ("fma", "1E+999999999999999999", "10", "-Inf"),
    ("add", "1E+999999999999999999", "-1E-999999999999999999"), ("remainder", "1E+999999999999", "7"),
]:  # fmt: skip
    print(name, outcome(wide, name, *map(Decimal, operands)))

# These loops are hot, so they take the traced paths, and leave them as the numbers grow.
for rounding in sorted(name for name in dir(decimal) if name.startswith("ROUND_")):
    with decimal.localcontext(prec=12, rounding=rounding) as context:
        total, largest, growth = Decimal(0), Decimal(0), Decimal(1)
        for n in range(-150, 150):
            price = (Decimal(f"{n}.5") * Decimal("1.19")).quantize(Decimal("0.01"))
            total, largest, growth = total + abs(price) - round(-price, 1), max(largest, price), 3 * growth - n
        print(rounding, total, largest, growth, Decimal("1.5") - Decimal("1.50"), context.flags[decimal.Inexact])
