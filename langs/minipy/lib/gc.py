"""The collector. All memory is reclaimed by tracing.

While it is disabled, tracing goes on, but spares the objects that only a collector of cycles could have found.
"""

import _collector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DEBUG_STATS, DEBUG_COLLECTABLE, DEBUG_UNCOLLECTABLE, DEBUG_SAVEALL, DEBUG_LEAK = 1, 2, 4, 32, 38
collect = _collector.collect
get_referents = _collector.get_referents
get_referrers = _collector.get_referrers
is_finalized = _collector.is_finalized
is_tracked = _collector.is_tracked
garbage: list[object] = []
callbacks: list[Any] = []
_settings: dict[str, Any] = {"enabled": True, "threshold": (2000, 10, 0), "debug": 0, "minor": 0}
# How many collections of each generation there have been, and what they found.
_counts, _collected = [0, 0, 0], [0, 0, 0]


def _announce(phase: str, generation: int, count: int) -> None:
    if phase == "stop":
        _counts[generation] += 1
        _collected[generation] += count
    for callback in tuple(callbacks):
        try:
            callback(phase, {"generation": generation, "collected": count, "uncollectable": 0})
        except BaseException as error:  # noqa: BLE001 (the collection goes on)
            __import__("_sys").report_unraisable(error, callback)


def _is_automatic() -> bool:
    return bool(_settings["enabled"] and _settings["threshold"][0])


def _count_minor() -> None:
    """Minor collections count as the youngest generation's, but only while the collector is enabled."""
    total = _collector.minor_collections()
    _counts[0] += total - _settings["minor"] if _is_automatic() else 0
    _settings["minor"] = total


def _change(name: str, value: Any) -> None:
    _count_minor()
    _settings[name] = value
    _collector.keep_cycles(not _is_automatic())


def enable() -> None:
    _change("enabled", True)


def disable() -> None:
    _change("enabled", False)


def isenabled() -> Any:
    return _settings["enabled"]


def get_threshold() -> Any:
    return _settings["threshold"]


def set_threshold(*thresholds: int) -> None:
    if not 1 <= len(thresholds) <= 3:
        raise TypeError("gc.set_threshold requires 1 to 3 arguments")
    numbers = tuple(range(threshold).stop for threshold in thresholds)
    _change("threshold", numbers + _settings["threshold"][len(numbers) :])


def get_debug() -> Any:
    return _settings["debug"]


def set_debug(flags: int, /) -> None:
    _settings["debug"] = flags


def get_count() -> tuple[int, int, int]:
    """No count of allocations is kept."""
    return 0, 0, 0


def get_stats() -> list[dict[str, int]]:
    _count_minor()
    return [{"collections": count, "collected": found, "uncollectable": 0} for count, found in zip(_counts, _collected)]


def freeze() -> None:
    """Old objects are left alone by most collections anyway."""


unfreeze = freeze


def get_freeze_count() -> int:
    return 0


def get_objects(generation: int | None = None) -> Any:
    """Every object counts as being in the oldest generation."""
    if generation is not None and range(generation).stop not in (-1, 0, 1, 2):
        limit = "less than the number of available generations (3)"
        raise ValueError("generation parameter " + ("cannot be negative" if generation < 0 else f"must be {limit}"))
    return [] if generation in (0, 1) else _collector.get_objects()
