import io
import os
import sys


def attempt(action):
    try:
        print(repr(action()))
    except (OSError, ValueError, TypeError) as error:
        print(type(error).__name__, error)


def positions(data, encoding, newline):
    stream = io.TextIOWrapper(io.BytesIO(data), encoding, newline=newline)
    stream._CHUNK_SIZE = 5
    marks = []
    while True:
        mark, character = stream.tell(), stream.read(1)
        marks.append((mark, character))
        if not character:
            break
    for mark, character in reversed(marks):
        stream.seek(mark)
        assert stream.read(1) == character, (mark, character)
    return list(stream), stream.newlines


for newline in (None, "", "\n", "\r\n"):
    print(positions("é€\r\nb\rc😀\n\r".encode(), "utf-8", newline))

memory = io.BytesIO(b"one\ntwo")
print(memory.readline(), memory.seek(9), memory.write(b"!"), memory.getvalue(), memory.truncate(2), memory.getvalue())
both = io.BufferedRandom(io.BytesIO(b"0123456789"), 4)
print(both.read(2), both.write(b"ab"), both.read(3), both.tell(), both.seek(-2, 1), both.peek()[:1], both.seek(0), both.read())
print(isinstance(memory, io.BufferedIOBase), isinstance(sys.stdout, io.TextIOWrapper), sys.stdout.buffer.name)


class Countdown(io.RawIOBase):
    left = 3

    def readable(self):
        return True

    def readinto(self, buffer):
        self.left -= 1
        buffer[:2] = b"%d\n" % max(self.left, 0)
        return 2 if self.left >= 0 else 0


print(list(io.TextIOWrapper(io.BufferedReader(Countdown()))))

path = f"/tmp/minipy-streams-{os.getpid()}"
open(path, "w").write("dropped without closing")
with open(path) as file:
    print(file.read())
    attempt(lambda: file.write("x"))
attempt(file.read)
attempt(lambda: open(path, "rb", encoding="utf-8"))
attempt(lambda: open(path, "rw"))
attempt(lambda: open("/"))
os.remove(path)
sys.stdout.write("through the stream, ")
sys.stdout.flush()
sys.stdout.buffer.write(b"its buffer, ")
print("and print")
