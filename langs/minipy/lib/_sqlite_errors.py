"""The exceptions of `sqlite3`, and SQLite's result codes."""

# The primary codes count from zero.
_PRIMARY = """OK ERROR INTERNAL PERM ABORT BUSY LOCKED NOMEM READONLY INTERRUPT IOERR CORRUPT NOTFOUND FULL CANTOPEN
    PROTOCOL EMPTY SCHEMA TOOBIG CONSTRAINT MISMATCH MISUSE NOLFS AUTH FORMAT RANGE NOTADB NOTICE WARNING"""
# An extended code has its primary one in the low byte. Above that they count from one, and `-` stands for a gap.
_EXTENDED = {
    "OK": "LOAD_PERMANENTLY SYMLINK",
    "ERROR": "MISSING_COLLSEQ RETRY SNAPSHOT",
    "ABORT": "- ROLLBACK",
    "BUSY": "RECOVERY SNAPSHOT TIMEOUT",
    "LOCKED": "SHAREDCACHE VTAB",
    "READONLY": "RECOVERY CANTLOCK ROLLBACK DBMOVED CANTINIT DIRECTORY",
    "IOERR": """READ SHORT_READ WRITE FSYNC DIR_FSYNC TRUNCATE FSTAT UNLOCK RDLOCK DELETE BLOCKED NOMEM ACCESS
        CHECKRESERVEDLOCK LOCK CLOSE DIR_CLOSE SHMOPEN SHMSIZE SHMLOCK SHMMAP SEEK DELETE_NOENT MMAP GETTEMPPATH
        CONVPATH VNODE AUTH BEGIN_ATOMIC COMMIT_ATOMIC ROLLBACK_ATOMIC DATA CORRUPTFS""",
    "CORRUPT": "VTAB SEQUENCE INDEX",
    "CANTOPEN": "NOTEMPDIR ISDIR FULLPATH CONVPATH DIRTYWAL SYMLINK",
    "CONSTRAINT": "CHECK COMMITHOOK FOREIGNKEY FUNCTION NOTNULL PRIMARYKEY TRIGGER UNIQUE VTAB ROWID PINNED",
    "AUTH": "USER",
    "NOTICE": "RECOVER_WAL RECOVER_ROLLBACK",
    "WARNING": "AUTOINDEX",
}

NAMES = {code: f"SQLITE_{name}" for code, name in [*enumerate(_PRIMARY.split()), (100, "ROW"), (101, "DONE")]}
for _code, _primary in enumerate(_PRIMARY.split()):
    for _number, _name in enumerate(_EXTENDED.get(_primary, "").split(), 1):
        if _name != "-":
            NAMES[_number << 8 | _code] = f"SQLITE_{_primary}_{_name}"


class Warning(Exception):
    __module__ = "sqlite3"


class Error(Exception):
    __module__ = "sqlite3"
    sqlite_errorcode: int
    sqlite_errorname: str


class InterfaceError(Error):
    __module__ = "sqlite3"


class DatabaseError(Error):
    __module__ = "sqlite3"


class DataError(DatabaseError):
    __module__ = "sqlite3"


class OperationalError(DatabaseError):
    __module__ = "sqlite3"


class IntegrityError(DatabaseError):
    __module__ = "sqlite3"


class InternalError(DatabaseError):
    __module__ = "sqlite3"


class ProgrammingError(DatabaseError):
    __module__ = "sqlite3"


class NotSupportedError(DatabaseError):
    __module__ = "sqlite3"


_CAUSES: dict[type[Error], str] = {
    OperationalError: "ERROR PERM ABORT BUSY LOCKED READONLY INTERRUPT IOERR FULL CANTOPEN PROTOCOL EMPTY SCHEMA",
    IntegrityError: "CONSTRAINT MISMATCH",
    InternalError: "INTERNAL NOTFOUND",
    InterfaceError: "MISUSE RANGE",
    DataError: "TOOBIG",
}
_CLASSES = {f"SQLITE_{name}": cls for cls, names in _CAUSES.items() for name in names.split()}


def from_code(code: int, message: str) -> Exception:
    primary = NAMES.get(code & 0xFF, "")
    if primary == "SQLITE_NOMEM":
        return MemoryError()
    error = _CLASSES.get(primary, DatabaseError)(message)
    error.sqlite_errorcode, error.sqlite_errorname = code, NAMES.get(code, "unknown")
    return error
