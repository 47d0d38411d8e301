"""An object keeps its size while the program has a view of it, and only for so long."""
import array, gc, io, mmap, pickle


def outcome(action, *arguments):
    try:
        action(*arguments)
    except Exception as error:
        return type(error).__name__
    return "ok"


def run(statement, data):
    exec(statement, {"data": data, "array": array})


BYTES = """data.append(1); data.extend(b"a"); data.extend([1]); data += b"a"; data *= 2; data.insert(0, 1); data.pop()
data.remove(97); data.clear(); data.resize(1); del data[0]; del data[:2]; del data[::2]; data[:2] = b""; data.__init__()
data[0] = 1; data[:2] = b"xy"; data[::2] = b"xyz"; data += b""; data *= 1; del data[2:2]; data.resize(6); data.reverse()"""
ITEMS = """data.append(1); data.extend([1]); data += data; data *= 0; data.insert(0, 1); data.pop(); data.remove(2)
data.clear(); data.frombytes(bytes(4)); data.fromlist([1]); del data[0]; data[:1] = array.array("i")
data[0] = 5; data[:1] = array.array("i", [1]); data.extend([]); data *= 1; data.byteswap(); data.frombytes(b"")"""
for make, statements in [
    (lambda: bytearray(b"abcdef"), BYTES),
    (lambda: array.array("i", [1, 2, 3]), ITEMS),
    (lambda: mmap.mmap(-1, 8), "data.resize(4); data.close(); data.write(b'a')"),
]:
    for statement in statements.replace("\n", "; ").split("; "):
        data = make()
        view = memoryview(data)
        viewed = outcome(run, statement, data)
        view.release()
        data = make()
        memoryview(data)[1:]
        print(f"{statement}: {viewed}, {outcome(run, statement, data)}")


def derived_views():
    data = bytearray(8)
    for derive in lambda v: v[1:], lambda v: v.cast("I"), memoryview.toreadonly, memoryview, pickle.PickleBuffer:
        with memoryview(data) as view:
            try:
                other = derive(view)
                held = outcome(data.append, 0)
            finally:
                del view
                other.release()
        print(held, outcome(data.extend, bytes(4)))


def an_old_view():
    data = bytearray(8)
    views = [memoryview(data)]
    gc.collect()
    gc.collect()
    print(outcome(data.clear))
    views.clear()
    print(outcome(data.clear))


def a_parser():
    data, total = bytearray(range(200)) * 3, 0
    while data:
        total += sum(bytes(memoryview(data)[:3]))
        del data[:3]
    print(total)


def a_stream():
    stream = io.BytesIO(b"abc")
    view = stream.getbuffer()
    print(outcome(stream.write, b"x"), outcome(stream.truncate), outcome(stream.close))
    del view
    print(outcome(stream.write, b"x"), outcome(stream.close))


class Lender:
    def __init__(self):
        self.data = bytearray(b"abc")

    def __buffer__(self, flags):
        return memoryview(self.data)

    def __release_buffer__(self, view):
        print("released", bytes(view))
        view.release()


def a_lender():
    lender = Lender()
    view = memoryview(lender)
    part = view[1:]
    view.release()
    print(outcome(lender.data.clear))
    part.release()
    print(outcome(lender.data.append, 100))
    memoryview(lender)
    gc.collect()
    print(outcome(lender.data.clear))


def a_consumed_front():
    data, model = bytearray(range(100)), list(range(100))
    for step in """del d[:7]; d[3] = 9; d.append(1); d.insert(2, 5); del d[4]; d[:6] = [1, 2]; d.reverse(); d.pop(0)
d[1::9] = d[2::9][: len(d[1::9])]; d += d[:]; del d[5:50:3]; d *= 2; d.remove(1); d[2:4] = d; del d[:400]""".replace("\n", "; ").split("; "):
        for each in data, model:
            exec(step, {"d": each})
        assert list(data) == model == memoryview(data).tolist() and data == bytes(model), step
        assert data.find(model[-1]) == model.index(model[-1]) and data.endswith(bytes(model[-3:])), step
    print(len(data))


def overlapping_copies():
    for make in bytearray, lambda data: array.array("H", data), lambda data: mmap.mmap(-1, len(data)):
        source = bytes(range(250)) * 20
        view = memoryview(make(source)).cast("B")
        view[:] = source
        view[3:] = view[:-3]
        view[:-8] = view[8:]
        view[::2] = view[:2500]
        print(sum(number * byte for number, byte in enumerate(view)))


for test in derived_views, an_old_view, a_parser, a_stream, a_lender, a_consumed_front, overlapping_copies:
    print(test.__name__)
    test()
