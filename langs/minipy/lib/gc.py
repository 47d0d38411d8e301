"""The collector. All memory is reclaimed by tracing, so `disable` is remembered but stops nothing."""

import _collector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

garbage: list[object] = []
_settings: dict[str, Any] = {"enabled": True, "threshold": (2000, 10, 0)}


def collect(generation: int = 2) -> int:
    """Collects everything and runs finalisers. Dead objects are not counted, so it returns 0."""
    if generation not in (0, 1, 2):
        raise ValueError("invalid generation")
    _collector.collect()
    return 0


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
