"""Drawing on a terminal, through the system's ncurses. Programs import `curses`."""

import _locale
import sys as _sys

import _curses_window as _windows
import _foreign
import _ncurses
import _records
from _curses_window import window as window  # noqa: PLC0414
from _ncurses import State as _State
from _ncurses import c as _c
from _ncurses import error as error  # noqa: PLC0414
from _ncurses import to_int as _to_int

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any
del TYPE_CHECKING

# The library asks the locale how characters are encoded.
_locale.setlocale(_locale.LC_CTYPE)

version = __version__ = b"2.2"
ncurses_version = _records.record("curses.ncurses_version", "major minor patch")(
    map(int, _c.curses_version().split()[1].split(b"."))
)
ERR, OK, KEY_MIN, KEY_MAX = -1, 0, 0o401, 0o777
A_NORMAL, A_CHARTEXT, A_COLOR, A_ATTRIBUTES = 0, 0xFF, 0xFF00, 0xFFFFFF00
COLOR_BLACK, COLOR_RED, COLOR_GREEN, COLOR_YELLOW, COLOR_BLUE, COLOR_MAGENTA, COLOR_CYAN, COLOR_WHITE = range(8)
BUTTON_CTRL, BUTTON_SHIFT, BUTTON_ALT, REPORT_MOUSE_POSITION = (1 << bit for bit in range(25, 29))
ALL_MOUSE_EVENTS = REPORT_MOUSE_POSITION - 1
_BUTTON_EVENTS = ("RELEASED", "PRESSED", "CLICKED", "DOUBLE_CLICKED", "TRIPLE_CLICKED")
globals().update({f"A_{name}": bit for name, bit in _ncurses.ATTRIBUTES.items()})
globals().update({f"BUTTON{bit // 5 + 1}_{_BUTTON_EVENTS[bit % 5]}": 1 << bit for bit in range(25)})
globals().update(
    {
        name.decode().replace("(", "").replace(")", ""): key
        for key in range(KEY_MIN, KEY_MAX)
        if (name := _c.keyname(key))
    }
)
globals().pop("name")

# Each name is followed by its letter in a VT100's set of lines. BSSB and the like say which arms a crossing has.
_LINE_CHARACTERS = """ULCORNER l LLCORNER m URCORNER k LRCORNER j LTEE t RTEE u BTEE v TTEE w HLINE q VLINE x PLUS n
S1 o S9 s DIAMOND ` CKBOARD a DEGREE f PLMINUS g BULLET ~ LARROW , RARROW + DARROW . UARROW - BOARD h LANTERN i BLOCK 0
S3 p S7 r LEQUAL y GEQUAL z PI { NEQUAL | STERLING }
BSSB l SSBB m BBSS k SBBS j SBSS u SSSB t SSBS v BSSS w BSBS q SBSB x SSSS n"""


def _variable(name: str) -> int:
    return _foreign.I32.load(_c.find(name))


def _publish(values: dict[str, int]) -> None:
    """Sets the constants that depend on the terminal, here and in `curses`."""
    globals().update(values)
    if (package := _sys.modules.get("curses")) is not None:
        vars(package).update(values)


def _plain(function: Any, doc: str) -> Any:
    def call() -> Any:
        _ncurses.need_screen()
        return function()

    call.__doc__ = doc
    return call


def _single(function: Any, doc: str) -> Any:
    def call(value: Any, /) -> Any:
        _ncurses.need_screen()
        return function(value)

    call.__doc__ = doc
    return call


def _set_mode(name: str) -> None:
    _ncurses.need_screen()
    getattr(_c, name)()
    if name.endswith("echo"):
        _State.echoes = name == "echo"
    elif name.endswith(("raw", "cbreak")):
        _State.mode, _State.half_delay = name, 0


def _modes(name: str, doc: str) -> tuple[Any, Any]:
    def turn_on(flag: object = True, /) -> None:
        _set_mode(name if flag else f"no{name}")

    turn_on.__doc__ = f"Starts, or with a false flag ends, the mode in which {doc}."
    return turn_on, _plain(lambda: _set_mode(f"no{name}"), f"Ends the mode in which {doc}.")


cbreak, nocbreak = _modes("cbreak", "keys arrive at once, and Ctrl-C interrupts")
raw, noraw = _modes("raw", "keys arrive at once, and Ctrl-C is one of them")
echo, noecho = _modes("echo", "typed characters are shown")
nl, nonl = _modes("nl", "Return is read as a line feed")
qiflush, noqiflush = _modes("qiflush", "an interrupt discards waiting input and output")
baudrate = _plain(_c.baudrate, "The terminal's speed in bits a second.")
beep = _plain(_c.beep, "Sounds the bell.")
flash = _plain(_c.flash, "Flashes the screen.")
can_change_color = _plain(_c.can_change_color, "Whether `init_color` works on this terminal.")
def_prog_mode = _plain(_c.def_prog_mode, "Saves the terminal's modes as the program's.")
def_shell_mode = _plain(_c.def_shell_mode, "Saves the terminal's modes as the shell's.")
reset_prog_mode = _plain(_c.reset_prog_mode, "Gives the terminal the program's modes.")
reset_shell_mode = _plain(_c.reset_shell_mode, "Gives the terminal the shell's modes.")
savetty = _plain(_c.savetty, "Saves the terminal's modes for `resetty`.")
resetty = _plain(_c.resetty, "Gives the terminal the modes that `savetty` saved.")
doupdate = _plain(_c.doupdate, "Draws what `noutrefresh` has prepared.")
endwin = _plain(_c.endwin, "Gives the terminal back, until the next refresh.")
isendwin = _plain(_c.isendwin, "Whether `endwin` has been called since the last refresh.")
flushinp = _plain(_c.flushinp, "Discards the keys that have not been read.")
has_colors = _plain(_c.has_colors, "Whether the terminal has colours.")
has_ic = _plain(_c.has_ic, "Whether the terminal can insert and delete characters.")
has_il = _plain(_c.has_il, "Whether the terminal can insert and delete rows.")
longname = _plain(_c.longname, "The terminal's description.")
termname = _plain(_c.termname, "The terminal's name.")
termattrs = _plain(_c.termattrs, "The attributes that the terminal can show.")
erasechar = _plain(lambda: bytes([_c.erasechar() & 0xFF]), "The key that erases a character.")
killchar = _plain(lambda: bytes([_c.killchar() & 0xFF]), "The key that erases a line.")
has_key = _single(lambda key: bool(_c.has_key(key)), "Whether the terminal has the key with this code.")
intrflush = _single(lambda flag: _c.intrflush(0, flag), "Sets whether an interrupt discards waiting output.")
meta = _single(lambda flag: _c.meta(0, flag), "Sets whether input has 8 bits a character.")
typeahead = _single(_c.typeahead, "Sets the descriptor whose input puts off drawing. -1 means none.")
delay_output = _single(_c.delay_output, "Pauses the output for some milliseconds.")
ungetch = _single(lambda key: _c.ungetch(_to_int(_ncurses.to_character(key))), "Makes this the next key read.")
unctrl = _single(lambda key: _c.unctrl(_ncurses.to_character(key)), "A character in a printable form, such as ^C.")


def _name(text: object, function: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"{function}() argument must be str, not {type(text).__name__}")
    if 0 in (data := str.encode(text)):
        raise ValueError("embedded null character")
    return data


def _string(data: Any) -> bytes:
    if not isinstance(data, bytes):
        raise TypeError(f"a bytes-like object is required, not {type(data).__name__!r}")
    if 0 in (data := bytes.__bytes__(data)):
        raise ValueError("embedded null byte")
    return data


def setupterm(term: str | None = None, fd: int = -1) -> None:
    """Loads a terminal's description, by default that of $TERM. Only the first call has an effect."""
    name, status = None if term is None else _name(term, "setupterm"), _ncurses.room(4)
    if _to_int(fd) == -1:
        if getattr(_sys, "stdout", None) is None:
            raise error("lost sys.stdout")
        fd = _sys.stdout.fileno()
    if not _State.has_terminal and _c.setupterm(name, fd, status) == ERR:
        reasons = {0: "could not find terminal", -1: "could not find terminfo database"}
        raise error(f"setupterm: {reasons.get(_ncurses.read_ints(status, 1)[0], 'unknown error')}")
    _State.has_terminal = True


def initscr() -> window:
    """Takes over the terminal, and gives the window that covers it."""
    with _ncurses.lock:
        if _State.has_screen:
            _c.wrefresh(_windows.screen_copy("stdscr"))
        # The library's own `initscr` ends the process if it fails.
        elif _c.newterm(None, *[_foreign.POINTER.load(_c.find(name)) for name in ("stdout", "stdin")]):
            _State.has_terminal = _State.has_screen = True
            _ncurses.unchecked(_c.def_prog_mode)
        else:
            raise error("initscr: could not open the terminal")
    words = _LINE_CHARACTERS.split()
    _publish({f"ACS_{name}": _windows.line_character(key) for name, key in zip(words[::2], words[1::2])})
    update_lines_cols()
    return _windows.make(_windows.screen_copy("stdscr"))


def update_lines_cols() -> None:
    """Sets LINES and COLS to the size of the screen."""
    _publish({name: _variable(name) for name in ("LINES", "COLS")})


def filter() -> None:
    """Before `initscr`, confines the screen to one row."""
    _c.filter()


def use_env(flag: object, /) -> None:
    """Before `initscr`, sets whether $LINES and $COLUMNS count."""
    _c.use_env(flag)


def newwin(*args: int) -> window:
    """newwin(rows, columns[, y, x]): a new window. A size of zero reaches the edge of the screen."""
    if len(args) not in (2, 4):
        raise TypeError("_curses.newwin requires 2 to 4 arguments")
    _ncurses.need_screen()
    return _windows.make(_ncurses.Owned(_c.newwin(*_windows.check_extent(*(*args, 0, 0)[:4])), _c.delwin))


def newpad(nlines: int, ncols: int, /) -> window:
    """A window that has no place on the screen, and may be larger."""
    _ncurses.need_screen()
    size = _windows.check_extent(nlines, ncols, 0, 0, limit=_ncurses.FARTHEST)[:2]
    return _windows.make(_ncurses.Owned(_c.newpad(*size), _c.delwin))


def getwin(file: Any, /) -> window:
    """The window that `putwin` wrote to a binary file."""
    _ncurses.need_screen()
    if not isinstance(data := file.read(), bytes):
        raise TypeError(f"f.read() returned {type(data).__name__} instead of bytes")
    return _windows.make(__import__("_curses_dumps").read(data))


def _resize(function: Any, *size: int) -> None:
    _ncurses.need_screen()
    size = tuple(map(_to_int, size))
    if max(map(abs, size)) > _ncurses.FARTHEST:
        raise OverflowError("signed short integer is greater than maximum")
    if max(size) > _ncurses.LARGEST_SCREEN:
        raise error(f"a screen may have at most {_ncurses.LARGEST_SCREEN} rows and columns")
    function(*size)
    update_lines_cols()


def resizeterm(nlines: int, ncols: int, /) -> None:
    """Fits the windows to a new size of screen, and has KEY_RESIZE read."""
    _resize(_c.resizeterm, nlines, ncols)


def resize_term(nlines: int, ncols: int, /) -> None:
    """Fits the windows to a new size of screen."""
    _resize(_c.resize_term, nlines, ncols)


def is_term_resized(nlines: int, ncols: int, /) -> bool:
    """Whether the screen has another size than this."""
    _ncurses.need_screen()
    return _c.is_term_resized(nlines, ncols)


def getsyx() -> tuple[int, int]:
    """Where the next update will leave the cursor, or (-1, -1) if that may be anywhere."""
    _ncurses.need_screen()
    screen = _windows.screen_copy("newscr")
    return (-1, -1) if _c.is_leaveok(screen.address) else (_c.getcury(screen), _c.getcurx(screen))


def setsyx(y: int, x: int, /) -> None:
    """Sets where the next update leaves the cursor. -1, -1 means anywhere."""
    _ncurses.need_screen()
    screen = _windows.screen_copy("newscr")
    _c.leaveok(screen, _to_int(y) == _to_int(x) == -1)
    _ncurses.unchecked(_c.wmove, screen, y, x)


def curs_set(visibility: int, /) -> int:
    """Hides the cursor with 0, shows it with 1 or stresses it with 2, and gives the previous setting."""
    _ncurses.need_screen()
    if (previous := _c.curs_set(visibility)) == ERR:
        raise error("curs_set() returned ERR")
    return previous


def halfdelay(tenths: int, /) -> None:
    """As `cbreak`, and reading a key gives up after this many tenths of a second."""
    if not 0 <= (tenths := _to_int(tenths)) <= 0xFF:
        raise OverflowError(f"unsigned byte integer is {'less than minimum' if tenths < 0 else 'greater than maximum'}")
    _ncurses.need_screen()
    if tenths == 0:
        raise error("halfdelay() returned ERR")
    _ncurses.unchecked(_c.cbreak)
    _State.mode, _State.half_delay = "cbreak", 100 * tenths


def napms(ms: int, /) -> int:
    """Sleeps for some milliseconds."""
    _ncurses.need_screen()
    __import__("time").sleep(max(_to_int(ms), 0) / 1000)
    return OK


def get_escdelay() -> int:
    """The milliseconds after which a lone escape is taken for a key."""
    return _c.get_escdelay()


def set_escdelay(ms: int, /) -> None:
    """Sets the milliseconds after which a lone escape is taken for a key."""
    if _to_int(ms) <= 0:
        raise ValueError("ms must be > 0")
    _c.set_escdelay(ms)


def get_tabsize() -> int:
    """The columns between tab stops."""
    return _variable("TABSIZE")


def set_tabsize(size: int, /) -> None:
    """Sets the columns between tab stops."""
    if (size := _ncurses.to_place(size)) <= 0:
        raise ValueError("size must be > 0")
    _c.set_tabsize(size)


def keyname(key: int, /) -> bytes:
    """The name of the key with this code."""
    _ncurses.need_screen()
    if (key := _to_int(key)) < 0:
        raise ValueError("invalid key number")
    return _c.keyname(key) or b""


def unget_wch(ch: str | int, /) -> None:
    """Makes this the next character that `get_wch` reads."""
    _ncurses.need_screen()
    if not isinstance(ch, int) and not (isinstance(ch, str) and len(ch) == 1):
        raise TypeError(f"expect int or str of length 1, got {type(ch).__name__}")
    _c.unget_wch(ord(ch) if isinstance(ch, str) else ch)


def mousemask(newmask: int, /) -> tuple[int, int]:
    """Sets which events of the mouse are reported. Gives those that can be, and the previous mask."""
    _ncurses.need_screen()
    previous = _ncurses.room(4)
    return _c.mousemask(newmask, previous), _foreign.U32.load(previous._b_address_)


def mouseinterval(interval: int, /) -> int:
    """Sets the most milliseconds that a click may take, and gives the previous setting."""
    _ncurses.need_screen()
    return _c.mouseinterval(interval)


def getmouse() -> tuple[int, ...]:
    """After KEY_MOUSE: the event's device, x, y, z and buttons."""
    _ncurses.need_screen()
    _c.getmouse(event := _ncurses.room(20))
    return _foreign.I16.load(event._b_address_), *_ncurses.read_ints(event, 5)[1:]


def ungetmouse(id: int, x: int, y: int, z: int, bstate: int, /) -> None:
    """Makes this the next event of the mouse, and KEY_MOUSE the next key."""
    _ncurses.need_screen()
    event = _ncurses.room(20)
    for at, number in enumerate([*map(_to_int, (id, x, y, z)), _ncurses.to_bits(bstate)]):
        _foreign.U32.store(event._b_address_ + 4 * at, number)
    _c.ungetmouse(event)


def start_color() -> None:
    """Allows colours, and sets COLORS and COLOR_PAIRS."""
    _ncurses.need_screen()
    _c.start_color()
    _State.has_colors = True
    _publish({name: _variable(name) for name in ("COLORS", "COLOR_PAIRS")})


def has_extended_color_support() -> bool:
    """Whether there may be more than 32,767 pairs of colours."""
    return True


def _color(number: int, allows_default: bool = False) -> int:
    if (number := range(number).stop) >= (count := _variable("COLORS")):
        raise ValueError(f"Color number is greater than COLORS-1 ({count - 1}).")
    if number < 0 and not allows_default:
        raise ValueError("Color number is less than 0.")
    return max(number, -1)


def _pair(number: int) -> int:
    if (number := range(number).stop) < 0:
        raise ValueError("Color pair number is less than 0.")
    if number >= 1 << 31:
        raise ValueError(f"Color pair number is greater than maximum ({(1 << 31) - 1}).")
    return number


def _with_pair(name: str, pair: int, *args: Any) -> None:
    _ncurses.need_colors()
    try:
        getattr(_c, name)(pair, *args)
    except error:
        if pair >= (count := _variable("COLOR_PAIRS")):
            raise ValueError(f"Color pair number is greater than COLOR_PAIRS-1 ({count - 1}).") from None
        raise


def init_pair(pair_number: int, fg: int, bg: int, /) -> None:
    """Sets the two colours of a pair."""
    _with_pair("init_extended_pair", _pair(pair_number), _color(fg, True), _color(bg, True))


def pair_content(pair_number: int, /) -> tuple[int, ...]:
    """The two colours of a pair."""
    _with_pair("extended_pair_content", _pair(pair_number), *(found := [_ncurses.room(4) for _ in range(2)]))
    return tuple([_ncurses.read_ints(each, 1)[0] for each in found])


def init_color(color_number: int, r: int, g: int, b: int, /) -> None:
    """Sets a colour's red, green and blue, each from 0 to 1000."""
    number, parts = _color(color_number), [range(part).stop for part in (r, g, b)]
    if min(parts) < 0 or max(parts) > 1000:
        raise ValueError(f"Color component is {'less than 0' if min(parts) < 0 else 'greater than 1000'}")
    _ncurses.need_colors()
    _c.init_extended_color(number, *parts)


def color_content(color_number: int, /) -> tuple[int, ...]:
    """A colour's red, green and blue, each from 0 to 1000."""
    number, found = _color(color_number), [_ncurses.room(4) for _ in range(3)]
    _ncurses.need_colors()
    _c.extended_color_content(number, *found)
    return tuple([_ncurses.read_ints(each, 1)[0] for each in found])


def color_pair(pair_number: int, /) -> int:
    """The attribute that gives text a pair's colours."""
    _ncurses.need_colors()
    return _to_int(pair_number) << 8 & A_COLOR


def pair_number(attr: int, /) -> int:
    """The pair of colours in some attributes."""
    _ncurses.need_colors()
    return (_ncurses.to_bits(attr) & A_COLOR) >> 8


def use_default_colors() -> None:
    """Lets the colour -1 stand for the terminal's own."""
    _ncurses.need_colors()
    _c.use_default_colors()


def assume_default_colors(fg: int, bg: int, /) -> None:
    """Sets the colours of pair 0, and lets -1 stand for them."""
    colors = _color(fg, True), _color(bg, True)
    _ncurses.need_colors()
    _c.assume_default_colors(*colors)


def tigetflag(capname: str, /) -> int:
    """Whether the terminal has a capability, or -1 if that is not a flag."""
    _ncurses.need_terminal()
    return _c.tigetflag(_name(capname, "tigetflag"))


def tigetnum(capname: str, /) -> int:
    """A number in the terminal's description: -1 if it is absent, and -2 if it is not a number."""
    _ncurses.need_terminal()
    return _c.tigetnum(_name(capname, "tigetnum"))


def tigetstr(capname: str, /) -> bytes | None:
    """A string in the terminal's description, or None."""
    _ncurses.need_terminal()
    address = _c.tigetstr(_name(capname, "tigetstr"))
    return None if address in (0, (1 << 64) - 1) else _foreign.read_string(address)


def tparm(str: bytes, /, *numbers: int) -> bytes:
    """Fills up to nine numbers into a string of the terminal's description."""
    template = _string(str)
    if len(numbers) > 9:
        raise TypeError(f"tparm() takes at most 10 arguments ({len(numbers) + 1} given)")
    _ncurses.need_terminal()
    # For these two conversions the library would take a number for an address.
    conversions = [part.lstrip(b":-+# .0123456789")[:1] for part in template.replace(b"%%", b"").split(b"%")[1:]]
    if b"s" in conversions or b"l" in conversions:
        raise error("tparm() cannot fill in a string")
    if (filled := _c.tparm(template, *(*numbers, *[0] * 9)[:9])) is None:
        raise error("tparm() returned NULL")
    return filled


def putp(string: bytes, /) -> None:
    """Writes a string of the terminal's description to the standard output."""
    data = _string(string)
    _ncurses.need_terminal()
    _c.putp(data)
    _c.fflush(0)
