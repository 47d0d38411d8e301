"""The registries of codecs and of error handlers. `_transcode` has the common codecs, and `_escapes` the rest."""

from _buffers import as_bytes, index
from _transcode import *

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

_searches: list[Any] = []
_found: dict[str, Any] = {}


def _check_name(name: Any, function: str) -> None:
    if not isinstance(name, str):
        raise TypeError(f"{function}() argument must be str, not {type(name).__name__}")
    if "\0" in name:
        raise ValueError("embedded null character")
    str.encode(name)


def register(search_function: Any, /) -> None:
    if not callable(search_function):
        raise TypeError("argument must be callable")
    # The library's own search comes first.
    __import__("encodings")
    _searches.append(search_function)


def unregister(search_function: Any, /) -> None:
    _searches[:] = [each for each in _searches if each is not search_function]
    _found.clear()


def lookup(encoding: str, /) -> Any:
    if type(encoding) is str and encoding in _found:
        return _found[encoding]
    _check_name(encoding, "lookup")
    kept = [each if each.isascii() and each.isalnum() or each == "." else " " for each in encoding]
    name = "_".join("".join(kept).lower().split())
    if name not in _found:
        __import__("encodings")
        codec = next((found for search in _searches if (found := search(name)) is not None), None)
        if codec is None:
            raise LookupError(f"unknown encoding: {encoding}")
        if not isinstance(codec, tuple) or len(codec) != 4:
            raise TypeError("codec search functions must return 4-tuples")
        _found[name] = codec
    _found[encoding] = _found[name]
    return _found[name]


def _run(direction: int, obj: Any, encoding: str, errors: str | None) -> Any:
    function = lookup(encoding)[direction]
    try:
        result = function(obj) if errors is None else function(obj, errors)
    except BaseException as error:
        error.add_note(f"{'de' if direction else 'en'}coding with {encoding!r} codec failed")
        raise
    if not isinstance(result, tuple) or len(result) != 2:
        raise TypeError(f"{'de' if direction else 'en'}coder must return a tuple (object, integer)")
    return result[0]


def encode(obj: Any, encoding: str = "utf-8", errors: str | None = None) -> Any:
    return _run(0, obj, encoding, errors)


def decode(obj: Any, encoding: str = "utf-8", errors: str | None = None) -> Any:
    return _run(1, obj, encoding, errors)


def _run_for_text(direction: int, obj: Any, encoding: str, errors: str | None) -> Any:
    verb, wanted = ("decode", str) if direction else ("encode", bytes)
    if not getattr(lookup(encoding), "_is_text_encoding", True):
        raise LookupError(f"'{encoding}' is not a text encoding; use codecs.{verb}() to handle arbitrary codecs")
    result = _run(direction, obj, encoding, errors)
    if not isinstance(result, wanted):
        raise TypeError(
            f"'{encoding}' {verb}r returned '{type(result).__name__}' instead of '{wanted.__name__}'; "
            f"use codecs.{verb}() to {verb} to arbitrary types"
        )
    return result


def _encode_text(text: str, encoding: str, errors: str | None) -> Any:
    return _run_for_text(0, text, encoding, errors)


def _decode_text(data: bytes, encoding: str, errors: str | None) -> Any:
    return _run_for_text(1, data, encoding, errors) if data else ""


def _handle(errors: str | None, error: Any) -> tuple[Any, int]:
    """What the handler puts in place of the fault, and the position to go on from."""
    answer = lookup_error(errors or "strict")(error)
    is_decoding = isinstance(error, UnicodeDecodeError)
    if not (isinstance(answer, tuple) and len(answer) == 2 and isinstance(answer[0], str if is_decoding else (str, bytes))):
        kind, wanted = ("decoding", "str") if is_decoding else ("encoding", "str/bytes")
        raise TypeError(f"{kind} error handler must return ({wanted}, int) tuple")
    if is_decoding and not isinstance(error.object, bytes):
        raise TypeError("UnicodeError 'object' attribute must be a bytes")
    position, length = index(answer[1]), len(error.object)
    position += length if position < 0 else 0
    if not 0 <= position <= length:
        raise IndexError(f"position {position} from error handler out of bounds")
    return answer[0], position


def _culprits(error: Any, *kinds: type) -> tuple[Any, int]:
    """The characters or bytes at fault, and where they end."""
    if not isinstance(error, kinds or (UnicodeEncodeError, UnicodeDecodeError, UnicodeTranslateError)):
        raise TypeError(f"don't know how to handle {type(error).__name__} in error callback")
    details: Any = error
    end = min(max(details.end, 1), len(details.object))
    return details.object[max(min(details.start, len(details.object) - 1), 0) : end], end


def _escape(code: int) -> str:
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"


def _strict(error: Any, /) -> NoReturn:
    raise error if isinstance(error, BaseException) else TypeError("codec must pass exception instance")


def _ignore(error: Any, /) -> tuple[str, int]:
    return "", _culprits(error)[1]


def _replace(error: Any, /) -> tuple[str, int]:
    culprits, end = _culprits(error)
    if isinstance(error, UnicodeDecodeError):
        return "\ufffd", end
    return ("?" if isinstance(error, UnicodeEncodeError) else "\ufffd") * len(culprits), end


def _xmlcharrefreplace(error: Any, /) -> tuple[str, int]:
    culprits, end = _culprits(error, UnicodeEncodeError)
    return "".join([f"&#{ord(each)};" for each in culprits]), end


def _backslashreplace(error: Any, /) -> tuple[str, int]:
    culprits, end = _culprits(error)
    return "".join([_escape(each if isinstance(each, int) else ord(each)) for each in culprits]), end


def _namereplace(error: Any, /) -> tuple[str, int]:
    from _unicodedata import name

    culprits, end = _culprits(error, UnicodeEncodeError)
    return "".join([f"\\N{{{name(each)}}}" if name(each, "") else _escape(ord(each)) for each in culprits]), end


def _surrogateescape(error: Any, /) -> tuple[Any, int]:
    culprits, end = _culprits(error, UnicodeEncodeError, UnicodeDecodeError)
    if isinstance(culprits, str):
        if not all("\udc80" <= each <= "\udcff" for each in culprits):
            raise error
        return bytes([ord(each) - 0xDC00 for each in culprits]), end
    count = next((at for at, byte in enumerate(culprits[:4]) if byte < 0x80), len(culprits[:4]))
    if not count:
        raise error
    return "".join([chr(0xDC00 + byte) for byte in culprits[:count]]), end - len(culprits) + count


def _surrogatepass(error: Any, /) -> tuple[Any, int]:
    culprits, end = _culprits(error, UnicodeEncodeError, UnicodeDecodeError)
    name = error.encoding.lower().replace("-", "").replace("_", "").replace("cp65001", "utf8")
    if name not in ("utf8", "utf16", "utf16le", "utf16be", "utf32", "utf32le", "utf32be"):
        raise error
    encoding = "utf-8" if name == "utf8" else f"utf-{name[3:5]}-{name[5:] or 'le'}"
    if isinstance(culprits, str):
        if not all("\ud800" <= each <= "\udfff" for each in culprits):
            raise error
        return culprits.encode(encoding, "surrogatepass"), end
    start, size = end - len(culprits), 3 if name == "utf8" else int(name[3:5]) // 8
    try:
        text = error.object[start : start + size].decode(encoding, "surrogatepass")
    except UnicodeDecodeError:
        text = ""
    if not "\ud800" <= text <= "\udfff":
        raise error
    return text, start + size


_BUILT_IN = _strict, _ignore, _replace, _xmlcharrefreplace, _backslashreplace, _namereplace, _surrogateescape, _surrogatepass
_handlers: dict[str, Any] = {handler.__name__[1:]: handler for handler in _BUILT_IN}


def lookup_error(name: str, /) -> Any:
    _check_name(name, "lookup_error")
    if name not in _handlers:
        raise LookupError(f"unknown error handler name '{name}'")
    return _handlers[name]


def register_error(errors: str, handler: Any, /) -> None:
    _check_name(errors, "register_error")
    if not callable(handler):
        raise TypeError("handler must be callable")
    _handlers[errors] = handler


def _unregister_error(errors: str, /) -> bool:
    if any(handler.__name__[1:] == errors for handler in _BUILT_IN):
        raise ValueError(f"cannot un-register built-in error handler '{errors}'")
    return _handlers.pop(errors, None) is not None


def charmap_build(table: str, /) -> dict[int, int]:
    return {ord(character): byte for byte, character in enumerate(table) if character != "\ufffe"}


def readbuffer_encode(data: Any, errors: str | None = None, /) -> tuple[bytes, int]:
    result = data.encode() if isinstance(data, str) else as_bytes(data)
    return result, len(result)


def _loaded_later(name: str) -> Callable[..., Any]:
    """A function of `_escapes`. Codec classes keep it as an attribute, which must not be bound."""
    return staticmethod(lambda *arguments: getattr(__import__("_escapes"), name)(*arguments))


escape_encode, escape_decode = map(_loaded_later, ("escape_encode", "escape_decode"))
utf_7_encode, utf_7_decode = map(_loaded_later, ("utf_7_encode", "utf_7_decode"))
unicode_escape_encode = _loaded_later("unicode_escape_encode")
unicode_escape_decode = _loaded_later("unicode_escape_decode")
raw_unicode_escape_encode = _loaded_later("raw_unicode_escape_encode")
raw_unicode_escape_decode = _loaded_later("raw_unicode_escape_decode")
