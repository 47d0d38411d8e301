"""`Struct` and its iterator as objects, and hot loops over known formats."""

import array
import copy
import operator
import struct
import weakref


def show(function, *arguments, **keywords):
    try:
        print(function(*arguments, **keywords))
    except Exception as error:
        print(type(error).__name__, error)


class Header(struct.Struct):
    def __init__(self, name):
        super().__init__("<HB")
        self._format = self._size = name


header = Header("own")
print(header, header.size, header.format, vars(header), weakref.ref(header)() is header, struct.Struct(format=b"2i"))
show(copy.copy, struct.Struct("i"))
blank = struct.Struct.__new__(struct.Struct)
print(blank.size)
show(blank.pack)
for wrong in ("é", b"\xff", "3", "i\0", "9" * 20 + "b", 1):
    show(struct.Struct, wrong)

data = bytes(range(200, 230))
for buffer in (data, bytearray(data), memoryview(data)[3:], array.array("H", data)):
    records = header.iter_unpack(buffer)
    print(next(records), operator.length_hint(records), list(records)[-1], header.unpack_from(buffer, offset=-4))
buffer = bytearray(6)
records = header.iter_unpack(buffer)
show(buffer.clear)
print(list(records), buffer.clear())
show(struct.unpack, "bb", memoryview(data)[:4:2])
for arguments in ((), (bytearray(3),), (bytearray(3), 0), (bytearray(3), 1, 1, 2), (b"abc", 0, 1, 2)):
    show(header.pack_into, *arguments)

for layout, bits in (("<f", b"\1\0\x80\x7f"), (">e", b"\xfc\1"), ("<d", b"\1\0\0\0\0\0\xf0\x7f")):
    print(struct.pack(layout, *struct.unpack(layout, bits)) == bits)

changing = struct.Struct("<H")
print(changing.size, len(changing.pack(1)))
changing.__init__("<I")
print(changing.pack(1))

total = 0
for n in range(3000):
    packed = struct.pack(">bHq?ef", n % 100 - 50, n, -n, n % 2, n / 4, n / 8)
    total += sum(struct.unpack(">bHq?ef", packed)) + struct.unpack_from("<Q", packed, n % 8)[0] % 7
    total += header.unpack(header.pack(n, 7))[0] + struct.calcsize(f"{n % 300}s")
print(total)
