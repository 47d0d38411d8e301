"""Which classes the sequence and mapping patterns of `match` accept, beyond the built-in ones."""

from _collections_abc import Mapping, Sequence
from _weakref import ref
from abc import get_cache_token

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NEITHER, SEQUENCE, MAPPING = 0, 1, 2

# By the identity of a class: its kind, the state of the ABCs' registries, and a reference that drops the entry.
_known: dict[int, tuple[int, object, Any]] = {}


def collection_kind(cls: type) -> int:
    entry = _known.get(id(cls))
    if entry is None or entry[1] != get_cache_token() or entry[2]() is not cls:
        key = id(cls)
        entry = _known[key] = _classify(cls), get_cache_token(), ref(cls, _forgetter(key))
    return entry[0]


def _forgetter(key: int) -> Any:
    return lambda _: _known.pop(key, None)


def _classify(cls: type) -> int:
    """A class that is both kinds matches as its first ancestor that is only one does."""
    for ancestor in cls.__mro__:
        if ancestor in (str, bytes, bytearray):
            break
        is_sequence = issubclass(ancestor, Sequence) and not issubclass(ancestor, (str, bytes, bytearray))
        if is_sequence != issubclass(ancestor, Mapping):
            return SEQUENCE if is_sequence else MAPPING
    return NEITHER
