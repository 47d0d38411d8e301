"""Docutils turns a manual with lists, tables and links into HTML."""

import random
import zlib

from docutils.core import publish_parts

import pyperf

RANDOM = random.Random(1)
WORDS = ["".join(RANDOM.choices("abcdefghilmnoprstu", k=RANDOM.randrange(3, 9))) for _ in range(200)]


def words(count):
    return " ".join(RANDOM.choices(WORDS, k=count))


def section(number):
    title = f"{words(3)} {number}"
    items = "".join(f"- {words(5)} ``{words(1)}``\n" for _ in range(4))
    rows = "".join(f"{words(1):10} {RANDOM.randrange(999):<10}\n" for _ in range(4))
    rule = "========== ==========\n"
    text = f"{words(20)} *{words(2)}* and `{words(1)} {number} <https://example.org/{number}>`_.\n{words(15)} **{words(1)}**."
    return f"{title}\n{'=' * len(title)}\n\n{text}\n\n{items}\n.. note:: {words(12)}\n\n{rule}{rows}{rule}\n::\n\n    {words(6)}\n\n"


TEXT = "".join(map(section, range(35)))


def docutils_html():
    return zlib.crc32(publish_parts(TEXT, writer_name="html5")["body"].encode())


pyperf.Runner().bench_func("docutils_html", docutils_html)
print("check", docutils_html())
