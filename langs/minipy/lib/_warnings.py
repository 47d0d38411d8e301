"""What `importlib` wants of `warnings`. Finding no filters here, `warnings` uses its Python implementation."""


def __getattr__(name: str) -> object:
    if name not in ("warn", "warn_explicit"):
        raise AttributeError(f"module '_warnings' has no attribute {name!r}")
    return getattr(__import__("warnings"), name)
