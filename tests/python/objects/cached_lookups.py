"""Special methods, computed names and super() see each change to a class or its ancestors at once."""
import marshal


class Base: pass
class Middle(Base): pass
class Leaf(Middle):
    def up(self): return super().word()


def look(leaf):
    seen = set()
    for _ in range(40):
        try:
            up = leaf.up()
        except AttributeError:
            up = None
        seen.add((bool(leaf), getattr(leaf, "wo" + "rd"[:], lambda: None)(), up))
    print(seen)


leaf = Leaf()
look(leaf)
for owner, size in [(Base, 0), (Base, 1), (Base, 0), (Middle, 1)]:
    owner.__len__, owner.word = (lambda self, size=size: size), (lambda self, said=(owner.__name__, size): said)
    look(leaf)
for owner in Middle, Base:
    del owner.__len__, owner.word
    look(leaf)
class Other:
    def __bool__(self): return False
    def word(self): return "other"
Leaf.__bases__ = (Other,)
look(leaf)

for n in range(3000):
    setattr(Other, f"name{n}", n)
print(sum(getattr(leaf, f"name{n % 3500}", 0) for n in range(20000)))

# A function belongs to the module name that held when it was defined.
__name__ = "early"
def late(): "Said late."
__name__ = "__main__"
print(late.__module__, late.__doc__, late.__code__ is late.__code__)

code = marshal.loads(marshal.dumps([compile("def f(n):\n    return n * 2\nprint(f(21))", "stored.py", "exec")]))[0]
exec(code, {})
print(code.co_filename, code.co_consts[0].co_name)


# A generator that a callee has only stored is not looked for, and one that it has left in a block is closed.
def guarded():
    try:
        yield 1
    finally:
        print("closed")
kept = []
kept.append(guarded())
(lambda items: next(items))(guarded())
print("after")
