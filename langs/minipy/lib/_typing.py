"""Type variables, `Generic` and type aliases. Their rules for substitution are in `typing`."""

import sys

import _generic_alias

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Union = _generic_alias.Union


def _idfunc(x: Any, /) -> Any:
    return x


def _from_typing(name: str) -> Any:
    import typing

    return getattr(typing, name)


def _refuse_subclass(cls: Any, /, **keywords: Any) -> None:
    base = next(base for base in cls.__bases__ if base in _FINAL)
    raise TypeError(f"type 'typing.{base.__name__}' is not an acceptable base type")


class NoDefaultType:
    """The type of `NoDefault`, which stands for the default of a type parameter that has none."""

    __slots__ = ()

    def __repr__(self) -> str:
        return "typing.NoDefault"

    def __reduce__(self) -> str:
        return "NoDefault"


NoDefault = NoDefaultType()


class _Named:
    __name__: str

    def _name(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f"{type(self).__name__.lower()}() argument 'name' must be str, not {type(name).__name__}")
        self.__name__, self.__module__ = name, sys._getframe(2).f_globals.get("__name__", "__main__")

    def __getattr__(self, name: str) -> Any:
        """Evaluates what the syntax for type parameters and aliases has put off."""
        deferred = vars(self).get("_deferred", {})
        if name in deferred:
            value = vars(self)[name] = deferred[name](1)
            return value
        if name.startswith("evaluate_"):
            field = f"__{name.removeprefix('evaluate_')}__"
            if field in deferred:
                return deferred[field]
            if field in vars(self):
                value = vars(self)[field]
                is_absent = field in ("__bound__", "__constraints__") and not value
                return None if is_absent else lambda format, /: value
        raise AttributeError(f"'typing.{type(self).__name__}' object has no attribute {name!r}")

    def __repr__(self) -> str:
        return self.__name__

    def __reduce__(self) -> str:
        return self.__name__

    def __mro_entries__(self, bases: Any) -> Any:
        raise TypeError(f"Cannot subclass an instance of {type(self).__name__}")


class _Variable(_Named):
    __default__: Any

    def has_default(self) -> bool:
        return "__default__" in vars(self).get("_deferred", ()) or self.__default__ is not NoDefault


class _Variant(_Variable):
    def _constrain(self, bound: Any, covariant: bool, contravariant: bool, infer_variance: bool) -> None:
        if covariant and contravariant:
            raise ValueError("Bivariant types are not supported.")
        if infer_variance and (covariant or contravariant):
            raise ValueError("Variance cannot be specified with infer_variance.")
        self.__bound__ = None if bound is None else _from_typing("_type_check")(bound, "Bound must be a type.")
        self.__covariant__, self.__contravariant__ = bool(covariant), bool(contravariant)
        self.__infer_variance__ = bool(infer_variance)

    def __repr__(self) -> str:
        sign = "+" if self.__covariant__ else "-" if self.__contravariant__ else "~"
        return self.__name__ if self.__infer_variance__ else sign + self.__name__

    def __or__(self, other: Any) -> Any:
        return Union.__class_getitem__((self, other))

    def __ror__(self, other: Any) -> Any:
        return Union.__class_getitem__((other, self))


class TypeVar(_Variant):
    __module__ = "typing"

    def __init__(
        self,
        name: str,
        *constraints: Any,
        bound: Any = None,
        default: Any = NoDefault,
        covariant: bool = False,
        contravariant: bool = False,
        infer_variance: bool = False,
    ) -> None:
        self._name(name)
        self._constrain(bound, covariant, contravariant, infer_variance)
        if len(constraints) == 1:
            raise TypeError("A single constraint is not allowed")
        if constraints and bound is not None:
            raise TypeError("Constraints cannot be combined with bound=...")
        self.__constraints__, self.__default__ = constraints, default

    def __typing_subst__(self, argument: Any) -> Any:
        return _from_typing("_typevar_subst")(self, argument)

    def __typing_prepare_subst__(self, alias: Any, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        index = alias.__parameters__.index(self)
        if index < len(arguments):
            return arguments
        if index == len(arguments) and self.has_default():
            return (*arguments, self.__default__)
        raise TypeError(f"Too few arguments for {alias}; actual {len(arguments)}, expected at least {index + 1}")


class _Component:
    _suffix = ""

    def __init__(self, origin: Any) -> None:
        self.__origin__ = origin

    def __mro_entries__(self, bases: Any) -> Any:
        raise TypeError(f"Cannot subclass an instance of {type(self).__name__}")

    def __repr__(self) -> str:
        return f"{self.__origin__.__name__}.{self._suffix}"

    def __eq__(self, other: object) -> Any:
        return self.__origin__ == vars(other)["__origin__"] if type(other) is type(self) else NotImplemented


class ParamSpecArgs(_Component):
    __module__, _suffix = "typing", "args"


class ParamSpecKwargs(_Component):
    __module__, _suffix = "typing", "kwargs"


class ParamSpec(_Variant):
    __module__ = "typing"
    args, kwargs = property(ParamSpecArgs), property(ParamSpecKwargs)

    def __init__(
        self,
        name: str,
        *,
        bound: Any = None,
        default: Any = NoDefault,
        covariant: bool = False,
        contravariant: bool = False,
        infer_variance: bool = False,
    ) -> None:
        self._name(name)
        self._constrain(bound, covariant, contravariant, infer_variance)
        self.__default__ = default

    def __typing_subst__(self, argument: Any) -> Any:
        return _from_typing("_paramspec_subst")(self, argument)

    def __typing_prepare_subst__(self, alias: Any, arguments: Any) -> Any:
        return _from_typing("_paramspec_prepare_subst")(self, alias, arguments)


class TypeVarTuple(_Variable):
    __module__ = "typing"

    def __init__(self, name: str, *, default: Any = NoDefault) -> None:
        self._name(name)
        self.__default__ = default

    def __iter__(self) -> Any:
        return iter((_from_typing("Unpack")[self],))

    def __typing_subst__(self, argument: Any) -> Any:
        raise TypeError("Substitution of bare TypeVarTuple is not supported")

    def __typing_prepare_subst__(self, alias: Any, arguments: Any) -> Any:
        return _from_typing("_typevartuple_prepare_subst")(self, alias, arguments)


class TypeAliasType(_Named):
    __module__ = "typing"

    def __init__(self, name: str, value: Any, *, type_params: tuple[Any, ...] = ()) -> None:
        self._name(name)
        self.__value__, self.__type_params__ = value, type_params

    @property
    def __parameters__(self) -> tuple[Any, ...]:
        return tuple(next(iter(each)) if isinstance(each, TypeVarTuple) else each for each in self.__type_params__)

    def __getitem__(self, arguments: Any) -> Any:
        if not self.__type_params__:
            raise TypeError("Only generic type aliases are subscriptable")
        return _generic_alias.GenericAlias(self, arguments)

    def __iter__(self) -> Any:
        return iter((_from_typing("Unpack")[self],))

    def __or__(self, other: Any) -> Any:
        return _generic_alias.unite(self, other)

    def __ror__(self, other: Any) -> Any:
        return _generic_alias.unite(other, self)


_FINAL = (TypeVar, ParamSpec, ParamSpecArgs, ParamSpecKwargs, TypeVarTuple, TypeAliasType)
for _final in _FINAL:
    _final.__init_subclass__ = classmethod(_refuse_subclass)  # type: ignore[assignment, method-assign]


class Generic:
    __module__ = "typing"
    __slots__ = ()

    def __class_getitem__(cls, parameters: Any) -> Any:
        return _from_typing("_generic_class_getitem")(cls, parameters)

    def __init_subclass__(cls, *args: Any, **kwargs: Any) -> None:
        _from_typing("_generic_init_subclass")(cls, *args, **kwargs)
