"""The pickler writes CPython's bytes, and the unpickler reads them back or says what is wrong."""
import collections
import copyreg
import hashlib
import io
import pickle


class Point:
    def __init__(self, x, y):
        self.x, self.y = x, y

    def __repr__(self):
        return f"Point({self.x}, {self.y})"

    class Inner:
        def __repr__(self):
            return "Inner"


class Slotted:
    __slots__ = ("a", "b")

    def __repr__(self):
        return f"Slotted({self.a})"


class Keyed(int):
    def __new__(cls, *, number):
        return super().__new__(cls, number)

    def __getnewargs_ex__(self):
        return (), {"number": int(self)}


def put_state(target, state):
    target.x = target.y = state


class Custom(Point):
    def __reduce__(self):
        return Custom, (0, 0), 7, None, None, put_state


def digest(data):
    return len(data), hashlib.md5(data).hexdigest()[:8]


slotted, shared, ring = Slotted(), [1], ([],)
slotted.a = 3
ring[0].append(ring)
same_bytes = [
    None, True, False, 0, 255, 256, 65536, -1, 2**31, -(2**31), -(2**63), 2**64, -(2**2100), 1.5, float("inf"),
    "", "a\\b\n\0é€😀", "x" * 300, "y" * 70000, (), (1,), (1, 2, 3), (1, 2, 3, 4), [], [1], [shared, shared],
    list(range(1000)), list(range(1001)), list(range(40000)), {}, {1: 2}, dict.fromkeys(range(1001)), ring,
    {1, 2}, frozenset({3}), len, Point, type(None), Point(1, [2]), range(3), 1 + 2j,
]  # fmt: skip
for value in same_bytes:
    pickles = [pickle.dumps(value, protocol) for protocol in range(6)]
    print(digest(b"".join(pickles)), all(repr(pickle.loads(each)) == repr(value) for each in pickles))
same_values = [
    b"", b"\xff" * 3, bytearray(b"ab"), "\ud800", Point.Inner(), slotted, Keyed(number=4), Custom(1, 2),
    collections.OrderedDict(a=1), collections.deque(range(3), 5), collections.defaultdict(list, a=[1]), ValueError(1),
]  # fmt: skip
for value in same_values:
    print({ascii(pickle.loads(pickle.dumps(value, protocol))) for protocol in range(2, 6)})

for protocol in 0, 2, 5:
    stream = io.BytesIO()
    pickler = pickle.Pickler(stream, protocol)
    for value in shared, shared, b"z" * 100000:
        pickler.dump(value)
    for file in io.BytesIO(stream.getvalue() + b"rest"), io.BufferedReader(io.BytesIO(stream.getvalue() + b"rest")):
        unpickler = pickle.Unpickler(file)
        print(unpickler.load() is unpickler.load(), len(unpickler.load()), file.read())


class Registrar(pickle.Pickler):
    dispatch_table = {complex: lambda number: (float, (number.real,))}

    def persistent_id(self, obj):
        return "list" if obj is shared else None

    def reducer_override(self, obj):
        return (str, ("point",)) if isinstance(obj, Point) else NotImplemented


class Guard(pickle.Unpickler):
    def persistent_load(self, pid):
        return pid.upper()

    def find_class(self, module, name):
        print("find", module, name)
        return super().find_class(module, name)


for protocol in 0, 4:
    stream = io.BytesIO()
    Registrar(stream, protocol).dump([shared, Point(1, 2), 3j + 1])
    print(Guard(io.BytesIO(stream.getvalue())).load())

buffers = []
data = pickle.dumps([pickle.PickleBuffer(b"abc"), pickle.PickleBuffer(bytearray(b"de"))], buffer_callback=buffers.append)
print(data, [bytes(each) for each in pickle.loads(data, buffers=buffers)])
print(pickle.loads(pickle.dumps(pickle.PickleBuffer(bytearray(b"de")))))
copyreg.add_extension(__name__, "Point", 300)
print(pickle.dumps(Point, 2), pickle.loads(pickle.dumps(Point, 2)))
print(pickle.loads(b"(S'a\\n'\nU\x01bi__main__\nPoint\n."))

for broken in b"", b"K", b"0.", b"(.", b"t.", b"h\x05.", b"\xff", b"\x80\x09", b"X\xff\xff\xff\x7fa", b"}(K\x01u.":
    try:
        pickle.loads(broken)
    except Exception as error:
        print(type(error).__name__, error)
try:
    pickle.dumps({"key": [0, Point(1, (each for each in ()))]})
except TypeError as error:
    print(error, *error.__notes__, sep="\n")
deep = []
for _ in range(2_000_000):
    deep = [deep]
try:
    pickle.dumps(deep)
except RecursionError:
    print("too deep")
