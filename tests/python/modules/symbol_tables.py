import symtable

SOURCE = """
import a.b
from q import z as y
def outer(p, *rest, flag: bool = False):
    global made
    made = [n for n in rest if (last := n)]
    def inner():
        nonlocal p
        p = (m + flag for m in y)
    class Private:
        __hidden = 1
        def method(self):
            return super(), lambda: rest
    return inner
type Alias = int
"""
QUESTIONS = "parameter local global declared_global free nonlocal imported assigned referenced namespace".split()


def show(table, depth):
    print(" " * depth, table.get_type(), table.get_name(), table.get_lineno(), table.is_nested())
    for name in sorted(name for name in table.get_identifiers() if name != "__classdict__"):
        symbol = table.lookup(name)
        print(" " * depth, "-", name, *[word for word in QUESTIONS if getattr(symbol, f"is_{word}")()])
    for child in table.get_children():
        show(child, depth + 2)


show(symtable.symtable(SOURCE, "source", "exec"), 0)
show(symtable.symtable("from __future__ import annotations\ndef f(x: int): pass", "source", "exec"), 0)
for arguments in [("def f(x): global x", "bad", "exec"), ("1", "bad", "other")]:
    try:
        symtable.symtable(*arguments)
    except (SyntaxError, ValueError) as error:
        print(error)
