"""`Decimal` and `Context` as Python objects: conversions, signals, formats, subclasses and pickles."""

import contextvars
import copy
import decimal
import numbers
import pickle
from decimal import Context, Decimal, getcontext, localcontext
from fractions import Fraction


class Money(Decimal):
    pass


class Rules(Context):
    def __init__(self, prec=7, *others):
        super().__init__(prec, *others)


def show(*expressions):
    for expression in expressions:
        try:
            result = repr(eval(expression))
        except Exception as error:
            result = f"raises {error!r}"
        print(expression, "->", result)


show(
    "Decimal(' 1_0.50 '), Decimal('-١٢e-3'), Decimal(0.1), Decimal((1, [0, 1, 2], -1)), Decimal(-(2**70)), Decimal()",
    "Decimal('1 0')", "Decimal('1e9999999999999999999')", "Decimal(b'1')", "Decimal((0, (10,), 0))",
    "Context(prec=3).create_decimal('1.2345'), Context(prec=3).create_decimal_from_float(0.1)",
    "Money.from_number(0.5), type(Money.from_float(2)), type(Money(1) + 1), Decimal('-sNaN7').as_tuple()",
    "Decimal.from_number('1')", "Decimal(1).__add__(1.0)", "Decimal(0) / 0", "Decimal(1) / 0", "Decimal('NaN') < 1",
    "Decimal('0.5') == 0.5 == Fraction(1, 2), Decimal(1) == 1 + 0j, Decimal('1E-999999999') < Fraction(1, 3)",
    "{hash(x) for x in (Decimal('-2.50'), -2.5, Fraction(-5, 2))}, hash(Decimal('1E+999999999999'))",
    "hash(Decimal('sNaN'))", "float(Decimal('0.1')), float(Decimal('1E+400')), complex(Decimal('-0'))",
    "int(Decimal('-2.7')), round(Decimal('2.5')), round(Decimal('1234'), -2), Decimal('-0.125').as_integer_ratio()",
    "isinstance(Decimal(1), numbers.Number), decimal.IEEEContext(64), decimal.BasicContext",
    "Context(prec=0)", "Context(flags=[1])", "delattr(Context(), 'prec')", "localcontext(digits=3)",
    "Context(traps=[decimal.Rounded, decimal.Overflow]).multiply(Decimal('1E+999999'), 10)",
    "getcontext().traps, getcontext().traps == dict(decimal.DefaultContext.traps)",
    "[format(Decimal('-1234.5678'), spec) for spec in ('', '.2f', '015,.1f', '_._f', '*^14.2e', '.3', '#.0%', '=12n')]",
    "format(Decimal('-0.001'), 'z.1f'), format(Decimal('NaN'), '+08'), format(Decimal('0E+5'), '.2e')",
    "format(Decimal(1), '<010')",
)  # fmt: skip

with localcontext(prec=3, traps=[decimal.FloatOperation]) as inner:
    show("getcontext() is inner, +Decimal('1.2345'), Decimal(1) == 1.0", "Decimal(1) < 2.0", "Decimal(0.5)")
    print(contextvars.Context().run(lambda: getcontext().prec))
print(getcontext().prec)

for value in (Decimal("1.50"), Money("-NaN3"), Context(prec=5, flags=[decimal.Inexact]), Rules(), decimal.Overflow(1)):
    copies = [pickle.loads(pickle.dumps(value, protocol)) for protocol in range(6)]
    print({(type(each).__name__, repr(each)) for each in copies}, type(copy.copy(value)).__name__)

# What minipy wrote with protocols 0 and 5 while `decimal` was in Python.
STORED = [
    (
        b'(lp0\ncdecimal\nDecimal\np1\n(V1.50\np2\ntp3\nRp4\nac__main__\nMo'
        b'ney\np5\n(V-2E+3\np6\ntp7\nRp8\nacdecimal\nContext\np9\n(I5\nVROUN'
        b'D_HALF_EVEN\np10\nI-999999\nI999999\nI1\nI0\n(lp11\ncdecimal\nIn'
        b'exact\np12\na(lp13\ncdecimal\nDivisionByZero\np14\nacdecimal\nO'
        b'verflow\np15\nacdecimal\nInvalidOperation\np16\natp17\nRp18\nac'
        b'__main__\nRules\np19\n(I7\ng10\nI-999999\nI999999\nI1\nI0\n(lp20\n'
        b'(lp21\ng14\nag15\nag16\natp22\nRp23\nag14\n(Vx / 0\np24\ntp25\nRp2'
        b'6\naccopy_reg\n_reconstructor\np27\n(cdecimal\nDecimalTuple\np'
        b'28\nc__builtin__\ntuple\np29\n(I0\n(I1\nI2\ntp30\nI0\ntp31\ntp32\nR'
        b'p33\nacdecimal\ngetcontext\np34\na.'
    ),
    (
        b'\x80\x05\x95;\x01\x00\x00\x00\x00\x00\x00]\x94(\x8c\x07decimal\x94\x8c\x07Decimal\x94\x93\x94\x8c\x041.50\x94\x85\x94R\x94\x8c\x08__main_'
        b'_\x94\x8c\x05Money\x94\x93\x94\x8c\x05-2E+3\x94\x85\x94R\x94h\x01\x8c\x07Context\x94\x93\x94(K\x05\x8c\x0fROUND_HALF_EV'
        b'EN\x94J\xc1\xbd\xf0\xffJ?B\x0f\x00K\x01K\x00]\x94h\x01\x8c\x07Inexact\x94\x93\x94a]\x94(h\x01\x8c\x0eDivisionByZero\x94'
        b'\x93\x94h\x01\x8c\x08Overflow\x94\x93\x94h\x01\x8c\x10InvalidOperation\x94\x93\x94et\x94R\x94h\x07\x8c\x05Rules\x94\x93'
        b'\x94(K\x07h\x0fJ\xc1\xbd\xf0\xffJ?B\x0f\x00K\x01K\x00]\x94]\x94(h\x15h\x17h\x19et\x94R\x94h\x15\x8c\x05x / 0\x94\x85\x94R\x94h\x01\x8c\x0cDe'
        b'cimalTuple\x94\x93\x94K\x00K\x01K\x02\x86\x94K\x00\x87\x94\x81\x94h\x01\x8c\ngetcontext\x94\x93\x94e.'
    ),
]
for stored in STORED:
    print([(type(each).__name__, each) for each in pickle.loads(stored)[:-1]])
