"""The helpers of `importlib.util` that need no import hooks."""


def resolve_name(name: str, package: str | None) -> str:
    level = len(name) - len(name.lstrip("."))
    if not level:
        return name
    if not package:
        raise ImportError(f"no package specified for {name!r} (required for relative module names)")
    parts = package.rsplit(".", level - 1)
    if len(parts) < level:
        raise ImportError("attempted relative import beyond top-level package")
    return f"{parts[0]}.{name[level:]}" if name[level:] else parts[0]


def cache_from_source(path: object, *args: object, **kwargs: object) -> str:
    raise NotImplementedError("sys.implementation.cache_tag is None")


source_from_cache = cache_from_source


def __getattr__(name: str) -> object:
    raise AttributeError(f"minipy has no import hooks, and so no importlib.util.{name}")
