import builtins
import collections
import doctest
import functools
import inspect
import io
import itertools
import math
import os
import pydoc
import re
import sys
import time


def is_described(thing):
    """A signature alone is no description."""
    return bool(thing.__doc__) and not re.fullmatch(re.escape(getattr(thing, "__name__", "")) + r"\(.*\)", thing.__doc__)


def public(holder):
    names = [name for name in dir(holder) if name[0] != "_" and name not in ("exit", "quit", "scanner", "ExceptionGroup")]
    return [getattr(holder, name) for name in names if callable(getattr(holder, name))]


types = (str, bytes, list, tuple, dict, set, frozenset, int, float, range, collections.deque, re.Pattern, re.Match)
for holder in (builtins, math, itertools, time, *types):
    print(holder.__name__, is_described(holder), [thing for thing in public(holder) if not is_described(thing)])
print(all(map(is_described, (sys, sys.exit, os.stat, functools.reduce, io.StringIO.read, "".join, int.real, int.__add__))))
for function in (sorted, print, dict.get, "".split, round, enumerate, math.isclose, open, int.to_bytes):
    print(function.__name__, inspect.signature(function))
print(doctest.testmod(builtins).failed)
class Plain: pass
print(inspect.signature(Plain), inspect.signature(object))
page = pydoc.plain(pydoc.render_doc(str))
print(str.__doc__.split("\n")[0] in page, str.join.__doc__.split("\n")[0] in page)
output = io.StringIO()
pydoc.Helper(output=output).help("while")
print("while" in output.getvalue(), "not available" in output.getvalue())
