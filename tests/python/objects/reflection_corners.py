"""Wrappers' attributes, a module's class, and hooks that lead back to themselves."""

import sys


class Name(str):
    pass


class Pair:
    pass


pair = Pair()
pair.__dict__[Name("key")] = 5
print(pair.key)


def documented():
    "Does nothing."


wrapper = staticmethod(documented)
wrapper.mark = 1
print(wrapper.__name__, wrapper.__doc__, wrapper.mark, classmethod(documented).__qualname__)


class Counting(type(sys)):
    @property
    def answer(self):
        return 2


module, total = type(sys)("plain"), 0
module.answer = 1
for i in range(3000):
    if i % 1000 == 500:
        module.__class__ = Counting if type(module) is type(sys) else type(sys)
    total += getattr(module, "answer")
print(total, type(module).__name__)

circle = property()
circle.__init__(circle.__get__)


class Circular:
    __eq__ = object.__ne__
    value = circle


for action in (lambda: Circular().value, lambda: Circular() == Circular()):
    try:
        action()
    except RecursionError:
        print("too deep")


class Eager(type):
    def mro(cls):
        hasattr(cls, "anything")
        return type.mro(cls)


class Failing:
    def __set_name__(self, owner, name):
        raise ValueError(name)


try:
    Eager("Early", (), {"field": Failing()})
except ValueError as error:
    print(error, error.__notes__)
