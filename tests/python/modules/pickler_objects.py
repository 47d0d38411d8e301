"""The classes of `_pickle`, its errors, and the reductions of `object`."""
import copyreg, io, json, pickle, traceback


def show(*expressions):
    for expression in expressions:
        try:
            result = repr(eval(expression))
        except Exception as error:
            frames = len(traceback.extract_tb(error.__traceback__))
            result = f"{type(error).__name__} {getattr(error, '__notes__', '')} in {frames} frames"
        print(expression, "->", result)


class Plain:
    def __init__(self, **attributes):
        for name, value in attributes.items():
            setattr(self, name, value)

    class Inner:
        class Most:
            pass


class Slotted(Plain):
    __slots__ = "first", "__second"


class Reduced:
    def __init__(self, *parts):
        self.parts = parts

    def __reduce__(self):
        return self.parts


class Keeping(pickle.Pickler):
    def __init__(self, file):
        super().__init__(file, 2)
        self._write = self._protocol = self._kept = "its own"

    def persistent_id(self, obj):
        return "three" if obj == 3 else super().persistent_id(obj)


def shared_memo():
    first, second, item = io.BytesIO(), io.BytesIO(), ["shared"]
    pickler, other = pickle.Pickler(first, 2), pickle.Pickler(second, 2)
    pickler.dump(item)
    other.memo = pickler.memo
    other.dump([item])
    unpickler, later = pickle.Unpickler(io.BytesIO(first.getvalue())), pickle.Unpickler(io.BytesIO(second.getvalue()))
    loaded = unpickler.load()
    later.memo = unpickler.memo
    return sorted(pickler.memo.copy().values()), later.memo.copy() == unpickler.memo.copy(), later.load()[0] is loaded


def with_hooks():
    file = io.BytesIO()
    Keeping(file).dump([1, 3])
    unpickler = pickle.Unpickler(io.BytesIO(file.getvalue()))
    unpickler.persistent_load = str.upper
    return unpickler.load()


def out_of_band():
    data, buffers = bytearray(b"abc"), []
    stream = pickle.dumps([pickle.PickleBuffer(data), pickle.PickleBuffer(b"d")], 5, buffer_callback=buffers.append)
    loaded = pickle.loads(stream, buffers=buffers)
    loaded[0].raw()[0] = 65
    return stream, data, memoryview(loaded[1]).obj


ring = Plain(number=1)
ring.next = Plain(next=ring), Plain()
local = lambda: None
loop = []
loop.append({"key": loop})
show("pickle.dumps(ring, 2)", "pickle.dumps(ring, 4)", "pickle.dumps(Plain.Inner.Most, 0)", "pickle.dumps(Plain.Inner.Most, 2)")
show("pickle.dumps([-(2**63), 2**31, 2**39, -(2**39)], 2)", "pickle.dumps(dict.fromkeys(range(1000)))[-9:]")
show("Slotted(first=1, other=2).__getstate__()", "ring.__getstate__() is vars(ring)", "Slotted().__reduce_ex__(2)[1:]")
show("vars(Keeping(io.BytesIO()))", "shared_memo()", "with_hooks()", "out_of_band()")
show("pickle.dumps(Plain(item=[0, local]))", "pickle.dumps({local}, 2)", "pickle.dumps(Reduced(1, 2))")
show("pickle.dumps(Reduced(list, (), None, iter([local])))", "pickle.dumps(Reduced(copyreg.__newobj__, ()))")
show("pickle.dumps(memoryview(b''))", "pickle.dumps(x for x in ())", "pickle.dumps(pickle.PickleBuffer(b''), 4)")
for data in b"", b"K", b"(.", b"g1\n.", b"Nr\xff\xff\xff\x01.", b"N(e.", b"\x95\2\0\0\0\0\0\0\0M\0\0.", b"F1e999\n.", b"Pa\n.":
    show(f"pickle.loads({data})")
for value in "{'a': (1, object())}", "loop", "[1j], default=lambda _: {1: {(): 1}}":
    try:
        eval(f"json.dumps({value})")
    except Exception as error:
        print(error, error.__notes__)
