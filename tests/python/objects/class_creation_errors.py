"""Class statements and type() refuse what CPython refuses, and leave the classes involved unchanged."""


def attempt(action):
    try:
        print(action())
    except Exception as error:
        print(type(error).__name__, error)


class A:
    pass


class B(A):
    pass


class Left:
    __slots__ = ("left",)


class Right:
    __slots__ = ("right",)


class MetaOne(type):
    pass


class MetaTwo(type):
    pass


attempt(lambda: type("C", (A, B), {}))
attempt(lambda: type("C", (A, A), {}))
attempt(lambda: type("C", (Left, Right), {}))
attempt(lambda: type("C", (list, dict), {}))
attempt(lambda: type("C", (bool,), {}))
attempt(lambda: type("C", (MetaOne("One", (), {}), MetaTwo("Two", (), {})), {}))
attempt(lambda: type("C", (), {"__slots__": ("a",), "a": 1}))
attempt(lambda: type("C", (), {"__slots__": ("not a name",)}))
attempt(lambda: type("C", (), {"__slots__": (1,)}))
attempt(lambda: type("C", (int,), {"__slots__": ("a",)}))
attempt(lambda: type("C", (), {"__qualname__": 3}))
attempt(lambda: type("C", [], {}))
attempt(lambda: type("C", ()))
attempt(lambda: type("C", (A,), {}, flavour=1))
attempt(lambda: type("C", (B, Left, list), {}))
attempt(lambda: type("C", (B, Left), {}).__mro__)
attempt(lambda: type("C", (B, Left), {}).__base__)
attempt(lambda: object.__new__(list))
attempt(lambda: object(1))
attempt(lambda: A(1))
attempt(lambda: setattr(int, "x", 1))
attempt(lambda: setattr(object(), "x", 1))
attempt(lambda: setattr([], "append", 1))
attempt(lambda: delattr(A(), "x"))
attempt(lambda: delattr(B, "x"))
attempt(lambda: getattr(A(), 3))
attempt(lambda: setattr(A, "__name__", 3))
attempt(lambda: setattr(A, "__bases__", (B,)))
attempt(lambda: setattr(B, "__bases__", ()))
attempt(lambda: setattr(A(), "__class__", 3))
attempt(lambda: setattr(Left(), "__class__", Right))
attempt(lambda: setattr(A(), "__dict__", []))
attempt(lambda: isinstance(1, 2))
attempt(lambda: issubclass(1, A))
attempt(lambda: super(B, A()))
attempt(lambda: Left.left.__get__(Right()))


class Top:
    pass


class Middle(Top):
    pass


class Other(Top):
    pass


class Bottom(Other, Middle):
    pass


attempt(lambda: setattr(Middle, "__bases__", (Other,)))
print([c.__name__ for c in Middle.__mro__ + Bottom.__mro__ + tuple(Top.__subclasses__())])
