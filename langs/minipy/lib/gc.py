"""The collector. All memory is reclaimed by tracing, so `disable` is remembered but stops nothing."""

import _collector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DEBUG_STATS, DEBUG_COLLECTABLE, DEBUG_UNCOLLECTABLE, DEBUG_SAVEALL, DEBUG_LEAK = 1, 2, 4, 32, 38
collect = _collector.collect
garbage: list[object] = []
callbacks: list[Any] = []
_settings: dict[str, Any] = {"enabled": True, "threshold": (2000, 10, 0), "debug": 0}


def enable() -> None:
    _settings["enabled"] = True


def disable() -> None:
    _settings["enabled"] = False


def isenabled() -> Any:
    return _settings["enabled"]


def get_threshold() -> Any:
    return _settings["threshold"]


def set_threshold(*thresholds: int) -> None:
    _settings["threshold"] = thresholds + _settings["threshold"][len(thresholds) :]


def get_debug() -> Any:
    return _settings["debug"]


def set_debug(flags: int, /) -> None:
    _settings["debug"] = flags


def get_count() -> tuple[int, int, int]:
    """No count of allocations is kept."""
    return 0, 0, 0


def get_stats() -> list[dict[str, int]]:
    minor, major = _collector.collections()
    return [{"collections": count, "collected": 0, "uncollectable": 0} for count in (minor, 0, major)]


def is_tracked(value: object, /) -> bool:
    return type(value) not in (int, float, complex, bool, str, bytes, type(None), object)


def freeze() -> None:
    """Old objects are left alone by most collections anyway."""


unfreeze = freeze


def get_freeze_count() -> int:
    return 0


def get_objects(*arguments: Any, **keywords: Any) -> Any:
    raise NotImplementedError("minipy cannot list objects, or what refers to them")


get_referrers = get_referents = get_objects
