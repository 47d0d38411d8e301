import abc
import numbers
from collections.abc import Mapping, Sized


class Shape(abc.ABC):
    @abc.abstractmethod
    def area(self): ...

    @property
    @abc.abstractmethod
    def name(self): ...


class Half(Shape):
    def area(self):
        return 0


class Stranger:
    pass


class Impostor:
    __class__ = dict


print(sorted(Shape.__abstractmethods__), sorted(Half.__abstractmethods__))
for attempt in (Half, lambda: Shape.register(1), lambda: issubclass(1, Shape), lambda: Half.register(Shape)):
    try:
        attempt()
    except (TypeError, RuntimeError) as error:
        print(type(error).__name__, error)

# A registration with a subclass changes an answer that a hot loop has already relied on.
count, token = 0, abc.get_cache_token()
for step in range(3000):
    count += isinstance(Stranger(), Shape) + issubclass(Stranger, Shape)
    if step == 1999:
        Half.register(Stranger)
print(count, abc.get_cache_token() != token)

values = [1, 2.5, "a", {}, [], Impostor(), None, True]
for kind in (numbers.Integral, numbers.Real, Sized, Mapping):
    print(kind.__name__, sum(isinstance(values[at % 8], kind) for at in range(2400)))

# A new class may take the address of a dead one.
print(sum(issubclass(type("T", (), {"__len__": len} if n % 3 else {}), Sized) for n in range(3000)))
