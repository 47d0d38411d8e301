"""The BLAKE2 hashes."""

from _hashlib import HASH

import _hashes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _define(name: str, size: int) -> Any:
    def start(
        self: Any, data: Any = b"", *, digest_size: int = size, key: Any = b"", salt: Any = b"", person: Any = b"",
        fanout: int = 1, depth: int = 1, leaf_size: int = 0, node_offset: int = 0, node_depth: int = 0,
        inner_size: int = 0, last_node: bool = False, usedforsecurity: bool = True, string: Any = None,
    ) -> None:  # fmt: skip
        numbers = (digest_size, fanout, depth, leaf_size, node_offset, node_depth, inner_size, bool(last_node))
        self._start(name, getattr(_hashes, name)(key, salt, person, numbers), digest_size, 2 * size)
        self.update(data if string is None else string)

    sizes = {"MAX_DIGEST_SIZE": size, "MAX_KEY_SIZE": size, "SALT_SIZE": size // 4, "PERSON_SIZE": size // 4}
    return type(name, (HASH,), {"__slots__": (), "__init__": start, "__module__": __name__, **sizes})


blake2b, blake2s = _define("blake2b", 64), _define("blake2s", 32)
