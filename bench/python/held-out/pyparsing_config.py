"""pyparsing reads nested settings whose values are arithmetic."""

import random
import zlib

import pyparsing as pp

import pyperf

RANDOM = random.Random(1)
WORDS = ["".join(RANDOM.choices("abcdefghilmnoprstu", k=RANDOM.randrange(3, 9))) for _ in range(200)]


def words(count):
    return " ".join(RANDOM.choices(WORDS, k=count))


NAME, BLOCK = pp.Word(pp.alphas, pp.alphanums + "_"), pp.Forward()
OPERATORS = [(pp.one_of("* /"), 2, pp.opAssoc.LEFT), (pp.one_of("+ -"), 2, pp.opAssoc.LEFT)]
VALUE = pp.QuotedString('"') | pp.infix_notation(pp.common.integer | NAME, OPERATORS)
BLOCK <<= pp.Group(NAME + (pp.Suppress("=") + VALUE + pp.Suppress(";") | pp.Suppress("{") + BLOCK[...] + pp.Suppress("}")))
GRAMMAR = BLOCK[...].ignore(pp.python_style_comment)


def setting(depth):
    if depth:
        return f"{words(1)} {{ # {words(3)}\n{''.join(setting(depth - 1) for _ in range(3))}}}\n"
    value = RANDOM.choice([f'"{words(3)}"', f"{RANDOM.randrange(99)} * ({words(1)} + 2)", str(RANDOM.randrange(999))])
    return f"{words(1)} = {value};\n"


TEXT = "".join(setting(3) for _ in range(12))


def pyparsing_config():
    return zlib.crc32(repr(GRAMMAR.parse_string(TEXT, parse_all=True).as_list()).encode())


pyperf.Runner().bench_func("pyparsing_config", pyparsing_config)
print("check", pyparsing_config())
