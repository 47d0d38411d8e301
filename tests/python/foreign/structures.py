"""ctypes' structures and unions."""
import gc
import io
import pickle
from ctypes import *


def attempt(action):
    try:
        print(repr(action()))
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


class Point(Structure):
    _fields_ = [("x", c_int), ("y", c_double)]


class Labelled(Point):
    _fields_ = [("label", c_char * 4), ("wide", c_wchar * 2), ("corners", Point * 2), ("next", POINTER(Point))]


class Node(Structure):
    pass


Node._fields_ = [("name", c_char_p), ("next", POINTER(Node))]


def fields():
    shape = Labelled(1, 2, b"ab", corners=((3, 4), Point(y=6)))
    shape.corners[1].x, shape.wide = 5, "yz"
    print(sizeof(shape), alignment(shape), shape.y, shape.label, shape.wide, [(it.x, it.y) for it in shape.corners])
    print(Point.y, Labelled.label.offset, Labelled.label.size, bool(shape.next))
    shape.next = shape.corners
    print(shape.next[1].x, pickle.loads(pickle.dumps(Point(7, 8))).y)
    for name, value in [("x", "1"), ("label", b"abcde"), ("label", "a"), ("next", c_int()), ("next", 3), ("corners", (1,))]:
        attempt(lambda: setattr(shape, name, value))
    attempt(lambda: Point(1, 2, 3))
    attempt(lambda: Point(1, x=2))
    attempt(lambda: delattr(shape, "x"))
    attempt(lambda: setattr(Point, "_fields_", []))
    attempt(lambda: type("Bad", (Structure,), {"_fields_": [("a", c_double, 3)]}))
    attempt(lambda: type("Bad", (Structure,), {"_fields_": [("a", int)]}))


def bit_fields_and_byte_orders():
    described = [("version", c_ubyte, 4), ("length", c_ubyte, 4), ("delta", c_short, 5), ("port", c_ushort), ("ratio", c_float)]
    for base in LittleEndianStructure, BigEndianStructure:
        class Header(base):
            _fields_ = described

        header = Header(4, 21, -3, 8080, 0.5)
        print(bytes(header).hex(), [getattr(header, field[0]) for field in described], Header.delta)
        again = Header()
        print(io.BytesIO(bytes(header)).readinto(again), again.port, Header.from_buffer_copy(header).delta)

    class Packed(Structure):
        _pack_, _layout_ = 1, "ms"
        _fields_ = [("a", c_byte), ("b", c_longlong)]

    class Aligned(Structure):
        _align_ = 64
        _fields_ = [("a", c_byte)]

    print(sizeof(Packed), Packed(1, -2).b, sizeof(Aligned))


def anonymous_members():
    class Halves(Structure):
        _fields_ = [("low", c_ushort), ("high", c_ushort)]

    class Word(Union):
        _anonymous_ = ["halves"]
        _fields_ = [("halves", Halves), ("whole", c_uint)]

    class Tagged(Structure):
        _anonymous_ = ["word"]
        _fields_ = [("tag", c_char), ("word", Word)]

    tagged = Tagged(b"w", whole=0x10002)
    tagged.high += 1
    print(tagged.low, hex(tagged.word.whole), Tagged.high.offset, Tagged.word.is_anonymous)


def hooks_of_a_subclass_see_only_its_fields():
    class Watched(Point):
        def __setattr__(self, name, value):
            print("set", name)
            super().__setattr__(name, value)

    print(vars(Watched(1, y=2)))


def a_linked_list_keeps_its_nodes():
    head = None
    for i in range(500):
        head = pointer(Node(b"node %d" % i, head))
    copies = (Node * 1)(Node(b"copied %d" % i))
    gc.collect()
    litter, names = [Node(b"litter %d" % i) for i in range(2000)], []
    while head:
        names.append(head.contents.name)
        head = head.contents.next
    print(names == [b"node %d" % i for i in reversed(range(500))], copies[0].name, len(litter))


def hot_fields():
    points, total = (Point * 10)(), 0
    for i in range(3000):
        point = points[i % 10]
        point.x += i
        point.y = point.x / 2
        total += points[0].y
    print(total)


fields()
bit_fields_and_byte_orders()
anonymous_members()
hooks_of_a_subclass_see_only_its_fields()
a_linked_list_keeps_its_nodes()
hot_fields()
