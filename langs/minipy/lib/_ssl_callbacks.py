"""What OpenSSL calls in the middle of an operation on a connection."""

import _foreign
import _openssl as c
from _buffers import index
from _foreign import POINTER, U8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ACCEPT, _REFUSE, _IGNORE = 0, 2, 3
_HANDSHAKE_FAILURE, _INTERNAL_ERROR = 40, 80
_CHANGE_CIPHER_SPEC, _ALERT, _HANDSHAKE, _HEADER, _INNER_TYPE = 20, 21, 22, 0x100, 0x101

# The connections that are in the middle of an operation, by the addresses that OpenSSL knows them by.
running: dict[int, Any] = {}


def _report(error: BaseException, function: Any) -> None:
    message = f"Exception ignored in ssl callback {function!r}"
    __import__("_sys").report_unraisable(error, None, message)


def _answer(ssl: int, function: Any, ask: Any, otherwise: int) -> int:
    """Runs the program's code, whose exception cannot pass through C and so is only reported."""
    try:
        return ask()
    except BaseException as error:  # noqa: BLE001
        _report(error, function)
        return otherwise
    finally:
        running[ssl]._resume()


@c.callback("ippp")  # type: ignore[untyped-decorator]
def on_server_name(ssl: int, alert: int, _: int) -> int:
    connection = running[ssl]
    context = connection.context
    function = context._hooks_.server_name

    def ask() -> int:
        name = c.SSL_get_servername(ssl, 0)
        name = name and name.encode("utf-8", "surrogateescape").decode("ascii")
        # The alert says whose fault it is if the next step raises.
        _foreign.I32.store(alert, _HANDSHAKE_FAILURE)
        result = function(connection.owner or connection, name, context)
        if result is None:
            return _ACCEPT
        _foreign.I32.store(alert, _INTERNAL_ERROR)
        _foreign.I32.store(alert, c.in_range(index(result), 31))
        return _REFUSE

    if function is None:
        return _ACCEPT
    _foreign.I32.store(alert, _INTERNAL_ERROR)
    return _answer(ssl, function, ask, _REFUSE)


def _protocols(packed: bytes) -> dict[bytes, int]:
    """Where each name starts, in a run of names that each follow their length."""
    starts: dict[bytes, int] = {}
    at = 0
    while at < len(packed):
        starts.setdefault(packed[at + 1 : at + 1 + packed[at]], at + 1)
        at += 1 + packed[at]
    return starts


@c.callback("ippppup")  # type: ignore[untyped-decorator]
def on_protocols(ssl: int, chosen: int, chosen_length: int, offer: int, offer_length: int, _: int) -> int:
    offered = _protocols(_foreign.read(offer, offer_length))
    for name in _protocols(running[ssl].context._hooks_.protocols):
        if name in offered:
            POINTER.store(chosen, offer + offered[name])
            U8.store(chosen_length, len(name))
            return _ACCEPT
    return _IGNORE


def _message_type(content_type: int, data: bytes) -> int:
    if content_type == _CHANGE_CIPHER_SPEC:
        return 0x101
    at = 1 if content_type == _ALERT else 0
    return data[at] if content_type in (_ALERT, _HANDSHAKE, _HEADER, _INNER_TYPE) and at < len(data) else -1


@c.callback("viiipzpp")  # type: ignore[untyped-decorator]
def on_message(is_sent: int, version: int, content_type: int, start: int, length: int, ssl: int, _: int) -> None:
    connection = running.get(ssl)
    if connection is None or (function := connection.context._hooks_.message) is None:
        return
    data = _foreign.read(start, length)
    version = int.from_bytes(data[1:3]) if content_type == _HEADER else version
    details = "write" if is_sent else "read", version, content_type, _message_type(content_type, data), data
    try:
        function(connection.owner or connection, *details)
    except BaseException as error:  # noqa: BLE001 (it is raised once OpenSSL has returned)
        connection._postponed = error
    finally:
        connection._resume()


@c.callback("vpp")  # type: ignore[untyped-decorator]
def on_secret(ssl: int, line: int) -> None:
    if (log := running[ssl].context._hooks_.key_log) is not None:
        _answer(ssl, log, lambda: log.write(_foreign.read_string(line) + b"\n"), 0)


def _give_key(key: Any, room: int, size: int) -> int:
    if not isinstance(key, bytes):
        raise TypeError(f"a pre-shared key must be bytes, not {type(key).__name__}")
    key = bytes(memoryview(key))
    if len(key) > size:
        return 0
    _foreign.write(room, key)
    return len(key)


def _name_at(address: int) -> str | None:
    return address and _foreign.read_string(address).decode() or None


@c.callback("upppupu")  # type: ignore[untyped-decorator]
def on_client_key(ssl: int, hint: int, name_room: int, name_size: int, key_room: int, key_size: int) -> int:
    function = running[ssl].context._hooks_.client_key

    def ask() -> int:
        identity, key = function(_name_at(hint))
        name = (b"" if identity is None else c.string(identity)) + b"\0"
        if len(name) > name_size:
            return 0
        _foreign.write(name_room, name)
        return _give_key(key, key_room, key_size)

    return 0 if function is None else _answer(ssl, function, ask, 0)


@c.callback("upppu")  # type: ignore[untyped-decorator]
def on_server_key(ssl: int, identity: int, room: int, size: int) -> int:
    function = running[ssl].context._hooks_.server_key
    if function is None:
        return 0
    return _answer(ssl, function, lambda: _give_key(function(_name_at(identity)), room, size), 0)
