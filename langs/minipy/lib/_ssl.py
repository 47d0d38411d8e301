"""What the library's `ssl` is built on. The parts are in the modules `_ssl_…`, and they call C through `_openssl`."""

import _openssl as c
import _ssl_context
import _ssl_errors
from _ssl_certificates import ENCODING_DER, ENCODING_PEM, Certificate, nid2obj, txt2obj
from _ssl_context import _SSLContext
from _ssl_memory import MemoryBIO
from _ssl_sessions import SSLSession

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = [
    "ENCODING_DER", "ENCODING_PEM", "Certificate", "MemoryBIO", "SSLSession", "_SSLContext", "nid2obj", "txt2obj",
]  # fmt: skip

_PUBLIC = "CERT_", "HOSTFLAG_", "OP_", "PROTO", "SSL", "VERIFY_"
for _module in _ssl_context, _ssl_errors:
    globals().update({name: value for name, value in vars(_module).items() if name.startswith(_PUBLIC)})

_ALERTS = {
    "CLOSE_NOTIFY": 0, "UNEXPECTED_MESSAGE": 10, "BAD_RECORD_MAC": 20, "RECORD_OVERFLOW": 22,
    "DECOMPRESSION_FAILURE": 30, "HANDSHAKE_FAILURE": 40, "BAD_CERTIFICATE": 42, "UNSUPPORTED_CERTIFICATE": 43,
    "CERTIFICATE_REVOKED": 44, "CERTIFICATE_EXPIRED": 45, "CERTIFICATE_UNKNOWN": 46, "ILLEGAL_PARAMETER": 47,
    "UNKNOWN_CA": 48, "ACCESS_DENIED": 49, "DECODE_ERROR": 50, "DECRYPT_ERROR": 51, "PROTOCOL_VERSION": 70,
    "INSUFFICIENT_SECURITY": 71, "INTERNAL_ERROR": 80, "USER_CANCELLED": 90, "NO_RENEGOTIATION": 100,
    "UNSUPPORTED_EXTENSION": 110, "CERTIFICATE_UNOBTAINABLE": 111, "UNRECOGNIZED_NAME": 112,
    "BAD_CERTIFICATE_STATUS_RESPONSE": 113, "BAD_CERTIFICATE_HASH_VALUE": 114, "UNKNOWN_PSK_IDENTITY": 115,
}  # fmt: skip
globals().update({f"ALERT_DESCRIPTION_{name}": number for name, number in _ALERTS.items()})

PROTOCOL_SSLv23 = _ssl_context.PROTOCOL_TLS
OP_NO_SSLv2 = OP_SINGLE_DH_USE = OP_SINGLE_ECDH_USE = 0
OP_LEGACY_SERVER_CONNECT, OP_ENABLE_KTLS, OP_IGNORE_UNEXPECTED_EOF, OP_NO_TICKET = 1 << 2, 1 << 3, 1 << 7, 1 << 14
OP_ENABLE_MIDDLEBOX_COMPAT, OP_NO_RENEGOTIATION = 1 << 20, 1 << 30
VERIFY_DEFAULT, VERIFY_CRL_CHECK_LEAF, VERIFY_CRL_CHECK_CHAIN = 0, 0x4, 0xC
VERIFY_X509_STRICT, VERIFY_ALLOW_PROXY_CERTS, VERIFY_X509_PARTIAL_CHAIN = 0x20, 0x40, 0x80000
HOSTFLAG_ALWAYS_CHECK_SUBJECT, HOSTFLAG_NO_WILDCARDS, HOSTFLAG_MULTI_LABEL_WILDCARDS = 1, 2, 8
HOSTFLAG_SINGLE_LABEL_SUBDOMAINS, HOSTFLAG_NEVER_CHECK_SUBJECT = 16, 32
HAS_SNI = HAS_TLS_UNIQUE = HAS_ECDH = HAS_ALPN = HAS_PSK = HAS_PHA = True
HAS_TLSv1 = HAS_TLSv1_1 = HAS_TLSv1_2 = HAS_TLSv1_3 = True
HAS_NPN = HAS_SSLv2 = HAS_SSLv3 = False
_DEFAULT_CIPHERS = _ssl_context.DEFAULT_CIPHERS

OPENSSL_VERSION = c.OpenSSL_version(0)
OPENSSL_VERSION_NUMBER = c.OpenSSL_version_num()
OPENSSL_VERSION_INFO = _OPENSSL_API_VERSION = (
    *(OPENSSL_VERSION_NUMBER >> shift & 0xFF for shift in (28, 20, 12, 4)),
    OPENSSL_VERSION_NUMBER & 0xF,
)

# What is loaded when it is first asked for.
_ELSEWHERE = {
    "_SSLSocket": ("_ssl_connection", "_SSLSocket"),
    "_test_decode_cert": ("_ssl_files", "describe_file"),
}


def __getattr__(name: str) -> Any:
    if name not in _ELSEWHERE:
        raise AttributeError(f"module '_ssl' has no attribute {name!r}")
    module, attribute = _ELSEWHERE[name]
    return getattr(__import__(module), attribute)


def RAND_bytes(n: int, /) -> bytes:
    """Random bytes that are fit for keys."""
    if (count := c.in_range(n, 31)) < 0:
        raise ValueError("num must be positive")
    room = bytearray(count)
    _ssl_errors.check(c.RAND_bytes(memoryview(room), count))
    return bytes(room)


def RAND_add(string: Any, entropy: float, /) -> None:
    """Mixes bytes into the state of the generator."""
    with c.view_of(string.encode() if isinstance(string, str) else string) as view:
        c.RAND_add(view, c.in_range(view.nbytes, 31), entropy)


def RAND_status() -> bool:
    """Whether the generator has been seeded."""
    return bool(c.RAND_status())


def get_default_verify_paths() -> tuple[str, str, str, str]:
    """The variable that names the file of trusted certificates, its default, and the same for their folder."""
    file = c.X509_get_default_cert_file_env(), c.X509_get_default_cert_file()
    return *file, c.X509_get_default_cert_dir_env(), c.X509_get_default_cert_dir()
