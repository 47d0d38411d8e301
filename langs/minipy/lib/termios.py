"""The settings of terminals. The constants are those of Linux."""

import _functions
import _system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _name_bits(names: str) -> None:
    globals().update({name: 1 << bit for bit, name in enumerate(names.split()) if name != "-"})


_name_bits("IGNBRK BRKINT IGNPAR PARMRK INPCK ISTRIP INLCR IGNCR ICRNL IUCLC IXON IXANY IXOFF IMAXBEL")
_name_bits("OPOST OLCUC ONLCR OCRNL ONOCR ONLRET OFILL OFDEL")
_name_bits("- - - - CS6 CS7 CSTOPB CREAD PARENB PARODD HUPCL CLOCAL")
_name_bits("ISIG ICANON XCASE ECHO ECHOE ECHOK ECHONL NOFLSH TOSTOP ECHOCTL ECHOPRT ECHOKE FLUSHO - PENDIN IEXTEN")
CS5, CS8, CSIZE, CBAUD, NCCS = 0, 0o60, 0o60, 0o10017, 32
VINTR, VQUIT, VERASE, VKILL, VEOF, VTIME, VMIN, VSWTC, VSTART, VSTOP, VSUSP, VEOL = range(12)
VREPRINT, VDISCARD, VWERASE, VLNEXT, VEOL2 = range(12, 17)
TCSANOW, TCSADRAIN, TCSAFLUSH = TCIFLUSH, TCOFLUSH, TCIOFLUSH = range(3)
TIOCGWINSZ = 0x5413
_ICANON = 2


class error(Exception):
    pass


def _call(function: Any, file: Any, *arguments: Any) -> Any:
    try:
        return function(file if isinstance(file, int) else file.fileno(), *arguments)
    except OSError as failure:
        raise error(*failure.args) from None


def tcgetattr(fd: Any, /) -> list[Any]:
    flags, characters = _call(_system.tcgetattr, fd)
    numbers = () if flags[3] & _ICANON else (VMIN, VTIME)
    speed = flags[2] & CBAUD
    return [*flags, speed, speed, [code if at in numbers else bytes([code]) for at, code in enumerate(characters)]]


def tcsetattr(fd: Any, when: int, attributes: list[Any], /) -> None:
    inputs, outputs, control, local, _, speed, characters = attributes
    codes = bytes([code if isinstance(code, int) else ord(code) for code in characters])
    _call(_system.tcsetattr, fd, when, [inputs, outputs, control & ~CBAUD | speed, local], codes)


def tcflush(fd: Any, queue: int, /) -> None:
    _call(_system.tcflush, fd, queue)


def tcdrain(fd: Any, /) -> None:
    _call(_system.tcdrain, fd)


def tcgetwinsize(fd: Any, /) -> tuple[int, int]:
    columns, lines = _call(_system.terminal_size, fd)
    return lines, columns


_functions.publish(globals())
