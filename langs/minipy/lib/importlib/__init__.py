"""Importing by name. minipy finds and loads modules natively, so there are no finders or loaders to hook."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def import_module(name: str, package: str | None = None) -> Any:
    level = len(name) - len(name.lstrip("."))
    if level and not package:
        raise TypeError(f"the 'package' argument is required to perform a relative import for {name!r}")
    return __import__(name[level:], {"__package__": package}, None, ["__name__"], level)


def reload(module: Any) -> Any:
    if sys.modules.get(module.__name__) is not module:
        raise ImportError(f"module {module.__name__} not in sys.modules", name=module.__name__)
    if (file := getattr(module, "__file__", None)) and not file.startswith("/<"):
        with open(file, "rb") as source:
            exec(compile(source.read(), file, "exec"), vars(module))  # noqa: S102
    return module


def invalidate_caches() -> None:
    """Imports keep no caches of folders."""
