"""The exceptions of `ssl`, and making them from OpenSSL's queue of errors."""

import _openssl as c

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SSL_ERROR_SSL, SSL_ERROR_WANT_READ, SSL_ERROR_WANT_WRITE, SSL_ERROR_WANT_X509_LOOKUP = 1, 2, 3, 4
SSL_ERROR_SYSCALL, SSL_ERROR_ZERO_RETURN, SSL_ERROR_WANT_CONNECT, SSL_ERROR_EOF = 5, 6, 7, 8
SSL_ERROR_INVALID_ERROR_CODE = 10

# A code has the number of a part of OpenSSL above that of a reason, unless it is marked as holding an `errno`.
_REASON_BITS, _FROM_SYSTEM = 23, 1 << 31
# It marks a reason that any part may give, which has no name.
_COMMON = 1 << 19
_PARTS = {
    3: "BN", 4: "RSA", 5: "DH", 6: "EVP", 7: "BUF", 8: "OBJ", 9: "PEM", 10: "DSA", 11: "X509", 13: "ASN1",
    14: "CONF", 15: "CRYPTO", 16: "EC", 20: "SSL", 32: "BIO", 33: "PKCS7", 34: "X509V3", 35: "PKCS12", 36: "RAND",
    39: "OCSP", 40: "UI", 44: "OSSL_STORE", 57: "PROV", 60: "OSSL_DECODER",
}  # fmt: skip
NO_START_LINE = 9 << _REASON_BITS | 108
BAD_PEM_FILE = 20 << _REASON_BITS | _COMMON | 9
NOTHING_TO_TRUST = 11 << _REASON_BITS | 136
_VERIFY_FAILED, _UNEXPECTED_EOF = 20 << _REASON_BITS | 134, 20 << _REASON_BITS | 294
_MISMATCHES = {62: "Hostname", 64: "IP address"}


class SSLError(OSError):
    """An error in the TLS layer."""

    __module__ = "ssl"
    library: str | None
    reason: str | None

    def __str__(self) -> str:
        return self.strerror if isinstance(self.strerror, str) else str(self.args)


class SSLCertVerificationError(SSLError, ValueError):
    """The peer's certificate was not accepted."""

    __module__ = "ssl"
    verify_code: int
    verify_message: str


class SSLZeroReturnError(SSLError):
    """The TLS connection has been shut down in good order."""

    __module__ = "ssl"


class SSLWantReadError(SSLError):
    """The operation can go on only once more has been received."""

    __module__ = "ssl"


class SSLWantWriteError(SSLError):
    """The operation can go on only once more has been sent."""

    __module__ = "ssl"


class SSLSyscallError(SSLError):
    """The system failed during a TLS operation."""

    __module__ = "ssl"


class SSLEOFError(SSLError):
    """The transport ended before the TLS connection was shut down."""

    __module__ = "ssl"


_ENDED = SSLEOFError, SSL_ERROR_EOF, "EOF occurred in violation of protocol"
_OUTCOMES = {
    SSL_ERROR_ZERO_RETURN: (SSLZeroReturnError, "TLS/SSL connection has been closed (EOF)"),
    SSL_ERROR_WANT_READ: (SSLWantReadError, "The operation did not complete (read)"),
    SSL_ERROR_WANT_WRITE: (SSLWantWriteError, "The operation did not complete (write)"),
    SSL_ERROR_SYSCALL: (SSLSyscallError, "Some I/O error occurred"),
}


def take_code() -> int:
    """The latest error of this thread, or 0. It empties the queue."""
    code = c.ERR_peek_last_error()
    if code:
        c.ERR_clear_error()
    return code


def system_error(number: int) -> OSError:
    return OSError(number, __import__("posix").strerror(number))


def _described(cls: Any, number: int, message: str | None, code: int, detail: str = "") -> Any:
    library = reason = None
    if code:
        text = c.ERR_reason_error_string(code)
        library, message = _PARTS.get(code >> _REASON_BITS), message or text
        # A reason's name is its text in capitals. Later releases reworded the alerts, and kept their names.
        if text and not code & _COMMON:
            reason = text.replace("ssl/tls alert", "sslv3 alert").upper().replace(" ", "_").replace("-", "_")
    label = f"[{library}: {reason}] " if library and reason else f"[{library}] " if library else ""
    error = cls(number, f"{label}{message or 'unknown error'}{detail}")
    error.library, error.reason = library, reason
    return error


def failure(message: str | None = None, code: int | None = None) -> OSError:
    """The exception for a call that has just failed, or for the given code."""
    latest = take_code()
    code = latest if code is None else code
    if code & _FROM_SYSTEM:
        return system_error(code & ~_FROM_SYSTEM)
    return _described(SSLError, code & (1 << _REASON_BITS) - 1, message, code)


def check(result: int) -> int:
    if result <= 0:
        raise failure()
    return result


def connection_failure(ssl: Any, outcome: int, errno: int, hostname: str | None) -> OSError:
    """The exception for an operation on a connection, of which `SSL_get_error` gave `outcome`."""
    code = take_code()
    if code & _FROM_SYSTEM:
        return system_error(code & ~_FROM_SYSTEM)
    if outcome == SSL_ERROR_SYSCALL and not code:
        return system_error(errno) if errno else _described(*_ENDED, 0)
    if code == _UNEXPECTED_EOF:
        return _described(*_ENDED, code)
    if code == _VERIFY_FAILED:
        result = c.SSL_get_verify_result(ssl)
        if result in _MISMATCHES:
            why = f"{_MISMATCHES[result]} mismatch, certificate is not valid for '{hostname}'."
        else:
            why = c.X509_verify_cert_error_string(result)
        error = _described(SSLCertVerificationError, SSL_ERROR_SSL, None, code, f": {why}")
        error.verify_code, error.verify_message = result, why
        return error
    cls, message = _OUTCOMES.get(outcome, (SSLError, None if code else "A failure in the SSL library occurred"))
    return _described(cls, outcome, message, code)
