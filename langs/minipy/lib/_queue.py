"""`queue.SimpleQueue`. Its methods are atomic, so a finaliser or a signal's handler may call `put` at any time."""

from _collections import deque
from time import monotonic

from _threads import lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Empty(Exception):
    """Raised by `get` when it may not wait any longer for an item."""


class SimpleQueue:
    """An unbounded queue, first in and first out."""

    __slots__ = ("__items", "__waiters", "__weakref__")
    __items: Any
    # A held lock for each thread that is waiting.
    __waiters: Any

    def __new__(cls, /, *args: Any, **kwargs: Any) -> Any:
        if (args or kwargs) and cls.__init__ is object.__init__:
            raise TypeError("SimpleQueue() takes no arguments")
        self = object.__new__(cls)
        self.__items, self.__waiters = deque(), deque()
        return self

    def put(self, item: Any, block: bool = True, timeout: float | None = None) -> None:
        self.__items.append(item)
        if self.__waiters:
            self.__waiters.popleft().release()

    def get(self, block: bool = True, timeout: float | None = None) -> Any:
        if block and timeout is not None and timeout < 0:
            raise ValueError("'timeout' must be a non-negative number")
        if block and not self.__items:
            self.__wait(None if timeout is None else monotonic() + timeout)
        if not self.__items:
            raise Empty
        return self.__items.popleft()

    def __wait(self, deadline: float | None) -> None:
        waiter = lock()
        waiter.acquire()
        while not self.__items:
            left = -1.0 if deadline is None else deadline - monotonic()
            if deadline is not None and left <= 0:
                return
            self.__waiters.append(waiter)
            is_woken = False
            try:
                is_woken = waiter.acquire(True, left)
            finally:
                # It may have been woken too late, and then the next must be.
                if not is_woken and not waiter.acquire(False):
                    self.__waiters.remove(waiter)
                elif not is_woken and self.__waiters:
                    self.__waiters.popleft().release()

    def put_nowait(self, item: Any) -> None:
        SimpleQueue.put(self, item)

    def get_nowait(self) -> Any:
        return SimpleQueue.get(self, False)

    def empty(self) -> bool:
        return not self.__items

    def qsize(self) -> int:
        return len(self.__items)

    def __reduce__(self) -> Any:
        raise TypeError("cannot pickle '_queue.SimpleQueue' object")

    def __class_getitem__(cls, item: Any) -> Any:
        return __import__("_generic_alias").GenericAlias(cls, item)
