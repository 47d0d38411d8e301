"""`curses` on a pseudo-terminal."""

import curses
import curses.ascii
import curses.panel
import curses.textpad
import io
import threading

from _session import Session, report, serve


def rows(window):
    return [window.instr(y, 0).decode() for y in range(window.getmaxyx()[0])]


def attempt(function, *args):
    try:
        report(function(*args))
    except (curses.error, curses.panel.error, TypeError, ValueError, OverflowError) as error:
        report(type(error).__name__, str(error))


def on_screen(function):
    def run():
        curses.wrapper(function)

    run.__name__ = function.__name__
    return run


def too_soon():
    attempt(curses.newwin, 1, 1)
    attempt(curses.tigetnum, "cols")
    try:
        curses.setupterm("no such terminal")
    except curses.error as error:
        report(str(error).startswith("setupterm: could not find"))
    curses.setupterm()
    report(curses.tigetnum("colors"), curses.tigetstr("cols"), curses.tparm(curses.tigetstr("cup"), 3, 4))
    report(curses.KEY_F1, curses.A_BOLD, curses.BUTTON3_CLICKED, curses.ascii.unctrl(0x81), curses.ascii.controlnames[27])


@on_screen
def drawing(screen):
    report(curses.LINES, curses.COLS, curses.COLORS, screen.encoding)
    window = curses.newwin(4, 10, 2, 3)
    window.border(*"||--++++")
    curses.init_pair(1, curses.COLOR_RED, curses.COLOR_BLUE)
    window.addstr(1, 1, "héllo", curses.color_pair(1) | curses.A_BOLD)
    window.derwin(1, 6, 2, 2).addnstr("inner text", 5)
    window.insch(1, 1, ">")
    report(rows(window), window.inch(1, 2), curses.pair_content(1), window.getyx())
    window.refresh()
    file = io.BytesIO()
    window.putwin(file)
    copy = curses.getwin(io.BytesIO(file.getvalue()))
    report(rows(copy) == rows(window), copy.getbegyx(), copy.inch(1, 2))
    pad = curses.newpad(100, 100)
    pad.addstr(50, 50, "from the pad")
    pad.refresh(50, 50, 10, 0, 10, 20)
    for call in [
        (window.addstr, 9, 9, "x"),
        (window.addstr, 3, 8, "too long"),
        (window.addch, "ab"),
        (window.addstr, "a\0"),
        (window.move, 2**31 - 1, 0),
        (window.derwin, 9, 9, 0, 0),
        (pad.refresh,),
        (curses.init_pair, 1, 99, 0),
        (curses.getwin, io.BytesIO(b"junk")),
    ]:
        attempt(*call)


@on_screen
def keys(screen):
    screen.addstr("<keys>")
    report(screen.getch(), screen.getkey(), screen.get_wch(), screen.getch())
    screen.timeout(10)
    report(screen.getch())
    screen.timeout(-1)
    curses.echo()
    screen.addstr(1, 0, "<line>")
    report(screen.getstr(2, 0, 5), rows(screen)[2].rstrip())
    curses.noecho()
    screen.addstr(3, 0, "<box>")
    screen.refresh()
    report(curses.textpad.Textbox(curses.newwin(2, 8, 5, 0), insert_mode=True).edit())
    screen.addstr(4, 0, "<size>")
    report(screen.getkey(), screen.getmaxyx())


@on_screen
def threads(screen):
    other = curses.newwin(1, 20, 5, 0)
    go = threading.Event()

    def draw():
        go.wait()
        threading.Event().wait(0.1)
        other.addstr("<meanwhile>")
        other.refresh()

    screen.refresh()
    thread = threading.Thread(target=draw)
    thread.start()
    go.set()
    report(screen.getkey())
    thread.join()


@on_screen
def panels(screen):
    low, high = (curses.panel.new_panel(curses.newwin(3, 9, n, n)) for n in range(2))
    low.set_userptr("low")
    attempt(high.userptr)
    report(curses.panel.top_panel() is high, high.below().userptr(), high.above())
    low.top()
    low.move(4, 5)
    report(curses.panel.top_panel() is low, low.window().getbegyx())
    low.hide()
    report(low.hidden(), curses.panel.top_panel() is high)
    del high
    curses.panel.update_panels()
    report(curses.panel.top_panel())


serve(globals())
with Session(too_soon):
    pass
with Session(drawing) as session:
    session.expect("héllo")
    session.expect("pad")
with Session(keys) as session:
    session.answer("<keys>", "a\x1bOAé\x1bOP")
    session.answer("<line>", "abx\x7fcdefg\r")
    session.answer("<box>", "world\x01a \ntwo\x07")
    session.expect("<size>")
    session.wait_until_asleep()
    session.resize(30, 100)
with Session(threads) as session:
    session.answer("<meanwhile>", "k")
with Session(panels):
    pass
