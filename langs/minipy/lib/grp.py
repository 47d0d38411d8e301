"""The groups in `/etc/group`."""

from _records import record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

struct_group = record("grp.struct_group", "gr_name gr_passwd gr_gid gr_mem")


def getgrall() -> list[Any]:
    try:
        with open("/etc/group", errors="surrogateescape") as file:
            rows = [line.rstrip("\n").split(":") for line in file]
    except FileNotFoundError:
        return []
    rows = [row for row in rows if len(row) == 4 and row[2].isdigit()]
    return [struct_group((*row[:2], int(row[2]), row[3].split(",") if row[3] else [])) for row in rows]


def getgrgid(id: int) -> Any:
    for group in getgrall():
        if group.gr_gid == id:
            return group
    raise KeyError(f"getgrgid(): gid not found: {id}")


def getgrnam(name: str) -> Any:
    for group in getgrall():
        if group.gr_name == name:
            return group
    raise KeyError(f"getgrnam(): name not found: {name!r}")
