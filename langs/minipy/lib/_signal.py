"""Signal numbers. Ctrl-C raises KeyboardInterrupt, and no other handler can be installed."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NAMES = """HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU
URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS"""
globals().update({f"SIG{name}": number for number, name in enumerate(_NAMES.split(), 1)})
SIG_DFL, SIG_IGN, NSIG = 0, 1, 65


def default_int_handler(signalnum: int, frame: Any, /) -> None:
    raise KeyboardInterrupt


def getsignal(signalnum: int, /) -> Any:
    if not 0 < signalnum < NSIG:
        raise ValueError("signal number out of range")
    return {2: default_int_handler, 13: SIG_IGN}.get(signalnum, SIG_DFL)


def signal(signalnum: int, handler: Any, /) -> Any:
    if handler != getsignal(signalnum):
        # The library takes a ValueError to mean that it cannot have handlers, and does without.
        raise ValueError("minipy does not support signal handlers")
    return handler
