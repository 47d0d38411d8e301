import hashlib
import hmac
import zlib

for name in sorted(hashlib.algorithms_guaranteed):
    first = hashlib.new(name, b"ab")
    second = first.copy()
    second.update(b"c")
    print(name, second.block_size, second.hexdigest(*[9] * name.startswith("shake"))[:24])
print(hashlib.blake2s(b"x", digest_size=8, key=b"k", salt=b"s", person=b"p").hexdigest())
print(hmac.new(b"key" * 30, b"message", hashlib.sha256).hexdigest(), hmac.digest(b"k", b"m", "md5").hex())
print(hashlib.pbkdf2_hmac("sha1", b"password", b"salt", 50, 25).hex())

text = b"".join(b"%d bottles, " % number for number in range(300))
print(zlib.crc32(text), zlib.adler32(text, 7), zlib.decompress(bytes.fromhex("789c4b4c4a0600024d0127")))
for bits in (-15, 9, 31):
    packed = zlib.compress(text, 6, bits)
    stream = zlib.decompressobj(bits)
    start = stream.decompress(packed + b"tail", 10)
    print(start, start + stream.flush() == text, stream.eof, stream.unused_data, len(packed) < len(text) // 3)
for action in [
    lambda: zlib.decompress(b"not zlib"),
    lambda: zlib.decompress(zlib.compress(text)[:-5]),
    lambda: zlib.compressobj(wbits=99),
    lambda: hashlib.blake2b(digest_size=65),
    lambda: hashlib.md5("text"),
]:
    try:
        action()
    except (zlib.error, ValueError, TypeError) as error:
        print(type(error).__name__, "digest_size" in str(error) or error)
