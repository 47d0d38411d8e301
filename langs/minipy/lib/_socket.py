"""Internet and Unix sockets, for `socket`. To `_system` an address is a path in bytes, or a host's number and a port."""

import errno
import posix
import time

import _system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

AF_UNSPEC, AF_UNIX, AF_INET, AF_INET6 = 0, 1, 2, 10
SOCK_STREAM, SOCK_DGRAM, SOCK_RAW, SOCK_SEQPACKET, SOCK_NONBLOCK, SOCK_CLOEXEC = 1, 2, 3, 5, 0o4000, 0o2000000
IPPROTO_IP, IPPROTO_TCP, IPPROTO_UDP, IPPROTO_IPV6, SOL_SOCKET, SOL_TCP = 0, 6, 17, 41, 1, 6
SO_REUSEADDR, SO_TYPE, SO_ERROR, SO_BROADCAST, SO_SNDBUF, SO_RCVBUF, SO_KEEPALIVE, SO_REUSEPORT = 2, 3, 4, 6, 7, 8, 9, 15
TCP_NODELAY, IPV6_V6ONLY, SOMAXCONN, INADDR_ANY, INADDR_LOOPBACK = 1, 26, 4096, 0, 0x7F000001
MSG_OOB, MSG_PEEK, MSG_DONTWAIT, MSG_WAITALL, MSG_NOSIGNAL = 1, 2, 64, 256, 16384
SHUT_RD, SHUT_WR, SHUT_RDWR = 0, 1, 2
AI_PASSIVE, AI_CANONNAME, AI_NUMERICHOST, AI_ADDRCONFIG, AI_NUMERICSERV = 1, 2, 4, 32, 1024
EAI_NONAME, EAI_AGAIN, EAI_FAIL, EAI_NODATA, EAI_SERVICE = -2, -3, -4, -5, -8
has_ipv6 = True
error, timeout = OSError, TimeoutError

_READABLE, _WRITABLE = 1, 4
_default_timeout: float | None = None


class gaierror(OSError):
    __module__ = "socket"


class herror(OSError):
    __module__ = "socket"


def _seconds(value: Any) -> float | None:
    if value is not None and value < 0:
        raise ValueError("Timeout value out of range")
    return None if value is None else float(value)


def getdefaulttimeout() -> float | None:
    return _default_timeout


def setdefaulttimeout(value: float | None, /) -> None:
    global _default_timeout
    _default_timeout = _seconds(value)


def _numbers_of(host: Any, family: int, flags: int = 0) -> list[str]:
    name = host if isinstance(host, str) else bytes(host).decode("ascii")
    found = _system.resolve(name, bool(flags & AI_NUMERICHOST))
    found = [number for number in found if family in (AF_UNSPEC, AF_INET6 if ":" in number else AF_INET)]
    if not found:
        raise gaierror(EAI_NONAME, "Name or service not known")
    return found


def getaddrinfo(host: Any, port: Any, family: int = 0, type: int = 0, proto: int = 0, flags: int = 0) -> list[Any]:
    hosts = [host] if host is not None else ["0.0.0.0", "::"] if flags & AI_PASSIVE else ["::1", "127.0.0.1"]
    if host is None and family:
        hosts = [each for each in hosts if (":" in each) == (family == AF_INET6)]
    if isinstance(port, (str, bytes)) and port and not port.isdigit():
        raise gaierror(EAI_SERVICE, "minipy does not look up the names of services")
    kinds = [(SOCK_STREAM, IPPROTO_TCP), (SOCK_DGRAM, IPPROTO_UDP), (SOCK_RAW, 0)]
    return [
        (AF_INET6 if ":" in number else AF_INET, kind, protocol, "", _shown((number, int(port or 0))))
        for each in hosts
        for number in _numbers_of(each, family, flags)
        for kind, protocol in kinds
        if type in (0, kind) and proto in (0, protocol)
    ]


def _shown(address: Any) -> Any:
    if isinstance(address, bytes):
        return address if address[:1] == b"\0" else address.decode("utf-8", "surrogateescape")
    return (*address, 0, 0) if address and ":" in address[0] else address


def gethostname() -> str:
    return posix.uname().nodename


def gethostbyname(host: str, /) -> str:
    return _numbers_of(host, AF_INET)[0]


def gethostbyaddr(host: str, /) -> Any:
    raise herror(1, "minipy does not look up the names of addresses")


def inet_pton(family: int, text: str, /) -> bytes:
    packed = _system.pack_address(text)
    if packed is None or len(packed) != (4 if family == AF_INET else 16):
        raise OSError("illegal IP address string passed to inet_pton")
    return packed


def inet_ntop(family: int, packed: Any, /) -> str:
    if len(packed) != (4 if family == AF_INET else 16):
        raise ValueError("invalid length of packed IP address string")
    return _system.unpack_address(packed)


def inet_aton(text: str, /) -> bytes:
    return inet_pton(AF_INET, text)


def inet_ntoa(packed: Any, /) -> str:
    return inet_ntop(AF_INET, packed)


def htons(number: int, /) -> int:
    return int.from_bytes(number.to_bytes(2), "little")


def htonl(number: int, /) -> int:
    return int.from_bytes(number.to_bytes(4), "little")


ntohs, ntohl = htons, htonl


def close(fd: int, /) -> None:
    _system.close(fd)


def dup(fd: int, /) -> int:
    return _system.dup(fd)


def socketpair(family: int = AF_UNIX, type: int = SOCK_STREAM, proto: int = 0, /) -> tuple[socket, ...]:
    return tuple(socket(family, type, proto, fd) for fd in _system.socketpair(family, type))


class socket:
    __slots__ = ("_family", "_fd", "_proto", "_timeout", "_type")
    family = property(lambda self: self._family)
    type = property(lambda self: self._type)
    proto = property(lambda self: self._proto)
    timeout = property(lambda self: self._timeout)

    def __init__(self, family: int = -1, type: int = -1, proto: int = -1, fileno: int | None = None) -> None:
        self._fd, self._proto = -1, max(proto, 0)
        if fileno is None:
            family, type = AF_INET if family == -1 else family, SOCK_STREAM if type == -1 else type
            fileno = _system.socket(family, type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC))
        elif -1 in (family, type):
            address, type = _system.socket_name(fileno, False), _system.socket_option(fileno, SOL_SOCKET, SO_TYPE)
            family = AF_UNIX if isinstance(address, bytes) else AF_INET6 if ":" in address[0] else AF_INET
        self._fd, self._family, self._type = fileno, int(family), int(type) & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)
        self._timeout: float | None = None
        _system.hold_socket(self, fileno)
        if type & SOCK_NONBLOCK or _default_timeout is not None:
            self.settimeout(0 if type & SOCK_NONBLOCK else _default_timeout)

    def __del__(self) -> None:
        socket.close(self)

    def fileno(self) -> int:
        return getattr(self, "_fd", -1)

    def detach(self) -> int:
        fd, self._fd = socket.fileno(self), -1
        _system.let_go_socket(self, fd)
        return fd

    def close(self) -> None:
        if (fd := socket.detach(self)) >= 0:
            _system.close(fd)

    def gettimeout(self) -> float | None:
        return self._timeout

    def settimeout(self, value: float | None, /) -> None:
        self._timeout = _seconds(value)
        _system.set_blocking(self._fd, value is None)

    def getblocking(self) -> bool:
        return self._timeout != 0

    def setblocking(self, flag: bool, /) -> None:
        self.settimeout(None if flag else 0)

    def getsockopt(self, level: int, option: int, /) -> int:
        return _system.socket_option(self._fd, level, option)

    def setsockopt(self, level: int, option: int, value: int, /) -> None:
        _system.socket_option(self._fd, level, option, value)

    def _address(self, address: Any) -> Any:
        if self._family == AF_UNIX:
            return address.encode("utf-8", "surrogateescape") if isinstance(address, str) else bytes(address)
        if not isinstance(address, tuple) or len(address) < 2:
            raise TypeError(f"an internet address must be a pair (host, port), not {address!r}")
        if not 0 <= address[1] <= 0xFFFF:
            raise OverflowError("port must be 0-65535.")
        host = address[0] or ("::" if self._family == AF_INET6 else "0.0.0.0")
        return _numbers_of(host, self._family)[0], address[1]

    def _waiting(self, event: int, function: Callable[..., Any], *arguments: Any) -> Any:
        """A socket with a timeout does not block, and is polled."""
        if not self._timeout:
            return function(self._fd, *arguments)
        deadline = time.monotonic() + self._timeout
        while _system.poll([(self._fd, event)], max(deadline - time.monotonic(), 0))[0]:
            try:
                return function(self._fd, *arguments)
            except BlockingIOError:
                continue
        raise TimeoutError("timed out")

    def bind(self, address: Any, /) -> None:
        _system.bind(self._fd, self._address(address))

    def listen(self, backlog: int = 128, /) -> None:
        _system.listen(self._fd, max(backlog, 0))

    def _accept(self) -> tuple[int, Any]:
        fd, address = self._waiting(_READABLE, _system.accept)
        return fd, _shown(address)

    def connect(self, address: Any, /) -> None:
        try:
            _system.connect(self._fd, self._address(address))
        except OSError as failure:
            if failure.errno != errno.EINPROGRESS or not self._timeout:
                raise
            if code := self._waiting(_WRITABLE, _system.socket_option, SOL_SOCKET, SO_ERROR):
                raise OSError(code, posix.strerror(code)) from None

    def connect_ex(self, address: Any, /) -> int:
        try:
            socket.connect(self, address)
        except gaierror:
            raise
        except OSError as failure:
            return failure.errno or errno.EAGAIN
        return 0

    def shutdown(self, how: int, /) -> None:
        _system.shutdown(self._fd, how)

    def getsockname(self) -> Any:
        return _shown(_system.socket_name(self._fd, False))

    def getpeername(self) -> Any:
        return _shown(_system.socket_name(self._fd, True))

    def recvfrom(self, size: int, flags: int = 0, /) -> tuple[bytes, Any]:
        if size < 0:
            raise ValueError("negative buffersize in recv")
        data, address = self._waiting(_READABLE, _system.receive, size, flags)
        return data, _shown(address)

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        return socket.recvfrom(self, size, flags)[0]

    def recvfrom_into(self, buffer: Any, nbytes: int = 0, flags: int = 0) -> tuple[int, Any]:
        with memoryview(buffer) as whole, whole.cast("B") as view:
            if nbytes > len(view):
                raise ValueError("buffer too small for requested bytes")
            data, address = socket.recvfrom(self, nbytes or len(view), flags)
            view[: len(data)] = data
        return len(data), address

    def recv_into(self, buffer: Any, nbytes: int = 0, flags: int = 0) -> int:
        return socket.recvfrom_into(self, buffer, nbytes, flags)[0]

    def send(self, data: Any, flags: int = 0, /) -> int:
        return self._waiting(_WRITABLE, _system.send, data, flags, None)

    def sendto(self, data: Any, *rest: Any) -> int:
        flags, address = rest if len(rest) > 1 else (0, *rest)
        return self._waiting(_WRITABLE, _system.send, data, flags, self._address(address))

    def sendall(self, data: Any, flags: int = 0, /) -> None:
        rest = bytes(memoryview(data))
        while rest:
            rest = rest[socket.send(self, rest, flags) :]


SocketType = socket
__all__ = [name for name in list(globals()) if name[0] != "_" and name not in ("errno", "posix", "time", "TYPE_CHECKING")]
