"""The `f_locals` of a function's frame."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


class FrameLocalsProxy:
    """Reads and writes the frame's variables. Any other key is kept with the frame."""

    __module__ = "builtins"
    __slots__ = ("_frame",)
    __hash__: Any = None

    def __init__(self, frame: Any, /) -> None:
        self._frame = frame

    def copy(self) -> dict[Any, Any]:
        variables: dict[Any, Any] = self._frame._locals()
        return variables

    def __getitem__(self, name: Any) -> Any:
        return self.copy()[name]

    def __setitem__(self, name: Any, value: Any) -> None:
        if not self._frame._assign(name, value):
            self._frame._extras()[name] = value

    def __delitem__(self, name: Any) -> None:
        self.pop(name)

    def pop(self, name: Any, /, *default: Any) -> Any:
        code = self._frame.f_code
        if name in code.co_varnames + code.co_cellvars + code.co_freevars:
            raise ValueError("cannot remove local variables from FrameLocalsProxy")
        return self._frame._extras().pop(name, *default)

    def __contains__(self, name: object) -> bool:
        return name in self.copy()

    def __iter__(self) -> Iterator[Any]:
        return iter(self.copy())

    def __reversed__(self) -> list[Any]:
        return self.keys()[::-1]

    def __len__(self) -> int:
        return len(self.copy())

    def __eq__(self, other: object) -> Any:
        if isinstance(other, FrameLocalsProxy):
            return self._frame is other._frame
        return self.copy() == other if isinstance(other, dict) else NotImplemented

    def __or__(self, other: Any) -> Any:
        return {**self.copy(), **other} if isinstance(other, (dict, FrameLocalsProxy)) else NotImplemented

    def __ror__(self, other: Any) -> Any:
        return {**other, **self.copy()} if isinstance(other, dict) else NotImplemented

    def __ior__(self, other: Any) -> Any:
        self.update(other)
        return self

    def __repr__(self) -> str:
        return repr({name: ... if value is self else value for name, value in self.items()})

    def get(self, name: Any, default: Any = None, /) -> Any:
        return self.copy().get(name, default)

    def setdefault(self, name: Any, default: Any = None, /) -> Any:
        if name not in self:
            self[name] = default
        return self[name]

    def update(self, other: Any, /) -> None:
        for name, value in dict(other).items():
            self[name] = value

    def keys(self) -> list[Any]:
        return list(self.copy())

    def values(self) -> list[Any]:
        return list(self.copy().values())

    def items(self) -> list[tuple[Any, Any]]:
        return list(self.copy().items())
