"""Signal handlers. One runs at the program's next call or loop, or as soon as it is blocked."""

import sys

import _functions
import _system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NAMES = """HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU
URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS"""
globals().update({f"SIG{name}": number for number, name in enumerate(_NAMES.split(), 1)})
SIGIOT, SIGCLD, SIGPOLL, SIGRTMIN, SIGRTMAX = 6, 17, 29, 34, 64
SIG_DFL, SIG_IGN, NSIG = 0, 1, 65
ITIMER_REAL, ITIMER_VIRTUAL, ITIMER_PROF = 0, 1, 2
_DESCRIPTIONS = """Hangup,Interrupt,Quit,Illegal instruction,Trace/breakpoint trap,Aborted,Bus error,Floating point \
exception,Killed,User defined signal 1,Segmentation fault,User defined signal 2,Broken pipe,Alarm clock,Terminated,\
Stack fault,Child exited,Continued,Stopped (signal),Stopped,Stopped (tty input),Stopped (tty output),Urgent I/O \
condition,CPU time limit exceeded,File size limit exceeded,Virtual timer expired,Profiling timer expired,Window \
changed,I/O possible,Power failure,Bad system call"""
_wakeup_fd = -1


class ItimerError(OSError):
    __module__ = "signal"


def default_int_handler(signalnum: int, frame: Any, /) -> None:
    raise KeyboardInterrupt


def getsignal(signalnum: int, /) -> Any:
    if not 0 < signalnum < NSIG:
        raise ValueError("signal number out of range")
    return _handlers.get(signalnum, SIG_DFL)


def signal(signalnum: int, handler: Any, /) -> Any:
    previous = getsignal(signalnum)
    if not callable(handler) and handler not in (SIG_DFL, SIG_IGN):
        raise TypeError("signal handler must be signal.SIG_IGN, signal.SIG_DFL, or a callable object")
    vars(sys)["_deliver_signal"] = _deliver
    _system.set_signal(signalnum, 2 if callable(handler) else handler)
    _handlers[signalnum] = handler
    return previous


def _deliver(signalnum: int) -> None:
    if _wakeup_fd >= 0:
        try:
            _system.write(_wakeup_fd, bytes([signalnum]))
        except BlockingIOError:
            pass  # Its reader has enough to wake it.
    if callable(handler := _handlers.get(signalnum)):
        frame: Any = sys._getframe()
        handler(signalnum, frame.f_back if frame.f_globals is globals() else frame)


def set_wakeup_fd(fd: int, /, *, warn_on_full_buffer: bool = True) -> int:
    global _wakeup_fd
    if fd != -1 and _system.get_blocking(fd):
        raise ValueError(f"the fd {fd} must be in non-blocking mode")
    previous, _wakeup_fd = _wakeup_fd, fd
    return previous


def siginterrupt(signalnum: int, flag: bool, /) -> None:
    """A call that a signal breaks off is always made again, after the handler."""
    getsignal(signalnum)


def raise_signal(signalnum: int, /) -> None:
    _system.kill(_system.getpid(), signalnum)


def pause() -> None:
    _system.pause()


def strsignal(signalnum: int, /) -> str | None:
    getsignal(signalnum)
    return dict(enumerate(_DESCRIPTIONS.split(","), 1)).get(signalnum)


def valid_signals() -> set[int]:
    return set(range(1, NSIG)) - {32, 33}


def setitimer(which: int, seconds: float, interval: float = 0.0, /) -> Any:
    try:
        return tuple(_system.timer(which, seconds, interval))
    except OSError as error:
        raise ItimerError(*error.args) from None


def getitimer(which: int, /) -> Any:
    return tuple(_system.timer(which))


def alarm(seconds: int, /) -> int:
    left = setitimer(ITIMER_REAL, range(seconds).stop)[0]
    return max(round(left), left > 0) + 0


_functions.publish(globals())
_handlers: dict[int, Any] = {2: default_int_handler, 13: SIG_IGN}
