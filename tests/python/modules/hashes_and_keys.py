"""`hashlib` and `hmac`: every algorithm, copies, BLAKE2's parameters, and derived keys."""
import hashlib, hmac

for name in sorted(hashlib.algorithms_guaranteed) + ["SHA-512/256", "ripemd160", "sm3"]:
    first = hashlib.new(name, b"ab")
    second = first.copy()
    second.update(bytearray(b"c"))
    length = [] if first.digest_size else [6]
    print(second.name, type(second).__name__, second.block_size, first.digest(*length)[:4], second.hexdigest(*length)[:12])
    if first.digest_size:
        keyed = hmac.new(b"k" * 200, b"a", name)
        print(" ", keyed.name, keyed.copy().hexdigest()[:12], hashlib.pbkdf2_hmac(name, b"p", b"s", 3, 70)[-4:].hex())

tree = dict(fanout=2, depth=3, leaf_size=4, node_offset=5, node_depth=1, inner_size=7, last_node=True)
print(hashlib.blake2b(b"x", digest_size=9, key=b"k", salt=b"s", person=b"p", **tree).copy().hexdigest())
print(hashlib.blake2s(key=b"k", **tree).hexdigest(), hmac.digest(b"k", b"m", hashlib.sha1).hex())
print(hashlib.scrypt(b"password", salt=b"salt", n=16, r=2, p=3, dklen=20).hex())

for attempt in [
    lambda: hashlib.sha256("text"),
    lambda: hashlib.new("none"),
    lambda: hashlib.blake2s(digest_size=33),
    lambda: hashlib.blake2s(node_offset=2**48),
    lambda: hashlib.blake2b(colour=1),
    lambda: hashlib.pbkdf2_hmac("md5", b"", b"", 0),
    lambda: hashlib.scrypt(b"", salt=b"", n=3, r=1, p=1),
    lambda: hashlib.scrypt(b"", salt=b"", n=2**60, r=2**60, p=1),
    lambda: hashlib.shake_128().digest(2**62),
]:
    try:
        attempt()
    except Exception as error:
        print(type(error).__name__)
