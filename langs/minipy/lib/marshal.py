"""Saving plain values. The format is a pickle's, not CPython's, and code objects cannot be saved."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

version = 5
_SCALARS = (type(None), type(...), bool, int, float, complex, str, bytes)
_CLASSES = ("Ellipsis", "complex", "frozenset", "set", "slice")


def dumps(value: Any, version: int = version, /, *, allow_code: bool = True) -> bytes:
    seen, pending = set(), [value]
    while pending:
        item = pending.pop()
        if type(item) in _SCALARS or id(item) in seen:
            continue
        seen.add(id(item))
        if type(item) is type(dumps.__code__):
            raise ValueError("minipy cannot marshal code objects")
        if type(item) not in (tuple, list, set, frozenset, dict, slice):
            raise ValueError("unmarshallable object")
        pending += (item.start, item.stop, item.step) if type(item) is slice else item
        pending += item.values() if type(item) is dict else ()
    return __import__("pickle").dumps(value, 5)


def dump(value: Any, file: Any, version: int = version, /, *, allow_code: bool = True) -> int:
    return file.write(dumps(value))


def load(file: Any, /, *, allow_code: bool = True) -> Any:
    import pickle

    class Reader(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            if module != "builtins" or name not in _CLASSES:
                raise pickle.UnpicklingError(name)
            return super().find_class(module, name)

    try:
        return Reader(file).load()
    except (pickle.UnpicklingError, LookupError, ValueError):
        raise ValueError("bad marshal data (minipy cannot read CPython's format)") from None


def loads(data: Any, /, *, allow_code: bool = True) -> Any:
    return load(__import__("io").BytesIO(data))
