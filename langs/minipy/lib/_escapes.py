"""The codecs that spell characters in ASCII: backslash escapes and UTF-7."""

from _codecs import _escape, _handle  # type: ignore[attr-defined]

from _buffers import as_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SIMPLE = dict(zip("\n\\'\"abfnrtv", ["", *"\\'\"\a\b\f\n\r\t\v"], strict=True))
_WIDTHS = {"x": 2, "u": 4, "U": 8}
_OCTAL = "01234567"
_HEX = "0123456789abcdefABCDEF"
_BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"


def _text(text: Any) -> str:
    if not isinstance(text, str):
        raise TypeError(f"argument 1 must be str, not {type(text).__name__}")
    return text


def _run_end(text: str, start: int, limit: int, allowed: str) -> int:
    """Where the run of at most `limit` allowed characters ends."""
    run = text[start : start + limit]
    return start + len(run) - len(run.lstrip(allowed))


def _spell(text: str) -> str:
    text = text.replace("\\", "\\\\")
    if text.isascii() and text.isprintable():
        return text
    text = text.replace("\t", "\\t").replace("\n", "\\n").replace("\r", "\\r")
    return "".join([each if " " <= each <= "~" else _escape(ord(each)) for each in text])


def escape_encode(data: bytes, errors: str | None = None, /) -> tuple[bytes, int]:
    if not isinstance(data, bytes):
        raise TypeError(f"escape_encode() argument 1 must be bytes, not {type(data).__name__}")
    return _spell(data.decode("latin-1")).replace("'", "\\'").encode(), len(data)


def unicode_escape_encode(text: str, errors: str | None = None, /) -> tuple[bytes, int]:
    return _spell(_text(text)).encode(), len(text)


def raw_unicode_escape_encode(text: str, errors: str | None = None, /) -> tuple[bytes, int]:
    return _text(text).encode("latin-1", "backslashreplace"), len(text)


def _read_escape(text: str, at: int, letters: str, doubts: list[str]) -> tuple[str, int, str]:
    """What the escape at `at` stands for, where it ends, and what is wrong with it.

    `letters` are those that start the longer escapes. Without "x" the text is raw, and has no others.
    """
    letter, start = text[at + 1 : at + 2], at + 2
    if not letter:
        return "", at + 1, "\\ at end of string"
    if letter == "N" and letter in letters:
        end = text.find("}", start) if text[start : start + 1] == "{" else -1
        if end <= start + 1:
            is_open = text[start : start + 1] == "{"
            return "", (len(text) if end < 0 else end) if is_open else start, "malformed \\N character escape"
        try:
            return __import__("_unicodedata").lookup(text[start + 1 : end]), end + 1, ""
        except KeyError:
            return "", end + 1, "unknown Unicode character name"
    if letter in letters:
        end = _run_end(text, start, _WIDTHS[letter], _HEX)
        if end - start < _WIDTHS[letter]:
            return "", end, f"truncated \\{letter}{'X' * _WIDTHS[letter]} escape"
        code = int(text[start:end], 16)
        if code > 0x10FFFF:
            return "", end, "illegal Unicode character" if "x" in letters else "\\Uxxxxxxxx out of range"
        return chr(code), end, ""
    if "x" not in letters:
        return text[at:start], start, ""
    if letter in _OCTAL:
        end = _run_end(text, at + 1, 3, _OCTAL)
        code = int(text[at + 1 : end], 8)
        doubts += [f'"{text[at:end]}" is an invalid octal escape sequence'] * (code > 0xFF)
        return chr(code if "u" in letters else code & 0xFF), end, ""
    if letter not in _SIMPLE:
        doubts.append(f'"\\{letter}" is an invalid escape sequence')
    return _SIMPLE.get(letter, text[at:start]), start, ""


def _unescape(data: Any, errors: str | None, final: bool, name: str, letters: str) -> tuple[str, int]:
    data = data.encode() if isinstance(data, str) else as_bytes(data)
    text, position = data.decode("latin-1"), 0
    pieces: list[str] = []
    doubts: list[str] = []
    while (at := text.find("\\", position)) >= 0:
        pieces.append(text[position:at])
        piece, position, fault = _read_escape(text, at, letters, doubts)
        if fault and not final and position == len(text) and fault[:2] in ("\\ ", "tr", "ma"):
            text, position = text[:at], at
        elif fault and "x" not in letters and at + 1 == len(text):
            piece = "\\"
        elif fault and "u" not in letters:
            piece = _repair_bytes(errors, at, at + 1 == len(text))
        elif fault:
            error = UnicodeDecodeError(name, data, at, position, fault)
            piece, position = _handle(errors, error)
            if error.object is not data:
                data, text = error.object, error.object.decode("latin-1")
        pieces.append(piece)
    if doubts:
        message = f"{'b' * ('u' not in letters)}{doubts[0]}. Such sequences will not work in the future. "
        __import__("warnings").warn(message, DeprecationWarning, 4)
    return "".join(pieces) + text[position:], len(text)


def _repair_bytes(errors: str | None, at: int, is_last: bool) -> str:
    if is_last:
        raise ValueError("Trailing \\ in string")
    if errors in (None, "strict"):
        raise ValueError(f"invalid \\x escape at position {at}")
    if errors not in ("ignore", "replace"):
        raise ValueError(f"decoding error; unknown error handling code: {errors}")
    return "?" * (errors == "replace")


def escape_decode(data: Any, errors: str | None = None, /) -> tuple[bytes, int]:
    text, length = _unescape(data, errors, True, "", "x")
    return text.encode("latin-1"), length


def unicode_escape_decode(data: Any, errors: str | None = None, final: bool = True, /) -> tuple[str, int]:
    return _unescape(data, errors, final, "unicodeescape", "xuUN")


def raw_unicode_escape_decode(data: Any, errors: str | None = None, final: bool = True, /) -> tuple[str, int]:
    return _unescape(data, errors, final, "rawunicodeescape", "uU")


def _is_direct(character: str) -> bool:
    return character in "\t\n\r" or " " <= character <= "}" and character not in "+\\"


def utf_7_encode(text: str, errors: str | None = None, /) -> tuple[bytes, int]:
    from binascii import b2a_base64

    out, at = bytearray(), 0
    while at < len(_text(text)):
        start, at = at, at + 1
        if _is_direct(text[start]) or text[start] == "+":
            out += text[start].replace("+", "+-").encode()
            continue
        while at < len(text) and not _is_direct(text[at]):
            at += 1
        out += b"+" + b2a_base64(text[start:at].encode("utf-16-be", "surrogatepass")).rstrip(b"=\n")
        out += b"-" * (text[at : at + 1] in _BASE64 + "-")
    return bytes(out), len(text)


def _read_shifted(text: str, at: int) -> tuple[str, int, str]:
    """The text of the base-64 run after the plus sign at `at`, where it ends, and what is wrong with it."""
    end, bits, count, units = at + 1, 0, 0, bytearray()
    while end < len(text) and text[end] in _BASE64:
        end, bits, count = end + 1, bits << 6 | _BASE64.index(text[end]), count + 6
        if count >= 16:
            count -= 16
            units += (bits >> count).to_bytes(2)
            bits &= (1 << count) - 1
    closer, piece = text[end : end + 1], units.decode("utf-16-be", "surrogatepass")
    if end == at + 1 and closer:
        return ("+", end + 1, "") if closer == "-" else ("", end + 1, "ill-formed sequence")
    is_unpaired = "\ud800" <= piece[-1:] <= "\udbff"
    fault = "partial character in shift sequence" if count >= 6 else "non-zero padding bits in shift sequence" * bool(bits)
    if not closer and (fault or is_unpaired):
        fault = "unterminated shift sequence"
    piece = piece[:-1] if is_unpaired and (fault or not closer.isascii()) else piece
    return piece, end + bool(closer and (fault or closer == "-")), fault


def utf_7_decode(data: Any, errors: str | None = None, final: bool = False, /) -> tuple[str, int]:
    data = as_bytes(data)
    text, pieces, at = data.decode("latin-1"), [], 0
    while at < len(text):
        if text[at] != "+":
            piece, end, fault = (text[at], at + 1, "") if text[at].isascii() else ("", at + 1, "unexpected special character")
        elif not final and not text[at + 1 :].lstrip(_BASE64):
            break
        else:
            piece, end, fault = _read_shifted(text, at)
        pieces.append(piece)
        if fault:
            error = UnicodeDecodeError("utf7", data, at, end, fault)
            piece, end = _handle(errors, error)
            if error.object is not data:
                data, text = error.object, error.object.decode("latin-1")
            pieces.append(piece)
        at = end
    return "".join(pieces), at
