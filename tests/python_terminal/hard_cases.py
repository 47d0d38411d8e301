"""Calls with which ncurses would go outside its memory. CPython may crash on them, so the output is minipy's."""

import curses
import io

from _session import Session, report, serve


def is_refused(function, *args):
    try:
        function(*args)
    except curses.error:
        return True
    return False


def limits():
    screen = curses.initscr()
    window = curses.newwin(5, 5)
    report("string for tparm", is_refused(curses.tparm, b"%p1%s", 1), is_refused(curses.tparm, b"%p1%l%d", 1))
    report("far away", is_refused(curses.newwin, 1, 1, 40000, 0), is_refused(window.mvwin, 2**31 - 1, 0))
    report("negative area", is_refused(window.overlay, screen, -9999, 0, 0, 0, 1, 1))
    report("huge screen", is_refused(curses.resizeterm, 32767, 1))
    file = io.BytesIO()
    window.putwin(file)
    report("more rows than the file has", is_refused(curses.getwin, io.BytesIO(file.getvalue().replace(b"y=4", b"y=99"))))

    parent = curses.newwin(20, 20)
    child = parent.derwin(10, 10, 0, 0)
    child.move(9, 9)
    parent.resize(2, 2)
    report("cursor after shrinking", child.getmaxyx(), child.getyx())
    narrow = curses.newwin(3, 1)
    narrow.border(*"abcdefgh")
    report("one column", [narrow.instr(y, 0) for y in range(3)])
    window.insstr(0, 0, "abcd漢")
    report("across the edge", window.instr(0, 0))
    beyond = curses.newwin(2, 5, 0, 20000)
    beyond.addstr("gone")
    beyond.refresh()
    beyond.redrawwin()
    report("beyond the screen", beyond.instr(0, 0))
    curses.endwin()


serve(globals())
with Session(limits):
    pass
