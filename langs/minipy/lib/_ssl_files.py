"""Loading certificates, keys and parameters.

Python reads the files and OpenSSL parses the bytes, so other threads run during a read, and a file that the program
wrote and dropped is complete.
"""

import _foreign
import _openssl as c
from _foreign import POINTER
from _ssl_certificates import describe
from _ssl_errors import BAD_PEM_FILE, NO_START_LINE, NOTHING_TO_TRUST, check, failure, take_code
from _ssl_memory import members, new_stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SET_CHAIN, _ADD_TO_CHAIN = 88, 89
_WORD = 8
# About how many bytes OpenSSL keeps for a certificate.
_CERTIFICATE_SIZE = 6 << 10


def path_of(path: Any, name: str) -> bytes:
    try:
        encoded = bytes(__import__("os").fsencode(path))
    except TypeError:
        raise TypeError(f"{name} should be a valid filesystem path") from None
    if b"\0" in encoded:
        raise ValueError("embedded null byte")
    return encoded


def _contents(path: Any) -> bytes:
    with open(__import__("os").fspath(path), "rb", buffering=0) as file:
        return file.read()


class _Password:
    """The answer to OpenSSL's question for the password of a key."""

    def __init__(self, source: Any) -> None:
        self.source = source if callable(source) else self.checked(source, "password should be a string or callable")
        self.error: BaseException | None = None

    @staticmethod
    def checked(password: Any, complaint: str) -> bytes:
        if not isinstance(password, (str, bytes, bytearray)):
            raise TypeError(complaint)
        return str.encode(password) if isinstance(password, str) else bytes(memoryview(password))

    def get(self, most: int) -> bytes:
        if callable(self.source):
            self.source = self.checked(self.source(), "password callback must return a string")
        if len(self.source) > most:
            raise ValueError(f"password cannot be longer than {most} bytes")
        return self.source


_passwords: dict[int, _Password] = {}


@c.callback("ipiip")  # type: ignore[untyped-decorator]
def _give_password(room: int, size: int, is_for_writing: int, key: int) -> int:
    password = _passwords[key]
    if password.error is None:
        try:
            _foreign.write(room, data := password.get(size))
            return len(data)
        except BaseException as error:  # noqa: BLE001 (it is raised once OpenSSL has returned)
            password.error = error
    return -1


def _read_key(data: bytes, password: _Password | None) -> Any:
    """With no password, OpenSSL asks for one on the terminal if it needs it."""
    with new_stream(data) as stream:
        if password is None:
            address = c.PEM_read_bio_PrivateKey(stream, None, None, None)
        else:
            _passwords[stream.address()] = password
            try:
                address = c.PEM_read_bio_PrivateKey(stream, None, _give_password(), stream)
            finally:
                del _passwords[stream.address()]
    take_code()
    if not address:
        raise password and password.error or failure(code=BAD_PEM_FILE)
    return c.Owned(address, c.EVP_PKEY_free)


def _read_certificates(data: bytes, read: Any) -> tuple[list[Any], int]:
    """The certificates of a PEM text, and the error that ended them."""
    found = []
    with new_stream(data) as stream:
        # The empty password keeps OpenSSL from asking for one.
        while address := read(stream, None, None, b""):
            found.append(c.Owned(address, c.X509_free))
    return found, take_code()


def load_chain(context: Any, certfile: Any, keyfile: Any, password: Any) -> None:
    certfile = path_of(certfile, "certfile")
    keyfile = None if keyfile is None else path_of(keyfile, "keyfile")
    password = None if password is None else _Password(password)
    data = _contents(certfile)
    chain, code = _read_certificates(data, c.PEM_read_bio_X509_AUX)
    if not chain or code != NO_START_LINE:
        raise failure(code=BAD_PEM_FILE)
    with _read_key(data if keyfile is None else _contents(keyfile), password) as key:
        # Everything has been read by now, so no connection is made with a certificate and without its key.
        check(c.X509_check_private_key(chain[0], key))
        check(c.SSL_CTX_use_certificate(context, chain[0]))
        check(c.SSL_CTX_use_PrivateKey(context, key))
    check(c.SSL_CTX_ctrl(context, _SET_CHAIN, 0, None))
    for certificate in chain[1:]:
        check(c.SSL_CTX_ctrl(context, _ADD_TO_CHAIN, 1, certificate))
    context.weigh(len(chain) * _CERTIFICATE_SIZE)


def _read_binary_certificates(data: bytes) -> tuple[list[Any], int]:
    found: list[Any] = []
    with new_stream(data) as stream:
        while c.BIO_ctrl_pending(stream):
            if not (address := c.d2i_X509_bio(stream, None)):
                return found, take_code() or BAD_PEM_FILE
            found.append(c.Owned(address, c.X509_free))
    return found, 0


def trust_data(context: Any, data: Any) -> None:
    complaint = "cadata should be an ASCII string or a bytes-like object"
    if is_text := isinstance(data, str):
        if not str.isascii(data):
            raise TypeError(complaint)
        data = str.encode(data)
    else:
        try:
            data = bytes(memoryview(data))
        except TypeError:
            raise TypeError(complaint) from None
    if not data:
        raise ValueError("Empty certificate data")
    found, code = _read_certificates(data, c.PEM_read_bio_X509) if is_text else _read_binary_certificates(data)
    if not found:
        raise failure(f"{'no start line' if is_text else 'not enough data'}: cadata does not contain a certificate", 0)
    for certificate in found:
        with certificate:
            check(c.X509_STORE_add_cert(c.SSL_CTX_get_cert_store(context), certificate))
    context.weigh(len(found) * _CERTIFICATE_SIZE)
    if code not in (0, NO_START_LINE):
        raise failure(code=code)


def _free_records(stack: int) -> None:
    c.OPENSSL_sk_pop_free(stack, c.address_of("X509_INFO_free"))


def trust_file(context: Any, path: bytes) -> None:
    with new_stream(_contents(path)) as stream:
        stack = c.PEM_X509_INFO_read_bio(stream, None, None, b"")
    if not stack:
        raise failure(code=BAD_PEM_FILE)
    count = 0
    with c.Owned(stack, _free_records) as records:
        for record in members(records):
            # A record starts with a certificate and a revocation list, either of which may be null.
            for place, add in (record, c.X509_STORE_add_cert), (record + _WORD, c.X509_STORE_add_crl):
                if item := POINTER.load(place):
                    count += bool(check(add(c.SSL_CTX_get_cert_store(context), item)))
    if not count:
        raise failure(code=NOTHING_TO_TRUST)
    context.weigh(count * _CERTIFICATE_SIZE)


def trust_system(context: Any) -> None:
    def count() -> int:
        return c.OPENSSL_sk_num(c.X509_STORE_get0_objects(c.SSL_CTX_get_cert_store(context)))

    before = count()
    check(c.SSL_CTX_set_default_verify_paths(context))
    context.weigh((count() - before) * _CERTIFICATE_SIZE)


def load_dh_parameters(context: Any, path: Any) -> None:
    with new_stream(_contents(path)) as stream:
        address = c.PEM_read_bio_Parameters(stream, None)
    if not address or not c.EVP_PKEY_is_a(address, b"DH"):
        c.EVP_PKEY_free(address)
        raise failure(code=NO_START_LINE)
    if not c.SSL_CTX_set0_tmp_dh_pkey(context, address):
        c.EVP_PKEY_free(address)
        raise failure()


def describe_file(path: Any, /) -> dict[str, Any]:
    """What `getpeercert` would give for the first certificate of a PEM file."""
    found, _ = _read_certificates(_contents(path), c.PEM_read_bio_X509)
    if not found:
        raise failure("Error decoding PEM-encoded file", 0)
    return describe(found[0])
