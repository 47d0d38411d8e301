"""Mako compiles a template of invoices, and renders it with filters and definitions."""

import random
import zlib

from mako.template import Template

import pyperf

RANDOM = random.Random(1)
WORDS = ["".join(RANDOM.choices("abcdefghilmnoprstu", k=RANDOM.randrange(3, 9))) for _ in range(200)]


def words(count):
    return " ".join(RANDOM.choices(WORDS, k=count))


SOURCE = """
<%def name="money(cents)">${"%d.%02d" % divmod(cents, 100)}</%def>
% for invoice in invoices:
<h1>${invoice["customer"].title() | h} (${loop.index + 1})</h1>
% for name, count, price in invoice["lines"]:
<tr class="${loop.cycle('odd', 'even')}"><td>${name | h, trim}<td><a href="?q=${name | u}">${count}</a><td>${money(count * price)}
% if count > 7:
<em>bulk</em>
% endif
% endfor
% endfor
"""
INVOICES = [
    {"customer": words(2) + " & co", "lines": [(words(3), RANDOM.randrange(1, 10), RANDOM.randrange(9999)) for _ in range(12)]}
    for _ in range(1200)
]


def mako_render():
    return zlib.crc32(Template(SOURCE).render(invoices=INVOICES).encode())


pyperf.Runner().bench_func("mako_render", mako_render)
print("check", mako_render())
