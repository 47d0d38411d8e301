"""`aiter` and `anext`."""

from _collector import async_generator_asend

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ABSENT: Any = object()


def aiter(iterable: Any, /) -> Any:
    if not hasattr(type(iterable), "__aiter__"):
        raise TypeError(f"{type(iterable).__name__!r} object is not an async iterable")
    iterator = type(iterable).__aiter__(iterable)
    if not hasattr(type(iterator), "__anext__"):
        raise TypeError(f"aiter() returned not an async iterator of type {type(iterator).__name__!r}")
    return iterator


def anext(iterator: Any, default: Any = _ABSENT, /) -> Any:
    if not hasattr(type(iterator), "__anext__"):
        raise TypeError(f"{type(iterator).__name__!r} object is not an async iterator")
    step = type(iterator).__anext__(iterator)
    return step if default is _ABSENT else anext_awaitable(step, default)


async def _await(awaitable: Any) -> Any:
    return await awaitable


class anext_awaitable:
    __slots__ = ("_default", "_step")

    def __init__(self, step: Any, default: Any) -> None:
        self._step, self._default = step if type(step) is async_generator_asend else _await(step), default

    def __await__(self) -> Any:
        return self

    __iter__ = __await__

    def _resume(self, method: str, *operands: Any) -> Any:
        try:
            return getattr(self._step, method)(*operands)
        except StopAsyncIteration:
            raise StopIteration(self._default) from None

    def __next__(self) -> Any:
        return self.send(None)

    def send(self, value: Any, /) -> Any:
        return self._resume("send", value)

    def throw(self, *details: Any) -> Any:
        return self._resume("throw", *details)

    def close(self) -> Any:
        return self._resume("close")


# Pickles find them by this name.
aiter.__module__ = anext.__module__ = "builtins"
