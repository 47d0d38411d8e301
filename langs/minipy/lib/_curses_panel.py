"""Windows in a stack, so that they may overlap. Programs import `curses.panel`."""

import _weakref
import time as _time

import _collector
import _curses_window
import _ncurses

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any
del TYPE_CHECKING

version = __version__ = "1.0"
_c: Any = _ncurses.Library(
    "libpanelw.so.6",
    """
    - v update_panels
    p i del_panel
    p p panel_above panel_below
    o p new_panel
    n i bottom_panel top_panel hide_panel show_panel panel_hidden
    no i replace_panel
    nyy i move_panel
    """,
)
_NOT_SET = object()
# A collection that takes longer than this many seconds is made only now and then.
_BRIEF = 0.05
_PAUSE_AFTER_SLOW = 10


class error(Exception):
    """A function of the panels has failed."""


class _Stack:
    # Weak references, by the panels' addresses.
    panels: dict[int, Any] = {}  # noqa: RUF012
    next_collection = 0.0


def _free(address: int) -> None:
    del _Stack.panels[address]
    _c.del_panel(address)


def _drop_unused() -> None:
    """Programs take a panel off the screen by dropping it, which only a collection can tell."""
    if _Stack.panels and _time.monotonic() >= _Stack.next_collection:
        start = _time.thread_time()
        _collector.collect()
        if (spent := _time.thread_time() - start) > _BRIEF:
            _Stack.next_collection = _time.monotonic() + _PAUSE_AFTER_SLOW * spent
    for address, reference in list(_Stack.panels.items()):
        if (kept := reference()) is None:
            _c.hide_panel(_ncurses.Owned(address, None))
        else:
            _ncurses.to_window(kept._owned.base)


def _neighbour(step: Any, address: int) -> panel | None:
    with _ncurses.lock:
        _drop_unused()
        return _Stack.panels[found]() if (found := step(address)) else None


def _check(name: str, status: int) -> None:
    if status == _ncurses.ERR:
        raise error(f"{name}() returned ERR")


class panel:
    """A window's place in the stack."""

    __slots__ = ("__weakref__", "_owned", "_user", "_window")
    _owned: _ncurses.Owned
    _user: object
    _window: _curses_window.window

    def __new__(cls, *args: Any) -> Any:
        raise TypeError("cannot create '_curses_panel.panel' instances")

    def __reduce__(self) -> Any:
        raise TypeError("cannot pickle '_curses_panel.panel' object")

    def above(self) -> panel | None:
        """The next panel up, or None."""
        return _neighbour(_c.panel_above, self._owned.address)

    def below(self) -> panel | None:
        """The next panel down, or None."""
        return _neighbour(_c.panel_below, self._owned.address)

    def bottom(self) -> None:
        """Puts it under all the others."""
        _check("bottom", _c.bottom_panel(self._owned))

    def top(self) -> None:
        """Puts it over all the others."""
        _check("top", _c.top_panel(self._owned))

    def hide(self) -> None:
        """Takes it out of the stack."""
        _check("hide", _c.hide_panel(self._owned))

    def show(self) -> None:
        """Puts it back, on top."""
        _check("show", _c.show_panel(self._owned))

    def hidden(self) -> bool:
        """Whether it is out of the stack."""
        return bool(_c.panel_hidden(self._owned))

    def move(self, y: int, x: int, /) -> None:
        """Moves its window on the screen."""
        _check("move", _c.move_panel(self._owned, y, x))

    def window(self) -> _curses_window.window:
        """Its window."""
        return self._window

    def replace(self, win: _curses_window.window, /) -> None:
        """Gives it another window."""
        owned = _curses_window.owned_by(win, "replace")
        with _ncurses.lock:
            _check("replace_panel", _c.replace_panel(self._owned, owned))
            self._owned.base, self._window = owned, win

    def set_userptr(self, obj: object, /) -> None:
        """Keeps any object with it."""
        self._user = obj

    def userptr(self) -> object:
        """The object that `set_userptr` was given."""
        if self._user is _NOT_SET:
            raise error("no userptr set")
        return self._user


def new_panel(win: _curses_window.window, /) -> panel:
    """Puts a window on top of the stack. It stays there while the program keeps the panel."""
    owned, made = _curses_window.owned_by(win, "new_panel"), object.__new__(panel)
    with _ncurses.lock:
        if not (address := _c.new_panel(owned)):
            raise error("new_panel() returned NULL")
        _Stack.panels[address] = _weakref.ref(made)
        made._owned, made._window, made._user = _ncurses.Owned(address, _free, owned), win, _NOT_SET
    return made


def bottom_panel() -> panel | None:
    """The lowest panel, or None."""
    _ncurses.need_screen()
    return _neighbour(_c.panel_above, 0)


def top_panel() -> panel | None:
    """The highest panel, or None."""
    _ncurses.need_screen()
    return _neighbour(_c.panel_below, 0)


def update_panels() -> None:
    """Prepares the stack's windows for `doupdate`."""
    _ncurses.need_screen()
    with _ncurses.lock:
        _drop_unused()
        _c.update_panels()
