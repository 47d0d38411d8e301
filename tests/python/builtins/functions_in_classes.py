"""A built-in module's function does not bind, in whichever language it is written."""

import _thread
import atexit
import gc
import inspect
import pickle
import sys
import typing


class Holder:
    enabled = gc.isenabled
    size = sys.getsizeof
    allowed = _thread.daemon_threads_allowed
    forget = atexit.unregister
    encoding = sys.getdefaultencoding
    ask = input
    following = anext


holder = Holder()
for name in ("enabled", "size", "allowed", "forget", "encoding", "ask", "following"):
    function = getattr(holder, name)
    print(function, function.__module__, function is getattr(Holder, name), type(function) is type(len))
    print(inspect.isfunction(function), hasattr(function, "__get__"), pickle.loads(pickle.dumps(function)) is function)
print(sum(holder.enabled() and holder.encoding() == "utf-8" for _ in range(300)), holder.forget(len))
print(inspect.signature(input), inspect.signature(gc.get_objects), typing.NewType("Name", str)("text"))
