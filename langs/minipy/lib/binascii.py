"""Conversions between bytes and their ASCII encodings, for `base64` and others."""

from _base64 import b2a_base64, crc32, decode  # noqa: F401 (crc32 is to export)
from _buffers import as_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = [
    *("Error", "Incomplete", "a2b_base64", "a2b_hex", "a2b_qp", "a2b_uu", "b2a_base64", "b2a_hex", "b2a_qp", "b2a_uu"),
    *("crc32", "crc_hqx", "hexlify", "unhexlify"),
]

_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_UU_ALPHABET = bytes(range(32, 96))
_HEX_DIGITS = b"0123456789abcdefABCDEF"
_LINE_LENGTH = 76


class Error(ValueError):
    pass


class Incomplete(Exception):
    pass


def _encoded(data: Any) -> bytes:
    """What is to be decoded may also be an ASCII string."""
    if not isinstance(data, str):
        return as_bytes(data)
    if not data.isascii():
        raise ValueError("string argument should contain only ASCII characters")
    return data.encode("ascii")


def a2b_base64(data: Any, /, *, strict_mode: bool = False) -> bytes:
    text = _encoded(data)
    try:
        return decode(text, strict_mode)
    except ValueError as error:
        raise Error(*error.args) from None


def b2a_hex(data: Any, sep: Any = None, bytes_per_sep: int = 1) -> bytes:
    data = as_bytes(data)
    return (data.hex() if sep is None else data.hex(sep, bytes_per_sep)).encode("ascii")


def a2b_hex(hexstr: Any, /) -> bytes:
    digits = _encoded(hexstr)
    if len(digits) % 2:
        raise Error("Odd-length string")
    try:
        data = bytes.fromhex(digits)
    except ValueError:
        data = b""
    # Unlike this function, `fromhex` skips white space.
    if 2 * len(data) != len(digits):
        raise Error("Non-hexadecimal digit found")
    return data


hexlify = b2a_hex
unhexlify = a2b_hex


def b2a_uu(data: Any, /, *, backtick: bool = False) -> bytes:
    data = as_bytes(data)
    if len(data) > 45:
        raise Error("At most 45 bytes at once")
    line = bytes([32 + len(data)]) + b2a_base64(data).translate(bytes.maketrans(_ALPHABET + b"=", _UU_ALPHABET + b" "))
    return line.replace(b" ", b"`") if backtick else line


def a2b_uu(string: Any, /) -> bytes:
    line = _encoded(string).translate(bytes.maketrans(b"`\r\n", b"   "))
    length = (_encoded(string)[:1] or b"\0")[0] - 32 & 63
    end = 1 + (length * 4 + 2) // 3
    if line[1:end].translate(None, _UU_ALPHABET):
        raise Error("Illegal char")
    if line[end:].strip(b" "):
        raise Error("Trailing garbage")
    return decode(line[1:end].translate(bytes.maketrans(_UU_ALPHABET, _ALPHABET)).ljust(84, b"A"), False)[:length]


def a2b_qp(data: Any, header: bool = False) -> bytes:
    data, out, position = _encoded(data), bytearray(), 0
    data = data.replace(b"_", b" ") if header else data
    while (at := data.find(b"=", position)) >= 0:
        out += data[position:at]
        after = data[at + 1 : at + 3]
        if after[:1] in b"\r\n":
            position = data.find(b"\n", at) + 1 or len(data)
        elif len(after) == 2 and not after.strip(_HEX_DIGITS):
            out += bytes.fromhex(after)
            position = at + 3
        else:
            out += b"="
            position = at + 1 + after.startswith(b"=")
    return bytes(out + data[position:])


def _needs_quoting(data: bytes, at: int, column: int, quotetabs: bool, istext: bool, header: bool) -> bool:
    byte, following = data[at : at + 1], data[at + 1 : at + 2]
    if byte in b"\r\n":
        return not istext
    if byte in b"\t ":
        return quotetabs or not following
    if byte == b".":
        return column == 0 and following in (b"", b"\n", b"\r", b"\0")
    return not b" " < byte <= b"~" or byte == b"=" or header and byte == b"_"


def b2a_qp(data: Any, quotetabs: bool = False, istext: bool = True, header: bool = False) -> bytes:
    data, out, column = as_bytes(data), bytearray(), 0
    newline = b"\r\n" if data[: data.find(b"\n") + 1].endswith(b"\r\n") else b"\n"
    for at, byte in enumerate(data):
        if istext and data.startswith(b"\r\n", at):
            continue
        if istext and byte == 10:
            if out.endswith((b" ", b"\t")):
                out += b"=%02X" % out.pop()
            out += newline
            column = 0
            continue
        is_quoted = _needs_quoting(data, at, column, quotetabs, istext, header)
        piece = b"=%02X" % byte if is_quoted else b"_" if header and byte == 32 else bytes([byte])
        if column + len(piece) >= _LINE_LENGTH and (is_quoted or data[at + 1 : at + 2] not in b"\n"):
            out += b"=" + newline
            column = 0
        out += piece
        column += len(piece)
    return bytes(out)


def crc_hqx(data: Any, crc: int, /) -> int:
    crc &= 0xFFFF
    for byte in as_bytes(data):
        crc ^= byte << 8
        for _ in range(8):
            crc = (crc << 1 ^ (crc >> 15) * 0x1021) & 0xFFFF
    return crc
