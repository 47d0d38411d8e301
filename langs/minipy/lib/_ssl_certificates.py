"""Certificates and object identifiers as Python's values."""

import _foreign
import _openssl as c
from _buffers import index
from _foreign import I32, POINTER
from _ssl_errors import check
from _ssl_memory import members, printed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

ENCODING_PEM, ENCODING_DER, _ENCODING_PEM_AUX = 1, 2, 0x101
_WORD = 8
_ALTERNATIVE_NAMES, _REVOCATION_LISTS, _ISSUER_ACCESS = 85, 103, 177
_ACCESS_METHODS = {"OCSP": 178, "caIssuers": 179}
_TEXT_NAMES = {1: "email", 2: "DNS", 6: "URI"}
_DIRECTORY_NAME, _ADDRESS, _IDENTIFIER = 4, 7, 8
_RFC_2253 = 0x1110317


def _bytes_of(string: int) -> bytes:
    return _foreign.read(c.ASN1_STRING_get0_data(string), c.ASN1_STRING_length(string))


def _text_of(string: int) -> str:
    start = c.Cell()
    length = c.ASN1_STRING_to_UTF8(start, string)
    check(length + 1)
    try:
        return _foreign.read(start.word(), length).decode()
    finally:
        c.CRYPTO_free(start.word(), None, 0)


def _identifier_text(identifier: Any, is_numeric: bool) -> str:
    length = max(c.OBJ_obj2txt(None, 0, identifier, is_numeric), 0)
    room = bytearray(length + 1)
    c.OBJ_obj2txt(memoryview(room), len(room), identifier, is_numeric)
    return room[:length].decode()


def _distinguished_name(name: int) -> tuple[Any, ...]:
    levels: dict[int, list[tuple[str, str]]] = {}
    for at in range(c.X509_NAME_entry_count(name)):
        entry = c.X509_NAME_get_entry(name, at)
        kind = _identifier_text(c.X509_NAME_ENTRY_get_object(entry), False)
        levels.setdefault(c.X509_NAME_ENTRY_set(entry), []).append((kind, _text_of(c.X509_NAME_ENTRY_get_data(entry))))
    return tuple(map(tuple, levels.values()))


def _address_text(packed: bytes) -> str:
    if len(packed) == 16:
        return ":".join(f"{int.from_bytes(packed[at : at + 2]):X}" for at in range(0, 16, 2))
    return ".".join(map(str, packed)) if len(packed) == 4 else "<invalid>"


def _general_name(name: int) -> tuple[str, Any]:
    cell = c.Cell()
    value, kind = c.GENERAL_NAME_get0_value(name, cell), cell.number()
    if kind in _TEXT_NAMES:
        # Its whole length counts, so that a zero byte cannot pass one name off as another.
        return _TEXT_NAMES[kind], _bytes_of(value).decode()
    if kind == _DIRECTORY_NAME:
        return "DirName", _distinguished_name(value)
    if kind == _ADDRESS:
        return "IP Address", _address_text(_bytes_of(value))
    if kind == _IDENTIFIER:
        return "Registered ID", _identifier_text(value, False)
    label, _, text = printed(c.GENERAL_NAME_print, name).decode().partition(":")
    return label, text


def _extension(certificate: Any, number: int, free: Any, read: Any) -> list[Any] | None:
    """What `read` makes of each member of an extension that is a list."""
    stack = c.X509_get_ext_d2i(certificate, number, None, None)
    if not stack:
        c.ERR_clear_error()
        return None
    with c.Owned(stack, free):
        return [read(member) for member in members(stack)]


def _access(description: int) -> tuple[int, str, Any]:
    return c.OBJ_obj2nid(POINTER.load(description)), *_general_name(POINTER.load(description + _WORD))


def _distribution_point(point: int) -> list[tuple[str, Any]]:
    name = POINTER.load(point)
    is_full_name = name and I32.load(name) == 0
    return [_general_name(it) for it in members(POINTER.load(name + _WORD))] if is_full_name else []


def describe(certificate: Any) -> dict[str, Any]:
    """What `getpeercert` gives."""
    fields = {
        "subject": _distinguished_name(c.X509_get_subject_name(certificate)),
        "issuer": _distinguished_name(c.X509_get_issuer_name(certificate)),
        "version": c.X509_get_version(certificate) + 1,
        "serialNumber": printed(c.i2a_ASN1_INTEGER, c.X509_get0_serialNumber(certificate)).decode(),
        "notBefore": printed(c.ASN1_TIME_print, c.X509_get0_notBefore(certificate)).decode(),
        "notAfter": printed(c.ASN1_TIME_print, c.X509_get0_notAfter(certificate)).decode(),
    }
    if (names := _extension(certificate, _ALTERNATIVE_NAMES, c.GENERAL_NAMES_free, _general_name)) is not None:
        fields["subjectAltName"] = tuple(names)
    accesses = _extension(certificate, _ISSUER_ACCESS, c.AUTHORITY_INFO_ACCESS_free, _access) or []
    for key, wanted in _ACCESS_METHODS.items():
        if places := tuple(place for method, kind, place in accesses if method == wanted and kind == "URI"):
            fields[key] = places
    points = _extension(certificate, _REVOCATION_LISTS, c.CRL_DIST_POINTS_free, _distribution_point) or []
    if places := tuple(place for point in points for kind, place in point if kind == "URI"):
        fields["crlDistributionPoints"] = places
    return fields


def encoded(certificate: Any) -> bytes:
    return printed(c.i2d_X509_bio, certificate)


def share(address: int) -> Any:
    """A reference of our own to a certificate that something else holds."""
    c.X509_up_ref(address)
    return c.Owned(address, c.X509_free)


class Certificate(c.Opaque):  # type: ignore[misc]
    """One certificate of a chain."""

    __module__ = "_ssl"
    __slots__ = ("_certificate",)
    _certificate: Any

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        raise TypeError("cannot create '_ssl.Certificate' instances")

    def public_bytes(self, format: int = ENCODING_PEM) -> bytes | str:
        if format == ENCODING_DER:
            return encoded(self._certificate)
        if format not in (ENCODING_PEM, _ENCODING_PEM_AUX):
            raise ValueError("Unsupported format")
        write = c.PEM_write_bio_X509 if format == ENCODING_PEM else c.PEM_write_bio_X509_AUX
        return printed(write, self._certificate).decode()

    def get_info(self) -> dict[str, Any]:
        return describe(self._certificate)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Certificate):
            return NotImplemented
        return encoded(self._certificate) == encoded(other._certificate)

    def __hash__(self) -> int:
        return hash(encoded(self._certificate))

    def __repr__(self) -> str:
        subject = printed(c.X509_NAME_print_ex, c.X509_get_subject_name(self._certificate), 0, _RFC_2253)
        return f"<_ssl.Certificate {subject.decode()!r}>"


def wrap(address: int) -> Certificate:
    made = object.__new__(Certificate)
    made._certificate = share(address)
    return made


def _identifier_fields(identifier: Any) -> tuple[int, str, str, str | None]:
    number = c.OBJ_obj2nid(identifier)
    if not number:
        raise ValueError("Unknown object")
    return number, c.OBJ_nid2sn(number), c.OBJ_nid2ln(number), _identifier_text(identifier, True) or None


def txt2obj(txt: str, name: bool = False) -> tuple[int, str, str, str | None]:
    """The number, short name, long name and dotted form of an object identifier."""
    address = c.OBJ_txt2obj(c.string(txt), int(not name))
    if not address:
        c.ERR_clear_error()
        raise ValueError(f"unknown object '{txt[:100]}'")
    with c.Owned(address, c.ASN1_OBJECT_free) as identifier:
        return _identifier_fields(identifier)


def nid2obj(nid: int, /) -> tuple[int, str, str, str | None]:
    """As `txt2obj`, from OpenSSL's number for the identifier."""
    if (nid := index(nid)) < 0:
        raise ValueError("NID must be positive.")
    address = c.OBJ_nid2obj(c.in_range(nid, 31))
    if not address:
        c.ERR_clear_error()
        raise ValueError(f"unknown NID {nid}")
    return _identifier_fields(address)
