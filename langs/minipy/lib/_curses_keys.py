"""Reading keys. The waiting is done outside the library, so that other threads may draw meanwhile."""

import _locale
import select

from _foreign import I32
from _ncurses import ERR, Owned, State, c, error, function_at, lock, read_ints, room, to_address, unchecked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

KEY_CODE_YES = 0o400
_KEY_DOWN, _KEY_LEFT, _KEY_BACKSPACE, _KEY_ENTER, _KEY_RESIZE = 0o402, 0o404, 0o407, 0o527, 0o632

# `select.poll` would go on waiting after a signal, such as that of a change of size.
_poll = function_at(c.find("poll"), "i", "pli", waits=True)


def _wait(milliseconds: int) -> int:
    """Positive if there is input, zero if the time is up, and negative after a signal."""
    request = room(8)
    I32.store(request._b_address_ + 4, select.POLLIN)
    return _poll(to_address(request), 1, milliseconds)


def _at_once(window: Owned, read: Any) -> int:
    with lock:
        delay = c.wgetdelay(window)
        c.wtimeout(window, 0)
        try:
            return read()
        finally:
            c.wtimeout(window, delay)


def _next(window: Owned, read: Any) -> int:
    delay = State.half_delay or c.wgetdelay(window)
    # In this mode the library gathers a whole line.
    if delay == 0 or State.mode in ("nocbreak", "noraw"):
        return read()
    if _wait(0) <= 0:
        # This also draws the window, and finds keys that have been pushed back.
        if (key := _at_once(window, read)) != ERR:
            return key
        _wait(delay)
    with lock:
        return read() if _wait(0) > 0 else _at_once(window, read)


def next_key(window: Owned) -> int:
    return _next(window, lambda: c.wgetch(window))


def next_character(window: Owned) -> str | int:
    found = room(4)
    kind = _next(window, lambda: c.wget_wch(window, found))
    if kind == ERR:
        raise error("no input")
    (code,) = read_ints(found, 1)
    return code if kind == KEY_CODE_YES else chr(code)


class _Line:
    """The text of `getstr`, and its echo."""

    def __init__(self, window: Owned) -> None:
        self.window, self.text = window, bytearray()
        self.is_utf8 = _locale.getencoding() == "UTF-8"
        # For each character: where it starts in the text, and in the window.
        self.starts: list[tuple[int, int]] = []

    def _cursor(self) -> int:
        return c.getcury(self.window) * c.getmaxx(self.window) + c.getcurx(self.window)

    def echo(self, byte: int) -> bool:
        return not State.echoes or unchecked(c.waddch, self.window, byte)

    def add(self, byte: int) -> None:
        if not (self.is_utf8 and byte & 0xC0 == 0x80 and self.starts):
            self.starts.append((len(self.text), self._cursor()))
        self.text.append(byte)
        if not self.echo(byte):
            self.erase()

    def erase(self) -> None:
        if not self.starts:
            return
        length, start = self.starts.pop()
        del self.text[length:]
        if State.echoes:
            count, place = self._cursor() - start, divmod(start, c.getmaxx(self.window))
            c.wmove(self.window, *place)
            for _ in range(count):
                self.echo(ord(" "))
            c.wmove(self.window, *place)


def _edit(line: _Line, limit: int) -> bytes:
    erase, kill = c.erasechar() & 0xFF, c.killchar() & 0xFF
    while (key := next_key(line.window)) not in (ord("\n"), ord("\r"), _KEY_DOWN, _KEY_ENTER, _KEY_RESIZE):
        if key == ERR:
            return b""
        if key in (erase, _KEY_LEFT, _KEY_BACKSPACE):
            line.erase()
        elif key == kill:
            while line.starts:
                line.erase()
        elif key > 0xFF or len(line.text) >= limit:
            c.beep()
        else:
            line.add(key)
    window = line.window
    row = c.getcury(window)
    # On the last row, a line feed scrolls if the window allows it.
    if row == c.getmaxy(window) - 1:
        line.echo(ord("\n"))
    c.wmove(window, min(row + 1, c.getmaxy(window) - 1), 0)
    if not c.is_pad(window):
        c.wrefresh(window)
    return bytes(line.text).partition(b"\0")[0]


def _set_mode(name: str) -> None:
    """It fails if the input is no terminal, which has no modes."""
    unchecked(getattr(c, name))


def next_line(window: Owned, limit: int) -> bytes:
    mode, State.mode = State.mode, "cbreak"
    for name in ("noecho", *(() if mode == "cbreak" else ("noraw", "cbreak"))):
        _set_mode(name)
    try:
        return _edit(_Line(window), limit)
    finally:
        State.mode = mode
        _set_mode(mode)
        _set_mode("echo" if State.echoes else "noecho")
