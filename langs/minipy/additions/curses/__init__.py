"""Draws on a terminal and reads its keys. Most programs start with `wrapper`."""

import _curses
import contextlib as _contextlib
import os as _os
import sys as _sys
from _curses import *

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any
del TYPE_CHECKING


def initscr() -> _curses.window:  # type: ignore[no-redef]
    """Takes over the terminal, and gives the window that covers it. It also sets LINES, COLS and the ACS_ constants."""
    _curses.setupterm(_os.environ.get("TERM", "unknown"), _sys.__stdout__.fileno())  # type: ignore[union-attr]
    return _curses.initscr()


def wrapper(func: Any, /, *args: Any, **kwds: Any) -> Any:
    """Calls func(screen, *args, **kwds) with keys arriving at once and unechoed, and then restores the terminal."""
    package = _sys.modules[__name__]
    screen = package.initscr()
    try:
        package.noecho()
        package.cbreak()
        screen.keypad(True)
        with _contextlib.suppress(_curses.error):
            package.start_color()
        return func(screen, *args, **kwds)
    finally:
        screen.keypad(False)
        package.echo()
        package.nocbreak()
        package.endwin()
