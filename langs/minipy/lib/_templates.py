"""What template strings make."""

from _generic_alias import GenericAlias

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


class Interpolation:
    __module__ = "string.templatelib"
    __slots__ = ("_parts",)
    __match_args__ = ("value", "expression", "conversion", "format_spec")
    __class_getitem__: Any = classmethod(GenericAlias)
    value = property(lambda self: self._parts[0])
    expression = property(lambda self: self._parts[1])
    conversion = property(lambda self: self._parts[2])
    format_spec = property(lambda self: self._parts[3])

    def __init__(
        self, value: Any, expression: str = "", conversion: str | None = None, format_spec: str = ""
    ) -> None:
        if conversion not in (None, "s", "a", "r"):
            raise ValueError("Interpolation() argument 'conversion' must be one of 's', 'a' or 'r'")
        self._parts = (value, expression, conversion, format_spec)

    def __repr__(self) -> str:
        return f"Interpolation{self._parts!r}"

    def __reduce__(self) -> tuple[Any, ...]:
        return Interpolation, self._parts


class Template:
    __module__ = "string.templatelib"
    __slots__ = ("_interpolations", "_strings")
    __class_getitem__: Any = classmethod(GenericAlias)
    strings = property(lambda self: self._strings)
    interpolations = property(lambda self: self._interpolations)
    values = property(lambda self: tuple(each.value for each in self._interpolations))

    def __init__(self, *parts: str | Interpolation) -> None:
        strings, interpolations = [""], []
        for part in parts:
            if isinstance(part, Interpolation):
                interpolations.append(part)
                strings.append("")
            elif isinstance(part, str):
                strings[-1] += part
            else:
                found = type(part).__name__
                raise TypeError(
                    f"Template.__new__ *args need to be of type 'str' or 'Interpolation', got {found}"
                )
        self._strings, self._interpolations = tuple(strings), tuple(interpolations)

    def __iter__(self) -> Iterator[str | Interpolation]:
        for index, string in enumerate(self._strings):
            if string:
                yield string
            yield from self._interpolations[index : index + 1]

    def __add__(self, other: object) -> Any:
        return Template(*self, *other) if isinstance(other, Template) else NotImplemented

    def __repr__(self) -> str:
        return f"Template(strings={self._strings!r}, interpolations={self._interpolations!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        from string import templatelib

        return vars(templatelib)["_template_unpickle"], (self._strings, self._interpolations)


def build(parts: list[Any]) -> Template:
    return Template(*(part if isinstance(part, str) else Interpolation(*part) for part in parts))
