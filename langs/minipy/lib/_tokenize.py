"""The tokenizer behind `tokenize`. It reads no further than it must, as `inspect` counts on."""

import re
import token

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

_DIGITS = r"[0-9](?:_?[0-9])*"
_OPERATORS = "|".join(map(re.escape, sorted(token.EXACT_TOKEN_TYPES, key=len, reverse=True)))
_TOKEN = rf"""[ \t\f]*(?:
    (?P<COMMENT>\#[^\r\n]*) | (?P<NEWLINE>\r?\n|\Z) | (?P<JOIN>\\\r?\n)
  | (?P<STRING>(?P<prefix>(?i:r?[bft]|[bft]?r|u)?)(?P<quote>'{{3}}|"{{3}}|'|"))
  | (?P<NUMBER>0[xXoObB]\w+ | (?:{_DIGITS}\.?(?:{_DIGITS})? | \.{_DIGITS})(?:[eE][-+]?{_DIGITS})?[jJ]?)
  | (?P<NAME>(?:\w|[^\0-\x7f])+) | (?P<OP>{_OPERATORS}|.))"""


class _Template:
    """An f-string or a t-string that has begun. `fields` has the depth of brackets inside each open field."""

    def __init__(self, prefix: str, quote: str) -> None:
        self.kind, self.quote, self.is_in_text = "FSTRING" if "f" in prefix else "TSTRING", quote, True
        self.fields: list[int] = []
        # The name of a character has braces too, and ends a token.
        named = "(?!)" if "r" in prefix else r"\\N\{[^}]*\}"
        self.text = re.compile(rf"(?s:(?!{named}|{quote})(?:\\[^{{}}]|[^{{}}]))*(?:{named})?")


class _Scanner:
    def __init__(self, readline: Callable[[], Any], encoding: str | None) -> None:
        self.readline, self.encoding, self.pattern = readline, encoding, re.compile(_TOKEN, re.VERBOSE)
        self.line, self.row, self.column, self.depth, self.indents = "", 0, 0, 0, [0]
        self.is_joined, self.is_empty = False, True
        self.templates: list[_Template] = []

    def read(self) -> str:
        self.row, self.column = self.row + 1, 0
        try:
            line = self.readline()
        except StopIteration:
            return ""
        self.line = line.decode(self.encoding) if self.encoding else line
        return self.line

    def scan(self) -> Iterator[Any]:
        while line := self.read():
            if not (self.depth or self.is_joined) and line.lstrip(" \t\f")[:1] not in "#\r\n":
                yield from self.indentation()
            while (found := self.next_token()) is not None:
                yield found
                if found[0] in (token.NEWLINE, token.NL):
                    break
        if self.depth or self.is_joined:
            raise SyntaxError("unexpected EOF in multi-line statement", ("<string>", self.row - 1, 0, ""))
        for kind in [token.DEDENT] * len(self.indents[1:]) + [token.ENDMARKER]:
            yield kind, "", (self.row, 0), (self.row, 0), ""

    def indentation(self) -> Iterator[Any]:
        line, row = self.line, self.row
        column = len(line) - len(line.lstrip(" \t\f"))
        width = len(line[:column].rpartition("\f")[2].expandtabs())
        if width > self.indents[-1]:
            self.indents.append(width)
            yield token.INDENT, line[:column], (row, 0), (row, column), line
        if width not in self.indents:
            raise IndentationError("unindent does not match any outer indentation level", ("<string>", row, column, line))
        while width < self.indents[-1]:
            self.indents.pop()
            yield token.DEDENT, "", (row, column), (row, column), line

    def take(self, kind: str, length: int) -> Any:
        start, self.column = self.column, self.column + length
        return getattr(token, kind), self.line[start : self.column], (self.row, start), (self.row, self.column), self.line

    def next_token(self) -> Any:
        """None at a backslash that joins lines."""
        template = self.templates[-1] if self.templates else None
        if template and template.is_in_text:
            return self.template_part(template)
        found: Any = self.pattern.match(self.line, self.column)
        kind = found.lastgroup
        text, self.column, self.is_joined = found[kind], found.start(kind), kind == "JOIN"
        if self.is_joined:
            return None
        if kind == "NEWLINE":
            ends_statement = not (self.depth or self.is_empty)
            self.is_empty |= ends_statement
            return self.take("NEWLINE" if ends_statement else "NL", len(text) or 1)
        self.is_empty &= kind == "COMMENT"
        if kind == "STRING":
            return self.string(found["prefix"].lower(), found["quote"])
        if template and self.depth == template.fields[-1] and kind == "OP" and text[0] in ":}":
            text, template.is_in_text = text[0], True
            if text == "}":
                template.fields.pop()
        self.depth = max(0, self.depth + (text in ("(", "[", "{")) - (text in (")", "]", "}")))
        return self.take(kind, len(text))

    def span(self, kind: str, skipped: int, body: Any, quote: str) -> Any:
        """A token that goes on over lines for as long as `body` matches."""
        start, lines, end = (self.row, self.column), self.line, self.column + skipped
        while (end := body.match(self.line, end).end()) == len(self.line):
            goes_on = len(quote) == 3 or self.line.rstrip("\r\n").endswith("\\")
            if not goes_on or not self.read():
                message = "EOF in multi-line string" if goes_on else f"unterminated string literal (detected at line {self.row})"
                raise SyntaxError(message, ("<string>", start[0], start[1] + 1, lines))
            lines, end = lines + self.line, 0
        self.column = end + (len(quote) if kind == "STRING" else 0)
        text = lines[start[1] : len(lines) - len(self.line) + self.column]
        return getattr(token, kind), text, start, (self.row, self.column), lines

    def string(self, prefix: str, quote: str) -> Any:
        if prefix.strip("r") in ("f", "t"):
            self.templates.append(_Template(prefix, quote))
            return self.take(f"{self.templates[-1].kind}_START", len(prefix + quote))
        return self.span("STRING", len(prefix + quote), re.compile(rf"(?s:\\.|(?!{quote}).)*"), quote)

    def template_part(self, template: _Template) -> Any:
        """What follows the opening quote, a field, or the colon before a format."""
        kind, text, start, end, lines = self.span(f"{template.kind}_MIDDLE", 0, template.text, template.quote)
        ahead = self.line[self.column : self.column + 2]
        if ahead in ("{{", "}}") and not template.fields:
            self.column += 2
            return kind, text + ahead[0], start, (self.row, self.column - 1), lines
        if ahead[0] == "}" and template.fields:
            template.is_in_text = False
        if text or not template.is_in_text:
            return kind, text, start, end, lines
        if ahead[0] == "{":
            self.depth, template.is_in_text = self.depth + 1, False
            template.fields.append(self.depth)
            return self.take("OP", 1)
        if ahead[0] == "}" or template.fields:
            problem = "expecting '}'" if template.fields else "single '}' is not allowed"
            raise SyntaxError(f"{template.kind[0].lower()}-string: {problem}", ("<string>", self.row, self.column + 1, lines))
        return self.take(f"{self.templates.pop().kind}_END", len(template.quote))


def TokenizerIter(readline: Callable[[], Any], *, extra_tokens: bool, encoding: str | None = None) -> Iterator[Any]:
    return _Scanner(readline, encoding).scan()
