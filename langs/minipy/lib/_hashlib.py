"""Hashes, HMAC and PBKDF2, under the names that `hashlib` and `hmac` expect of OpenSSL."""

from _operator import _compare_digest as compare_digest  # type: ignore[attr-defined]

import _functions
import _hashes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

# The sizes of a digest and of a block.
_SIZES = {
    "md5": (16, 64), "sha1": (20, 64), "sha224": (28, 64), "sha256": (32, 64), "sha384": (48, 128),
    "sha512": (64, 128), "sha512_224": (28, 128), "sha512_256": (32, 128), "sha3_224": (28, 144),
    "sha3_256": (32, 136), "sha3_384": (48, 104), "sha3_512": (64, 72), "shake_128": (0, 168), "shake_256": (0, 136),
}  # fmt: skip
openssl_md_meth_names = frozenset(_SIZES)
__all__ = ["compare_digest", "new", "pbkdf2_hmac"]


class UnsupportedDigestmodError(ValueError):
    pass


class HASH:
    __slots__ = ("_state", "block_size", "digest_size", "name")

    def _start(self, name: str, state: Any, digest_size: int, block_size: int) -> Self:
        self.name, self._state, self.digest_size, self.block_size = name, state, digest_size, block_size
        return self

    def update(self, data: Any, /) -> None:
        if isinstance(data, str):
            raise TypeError("Strings must be encoded before hashing")
        _hashes.update(self._state, data)

    def digest(self) -> bytes:
        return _hashes.digest(self._state, self.digest_size)

    def hexdigest(self) -> str:
        return self.digest().hex()

    def copy(self) -> Self:
        return object.__new__(type(self))._start(self.name, _hashes.copy(self._state), self.digest_size, self.block_size)

    def __reduce__(self) -> Any:
        raise TypeError(f"cannot pickle '{type(self).__module__}.{type(self).__name__}' object")

    def __repr__(self) -> str:
        return f"<{self.name} {type(self).__module__}.{type(self).__name__} object @ {id(self):#x}>"


class HASHXOF(HASH):
    __slots__ = ()

    def digest(self, length: int) -> bytes:  # type: ignore[override]
        return _hashes.digest(self._state, length)

    def hexdigest(self, length: int) -> str:  # type: ignore[override]
        return self.digest(length).hex()


def new(name: str, data: Any = b"", *, usedforsecurity: bool = True, string: Any = None) -> HASH:
    if not isinstance(name, str):
        raise TypeError("name must be a string")
    if name not in _SIZES:
        name = {_bare(known): known for known in _SIZES}.get(_bare(name), name)
        if name not in _SIZES:
            raise UnsupportedDigestmodError(f"unsupported hash type {name}")
    digest_size, block_size = _SIZES[name]
    made = (HASH() if digest_size else HASHXOF())._start(name, _hashes.start(name), digest_size, block_size)
    made.update(data if string is None else string)
    return made


def _bare(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "")


def _constructor(name: str) -> Any:
    def construct(data: Any = b"", *, usedforsecurity: bool = True, string: Any = None) -> HASH:
        return new(name, data if string is None else string)

    return construct


def _keyed_halves(key: Any, digest: Any) -> list[HASH]:
    """The inner and outer hashes of an HMAC."""
    name = digest if isinstance(digest, str) else getattr(digest, "__name__", "").removeprefix("openssl_")
    key, first = bytes(memoryview(key)), new(name)
    if not first.digest_size:
        raise UnsupportedDigestmodError(f"unsupported hash type {name}")
    key = (new(name, key).digest() if len(key) > first.block_size else key).ljust(first.block_size, b"\0")
    return [new(name, bytes([byte ^ pad for byte in key])) for pad in (0x36, 0x5C)]


class HMAC:
    def __init__(self, inner: HASH, outer: HASH) -> None:
        self._inner, self._outer, self.name = inner, outer, f"hmac-{inner.name}"
        self.digest_size, self.block_size = inner.digest_size, inner.block_size

    def update(self, msg: Any) -> None:
        self._inner.update(msg)

    def copy(self) -> HMAC:
        return HMAC(self._inner.copy(), self._outer)

    def digest(self) -> bytes:
        outer = self._outer.copy()
        outer.update(self._inner.digest())
        return outer.digest()

    def hexdigest(self) -> str:
        return self.digest().hex()


def hmac_new(key: Any, msg: Any = None, digestmod: Any = None) -> HMAC:
    made = HMAC(*_keyed_halves(key, digestmod))
    made.update(b"" if msg is None else msg)
    return made


def hmac_digest(key: Any, msg: Any, digest: Any) -> bytes:
    return hmac_new(key, msg, digest).digest()


def pbkdf2_hmac(hash_name: str, password: Any, salt: Any, iterations: int, dklen: int | None = None) -> bytes:
    inner, outer = _keyed_halves(password, hash_name)
    length = inner.digest_size if dklen is None else dklen
    if iterations < 1 or length < 1:
        raise ValueError(f"{'iteration value' if iterations < 1 else 'key length'} must be greater than 0.")
    blocks = []
    for number in range(1, (length - 1) // inner.digest_size + 2):
        first = hmac_digest(password, bytes(memoryview(salt)) + number.to_bytes(4), hash_name)
        blocks.append(_hashes.stretch(inner._state, outer._state, first, iterations))
    return b"".join(blocks)[:length]


globals().update({f"openssl_{name}": _constructor(name) for name in _SIZES})
_functions.publish(globals())
