"""The suffixes of the files that can be imported."""

SOURCE_SUFFIXES = [".py"]
BYTECODE_SUFFIXES: list[str] = []
EXTENSION_SUFFIXES: list[str] = []


def all_suffixes() -> list[str]:
    return list(SOURCE_SUFFIXES)


def __getattr__(name: str) -> object:
    raise AttributeError(f"minipy has no import hooks, and so no importlib.machinery.{name}")
