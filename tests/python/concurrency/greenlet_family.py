"""Greenlets pass arguments and exceptions to each other and to their parents, and each has its own state."""
import contextvars
import sys
import threading

from greenlet import GreenletExit, error, getcurrent, greenlet

main = getcurrent()


def echo(*args, **kwargs):
    got = (args, kwargs)
    while True:
        got = main.switch(got)


echoing = greenlet(echo)
print(bool(echoing), echoing.switch(1, a=2), bool(echoing), echoing.gr_frame.f_code.co_name, main.gr_frame)
print(echoing.switch(), echoing.switch(1), echoing.switch(1, 2), echoing.switch(a=1), echoing.switch(1, a=1))
print(repr(echoing.throw()), echoing.dead, echoing.switch("to the parent"), echoing.gr_frame)


class Outer(greenlet):
    def run(self):
        try:
            greenlet(lambda: 1 / 0).switch()
        except ZeroDivisionError:
            print(greenlet(lambda: (sys.exception(), getcurrent().parent is self, main.gr_frame.f_code.co_name)).switch())
        return greenlet(lambda: "past the outer", main).switch()


outer = Outer()
print(outer.switch(), outer.switch("done"), outer.dead)

unstarted = greenlet(print)
print(repr(unstarted.throw(GreenletExit, "early")), unstarted.dead)
for attempt in [greenlet().switch, lambda: greenlet(print).throw(KeyError), lambda: setattr(outer, "parent", outer)]:
    try:
        attempt()
    except (AttributeError, KeyError, ValueError) as failure:
        print(type(failure).__name__)

variable = contextvars.ContextVar("variable", default="unset")
variable.set("main")
sharing = greenlet(variable.get)
sharing.gr_context = main.gr_context
print(greenlet(variable.get).switch(), sharing.switch())


def elsewhere():
    print(getcurrent() is main, getcurrent().parent)
    try:
        waiting.switch()
    except error:
        print("refused")


waiting = greenlet(echo)
waiting.switch()
thread = threading.Thread(target=elsewhere)
thread.start()
thread.join()
