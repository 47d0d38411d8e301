"""The built-in functions that wait for the user."""

import sys

import _functions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def input(prompt: object = "", /) -> str:
    """Prints the prompt, and returns a line of standard input without its ending."""
    for name in ("stdin", "stdout"):
        if getattr(sys, name) is None:
            raise RuntimeError(f"lost sys.{name}")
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


_functions.publish(globals(), "builtins")
