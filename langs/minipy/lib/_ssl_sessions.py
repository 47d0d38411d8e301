"""`ssl.SSLSession`."""

import _foreign
import _openssl as c

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

_SIZE = 8 << 10


class SSLSession(c.Opaque):  # type: ignore[misc]
    """What a client keeps of a connection, so as to make the next one to the same server more cheaply."""

    __module__ = "_ssl"
    __slots__ = ("_context", "_session")
    _context: Any
    _session: Any

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        raise TypeError("cannot create '_ssl.SSLSession' instances")

    @property
    def id(self) -> bytes:
        length = c.Cell()
        return _foreign.read(c.SSL_SESSION_get_id(self._session, length), length.number())

    @property
    def time(self) -> int:
        return c.SSL_SESSION_get_time(self._session)

    @property
    def timeout(self) -> int:
        return c.SSL_SESSION_get_timeout(self._session)

    @property
    def ticket_lifetime_hint(self) -> int:
        return c.SSL_SESSION_get_ticket_lifetime_hint(self._session)

    @property
    def has_ticket(self) -> bool:
        return bool(c.SSL_SESSION_has_ticket(self._session))

    def __eq__(self, other: object) -> bool:
        return self.id == other.id if isinstance(other, SSLSession) else NotImplemented


def session_of(ssl: Any, context: Any) -> SSLSession | None:
    if not (address := c.SSL_get1_session(ssl)):
        return None
    session = object.__new__(SSLSession)
    session._session, session._context = c.Owned(address, c.SSL_SESSION_free, _SIZE), context
    return session
