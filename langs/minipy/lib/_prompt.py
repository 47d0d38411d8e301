"""The built-in functions that wait for the user."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _is_terminal(stream: Any, descriptor: int) -> bool:
    try:
        return stream.fileno() == descriptor and __import__("posix").isatty(descriptor)
    except Exception:  # noqa: BLE001 (any object may stand for a stream)
        return False


def input(prompt: object = "", /) -> str:
    """Prints the prompt, and returns a line of standard input without its ending."""
    for name in ("stdin", "stdout"):
        if getattr(sys, name, None) is None:
            raise RuntimeError(f"lost sys.{name}")
    sys.audit("builtins.input", prompt)
    editing = sys.modules.get("_line_editing")
    if hasattr(editing, "editor") and _is_terminal(sys.stdin, 0) and _is_terminal(sys.stdout, 1):
        editing.editor.record(line := editing.editor.read_line(str(prompt)))  # type: ignore[union-attr]
        sys.audit("builtins.input/result", line)
        return line
    if text := str(prompt):
        sys.stdout.write(text)
    if hasattr(sys.stdout, "flush"):
        sys.stdout.flush()
    line = sys.stdin.readline()
    if not isinstance(line, str):
        raise TypeError("object.readline() returned non-string")
    if not line:
        raise EOFError("EOF when reading a line")
    return line.removesuffix("\n")


def breakpoint(*args: Any, **kwargs: Any) -> Any:
    """Calls sys.breakpointhook."""
    sys.audit("builtins.breakpoint", sys.breakpointhook)
    return sys.breakpointhook(*args, **kwargs)  # noqa: T100


def _breakpointhook(*args: Any, **kwargs: Any) -> Any:
    """Calls the function that PYTHONBREAKPOINT names."""
    name = not sys.flags.ignore_environment and __import__("os").environ.get("PYTHONBREAKPOINT") or "pdb.set_trace"
    if name == "0":
        return None
    module, _, function = (name if "." in name else f"builtins.{name}").rpartition(".")
    try:
        hook = getattr(__import__(module, fromlist=[function]), function)
    except (ImportError, AttributeError, ValueError):
        __import__("warnings").warn(f'Ignoring unimportable $PYTHONBREAKPOINT: "{name}"', RuntimeWarning)
        return None
    return hook(*args, **kwargs)


