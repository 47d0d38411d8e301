"""One TLS connection, over a socket or a pair of `MemoryBIO`s. `ssl.SSLSocket` and `ssl.SSLObject` each hold one.

An operation is a series of *steps*, each one call of OpenSSL. A step never waits, as the socket is made non-blocking
for its length, so it needs no lock against other threads unless it calls back. The waiting is done between steps. So
one thread may read while another writes.
"""

from _socket import socket
from _thread import RLock
from select import POLLIN, POLLOUT, poll
from time import monotonic

import _foreign
import _openssl as c
from _ssl_callbacks import on_message, running
from _ssl_certificates import describe, encoded, share, wrap
from _ssl_ciphers import summary
from _ssl_context import PROTOCOL_TLS_CLIENT, PROTOCOL_TLS_SERVER, _SSLContext
from _ssl_errors import (
    SSL_ERROR_WANT_READ,
    SSL_ERROR_WANT_WRITE,
    SSL_ERROR_ZERO_RETURN,
    check,
    connection_failure,
    failure,
    system_error,
)
from _ssl_memory import MemoryBIO, members
from _ssl_sessions import SSLSession, session_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

_SET_HOST_NAME, _SET_DESCRIPTOR = 55, 104
_SET_NON_BLOCKING, _EBADF = 0x5421, 9
_SENT_SHUTDOWN, _RECEIVED_SHUTDOWN = 1, 2
_VERIFY_PEER, _VERIFY_POST_HANDSHAKE = 1, 8
# Before the handshake, after it, and on reading the client's first message. In any other state OpenSSL may be pointing
# into the certificate that a change of context would free.
_STATES_FOR_NEW_CONTEXT = 0, 1, 20
# The most that a record holds, and so that one step reads.
_RECORD = 16 << 10
_SIZE = 64 << 10
_LONGEST_FINISHED = 128
# In seconds. Another thread's step may take in what a wait is for, and then the socket gives no sign.
_GLANCE = 0.05
_LONGEST_WAIT = 24 * 3600
_ON, _OFF = memoryview(b"\1\1\1\1"), memoryview(b"\0\0\0\0")


def _free(address: int) -> None:
    # OpenSSL would otherwise bar the session of a connection that was not shut down from being used again.
    c.SSL_set_shutdown(address, _SENT_SHUTDOWN | _RECEIVED_SHUTDOWN)
    c.SSL_free(address)


def _shake_hands(ssl: int, view: Any, size: int) -> int:
    return c.SSL_do_handshake(ssl)


def _read(ssl: int, view: Any, size: int) -> int:
    return c.SSL_read(ssl, view, size)


def _write(ssl: int, view: Any, size: int) -> int:
    return c.SSL_write_ex(ssl, view, size, c.Cell())


def _shut_down(ssl: int, view: Any, size: int) -> int:
    # The first call that succeeds only sends our notice, and the next looks for the peer's.
    result = c.SSL_shutdown(ssl) or c.SSL_shutdown(ssl)
    return result or 1


class _SSLSocket(c.Opaque):  # type: ignore[misc]
    __module__ = "_ssl"
    __slots__ = (
        *("_context", "_descriptor", "_hostname", "_is_server", "_postponed", "_reading", "_room", "_socket", "_ssl"),
        *("_stepping", "_streams", "_writing", "_earlier_contexts", "owner"),
    )
    _ssl: Any
    _context: Any
    # OpenSSL may still point into them.
    _earlier_contexts: list[Any]
    _socket: Any
    _descriptor: int
    _streams: Any
    _is_server: bool
    _hostname: str | None
    owner: Any
    # What a callback raised.
    _postponed: BaseException | None
    _room: Any
    # Held for a step, and for the whole of a read or a write, which must be repeated with no other in between.
    _stepping: Any
    _reading: Any
    _writing: Any

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        raise TypeError("cannot create '_ssl._SSLSocket' instances")

    def _resume(self) -> None:
        """After a callback, which may have closed the socket or made it block."""
        if self._socket is None:
            return
        if socket.fileno(self._socket) == self._descriptor:
            c.ioctl(self._descriptor, _SET_NON_BLOCKING, _ON)
        else:
            c.BIO_int_ctrl(c.SSL_get_rbio(self._ssl), _SET_DESCRIPTOR, 0, -1)

    def _step(self, operation: Any, view: Any, size: int) -> tuple[int, int, int]:
        """The operation's result, and if it failed, what `SSL_get_error` says and `errno`."""
        with self._stepping:
            handle, sock = self._ssl, self._socket
            ssl = handle.address()
            if handle.is_in_use:
                raise failure("a connection cannot be used from one of its own callbacks", 0)
            if sock is not None and socket.fileno(sock) != self._descriptor:
                raise system_error(_EBADF)
            # The program may be keeping an `errno` of its own, for ctypes.
            outer_errno = _foreign.get_errno()
            try:
                handle.is_in_use, running[ssl] = True, self
                if sock is not None and socket.gettimeout(sock) is None:
                    c.ioctl(self._descriptor, _SET_NON_BLOCKING, _ON)
                c.ERR_clear_error()
                _foreign.set_errno(0)
                result = operation(ssl, view, size)
                outcome = (result, 0, 0) if result > 0 else (0, c.SSL_get_error(ssl, result), _foreign.get_errno())
            finally:
                handle.is_in_use = False
                running.pop(ssl, None)
                _foreign.set_errno(outer_errno)
                if sock is not None and socket.gettimeout(sock) is None:
                    c.ioctl(socket.fileno(sock), _SET_NON_BLOCKING, _OFF)
        if (error := self._postponed) is not None:
            self._postponed = None
            raise error
        return outcome

    def _run(self, name: str, turn: Any, operation: Any, view: Any = None, size: int = 0) -> int:
        """Makes steps until the operation is done, for no longer than the socket's timeout."""
        timeout = 0.0 if self._socket is None else socket.gettimeout(self._socket)
        deadline = monotonic() + timeout if timeout else None
        if not turn.acquire(True, timeout or -1):
            raise TimeoutError(f"The {name} operation timed out")
        try:
            while True:
                result, outcome, errno = self._step(operation, view, size)
                if result:
                    return result
                if outcome == SSL_ERROR_ZERO_RETURN and operation is _read and self._only_peer_has_shut_down():
                    return 0
                if timeout == 0 or outcome not in (SSL_ERROR_WANT_READ, SSL_ERROR_WANT_WRITE):
                    raise connection_failure(self._ssl, outcome, errno, self._hostname)
                left = _LONGEST_WAIT if deadline is None else min(deadline - monotonic(), _LONGEST_WAIT)
                if left <= 0:
                    raise TimeoutError(f"The {name} operation timed out")
                reads = outcome == SSL_ERROR_WANT_READ
                is_sure = operation is (_read if reads else _write) and c.SSL_is_init_finished(self._ssl)
                waiter = poll()
                waiter.register(self._descriptor, POLLIN if reads else POLLOUT)
                waiter.poll(1000 * (left if is_sure else min(left, _GLANCE)))
        finally:
            turn.release()

    def _only_peer_has_shut_down(self) -> bool:
        return c.SSL_get_shutdown(self._ssl) == _RECEIVED_SHUTDOWN

    def do_handshake(self) -> None:
        self._run("handshake", self._writing, _shake_hands)

    def write(self, data: Any, /) -> int:
        with c.view_of(data) as view:
            self._run("write", self._writing, _write, view, view.nbytes)
            return view.nbytes

    def read(self, size: int, buffer: Any = None, /) -> Any:
        size = c.in_range(size, 63)
        if buffer is not None:
            with c.view_of(buffer) as view:
                if view.readonly:
                    raise TypeError(f"a read-write bytes-like object is required, not {type(buffer).__name__}")
                size = min(size if size > 0 else _RECORD, view.nbytes, _RECORD)
                return size and self._run("read", self._reading, _read, view, size)
        if size < 0:
            raise ValueError("size should not be negative")
        # A read that starts while this one waits makes room of its own.
        room, self._room = self._room or memoryview(bytearray(_RECORD)), None
        try:
            count = size and self._run("read", self._reading, _read, room, min(size, _RECORD))
            return _foreign.read(_foreign.address_of_view(room), count)
        finally:
            self._room = room

    def shutdown(self) -> Any:
        self._run("shutdown", self._writing, _shut_down)
        return self._socket

    def verify_client_post_handshake(self) -> None:
        with self._stepping:
            if self._ssl.is_in_use:
                raise failure("a connection cannot be used from one of its own callbacks", 0)
            check(c.SSL_verify_client_post_handshake(self._ssl))

    def pending(self) -> int:
        return c.SSL_pending(self._ssl)

    def getpeercert(self, der: bool = False, /) -> Any:
        if not c.SSL_is_init_finished(self._ssl):
            raise ValueError("handshake not done yet")
        if not (address := c.SSL_get0_peer_certificate(self._ssl)):
            return None
        with share(address) as certificate:
            if der:
                return encoded(certificate)
            is_verified = c.SSL_CTX_get_verify_mode(c.SSL_get_SSL_CTX(self._ssl)) & _VERIFY_PEER
            return describe(certificate) if is_verified else {}

    def get_unverified_chain(self) -> list[Any] | None:
        if not (stack := c.SSL_get_peer_cert_chain(self._ssl)):
            return None
        # On a server, OpenSSL leaves the peer's own certificate out.
        first = c.SSL_get0_peer_certificate(self._ssl) if self._is_server else 0
        return [wrap(address) for address in [first, *members(stack)] if address]

    def get_verified_chain(self) -> list[Any] | None:
        stack = c.SSL_get0_verified_chain(self._ssl)
        return [wrap(address) for address in members(stack)] if stack else None

    def cipher(self) -> tuple[str, str, int] | None:
        cipher = c.SSL_get_current_cipher(self._ssl)
        return summary(cipher) if cipher else None

    def shared_ciphers(self) -> list[tuple[str, str, int]] | None:
        if not (stack := c.SSL_get_client_ciphers(self._ssl)):
            return None
        offered = set(members(stack))
        return [summary(cipher) for cipher in members(c.SSL_get_ciphers(self._ssl)) if cipher in offered]

    def version(self) -> str | None:
        name = c.SSL_get_version(self._ssl) if c.SSL_is_init_finished(self._ssl) else None
        return None if name == "unknown" else name

    def compression(self) -> str | None:
        method = c.SSL_get_current_compression(self._ssl)
        return c.SSL_COMP_get_name(method) if method else None

    def selected_alpn_protocol(self) -> str | None:
        start, length = c.Cell(), c.Cell()
        c.SSL_get0_alpn_selected(self._ssl, start, length)
        return _foreign.read(start.word(), length.number()).decode() if start.word() else None

    def get_channel_binding(self, cb_type: str = "tls-unique") -> bytes | None:
        if cb_type != "tls-unique":
            raise ValueError(f"'{cb_type}' channel binding type not implemented")
        # It is the first Finished message of the handshake, which is the client's unless the session was resumed.
        is_ours = bool(c.SSL_session_reused(self._ssl)) == self._is_server
        room = bytearray(_LONGEST_FINISHED)
        length = (c.SSL_get_finished if is_ours else c.SSL_get_peer_finished)(self._ssl, memoryview(room), len(room))
        return bytes(room[:length]) or None

    @property
    def server_side(self) -> bool:
        return self._is_server

    @property
    def server_hostname(self) -> str | None:
        return self._hostname

    @property
    def context(self) -> Any:
        return self._context

    @context.setter
    def context(self, context: Any) -> None:
        if not isinstance(context, _SSLContext):
            raise TypeError("The value must be a SSLContext")
        if context is self._context:
            return
        with self._stepping:
            if c.SSL_get_state(self._ssl) not in _STATES_FOR_NEW_CONTEXT:
                raise ValueError("Cannot set context at this point of the handshake.")
            check(c.SSL_set_SSL_CTX(self._ssl, context._handle_))
            self._earlier_contexts.append(self._context)
            self._context = context
            c.SSL_set_msg_callback(self._ssl, None if context._hooks_.message is None else on_message())

    @property
    def session(self) -> SSLSession | None:
        return session_of(self._ssl, self._context)

    @session.setter
    def session(self, session: SSLSession) -> None:
        if type(session) is not SSLSession:
            raise TypeError("Value is not a SSLSession.")
        if session._context is not self._context:
            raise ValueError("Session refers to a different SSLContext.")
        if self._is_server:
            raise ValueError("Cannot set session for server-side SSLSocket.")
        if self._ssl.is_in_use or not c.SSL_in_before(self._ssl):
            raise ValueError("Cannot set session after handshake.")
        check(c.SSL_set_session(self._ssl, session._session))

    @property
    def session_reused(self) -> bool:
        return bool(c.SSL_session_reused(self._ssl))


def _expect_host(ssl: Any, hostname: str, verifies: bool) -> None:
    name = str.encode(hostname, "ascii")
    if b"\0" in name:
        raise TypeError("server_hostname must be encoded string without null bytes")
    if not name or name.startswith(b"."):
        raise ValueError("server_hostname cannot be an empty string or start with a leading dot.")
    if address := c.a2i_IPADDRESS(name):
        c.ASN1_OCTET_STRING_free(address)
        if verifies:
            check(c.X509_VERIFY_PARAM_set1_ip_asc(c.SSL_get0_param(ssl), name))
        return
    c.ERR_clear_error()
    check(c.SSL_ctrl(ssl, _SET_HOST_NAME, 0, name))
    if verifies:
        check(c.X509_VERIFY_PARAM_set1_host(c.SSL_get0_param(ssl), name, len(name)))


def _attach(ssl: Any, sock: Any, streams: Any) -> int:
    """Gives the connection its transport, and returns the descriptor if that has one."""
    if streams is None:
        if not isinstance(sock, socket):
            raise TypeError(f"_wrap_socket() argument 'sock' must be _socket.socket, not {type(sock).__name__}")
        check(c.SSL_set_fd(ssl, socket.fileno(sock)))
        return socket.fileno(sock)
    for name, stream in zip(("incoming", "outgoing"), streams):
        if not isinstance(stream, MemoryBIO):
            raise TypeError(f"_wrap_bio() argument '{name}' must be _ssl.MemoryBIO, not {type(stream).__name__}")
    for stream, give in zip(streams, (c.SSL_set0_rbio, c.SSL_set0_wbio)):
        c.BIO_up_ref(stream._stream)
        give(ssl, stream._stream)
    return -1


def connect(context: Any, sock: Any, streams: Any, is_server: bool, hostname: Any, owner: Any, session: Any) -> Any:
    protocol, checks_hostname, post_handshake_auth = _SSLContext._settings_(context)
    if is_server and protocol == PROTOCOL_TLS_CLIENT:
        raise failure("Cannot create a server socket with a PROTOCOL_TLS_CLIENT context", 0)
    if not is_server and protocol == PROTOCOL_TLS_SERVER:
        raise failure("Cannot create a client socket with a PROTOCOL_TLS_SERVER context", 0)
    c.make_room()
    self = object.__new__(_SSLSocket)
    self._ssl = ssl = c.Owned(check(c.SSL_new(context._handle_)), _free, _SIZE)
    self._context, self._earlier_contexts, self._is_server, self.owner = context, [], is_server, owner
    self._socket, self._streams, self._descriptor = sock, streams, _attach(ssl, sock, streams)
    self._hostname, self._postponed, self._room = hostname, None, None
    self._stepping, self._reading, self._writing = RLock(), RLock(), RLock()
    if is_server:
        # Without it, a server that verifies its clients refuses to resume their sessions.
        check(c.SSL_set_session_id_context(ssl, b"minipy", 6))
    if post_handshake_auth and not is_server:
        c.SSL_set_post_handshake_auth(ssl, 1)
    elif post_handshake_auth and (mode := c.SSL_get_verify_mode(ssl)) & _VERIFY_PEER:
        c.SSL_set_verify(ssl, mode | _VERIFY_POST_HANDSHAKE, None)
    if hostname is not None:
        _expect_host(ssl, hostname, checks_hostname)
    (c.SSL_set_accept_state if is_server else c.SSL_set_connect_state)(ssl)
    if session is not None:
        self.session = session
    return self
