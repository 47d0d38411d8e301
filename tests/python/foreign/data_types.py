"""ctypes' simple types, arrays and pointers."""
import array
import copy
import gc
import mmap
import pickle
import struct
from ctypes import *


def attempt(action):
    try:
        print(repr(action()))
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


def numbers_are_cut_to_their_size():
    for cls in c_byte, c_ubyte, c_short, c_ushort, c_int, c_uint, c_long, c_ulong:
        print(sizeof(cls), alignment(cls), [cls(n).value for n in (-1, 200, 1 << 31, (1 << 64) + 5, -(1 << 70) - 1, True)])
    print(c_float(0.1), c_double(3), c_bool([1]), c_char(65), c_wchar("é"), c_void_p(), c_void_p(-1), c_int())
    print([c_longdouble(x).value for x in (0.0, -0.0, 0.1, 5e-324, -1.7e308, float("inf"), float("nan"))])
    print(bool(c_int()), bool(c_int(256)), bool(c_double(-0.0)), bool(c_char_p()), bool(py_object()))
    print(bytes(c_int.__ctype_be__(258)), c_double.__ctype_be__(1.5).value, c_short.__ctype_be__.__name__)


def wrong_values_are_refused():
    for cls, value in [
        (c_int, "1"), (c_int, 1.0), (c_double, "1"), (c_char, b"ab"), (c_char, 256), (c_char, "a"), (c_wchar, b"a"),
        (c_wchar, "ab"), (c_char_p, "a"), (c_wchar_p, b"a"), (c_void_p, b"a"), (POINTER(c_int), 3),
    ]:
        attempt(lambda: cls(value))
    for action in [
        lambda: sizeof(int), lambda: sizeof(Structure), lambda: byref(3), lambda: addressof(3), lambda: Structure(),
        lambda: hash(c_int()), lambda: c_int * -1, lambda: py_object().value, lambda: cast(1, c_int),
        lambda: cast(1.5, c_void_p), lambda: POINTER(c_int)()[0], lambda: (c_int * 2)(1, 2, 3), lambda: (c_int * 2)()["a"],
        lambda: create_string_buffer(b"abc", 2), lambda: c_int.from_buffer(b"abcd"), lambda: c_int.from_buffer_copy(b"a"),
        lambda: c_int.from_buffer(bytearray(8), -1), lambda: pickle.dumps(c_char_p(b"a")), lambda: POINTER(int),
    ]:
        attempt(action)


def arrays():
    row = (c_int * 5)(1, 2, 3)
    row[-1], row[1:3] = 9, (7, 8)
    print(type(row), len(row), list(row), row[::-2], c_int * 5 is type(row), 5 * c_int is type(row))
    grid = ((c_double * 2) * 2)((1, 2), (3, 4))
    grid[1][0] = 5
    print([list(line) for line in grid], sizeof(grid), grid[0]._b_base_ is grid)
    text = create_string_buffer(b"hello", 8)
    text.value = b"hi"
    print(text.value, text.raw, text[0], text[1:4], text[::2])
    wide = create_unicode_buffer("añ\U0001f600", 5)
    print(ascii(wide.value), ascii(wide[:]), ascii(wstring_at(wide, 2)), ascii(c_wchar_p("añ").value))
    print(list((c_char_p * 3)(b"a", None, b"bc")))
    resize(row, 64)
    print(sizeof(row), list(row))


def pointers():
    number = c_int(5)
    to_number = pointer(number)
    to_number[0] += 1
    pointer(to_number).contents.contents.value *= 2
    print(number, type(to_number), bool(to_number), bool(POINTER(c_int)()), addressof(to_number.contents) == addressof(number))
    row = (c_ushort * 4)(1, 2, 3, 4)
    as_bytes = cast(row, POINTER(c_ubyte))
    print(as_bytes[:4], as_bytes[6:0:-2], cast(byref(row, 4), POINTER(c_ushort))[-1], cast(b"abc", c_char_p).value)
    memmove(row, b"\x09\x00", 2)
    memset(byref(row, 6), 1, 2)
    print(list(row), string_at(row, 3), string_at(b"ab\0c"), c_ushort.from_address(addressof(row) + 2))
    thing = [1, 2]
    print(cast(pointer(py_object(thing)), POINTER(py_object))[0] is thing, py_object(1e300), cast(id(thing), py_object))


def buffers():
    data = bytearray(8)
    second = c_int.from_buffer(data, 4)
    second.value = 0x01020304
    print(data, c_short.from_buffer_copy(data, 6))
    attempt(lambda: data.append(0))
    numbers = array.array("d", [1, 2])
    (c_double * 2).from_buffer(numbers)[1] = 7
    mapped = mmap.mmap(-1, 16)
    c_char.from_buffer(mapped, 1).value = b"x"
    print(numbers, mapped[:3])
    row = (c_int * 3)(1, 2, 3)
    view = memoryview(row)
    print(view.format, view.shape, view.itemsize, view.readonly, view.obj is row, view.cast("B").cast("i").tolist())
    struct.pack_into("i", row, 4, -5)
    memoryview_at(row, 4)[0] = 8
    print(list(row), bytes(row), bytearray(c_short(3)), memoryview(c_int()).shape)
    print(b"-".join([c_short(1), c_char(b"a")]), b"ab".endswith(c_char(b"b")))
    print(pickle.loads(pickle.dumps(c_double(2.5))), copy.copy(c_int(4)))


def a_hot_loop_sees_writes_made_either_way():
    data = bytearray(4)
    alias, total = (c_ubyte * 4).from_buffer(data), 0
    for i in range(3000):
        data[0] = i & 127
        alias[0] += 1
        total += data[0]
    print(total)


def what_is_pointed_to_stays_alive():
    def make(i):
        names = (c_char_p * 2)(b"name %d" % i, b"other %d" % i)
        moved = pointer(c_long(i))
        contents = moved.contents
        return cast(names, POINTER(c_char_p)), c_wchar_p(f"wide {i}"), pointer(pointer(c_double(i))), contents, py_object(i << 62)

    made = [make(i) for i in range(300)]
    gc.collect()
    litter = [create_string_buffer(b"\xff" * 15) for _ in range(3000)]
    print(len(litter), all(
        (names[1], wide.value, deep[0][0], contents.value, boxed.value) == (b"other %d" % i, f"wide {i}", i, i, i << 62)
        for i, (names, wide, deep, contents, boxed) in enumerate(made)
    ))


numbers_are_cut_to_their_size()
wrong_values_are_refused()
arrays()
pointers()
buffers()
a_hot_loop_sees_writes_made_either_way()
what_is_pointed_to_stays_alive()
