"""Reading and writing comma-separated values."""

from _csv_records import join_record, split_record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, Self

QUOTE_MINIMAL, QUOTE_ALL, QUOTE_NONNUMERIC, QUOTE_NONE, QUOTE_STRINGS, QUOTE_NOTNULL = range(6)

# The states of the reader.
START_FIELD, IN_FIELD, ESCAPED, IN_QUOTES, ESCAPED_IN_QUOTES, AFTER_QUOTE, AFTER_RECORD, CONTINUED = range(8)

DEFAULTS = {
    "delimiter": ",",
    "doublequote": True,
    "escapechar": None,
    "lineterminator": "\r\n",
    "quotechar": '"',
    "quoting": QUOTE_MINIMAL,
    "skipinitialspace": False,
    "strict": False,
}

_MISSING: Any = object()
_dialects: dict[str, Dialect] = {}
_field_limit = 128 * 1024


class Error(Exception):
    pass


def _check_character(name: str, value: Any, may_be_space: bool) -> None:
    if value is None and name != "delimiter":
        return
    wanted = f'"{name}" must be a unicode character' + ("" if name == "delimiter" else " or None")
    if not isinstance(value, str):
        raise TypeError(f"{wanted}, not {type(value).__name__}")
    if len(value) != 1:
        raise TypeError(f"{wanted}, not a string of length {len(value)}")
    if value in "\r\n" or (value == " " and not may_be_space):
        raise ValueError(f"bad {name} value")


class Dialect:
    """The checked, unchangeable settings of a reader or writer."""

    delimiter: str
    doublequote: bool
    escapechar: str | None
    lineterminator: str
    quotechar: str | None
    quoting: int
    skipinitialspace: bool
    strict: bool

    def __init__(self, dialect: Any = None, **changes: Any) -> None:
        if isinstance(dialect, str):
            dialect = get_dialect(dialect)
        for name in changes.keys() - DEFAULTS.keys():
            raise TypeError(f"this function got an unexpected keyword argument '{name}'")
        given = {name: getattr(dialect, name) for name in DEFAULTS if hasattr(dialect, name)} | changes
        settings: dict[str, Any] = DEFAULTS | given
        if settings["quotechar"] is None and "quoting" not in given:
            settings["quoting"] = QUOTE_NONE
        for name in ("doublequote", "skipinitialspace", "strict"):
            settings[name] = bool(settings[name])
        vars(self).update(settings)
        if not isinstance(self.lineterminator, str):
            raise TypeError(f'"lineterminator" must be a string, not {type(self.lineterminator).__name__}')
        if type(self.quoting) is not int:
            raise TypeError('"quoting" must be an integer')
        if not QUOTE_MINIMAL <= self.quoting <= QUOTE_NOTNULL:
            raise TypeError('bad "quoting" value')
        names = ("delimiter", "escapechar", "quotechar")
        for name in names:
            _check_character(name, settings[name], name == "delimiter" or not self.skipinitialspace)
        if self.quotechar is None and self.quoting != QUOTE_NONE:
            raise TypeError("quotechar must be set if quoting enabled")
        for place, name in enumerate(names):
            if settings[name] is not None and settings[name] in self.lineterminator:
                raise ValueError(f"bad {name} or lineterminator value")
            for other in names[place + 1 :]:
                if settings[name] is not None and settings[name] == settings[other]:
                    raise ValueError(f"bad {name} or {other} value")

    def __setattr__(self, name: str, value: Any = None) -> None:
        raise AttributeError(f"attribute '{name}' of '_csv.Dialect' objects is not writable")

    __delattr__ = __setattr__

    def __reduce__(self) -> Any:
        raise TypeError("cannot pickle 'Dialect' instances")


def _plain_codes(dialect: Dialect) -> tuple[int, int] | None:
    """The delimiter and the quote, if the dialect is one that `_csv_records` knows."""
    marks = dialect.delimiter + (dialect.quotechar or "")
    is_plain = dialect.quoting == QUOTE_MINIMAL and dialect.doublequote and not dialect.skipinitialspace
    if is_plain and dialect.escapechar is None and marks.isascii() and not dialect.lineterminator.strip("\r\n"):
        return ord(marks[0]), ord(marks[1])
    return None


class Reader:
    """Gives a list of fields for each record in the lines."""

    def __init__(self, lines: Iterable[str], dialect: Dialect) -> None:
        self._lines = iter(lines)
        self.dialect = dialect
        self.line_num = 0
        self._codes = _plain_codes(dialect)

    def __iter__(self) -> Self:
        return self

    def _field(self, characters: list[str], was_quoted: bool) -> Any:
        text, quoting = "".join(characters), self.dialect.quoting
        characters.clear()
        if was_quoted:
            return text
        if not text:
            return None if quoting in (QUOTE_NOTNULL, QUOTE_STRINGS) else text
        return float(text) if quoting in (QUOTE_NONNUMERIC, QUOTE_STRINGS) else text

    def __next__(self) -> list[Any]:
        dialect = self.dialect
        delimiter, escape = dialect.delimiter, dialect.escapechar
        quote = None if dialect.quoting == QUOTE_NONE else dialect.quotechar
        fields: list[Any] = []
        characters: list[str] = []
        state, was_quoted = START_FIELD, False
        for line in self._lines:
            if not isinstance(line, str):
                found = type(line).__name__
                raise Error(f"iterator should return strings, not {found} (the file should be opened in text mode)")
            self.line_num += 1
            if state == START_FIELD and self._codes and len(line) <= _field_limit:
                record = split_record(line, self._codes[0], self._codes[1])
                if record is not None:
                    return record
            if state == START_FIELD and line[:1] in "\r\n":
                state = AFTER_RECORD
            for character in line:
                if state == IN_QUOTES:
                    if character == escape:
                        state = ESCAPED_IN_QUOTES
                    elif character == quote:
                        state = AFTER_QUOTE if dialect.doublequote else IN_FIELD
                    else:
                        characters.append(character)
                elif state == ESCAPED_IN_QUOTES or (state == AFTER_QUOTE and character == quote):
                    characters.append(character)
                    state = IN_QUOTES
                elif state == ESCAPED:
                    characters.append(character)
                    state = CONTINUED if character in "\r\n" else IN_FIELD
                elif state == AFTER_RECORD:
                    if character not in "\r\n":
                        advice = "do you need to open the file with newline=''?"
                        raise Error(f"new-line character seen in unquoted field - {advice}")
                elif state == START_FIELD and character == quote:
                    state, was_quoted = IN_QUOTES, True
                elif state == START_FIELD and character == " " and dialect.skipinitialspace:
                    pass
                elif character in (delimiter, "\n", "\r"):
                    fields.append(self._field(characters, was_quoted))
                    state, was_quoted = START_FIELD if character == delimiter else AFTER_RECORD, False
                elif state == AFTER_QUOTE and dialect.strict:
                    raise Error(f"'{delimiter}' expected after '{quote}'")
                elif state != AFTER_QUOTE and character == escape:
                    state = ESCAPED
                else:
                    characters.append(character)
                    state = CONTINUED if state == CONTINUED else IN_FIELD
                if len(characters) > _field_limit:
                    raise Error(f"field larger than field limit ({_field_limit})")
            if state in (ESCAPED, ESCAPED_IN_QUOTES):
                characters.append("\n")
                state = IN_FIELD if state == ESCAPED else IN_QUOTES
            elif state == AFTER_RECORD:
                return fields
            elif state not in (IN_QUOTES, CONTINUED):
                return [*fields, self._field(characters, was_quoted)]
        if not characters and state != IN_QUOTES:
            raise StopIteration
        if dialect.strict:
            raise Error("unexpected end of data")
        return [*fields, self._field(characters, was_quoted)]


class Writer:
    """Writes records to a file."""

    def __init__(self, file: Any, dialect: Dialect) -> None:
        if not callable(getattr(file, "write", None)):
            raise TypeError('argument 1 must have a "write" method')
        self._write = file.write
        self._codes = _plain_codes(dialect)
        self._special = {dialect.delimiter, dialect.escapechar, dialect.quotechar, "\r", "\n", *dialect.lineterminator}
        self.dialect = dialect

    def _encode(self, field: Any, is_alone: bool) -> str:
        dialect = self.dialect
        quote, quoting = dialect.quotechar, dialect.quoting
        text = "" if field is None else field if isinstance(field, str) else str(field)
        if quoting == QUOTE_NONNUMERIC:
            is_quoted = not any(hasattr(type(field), name) for name in ("__index__", "__float__", "__complex__"))
        elif quoting == QUOTE_STRINGS:
            is_quoted = isinstance(field, str)
        else:
            is_quoted = quoting == QUOTE_ALL or (quoting == QUOTE_NOTNULL and field is not None)
        if not text and (is_alone or (dialect.delimiter == " " and dialect.skipinitialspace)):
            if quoting == QUOTE_NONE or (field is None and quoting in (QUOTE_STRINGS, QUOTE_NOTNULL)):
                if is_alone:
                    raise Error("single empty field record must be quoted")
                raise Error("empty field must be quoted if delimiter is a space and skipinitialspace is true")
            is_quoted = True
        if not self._special.isdisjoint(text):
            pieces = []
            for character in text:
                if character in self._special:
                    is_bare_quote = character == quote and not dialect.doublequote
                    if quoting == QUOTE_NONE or is_bare_quote or character == dialect.escapechar:
                        if dialect.escapechar is None:
                            raise Error("need to escape, but no escapechar set")
                        pieces.append(dialect.escapechar)
                    else:
                        pieces.append(character if character == quote else "")
                        is_quoted = True
                pieces.append(character)
            text = "".join(pieces)
        return f"{quote}{text}{quote}" if is_quoted else text

    def writerow(self, row: Iterable[Any], /) -> Any:
        if type(row) is not list and not hasattr(type(row), "__iter__") and not hasattr(type(row), "__getitem__"):
            raise Error(f"iterable expected, not {type(row).__name__}")
        fields = list(row)
        if self._codes and len(fields) > 1:
            return self._write(join_record(fields, self._codes[0], self._codes[1], self.dialect.lineterminator))
        line = self.dialect.delimiter.join([self._encode(field, len(fields) == 1) for field in fields])
        return self._write(line + self.dialect.lineterminator)

    def writerows(self, rows: Iterable[Iterable[Any]], /) -> None:
        for row in rows:
            self.writerow(row)


def reader(iterable: Iterable[str], /, dialect: Any = None, **fmtparams: Any) -> Reader:
    return Reader(iterable, Dialect(dialect, **fmtparams))


def writer(fileobj: Any, /, dialect: Any = None, **fmtparams: Any) -> Writer:
    return Writer(fileobj, Dialect(dialect, **fmtparams))


def register_dialect(name: Any, /, dialect: Any = None, **fmtparams: Any) -> None:
    if not isinstance(name, str):
        raise TypeError("dialect name must be a string")
    _dialects[name] = Dialect(dialect, **fmtparams)


def get_dialect(name: str) -> Dialect:
    if name not in _dialects:
        raise Error("unknown dialect")
    return _dialects[name]


def unregister_dialect(name: str) -> None:
    get_dialect(name)
    del _dialects[name]


def list_dialects() -> list[str]:
    return list(_dialects)


def field_size_limit(new_limit: Any = _MISSING) -> int:
    global _field_limit
    old_limit = _field_limit
    if new_limit is not _MISSING:
        if type(new_limit) is not int:
            raise TypeError("limit must be an integer")
        _field_limit = new_limit
    return old_limit
