"""`mmap` as a file, as a sequence and as a buffer."""
import hashlib, io, mmap, re, struct, tempfile


def show(*expressions):
    for expression in expressions:
        try:
            result = repr(eval(expression))
        except Exception as error:
            result = f"{type(error).__name__}: {error}"
        print(expression, "->", result)


class Closing:
    def __index__(self):
        m.close()
        return 0


class Named(mmap.mmap):
    def __new__(cls, name, *arguments):
        return super().__new__(cls, -1, *arguments)


with tempfile.TemporaryFile() as file:
    file.write(b"first line\nsecond\n" + bytes(5000) + b"end")
    file.flush()
    m = mmap.mmap(file.fileno(), 0)
    show("m", "m.readline()", "m.read(3)", "m.read_byte()", "m.tell()", "m.find(b'i')", "m.find(b'i', 0)", "m.rfind(b'nd', 0)")
    show("m.seek(-3, 2)", "m.readline()", "m.read_byte()", "m.write(b'x')", "m.seek(1, 1)", "m[0], m[-1], m[:5], m[9:0:-3]")
    show("m.move(1, 0, 5)", "m[:7]", "m.move(0, 1, 9999)", "m.__setitem__(slice(0, 6, 2), b'ABC')", "m[:7]", "m.flush()")
    show("re.findall(rb'[a-z]+', m)", "struct.unpack_from('<H', m, 1)", "struct.pack_into('<H', m, 0, 0x6968)")
    show("io.BytesIO().write(m)", "hashlib.md5(m).hexdigest()", "io.BytesIO(b'read').readinto(m)", "b'-'.join([m])[:6]")
    show("m.resize(9000)", "len(m), m.size(), m[-1]", "m.resize(4)", "list(m), list(reversed(m)), b'r' in m", "m.read()")
    show("m[Closing()]", "m.closed", "len(m)", "memoryview(m)", "m", "file.seek(0), file.read()")

    m = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    show("m.write(b'')", "m.resize(1)", "memoryview(m).readonly", "m.__setitem__(0, 1)")
    m = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    show("m.write(b'copy')", "m[:], file.seek(0), file.read()")
    m = mmap.mmap(file.fileno(), 0, trackfd=False)
    show("m.size()", "m.resize(1)", "mmap.mmap(file.fileno(), 5)", "mmap.mmap(file.fileno(), 0, offset=4096)")
    show("mmap.mmap(-1, 0)", "mmap.mmap(-1, -1)", "mmap.mmap(-1, 1, access=1, prot=1)", "Named('name', 3)")
    m = mmap.mmap(-1, 10, flags=mmap.MAP_PRIVATE)
    show("m.write(b'abc')", "m.resize(9000)", "m[:4]", "m.madvise(mmap.MADV_DONTNEED)", "m[:4]", "m.madvise(0, 9000)")
