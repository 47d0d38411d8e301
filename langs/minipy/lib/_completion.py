"""Completing the word before the cursor."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from _inputrc import Settings


def quietly(function: Any, *args: object) -> Any:
    """Calls one of the program's hooks. Nothing that it raises may reach the code that asked for a line."""
    try:
        return None if function is None else function(*args)
    except BaseException:  # noqa: BLE001
        return None


def _file_names(word: str) -> list[str]:
    start = os.path.basename(word)
    folder = word.removesuffix(start)
    names = quietly(os.listdir, os.path.expanduser(folder) or ".") or []
    return [folder + name for name in names if name.startswith(start)]


class Completion:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.completer: Any = None
        self.display: Any = None
        self.delimiters = " \t\n`~!@#$%^&*()-=+[{]}\\|;:'\",<>/?"
        self.start = self.end = self.purpose = 0
        # The text before the cursor after the last try, if that changed nothing or was a step through `menu`.
        self.left_at: str | None = None
        self.menu: list[str] = []

    def _matches(self, word: str) -> list[str]:
        if self.completer is None:
            return sorted(_file_names(word))
        found: list[str] = []
        while isinstance(match := quietly(self.completer, word, len(found)), str):
            found.append(match)
        return sorted(set(found))

    def _common_start(self, matches: list[str]) -> str:
        fold = str.lower if self.settings.is_on("completion-ignore-case") else str
        return matches[0][: len(os.path.commonprefix([fold(match) for match in matches]))]

    def complete(self, before: str) -> tuple[str, list[str]]:
        """What the word at `start` becomes, and the words to list."""
        settings, is_repeated = self.settings, before == self.left_at
        if is_repeated and self.menu:
            self.menu.append(self.menu.pop(0))
            self.left_at = before[: self.start] + self.menu[0]
            return self.menu[0], []
        self.start, self.end = max(map(before.rfind, self.delimiters), default=-1) + 1, len(before)
        cycles, lists = ("menu-complete", "") in settings.bindings.values(), settings.is_on("show-all-if-ambiguous")
        self.purpose = ord("%" if cycles else "?" if is_repeated else "!" if lists else "\t")
        word = before[self.start :]
        matches, self.left_at, self.menu = self._matches(word), None, []
        if not matches:
            return word, []
        if len(matches) == 1:
            return matches[0] + "/" * (self.completer is None and os.path.isdir(matches[0])), []
        if cycles:
            self.left_at, self.menu = before[: self.start] + matches[0], [*matches, word]
            return matches[0], []
        common = self._common_start(matches) or word
        if common == word:
            self.left_at, lists = before, lists or is_repeated or settings.is_on("show-all-if-unmodified")
        if lists and self.display is not None:
            quietly(self.display, common, matches, max(map(len, matches)))
            return common, []
        return common, matches if lists else []
