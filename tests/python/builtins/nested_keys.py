"""Named tuples inside keys hash and compare as tuples, until their class says otherwise."""
from collections import namedtuple

Point = namedtuple("Point", "x y")
Shape = namedtuple("Shape", "corner size")


def key(n):
    return n % 3, Shape(Point(n % 5, 1.5), (True, Point(n % 7, "a")))


counts = {}
for n in range(3000):
    counts[key(n)] = counts.get(key(n), 0) + 1
plain = (1, ((1, 1.5), (True, (1, "a"))))
print(len(counts), counts[plain], hash(key(1)) == hash(plain), [key(2), key(1)].index(plain))


class Meddler:
    def __hash__(self):
        Point.__hash__ = lambda self: 7
        return 1

    def __eq__(self, other):
        Point.__eq__ = lambda self, other: True
        return True


print(hash((Point(1, 2), Meddler(), Point(1, 2))) == hash(((1, 2), 1, 7)))
print([(Point(1, 2), Meddler(), Point(3, 4))] == [(Point(1, 2), 0, Point(5, 6))])
left = right = None
for _ in range(3_000_000):
    left, right = Shape(left, 1), Shape(right, 1)
try:
    left == right
except RecursionError:
    print("too deep")

for text in "0", "-0", "9" * 19, "-" + "9" * 20, "0" * 37 + "7", "9" * 38, "9" * 39, str(-(2**63)), str(2**128 - 1):
    print(int(text), int(text.encode()) == int(text + " "), int(text).bit_length())
print(bytes.fromhex("00aFFa9b"), b"abcab".translate(bytes.maketrans(b"a", b"x"), b"b"), b"\xe9a".upper())
