"""What compiled code calls for the rarer syntax.

Each `match_` function gives the values for a pattern's parts, or None if the subject has the wrong shape.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MISSING = object()
_MATCH_THEMSELVES = (int, float, str, bytes, bytearray, tuple, list, dict, set, frozenset)


def _is_sequence(cls: type) -> bool:
    if cls is tuple or cls is list:
        return True
    if cls is int or cls is str or cls is dict:
        return False
    from _collections_abc import Sequence

    return issubclass(cls, Sequence) and not issubclass(cls, (str, bytes, bytearray)) and _leans_to(Sequence, cls)


def _is_mapping(cls: type) -> bool:
    if cls is dict:
        return True
    from _collections_abc import Mapping

    return issubclass(cls, Mapping) and _leans_to(Mapping, cls)


def _leans_to(kind: Any, cls: type) -> bool:
    """A class that is both a sequence and a mapping matches as its first ancestor that is only one does."""
    from _collections_abc import Mapping, Sequence

    for ancestor in cls.__mro__:
        if issubclass(ancestor, Mapping) != issubclass(ancestor, Sequence):
            return issubclass(ancestor, kind)
    return True


def match_sequence(subject: Any, count: int) -> Any:
    return subject if _is_sequence(type(subject)) and len(subject) == count else None


def match_starred(subject: Any, count: int, star: int, is_captured: bool) -> Any:
    if not _is_sequence(type(subject)) or (count > 1 and len(subject) < count - 1):
        return None
    if is_captured:
        items = list(subject)
        end = len(items) - (count - star - 1)
        return [*items[:star], items[star:end], *items[end:]]
    items = [subject[index] for index in range(star)]
    items.append(None)
    for index in range(star + 1 - count, 0):
        items.append(subject[len(subject) + index])
    return items


def match_mapping(subject: Any, keys: tuple[Any, ...], has_rest: bool) -> Any:
    if not _is_mapping(type(subject)) or (keys and len(subject) < len(keys)):
        return None
    values = []
    seen = set()
    for key in keys:
        if key in seen:
            raise ValueError(f"mapping pattern checks duplicate key ({key!r})")
        seen.add(key)
        value = subject.get(key, _MISSING)
        if value is _MISSING:
            return None
        values.append(value)
    if has_rest:
        rest = {**subject}
        for key in keys:
            del rest[key]
        values.append(rest)
    return values


def match_class(subject: Any, cls: Any, count: int, names: tuple[str, ...]) -> Any:
    if not isinstance(cls, type):
        raise TypeError("called match pattern must be a class")
    if not isinstance(subject, cls):
        return None
    values = []
    if count:
        positional: Any = getattr(cls, "__match_args__", _MISSING)
        if positional is _MISSING:
            positional = ()
            if issubclass(cls, _MATCH_THEMSELVES):
                values.append(subject)
        elif type(positional) is not tuple:
            raise TypeError(f"{cls.__name__}.__match_args__ must be a tuple (got {type(positional).__name__})")
        allowed = len(positional) + len(values)
        if count > allowed:
            plural = "" if allowed == 1 else "s"
            raise TypeError(f"{cls.__name__}() accepts {allowed} positional sub-pattern{plural} ({count} given)")
        names = positional[:count] + names
    for index, name in enumerate(names):
        if type(name) is not str:
            raise TypeError(f"__match_args__ elements must be strings (got {type(name).__name__})")
        if names.index(name) != index:
            raise TypeError(f"{cls.__name__}() got multiple sub-patterns for attribute {name!r}")
        value = getattr(subject, name, _MISSING)
        if value is _MISSING:
            return None
        values.append(value)
    return values
