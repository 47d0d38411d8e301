"""The base of `ssl.SSLContext`: the settings, keys and trusted certificates that connections share."""

import _openssl as c
from _buffers import index
from _ssl_certificates import describe, encoded, share
from _ssl_errors import SSLError, check, failure
from _ssl_memory import members

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

PROTOCOL_TLS, PROTOCOL_TLSv1, PROTOCOL_TLSv1_1, PROTOCOL_TLSv1_2 = 2, 3, 4, 5
PROTOCOL_TLS_CLIENT, PROTOCOL_TLS_SERVER = 16, 17
CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED = 0, 1, 2
PROTO_MINIMUM_SUPPORTED, PROTO_MAXIMUM_SUPPORTED = -2, -1
PROTO_SSLv3, PROTO_TLSv1, PROTO_TLSv1_1, PROTO_TLSv1_2, PROTO_TLSv1_3 = range(0x300, 0x305)
OP_ALL, OP_NO_COMPRESSION, OP_CIPHER_SERVER_PREFERENCE = 0x80000050, 1 << 17, 1 << 22
OP_NO_SSLv3, OP_NO_TLSv1, OP_NO_TLSv1_2, OP_NO_TLSv1_1, OP_NO_TLSv1_3 = 1 << 25, 1 << 26, 1 << 27, 1 << 28, 1 << 29
VERIFY_X509_TRUSTED_FIRST, HOSTFLAG_NO_PARTIAL_WILDCARDS = 0x8000, 4
# Forward secrecy, and authenticated encryption or else SHA-2, with keys of at least 112 bits' strength.
DEFAULT_CIPHERS = "@SECLEVEL=2:ECDH+AESGCM:ECDH+CHACHA20:ECDH+AES:DHE+AES:!aNULL:!eNULL:!aDSS:!SHA1:!AESCCM"

# Each protocol's function in OpenSSL, and its name if it is deprecated.
_METHODS = {
    PROTOCOL_TLS: ("TLS_method", "TLS"),
    PROTOCOL_TLSv1: ("TLSv1_method", "TLSv1"),
    PROTOCOL_TLSv1_1: ("TLSv1_1_method", "TLSv1_1"),
    PROTOCOL_TLSv1_2: ("TLSv1_2_method", "TLSv1_2"),
    PROTOCOL_TLS_CLIENT: ("TLS_client_method", None),
    PROTOCOL_TLS_SERVER: ("TLS_server_method", None),
}
_NEGOTIATING = PROTOCOL_TLS, PROTOCOL_TLS_CLIENT, PROTOCOL_TLS_SERVER
_OLD_VERSIONS = {PROTO_SSLv3: "SSLv3", PROTO_TLSv1: "TLSv1", PROTO_TLSv1_1: "TLSv1_1"}
_NO_VERSION = OP_NO_SSLv3 | OP_NO_TLSv1 | OP_NO_TLSv1_1 | OP_NO_TLSv1_2 | OP_NO_TLSv1_3
# OpenSSL's flags for each of `CERT_NONE`, `CERT_OPTIONAL` and `CERT_REQUIRED`.
_VERIFY_MODES = 0, 1, 3
# The commands of `SSL_CTX_ctrl`.
_FIRST_STATISTIC, _SET_MODE, _SET_NAME_CALLBACK, _SET_GROUPS = 20, 33, 53, 91
_SET_MINIMUM, _SET_MAXIMUM, _GET_MINIMUM, _GET_MAXIMUM = 123, 124, 130, 131
_STATISTICS = """number connect connect_good connect_renegotiate accept accept_good accept_renegotiate hits
    callback_hits misses timeouts cache_full"""
_MOVING_BUFFERS, _AUTO_RETRY, _RELEASE_BUFFERS = 2, 4, 16
_CERTIFICATE, _REVOCATION_LIST = 1, 2
_SIZE = 32 << 10


def _part(name: str) -> Any:
    """A module that a program needs only once it uses TLS, and not when it merely imports `ssl`."""
    return __import__(f"_ssl_{name}")


def _deprecated(what: str) -> None:
    __import__("warnings").warn(f"{what} deprecated", DeprecationWarning, 2)


def _checked_callback(function: Any, complaint: str) -> Any:
    if function is not None and not callable(function):
        raise TypeError(complaint)
    return function


class _Hooks:
    """What a context's connections need when OpenSSL calls back."""

    protocols = b""
    server_name: Any = None
    message: Any = None
    client_key: Any = None
    server_key: Any = None
    key_log: Any = None
    key_log_name: Any = None

    def close_key_log(self) -> None:
        log, self.key_log, self.key_log_name = self.key_log, None, None
        if log is not None:
            log.close()

    __del__ = close_key_log


class _SSLContext(c.Opaque):  # type: ignore[misc]
    __module__ = "_ssl"
    __slots__ = ("__checks_hostname", "__post_handshake_auth", "__protocol", "_handle_", "_hooks_")
    _handle_: Any
    _hooks_: _Hooks
    __protocol: int
    __checks_hostname: bool
    __post_handshake_auth: bool

    def __new__(cls, protocol: int, /) -> Self:
        if (protocol := index(protocol)) not in _METHODS:
            raise ValueError(f"invalid or unsupported protocol version {protocol}")
        method, old_name = _METHODS[protocol]
        if old_name:
            _deprecated(f"ssl.PROTOCOL_{old_name} is")
        c.make_room()
        self = object.__new__(cls)
        self._handle_ = handle = c.Owned(check(c.SSL_CTX_new(getattr(c, method)())), c.SSL_CTX_free, _SIZE)
        self._hooks_, self.__protocol, self.__post_handshake_auth = _Hooks(), int(protocol), False
        self.__checks_hostname = protocol == PROTOCOL_TLS_CLIENT
        c.SSL_CTX_set_verify(handle, _VERIFY_MODES[CERT_REQUIRED if self.__checks_hostname else CERT_NONE], None)
        c.SSL_CTX_set_options(handle, OP_ALL | OP_NO_SSLv3 | OP_NO_COMPRESSION | OP_CIPHER_SERVER_PREFERENCE)
        c.SSL_CTX_ctrl(handle, _SET_MODE, _MOVING_BUFFERS | _AUTO_RETRY | _RELEASE_BUFFERS, None)
        check(c.SSL_CTX_set_cipher_list(handle, DEFAULT_CIPHERS.encode()))
        if protocol in _NEGOTIATING:
            check(c.SSL_CTX_ctrl(handle, _SET_MINIMUM, PROTO_TLSv1_2, None))
        c.X509_VERIFY_PARAM_set_flags(self.__verification(), VERIFY_X509_TRUSTED_FIRST)
        c.X509_VERIFY_PARAM_set_hostflags(self.__verification(), HOSTFLAG_NO_PARTIAL_WILDCARDS)
        return self

    def __verification(self) -> int:
        return c.SSL_CTX_get0_param(self._handle_)

    def _wrap_socket(
        self, sock: Any, server_side: bool, server_hostname: Any = None, *, owner: Any = None, session: Any = None
    ) -> Any:
        return _part("connection").connect(self, sock, None, bool(server_side), server_hostname, owner, session)

    def _wrap_bio(
        self,
        incoming: Any,
        outgoing: Any,
        server_side: bool,
        server_hostname: Any = None,
        *,
        owner: Any = None,
        session: Any = None,
    ) -> Any:
        streams = incoming, outgoing
        return _part("connection").connect(self, None, streams, bool(server_side), server_hostname, owner, session)

    def _settings_(self) -> tuple[int, bool, bool]:
        """What a new connection goes by, whatever a subclass makes of the properties."""
        return self.__protocol, self.__checks_hostname, self.__post_handshake_auth

    @property
    def protocol(self) -> int:
        return self.__protocol

    @property
    def security_level(self) -> int:
        return c.SSL_CTX_get_security_level(self._handle_)

    @property
    def check_hostname(self) -> bool:
        return self.__checks_hostname

    @check_hostname.setter
    def check_hostname(self, value: bool) -> None:
        self.__checks_hostname = bool(value)
        if self.__checks_hostname and not c.SSL_CTX_get_verify_mode(self._handle_):
            c.SSL_CTX_set_verify(self._handle_, _VERIFY_MODES[CERT_REQUIRED], None)

    @property
    def verify_mode(self) -> int:
        return _VERIFY_MODES.index(c.SSL_CTX_get_verify_mode(self._handle_))

    @verify_mode.setter
    def verify_mode(self, value: int) -> None:
        if (mode := index(value)) not in (CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED):
            raise ValueError("invalid value for verify_mode")
        if mode == CERT_NONE and self.__checks_hostname:
            raise ValueError("Cannot set verify_mode to CERT_NONE when check_hostname is enabled.")
        c.SSL_CTX_set_verify(self._handle_, _VERIFY_MODES[mode], None)

    @property
    def verify_flags(self) -> int:
        return c.X509_VERIFY_PARAM_get_flags(self.__verification())

    @verify_flags.setter
    def verify_flags(self, value: int) -> None:
        flags = index(value)
        c.X509_VERIFY_PARAM_clear_flags(self.__verification(), ~flags)
        c.X509_VERIFY_PARAM_set_flags(self.__verification(), flags)

    @property
    def _host_flags(self) -> int:
        return c.X509_VERIFY_PARAM_get_hostflags(self.__verification())

    @_host_flags.setter
    def _host_flags(self, value: int) -> None:
        flags = index(value)
        c.X509_VERIFY_PARAM_set_hostflags(self.__verification(), flags)

    @property
    def options(self) -> int:
        return c.SSL_CTX_get_options(self._handle_)

    @options.setter
    def options(self, value: int) -> None:
        if (options := int(c.in_range(value, 64))) < 0:
            raise OverflowError("options cannot be negative")
        if options & ~c.SSL_CTX_get_options(self._handle_) & _NO_VERSION:
            _deprecated("ssl.OP_NO_SSL*/ssl.OP_NO_TLS* options are")
        c.SSL_CTX_clear_options(self._handle_, ~options)
        c.SSL_CTX_set_options(self._handle_, options)

    @property
    def post_handshake_auth(self) -> bool:
        return self.__post_handshake_auth

    @post_handshake_auth.setter
    def post_handshake_auth(self, value: bool) -> None:
        self.__post_handshake_auth = bool(value)

    @property
    def num_tickets(self) -> int:
        return c.SSL_CTX_get_num_tickets(self._handle_)

    @num_tickets.setter
    def num_tickets(self, value: int) -> None:
        if (count := c.in_range(value, 63)) < 0:
            raise ValueError("value must be non-negative")
        if self.__protocol != PROTOCOL_TLS_SERVER:
            raise ValueError("SSLContext is not a server context.")
        check(c.SSL_CTX_set_num_tickets(self._handle_, count))

    def __limit_version(self, command: int, value: int) -> None:
        version = c.in_range(value, 63)
        if self.__protocol not in _NEGOTIATING:
            raise ValueError("The context's protocol doesn't support modification of highest and lowest version.")
        if version in _OLD_VERSIONS:
            _deprecated(f"ssl.TLSVersion.{_OLD_VERSIONS[version]} is")
        if version == PROTO_MINIMUM_SUPPORTED:
            version = 0 if command == _SET_MINIMUM else PROTO_TLSv1
        elif version == PROTO_MAXIMUM_SUPPORTED:
            version = 0 if command == _SET_MAXIMUM else PROTO_TLSv1_3
        elif not PROTO_SSLv3 <= version <= PROTO_TLSv1_3:
            raise ValueError(f"Unsupported TLS/SSL version {version:#x}")
        if not c.SSL_CTX_ctrl(self._handle_, command, version, None):
            raise ValueError(f"Unsupported protocol version {version:#x}")

    @property
    def minimum_version(self) -> int:
        return c.SSL_CTX_ctrl(self._handle_, _GET_MINIMUM, 0, None) or PROTO_MINIMUM_SUPPORTED

    @minimum_version.setter
    def minimum_version(self, value: int) -> None:
        self.__limit_version(_SET_MINIMUM, value)

    @property
    def maximum_version(self) -> int:
        return c.SSL_CTX_ctrl(self._handle_, _GET_MAXIMUM, 0, None) or PROTO_MAXIMUM_SUPPORTED

    @maximum_version.setter
    def maximum_version(self, value: int) -> None:
        self.__limit_version(_SET_MAXIMUM, value)

    def set_ciphers(self, cipherlist: str, /) -> None:
        """Chooses the cipher suites of TLS 1.2 and earlier, by a list in OpenSSL's format."""
        if not c.SSL_CTX_set_cipher_list(self._handle_, c.string(cipherlist)):
            c.ERR_clear_error()
            raise SSLError("No cipher can be selected.")

    def get_ciphers(self) -> list[dict[str, Any]]:
        """The cipher suites that are enabled, the most wanted first."""
        details = _part("ciphers").details
        return [details(cipher) for cipher in members(c.SSL_CTX_get_ciphers(self._handle_))]

    def set_ecdh_curve(self, name: Any, /) -> None:
        """Chooses the one curve on which keys are agreed."""
        number = c.OBJ_sn2nid(_part("files").path_of(name, "the curve's name"))
        if not number:
            raise ValueError(f"unknown elliptic curve name {name!r}")
        check(c.SSL_CTX_ctrl(self._handle_, _SET_GROUPS, 1, memoryview(__import__("_struct").pack("i", number))))

    def load_cert_chain(self, certfile: Any, keyfile: Any = None, password: Any = None) -> None:
        """Loads our own certificate, those that vouch for it, and its private key."""
        _part("files").load_chain(self._handle_, certfile, keyfile, password)

    def load_verify_locations(self, cafile: Any = None, capath: Any = None, cadata: Any = None) -> None:
        """Trusts the certificates of a file, of a folder of hashed names, or of PEM text or DER bytes."""
        if cafile is None and capath is None and cadata is None:
            raise TypeError("cafile, capath and cadata cannot be all omitted")
        files = _part("files")
        cafile = None if cafile is None else files.path_of(cafile, "cafile")
        capath = None if capath is None else files.path_of(capath, "capath")
        if cadata is not None:
            files.trust_data(self._handle_, cadata)
        if cafile is not None:
            files.trust_file(self._handle_, cafile)
        if capath is not None:
            check(c.SSL_CTX_load_verify_dir(self._handle_, capath))

    def set_default_verify_paths(self) -> None:
        """Trusts the certificates that the system does."""
        _part("files").trust_system(self._handle_)

    def load_dh_params(self, path: Any, /) -> None:
        """Loads the parameters for Diffie-Hellman key exchange."""
        _part("files").load_dh_parameters(self._handle_, path)

    def __trusted(self) -> tuple[list[Any], int]:
        """The certificates that have been loaded, and the number of revocation lists."""
        items = members(c.X509_STORE_get0_objects(c.SSL_CTX_get_cert_store(self._handle_)))
        kinds = [c.X509_OBJECT_get_type(item) for item in items]
        certificates = [share(c.X509_OBJECT_get0_X509(it)) for it, kind in zip(items, kinds) if kind == _CERTIFICATE]
        return certificates, kinds.count(_REVOCATION_LIST)

    def cert_store_stats(self) -> dict[str, int]:
        """How many certificates and revocation lists have been loaded, and how many of the former are authorities'."""
        certificates, lists = self.__trusted()
        authorities = sum(bool(c.X509_check_ca(it)) for it in certificates)
        return {"x509": len(certificates), "crl": lists, "x509_ca": authorities}

    def get_ca_certs(self, binary_form: bool = False) -> list[Any]:
        """The authorities' certificates that have been loaded. One in a folder is loaded only when it is needed."""
        convert = encoded if binary_form else describe
        return [convert(certificate) for certificate in self.__trusted()[0] if c.X509_check_ca(certificate)]

    def session_stats(self) -> dict[str, int]:
        """Counts of the sessions that have been made and reused."""
        commands = enumerate(_STATISTICS.split(), _FIRST_STATISTIC)
        return {name: c.SSL_CTX_ctrl(self._handle_, it, 0, None) for it, name in commands if name != "callback_hits"}

    def _set_alpn_protocols(self, protocols: Any, /) -> None:
        packed = self._hooks_.protocols = bytes(c.view_of(protocols))
        if c.SSL_CTX_set_alpn_protos(self._handle_, packed, len(packed)):
            raise failure("the list of ALPN protocols is not valid")
        c.SSL_CTX_set_alpn_select_cb(self._handle_, _part("callbacks").on_protocols(), None)

    @property
    def sni_callback(self) -> Any:
        """What a server calls with the connection, the name that the client asks for, and this context."""
        return self._hooks_.server_name

    @sni_callback.setter
    def sni_callback(self, function: Any) -> None:
        if self.__protocol == PROTOCOL_TLS_CLIENT:
            raise ValueError("sni_callback cannot be set on TLS_CLIENT context")
        self._hooks_.server_name = _checked_callback(function, "not a callable object")
        address = None if function is None else _part("callbacks").on_server_name()
        c.SSL_CTX_callback_ctrl(self._handle_, _SET_NAME_CALLBACK, address)

    @property
    def _msg_callback(self) -> Any:
        return self._hooks_.message

    @_msg_callback.setter
    def _msg_callback(self, function: Any) -> None:
        self._hooks_.message = _checked_callback(function, "callback must be callable.")
        c.SSL_CTX_set_msg_callback(self._handle_, None if function is None else _part("callbacks").on_message())

    @property
    def keylog_filename(self) -> Any:
        """The file to which each connection's secrets are added, for debugging."""
        return self._hooks_.key_log_name

    @keylog_filename.setter
    def keylog_filename(self, path: Any) -> None:
        self._hooks_.close_key_log()
        if path is not None:
            log = open(__import__("os").fspath(path), "ab", buffering=0)  # noqa: SIM115 (the hooks close it)
            self._hooks_.key_log, self._hooks_.key_log_name = log, path
            if log.seekable() and not log.tell():
                log.write(b"# TLS secrets, logged by minipy\n")
            c.SSL_CTX_set_keylog_callback(self._handle_, _part("callbacks").on_secret())

    def set_psk_client_callback(self, callback: Any) -> None:
        """Sets what gives a client's identity and pre-shared key, for the server's hint."""
        if self.__protocol == PROTOCOL_TLS_SERVER:
            raise failure("Cannot add PSK client callback to a PROTOCOL_TLS_SERVER context", 0)
        self._hooks_.client_key = _checked_callback(callback, "callback must be callable")
        address = None if callback is None else _part("callbacks").on_client_key()
        c.SSL_CTX_set_psk_client_callback(self._handle_, address)

    def set_psk_server_callback(self, callback: Any, identity_hint: str | None = None) -> None:
        """Sets what gives the pre-shared key for a client's identity."""
        if self.__protocol == PROTOCOL_TLS_CLIENT:
            raise failure("Cannot add PSK server callback to a PROTOCOL_TLS_CLIENT context", 0)
        _checked_callback(callback, "callback must be callable")
        hint = None if identity_hint is None else c.string(identity_hint)
        if not c.SSL_CTX_use_psk_identity_hint(self._handle_, hint):
            c.ERR_clear_error()
            raise ValueError("failed to set server identity hint")
        self._hooks_.server_key = callback
        address = None if callback is None else _part("callbacks").on_server_key()
        c.SSL_CTX_set_psk_server_callback(self._handle_, address)
