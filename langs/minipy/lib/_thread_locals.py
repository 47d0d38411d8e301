"""`threading.local`. An instance has a dictionary for each thread, and its `__dict__` is that of the last to use it."""

from _weakref import ref

from _threads import notes, serial

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NOBODY = 0


class _Shares:
    """What a local keeps."""

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.args, self.kwargs = args, kwargs
        self.user = _NOBODY
        self.dicts: dict[int, dict[str, Any]] = {}


class _Used:
    """The locals that one thread has used. If C code started the thread, they are cleared when this dies."""

    def __init__(self) -> None:
        self.user = serial()
        self.references: list[Any] = []
        self.room = 16

    def add(self, local: Any) -> None:
        if len(self.references) >= self.room:
            self.references = [reference for reference in self.references if reference() is not None]
            self.room = 2 * len(self.references) + 16
        self.references.append(ref(local))

    def clear(self) -> None:
        while self.references:
            if (local := self.references.pop()()) is not None:
                _drop_share(local, self.user)


class _UsedByOther(_Used):
    __del__ = _Used.clear


def forget_locals() -> None:
    """Drops what the calling thread, which is about to end, has stored."""
    if (used := notes().pop("locals", None)) is not None:
        used.clear()


def _drop_share(local: Any, user: int) -> None:
    shares = _shares_of(local)
    shares.dicts.pop(user, None)
    if shares.user == user:
        shares.user = _NOBODY
        _set_dict(local, {})


def _take_over(local: Any, initialises: bool = True) -> None:
    shares, user = _shares_of(local), serial()
    is_new = user not in shares.dicts
    _set_dict(local, shares.dicts.setdefault(user, {}))
    shares.user = user
    if not is_new:
        return
    if "locals" not in notes():
        notes()["locals"] = _Used() if user == 1 else _UsedByOther()
    notes()["locals"].add(local)
    if initialises and type(local).__init__ is not object.__init__:
        try:
            type(local).__init__(local, *shares.args, **shares.kwargs)
        except BaseException:
            _drop_share(local, user)
            raise
        # Other threads may have run meanwhile.
        _take_over(local)


class Local:
    """An object whose attributes have other values in each thread."""

    __slots__ = ("__dict__", "__shares", "__weakref__")
    __module__ = "_thread"
    __qualname__ = "_local"

    def __new__(cls, /, *args: Any, **kwargs: Any) -> Any:
        if (args or kwargs) and cls.__init__ is object.__init__:
            raise TypeError("Initialization arguments are not supported")
        self = object.__new__(cls)
        _slot.__set__(self, _Shares(args, kwargs))
        _take_over(self, False)
        return self

    def __getattribute__(self, name: str) -> Any:
        if _shares_of(self).user != serial():
            _take_over(self)
        return object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        _prepare_change(self, name)
        object.__setattr__(self, name, value)

    def __delattr__(self, name: str) -> None:
        _prepare_change(self, name)
        object.__delattr__(self, name)

    def __reduce__(self) -> Any:
        raise TypeError(f"cannot pickle '{type(self).__module__}.{type(self).__name__}' object")


def _prepare_change(local: Any, name: str) -> None:
    if name == "__dict__":
        raise AttributeError(f"{type(local).__name__!r} object attribute '__dict__' is read-only")
    if _shares_of(local).user != serial():
        _take_over(local)


_slot = vars(Local)["_Local__shares"]
_shares_of = _slot.__get__
_set_dict = vars(Local)["__dict__"].__set__
delattr(Local, "_Local__shares")
Local.__name__ = "_local"
