"""Gives each module a `__spec__` and a `__loader__` without loading `importlib`, which few programs need.

Until it is loaded they are blanks, and using one loads it. `_importing` then turns each blank into the real thing.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

blanks: list[Any] = []
# `_importing` sets this.
complete: Any = None


def _forward(method: str) -> Any:
    def forwarded(self: Any, *args: Any) -> Any:
        __import__("_importing")
        if type(self) is Blank:
            raise AttributeError("importlib is still loading")
        return getattr(self, method)(*args)

    return forwarded


class Blank:
    __getattribute__, __setattr__ = _forward("__getattribute__"), _forward("__setattr__")
    __repr__, __eq__, __hash__ = _forward("__repr__"), _forward("__eq__"), _forward("__hash__")


def describe(module: Any, name: str, file: str | None, folders: list[str] | None) -> None:
    """A module with no file is built in."""
    module.__spec__, module.__loader__ = Blank(), Blank()
    details = (module, module.__spec__, module.__loader__, name, file, folders)
    if complete is None:
        blanks.append(details)
    else:
        complete(*details)
