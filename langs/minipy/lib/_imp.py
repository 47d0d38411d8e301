"""What `importlib` asks of the VM. minipy has no frozen modules, no extension modules and no `.pyc` files."""

import sys

import _runtime
import _threads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# No CPython has used this number, so its files are refused.
pyc_magic_number_token = 0x0A0D706D
check_hash_based_pycs = "default"


def is_builtin(name: str, /) -> int:
    return int(name in sys.builtin_module_names)


def create_builtin(spec: Any, /) -> Any:
    return _runtime.import_built_in(spec.name)


def exec_builtin(module: Any, /) -> int:
    """It has been run by `create_builtin`."""
    return 0


def is_frozen(name: str, /) -> bool:
    return False


def find_frozen(name: str, /, *, withdata: bool = False) -> None:
    return None


def _override_frozen_modules_for_tests(override: int, /) -> None:
    """With none to use, either choice imports from source."""


def extension_suffixes() -> list[str]:
    return []


def create_dynamic(spec: Any, file: Any = None, /) -> Any:
    raise ImportError(f"minipy cannot load C extensions, such as {spec.origin}", name=spec.name)


def source_hash(key: int, source: bytes) -> bytes:
    return __import__("_hashlib").new("sha1", key.to_bytes(8) + source).digest()[:8]


_lock = _threads.RLock()
lock_held, acquire_lock = _lock.locked, _lock.acquire


def release_lock() -> None:
    if not _lock._is_owned():
        raise RuntimeError("not holding the import lock")
    _lock.release()
