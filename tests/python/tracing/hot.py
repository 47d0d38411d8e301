"""Tracing that starts and stops in the middle of hot code sees all of it, and can read and write its variables."""
import sys
import threading
import zlib

seen = []


def tracer(frame, event, argument):
    seen.append((frame.f_code.co_name, event, frame.f_lineno))
    if event == "line" and frame.f_locals.get("n") == 1500:
        frame.f_locals["total"] = 0
    return tracer


def start():
    frame = sys._getframe(1)
    while frame.f_code.co_name != "<module>":
        frame.f_trace, frame = tracer, frame.f_back
    sys.settrace(tracer)


class Point:
    @property
    def size(self):
        if self.n == 1000:
            start()
        return self.n % 7


def pairs(n):
    yield n
    yield -n


def step(point):
    try:
        return 10 // point.size
    except ZeroDivisionError:
        return sum(pairs(point.n))


def main():
    total, point = 0, Point()
    for n in range(2400):
        point.n = n
        total += step(point)
        if n == 2000:
            sys.settrace(None)
    return total


print(main(), len(seen), zlib.crc32(repr(seen).encode()), seen[:4], seen[-2:])

counts = {}


def profiler(frame, event, argument):
    if frame.f_code.co_filename == __file__:
        key = event, argument.__name__ if event.startswith("c_") else frame.f_code.co_name
        counts[key] = counts.get(key, 0) + 1


def work():
    items = []
    for n in range(600):
        items.append(abs(n))
        try:
            items.index(-n)
        except ValueError:
            items.clear()


threading.setprofile(profiler)
thread = threading.Thread(target=work)
thread.start()
thread.join()
print(sorted(counts.items()), sys.getprofile())


def raising(frame, event, argument):
    if frame.f_locals.get("n") == 500:
        raise KeyError(event)
    return raising


sys.settrace(raising)
try:
    work()
except KeyError as error:
    print(error, sys.gettrace())
