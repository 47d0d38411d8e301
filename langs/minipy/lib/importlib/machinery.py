"""The suffixes of the files that can be imported."""

SOURCE_SUFFIXES = [".py"]
BYTECODE_SUFFIXES: list[str] = []
EXTENSION_SUFFIXES: list[str] = []


def all_suffixes() -> list[str]:
    return list(SOURCE_SUFFIXES)


class FileFinder:
    """`pkgutil` names this class when it is imported."""

    def __init__(self, *args: object) -> None:
        raise NotImplementedError("minipy has no import hooks, and so no FileFinder")


def __getattr__(name: str) -> object:
    raise AttributeError(f"minipy has no import hooks, and so no importlib.machinery.{name}")
