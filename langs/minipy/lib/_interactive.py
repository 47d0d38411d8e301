"""The interactive prompt."""

import codeop
import contextlib
import linecache
import os
import sys

import _editor
import _history_files
import _reports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_INDENT = "    "
_HISTORY_LENGTH = 1000


class Session:
    def __init__(self, names: dict[str, Any]) -> None:
        self.names, self.count = names, 0
        self.compile: Any = codeop.CommandCompiler()
        self.history = os.environ.get("PYTHON_HISTORY") or os.path.expanduser("~/.minipy_history")
        self.editor: Any = self.start_editor() if os.isatty(0) and os.isatty(1) else None

    def start_editor(self) -> Any:
        editor = __import__("_line_editing").editor
        editor.settings.obey("tab: complete")
        if editor.completion.completer is None:
            editor.completion.completer = self.complete
        # History is a convenience: a file that is missing or cannot be written is no reason to stop.
        with contextlib.suppress(OSError):
            editor.add(_history_files.read(self.history))
            _history_files.shorten(self.history, _HISTORY_LENGTH)
        return editor

    def complete(self, word: str, position: int) -> Any:
        """Stands in until the first completion, as `rlcompleter` is slow to load."""
        completer = self.editor.completion.completer = __import__("rlcompleter").Completer(self.names).complete
        return completer(word, position)

    def read_line(self, prompt: str, initial: str) -> str:
        sys.stdout.flush()
        if self.editor is not None:
            if _editor.take_open_line():
                os.write(1, b"\n")
            if self.editor.record(line := self.editor.read_line(prompt, initial, _INDENT)):
                with contextlib.suppress(OSError):
                    _history_files.append(self.history, [line], is_prompts=True)
            return line
        print(prompt, end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            print(file=sys.stderr)
            raise EOFError
        return line.rstrip("\r\n")

    def read_source(self, name: str) -> tuple[str, list[Any]]:
        """A whole statement or a pasted text, and its code."""
        source = self.read_line(str(sys.ps1), "")
        if source.strip() in ("exit", "quit") and source.strip() not in self.names:
            raise SystemExit
        while True:
            if "\n" in source and (codes := self.compile_several(source, name)):
                return source, codes
            if code := self.compile(source, name, "single"):
                return source, [code]
            last = source.rpartition("\n")[2]
            indent = last[: len(last) - len(last.lstrip())] + _INDENT * last.rstrip().endswith(":")
            try:
                line = self.read_line(str(sys.ps2), indent)
            except EOFError:
                return source, [self.compile.compiler(source + "\n", name, "single", incomplete_input=False)]
            source += "\n" + ("" if line == indent and self.editor is not None else line)

    def compile_several(self, source: str, name: str) -> list[Any]:
        ast = __import__("ast")
        try:
            body = ast.parse(source).body
        except SyntaxError:
            return []
        return [self.compile.compiler(ast.Interactive([each]), name, "single") for each in body if len(body) > 1]

    def step(self) -> bool:
        """Reads and runs one input. It is false at the end."""
        name = f"<stdin-{self.count}>"
        self.count += 1
        try:
            source, codes = self.read_source(name)
        except EOFError:
            return False
        except KeyboardInterrupt:
            print("KeyboardInterrupt", file=sys.stderr)
            return True
        except (SyntaxError, ValueError, OverflowError) as error:
            error.__suppress_context__ = True
            if isinstance(error, SyntaxError):
                error.filename = "<stdin>"
            _reports.report_uncaught(error.with_traceback(None))
            return True
        linecache.cache[name] = (len(source), None, [f"{line}\n" for line in source.split("\n")], name)
        for code in codes:
            if not self.run(code):
                break
        return True

    def run(self, code: Any) -> bool:
        try:
            exec(code, self.names)  # noqa: S102
        except SystemExit:
            raise
        except BaseException as error:  # noqa: BLE001 (the prompt outlives any failure)
            _reports.report_uncaught(error)
            return False
        return True


def interact(is_whole_program: bool = False) -> None:
    vars(sys).setdefault("ps1", ">>> ")
    vars(sys).setdefault("ps2", "... ")
    session = Session(vars(sys.modules["__main__"]))
    if is_whole_program and not sys.flags.quiet:
        print(f"Python {sys.version} on {sys.platform}\nCtrl-C stops what is running, and Ctrl-D leaves.", file=sys.stderr)
    startup = is_whole_program and not sys.flags.ignore_environment and os.environ.get("PYTHONSTARTUP")
    if startup and os.path.isfile(startup):
        with open(startup, "rb") as file:
            session.run(file.read())
    while True:
        try:
            if not session.step():
                return
        except KeyboardInterrupt:
            print("\nKeyboardInterrupt", file=sys.stderr)
