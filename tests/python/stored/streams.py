"""Pickles of the streams in memory that minipy 0.1.0 stored still open. With `--write`, it stores them."""
import io, pathlib, pickle, sys

FILE = pathlib.Path(__file__).with_name("0.1.0") / "streams.pickle"


class Upload(io.BytesIO):
    def __init__(self, data, name):
        super().__init__(data)
        self.name = name


class Report(io.StringIO):
    def __init__(self, title):
        super().__init__(newline=None)
        self.title = title


def used(stream, data, position):
    stream.write(data)
    stream.seek(position)
    return stream


def streams():
    return [
        io.BytesIO(), used(io.BytesIO(b"abcdef"), b"AB", 3), used(io.BytesIO(), b"x", 9), used(Upload(b"12", "n"), b"3", 1),
        io.StringIO(), used(io.StringIO("abcdef"), "é", 3), used(io.StringIO(), "x", 9), used(Report("t"), "a\r\nb", 1),
        *(used(io.StringIO(newline=newline), "a\nb\rc\r\nd", 1) for newline in (None, "", "\n", "\r", "\r\n")),
    ]  # fmt: skip


def meaning(stream):
    before = type(stream), vars(stream).copy(), stream.getvalue(), stream.tell(), getattr(stream, "newlines", None)
    return *before, stream.readlines(), stream.write(b"\r\n" if isinstance(stream, io.BytesIO) else "\r\n"), stream.getvalue()


if "--write" in sys.argv:
    FILE.write_bytes(pickle.dumps([pickle.dumps(streams(), protocol) for protocol in range(6)]))
    sys.exit()
for protocol, stored in enumerate(pickle.loads(FILE.read_bytes())):
    pairs = zip(pickle.loads(stored), streams(), strict=True)
    print(protocol, [number for number, (found, fresh) in enumerate(pairs) if meaning(found) != meaning(fresh)])
