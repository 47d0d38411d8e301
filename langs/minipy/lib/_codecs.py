"""The registry of codecs, and those for UTF-8, ASCII, Latin-1 and character maps."""

from _buffers import as_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_searches: list[Any] = []
_found: dict[str, Any] = {}


def register(search: Any, /) -> None:
    if not callable(search):
        raise TypeError("argument must be callable")
    _searches.append(search)


def unregister(search: Any, /) -> None:
    _searches[:] = [each for each in _searches if each is not search]
    _found.clear()


def lookup(encoding: str, /) -> Any:
    name = encoding.lower().replace(" ", "_").replace("-", "_")
    if name not in _found:
        __import__("encodings")
        _found[name] = next(filter(None, (search(name) for search in _searches)), None)
    if _found[name] is None:
        del _found[name]
        raise LookupError(f"unknown encoding: {encoding}")
    return _found[name]


def encode(obj: Any, encoding: str = "utf-8", errors: str = "strict") -> Any:
    return lookup(encoding).encode(obj, errors)[0]


def decode(obj: Any, encoding: str = "utf-8", errors: str = "strict") -> Any:
    return lookup(encoding).decode(obj, errors)[0]


def _raise(error: BaseException) -> None:
    raise error


def lookup_error(name: str, /) -> Any:
    def unsupported(error: BaseException) -> None:
        raise NotImplementedError(f"minipy's error handler {name!r} can be named, but not called")

    if name not in ("strict", "ignore", "replace", "xmlcharrefreplace", "backslashreplace", "namereplace", "surrogateescape", "surrogatepass"):
        raise LookupError(f"unknown error handler name {name!r}")
    return _raise if name == "strict" else unsupported


def register_error(name: str, handler: Any, /) -> None:
    """Using the name later raises LookupError, as minipy has only the built-in handlers."""


def _pair(encoding: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    def encoder(text: str, errors: str | None = None, /) -> tuple[bytes, int]:
        return str.encode(text, encoding, errors or "strict"), len(text)

    def decoder(data: Any, errors: str | None = None, /) -> tuple[str, int]:
        data = as_bytes(data)
        return data.decode(encoding, errors or "strict"), len(data)

    # Codec classes keep these as attributes, which must not be bound.
    return staticmethod(encoder), staticmethod(decoder)


ascii_encode, ascii_decode = _pair("ascii")
latin_1_encode, latin_1_decode = _pair("latin-1")
utf_8_encode, _utf_8_decode = _pair("utf-8")


@staticmethod  # type: ignore[misc]
def utf_8_decode(data: Any, errors: str | None = None, final: bool = False, /) -> Any:
    data = as_bytes(data)
    for back in range(1, 1 if final else min(4, len(data) + 1)):
        if data[-back] & 0xC0 != 0x80:
            needed = 1 + sum(data[-back] >= start for start in (0xC2, 0xE0, 0xF0))
            data = data[:-back] if back < needed and data[-back] <= 0xF4 else data
            break
    return _utf_8_decode(data, errors)


def charmap_build(table: str, /) -> dict[int, int]:
    return {ord(character): byte for byte, character in enumerate(table) if character != "\ufffe"}


def _unmapped(errors: str | None, replacement: Any, failure: Exception) -> Any:
    if errors not in ("ignore", "replace"):
        raise failure
    return replacement if errors == "replace" else replacement[:0]


def charmap_encode(text: str, errors: str | None, table: dict[int, int], /) -> tuple[bytes, int]:
    def encoded(at: int, code: int) -> Any:
        if code in table:
            return bytes([table[code]])
        return _unmapped(errors, b"?", UnicodeEncodeError("charmap", text, at, at + 1, "character maps to <undefined>"))

    return b"".join(encoded(at, ord(character)) for at, character in enumerate(text)), len(text)


def charmap_decode(data: Any, errors: str | None, table: str, /) -> tuple[str, int]:
    def decoded(at: int, byte: int) -> Any:
        if table[byte] != "\ufffe":
            return table[byte]
        return _unmapped(errors, "\ufffd", UnicodeDecodeError("charmap", data, at, at + 1, "character maps to <undefined>"))

    data = as_bytes(data)
    return "".join(decoded(at, byte) for at, byte in enumerate(data)), len(data)
