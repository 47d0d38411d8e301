"""The line editor's settings, in the language of inputrc files. What it cannot do is passed over, as such files are
shared with other programs."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ESCAPE = "\x1b"
_NAMED_KEYS = {
    "tab": "\t", "space": " ", "spc": " ", "return": "\r", "ret": "\r", "newline": "\n", "lfd": "\n",
    "escape": _ESCAPE, "esc": _ESCAPE, "del": "\x7f", "rubout": "\x7f",
}
_ESCAPED = dict(zip("abdefnrtv", "\a\b\x7f\x1b\f\n\r\t\v"))
_DEEPEST_INCLUDE = 10


def _control(key: str) -> str:
    return key[:-1] + ("\x7f" if key[-1] == "?" else chr(ord(key[-1]) & 0x1F)) if key else ""


def _key_named(name: str) -> str:
    """Reads a name such as `Control-a` or `TAB`."""
    prefix, dash, rest = name.partition("-")
    if dash and rest and prefix.lower() in ("control", "ctrl", "c"):
        return _control(_key_named(rest))
    if dash and rest and prefix.lower() in ("meta", "m"):
        return _ESCAPE + _key_named(rest)
    return _NAMED_KEYS.get(name.lower(), name if len(name) == 1 else "")


def _take_key(text: str) -> tuple[str, str]:
    """The first key of a quoted text, and the rest."""
    if text.startswith(("\\C-", "\\M-")):
        key, rest = _take_key(text[3:])
        return _control(key) if text[1] == "C" else _ESCAPE + key, rest
    if text[:1] != "\\":
        return text[:1], text[1:]
    for prefix, digits, most in (("\\x", "0123456789abcdefABCDEF", 2), ("\\", "01234567", 3)):
        field = text[len(prefix) :][:most]
        if text.startswith(prefix) and (count := len(field) - len(field.lstrip(digits))):
            return chr(int(field[:count], 8 if most == 3 else 16)), text[len(prefix) + count :]
    return _ESCAPED.get(text[1:2], text[1:2]), text[2:]


def _take_quoted(text: str) -> tuple[str, str]:
    keys, rest = "", text[1:]
    while rest and rest[0] != text[0]:
        key, rest = _take_key(rest)
        keys += key
    return keys, rest[1:]


class Settings:
    def __init__(self) -> None:
        self.variables = {"editing-mode": "emacs"}
        # By the characters that a key sends: a command, or else a text to insert.
        self.bindings: dict[str, tuple[str, str]] = {}
        # For each `$if` that is open, whether its present branch counts.
        self.conditions: list[bool] = []
        self.file: Any = os.environ.get("INPUTRC") or os.path.expanduser("~/.inputrc")
        self.depth = 0

    def is_on(self, name: str) -> bool:
        return self.variables.get(name, "off") in ("on", "1", "")

    def number(self, name: str, default: int) -> int:
        try:
            return max(-1, min(int(self.variables[name]), 1 << 31))
        except (KeyError, ValueError):
            return default

    def read(self, path: Any) -> None:
        path = self.file if path is None else os.path.expanduser(path)
        with open(path, "rb") as file:
            lines = os.fsdecode(file.read()).split("\n")
        outer, self.conditions = self.conditions, []
        self.depth += 1
        try:
            for line in lines:
                self.obey(line)
        finally:
            self.file, self.conditions = path, outer
            self.depth -= 1

    def read_if_there(self, path: Any) -> None:
        try:
            self.read(path)
        except OSError:
            return

    def obey(self, line: str) -> None:
        line = line.strip()
        word, argument, value = [*line.split(), "", "", ""][:3]
        if line.startswith("$"):
            self._direct(word.lower(), line[len(word) :].strip())
        elif not line or line.startswith("#") or not all(self.conditions):
            return
        elif word.lower() == "set":
            self.variables[argument.lower()] = value.lower()
        # Keys are bound only for inserting, and not for vi's commands.
        elif self.variables.get("keymap") not in ("vi", "vi-move", "vi-command"):
            self._bind(line)

    def _direct(self, directive: str, argument: str) -> None:
        if directive == "$if":
            term = os.environ.get("TERM", "").lower()
            truths = ("python", f"mode={self.variables['editing-mode']}", f"term={term}", f"term={term.split('-')[0]}")
            self.conditions.append(argument.lower() in truths)
        elif directive == "$else" and self.conditions:
            self.conditions[-1] = not self.conditions[-1]
        elif directive == "$endif" and self.conditions:
            self.conditions.pop()
        elif directive == "$include" and all(self.conditions) and self.depth < _DEEPEST_INCLUDE:
            self.read_if_there(argument)

    def _bind(self, line: str) -> None:
        if line[0] == '"':
            key, rest = _take_quoted(line)
        else:
            name = line.replace(":", " ").split()[:1]
            key, rest = (_key_named(name[0]), line[len(name[0]) :]) if name else ("", "")
        action = rest.lstrip(": \t")
        if action.startswith(('"', "'")):
            if (text := _take_quoted(action)[0]).replace("\t", " ").isprintable():
                self.bindings[key] = "", text
        elif action:
            command = action.split()[0].lower()
            self.bindings[key] = ("", key[-1:]) if command == "self-insert" else (command, "")
