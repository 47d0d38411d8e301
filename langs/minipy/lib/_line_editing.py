"""The one line editor, with its history. The prompt uses it, and so does `input` once this module is loaded."""

import _signal
import _thread
import os
import sys

import _editor
from _completion import Completion, quietly
from _inputrc import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ERASE_LAST_ROW = b"\x1b[A\r\x1b[K"


class Editor:
    def __init__(self) -> None:
        self.settings = Settings()
        self.settings.obey("tab: tab-insert")
        self.settings.obey("meta-tab: complete")
        self.settings.read_if_there(None)
        self.completion = Completion(self.settings)
        self.history: list[str] = []
        # How many entries the limit on the history's size has dropped.
        self.dropped = 0
        # How many entries the native half has, if they are the first of `history`.
        self.shared: int | None = None
        self.file_length, self.records_lines = -1, True
        self.startup_hook: Any = None
        self.pre_input_hook: Any = None
        # While a hook runs: the texts before and after the cursor.
        self.draft: list[str] | None = None
        self.lock, self.is_reading = _thread.RLock(), False

    def add(self, entries: list[str]) -> None:
        self.history += entries
        limit = self.settings.number("history-size", -1)
        if 0 <= limit < len(self.history):
            self.dropped += len(self.history) - limit
            self.replace(slice(len(self.history) - limit), [])

    def replace(self, place: slice, entries: list[str]) -> None:
        self.history[place], self.shared = entries, None

    def record(self, line: str) -> bool:
        """Adds a line that the user has entered, and tells whether that was worth doing."""
        is_new = self.records_lines and bool(line) and self.history[-1:] != [line]
        self.add([line] * is_new)
        return is_new

    def line(self) -> Any:
        return self.draft or _editor.line()

    def insert(self, text: str) -> None:
        if self.draft is not None:
            self.draft[0] += text

    def flush(self) -> None:
        quietly(getattr(sys.stdout, "flush", None))

    def _complete(self, indent: str) -> list[str]:
        before, after = _editor.line()
        if indent and not before.strip():
            return [before + indent]
        if self.settings.is_on("disable-completion"):
            return [before + "\t"]
        draft = self.draft = [before, after]
        try:
            word, listed = self.completion.complete(before)
        finally:
            self.draft = None
        self.flush()
        _editor.take_open_line()
        return [before[: self.completion.start] + word + draft[0][len(before) :], *listed]

    def _prepare(self, is_prompt: bool) -> None:
        variables = self.settings.variables
        is_vi, has_bell = variables["editing-mode"] == "vi", variables.get("bell-style", "audible") == "audible"
        _editor.configure(is_vi, has_bell, is_prompt, self.settings.number("completion-query-items", 100))
        for key, (command, text) in self.settings.bindings.items():
            _editor.bind(key, command, text)
        _editor.remember(self.history[self.shared :], self.shared is None)
        self.shared, self.completion.left_at = len(self.history), None

    def _edit(self, prompt: str, initial: str, indent: str) -> str:
        draft = self.draft = [initial, ""]
        quietly(self.startup_hook)
        quietly(self.pre_input_hook)
        self.draft = None
        self.flush()
        # The marks tell GNU readline what takes no room, which this editor knows by itself.
        prompt, (before, after) = _editor.take_open_line() + prompt.replace("\x01", "").replace("\x02", ""), draft
        while True:
            self._prepare(bool(indent))
            outcome = _editor.read_line(prompt, before, after, lambda: self._complete(indent))
            if isinstance(outcome, str):
                return outcome
            # The editing goes on unless the signal's handler raises.
            before, after = _editor.line()
            prompt = prompt.rpartition("\n")[2]
            if outcome:
                _signal.raise_signal(_signal.SIGINT)
            else:
                os.write(1, _ERASE_LAST_ROW)

    def read_line(self, prompt: str, initial: str = "", indent: str = "") -> str:
        """Only the prompt has an `indent`, which completion puts on a blank line. Its pastes may have several lines."""
        with self.lock:
            if self.is_reading:
                raise RuntimeError("can't re-enter readline")
            self.is_reading = True
            try:
                return self._edit(prompt, initial, indent)
            finally:
                self.is_reading, self.draft = False, None


editor = Editor()
