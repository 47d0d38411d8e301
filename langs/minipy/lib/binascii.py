"""Conversions between bytes and their ASCII encodings, for `base64` and others."""

from _buffers import as_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_SEXTETS = [_ALPHABET.find(byte) for byte in range(256)]
_HEX_DIGITS = b"0123456789abcdefABCDEF"
_PAD = ord("=")
_CRC32_TABLE: list[int] = []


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


def b2a_base64(data: Any, /, *, newline: bool = True) -> bytes:
    data = as_bytes(data)
    missing = -len(data) % 3
    data += bytes(missing)
    out = []
    for at in range(0, len(data), 3):
        group = data[at] << 16 | data[at + 1] << 8 | data[at + 2]
        out.append(_ALPHABET[group >> 18])
        out.append(_ALPHABET[group >> 12 & 63])
        out.append(_ALPHABET[group >> 6 & 63])
        out.append(_ALPHABET[group & 63])
    return bytes(out[: len(out) - missing]) + b"=" * missing + (b"\n" if newline else b"")


def a2b_base64(data: Any, /, *, strict_mode: bool = False) -> bytes:
    out = []
    count = bits = pads = 0
    for byte in _encoded(data):
        if byte == _PAD:
            pads += 1
            if strict_mode and count == 0:
                raise Error("Leading padding not allowed")
            if strict_mode and count % 4 == 1:
                break
            if strict_mode and pads > -count % 4:
                raise Error("Excess padding not allowed")
        elif _SEXTETS[byte] < 0:
            if strict_mode:
                raise Error("Only base64 data is allowed")
        elif strict_mode and pads:
            is_complete = pads == -count % 4
            raise Error("Excess data after padding" if is_complete else "Discontinuous padding not allowed")
        else:
            bits = (bits << 6 | _SEXTETS[byte]) & 0xFFF
            count, pads = count + 1, 0
            if count % 4 != 1:
                out.append(bits >> (-count % 4 * 2) & 255)
    if count % 4 == 1:
        raise Error(
            f"Invalid base64-encoded string: number of data characters ({count}) cannot be 1 more than a multiple of 4"
        )
    if pads < -count % 4:
        raise Error("Incorrect padding")
    return bytes(out)


def b2a_hex(data: Any, sep: Any = None, bytes_per_sep: int = 1) -> bytes:
    data = as_bytes(data)
    return (data.hex() if sep is None else data.hex(sep, bytes_per_sep)).encode("ascii")


def a2b_hex(hexstr: Any, /) -> bytes:
    digits = _encoded(hexstr)
    if len(digits) % 2:
        raise Error("Odd-length string")
    if digits.strip(_HEX_DIGITS):
        raise Error("Non-hexadecimal digit found")
    return bytes.fromhex(digits.decode("ascii"))


hexlify = b2a_hex
unhexlify = a2b_hex


def crc32(data: Any, crc: int = 0, /) -> int:
    if not _CRC32_TABLE:
        for entry in range(256):
            for _ in range(8):
                entry = entry >> 1 ^ (entry & 1) * 0xEDB88320
            _CRC32_TABLE.append(entry)
    crc = ~crc & 0xFFFFFFFF
    for byte in as_bytes(data):
        crc = crc >> 8 ^ _CRC32_TABLE[(crc ^ byte) & 255]
    return crc ^ 0xFFFFFFFF


def crc_hqx(data: Any, crc: int, /) -> int:
    crc &= 0xFFFF
    for byte in as_bytes(data):
        crc ^= byte << 8
        for _ in range(8):
            crc = (crc << 1 ^ (crc >> 15) * 0x1021) & 0xFFFF
    return crc


def __getattr__(name: str) -> Any:
    if name in ("a2b_uu", "b2a_uu", "a2b_qp", "b2a_qp"):
        raise AttributeError(f"minipy does not support binascii.{name}")
    raise AttributeError(f"module 'binascii' has no attribute {name!r}")
