"""A box in which the user edits text, with the keys of Emacs."""

import curses
import curses.ascii

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_BLANK = ord(" ")


def rectangle(win: Any, uly: int, ulx: int, lry: int, lrx: int) -> None:
    """Draws the outline that has these upper left and lower right corners."""
    for x in (ulx, lrx):
        win.vline(uly + 1, x, curses.ACS_VLINE, lry - uly - 1)
    for y in (uly, lry):
        win.hline(y, ulx + 1, curses.ACS_HLINE, lrx - ulx - 1)
    for y, x, corner in ((uly, ulx, "UL"), (uly, lrx, "UR"), (lry, lrx, "LR"), (lry, ulx, "LL")):
        win.addch(y, x, getattr(curses, f"ACS_{corner}CORNER"))


class Textbox:
    """Edits the text in a window.

    With Ctrl: A and E go to the ends of the row; B, F, P and N move by one; D and H delete a character; K deletes the
    rest of the row, or an empty row; O opens a row; L draws again; J starts a row, or ends the editing if the window
    has only one; G ends it. The arrows and Backspace work too.

    While `stripspaces` is true, the blanks that end a row are skipped by the cursor and left out by `gather`.
    """

    def __init__(self, win: Any, insert_mode: bool = False) -> None:
        self.win, self.insert_mode, self.stripspaces = win, insert_mode, 1
        self.lastcmd: int | None = None
        self._update_max_yx()
        win.keypad(True)

    def _update_max_yx(self) -> None:
        self.maxy, self.maxx = (size - 1 for size in self.win.getmaxyx())

    def _row(self, y: int) -> list[int]:
        """Its characters, with their attributes. The cursor stays where it is."""
        cursor = self.win.getyx()
        row = [self.win.inch(y, x) for x in range(self.maxx + 1)]
        self.win.move(*cursor)
        return row

    def _text(self, y: int) -> str:
        return "".join([chr(cell & 0x7F) for cell in self._row(y)])

    def _end_of_line(self, y: int) -> int:
        """The column after the row's text, if there is room."""
        return min(len(self._text(y).rstrip(" ")), self.maxx)

    def _put(self, cell: int) -> None:
        # From the last cell, `addch` would fail or scroll.
        (self.win.insch if self.win.getyx() == (self.maxy, self.maxx) else self.win.addch)(cell)

    def _insert_printable_char(self, ch: Any) -> None:
        """When inserting, the text moves along, up to any character with an attribute."""
        self._update_max_yx()
        y, x = self.win.getyx()
        pushed = self._row(y)[x:] + [cell for row in range(y + 1, self.maxy + 1) for cell in self._row(row)]
        self._put(ch)
        cursor = self.win.getyx()
        for cell in pushed[:-1] if self.insert_mode else ():
            if not curses.ascii.isprint(cell):
                break
            self._put(cell)
        self.win.move(*cursor)

    def _go_back(self, y: int, x: int) -> None:
        if x:
            self.win.move(y, x - 1)
        elif y:
            self.win.move(y - 1, self._end_of_line(y - 1) if self.stripspaces else self.maxx)

    def _go_to_row(self, y: int, x: int) -> None:
        """As in CPython, the cursor lands on the row's last character, or after it if it was further right."""
        if 0 <= y <= self.maxy:
            end = self._end_of_line(y)
            self.win.move(y, end if x > end else max(len(self._text(y).rstrip(" ")) - 1, 0))

    def do_command(self, ch: Any) -> int:
        """Acts on one key. Gives 0 if that ends the editing, and otherwise 1."""
        self._update_max_yx()
        win, self.lastcmd = self.win, ch
        y, x = win.getyx()
        if curses.ascii.isprint(ch):
            self._insert_printable_char(ch)
            return 1
        keys = {curses.KEY_LEFT: "B", curses.KEY_RIGHT: "F", curses.KEY_UP: "P", curses.KEY_DOWN: "N"}
        keys |= {curses.KEY_BACKSPACE: "H", curses.ascii.DEL: "H"}
        match chr(ch + 0x40) if ch in range(_BLANK) else keys.get(ch):
            case "G":
                return 0
            case "J" if self.maxy == 0:
                return 0
            case "A":
                win.move(y, 0)
            case "E":
                win.move(y, self._end_of_line(y) if self.stripspaces else self.maxx)
            case "B":
                self._go_back(y, x)
            case "H":
                self._go_back(y, x)
                win.delch()
            case "D":
                win.delch()
            case "F" if x < self.maxx:
                win.move(y, x + 1)
            case "F" | "J" if y < self.maxy:
                win.move(y + 1, 0)
            case "N":
                self._go_to_row(y + 1, x)
            case "P":
                self._go_to_row(y - 1, x)
            case "K" if x == 0 == self._end_of_line(y):
                win.deleteln()
            case "K":
                win.clrtoeol()
            case "O":
                win.insertln()
            case "L":
                win.refresh()
        return 1

    def gather(self) -> str:
        """The text in the window."""
        self._update_max_yx()
        rows = []
        for y in range(self.maxy + 1):
            text, end = self._text(y), self._end_of_line(y)
            if end or not self.stripspaces:
                rows.append(text[: end + 1] if self.stripspaces else text)
        return "".join([row + "\n" * (self.maxy > 0) for row in rows])

    def edit(self, validate: Any = None) -> str:
        """Lets the user edit, and gives the text. `validate` may turn each key into another, or into 0 to skip it."""
        while True:
            key = self.win.getch()
            if key := validate(key) if validate else key:
                if not self.do_command(key):
                    return self.gather()
                self.win.refresh()
