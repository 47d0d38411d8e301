"""The tokenizer behind `tokenize`. An f-string or a t-string is one STRING token, as before Python 3.12."""

import re
import token

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

_DIGITS = r"\d(?:_?\d)*"
_OPERATORS = "|".join(map(re.escape, sorted(token.EXACT_TOKEN_TYPES, key=len, reverse=True)))
_TOKEN = rf"""[ \t\f]*(?:
    (?P<COMMENT>\#[^\r\n]*) | (?P<NEWLINE>\r?\n|\Z) | (?P<JOIN>\\\r?\n)
  | (?P<STRING>[rRbBuUfFtT]{{0,2}}(?P<quote>'{{3}}|"{{3}}|'|"))
  | (?P<NUMBER>0[xXoObB]\w+ | (?:{_DIGITS}\.?(?:{_DIGITS})? | \.{_DIGITS})(?:[eE][-+]?{_DIGITS})?[jJ]?)
  | (?P<NAME>\w+) | (?P<OP>{_OPERATORS}|.))"""


def TokenizerIter(
    readline: Callable[[], Any], *, extra_tokens: bool, encoding: str | None = None
) -> Iterator[Any]:
    row, depth, indents, is_joined, is_empty = 0, 0, [0], False, True
    pattern = re.compile(_TOKEN, re.VERBOSE)

    def read() -> str:
        nonlocal row
        row += 1
        try:
            line = readline()
        except StopIteration:
            return ""
        return str(line.decode(encoding) if encoding else line)

    while line := read():
        code = line.lstrip(" \t\f")
        column = len(line) - len(code)
        if not (depth or is_joined) and code[:1] not in "#\r\n":
            width = len(line[:column].expandtabs())
            if width > indents[-1]:
                indents.append(width)
                yield token.INDENT, line[:column], (row, 0), (row, column), line
            if width not in indents:
                raise IndentationError(
                    "unindent does not match any outer indentation level", ("<string>", row, column, line)
                )
            while width < indents[-1]:
                indents.pop()
                yield token.DEDENT, "", (row, column), (row, column), line
        while found := pattern.match(line, column):
            kind = str(found.lastgroup)
            text, start, whole = found[kind], (row, found.start(kind)), line
            column, is_joined = found.end(), kind == "JOIN"
            if is_joined:
                break
            if kind == "NEWLINE":
                ends_statement = not (depth or is_empty)
                yield (
                    token.NEWLINE if ends_statement else token.NL,
                    text,
                    start,
                    (row, max(column, start[1] + 1)),
                    line,
                )
                is_empty = is_empty or ends_statement
                break
            if kind == "STRING":
                quote = found["quote"]
                rest = re.compile(rf"(?:\\.|[^\\])*?{quote}", re.DOTALL)
                while not (end := rest.match(line, column)):
                    text += line[column:]
                    goes_on = len(quote) == 3 or line.rstrip("\r\n").endswith("\\")
                    if not goes_on or not (line := read()):
                        raise SyntaxError("unterminated string literal", ("<string>", *start, whole))
                    whole, column = whole + line, 0
                text, column = text + end[0], end.end()
            elif kind == "OP":
                depth = max(0, depth + (text in ("(", "[", "{")) - (text in (")", "]", "}")))
            is_empty = is_empty and kind == "COMMENT"
            yield getattr(token, kind), text, start, (row, column), whole
    if depth or is_joined:
        raise SyntaxError("unexpected EOF in multi-line statement", ("<string>", row - 1, 0, ""))
    for _ in indents[1:]:
        yield token.DEDENT, "", (row, 0), (row, 0), ""
    yield token.ENDMARKER, "", (row, 0), (row, 0), ""
