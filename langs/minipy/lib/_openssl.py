"""The system's OpenSSL 3. Each C function is an attribute of this module, which is bound when it is first used.

A call keeps the lock by which threads take turns, so no two threads are ever in OpenSSL on the same object. Nothing
that is called that way may wait. The few slow functions of `_UNLOCKED` are only given objects that no other thread has.
"""

import _foreign
from _buffers import index
from _foreign import I32, I64, POINTER, U32, U64, Argument, Data, Plan, address_of_view, allocate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn, Self

# A signature is the result's letter and then those of the arguments. `v` is void, and `s` a string that C keeps.
_LAYOUTS = {"p": POINTER, "s": POINTER, "i": I32, "u": U32, "l": I64, "z": U64, "v": None}
_FUNCTIONS = {
    "v": "ERR_clear_error",
    "i": "RAND_status",
    "z": "ERR_peek_last_error OpenSSL_version_num",
    "p": """BIO_s_mem TLS_method TLS_client_method TLS_server_method TLSv1_method TLSv1_1_method TLSv1_2_method""",
    "s": """X509_get_default_cert_dir X509_get_default_cert_dir_env X509_get_default_cert_file
        X509_get_default_cert_file_env""",
    "pi": "OBJ_nid2obj",
    "si": "OBJ_nid2ln OBJ_nid2sn OpenSSL_version",
    "sl": "X509_verify_cert_error_string",
    "sz": "ERR_reason_error_string",
    "vp": """ASN1_OBJECT_free ASN1_OCTET_STRING_free
        AUTHORITY_INFO_ACCESS_free BIO_free_all CRL_DIST_POINTS_free EVP_PKEY_free
        GENERAL_NAMES_free SSL_CTX_free SSL_SESSION_free SSL_free SSL_set_accept_state SSL_set_connect_state
        X509_free""",
    "ip": """ASN1_STRING_length BIO_up_ref OBJ_obj2nid OBJ_sn2nid OPENSSL_sk_num SSL_CIPHER_get_auth_nid
        SSL_CIPHER_get_cipher_nid SSL_CIPHER_get_digest_nid SSL_CIPHER_get_kx_nid SSL_CIPHER_is_aead
        SSL_CTX_get_security_level SSL_CTX_get_verify_mode SSL_CTX_set_default_verify_paths
        SSL_SESSION_has_ticket SSL_do_handshake SSL_get_shutdown SSL_get_state SSL_get_verify_mode SSL_in_before
        SSL_is_init_finished SSL_pending SSL_session_reused SSL_shutdown SSL_verify_client_post_handshake
        X509_NAME_ENTRY_set X509_NAME_entry_count X509_OBJECT_get_type X509_check_ca X509_up_ref""",
    "up": "SSL_CIPHER_get_id X509_VERIFY_PARAM_get_hostflags",
    "lp": "SSL_SESSION_get_time SSL_SESSION_get_timeout SSL_get_verify_result X509_get_version",
    "zp": """BIO_ctrl_pending SSL_CTX_get_num_tickets SSL_CTX_get_options SSL_SESSION_get_ticket_lifetime_hint
        X509_VERIFY_PARAM_get_flags""",
    "pp": """ASN1_STRING_get0_data BIO_new SSL_CTX_get0_param SSL_CTX_get_cert_store SSL_CTX_get_ciphers SSL_CTX_new
        SSL_get0_param SSL_get0_peer_certificate SSL_get0_verified_chain SSL_get1_session SSL_get_SSL_CTX
        SSL_get_ciphers SSL_get_client_ciphers SSL_get_current_cipher SSL_get_current_compression
        SSL_get_peer_cert_chain SSL_get_rbio SSL_new X509_NAME_ENTRY_get_data X509_NAME_ENTRY_get_object
        X509_OBJECT_get0_X509 X509_STORE_get0_objects X509_get0_notAfter X509_get0_notBefore X509_get0_serialNumber
        X509_get_issuer_name X509_get_subject_name a2i_IPADDRESS""",
    "sp": "SSL_CIPHER_get_name SSL_CIPHER_get_version SSL_COMP_get_name SSL_get_version",
    "vpi": "BIO_clear_flags BIO_set_flags SSL_set_post_handshake_auth SSL_set_shutdown",
    "vpu": "X509_VERIFY_PARAM_set_hostflags",
    "ipi": "RAND_bytes SSL_get_error SSL_set_fd",
    "ipz": "SSL_CTX_set_num_tickets X509_VERIFY_PARAM_clear_flags X509_VERIFY_PARAM_set_flags",
    "zpz": "SSL_CTX_clear_options SSL_CTX_set_options",
    "ppi": "OBJ_txt2obj OPENSSL_sk_value X509_NAME_get_entry",
    "spi": "SSL_get_servername",
    "vpp": """OPENSSL_sk_pop_free SSL_CTX_set_keylog_callback SSL_CTX_set_msg_callback SSL_CTX_set_psk_client_callback
        SSL_CTX_set_psk_server_callback SSL_set0_rbio SSL_set0_wbio SSL_set_msg_callback""",
    "ipp": """ASN1_STRING_to_UTF8 ASN1_TIME_print GENERAL_NAME_print PEM_write_bio_X509 PEM_write_bio_X509_AUX
        SSL_CIPHER_get_bits SSL_CTX_set0_tmp_dh_pkey SSL_CTX_set_cipher_list SSL_CTX_use_PrivateKey
        SSL_CTX_use_certificate SSL_CTX_use_psk_identity_hint SSL_set_session X509_STORE_add_cert X509_STORE_add_crl
        X509_VERIFY_PARAM_set1_ip_asc i2a_ASN1_INTEGER i2d_X509_bio SSL_CTX_load_verify_dir EVP_PKEY_is_a
        X509_check_private_key""",
    "ppp": "GENERAL_NAME_get0_value PEM_read_bio_Parameters SSL_SESSION_get_id SSL_set_SSL_CTX d2i_X509_bio",
    "vpip": "SSL_CTX_set_verify SSL_set_verify",
    "lpip": "SSL_CTX_callback_ctrl",
    "vppi": "CRYPTO_free",
    "vpid": "RAND_add",
    "ippi": "BIO_read BIO_write SSL_read",
    "sppi": "SSL_CIPHER_description",
    "ippu": "SSL_CTX_set_alpn_protos SSL_set_session_id_context",
    "ippz": "X509_VERIFY_PARAM_set1_host",
    "zppz": "SSL_get_finished SSL_get_peer_finished",
    "vppp": "SSL_CTX_set_alpn_select_cb SSL_get0_alpn_selected",
    "iizp": "ioctl",
    "ipipi": "OBJ_obj2txt",
    "lpili": "BIO_int_ctrl",
    "lpilp": "BIO_ctrl SSL_CTX_ctrl SSL_ctrl",
    "ippiz": "X509_NAME_print_ex",
    "ippzp": "SSL_write_ex",
    "ppipp": "X509_get_ext_d2i",
    "ppppp": "PEM_X509_INFO_read_bio PEM_read_bio_PrivateKey PEM_read_bio_X509 PEM_read_bio_X509_AUX",
}
_UNLOCKED = ("PEM_X509_INFO_read_bio", "PEM_read_bio_PrivateKey")
_TELLING_ERRNO = ("SSL_do_handshake", "SSL_read", "SSL_shutdown", "SSL_write_ex")
_LIBRARY, _RTLD_NOW = "libssl.so.3", 2
# How much of C's memory may be taken before the collector is asked whether any of it has been dropped.
_LEAST_ALLOWANCE = 48 << 20

try:
    _handle = _foreign.open(_LIBRARY.encode(), _RTLD_NOW)
except OSError as _error:
    raise ImportError(f"ssl needs OpenSSL 3, and cannot load {_LIBRARY}: {_error}", name="_ssl") from None
_signatures: dict[str, str] = {}
_held, _allowance = 0, _LEAST_ALLOWANCE


class _Function(Data):  # type: ignore[misc]
    __call__ = Data._b_call_


def _argument(value: Any) -> Any:
    if value is None:
        return Argument(POINTER, 0, None)
    if type(value) is memoryview:
        return Argument(POINTER, address_of_view(value), value)
    if type(value) is bytes:
        return Argument(POINTER, _foreign.terminated(value), value)
    if type(value) is Owned:
        return Argument(POINTER, value.address(), value)
    if type(value) is Cell:
        return Argument(POINTER, value._b_address_, value)
    return Argument(POINTER, value, None)


def _parameter(letter: str) -> tuple[Any, Any]:
    layout = _foreign.F64 if letter == "d" else _LAYOUTS[letter]
    return (_argument if letter == "p" else lambda value: Argument(layout, value, None)), layout


def text_at(address: int) -> str | None:
    return _foreign.read_string(address).decode("utf-8", "surrogateescape") if address else None


def address_of(name: str) -> int:
    return _foreign.symbol(_handle, name.encode())


def __getattr__(name: str) -> Any:
    if not _signatures:
        _signatures.update({it: signature for signature, names in _FUNCTIONS.items() for it in names.split()})
    if name not in _signatures:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    result, letters = _signatures[name][0], _signatures[name][1:]
    manner = name in _TELLING_ERRNO, name not in _UNLOCKED
    finish = text_at if result == "s" else None
    function = allocate(_Function, 8, 8)
    POINTER.store(function._b_address_, address_of(name))
    parameters = tuple(map(_parameter, letters))
    function._b_call_by_(Plan(parameters, _parameter("p"), _LAYOUTS[result], None, finish, *manner))
    globals()[name] = function
    return function


def callback(signature: str) -> Any:
    """Decorates a function, and gives what makes it one of C's on demand, and gives its address."""

    def decorate(function: Any) -> Any:
        pointer = allocate(_Function, 8, 8)

        def address() -> int:
            if not POINTER.load(pointer._b_address_):
                result, *layouts = [_LAYOUTS[letter] for letter in signature]
                _foreign.attach_callback(pointer, function, tuple(layouts), (None,) * len(layouts), result, None, False)
            return POINTER.load(pointer._b_address_)

        return address

    return decorate


class Cell(Data):  # type: ignore[misc]
    """A zeroed word for C to put a result in."""

    def __new__(cls) -> Self:
        return allocate(cls, 8, 8)

    def word(self) -> int:
        return POINTER.load(self._b_address_)

    def number(self) -> int:
        return I32.load(self._b_address_)


class Opaque:
    """The base of what stands for an object of C's, and so cannot be copied."""

    __slots__ = ()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"cannot pickle '{type(self).__module__}.{type(self).__name__}' object")


class Owned(Opaque):
    """A reference to an object of C's, which ends with a `with` block or when this is collected.

    Another object's finaliser may still reach it then, so C is given this and never its address.
    """

    __slots__ = ("_address", "_free", "_size", "is_in_use")

    def __init__(self, address: int, free: Any, size: int = 0) -> None:
        self._address, self._free, self._size = address, free, 0
        # It is set for the length of a call that may run Python, and so finalisers.
        self.is_in_use = False
        if not address:
            raise MemoryError
        self.weigh(size)

    def address(self) -> int:
        if not self._address:
            raise ValueError("the TLS object has been finalised")
        return self._address

    def weigh(self, size: int) -> None:
        """Notes that it holds about this many more bytes, which the collector cannot see."""
        global _held
        self._size += size
        _held += size

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        global _held
        address, self._address = self._address, 0
        if address:
            _held -= self._size
            self._free(address)

    def __del__(self) -> None:
        if not self.is_in_use:
            self.__exit__()


def make_room() -> None:
    """Collects garbage if much of C's memory has been taken since it was last done. It may run finalisers."""
    global _allowance
    if _held > _allowance:
        _allowance = 2 * _held
        __import__("gc").collect()
        _allowance = _LEAST_ALLOWANCE + 2 * _held


def string(text: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"argument must be str, not {type(text).__name__}")
    data = str.encode(text)
    if b"\0" in data:
        raise ValueError("embedded null character")
    return data


def view_of(data: Any) -> memoryview:
    """A view that C may read. The buffer cannot move until it is released."""
    try:
        view = memoryview(data)
    except TypeError:
        raise TypeError(f"a bytes-like object is required, not '{type(data).__name__}'") from None
    if not view.c_contiguous:
        view.release()
        raise BufferError("memoryview: underlying buffer is not C-contiguous")
    return view


def in_range(value: Any, bits: int) -> int:
    """An integer whose magnitude fits in so many bits."""
    number = index(value)
    if not -(1 << bits) <= number < 1 << bits:
        raise OverflowError("Python int too large to convert to a C integer")
    return number
