"""Each thread has its own locals, context, handled exception and frames, and others can look at the last two."""
import contextvars
import gc
import sys
import threading
import traceback
import weakref


class Settings(threading.local):
    shared = "class"

    def __init__(self, start):
        self.value = start


class Token:
    pass


settings, variable = Settings(1), contextvars.ContextVar("variable", default="unset")
is_inside, may_leave, tokens, caught = threading.Event(), threading.Event(), [], []
settings.value = 2
variable.set("main")


def inner(marker):
    is_inside.set()
    may_leave.wait()
    return marker


def work():
    print(vars(settings), settings.shared, variable.get(), sys.exception())
    settings.value = token = Token()
    tokens.append(weakref.ref(token))
    try:
        raise KeyError("worker")
    except KeyError as error:
        caught.append(error)
        print(inner("unchanged"), repr(sys.exception()))


try:
    raise ValueError("main")
except ValueError:
    thread = threading.Thread(target=work)
    thread.start()
    is_inside.wait()
    print(repr(sys.exception()), repr(sys._current_exceptions()[thread.ident]), settings.value)
print(sorted(caught[0].__traceback__.tb_frame.f_locals))
frames = {frame.f_code.co_name: frame for frame, _ in traceback.walk_stack(sys._current_frames()[thread.ident])}
print(frames["inner"].f_locals["marker"], frames["inner"].f_back is frames["work"])
frames["inner"].f_locals["marker"] = "changed"
may_leave.set()
thread.join()
del frames, caught
gc.collect()
print(tokens[0](), vars(settings), list(sys._current_frames()) == [threading.get_ident()])
