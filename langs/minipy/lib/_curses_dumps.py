"""Windows in files, in the text form of ncurses 6. Its own reader trusts the file, so it is not used."""

import contextlib
import re

import _foreign
from _foreign import POINTER
from _ncurses import ATTRIBUTES, FARTHEST, FARTHEST_WINDOW, IS_PAD, Owned, c, cell, error, room, unchecked

_MAGIC = b"\x88\x88\x88\x88ncurses"
_PIECE = re.compile(r"\\\{([^}]*)\}|\\([0-7]{3})|\\u([0-9a-f]{4})|\\U([0-9a-f]{8})|\\(.)|(.)")


def write(window: Owned) -> bytes:
    start, size = room(8), room(8)
    if not (stream := c.open_memstream(start, size)):
        raise MemoryError
    try:
        c.putwin(window, stream)
        c.fflush(stream)
        return _foreign.read(POINTER.load(start._b_address_), POINTER.load(size._b_address_))
    finally:
        c.fclose(stream)
        c.free(POINTER.load(start._b_address_))


def _style(text: str) -> tuple[int, int]:
    names = text.split("|")
    pairs = [int(name[1:]) for name in names if name[:1] == "C"]
    return sum({ATTRIBUTES.get(name, 0) for name in names}), pairs[0] if pairs else -1


def _cells(text: str, style: list[int]) -> list[tuple[str, int, int]]:
    """`style` has the attributes and the pair, which last from one row to the next."""
    cells: list[tuple[str, int, int]] = []
    combines = False
    for marks, octal, short, long, escaped, plain in _PIECE.findall(text):
        if marks:
            attributes, pair = _style(marks)
            style[:] = attributes, style[1] if pair < 0 else pair
        elif escaped == "+":
            combines = bool(cells)
        else:
            character = plain or escaped.replace("s", " ") or chr(int(octal, 8) if octal else int(short or long, 16))
            cells.append(((cells.pop()[0] if combines else "") + character, style[0], style[1]))
            combines = False
    return cells


def _packed(text: str) -> int:
    """A character of one byte with its attributes."""
    character, attributes, pair = _cells(text + " ", [0, 0])[0]
    return ord(character[0]) & 0xFF | attributes | (pair & 0xFF) << 8


def _build(header: str, rows: list[str]) -> Owned:
    lines = header.split("\n")
    fields = {name: value for name, _, value in [line.partition("=") for line in lines]}
    numbers = ("_maxy", "_maxx", "_begy", "_begx", "_cury", "_curx", "_flags", "_delay", "_regtop", "_regbottom")
    bottom, right, top, left, y, x, flags, delay, *region = [int(fields.get(name, 0)) for name in numbers]
    limit = FARTHEST if flags & IS_PAD else FARTHEST_WINDOW
    if min(bottom, right, top, left) < 0 or max(top + bottom, left + right) >= limit or len(rows) <= bottom:
        raise ValueError
    address = c.newpad(bottom + 1, right + 1) if flags & IS_PAD else c.newwin(bottom + 1, right + 1, top, left)
    window, style = Owned(address, c.delwin), [0, 0]
    for row, text in enumerate(rows[: bottom + 1]):
        c.wmove(window, row, 0)
        for character, attributes, pair in _cells(text.partition(":")[2], style):
            # The cursor cannot go on from the last cell, which is written all the same.
            unchecked(c.wadd_wch, window, cell(max(character, " "), attributes, pair))
    c.wmove(window, y, x)
    c.wbkgdset(window, _packed(fields.get("_bkgrnd", " ")))
    c.wattrset(window, _packed(fields.get("_attrs", "")))
    c.wtimeout(window, delay)
    options = {"_use_keypad": c.keypad, "_scroll": c.scrollok, "_leaveok": c.leaveok, "_notimeout": c.notimeout}
    for name, switch in options.items():
        if f"flag={name}" in lines:
            switch(window, True)
    unchecked(c.wsetscrreg, window, *region)
    return window


def read(data: bytes) -> Owned:
    header, found, rows = data.decode("latin-1").partition("\nrows:\n")
    with contextlib.suppress(ValueError, OverflowError, error):
        if found and data.startswith(_MAGIC):
            return _build(header, rows.split("\n"))
    raise error("curses function returned NULL")
