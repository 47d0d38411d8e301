"""html5lib parses a page of careless HTML, and writes it out again."""

import random
import zlib

import html5lib

import pyperf

RANDOM = random.Random(1)
WORDS = ["".join(RANDOM.choices("abcdefghilmnoprstu", k=RANDOM.randrange(3, 9))) for _ in range(200)]


def words(count):
    return " ".join(RANDOM.choices(WORDS, k=count))


def article(number):
    cells = "".join(f"<tr><td class=c{row}>{words(2)}<td>{RANDOM.randrange(500)}" for row in range(4))
    return f'<div id="a{number}"><h2>{words(3)}</h2><p>{words(25)} &amp; <b><i>{words(2)}</b></i><p><a href="/{number}">{words(2)}</a><table>{cells}</table><!-- {words(3)} --></div>'


PAGE = "<!doctype html><title>News</title>" + "".join(map(article, range(150)))


def html5lib_parse():
    return zlib.crc32(html5lib.serialize(html5lib.parse(PAGE)).encode())


pyperf.Runner().bench_func("html5lib_parse", html5lib_parse)
print("check", html5lib_parse())
