"""Runs a function of the calling test on a pseudo-terminal, and types at it."""

import fcntl
import os
import select
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path


def report(*values):
    """In the child: tells the test something, apart from what the terminal gets."""
    os.write(int(os.environ["REPORTS"]), (" ".join(map(ascii, values)) + "\n").encode())


def serve(functions):
    """In the child: runs the function that the command names."""
    if len(sys.argv) > 1:
        os.setsid()
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        functions[sys.argv[1]]()
        sys.exit()


class Session:
    def __init__(self, function, **variables):
        print(f"-- {function.__name__}")
        self.terminal, other = os.openpty()
        self.reports, writer = os.pipe()
        self.resize(24, 80)
        inherited = {name: value for name, value in os.environ.items() if name not in ("LINES", "COLUMNS")}
        settings = {"TERM": "xterm", "LC_ALL": "C.UTF-8", "INPUTRC": os.devnull, "REPORTS": str(writer)}
        command = [sys.executable, sys.argv[0], function.__name__]
        self.child = subprocess.Popen(
            command, stdin=other, stdout=other, pass_fds=[writer], env=inherited | settings | variables
        )
        os.close(other)
        os.close(writer)
        self.seen = b""

    def resize(self, rows, columns):
        fcntl.ioctl(self.terminal, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def read(self):
        assert select.select([self.terminal], [], [], 60)[0], self.seen
        try:
            return os.read(self.terminal, 4096)
        except OSError:
            return b""

    def expect(self, text):
        while text.encode() not in self.seen:
            more = self.read()
            assert more, (text, self.seen)
            self.seen += more
        self.seen = self.seen.partition(text.encode())[2]

    def answer(self, prompt, keys):
        self.expect(prompt)
        os.write(self.terminal, keys.encode())

    def wait_until_asleep(self):
        """A signal that comes just before a wait does not end it."""
        tasks, calm = f"/proc/{self.child.pid}/task", 0
        while calm < 3:
            time.sleep(0.01)
            states = [Path(tasks, task, "stat").read_text().rpartition(") ")[2][0] for task in os.listdir(tasks)]
            calm = calm + 1 if set(states) <= {"S"} else 0

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        try:
            while kind is None and self.read():
                pass
            status = self.child.wait(60) if kind is None else None
        finally:
            self.child.kill()
        os.close(self.terminal)
        with open(self.reports) as reports:
            print(reports.read(), "exit ", status, sep="")
