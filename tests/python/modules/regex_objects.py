"""Patterns, matches, scanners and templates as objects, and every kind of subject."""

import array
import copy
import mmap
import pickle
import re
import signal
import traceback
import weakref


def show(function, *arguments, **keywords):
    try:
        print(ascii(function(*arguments, **keywords)))
    except Exception as error:
        print(type(error).__name__, error)


class Text(str):
    pass


class One:
    def __index__(self):
        return 1


pattern = re.compile(r"(?P<word>\w+)(-)?(?=(.*))")
found = pattern.search("  né€x yz", pos=1, endpos=8)
print(ascii([found, found.regs, found.pos, found.endpos, found.lastindex, found.lastgroup, found.groupdict()]))
for key in (0, "word", Text("word"), One(), True, 2, 4, -1, 2**70, "other", 1.0):
    show(found.group, key)
show(found.group, 1, 2, "word")
show(found.groups, default="-")
show(found.expand, r"\g<word>\2\n\3")
print(pattern, pattern.groupindex, re.compile(b"a", re.I | re.L), re.compile("a").groupindex, re.Pattern[str])
print(pickle.loads(pickle.dumps(pattern)) == pattern, copy.deepcopy(found) is found, weakref.ref(pattern)() is pattern)
re.purge()
print(re.compile(pattern.pattern) == pattern, hash(re.compile(pattern.pattern)) == hash(pattern), pattern != re.compile("a"))

long = b"." * 1500 + b"key=12;" + b"." * 541
mapped, shortened = mmap.mmap(-1, len(long)), bytearray(long)
mapped.write(long)
del shortened[:7]
for subject in (long, bytearray(long), shortened, memoryview(long)[100:], array.array("I", long), mapped):
    print(re.search(rb"(\w+)=(\d+)", subject), re.findall(rb"[^.]+", subject), len(re.sub(rb"\.+", b"", subject)))
for subject in (1, None, b"a", Text("a")):
    show(lambda: type(pattern.match(subject)[0]))
show(re.match, b"a", memoryview(b"abab")[::2])

# A match reads a buffer when it is asked, and not before.
buffer = bytearray(b"abcdef")
found = re.search(b"(cd)(ef)", buffer)
buffer[:] = b"xyz"
print(found.groups(), found.span())

# It cannot be resized while guest code runs between matches.
show(re.sub, b"y", lambda it: buffer.clear(), buffer)
unfinished = re.finditer(b".", buffer)
show(buffer.extend, b"!")
print(len(list(unfinished)), buffer.extend(b"!"), buffer)

for replacement in ("-", r"<\1>", Text("t"), lambda it: None, lambda it: it[0] * 2, lambda it: 1, b"b", 1, r"\9"):
    show(re.subn, "(é)|b*", replacement, "aébbc")
show(re.sub, b"a", bytearray(b"\\n"), bytearray(b"bab"))
for limit in (-1, 0, 1):
    print(re.split(r"(,)|;|\b", "a,b;c", maxsplit=limit), re.sub("", "-", "ab", count=limit))
print(re.sub(r"\w+", lambda outer: re.sub("(.)", lambda inner: inner[1] * 2, outer[0]) + outer[0], "ab cd"))

print(re.sub(r"\d+", lambda it: None if it[0] < "2" else it[0][::-1], " é".join(map(str, range(3000))), count=2900)[-700:-650].split(" é"))

scanner = re.compile(r"\d*").scanner("12é3", 1)
print(ascii([scanner.match(), scanner.search(), scanner.search(), scanner.match(), scanner.match(), scanner.search()]))
print(re.Scanner([(r"\d+", lambda _, text: int(text)), (r"\s", None)]).scan("1 22 x"))

try:
    re.compile("a").sub(lambda it: 1 / 0, "a")
except ZeroDivisionError as error:
    print([frame.name for frame in traceback.extract_tb(error.__traceback__)])

# Searches that leap over text.
text = "x" * 40 + " aab@ ab@cd Straße КЛАСС класс " * 3 + '"a\\"b" <a>x</a>'
for source in (r"\w+@\w+", r"(?i)класс", r"(?i)STRA.E|cd", r'"(\\.|[^"\\])*"', r"<a(?:(?!</a>).)*", r"(?m)^.*?ab@c"):
    print(ascii([it.regs for it in re.finditer(source, text)]))


def ring(number, frame):
    raise TimeoutError


signal.signal(signal.SIGALRM, ring)
for source, text in ((r"(\w+\s?)+$", "w" * 80 + "!"), (r"(?:(?=\w*$)w)*", "w" * 3_000_000), (r"(?:.*w){9}x", "w" * 9999)):
    slow = re.compile(source)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        slow.match(text)
    except TimeoutError:
        print("interrupted")
