"""`curses.window`."""

import _locale

import _curses_keys
import _foreign
from _buffers import index
from _ncurses import (
    ERR,
    FARTHEST,
    FARTHEST_WINDOW,
    Owned,
    c,
    cell,
    error,
    lock,
    room,
    to_address,
    to_attributes,
    to_bits,
    to_character,
    to_int,
    to_place,
    to_string,
    to_window,
    unchecked,
    wide,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_bare = c.bare
_COLOR = 0xFF00
_LONGEST_LINE = 2047


def make(owned: Owned, encoding: str = "") -> window:
    if not owned.address:
        raise error("curses function returned NULL")
    made = object.__new__(window)
    made._owned, made._encoding = owned, encoding or _locale.getencoding()
    return made


def owned_by(given: object, function: str) -> Owned:
    if type(given) is not window:
        raise TypeError(f"{function}() argument 1 must be _curses.window, not {type(given).__name__}")
    return given._owned


def check_extent(*args: Any, limit: int = FARTHEST_WINDOW) -> list[int]:
    """A window's rows, columns, top and left, if the library can hold its far corner."""
    rows, columns, top, left = numbers = [to_int(number) for number in args]
    if min(numbers) < 0 or max(rows + top, columns + left) > limit:
        raise error("curses function returned NULL")
    return numbers


def _count_error(name: str, counts: str) -> TypeError:
    return TypeError(f"_curses.window.{name} requires {counts} arguments")


def _split(name: str, args: tuple[Any, ...], least: int) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """Parts `[y, x,]` from the other arguments, of which `least` are required and one more is allowed."""
    if not least <= len(args) <= least + 3:
        raise _count_error(name, f"{least} to {least + 3}")
    return ((), args) if len(args) < least + 2 else ((to_place(args[0]), to_place(args[1])), args[2:])


def _limit(args: tuple[Any, ...]) -> int:
    if (limit := index(args[-1]) if len(args) % 2 else _LONGEST_LINE) < 0:
        raise ValueError("Cannot convert negative int")
    return min(limit, _LONGEST_LINE)


def _fitting(owned: Owned, text: str) -> str:
    """The text up to any wide character that an insertion would put across the right edge, and so beyond the row."""
    column, columns = c.getcurx(owned), c.getmaxx(owned)
    for at, character in enumerate(text):
        width = c.wcwidth(ord(character))
        if width > 1 and column + width > columns:
            return text[:at]
        # A control character takes at most this much.
        column += width if width >= 0 else _foreign.I32.load(c.find("TABSIZE")) + 4
    return text


def _checked_text(text: object) -> str | bytes:
    if isinstance(text, str):
        if "\0" in (characters := text if type(text) is str else str.__str__(text)):
            raise ValueError("embedded null character")
        return characters
    if not isinstance(text, bytes):
        raise TypeError(f"expect bytes or str, got {type(text).__name__}")
    if 0 in (data := bytes.__bytes__(text)):
        raise ValueError("embedded null byte")
    return data


def _moves(at: Any, place: tuple[int, ...]) -> bool:
    return not place or _bare.wmove(at, place[0], place[1]) != ERR


def _with_attributes(attributes: int | None, write: Any, at: Any, text: Any, count: int) -> int:
    if attributes is None:
        return write(at, text, count)
    usual = _bare.getattrs(at)
    _bare.wattrset(at, attributes)
    status = write(at, text, count)
    _bare.wattrset(at, usual)
    return status


def _as(name: str, function: Any, *args: Any) -> None:
    """Calls a function that does the work of the one named."""
    try:
        function(*args)
    except error:
        raise error(f"{name}() returned ERR") from None


def _plain(function: Any, doc: str) -> Any:
    def method(self: window, /) -> Any:
        return function(self._owned)

    method.__doc__ = doc
    return method


def _switch(function: Any, doc: str) -> Any:
    def method(self: window, flag: int, /) -> None:
        function(self._owned, to_int(flag))

    method.__doc__ = doc
    return method


def _placed(function: Any, doc: str) -> Any:
    def method(self: window, y: int, x: int, /) -> Any:
        return function(self._owned, y, x)

    method.__doc__ = doc
    return method


def _pair(row: Any, column: Any, doc: str) -> Any:
    return _plain(lambda owned: (row(owned), column(owned)), doc)


class window:
    """A rectangle of characters. Where a method takes `y, x`, it first moves the cursor there."""

    __module__ = "_curses"
    __slots__ = ("_encoding", "_owned")
    _encoding: str
    _owned: Owned

    def __new__(cls, *args: Any) -> Any:
        raise TypeError("cannot create '_curses.window' instances")

    def __init_subclass__(cls) -> None:
        raise TypeError("type '_curses.window' is not an acceptable base type")

    def __reduce__(self) -> Any:
        raise TypeError("cannot pickle '_curses.window' object")

    @property
    def encoding(self) -> str:
        """The encoding of the characters that are given where one byte is needed."""
        return self._encoding

    @encoding.setter
    def encoding(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError("setting encoding to a non-string")
        self._encoding = name.encode("ascii").decode()

    @encoding.deleter
    def encoding(self) -> None:
        raise TypeError("encoding may not be deleted")

    clear = _plain(c.wclear, "Blanks the window, and has the next refresh draw the whole screen.")
    erase = _plain(c.werase, "Blanks the window.")
    clrtobot = _plain(c.wclrtobot, "Blanks all from the cursor on.")
    clrtoeol = _plain(c.wclrtoeol, "Blanks the rest of the cursor's row.")
    deleteln = _plain(lambda owned: c.winsdelln(owned, -1), "Removes the cursor's row.")
    insertln = _plain(lambda owned: c.winsdelln(owned, 1), "Puts a blank row above the cursor's.")
    cursyncup = _plain(c.wcursyncup, "Moves the cursors of the enclosing windows to this one's.")
    syncup = _plain(c.wsyncup, "Marks this window's changes in the enclosing ones.")
    syncdown = _plain(c.wsyncdown, "Marks the changes of the enclosing windows in this one.")
    standout = _plain(lambda owned: c.wattrset(owned, 1 << 16), "Sets the attribute A_STANDOUT.")
    standend = _plain(lambda owned: c.wattrset(owned, 0), "Turns all attributes off.")
    touchwin = _plain(lambda owned: c.wtouchln(owned, 0, FARTHEST, True), "Marks every row as changed.")
    untouchwin = _plain(lambda owned: c.wtouchln(owned, 0, FARTHEST, False), "Marks every row as unchanged.")
    is_wintouched = _plain(c.is_wintouched, "Whether anything has changed since the last refresh.")
    getbkgd = _plain(c.getbkgd, "The background character with its attributes.")
    getyx = _pair(c.getcury, c.getcurx, "The cursor's row and column.")
    getbegyx = _pair(c.getbegy, c.getbegx, "Where the window's top left corner is on the screen.")
    getmaxyx = _pair(c.getmaxy, c.getmaxx, "The numbers of rows and columns.")
    getparyx = _pair(c.getpary, c.getparx, "Where the window is in its parent, or (-1, -1).")
    clearok = _switch(c.clearok, "Sets whether the next refresh draws the whole screen.")
    idcok = _switch(c.idcok, "Sets whether the terminal may be asked to insert and delete characters.")
    idlok = _switch(c.idlok, "Sets whether the terminal may be asked to insert and delete rows.")
    immedok = _switch(c.immedok, "Sets whether each change is drawn at once.")
    keypad = _switch(c.keypad, "Sets whether special keys are read as single KEY_ codes.")
    leaveok = _switch(c.leaveok, "Sets whether a refresh may leave the terminal's cursor anywhere.")
    nodelay = _switch(c.nodelay, "Sets whether reading a key gives up at once if there is none.")
    notimeout = _switch(c.notimeout, "Sets whether an escape sequence may take any time to arrive.")
    scrollok = _switch(c.scrollok, "Sets whether writing beyond the last row scrolls.")
    syncok = _switch(c.syncok, "Sets whether each change is marked in the enclosing windows.")
    move = _placed(c.wmove, "Moves the cursor.")
    mvwin = _placed(c.mvwin, "Moves the window on the screen.")
    mvderwin = _placed(c.mvderwin, "Has the window show another part of its parent.")
    enclose = _placed(c.wenclose, "Whether the window covers this place of the screen.")

    def _go(self, place: tuple[Any, ...], reported: str) -> None:
        if place:
            _as(reported, c.wmove, self._owned, place[0], place[1])

    def _reaches(self, name: str, args: tuple[Any, ...]) -> bool:
        """Moves the cursor if there are arguments, and tells whether it could."""
        if len(args) not in (0, 2):
            raise _count_error(name, "0 to 2")
        return not args or unchecked(c.wmove, self._owned, *args)

    def _styled(self, character: Any, attributes: Any = 0) -> int:
        return to_character(character, self._encoding) | to_bits(attributes)

    def _write(self, name: str, args: tuple[Any, ...], least: int, narrow: Any, broad: Any) -> None:
        place, args = _split(name, args, least)
        text, inserts = _checked_text(args[0]), name[0] == "i"
        count = min(to_int(args[1]), len(text)) if least == 2 else -1
        attributes = to_attributes(args[least]) if len(args) > least else None
        if isinstance(text, bytes) and inserts and not text.isascii():
            text, count = text[: count if count > 0 else None].decode(_locale.getencoding(), "replace"), -1
        with lock:
            at = to_window(self._owned)
            if _moves(at, place):
                if isinstance(text, bytes) or text.isascii():
                    function, data = narrow, text if isinstance(text, bytes) else text.encode()
                else:
                    function, data = broad, wide(_fitting(self._owned, text) if inserts else text)
                if _with_attributes(attributes, function, at, to_string(data), count) != ERR:
                    return
        if isinstance(args[0], str):
            name = "insn_wstr" if name == "insnstr" else f"{name[:-3]}wstr"
        raise error(f"{name}() returned ERR")

    def addstr(self, /, *args: Any) -> None:
        """addstr([y, x,] text[, attr]): writes a text."""
        self._write("addstr", args, 1, _bare.waddnstr, _bare.waddnwstr)

    def addnstr(self, /, *args: Any) -> None:
        """addnstr([y, x,] text, n[, attr]): writes at most n characters of a text."""
        self._write("addnstr", args, 2, _bare.waddnstr, _bare.waddnwstr)

    def insstr(self, /, *args: Any) -> None:
        """insstr([y, x,] text[, attr]): puts a text before the cursor, pushing the rest of the row along."""
        self._write("insstr", args, 1, _bare.winsnstr, _bare.wins_nwstr)

    def insnstr(self, /, *args: Any) -> None:
        """insnstr([y, x,] text, n[, attr]): as insstr, for at most n characters."""
        self._write("insnstr", args, 2, _bare.winsnstr, _bare.wins_nwstr)

    def addch(self, /, *args: Any) -> None:
        """addch([y, x,] ch[, attr]): writes a character."""
        place, args = _split("addch", args, 1)
        character, bits = args[0], to_bits(args[1]) if len(args) > 1 else 0
        if isinstance(character, str) and len(character) == 1:
            name, function, styled = "add_wch", _bare.wadd_wch, to_address(cell(character, bits, (bits & _COLOR) >> 8))
        else:
            name, function, styled = "addch", _bare.waddch, self._styled(character, bits)
        with lock:
            at = to_window(self._owned)
            if not _moves(at, place) or function(at, styled) == ERR:
                raise error(f"{name}() returned ERR")

    def insch(self, /, *args: Any) -> None:
        """insch([y, x,] ch[, attr]): puts a character before the cursor, pushing the rest of the row along."""
        place, args = _split("insch", args, 1)
        styled = self._styled(*args)
        self._go(place, "insch")
        _as("insch", c.winsch, self._owned, styled)

    def echochar(self, ch: Any, attr: int = 0, /) -> None:
        """Writes a character, and refreshes."""
        _as("echochar", c.pechochar if c.is_pad(self._owned) else c.wechochar, self._owned, self._styled(ch, attr))

    def delch(self, /, *args: Any) -> None:
        """delch([y, x]): removes a character, pulling the rest of the row back."""
        if not self._reaches("delch", args):
            raise error("mvwdelch() returned ERR")
        c.wdelch(self._owned)

    def _rule(self, name: str, function: Any, args: tuple[Any, ...]) -> None:
        place, args = _split(name, args, 2)
        styled = self._styled(args[0], *args[2:])
        self._go(place, "wmove")
        if (count := to_place(args[1])) > 0:
            _as(name, function, self._owned, styled, count)

    def hline(self, /, *args: Any) -> None:
        """hline([y, x,] ch, n[, attr]): draws n characters to the right."""
        self._rule("hline", c.whline, args)

    def vline(self, /, *args: Any) -> None:
        """vline([y, x,] ch, n[, attr]): draws n characters downwards."""
        self._rule("vline", c.wvline, args)

    def border(
        self, ls: Any = 0, rs: Any = 0, ts: Any = 0, bs: Any = 0, tl: Any = 0, tr: Any = 0, bl: Any = 0, br: Any = 0, /
    ) -> None:
        """Draws the four sides and the four corners. Zero means the usual line."""
        owned, parts = self._owned, [self._styled(part) for part in (ls, rs, ts, bs, tl, tr, bl, br)]
        rows, columns = self.getmaxyx()
        if columns > 1:
            return c.wborder(owned, *parts)
        # The library would touch a second column. The right side covers the left.
        cursor = self.getyx()
        for row, count, part, usual in ((0, rows, parts[1], "x"), (0, 1, parts[5], "k"), (rows - 1, 1, parts[7], "j")):
            c.wmove(owned, row, 0)
            c.wvline(owned, part or line_character(usual), count)
        return c.wmove(owned, *cursor)

    def box(self, /, *args: Any) -> None:
        """box([vertical, horizontal]): draws a border."""
        if len(args) not in (0, 2):
            raise _count_error("box", "0 to 2")
        vertical, horizontal = args or (0, 0)
        self.border(vertical, vertical, horizontal, horizontal)

    def attron(self, attr: int, /) -> None:
        """Adds to the attributes of what is written from now on."""
        c.wattron(self._owned, attr)

    def attroff(self, attr: int, /) -> None:
        """Takes from the attributes of what is written from now on."""
        c.wattroff(self._owned, attr)

    def attrset(self, attr: int, /) -> None:
        """Sets the attributes of what is written from now on."""
        c.wattrset(self._owned, attr)

    def chgat(self, /, *args: Any) -> None:
        """chgat([y, x,] [n,] attr): sets the attributes of n characters, or of the rest of the row."""
        place, args = _split("chgat", args, 1)
        count, bits = args[0] if len(args) > 1 else -1, to_bits(args[-1])
        self._go(place, "chgat")
        c.wchgat(self._owned, count, bits, (bits & _COLOR) >> 8, 0)
        c.wtouchln(self._owned, c.getcury(self._owned), 1, True)

    def bkgd(self, ch: Any, attr: int = 0, /) -> None:
        """Sets the background, and gives it to every cell."""
        c.wbkgd(self._owned, self._styled(ch, attr))

    def bkgdset(self, ch: Any, attr: int = 0, /) -> None:
        """Sets the background of what is written or blanked from now on."""
        c.wbkgdset(self._owned, self._styled(ch, attr))

    def inch(self, /, *args: Any) -> int:
        """inch([y, x]): the character at the cursor, with its attributes."""
        return c.winch(self._owned) if self._reaches("inch", args) else to_bits(ERR)

    def instr(self, /, *args: Any) -> bytes:
        """instr([y, x,] [n]): the bytes of the rest of the row, or at most n of them."""
        if len(args) > 3:
            raise _count_error("instr", "0 to 3")
        limit = _limit(args)
        found = room(limit + 1)
        if not self._reaches("instr", args[: len(args) & 2]) or c.winnstr(self._owned, found, limit) == ERR:
            return b""
        return _foreign.read_string(found._b_address_, limit)

    def getch(self, /, *args: Any) -> int:
        """getch([y, x]): the next byte or KEY_ code, or -1 if none comes in time."""
        return _curses_keys.next_key(self._owned) if self._reaches("getch", args) else ERR

    def getkey(self, /, *args: Any) -> str:
        """getkey([y, x]): the next byte as a string, or a special key's name."""
        if (key := self.getch(*args)) == ERR:
            raise error("no input")
        return chr(key) if key <= 0xFF else (c.keyname(key) or b"").decode()

    def get_wch(self, /, *args: Any) -> str | int:
        """get_wch([y, x]): the next character, or a special key's code."""
        if not self._reaches("get_wch", args):
            raise error("no input")
        return _curses_keys.next_character(self._owned)

    def getstr(self, /, *args: Any) -> bytes:
        """getstr([y, x,] [n]): a line that the user types, of at most n bytes."""
        if len(args) > 3:
            raise _count_error("getstr", "0 to 3")
        limit = _limit(args)
        return _curses_keys.next_line(self._owned, limit) if self._reaches("getstr", args[: len(args) & 2]) else b""

    def timeout(self, delay: int, /) -> None:
        """Sets the milliseconds that reading a key may wait. A negative number means for ever."""
        c.wtimeout(self._owned, delay)

    def insdelln(self, nlines: int, /) -> None:
        """Puts blank rows above the cursor's, or with a negative number removes rows."""
        c.winsdelln(self._owned, nlines)

    def scroll(self, lines: int = 1, /) -> None:
        """Moves the contents up, or with a negative number down."""
        _as("scroll", c.wscrl, self._owned, lines)

    def setscrreg(self, top: int, bottom: int, /) -> None:
        """Sets the rows that scroll."""
        c.wsetscrreg(self._owned, top, bottom)

    def resize(self, nlines: int, ncols: int, /) -> None:
        """Changes the size. New cells have the background."""
        rows, columns, (top, left) = to_place(nlines), to_place(ncols), self.getbegyx()
        fits = c.is_pad(self._owned) or max(top + rows, left + columns) <= FARTHEST_WINDOW
        c.wresize(self._owned, rows if fits else -1, columns)

    def is_linetouched(self, line: int, /) -> bool:
        """Whether the row has changed since the last refresh."""
        if not 0 <= (line := to_int(line)) <= c.getmaxy(self._owned):
            raise TypeError("is_linetouched: line number outside of boundaries")
        return line < c.getmaxy(self._owned) and c.is_linetouched(self._owned, line)

    def touchline(self, start: int, count: int, changed: bool = True, /) -> None:
        """Marks rows as changed, or as unchanged."""
        _as("touchline", c.wtouchln, self._owned, start, count, changed)

    def redrawln(self, beg: int, num: int, /) -> None:
        """Has the next refresh draw rows afresh, as the screen has been spoilt there."""
        first, count, (top, left) = max(to_place(beg), 0), to_place(num), self.getbegyx()
        _as("redrawln", c.wtouchln, self._owned, first, count, True)
        # The library would write beyond its copy of the screen.
        rows, columns = screen_size()
        if top + first < rows and left + c.getmaxx(self._owned) <= columns:
            c.wredrawln(self._owned, first, min(count, rows - top - first))

    def redrawwin(self) -> None:
        """Has the next refresh draw the whole window afresh."""
        self.redrawln(0, c.getmaxy(self._owned))

    def _show(self, name: str, args: tuple[Any, ...], of_window: Any, of_pad: Any) -> None:
        if len(args) not in (0, 6):
            raise _count_error(name, "0 to 6")
        if c.is_pad(self._owned) and not args:
            raise error(f"{name}() {'for' if name == 'refresh' else 'called for'} a pad requires 6 arguments")
        if args and not c.is_pad(self._owned):
            raise TypeError(f"{name}() takes no arguments (6 given)")
        (of_pad if args else of_window)(self._owned, *args)

    def refresh(self, /, *args: Any) -> None:
        """Draws the window. A pad takes its own top and left, then the screen's top, left, bottom and right."""
        self._show("refresh", args, c.wrefresh, c.prefresh)

    def noutrefresh(self, /, *args: Any) -> None:
        """As refresh, but the terminal is not written to until `doupdate`."""
        self._show("noutrefresh", args, c.wnoutrefresh, c.pnoutrefresh)

    def _inner(self, name: str, args: tuple[Any, ...], origin: tuple[int, int]) -> window:
        if len(args) not in (2, 4):
            raise _count_error(name, "2 to 4")
        rows, columns, top, left = (0, 0, *args)[-4:]
        extent = check_extent(rows, columns, to_int(top) - origin[0], to_int(left) - origin[1], limit=FARTHEST)
        return make(Owned(c.derwin(self._owned, *extent), c.delwin, self._owned), self._encoding)

    def derwin(self, /, *args: Any) -> window:
        """derwin([rows, columns,] y, x): a window onto part of this one, placed from this one's corner."""
        return self._inner("derwin", args, (0, 0))

    def subwin(self, /, *args: Any) -> window:
        """subwin([rows, columns,] y, x): a window onto part of this one, placed from the screen's corner."""
        return self._inner("subwin", args, (0, 0) if c.is_pad(self._owned) else self.getbegyx())

    subpad = subwin

    def _copy(self, name: str, target: Any, area: tuple[Any, ...]) -> None:
        if len(area) not in (0, 6):
            raise _count_error(name, "1 to 7")
        owned, places = owned_by(target, name), [to_place(number) for number in area]
        if not places:
            return getattr(c, name)(self._owned, owned)
        if min(places) < 0:
            raise error("copywin() returned ERR")
        return c.copywin(self._owned, owned, *places, name == "overlay")

    def overlay(self, destwin: window, /, *area: int) -> None:
        """Copies all but blanks where the windows overlap, or from a top and left to a top, left, bottom and right."""
        self._copy("overlay", destwin, area)

    def overwrite(self, destwin: window, /, *area: int) -> None:
        """As overlay, but blanks are copied too."""
        self._copy("overwrite", destwin, area)

    def putwin(self, file: Any, /) -> None:
        """Writes the window to a binary file, for `getwin`."""
        file.write(__import__("_curses_dumps").write(self._owned))


def line_character(letter: str) -> int:
    """What draws the line that has this letter on a VT100."""
    return _foreign.U32.load(c.find("acs_map") + 4 * ord(letter))


def screen_copy(name: str) -> Owned:
    """One of the library's own windows: `curscr` is what the terminal shows, and `newscr` what it will."""
    return Owned(_foreign.POINTER.load(c.find(name)), None)


def screen_size() -> tuple[int, int]:
    screen = screen_copy("curscr")
    return c.getmaxy(screen), c.getmaxx(screen)
