"""The collector. All memory is reclaimed by tracing, so `disable` is remembered but stops nothing."""

import _collector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

collect = _collector.collect
garbage: list[object] = []
_settings: dict[str, Any] = {"enabled": True, "threshold": (2000, 10, 0)}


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
