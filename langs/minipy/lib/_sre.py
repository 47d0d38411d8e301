"""Pattern and match objects for `re`, on the native matcher `_regex`."""

import sys

import _regex  # type: ignore[import-not-found]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, Self

MAGIC = 20230612
CODESIZE = 4
MAXREPEAT = 2**32 - 1
MAXGROUPS = 2**30 - 1

ascii_iscased = _regex.ascii_iscased
ascii_tolower = _regex.ascii_tolower
unicode_iscased = _regex.unicode_iscased
unicode_tolower = _regex.unicode_tolower

# The bits of the matcher's mode.
ANCHORED = 1
WHOLE = 2
ADVANCING = 4

FLAG_NAMES = {2: "IGNORECASE", 4: "LOCALE", 8: "MULTILINE", 16: "DOTALL", 32: "UNICODE", 64: "VERBOSE", 128: "DEBUG"}
FLAG_NAMES[256] = "ASCII"
UNICODE = 32


def getcodesize() -> int:
    return CODESIZE


class _Immutable:
    __slots__ = ()

    def __class_getitem__(cls, item: Any) -> Any:
        return type(list[int])(cls, item)  # type: ignore[misc]

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: Any, /) -> Self:
        return self


class Match(_Immutable):
    """The result of re.match() and re.search(). It is always true."""

    __module__ = "re"
    # The spans are as the matcher gives them. The text is `string` as exactly a str or bytes.
    __slots__ = ("_end", "_spans", "_start", "_text", "re", "string")

    def __init__(self, pattern: Pattern, string: Any, text: Any, start: int, end: int, spans: tuple[int, ...]) -> None:
        self.re = pattern
        self.string = string
        self._text = text
        self._start = start
        self._end = end
        self._spans = spans

    def _number(self, group: Any) -> int:
        if type(group) is not int:
            group = group.__index__() if hasattr(group, "__index__") else self.re._numbers.get(group, -1)
        if not 0 <= group <= self.re.groups:
            raise IndexError("no such group")
        return int(group)

    def _captured(self, number: int, default: Any) -> Any:
        start = self._spans[2 * number]
        return default if start < 0 else self._text[start : self._spans[2 * number + 1]]

    def __getitem__(self, group: Any) -> Any:
        return self._captured(self._number(group), None)

    def group(self, group: Any = 0, /, *others: Any) -> Any:
        return (self[group], *[self[other] for other in others]) if others else self[group]

    def groups(self, default: Any = None) -> tuple[Any, ...]:
        return tuple([self._captured(number, default) for number in range(1, self.re.groups + 1)])

    def groupdict(self, default: Any = None) -> dict[str, Any]:
        return {name: self._captured(number, default) for name, number in self.re._numbers.items()}

    def start(self, group: Any = 0, /) -> int:
        return self._spans[2 * self._number(group)]

    def end(self, group: Any = 0, /) -> int:
        return self._spans[2 * self._number(group) + 1]

    def span(self, group: Any = 0, /) -> tuple[int, int]:
        number = self._number(group)
        return self._spans[2 * number], self._spans[2 * number + 1]

    def expand(self, template: Any) -> Any:
        return self.re._template(template)(self)

    @property
    def pos(self) -> int:
        return min(max(self._start, 0), len(self._text))

    @property
    def endpos(self) -> int:
        return min(max(self._end, 0), len(self._text))

    @property
    def lastindex(self) -> int | None:
        return None if self._spans[-1] < 0 else self._spans[-1]

    @property
    def lastgroup(self) -> str | None:
        return None if self._spans[-1] < 0 else self.re._names[self._spans[-1]]

    @property
    def regs(self) -> tuple[tuple[int, int], ...]:
        return tuple([self.span(number) for number in range(self.re.groups + 1)])

    def __reduce__(self) -> Any:
        raise TypeError("cannot pickle 're.Match' object")

    def __repr__(self) -> str:
        return f"<re.Match object; span={self.span()}, match={self[0]!r:.50}>"


class Scanner:
    """Gives a pattern's successive matches in a string."""

    __slots__ = ("_end", "_mode", "_position", "_start", "_string", "_text", "pattern")

    def __init__(self, pattern: Pattern, string: Any, start: int, end: int) -> None:
        self.pattern = pattern
        self._string = string
        self._text = pattern._text_of(string)
        self._position: int | None = start
        self._start = start
        self._end = end
        self._mode = 0

    def _advance(self, mode: int) -> Match | None:
        if self._position is None:
            return None
        spans = self.pattern._program_for(self._text).find(self._text, self._position, self._end, mode | self._mode)
        if spans is None:
            self._position = self._string = None
            del self._text
            return None
        self._position = spans[1]
        self._mode = ADVANCING if spans[0] == spans[1] else 0
        return Match(self.pattern, self._string, self._text, self._start, self._end, spans)

    def match(self) -> Match | None:
        return self._advance(ANCHORED)

    def search(self) -> Match | None:
        return self._advance(0)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Match:
        match = self._advance(0)
        if match is None:
            raise StopIteration
        return match


class Pattern(_Immutable):
    """A compiled regular expression."""

    __module__ = "re"
    __slots__ = ("__weakref__", "_code", "_kind", "_names", "_numbers", "_program", "flags", "groups", "pattern")

    def __init__(
        self, pattern: Any, flags: int, code: list[int], groups: int, numbers: dict[str, int], names: tuple[Any, ...]
    ) -> None:
        if not isinstance(numbers, dict) or not isinstance(names, tuple):
            raise TypeError("compile() takes the groups' numbers as a dict and their names as a tuple")
        self.pattern = pattern
        self.flags = int(flags)
        self.groups = groups
        self._numbers = numbers
        self._names = names
        self._code = code
        self._kind = str if pattern is None or isinstance(pattern, str) else bytes
        self._program = _regex.compile(code, groups, self._kind is bytes)

    def _text_of(self, string: Any) -> Any:
        if type(string) is self._kind:
            return string
        if isinstance(string, str):
            if self._kind is bytes:
                raise TypeError("cannot use a bytes pattern on a string-like object")
            return str.__getitem__(string, slice(None))
        if not isinstance(string, (bytes, bytearray, memoryview)) and not hasattr(string, "__buffer__"):
            raise TypeError(f"expected string or bytes-like object, got '{type(string).__name__}'")
        if self._kind is str and self.pattern is not None:
            raise TypeError("cannot use a string pattern on a bytes-like object")
        return bytes(memoryview(string))

    def _program_for(self, text: Any) -> Any:
        """A pattern that was built from a parse tree takes either kind of text."""
        return self._program if type(text) is self._kind else _regex.compile(self._code, self.groups, True)

    def _find(self, string: Any, start: int, end: int, mode: int) -> Match | None:
        text = self._text_of(string)
        spans = self._program_for(text).find(text, start, end, mode)
        return None if spans is None else Match(self, string, text, start, end, spans)

    def _all_spans(self, text: Any, start: int, end: int, limit: int) -> Iterator[tuple[int, ...]]:
        """A limit of zero is none."""
        program, mode, left = self._program_for(text), 0, range(limit).stop or sys.maxsize
        while left > 0 and (spans := program.find(text, start, end, mode)) is not None:
            yield spans
            start = spans[1]
            mode = ADVANCING if spans[0] == start else 0
            left -= 1

    def _template(self, replacement: Any) -> Any:
        if isinstance(replacement, str):
            replacement = str.__getitem__(replacement, slice(None))
        else:
            replacement = bytes(memoryview(replacement)) if type(replacement) is not bytes else replacement
        return sys.modules["re"]._compile_template(self, replacement)

    @property
    def groupindex(self) -> Any:
        return type(type.__dict__)(self._numbers)  # type: ignore[call-arg]

    def match(self, string: Any, pos: int = 0, endpos: int = sys.maxsize) -> Match | None:
        return self._find(string, pos, endpos, ANCHORED)

    def fullmatch(self, string: Any, pos: int = 0, endpos: int = sys.maxsize) -> Match | None:
        return self._find(string, pos, endpos, ANCHORED | WHOLE)

    def search(self, string: Any, pos: int = 0, endpos: int = sys.maxsize) -> Match | None:
        return self._find(string, pos, endpos, 0)

    def scanner(self, string: Any, pos: int = 0, endpos: int = sys.maxsize) -> Scanner:
        return Scanner(self, string, pos, endpos)

    def finditer(self, string: Any, pos: int = 0, endpos: int = sys.maxsize) -> Iterator[Match]:
        return Scanner(self, string, pos, endpos)

    def findall(self, string: Any, pos: int = 0, endpos: int = sys.maxsize) -> list[Any]:
        # The span of a group that took no part is (-1, -1), which selects nothing.
        text = self._text_of(string)
        matches = self._all_spans(text, pos, endpos, 0)
        if self.groups <= 1:
            first = 2 * self.groups
            return [text[spans[first] : spans[first + 1]] for spans in matches]
        firsts = range(2, 2 * self.groups + 2, 2)
        return [tuple([text[spans[first] : spans[first + 1]] for first in firsts]) for spans in matches]

    def split(self, string: Any, maxsplit: int = 0) -> list[Any]:
        text, pieces, last = self._text_of(string), [], 0
        for spans in self._all_spans(text, 0, sys.maxsize, maxsplit):
            pieces.append(text[last : spans[0]])
            for first in range(2, 2 * self.groups + 2, 2):
                pieces.append(None if spans[first] < 0 else text[spans[first] : spans[first + 1]])
            last = spans[1]
        pieces.append(text[last:])
        return pieces

    def sub(self, repl: Any, string: Any, count: int = 0) -> Any:
        return self.subn(repl, string, count)[0]

    def subn(self, repl: Any, string: Any, count: int = 0) -> tuple[Any, int]:
        is_literal = not callable(repl)
        if is_literal and not (isinstance(repl, (str, bytes)) and ("\\" if isinstance(repl, str) else 92) not in repl):
            repl, is_literal = self._template(repl), False
        text, pieces, last, made = self._text_of(string), [], 0, 0
        for spans in self._all_spans(text, 0, sys.maxsize, count):
            if last < spans[0]:
                pieces.append(text[last : spans[0]])
            piece = repl if is_literal else repl(Match(self, string, text, 0, sys.maxsize, spans))
            if piece is not None:
                pieces.append(piece)
            last = spans[1]
            made += 1
        if made == 0:
            return text, 0
        pieces.append(text[last:])
        return text[:0].join(pieces), made

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Pattern):
            return NotImplemented
        return (self.flags, self._kind, self._code, self.pattern) == (other.flags, other._kind, other._code, other.pattern)

    def __hash__(self) -> int:
        return hash((self.flags, self.pattern))

    def __repr__(self) -> str:
        flags = self.flags & ~UNICODE if self._kind is str else self.flags
        names = [f"re.{name}" for bit, name in FLAG_NAMES.items() if flags & bit]
        if unknown := flags & ~sum(FLAG_NAMES):
            names.append(hex(unknown))
        return f"re.compile({self.pattern!r:.200}{', ' if names else ''}{'|'.join(names)})"


class Template:
    """A parsed replacement: literals, with a group's number between each two."""

    __slots__ = ("_parts",)

    def __init__(self, pattern: Pattern, parts: list[Any]) -> None:
        self._parts = parts

    def __call__(self, match: Match) -> Any:
        pieces = self._parts.copy()
        nothing = pieces[0][:0]
        for place in range(1, len(pieces), 2):
            pieces[place] = match._captured(pieces[place], nothing)
        return nothing.join(pieces)


compile = Pattern
template = Template
