"""Gives `input` editing, history and completion at a terminal."""

import os

import _history_files
from _buffers import index as _index
from _line_editing import editor as _editor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Programs read these to learn which syntax `parse_and_bind` takes. It is that of this version of GNU readline.
backend = "readline"
_READLINE_VERSION = _READLINE_RUNTIME_VERSION = 0x0800
_READLINE_LIBRARY_VERSION = "minipy"


def _text(string: object) -> str:
    if not isinstance(string, str):
        raise TypeError(f"argument must be str, not {type(string).__name__}")
    if "\0" in string:
        raise ValueError("embedded null character")
    return str.__str__(string)


def _hook(name: str, function: Any) -> Any:
    if function is not None and not callable(function):
        raise TypeError(f"set_{name}(func): argument not callable")
    return function


def _history_file(filename: Any) -> Any:
    return os.path.expanduser("~/.history") if filename is None else os.fspath(filename)


def _position(pos: int) -> int:
    if (pos := _index(pos)) < 0:
        raise ValueError("History index cannot be negative")
    if pos >= len(_editor.history):
        raise ValueError(f"No history item at position {pos}")
    return pos


def parse_and_bind(string: str, /) -> None:
    """Obeys one line of an inputrc file, such as 'tab: complete'."""
    _editor.settings.obey(_text(string))


def read_init_file(filename: Any = None, /) -> None:
    """Obeys an inputrc file: by default, the one that was read last."""
    _editor.settings.read(filename)


def get_line_buffer() -> str:
    """The line that is being edited."""
    return "".join(_editor.line())


def insert_text(string: str, /) -> None:
    """Puts text before the cursor. Hooks and completers may call it."""
    _editor.insert(_text(string))


def redisplay() -> None:
    """Brings the screen up to date. The editor draws the line itself when a hook returns."""
    _editor.flush()


def read_history_file(filename: Any = None, /) -> None:
    """Adds a file's lines to the history. The default is ~/.history."""
    _editor.add(_history_files.read(_history_file(filename)))


def write_history_file(filename: Any = None, /) -> None:
    """Replaces a file with the history. The default is ~/.history."""
    _history_files.write(_history_file(filename), _history_files.last(_editor.history, _editor.file_length))


def append_history_file(nelements: int, filename: Any = None, /) -> None:
    """Adds the last entries of the history to a file that exists."""
    if (nelements := _index(nelements)) < 0:
        raise ValueError("nelements must be positive")
    path = _history_file(filename)
    _history_files.append(path, _history_files.last(_editor.history, nelements))
    if _editor.file_length >= 0:
        _history_files.shorten(path, _editor.file_length)


def get_history_length() -> int:
    """The most entries that a history file keeps. A negative number means no limit."""
    return _editor.file_length


def set_history_length(length: int, /) -> None:
    """Sets the most entries that a history file keeps. A negative number means no limit."""
    _editor.file_length = _index(length)


def get_current_history_length() -> int:
    """How many entries the history has."""
    return len(_editor.history)


def get_history_item(index: int, /) -> str | None:
    """An entry of the history, counting from 1, or None."""
    position = _index(index) - 1 - _editor.dropped
    return _editor.history[position] if 0 <= position < len(_editor.history) else None


def add_history(string: str, /) -> None:
    """Adds an entry to the end of the history."""
    _editor.add([_text(string)])


def remove_history_item(pos: int, /) -> None:
    """Removes an entry of the history, counting from 0."""
    position = _position(pos)
    _editor.replace(slice(position, position + 1), [])


def replace_history_item(pos: int, line: str, /) -> None:
    """Replaces an entry of the history, counting from 0."""
    position = _position(pos)
    _editor.replace(slice(position, position + 1), [_text(line)])


def clear_history() -> None:
    """Empties the history."""
    _editor.replace(slice(None), [])
    _editor.dropped = 0


def set_auto_history(enabled: object, /) -> None:
    """Sets whether the lines that `input` reads go into the history."""
    _editor.records_lines = bool(enabled)


def set_startup_hook(function: Any = None, /) -> None:
    """Sets or removes a function that is called before each prompt."""
    _editor.startup_hook = _hook("startup_hook", function)


def set_pre_input_hook(function: Any = None, /) -> None:
    """Sets or removes a function that is called before the first key of each line is read."""
    _editor.pre_input_hook = _hook("pre_input_hook", function)


def set_completer(function: Any = None, /) -> None:
    """Sets or removes the completer. It is called as function(word, n) for n = 0, 1, ... until it gives None."""
    _editor.completion.completer = _hook("completer", function)


def get_completer() -> Any:
    """The completer, or None."""
    return _editor.completion.completer


def set_completion_display_matches_hook(function: Any = None, /) -> None:
    """Sets or removes what lists completions. It is called as function(common_start, matches, longest_length)."""
    _editor.completion.display = _hook("completion_display_matches_hook", function)


def get_completion_type() -> int:
    """The code of a character that tells what the completion is for: a tab to insert, '?' to list."""
    return _editor.completion.purpose


def get_begidx() -> int:
    """Where in the line the word that is being completed starts."""
    return _editor.completion.start


def get_endidx() -> int:
    """Where in the line the word that is being completed ends."""
    return _editor.completion.end


def set_completer_delims(string: str, /) -> None:
    """Sets the characters that separate words for completion."""
    _editor.completion.delimiters = _text(string)


def get_completer_delims() -> str:
    """The characters that separate words for completion."""
    return _editor.completion.delimiters
