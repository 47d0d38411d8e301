"""bytearray, memoryview, array and struct, and built-ins that take any of them."""

import pickle
import struct
from array import array


def attempt(function, *arguments):
    try:
        return ascii(function(*arguments))
    except Exception as error:
        return f"{type(error).__name__}: {ascii(str(error))}"


data = bytearray(b"one, two")
data += b"'\xff"
data.extend(range(3))
data[1:3] = b"NNN"
del data[::5]
data.insert(-1, 65)
print(data, data.pop(), data.split(b","), data.partition(memoryview(b" ")), data.upper(), data * 2 == data + data)
print(b"-".join([data, memoryview(b"xyz")[1:], array("H", [0x4142])]), b"a" + data, b"%s|%c" % (data, bytearray(b"!")))
print(data < b"p", b"o" < data, data.hex(":", 2), bytearray.fromhex("41 42"), int(bytearray(b" 12 ")), str(data, "latin-1")[:3])
for key, value in [(0, 256), (99, 1), ("a", 1), (slice(0, 4, 2), b"abc"), (slice(1), 5)]:
    print(attempt(data.__setitem__, key, value))

# A search reads windows of growing size, and a match may straddle two.
long = bytearray(3000)
for at in (0, 250, 254, 255, 765, 2740, 2744, 2996):
    long[at : at + 4] = b"abcd"
    print(long.find(b"abcd"), long.rfind(b"abcd"), long.count(b"bc"), long.startswith(b"cd", at + 2), end="; ")
    long[at : at + 4] = bytes(4)
print()

sieve = bytearray([1]) * 300
for number in range(2, 18):
    sieve[number * number :: number] = bytes(len(range(number * number, 300, number)))
print(sum(sieve), sieve.index(1, 200))

memory = bytearray(range(24))
with memoryview(memory) as view:
    words = view.cast("I")
    words[1] = 0xDEADBEEF
    view[::-6][1:3] = b"XY"
    for position in range(8, 11):
        view[position] = view[position - 8] + 100
    print(memory, words.tolist(), words.nbytes, view[3:20:4].strides, view[20:2:-5].tobytes())
    grid = view.cast("H", (3, 4))
    print(grid.tolist(), grid[2, 1], grid[::2].tobytes("F"), grid.shape, grid.f_contiguous, view == memory)
    print(attempt(view.toreadonly().__setitem__, 0, 1), attempt(words.__setitem__, 0, -1), attempt(words.cast, "d"))
print(attempt(len, view), hash(memoryview(b"abc")) == hash(b"abc"))


class Lender:
    def __buffer__(self, flags):
        return memoryview(b"lent")

    def __release_buffer__(self, view):
        print("released", end=" ")


print(bytes(Lender()), struct.unpack("<I", Lender()))

for code in "bBhHiIlLqQfd":
    items = array(code, range(5))
    for position in range(40):
        items.append(position)
        items[position % 5] += 3
    items[1:40] = items[2:5]
    copy = pickle.loads(pickle.dumps(items))
    copy.byteswap()
    print(items, items.tobytes().hex()[:20], copy.tobytes()[:8], attempt(items.append, -(2**7) - 1)[:13], items.pop())
print(array("Q", [2**64 - 1]), array("f", [0.1, 1e300]), array("w", "é😀") + array("w", "a"), array("i", [1]) < array("d", [1.5]))
doubles = array("d", [1.0, 2.0])
memoryview(doubles).cast("B")[7] ^= 0x80
print(doubles, attempt(array, "x"), attempt(array("h").frombytes, b"1"))

for format, values in [
    ("<bHiq", (-1, 2, -3, 4)),
    (">BhIQ", (255, -2, 3, 2**64 - 1)),
    ("bl?3xd", (1, 2, [], 0.5)),
    ("!3s4pc", (b"abcd", b"z", b"c")),
    ("<3e2f", (1.5, -6e-8, 65504, 0.1, float("inf"))),
    (">FD", (1j, 2 - 3j)),
]:
    packed = struct.pack(format, *values)
    print(packed.hex(), struct.unpack(format, packed), struct.Struct(format).size)
for format, value in [("b", 128), ("<H", -1), ("i", 1.0), ("<f", 1e300), ("e", 65520), ("2i", 1), ("3", 1), ("z", 1), ("s", "a")]:
    print(attempt(struct.pack, format, value))
struct.pack_into(">H", memory, -2, 0x4142)
print(struct.unpack_from("2s", memory, 22), attempt(struct.unpack_from, "I", memory, 22), list(struct.iter_unpack("<H", b"abcd")))
