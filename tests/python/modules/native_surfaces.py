"""The built-in modules that are written in Python, or load on demand, look like native ones."""

import builtins
import inspect
import io
import os
import sys
import time as clock
import traceback
from sys import *
from time import *
from unittest import mock

print(version_info[:2], stdin is sys.stdin, strftime("%Y-%m-%d", gmtime(86400 * 59)), "mktime" in dir(clock))
print("open" in vars(builtins), "ExceptionGroup" in dir(builtins), sys)
print(inspect.signature(os.stat), type(sys.stdout) is io.TextIOWrapper)

for attempt in (lambda: open("/no/such/file"), lambda: io.StringIO().write(1), lambda: os.listdir("/no/such")):
    try:
        attempt()
    except (OSError, TypeError) as error:
        print([frame.name for frame in traceback.extract_tb(error.__traceback__)], error.__context__)

with mock.patch.object(sys.stdout, "write") as write:
    print("a", 1)
print([call.args for call in write.call_args_list])

text = io.StringIO()


class Chatty:
    def __str__(self):
        text.write("!")
        return "chatty"


print(1, Chatty(), None, sep="-", file=text)
print(repr(text.getvalue()))

for zone in ("EST5EDT,M3.2.0,M11.1.0", "UTC"):
    os.environ["TZ"] = zone
    tzset()
    print(strftime("%H %Z", localtime(1_720_000_000)), clock.timezone)
