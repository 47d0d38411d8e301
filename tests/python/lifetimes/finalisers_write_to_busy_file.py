"""A finaliser may write to the very file that is being flushed, and each line arrives once and whole."""
import collections, gc, io, os, tempfile


class Slow(io.RawIOBase):
    """Takes a little at a time, and makes garbage meanwhile."""

    def __init__(self):
        self.pieces = []

    def writable(self):
        return True

    def write(self, data):
        self.pieces.append(bytes(data[:50]))
        [[0] * 200 for _ in range(20)]
        return len(self.pieces[-1])


class Noisy:
    def __init__(self, log, number):
        self.log, self.number, self.file = log, number, open(os.devnull, "w")

    def __del__(self):
        self.log.write(f"finalised {self.number}\n")
        self.log.flush()


def fill(log):
    for number in range(300):
        Noisy(log, number)
        log.write(f"written {number} {'x' * (number % 7 * 20)}\n")
        if number % 3 == 0:
            log.flush()
    gc.collect()
    log.flush()


def summary(text):
    counts = collections.Counter(text.splitlines())
    return len(counts), max(counts.values()), {line.split()[0] for line in counts} == {"written", "finalised"}


with tempfile.TemporaryFile("w+") as file:
    fill(file)
    file.seek(0)
    print(summary(file.read()))
raw = Slow()
with io.TextIOWrapper(io.BufferedWriter(raw, 64)) as file:
    fill(file)
print(summary(b"".join(raw.pieces).decode()))
