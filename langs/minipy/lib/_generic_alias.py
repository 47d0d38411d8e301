"""What `list[int]` and `int | None` make."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

_OWN_ATTRIBUTES = frozenset(
    [
        "__class__",
        "__bases__",
        "__origin__",
        "__args__",
        "__unpacked__",
        "__parameters__",
        "__typing_unpacked_tuple_args__",
        "__mro_entries__",
        "__reduce_ex__",
        "__reduce__",
        "__copy__",
        "__deepcopy__",
        "_origin",
        "_args",
        "_unpacked",
    ]
)


def _describe(item: Any) -> str:
    if item is Ellipsis:
        return "..."
    if item is type(None):
        return "None"
    if type(item) is list:
        return f"[{', '.join(map(_describe, item))}]"
    if hasattr(item, "__origin__") and hasattr(item, "__args__"):
        return repr(item)
    name, module = getattr(item, "__qualname__", None), getattr(item, "__module__", None)
    if name is None or module is None:
        return repr(item)
    return str(name) if module == "builtins" else f"{module}.{name}"


def _parameters(args: Iterable[Any]) -> tuple[Any, ...]:
    found: list[Any] = []
    for arg in args:
        if isinstance(arg, type):
            continue
        if hasattr(arg, "__typing_subst__"):
            inner: Any = (arg,)
        elif isinstance(arg, (tuple, list)):
            inner = _parameters(arg)
        else:
            inner = getattr(arg, "__parameters__", ())
        if isinstance(inner, tuple):
            found += [each for each in inner if not any(each is known for known in found)]
    return tuple(found)


def _is_variadic(parameter: Any) -> bool:
    return hasattr(type(parameter), "__iter__")


def _substitute(alias: Any, given: Any) -> tuple[Any, ...]:
    """The alias's arguments, with `given` in place of its type variables."""
    parameters = alias.__parameters__
    if not parameters:
        raise TypeError(f"{alias!r} is not a generic class")
    items: Any = ()
    for item in given if isinstance(given, tuple) else (given,):
        inner = None if isinstance(item, type) else getattr(item, "__typing_unpacked_tuple_args__", None)
        items += inner if isinstance(inner, tuple) and inner[-1:] != (...,) else (item,)
    for parameter in parameters:
        if prepare := getattr(parameter, "__typing_prepare_subst__", None):
            items = prepare(alias, items if isinstance(items, tuple) else (items,))
    if len(items) != len(parameters):
        amount = "many" if len(items) > len(parameters) else "few"
        raise TypeError(
            f"Too {amount} arguments for {alias!r}; actual {len(items)}, expected {len(parameters)}"
        )
    return tuple(_replace(alias.__args__, dict(zip(parameters, items, strict=True))))


def _replace(args: Iterable[Any], values: dict[Any, Any]) -> Iterator[Any]:
    for arg in args:
        if isinstance(arg, type):
            yield arg
        elif isinstance(arg, (tuple, list)):
            yield type(arg)(_replace(arg, values))
        elif hasattr(arg, "__typing_subst__"):
            yield arg.__typing_subst__(values[arg])
        elif getattr(arg, "__typing_is_unpacked_typevartuple__", False):
            yield from values[arg.__parameters__[0]]
        elif inner := getattr(arg, "__parameters__", ()):
            filled: list[Any] = []
            for parameter in inner:
                filled += values[parameter] if _is_variadic(parameter) else [values[parameter]]
            yield arg[tuple(filled)]
        else:
            yield arg


class GenericAlias:
    __module__ = "types"
    __slots__ = ("__weakref__", "_args", "_origin", "_unpacked")
    _origin: Any
    _args: tuple[Any, ...]
    _unpacked: bool

    def __new__(cls, origin: Any, args: Any, /) -> Any:
        self = object.__new__(cls)
        self._origin, self._args, self._unpacked = origin, args if isinstance(args, tuple) else (args,), False
        return self

    __origin__ = property(lambda self: self._origin)
    __args__ = property(lambda self: self._args)
    __unpacked__ = property(lambda self: self._unpacked)
    __parameters__ = property(lambda self: _parameters(self._args))
    __typing_unpacked_tuple_args__ = property(
        lambda self: self._args if self._unpacked and self._origin is tuple else None
    )

    def __getattribute__(self, name: str) -> Any:
        if name in _OWN_ATTRIBUTES:
            return object.__getattribute__(self, name)
        return getattr(self._origin, name)

    def __repr__(self) -> str:
        args = ", ".join("NoneType" if arg is type(None) else _describe(arg) for arg in self._args)
        return f"{'*' * self._unpacked}{_describe(self._origin)}[{args or '()'}]"

    def __eq__(self, other: object) -> Any:
        if not isinstance(other, GenericAlias):
            return NotImplemented
        return (self._origin, self._args, self._unpacked) == (other._origin, other._args, other._unpacked)

    def __hash__(self) -> int:
        return hash(self._origin) ^ hash(self._args)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        made = self._origin(*args, **kwargs)
        try:
            made.__orig_class__ = self
        except AttributeError, TypeError:
            pass
        return made

    def __getitem__(self, given: Any) -> Any:
        result = GenericAlias(self._origin, _substitute(self, given))
        result._unpacked = self._unpacked
        return result

    def __iter__(self) -> Iterator[Any]:
        return generic_alias_iterator(self)

    def __mro_entries__(self, bases: Any) -> tuple[Any]:
        return (self._origin,)

    def __instancecheck__(self, instance: object) -> bool:
        raise TypeError("isinstance() argument 2 cannot be a parameterized generic")

    def __subclasscheck__(self, cls: type) -> bool:
        raise TypeError("issubclass() argument 2 cannot be a parameterized generic")

    def __reduce__(self) -> Any:
        if self._unpacked:
            return next, (iter(GenericAlias(self._origin, self._args)),)
        return type(self), (self._origin, self._args)

    def __dir__(self) -> list[str]:
        return sorted({*dir(self._origin), *(name for name in _OWN_ATTRIBUTES if name.endswith("__"))})

    def __or__(self, other: Any) -> Any:
        return unite(self, other)

    def __ror__(self, other: Any) -> Any:
        return unite(other, self)


class generic_alias_iterator:
    """Gives the alias once, starred."""

    __module__ = "builtins"
    __slots__ = ("_alias",)

    def __init__(self, alias: GenericAlias) -> None:
        self._alias: GenericAlias | None = alias

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> Any:
        if self._alias is None:
            raise StopIteration
        starred = GenericAlias(self._alias._origin, self._alias._args)
        starred._unpacked, self._alias = True, None
        return starred

    def __reduce__(self) -> Any:
        return iter, (() if self._alias is None else self._alias,)


class Union:
    __module__ = "typing"
    __slots__ = ("__weakref__", "_args")
    _args: tuple[Any, ...]

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        raise TypeError("cannot create 'typing.Union' instances")

    def __init_subclass__(cls) -> None:
        raise TypeError("type 'typing.Union' is not an acceptable base type")

    def __class_getitem__(cls, args: Any) -> Any:
        if args == ():
            raise TypeError("Cannot take a Union of no types.")
        return _union(map(_checked, args if isinstance(args, tuple) else (args,)))

    __args__ = property(lambda self: self._args)
    __origin__ = property(lambda self: Union)
    __parameters__ = property(lambda self: _parameters(self._args))

    def __getattr__(self, name: str) -> str:
        if name in ("__name__", "__qualname__"):
            return "Union"
        raise AttributeError(f"'typing.Union' object has no attribute {name!r}")

    def __repr__(self) -> str:
        return " | ".join(map(_describe, self._args))

    def __eq__(self, other: object) -> Any:
        if not isinstance(other, Union):
            return NotImplemented
        return len(self._args) == len(other._args) and all(arg in other._args for arg in self._args)

    def __hash__(self) -> int:
        return hash(frozenset(self._args))

    def __getitem__(self, given: Any) -> Any:
        return Union.__class_getitem__(_substitute(self, given))

    def __instancecheck__(self, instance: object) -> bool:
        return isinstance(instance, self._args)

    def __subclasscheck__(self, cls: type) -> bool:
        return issubclass(cls, self._args)

    def __mro_entries__(self, bases: Any) -> Any:
        raise TypeError(f"Cannot subclass {self!r}")

    def __reduce__(self) -> Any:
        import operator

        return operator.getitem, (Union, self._args)

    def __or__(self, other: Any) -> Any:
        return _union((self, _checked(other)))

    def __ror__(self, other: Any) -> Any:
        return _union((_checked(other), self))


def _is_unitable(item: Any) -> bool:
    return (
        item is None
        or isinstance(item, (type, GenericAlias, Union))
        or type(item).__name__ == "TypeAliasType"
    )


def _checked(item: Any) -> Any:
    if _is_unitable(item):
        return item
    import typing

    return vars(typing)["_type_check"](item, "Union[arg, ...]: each arg must be a type.")


def _union(items: Iterable[Any]) -> Any:
    args: list[Any] = []
    for item in items:
        for arg in item._args if isinstance(item, Union) else (type(None) if item is None else item,):
            if arg not in args:
                args.append(arg)
    if len(args) == 1:
        return args[0]
    union = object.__new__(Union)
    union._args = tuple(args)
    return union


def unite(left: Any, right: Any) -> Any:
    """`left | right`."""
    return _union((left, right)) if _is_unitable(left) and _is_unitable(right) else NotImplemented
