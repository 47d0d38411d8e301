import fcntl
import os
import tempfile
import termios
import tty

controller, terminal = os.openpty()
before = termios.tcgetattr(terminal)
tty.setraw(terminal)
raw = termios.tcgetattr(terminal)
print(os.isatty(terminal), bool(before[3] & termios.ECHO), raw[3] & termios.ECHO, raw[6][termios.VMIN])
os.write(controller, b"x")
print(os.read(terminal, 1))
termios.tcsetattr(terminal, termios.TCSAFLUSH, before)
print(termios.tcgetattr(terminal) == before)

with tempfile.NamedTemporaryFile() as first, open(first.name, "rb") as second:
    fcntl.flock(first, fcntl.LOCK_EX)
    for attempt in (lambda: fcntl.flock(second, fcntl.LOCK_SH | fcntl.LOCK_NB), lambda: termios.tcgetattr(first)):
        try:
            attempt()
        except (BlockingIOError, termios.error) as error:
            print(type(error).__name__, error.args[0])
    fcntl.flock(first, fcntl.LOCK_UN)
    print(fcntl.flock(second, fcntl.LOCK_SH | fcntl.LOCK_NB), fcntl.fcntl(second, fcntl.F_GETFD))
    print(os.pwrite(first.fileno(), b"abc", 2), os.pread(second.fileno(), 9, 1), second.tell())
