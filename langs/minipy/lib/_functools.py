"""What `lru_cache` makes. The rest of `functools` is the library's own Python, which traces inline."""

from types import MethodType

from _memo import Memo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _lru_cache_wrapper(Memo):  # type: ignore[misc]
    """A function that remembers its results."""

    __module__ = "functools"
    # Wrapping a cached function again copies its `__dict__`, which must not replace these.
    __slots__ = ("__dict__", "__weakref__", "_info_type", "_maxsize")

    def __new__(cls, user_function: Any, maxsize: int | None, typed: bool, cache_info_type: Any) -> Any:
        if not callable(user_function):
            raise TypeError("the first argument must be callable")
        self = Memo.__new__(cls, user_function, -1 if maxsize is None else max(maxsize, 0), typed)
        self._maxsize, self._info_type = maxsize, cache_info_type
        return self

    def __get__(self, instance: Any, owner: Any = None, /) -> Any:
        return self if instance is None else MethodType(self, instance)

    def cache_info(self) -> Any:
        hits, misses, size = self._counts()
        return self._info_type(hits, misses, self._maxsize, size)

    def __reduce__(self) -> Any:
        return self.__qualname__

    def __copy__(self) -> Any:
        return self

    def __deepcopy__(self, memo: Any, /) -> Any:
        return self
