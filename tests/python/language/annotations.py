"""Annotations are evaluated on demand, in the scope of their definition; template strings."""

evaluated = []


def noted(value):
    evaluated.append(value)
    return value


def outer():
    local = float

    def function(a: noted(int), *rest: local, key: Later = None) -> list[str]:
        pass

    return function


function = outer()


class Later:
    Alias = bytes
    field: Alias
    __hidden: noted(str) = "default"

    def method(self, other: Later, alias: Alias) -> None:
        pass


print(evaluated)
print(function.__annotations__, Later.__annotations__, Later.method.__annotations__, evaluated)
print(outer.__annotations__, outer.__annotate__, type("Bare", (Later,), {}).__annotations__)
try:
    function.__annotate__(3)
except NotImplementedError:
    print("only values")

own = {}
exec("from __future__ import annotations\ndef f(x: Missing[int]) -> None: pass", own)
print(own["f"].__annotations__)

width = 5
template = t"a{width + 1!r:>{width}}b{width}"
print(template, template.values, list(t""))
