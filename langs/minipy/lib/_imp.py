"""What `importlib` asks of the VM. minipy has no extension modules.

The library is compiled into the binary, but is imported as files are. It counts as frozen only if that is asked for.
"""

import posix
import sys

import _runtime
import _threads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

pyc_magic_number_token = _runtime.magic
source_hash = _runtime.source_hash
check_hash_based_pycs = "default"
# Whether the library is frozen: as the command line has it, and as it is now.
_frozen_by_default = _frozen = False


def is_builtin(name: str, /) -> int:
    return int(name in sys.builtin_module_names)


def create_builtin(spec: Any, /) -> Any:
    return _runtime.import_built_in(spec.name)


def exec_builtin(module: Any, /) -> int:
    """It has been run by `create_builtin`."""
    return 0


def _frozen_file(name: str) -> str | None:
    if not _frozen or not all(part.isidentifier() for part in name.split(".")):
        return None
    stem = f"{_runtime.library}/{name.replace('.', '/')}"
    return next((file for file in (f"{stem}/__init__.py", f"{stem}.py") if posix.access(file, posix.F_OK)), None)


def _required_file(name: str) -> str:
    if file := _frozen_file(name):
        return file
    raise ImportError(f"No such frozen object named {name!r}", name=name)


def is_frozen(name: str, /) -> bool:
    return _frozen_file(name) is not None


def is_frozen_package(name: str, /) -> bool:
    return _required_file(name).endswith("/__init__.py")


def get_frozen_object(name: str, data: Any = None, /) -> Any:
    return _runtime.code_of_file(_required_file(name)) if data is None else __import__("marshal").loads(data)


def find_frozen(name: str, /, *, withdata: bool = False) -> tuple[Any, bool, str] | None:
    if not is_frozen(name):
        return None
    data = memoryview(__import__("marshal").dumps(get_frozen_object(name))) if withdata else None
    return data, is_frozen_package(name), name


def _override_frozen_modules_for_tests(override: int, /) -> None:
    global _frozen
    __import__("_importing")
    _frozen = override > 0 if override else _frozen_by_default


def extension_suffixes() -> list[str]:
    return []


def create_dynamic(spec: Any, file: Any = None, /) -> Any:
    raise ImportError(f"minipy cannot load C extensions, such as {spec.origin}", name=spec.name)


_lock = _threads.RLock()
lock_held, acquire_lock = _lock.locked, _lock.acquire


def release_lock() -> None:
    if not _lock._is_owned():
        raise RuntimeError("not holding the import lock")
    _lock.release()


# A child must not inherit a lock that another thread holds, nor what that thread has half done.
posix.register_at_fork(before=_lock.acquire, after_in_child=_lock.release, after_in_parent=_lock.release)
