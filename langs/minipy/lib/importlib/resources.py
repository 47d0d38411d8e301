"""The data files of packages that are folders on disk."""

from contextlib import nullcontext as as_file
from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["as_file", "files"]


def files(anchor: Any) -> Any:
    """The folder that holds a module, which is given as itself or by name."""
    module = import_module(anchor) if isinstance(anchor, str) else anchor
    folders = getattr(module, "__path__", None)
    path = import_module("pathlib").Path
    return path(folders[0]) if folders else path(module.__file__).parent
