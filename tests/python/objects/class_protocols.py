"""The hooks that run when a class is made, asked about or read through, in loops that get compiled."""

import sys


class Named:
    def __set_name__(self, owner, name):
        self.key = owner.__name__ + "_" + name

    def __get__(self, instance, owner):
        return self.key if instance is None else instance.__dict__.get(self.key, 0)

    def __set__(self, instance, value):
        instance.__dict__[self.key] = value * 2


class SetOnly:
    def __set__(self, instance, value):
        instance.__dict__["plain"] = -value


class Recording(dict):
    def __setitem__(self, key, value):
        if not key.startswith("__"):
            super().__setitem__("order", self.get("order", ()) + (key,))
        super().__setitem__(key, value)


class Meta(type):
    @classmethod
    def __prepare__(cls, name, bases, **keywords):
        return Recording()

    def __instancecheck__(cls, instance):
        return instance == 7

    def mro(cls):
        return [cls, Extra, *super().mro()[1:]]

    @property
    def title(cls):
        return cls.__name__.upper()


class Extra:
    bonus = 5


class Base:
    def __init_subclass__(cls, scale=1, **keywords):
        super().__init_subclass__(**keywords)
        cls.scale = scale


class Alias:
    def __mro_entries__(self, bases):
        return (Base,)


class Record(Alias(), metaclass=Meta, scale=3):
    size = Named()
    plain = SetOnly()
    title = "hidden"


print(Record.order, Record.size, Record.title, Record().title, Record.__bases__, len(Record.__orig_bases__))
total = 0
for i in range(3000):
    record = Record()
    record.size = record.plain = i
    total += record.size + record.plain + record.bonus * record.scale + isinstance(i % 10, (str, (Record,)))
print(total, record.__dict__)


class Proxy:
    def __init__(self, target):
        object.__setattr__(self, "target", target)

    __class__ = property(lambda self: type(self.target))

    def __getattr__(self, name):
        return getattr(self.target, name)

    def __setattr__(self, name, value):
        setattr(self.target, name, value + 1)

    def __delattr__(self, name):
        delattr(self.target, name)


proxy, total = Proxy(Extra()), 0
for i in range(3000):
    proxy.bonus = i
    if i % 3 == 0:
        del proxy.bonus
    total += proxy.bonus + isinstance(proxy, Extra) + isinstance(proxy, Base)
print(total)


class Temperature:
    __slots__ = ("__kelvin", "__dict__")

    @property
    def value(self):
        "In kelvin."
        return self.__kelvin

    @value.setter
    def value(self, kelvin):
        self.__kelvin = kelvin

    @staticmethod
    def zero():
        return 0

    @classmethod
    def make(cls):
        return cls()


temperature = Temperature.make()
print(hasattr(temperature, "value"), Temperature.value.__doc__, Temperature.value.fdel, temperature.zero())
temperature.value = temperature.note = 3
print(temperature._Temperature__kelvin, vars(temperature), [n for n in dir(temperature) if n[:2] != "__"])
try:
    del temperature.value
except AttributeError as error:
    print(error)

view = Extra.__dict__
Extra.late = 1
print("late" in view, 1 in view, view.get("none", 4), [k for k in view if k[0] != "_"], type(view).__name__)
try:
    view["late"] = 2
except TypeError as error:
    print(error)

module = type(sys)("made")
print(module)
module.__getattr__ = lambda name: name * 2
module.answer = 42
print(module.answer, module.other, module.__dict__["answer"], vars(module) is module.__dict__)


class Abstract:
    pass


Abstract.__abstractmethods__ = frozenset({"b", "a"})
try:
    Abstract()
except TypeError as error:
    print(error)
