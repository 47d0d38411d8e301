"""Coroutines with stacks of their own, any of which may switch to any other of its thread.

Each runs on a fiber, which can only go back to what resumed it. So a greenlet that switches leaves a message and suspends,
and the main greenlet, which is within `_dispatch`, resumes the next.
"""

from _contextvars import Context

from _threads import new_fiber, notes, running_fiber, suspend

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__version__ = "3.2.4"
__all__ = ["GreenletExit", "error", "getcurrent", "gettrace", "greenlet", "settrace"]
GREENLET_USE_CONTEXT_VARS = GREENLET_USE_GC = GREENLET_USE_TRACING = True

_NEW, _ACTIVE, _DYING, _DEAD = range(4)
# How many have started and not ended, in all threads.
_unfinished = 0


class error(Exception):
    """A switch that cannot be made."""


class GreenletExit(BaseException):
    """Ends a greenlet quietly."""


class _Family:
    """The greenlets of one thread, and the message that is on its way from one to another."""

    def __init__(self) -> None:
        main = self.main = self.current = object.__new__(greenlet)
        main._greenlet__begin(None, _ACTIVE, running_fiber())  # type: ignore[attr-defined]
        main._greenlet__family = self  # type: ignore[attr-defined]
        self.target: Any = None
        self.origin: Any = None
        self.args: tuple[Any, ...] = ()
        self.kwargs: dict[str, Any] | None = None
        self.failure: BaseException | None = None
        self.tracer: Any = None


def _family() -> Any:
    try:
        return notes()["greenlets"]
    except KeyError:
        return notes().setdefault("greenlets", _Family())


def _exception_from(kind: Any, value: Any, traceback: Any) -> BaseException:
    if traceback is not None and type(traceback).__name__ != "traceback":
        raise TypeError("throw() third argument must be a traceback object")
    if isinstance(kind, BaseException):
        if value is not None:
            raise TypeError("instance exception may not have a separate value")
        value = kind
    elif not (isinstance(kind, type) and issubclass(kind, BaseException)):
        raise TypeError(f"exceptions must be classes, or instances, not {type(kind).__name__}")
    elif not isinstance(value, kind):
        value = kind(*(() if value is None else value if isinstance(value, tuple) else (value,)))
    failure: BaseException = value
    return failure if traceback is None else failure.with_traceback(traceback)


class greenlet:
    """`greenlet(run, parent)` calls `run` when it is first switched to, and goes on with `parent` when that returns."""

    __slots__ = ("__dict__", "__family", "__fiber", "__parent", "__run", "__status", "__weakref__")

    def __new__(cls, /, *args: Any, **kwargs: Any) -> Any:
        self = object.__new__(cls)
        self.__begin(_family().current, _NEW, new_fiber(self.__serve))
        return self

    def __begin(self, parent: Any, status: int, fiber: Any) -> None:
        self.__parent, self.__status, self.__fiber = parent, status, fiber
        self.__run: Any = None
        # There is none until it starts.
        self.__family: Any = None

    def __init__(self, run: Any = None, parent: Any = None) -> None:
        if run is not None:
            greenlet.run.__set__(self, run)  # type: ignore[attr-defined]
        if parent is not None:
            greenlet.parent.__set__(self, parent)  # type: ignore[attr-defined]

    def switch(self, /, *args: Any, **kwargs: Any) -> Any:
        """Goes on with this greenlet, and gives what the next switch back passes."""
        family = _family()
        self.__check(family)
        family.args, family.kwargs = args, kwargs or None
        return self.__transfer(family)

    def throw(self, kind: Any = GreenletExit, value: Any = None, traceback: Any = None, /) -> Any:
        """Goes on with this greenlet, and raises the exception in it."""
        family, failure = _family(), _exception_from(kind, value, traceback)
        self.__check(family)
        if self.__status == _NEW:
            self.__status, self.__family, self.__run = _DEAD, family, None
        if self.__status == _DEAD and isinstance(failure, GreenletExit):
            family.args = (failure,)
        else:
            family.failure = failure
        del failure
        return self.__transfer(family)

    def __owner(self) -> Any:
        ancestor = self
        while ancestor.__family is None:
            ancestor = ancestor.__parent
        return ancestor.__family

    def __check(self, family: Any) -> None:
        if self.__family is not family and self.__owner() is not family:
            raise error("cannot switch to a different thread")

    def __transfer(self, family: Any) -> Any:
        current = family.origin = family.current
        family.target = self
        if current.__status == _DYING:
            # It is being ended by a collection, and will never be resumed.
            family.current, family.target, family.origin, family.failure = current.__parent, None, None, None
        if current is family.main:
            greenlet.__dispatch(family)
        elif not suspend():
            # Nothing refers to it any more. It goes back to whichever greenlet has found that out.
            current.__status, current.__parent, family.current = _DYING, family.current, current
            raise GreenletExit
        args, kwargs = greenlet.__receive(family)
        if kwargs is None:
            return args[0] if len(args) == 1 else args
        return (args, kwargs) if args else kwargs

    @staticmethod
    def __dispatch(family: Any) -> None:
        """Runs greenlets until one switches to the main one."""
        while True:
            target = family.target
            while target.__status >= _DYING:
                target = target.__parent
            family.current, family.target = target, None
            if target is family.main:
                return
            try:
                target.__fiber.resume()
            except BaseException as failure:  # noqa: BLE001 (it had no memory or no stack to start with)
                target.__status, target.__family = _DEAD, family
                family.target, family.failure = target.__parent, failure

    @staticmethod
    def __receive(family: Any) -> Any:
        origin, args, kwargs, failure = family.origin, family.args, family.kwargs, family.failure
        family.origin = family.kwargs = family.failure = None
        family.args = ()
        if family.tracer is not None:
            try:
                family.tracer("switch" if failure is None else "throw", (origin, family.current))
            except BaseException:
                family.tracer = None
                raise
        if failure is not None:
            raise failure
        return args, kwargs

    def __serve(self) -> None:
        global _unfinished
        family = self.__family = _family()
        _unfinished += 1
        result, failure = None, None
        try:
            self.__status = _ACTIVE
            args, kwargs = greenlet.__receive(family)
            self.__status = _NEW
            run = self.run
            self.__status, self.__run = _ACTIVE, None
            result = run(*args) if kwargs is None else run(*args, **kwargs)
        except GreenletExit as caught:
            result = caught
        except BaseException as caught:  # noqa: BLE001 (it is raised in the parent)
            failure = caught
        _unfinished -= 1
        if self.__status != _DYING:
            family.origin, family.target, family.args, family.failure = self, self.__parent, (result,), failure
        else:
            family.current = self.__parent
            if failure is not None:
                __import__("_sys").report_unraisable(failure, self)
        self.__status = _DEAD

    @property
    def run(self) -> Any:
        if self.__status != _NEW or self.__run is None:
            raise AttributeError("run")
        return self.__run

    @run.setter
    def run(self, run: Any) -> None:
        if self.__status != _NEW:
            raise AttributeError("run cannot be set after the start of the greenlet")
        self.__run = run

    @property
    def parent(self) -> Any:
        return self.__parent

    @parent.setter
    def parent(self, parent: Any) -> None:
        if self.__parent is None:
            raise AttributeError("cannot set the parent of a main greenlet")
        if not isinstance(parent, greenlet):
            raise TypeError(f"parent must be a greenlet, not {type(parent).__name__}")
        ancestor: Any = parent
        while ancestor is not None:
            if ancestor is self:
                raise ValueError("cyclic parent chain")
            ancestor = ancestor.__parent
        if self.__family is not None and self.__family is not parent.__owner():
            raise ValueError("parent cannot be on a different thread")
        self.__parent = parent

    @property
    def dead(self) -> bool:
        return self.__status == _DEAD

    @property
    def gr_frame(self) -> Any:
        return self.__fiber.frame if self.__status == _ACTIVE and self.__family.current is not self else None

    @property
    def gr_context(self) -> Any:
        return self.__fiber.context

    @gr_context.setter
    def gr_context(self, context: Any) -> None:
        if context is not None and not isinstance(context, Context):
            raise TypeError("greenlet context must be a contextvars.Context or None")
        self.__fiber.context = context

    def __bool__(self) -> bool:
        return self.__status in (_ACTIVE, _DYING)

    def __reduce__(self) -> Any:
        raise TypeError(f"cannot serialize '{type(self).__name__}' object")

    def __repr__(self) -> str:
        state = ("pending", "active started", "active started", "dead")[self.__status]
        if greenlet.__bool__(self):
            state = f"{'current' if self.__family.current is self else 'suspended'} {state}"
        name = f"{type(self).__module__}.{type(self).__qualname__}"
        return f"<{name} object at {id(self):#x} {state}{' main' if self.__parent is None else ''}>"


def getcurrent() -> Any:
    return _family().current


def gettrace() -> Any:
    return _family().tracer


def settrace(tracer: Any, /) -> Any:
    """Has `tracer(event, (origin, target))` called after each switch of this thread, and gives the previous one."""
    previous, _family().tracer = gettrace(), tracer
    return previous


def _shutdown() -> None:
    """Ends the greenlets that the program has dropped."""
    if _unfinished:
        __import__("gc").collect()


for _name in ("GreenletExit", "error", "getcurrent", "gettrace", "settrace"):
    setattr(greenlet, _name, staticmethod(globals()[_name]))
