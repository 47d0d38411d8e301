"""Argument binding, and the message for each way in which it fails."""


def attempt(text, action):
    try:
        print(text, "->", action())
    except TypeError as error:
        print(text, "->", error)


def plain(a, b, c):
    return a, b, c


def mixed(a, b=2, /, c=3, *, d, e=5):
    return a, b, c, d, e


def open_ended(a, /, *rest, key=None, **extra):
    return a, rest, key, extra


def nothing():
    return None


class Callable:
    def __call__(self, *args, **kwargs):
        return args, kwargs

    def method(self, x):
        return x


for text in [
    "plain(1, 2, 3)",
    "plain(c=1, a=2, b=3)",
    "plain()",
    "plain(1)",
    "plain(1, 2)",
    "plain(1, 2, 3, 4)",
    "plain(1, 2, 3, a=4)",
    "plain(1, 2, 3, zzz=4)",
    "nothing(1)",
    "mixed(1, d=4)",
    "mixed(1)",
    "mixed(1, 2, 3, 4, d=5)",
    "mixed(a=1, b=2, d=3)",
    "open_ended(1, 2, 3, a=4, key=5)",
    "open_ended(*range(300))[1][-1]",
    "Callable()(*range(300), x=1)[1]",
    "Callable().method()",
    "Callable(1)",
    "plain(*5)",
    "plain(**5)",
    "plain(**{1: 2})",
    "plain(1, **{'b': 2}, **{'b': 3})",
    "plain(*'ab', *[3])",
    "(5)()",
    "len()",
    "len(1, 2)",
    "len(obj=1)",
    "[].append()",
    "[].clear(1)",
    "list.append(1, 2)",
    "list.append()",
    "getattr(1)",
    "{}.get(1, 2, 3)",
    "int.__new__(str)",
    "type(nothing())(1) if False else type(iter([]))()",
]:
    attempt(text, lambda: eval(text))

print(mixed.__defaults__, mixed.__kwdefaults__, plain.__defaults__, plain.__kwdefaults__)
mixed.__kwdefaults__["d"] = 40
print(mixed(1))
print(mixed.__name__, Callable.method.__qualname__, mixed.__module__, mixed.__doc__)
code = open_ended.__code__
print(code.co_name, code.co_argcount, code.co_kwonlyargcount, code.co_varnames)
nothing.__name__ = "renamed"
nothing.tag = 1
nothing.__code__ = (lambda: "swapped").__code__
print(nothing(), nothing.__name__, nothing.__qualname__, nothing.__dict__)
item = Callable()
print(item.method == item.method, item.method == Callable().method, item.method.__func__ is Callable.method)
print(item.method.__name__, type(item.method).__name__, type(len).__name__, type([].append).__name__)
