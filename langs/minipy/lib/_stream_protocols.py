"""`io.Reader` and `io.Writer`. `_pyio` imports them, so they must not depend on it."""

from abc import ABC, abstractmethod

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Protocol(ABC):
    __slots__ = ()
    __class_getitem__: Any = classmethod(type(list[int]))


class Reader(_Protocol):
    @abstractmethod
    def read(self, size: int = ..., /) -> Any: ...

    @classmethod
    def __subclasshook__(cls, other: type) -> Any:
        return cls is Reader and getattr(other, "read", None) is not None or NotImplemented


class Writer(_Protocol):
    @abstractmethod
    def write(self, data: Any, /) -> int: ...

    @classmethod
    def __subclasshook__(cls, other: type) -> Any:
        return cls is Writer and getattr(other, "write", None) is not None or NotImplemented
