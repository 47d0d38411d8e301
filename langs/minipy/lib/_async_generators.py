"""Asynchronous generators, each on top of a plain generator that yields both its items and what it awaits."""

import _sys
from _generic_alias import GenericAlias

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_ABSENT: Any = object()


class Yielded:
    """An item of the generator's own."""

    __slots__ = ("item",)

    def __init__(self, item: Any) -> None:
        self.item = item


class async_generator:
    __module__ = "builtins"
    __slots__ = ("__weakref__", "_finalizer", "_frame", "_is_closed", "_is_running", "_is_started")
    __class_getitem__: Any = classmethod(GenericAlias)
    _frame: Any
    _finalizer: Any
    _is_closed: bool
    _is_running: bool
    _is_started: bool

    ag_running = property(lambda self: self._is_running)
    ag_code = property(lambda self: self._frame.gi_code)
    ag_frame = property(lambda self: self._frame.gi_frame)
    ag_await = property(lambda self: self._frame.gi_yieldfrom)
    ag_suspended = property(lambda self: self._frame.gi_suspended)

    def __getattr__(self, name: str) -> Any:
        if name in ("__name__", "__qualname__"):
            return getattr(self._frame, name)
        raise AttributeError(f"'async_generator' object has no attribute {name!r}")

    def __repr__(self) -> str:
        return f"<async_generator object {self._frame.__qualname__} at {id(self):#x}>"

    def __aiter__(self) -> Any:
        return self

    def __anext__(self) -> Any:
        return self.asend(None)

    def asend(self, value: Any, /) -> Any:
        self._start()
        return async_generator_asend(self, value)

    def athrow(self, kind: Any, /, *details: Any) -> Any:
        self._start()
        return async_generator_athrow(self, (kind, *details))

    def aclose(self) -> Any:
        self._start()
        return async_generator_athrow(self, None)

    def _start(self) -> None:
        if not self._is_started:
            self._is_started, self._finalizer = True, _sys._asyncgen_hooks["finalizer"]
            if (hook := _sys._asyncgen_hooks["firstiter"]) is not None:
                hook(self)

    def __del__(self) -> None:
        if self._frame.gi_suspended:
            if self._finalizer is not None and not self._is_closed:
                self._finalizer(self)
            else:
                self._frame.close()


def adopt(frame: Any) -> Any:
    made = async_generator()
    made._frame, made._finalizer = frame, None
    made._is_closed = made._is_running = made._is_started = False
    return made


class _Step:
    """An awaitable that runs a generator to its next item."""

    __slots__ = ("_generator", "_is_begun", "_is_done", "_operand")
    _reuse = _busy = ""

    def __init__(self, generator: async_generator, operand: Any) -> None:
        self._generator, self._operand, self._is_begun, self._is_done = generator, operand, False, False

    def __await__(self) -> Any:
        return self

    __iter__ = __await__

    def __next__(self) -> Any:
        return self.send(None)

    def send(self, value: Any, /) -> Any:
        self._begin()
        return self._resume(self._generator._frame.send, value)

    def throw(self, kind: Any, /, *details: Any) -> Any:
        self._begin()
        return self._resume(self._generator._frame.throw, kind, *details)

    def close(self) -> None:
        if not self._is_done:
            try:
                self.throw(GeneratorExit)
            except GeneratorExit, StopIteration, StopAsyncIteration:
                return
            raise RuntimeError("coroutine ignored GeneratorExit")

    def _begin(self) -> None:
        if self._is_done:
            raise RuntimeError(f"cannot reuse already awaited {self._reuse}")
        if not self._is_begun and self._generator._is_running:
            self._is_done = True
            raise RuntimeError(f"{self._busy}asynchronous generator is already running")
        self._is_begun = self._generator._is_running = True

    def _resume(self, action: Callable[..., Any], *operands: Any) -> Any:
        generator = self._generator
        try:
            outcome = action(*operands)
        except BaseException as error:
            self._is_done, generator._is_running = True, False
            if isinstance(error, StopAsyncIteration):
                raise RuntimeError("async generator raised StopAsyncIteration") from error  # noqa: TRY004
            if not isinstance(error, StopIteration):
                generator._is_closed |= isinstance(error, GeneratorExit)
                raise
        else:
            if type(outcome) is not Yielded:
                return outcome
            self._is_done, generator._is_running = True, False
            raise StopIteration(outcome.item)
        generator._is_closed = True
        raise StopAsyncIteration


class async_generator_asend(_Step):
    __slots__ = ()
    _reuse = "__anext__()/asend()"

    def send(self, value: Any, /) -> Any:
        return super().send(self._operand if value is None and not self._is_begun else value)


class async_generator_athrow(_Step):
    """With no operand, it closes the generator."""

    __slots__ = ()
    _reuse = "aclose()/athrow()"
    _busy: Any = property(lambda self: "aclose(): " if self._operand is None else "athrow(): ")

    def send(self, value: Any, /) -> Any:
        generator = self._generator
        if self._is_begun or self._is_done:
            return super().send(value)
        if generator.ag_frame is None:
            self._is_done = True
            raise StopIteration
        if generator._is_closed and not generator._is_running:
            self._is_done = True
            raise StopAsyncIteration
        if value is not None:
            raise RuntimeError("can't send non-None value to a just-started coroutine")
        return self.throw(*self._operand or (GeneratorExit,))

    def _resume(self, action: Callable[..., Any], *operands: Any) -> Any:
        if self._operand is not None:
            return super()._resume(action, *operands)
        self._generator._is_closed = True
        try:
            return super()._resume(action, *operands)
        except StopIteration:
            raise RuntimeError("async generator ignored GeneratorExit") from None
        except StopAsyncIteration, GeneratorExit:
            pass
        raise StopIteration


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


def _delegate(awaitable: Any) -> Any:
    if not hasattr(type(awaitable), "__await__"):
        raise TypeError(f"{type(awaitable).__name__!r} object can't be awaited")
    return (yield from awaitable.__await__())


class anext_awaitable:
    __slots__ = ("_default", "_step")

    def __init__(self, step: Any, default: Any) -> None:
        self._step, self._default = step if hasattr(step, "send") else _delegate(step), default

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
