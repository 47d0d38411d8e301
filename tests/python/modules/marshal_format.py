"""`marshal` reads and writes CPython's format."""
import io, marshal

VALUES = [None, True, ..., StopIteration, 0, -(2**31), 2**31, -(2**63), 7**99, 1.5, -1e300, 2j, "", "a" * 300, "é\ud800"]
VALUES += [b"\0", (), (1, [2]), {"a": {3}}, frozenset([4])]
for version in range(6):
    print(version, marshal.loads(marshal.dumps(VALUES, version)) == VALUES)
print(marshal.dumps([1, -(2**40), 1.5, "é", b"a", (None,), {1: 2}, {3}, 2j], 2).hex())
print(marshal.loads(b"\xdb\x04\0\0\0\xda\x01ar\x01\0\0\0\xa9\x01:N\xe9\x01\0\0\0Nr\0\0\0\0"))
print(marshal.loads(marshal.dumps([bytearray(b"ab"), memoryview(b"cd")])))

ring = ([], {})
ring[0].append(ring)
ring[1]["ring"] = ring
copy = marshal.loads(marshal.dumps(ring))
print(copy[0][0] is copy is copy[1]["ring"])

file = io.BytesIO()
print(marshal.dump(1, file), marshal.dump(None, file), file.seek(0), marshal.load(file), file.tell(), marshal.load(file))

for data in b"", b"0", b"\1", b"s\1\0\0\0", b"s\xff\xff\xff\xff", b"r\0\0\0\0", b"l\1\0\0\0\0\0", b"[\1\0\0\0" * 3000:
    try:
        marshal.loads(data)
    except Exception as error:
        print(f"{type(error).__name__}: {error}")
for value, version in (object(), 5), (slice(1), 4), (ring, 2), (type("Text", (str,), {})(), 5):
    try:
        marshal.dumps(value, version)
    except ValueError as error:
        print(error)
