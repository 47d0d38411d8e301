"""Audit hooks are told of what a program does, and can forbid it."""
import os
import socket
import sys
import tempfile

folder = tempfile.TemporaryDirectory()
os.chdir(folder.name)
told, forbidden = [], set()


def hook(event, arguments):
    if event in forbidden:
        raise PermissionError(event)
    if event.startswith(("os.", "own", "open", "socket.bind", "compile")) or event == "import" and arguments[0] == "absent":
        told.append((event, *(it for it in arguments[:2] if isinstance(it, (str, int, tuple)) and event != "compile")))


sys.addaudithook(hook)
sys.audit("own", 1, 2)
with open("a", "w"):
    pass
os.rename("a", dst="b")
os.mkdir("c")
print(sorted(os.listdir(".")), eval("1 + 1"))
with socket.socket() as listener:
    listener.bind(("127.0.0.1", 0))
try:
    import absent
except ImportError:
    pass
print(*told, sep="\n")

forbidden.update(["os.remove", "open", "exec", "sys.addaudithook", "sys.settrace"])
sys.addaudithook(print)
refused = 0
for attempt in [lambda: os.unlink("b"), lambda: open("b"), lambda: exec("0"), lambda: sys.settrace(None)] * 300:
    try:
        attempt()
    except PermissionError:
        refused += 1
forbidden.clear()
print(refused, os.path.exists("b"))
os.chdir("/")
folder.cleanup()
