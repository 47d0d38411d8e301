"""The signatures of the built-in functions that are written in Python."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HAS_REST, _HAS_KEYWORDS = 4, 8


def _literal(default: object) -> str:
    """`inspect` reads only literals."""
    return repr(default) if type(default) in (type(None), bool, int, float, str, bytes) or default == () else "..."


def text_signature(function: Any) -> str:
    code = function.__code__
    names, named = code.co_varnames, code.co_argcount + code.co_kwonlyargcount
    positional, variadic = names[: code.co_argcount], iter(names[named:])
    defaults = dict(zip(reversed(positional), reversed(function.__defaults__ or ()))) | (function.__kwdefaults__ or {})
    parts = [f"{name}={_literal(defaults[name])}" if name in defaults else name for name in names[:named]]
    if code.co_flags & _HAS_REST:
        parts.insert(code.co_argcount, f"*{next(variadic)}")
    elif code.co_kwonlyargcount:
        parts.insert(code.co_argcount, "*")
    if code.co_posonlyargcount:
        parts.insert(code.co_posonlyargcount, "/")
    if code.co_flags & _HAS_KEYWORDS:
        parts.append(f"**{next(variadic)}")
    return f"({', '.join(parts)})"
