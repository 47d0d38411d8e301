"""The layers of a file agree with each other and with a model, whatever is done to them and in whatever order."""
import copy, io, os, pickle, random, signal, tempfile, weakref, zlib


def check(function):
    try:
        result = repr(function())
    except Exception as error:
        result = f"raises {type(error).__name__}: {error}"
    print(f"{function.__name__}: {result}")


def outcome(action):
    try:
        return action()
    except Exception as error:
        return f"{type(error).__name__}: {error}"


@check
def a_buffer_acts_as_its_raw_stream():
    rng, wrong = random.Random(1), 0
    for size in (1, 3, 16, 100):
        model, stream = io.BytesIO(), io.BufferedRandom(io.BytesIO(), size)
        for _ in range(300):
            count = rng.randrange(40)
            name, arguments = rng.choice([
                ("write", [bytes(rng.choices(b"ab\n", k=count))]), ("read", [count]), ("readline", [count - 5]),
                ("seek", [count * 3]), ("seek", [count % 4, 1]), ("seek", [0, 2]), ("tell", []), ("truncate", [count * 5]),
            ])
            wrong += getattr(model, name)(*arguments) != getattr(stream, name)(*arguments)
        wrong += stream.detach().getvalue() != model.getvalue()
    return wrong


@check
def every_position_in_a_text_can_be_returned_to():
    rng, wrong, total = random.Random(2), 0, 0
    for encoding in ("utf-8", "latin-1", "utf-16", "utf-8-sig", "cp1252"):
        for newline in (None, "", "\n", "\r", "\r\n"):
            data = "".join(rng.choices("ab\r\né", k=24)).encode(encoding)
            stream = io.TextIOWrapper(io.BytesIO(data), encoding, newline=newline)
            stream._CHUNK_SIZE = rng.randrange(1, 12)
            places = [(stream.tell(), "")]
            while piece := stream.readline(rng.randrange(1, 5)):
                places.append((stream.tell(), places[-1][1] + piece))
            for place, before in places:
                stream.seek(place)
                wrong += before + stream.read() != places[-1][1]
            stream.seek(0)
            total = zlib.crc32(repr((list(stream), stream.newlines)).encode(), total)
    return wrong, total


@check
def positions_are_plain_offsets_where_they_can_be():
    stream = io.TextIOWrapper(io.BytesIO("é\r\n€x\n".encode() + b"\xff\nend"), "utf-8", "backslashreplace")
    return [(line, stream.tell()) for line in iter(stream.readline, "")]


@check
def a_string_can_be_overwritten_with_wider_characters():
    stream = io.StringIO("abcdef")
    stream.seek(2), stream.write("\U0001f600\ud800"), stream.seek(8), stream.write("z\n")
    return ascii(stream.getvalue()), stream.seek(3), ascii(stream.readline())


@check
def a_view_holds_its_stream_until_it_is_dropped():
    stream = io.BytesIO(b"abc")
    part = stream.getbuffer()[1:]
    part[0] = 33
    results = [stream.getvalue(), outcome(lambda: stream.write(b"x")), outcome(stream.close)]
    part[1] = 63
    del part
    return results, stream.getbuffer().nbytes, stream.write(b"x"), stream.getvalue()


class Tagged(io.StringIO):
    def __init__(self, tag):
        super().__init__("one\r\ntwo", newline=None)
        self._position = self.tag = tag


@check
def subclasses_have_their_own_attributes_and_pickle():
    stream = Tagged(7)
    stream.read(2)
    copies = [copy.deepcopy(stream), pickle.loads(pickle.dumps(stream))]
    return [(it.tag, it._position, it.read()) for it in copies], weakref.ref(stream)() is stream, vars(io.BytesIO())


@check
def a_patched_lower_layer_is_called():
    with tempfile.TemporaryFile("w+") as file:
        seen = []
        file.buffer.raw.write = lambda data: seen.append(bytes(data)) or len(data)
        print("a", 1, file=file, flush=True)
        file.write = seen.append
        print("b", file=file)
        return seen


@check
def a_raw_stream_cannot_reenter_its_buffer():
    class Raw(io.RawIOBase):
        writable = lambda self: True

        def write(self, data):
            errors.append(outcome(lambda: stream.write(b"inner")))
            return len(data)

    errors, stream = [], io.BufferedWriter(Raw())
    stream.write(b"outer"), stream.close()
    return errors


@check
def a_handler_that_raises_loses_and_doubles_nothing():
    def interrupt(*details):
        raise TimeoutError

    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    signal.signal(signal.SIGALRM, interrupt)
    data, got = bytes(range(250)) * 400, b""
    with open(writer, "wb", buffering=2 * len(data)) as stream:
        stream.write(data)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        try:
            stream.flush()
        except TimeoutError:
            got = os.read(reader, len(data))
    return got + os.read(reader, len(data)) == data


@check
def streams_that_were_never_set_up_refuse_politely():
    kinds = io.FileIO, io.BufferedReader, io.BufferedWriter, io.BufferedRWPair, io.TextIOWrapper, io.StringIO
    return [outcome(lambda: kind.__new__(kind).seekable() or kind.__new__(kind).read(1)) for kind in kinds]


for action in [
    lambda: open(os.devnull, "rw"), lambda: open(os.devnull, "rr"), lambda: open(os.devnull, "b"), lambda: open("/"),
    lambda: open(os.devnull, "rb", encoding="ascii"), lambda: open(os.devnull, newline="x"), lambda: open(None),
    lambda: open(os.devnull, encoding="hex"), lambda: open(os.devnull).write("x"), lambda: open(os.devnull, "w").read(),
    lambda: open(os.devnull, "w").write(b""), lambda: open(os.devnull, "wb").write(""), lambda: open(999),
    lambda: open(os.devnull, "rb").read(-2), lambda: open(os.devnull, "rb").write(b""), lambda: open("a\0"),
    lambda: pickle.dumps(open(os.devnull)), lambda: io.BytesIO().read(1.0), lambda: io.StringIO(1),
    lambda: io.BufferedReader(io.BytesIO(), 0), lambda: io.IOBase().fileno(), lambda: io.BytesIO(1, 2),
    lambda: repr(open(os.devnull, "a+", encoding="ascii")), lambda: repr(open(os.devnull, "rb", 0)),
]:
    print(outcome(action))
