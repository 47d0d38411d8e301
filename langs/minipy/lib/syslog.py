"""Sends messages to the system's log."""

import sys

import _syslog
from _buffers import index as _index

globals().update({name: value for name, value in vars(_syslog).items() if name.startswith("LOG_")})
_state = {"is_open": False}


def openlog(ident: str | None = None, logoption: int = 0, facility: int = _syslog.LOG_USER) -> None:
    """Sets the name, options and facility of later messages. The name is by default that of the script."""
    if ident is None:
        script = (getattr(sys, "argv", None) or [""])[0]
        ident = script.rpartition("/")[2] if isinstance(script, str) and script else None
    sys.audit("syslog.openlog", ident, logoption, facility)
    _syslog.open(ident, logoption, facility)
    _state["is_open"] = True


def syslog(*args: int | str) -> None:
    """syslog([priority,] message)

    Sends a message. Its priority is by default LOG_INFO."""
    if not 1 <= len(args) <= 2:
        raise TypeError("syslog.syslog requires 1 to 2 arguments")
    priority, message = (_syslog.LOG_INFO, *args)[-2:]
    sys.audit("syslog.syslog", priority, message)
    if not _state["is_open"]:
        openlog()
    _syslog.send(priority, message)


def closelog() -> None:
    """Closes the connection to the log, and forgets what `openlog` set."""
    sys.audit("syslog.closelog")
    _syslog.close()
    _state["is_open"] = False


def setlogmask(maskpri: int, /) -> int:
    """Sets which priorities are sent, unless the mask is zero, and gives the previous mask."""
    sys.audit("syslog.setlogmask", maskpri)
    return _syslog.set_mask(maskpri)


def LOG_MASK(pri: int, /) -> int:
    """The mask of one priority."""
    return 1 << _index(pri)


def LOG_UPTO(pri: int, /) -> int:
    """The mask of a priority and all that are more urgent."""
    return (2 << _index(pri)) - 1
