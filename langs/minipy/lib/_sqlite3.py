"""What the library's `sqlite3` is built on. The native parts are in `_sqlite`, and the others in `_sqlite_…`."""

import _sqlite_errors
from _sqlite import (
    Connection,
    Cursor,
    Row,
    adapt,
    adapters,
    complete_statement,
    converters,
    enable_callback_tracebacks,
    register_adapter,
    sqlite_version,
)
from _sqlite_blob import Blob

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PARSE_DECLTYPES, PARSE_COLNAMES, LEGACY_TRANSACTION_CONTROL = 1, 2, -1
SQLITE_DENY, SQLITE_IGNORE = 1, 2
# Threads may share the module, its connections and its cursors.
threadsafety = 3

# Runs of constants, by their prefix and the first one's value.
_RUNS = {
    ("SQLITE_", 1): """CREATE_INDEX CREATE_TABLE CREATE_TEMP_INDEX CREATE_TEMP_TABLE CREATE_TEMP_TRIGGER
        CREATE_TEMP_VIEW CREATE_TRIGGER CREATE_VIEW DELETE DROP_INDEX DROP_TABLE DROP_TEMP_INDEX DROP_TEMP_TABLE
        DROP_TEMP_TRIGGER DROP_TEMP_VIEW DROP_TRIGGER DROP_VIEW INSERT PRAGMA READ SELECT TRANSACTION UPDATE ATTACH
        DETACH ALTER_TABLE REINDEX ANALYZE CREATE_VTABLE DROP_VTABLE FUNCTION SAVEPOINT RECURSIVE""",
    ("SQLITE_LIMIT_", 0): """LENGTH SQL_LENGTH COLUMN EXPR_DEPTH COMPOUND_SELECT VDBE_OP FUNCTION_ARG ATTACHED
        LIKE_PATTERN_LENGTH VARIABLE_NUMBER TRIGGER_DEPTH WORKER_THREADS""",
    ("SQLITE_DBCONFIG_", 1002): """ENABLE_FKEY ENABLE_TRIGGER ENABLE_FTS3_TOKENIZER ENABLE_LOAD_EXTENSION
        NO_CKPT_ON_CLOSE ENABLE_QPSG TRIGGER_EQP RESET_DATABASE DEFENSIVE WRITABLE_SCHEMA LEGACY_ALTER_TABLE DQS_DML
        DQS_DDL ENABLE_VIEW LEGACY_FILE_FORMAT TRUSTED_SCHEMA""",
}
for (_prefix, _first), _names in _RUNS.items():
    globals().update({_prefix + name: value for value, name in enumerate(_names.split(), _first)})
globals().update({name: code for code, name in _sqlite_errors.NAMES.items()})
globals().update({name: value for name, value in vars(_sqlite_errors).items() if isinstance(value, type)})


class PrepareProtocol:
    """What an object's `__conform__` is asked to adapt it to."""

    __module__ = "sqlite3"
    __slots__ = ()


def connect(*args: Any, **keywords: Any) -> Any:
    """Opens a database, which may be a path, a URI if `uri` is true, or ":memory:", and gives the connection."""
    if len(args) > 1:
        __import__("warnings").warn(
            "Passing more than 1 positional argument to sqlite3.connect() is deprecated. Parameters 'timeout', "
            "'detect_types', 'isolation_level', 'check_same_thread', 'factory', 'cached_statements' and 'uri' will "
            "become keyword-only parameters in Python 3.15.",
            DeprecationWarning,
        )
    factory = args[5] if len(args) > 5 else keywords.get("factory", Connection)
    return factory(*args, **keywords)


def register_converter(typename: str, converter: Any, /) -> None:
    """Has `converter` make the values of columns of that type from their bytes, where types are detected."""
    if not isinstance(typename, str):
        raise TypeError(f"register_converter() argument 1 must be str, not {type(typename).__name__}")
    converters[typename.upper()] = converter


__all__ = [
    "Blob", "Connection", "Cursor", "Row", "adapt", "adapters", "complete_statement", "enable_callback_tracebacks",
    "register_adapter", "sqlite_version",
]  # fmt: skip
__all__ += [name for name in list(globals()) if name[0] != "_" and name not in (*__all__, "TYPE_CHECKING")]
