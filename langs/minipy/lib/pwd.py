"""The users in `/etc/passwd`."""

from _records import record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

struct_passwd = record("pwd.struct_passwd", "pw_name pw_passwd pw_uid pw_gid pw_gecos pw_dir pw_shell")


def getpwall() -> list[Any]:
    try:
        with open("/etc/passwd", errors="surrogateescape") as file:
            rows = [line.rstrip("\n").split(":") for line in file]
    except FileNotFoundError:
        return []
    rows = [row for row in rows if len(row) == 7 and row[2].isdigit() and row[3].isdigit()]
    return [struct_passwd((*row[:2], int(row[2]), int(row[3]), *row[4:])) for row in rows]


def getpwuid(uid: int, /) -> Any:
    for user in getpwall():
        if user.pw_uid == uid:
            return user
    raise KeyError(f"getpwuid(): uid not found: {uid}")


def getpwnam(name: str, /) -> Any:
    for user in getpwall():
        if user.pw_name == name:
            return user
    raise KeyError(f"getpwnam(): name not found: {name!r}")
