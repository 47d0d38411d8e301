"""Questions about the import system. minipy has no frozen modules and no extension modules."""

import sys


def is_builtin(name: str, /) -> int:
    return int(name in sys.builtin_module_names)


def is_frozen(name: str, /) -> bool:
    return False


def extension_suffixes() -> list[str]:
    return []


def _override_frozen_modules_for_tests(override: int, /) -> None:
    """With none to use, either choice imports from source."""
