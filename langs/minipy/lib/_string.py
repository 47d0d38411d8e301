"""The pieces of format strings, for `string.Formatter`."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def _find_any(text: str, start: int, wanted: str) -> int:
    return next((at for at in range(start, len(text)) if text[at] in wanted), len(text))


def _checked(text: Any) -> str:
    if not isinstance(text, str):
        raise TypeError(f"expected str, got {type(text).__name__}")
    return text


def formatter_parser(text: str, /) -> Iterator[tuple[str, Any, Any, Any]]:
    return _fields(_checked(text))


def _fields(text: str) -> Iterator[tuple[str, Any, Any, Any]]:
    start = 0
    while start < len(text):
        at = _find_any(text, start, "{}")
        if at == len(text) or text[at + 1 : at + 2] == text[at]:
            yield text[start : at + 1], None, None, None
            start = at + 2
            continue
        if text[at] == "}" or at + 1 == len(text):
            raise ValueError(f"Single '{text[at]}' encountered in format string")
        name_end = _find_any(text, at + 1, "[!:}")
        while text[name_end : name_end + 1] == "[":
            name_end = _find_any(text, _find_any(text, name_end, "]"), "[!:}")
        end, depth = name_end - 1, 1
        while depth:
            end = _find_any(text, end + 1, "{}")
            if end == len(text):
                raise ValueError("expected '}' before end of string")
            depth += 1 if text[end] == "{" else -1
        conversion, _, spec = text[name_end:end].partition(":")
        if len(conversion) not in (0, 2):
            raise ValueError("expected ':' after conversion specifier")
        yield text[start:at], text[at + 1 : name_end], spec, conversion[1:] or None
        start = end + 1


def formatter_field_name_split(name: str, /) -> tuple[Any, Iterator[tuple[bool, Any]]]:
    def key(text: str) -> Any:
        return int(text) if text.isdecimal() else text

    def rest(at: int) -> Iterator[tuple[bool, Any]]:
        while at < len(name):
            is_attribute = name[at] == "."
            end = _find_any(name, at + 1, ".[" if is_attribute else "]")
            if name[at] not in ".[" or end == at + 1 or end == len(name) and not is_attribute:
                raise ValueError(f"malformed field name {name!r} in format string")
            yield is_attribute, name[at + 1 : end] if is_attribute else key(name[at + 1 : end])
            at = end + (not is_attribute)

    first = _find_any(_checked(name), 0, ".[")
    return key(name[:first]), rest(first)
