"""The names and classes of ASCII characters. Each function takes a character or its code."""

NUL, SOH, STX, ETX, EOT, ENQ, ACK, BEL, BS, HT, LF, VT, FF, CR, SO, SI = range(16)
DLE, DC1, DC2, DC3, DC4, NAK, SYN, ETB, CAN, EM, SUB, ESC, FS, GS, RS, US, SP = range(16, 33)
TAB, NL, DEL = HT, LF, 127

controlnames = [name for name, code in globals().items() if name.isupper() and name not in ("TAB", "NL", "DEL")]


def _code(c: int | str) -> int:
    return ord(c) if isinstance(c, str) else c


def _byte(c: int | str) -> bytes:
    """It is empty, and so of no class, beyond ASCII."""
    return bytes([_code(c)] if isascii(c) else [])


def _like(c: int | str, code: int) -> int | str:
    return chr(code) if isinstance(c, str) else code


def isalnum(c: int | str) -> bool:
    return _byte(c).isalnum()


def isalpha(c: int | str) -> bool:
    return _byte(c).isalpha()


def isascii(c: int | str) -> bool:
    return NUL <= _code(c) <= DEL


def isblank(c: int | str) -> bool:
    return _code(c) in (TAB, SP)


def iscntrl(c: int | str) -> bool:
    return isascii(c) and not isprint(c)


def isctrl(c: int | str) -> bool:
    return NUL <= _code(c) < SP


def isdigit(c: int | str) -> bool:
    return _byte(c).isdigit()


def isgraph(c: int | str) -> bool:
    return SP < _code(c) < DEL


def islower(c: int | str) -> bool:
    return _byte(c).islower()


def ismeta(c: int | str) -> bool:
    return _code(c) > DEL


def isprint(c: int | str) -> bool:
    return SP <= _code(c) < DEL


def ispunct(c: int | str) -> bool:
    return isgraph(c) and not isalnum(c)


def isspace(c: int | str) -> bool:
    return _byte(c).isspace()


def isupper(c: int | str) -> bool:
    return _byte(c).isupper()


def isxdigit(c: int | str) -> bool:
    return _code(c) in tuple(b"0123456789abcdefABCDEF")


def ascii(c: int | str) -> int | str:
    """The character without its eighth bit."""
    return _like(c, _code(c) & DEL)


def ctrl(c: int | str) -> int | str:
    """What the key sends with Ctrl."""
    return _like(c, _code(c) & US)


def alt(c: int | str) -> int | str:
    """The character with its eighth bit set."""
    return _like(c, _code(c) | 0x80)


def unctrl(c: int | str) -> str:
    """A printable form: ^ marks a control character, and ! the eighth bit."""
    low = _code(c) & DEL
    shown = chr(low) if isprint(low) else f"^{chr(low ^ 0x40)}"
    return f"!{shown}" if _code(c) & 0x80 else shown
