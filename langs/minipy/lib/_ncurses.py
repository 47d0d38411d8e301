"""The system's ncurses, with each argument checked on its way in.

The library is not safe for threads, so every call holds `lock`. Other threads run only during the calls that write to
the terminal or wait.
"""

import _locale
import _thread

import _foreign
from _buffers import index
from _foreign import I16, I32, I64, POINTER, U8, U32, Argument, Plan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ERR = -1
# The library keeps positions in 16 bits, and adds them without checking.
FARTHEST = 0x7FFF
# A change of the screen's size moves windows and stretches them. These limits leave room for that.
LARGEST_SCREEN, FARTHEST_WINDOW = 0x0FFF, 0x5FFF
# Offsets in a `WINDOW`.
_ROW, _COLUMN, _LAST_ROW, _LAST_COLUMN, _LEFT, _FLAGS = 0, 2, 4, 6, 10, 12
_SCROLL_TOP, _SCROLL_END, _ROWS_DOWN = 48, 50, 84
_BOUNDED_FIELDS = ((_ROW, _LAST_ROW), (_COLUMN, _LAST_COLUMN), (_SCROLL_TOP, _LAST_ROW), (_SCROLL_END, _LAST_ROW))
IS_PAD = 0x10
_MOST_IN_A_CELL = 5
_RTLD_NOW = 2
_NAMES = """STANDOUT UNDERLINE REVERSE BLINK DIM BOLD ALTCHARSET INVIS PROTECT
HORIZONTAL LEFT LOW RIGHT TOP VERTICAL ITALIC"""
ATTRIBUTES = {name: 1 << bit for bit, name in enumerate(_NAMES.split(), 16)}

lock = _thread.RLock()


class error(Exception):
    """A curses function has failed."""

    __module__ = "_curses"


class Memory(_foreign.Data):  # type: ignore[misc]
    __slots__ = ()


class Function(_foreign.Data):  # type: ignore[misc]
    """It passes its arguments on as they are."""

    __slots__ = ()
    __call__ = _foreign.Data._b_call_


def room(size: int) -> Any:
    return _foreign.allocate(Memory, size, 8)


def read_ints(memory: Any, count: int) -> tuple[int, ...]:
    return tuple([I32.load(memory._b_address_ + 4 * at) for at in range(count)])


def _within(number: Any, low: int, high: int) -> int:
    if not low <= (number := number if type(number) is int else index(number)) <= high:
        side = "less than minimum" if number < low else "greater than maximum"
        raise OverflowError(f"signed integer is {side}")
    return number


def to_int(number: Any) -> int:
    return _within(number, -(1 << 31), (1 << 31) - 1)


def to_place(number: Any) -> int:
    """A position or a count. Those beyond any window's size all have the same effect."""
    if type(number) is int and -FARTHEST <= number <= FARTHEST:
        return number
    return max(-FARTHEST, min(to_int(number), FARTHEST))


def to_bits(number: Any) -> int:
    return _within(number, -(1 << 63), (1 << 63) - 1) & 0xFFFFFFFF


def to_attributes(number: Any) -> int:
    """In a cell's attributes, the library takes the low byte to mark the right half of a wide character."""
    return to_bits(number) & ~0xFF


def to_character(character: Any, encoding: str = "") -> int:
    """A character of one byte, with any attributes."""
    if isinstance(character, int):
        if not 0 <= (code := index(character)) <= 0xFFFFFFFF:
            raise OverflowError("int doesn't fit in long" if abs(code) >> 63 else "byte doesn't fit in chtype")
        return code
    if not isinstance(character, (str, bytes)):
        raise TypeError(f"expect int or bytes or str of length 1, got {type(character).__name__}")
    if len(character) != 1:
        kind = "str" if isinstance(character, str) else "bytes"
        raise TypeError(f"expect int or bytes or str of length 1, got a {kind} of length {len(character)}")
    if isinstance(character, str) and ord(character) > 0x7F:
        character = str.encode(character, encoding or _locale.getencoding())
        if len(character) != 1:
            raise OverflowError("byte doesn't fit in chtype")
    return ord(character)


def to_string(data: Any) -> Any:
    return 0 if data is None else Argument(POINTER, _foreign.terminated(data), data)


def to_address(thing: Any) -> Any:
    return Argument(POINTER, thing._b_address_, thing) if type(thing) is Memory else thing


class Owned:
    """A structure of the library's. It keeps what it stands on, and is freed before that is."""

    __slots__ = ("address", "base", "free")

    def __init__(self, address: int, free: Any, base: Owned | None = None) -> None:
        self.address, self.free, self.base = address, free, base

    def __del__(self) -> None:
        with lock:
            address, self.address = self.address, 0
            if address and self.free is not None:
                self.free(address)


def _to_owned(owned: Owned) -> Any:
    if not owned.address:
        raise error("the window or panel has been deleted")
    return Argument(POINTER, owned.address, owned)


def to_window(owned: Owned) -> Any:
    """Mends the two states of a window in which the library would go outside its memory."""
    argument, address = _to_owned(owned), owned.address
    # When it shrinks a window with its parent, it leaves the cursor and the rows that scroll outside.
    if owned.base is not None:
        for field, limit in _BOUNDED_FIELDS:
            I16.store(address + field, min(I16.load(address + field), I16.load(address + limit)))
    # It draws a row from its first change, even if that is beyond the right edge of the screen.
    room_across = I16.load(POINTER.load(_NEXT_SCREEN) + _LAST_COLUMN) - I16.load(address + _LEFT)
    if not I16.load(address + _FLAGS) & IS_PAD:
        I16.store(address + _ROWS_DOWN, 0 if room_across >= 0 else LARGEST_SCREEN + 1)
        if 0 <= room_across < I16.load(address + _LAST_COLUMN):
            c.bare.touchwin(address)
    return argument


_PARAMETERS: dict[str, tuple[Any, Any]] = {
    "i": (to_int, I32),
    "y": (to_place, I32),
    "b": (lambda flag: 1 if flag else 0, I32),
    "u": (to_bits, U32),
    "a": (to_attributes, U32),
    "l": (to_int, I64),
    "s": (to_string, POINTER),
    "p": (to_address, POINTER),
    "o": (to_window, POINTER),
    "n": (_to_owned, POINTER),
}
_RESULTS: dict[str, tuple[Any, Any]] = {
    "e": (I32, None),
    "i": (I32, None),
    "u": (U32, None),
    "b": (U8, bool),
    "p": (POINTER, None),
    "s": (POINTER, lambda address: _foreign.read_string(address) if address else None),
    "v": (None, None),
}


def _itself(value: Any) -> Any:
    return value


def function_at(address: int, result: str, parameters: str, waits: bool) -> Any:
    function = _foreign.allocate(Function, 8, 8)
    POINTER.store(function._b_address_, address)
    declared = tuple([(_itself, _PARAMETERS[kind][1]) for kind in parameters])
    layout, finish = _RESULTS[result]
    function._b_call_by_(Plan(declared, (_itself, I32), layout, None, finish, False, not waits))
    return function


def _guarded(function: Any, name: str, result: str, parameters: str) -> Any:
    converters = tuple([_PARAMETERS[kind][0] for kind in parameters])

    def call(*args: Any) -> Any:
        with lock:
            outcome = function(*[convert(argument) for convert, argument in zip(converters, args, strict=True)])
        if result != "e":
            return outcome
        if outcome == ERR:
            raise error(f"{name}() returned ERR")
        return None

    return call


class _Bare:
    """The same functions, for the hottest callers. Those hold `lock`, and check arguments and results themselves."""


class Library:
    """Declares functions from lines of the form `PARAMETERS RESULT NAME...`, in the letters of the two tables above.

    The result `e` is a status, of which a bad one is raised. A name that ends in `*` lets other threads run.
    """

    def __init__(self, file: str, declarations: str) -> None:
        self.bare = _Bare()
        try:
            self.handle = _foreign.open(file.encode(), _RTLD_NOW)
            for line in declarations.strip().split("\n"):
                parameters, result, *names = line.split()
                for marked in names:
                    name = marked.rstrip("*")
                    function = function_at(self.find(name), result, parameters.strip("-"), name != marked)
                    setattr(self.bare, name, function)
                    setattr(self, name, _guarded(function, name, result, parameters.strip("-")))
        except OSError as reason:
            raise ImportError(f"curses needs the system's {file}: {reason}", name="_curses") from None

    def find(self, name: str) -> int:
        return _foreign.symbol(self.handle, name.encode())


c: Any = Library(
    "libncursesw.so.6",
    """
    - e beep* flash* cbreak nocbreak echo noecho raw noraw nl nonl def_prog_mode def_shell_mode reset_prog_mode*
    - e reset_shell_mode* savetty resetty doupdate* endwin* start_color* use_default_colors flushinp
    - i baudrate get_escdelay
    - u termattrs erasechar killchar
    - b can_change_color has_colors has_ic has_il isendwin
    - s longname termname curses_version
    - v filter qiflush noqiflush
    b v use_env
    i e delay_output* typeahead ungetch unget_wch set_escdelay set_tabsize
    i i wcwidth curs_set* mouseinterval has_key
    i s keyname
    u s unctrl
    s i tigetflag tigetnum
    s p tigetstr
    s e putp*
    p e getmouse ungetmouse
    p i touchwin delwin fflush* fclose
    p b is_leaveok
    p v free
    pb e intrflush meta
    up u mousemask
    ii e assume_default_colors
    yy e resizeterm* resize_term
    yy b is_term_resized
    yy p newpad
    pp p open_memstream
    yyyy p newwin
    sip i setupterm
    spp p newterm*
    iii e init_extended_pair
    iiii e init_extended_color
    ipp e extended_pair_content
    ippp e extended_color_content
    slllllllll s tparm
    psaip e setcchar
    o e wclear werase wclrtobot wclrtoeol wdelch wrefresh* wnoutrefresh
    o i getcury getcurx getbegy getbegx getmaxy getmaxx getpary getparx wgetdelay wgetch*
    o u getattrs getbkgd winch
    o b is_wintouched is_pad
    o v wcursyncup wsyncup wsyncdown
    ob e clearok idlok keypad leaveok nodelay notimeout scrollok syncok
    ob v idcok immedok
    oi v wtimeout
    oy e winsdelln wscrl
    oy b is_linetouched
    ou e waddch winsch wechochar* pechochar* wbkgd
    ou v wbkgdset
    oa e wattron wattroff
    oa v wattrset
    op e wadd_wch putwin
    op i wget_wch*
    oo e overlay overwrite
    oyy e wmove mvwin mvderwin wresize wsetscrreg wredrawln
    oyy b wenclose
    ouy e whline wvline
    osi e waddnstr waddnwstr winsnstr wins_nwstr
    opi i winnstr
    oyyb e wtouchln
    oyaip e wchgat
    oyyyy p derwin subpad
    oyyyyyy e prefresh* pnoutrefresh
    ooyyyyyyb e copywin
    ouuuuuuuu e wborder
    """,
)
_NEXT_SCREEN = c.find("newscr")


class State:
    has_terminal = has_screen = has_colors = False
    # The library does not tell these. `mode` is the name of the function that set how keys arrive.
    mode, echoes, half_delay = "cbreak", True, 0


def need_terminal() -> None:
    if not State.has_terminal:
        raise error("must call setupterm() first")


def need_screen() -> None:
    if not State.has_screen:
        raise error("must call initscr() first")


def need_colors() -> None:
    need_screen()
    if not State.has_colors:
        raise error("must call start_color() first")


def unchecked(function: Any, *args: Any) -> bool:
    """Makes a call whose failure is no error, and tells whether it succeeded."""
    try:
        function(*args)
    except error:
        return False
    return True


def wide(text: str) -> bytes:
    """The text as `wchar_t`s, with their ending."""
    return str.encode(text, "utf-32-le", "surrogatepass") + b"\0\0\0\0"


def cell(text: str, attributes: int, pair: int) -> Any:
    """A `cchar_t`. Its characters are put together in the memory after it."""
    made = room(64)
    characters = made._b_address_ + 32
    for at, character in enumerate(text[:_MOST_IN_A_CELL]):
        U32.store(characters + 4 * at, ord(character))
    c.bare.setcchar(to_address(made), characters, to_attributes(attributes), pair & FARTHEST, 0)
    return made
