"""Files of the lines that a user has entered.

A plain file has an entry on each line. The prompt's starts with a mark, and escapes backslashes and line feeds, as its
entries may have several lines.
"""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MARK = b"#V2\n"
_PRIVATE = 0o600


def last(entries: list[str], count: int) -> list[str]:
    """A negative count means all."""
    return entries if count < 0 else entries[max(len(entries) - count, 0) :]


def _encode(entries: list[str], is_escaped: bool) -> bytes:
    if is_escaped:
        entries = [entry.replace("\\", "\\\\").replace("\n", "\\n") for entry in entries]
    return os.fsencode("".join([f"{entry}\n" for entry in entries]))


def _load(path: Any) -> tuple[list[str], bool]:
    with open(path, "rb") as file:
        data = file.read()
    lines = os.fsdecode(data.removeprefix(_MARK)).replace("\r\n", "\n").split("\n")
    entries = [line for line in lines if line]
    if not data.startswith(_MARK):
        return entries, False
    return ["\\".join([part.replace("\\n", "\n") for part in entry.split("\\\\")]) for entry in entries], True


def read(path: Any) -> list[str]:
    return _load(path)[0]


def write(path: Any, entries: list[str], is_escaped: bool = False) -> None:
    data = _MARK * is_escaped + _encode(entries, is_escaped)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, _PRIVATE), "wb") as file:
        file.write(data)


def append(path: Any, entries: list[str], is_prompts: bool = False) -> None:
    """Keeps to the form that the file has. Only the prompt's is made if it is missing."""
    with open(os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT * is_prompts, _PRIVATE), "r+b", 0) as file:
        start = os.pread(file.fileno(), len(_MARK), 0)
        is_new = is_prompts and not start
        file.write(_MARK * is_new + _encode(entries, is_new or start == _MARK))


def shorten(path: Any, count: int) -> None:
    entries, is_escaped = _load(path)
    if len(entries) > count:
        write(path, last(entries, count), is_escaped)
